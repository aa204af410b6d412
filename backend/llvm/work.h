/* Estimates of work, in scalar operations. They decide what is worth threads, and what is worth optimising. */
#pragma once

#include "backend/llvm/frame.h"

typedef struct {
    double guess;
    LLVMValueRef exact; /* an f64, where the amount rests on sizes that only the running program knows */
    bool is_vague;      /* it rests on sizes that are not in sight */
} Work;

/* The work of an op that is about to be emitted. */
Work estimate_work(Emitter *e, const Op *op);
/* Its float operations alone, each counted as one. */
Work estimate_flops(Emitter *e, const Op *op);
/* The work of running a block once, from the IR alone. */
Work guess_work(Program *program, const Block *block);
Work guess_op_work(Program *program, const Op *op);
Work guess_element_count(Program *program, const Value *tensor);

/* Whether a block spends so little of its time in kernels that the code between them matters. */
bool is_scalar_bound(Program *program, const Block *block);
/* Whether code that is not optimised would do some work sooner than LLVM could optimise it. */
bool is_negligible(Work work, bool repeats);
/* Whether a block is short enough for LLVM to optimise in good time. */
bool is_optimisable(const Block *block);
