/* Deciding where the work of a map or contraction runs: here, or in a function of its own, and on how many
 * threads. That lets the code round them, which is most of a program, be compiled without optimisation. */
#pragma once

#include "backend/llvm/frame.h"

void kernel_result_sizes(Emitter *e, const Op *op, int result, LLVMValueRef sizes[MAX_RANK]);
/* A map or contraction, with the memory of its results. */
void emit_kernel_op(Emitter *e, const Op *op);
/* The same into sinks, one for each result. */
void run_kernel(Emitter *e, const Op *op, const Sink *sinks);
