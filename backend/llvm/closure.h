/* Carrying values from one LLVM function into another, through an array of 8-byte slots. */
#pragma once

#include "backend/llvm/frame.h"

typedef Vec(int64_t) Key;

/* Start one zeroed. It owns copies of the caller's LLVM values, which closure_open turns into the callee's. */
typedef struct {
    Vec(LLVMValueRef *) leaves;
    Values values;
    Vec(Item *) items;
} Closure;

/* Each of these stays where it is until the closure is opened, which changes it. */
void closure_add(Emitter *e, Closure *closure, LLVMValueRef *leaf);
void closure_add_tensor(Emitter *e, Closure *closure, Strided *tensor);
/* What an op needs of all that its regions use, and of its operands, unless it is a map. */
void closure_add_inputs(Emitter *e, Closure *closure, const Op *op);

/* Numbers that are equal for two closures and ops only if one function can run both, given their sites. */
Key closure_key(Emitter *e, const Closure *closure, const Op *op);

/* In the caller: the slots, in scratch space. Known i64 take none, since the callee has them as constants too. */
LLVMValueRef closure_pack(Emitter *e, const Closure *closure);
/* In the callee, once the closure is packed: reads the slots and binds the inputs. */
void closure_open(Emitter *e, const Closure *closure, LLVMValueRef slots);
/* Of a function that takes the slots, and the number of a chunk. */
LLVMTypeRef closure_function_type(const Emitter *e);
