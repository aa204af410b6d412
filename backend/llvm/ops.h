/* Emitting ops. Each of these reads its operands' items from the frame, and binds its results there. */
#pragma once

#include "backend/llvm/frame.h"

/* ---- ops.c ---- */

void emit_op(Emitter *e, const Op *op);
/* All of a block but its yield. */
void emit_ops(Emitter *e, const Block *block);
/* The same, and then each yielded value goes to its sink, unless that is NULL. */
void emit_ops_into(Emitter *e, const Block *block, const Sink *const *sinks);

/* ---- loop.c ---- */

void emit_loop_op(Emitter *e, const Op *loop);

/* ---- tensors.c ---- */

Item subscripted(Emitter *e, const Op *op); /* the part of operand 0 that an op's subscripts pick */
void emit_extract(Emitter *e, const Op *op);
void emit_view(Emitter *e, const Op *op); /* broadcast, transpose, reshape or window */
void emit_update(Emitter *e, const Op *op);
void emit_tensor(Emitter *e, const Op *op);
void emit_empty(Emitter *e, const Op *op);
void emit_retain(Emitter *e, const Op *op);
/* Whether a dense view is `none`, or all of its object. */
LLVMValueRef emit_is_whole_object(Emitter *e, const Item *view);
/* The part of its target that an insert or accumulate writes. */
Sink update_sink(Emitter *e, const Op *update);

/* ---- objects.c ---- */

/* Any op on lists, records, strings or variables. */
void emit_object_op(Emitter *e, const Op *op);
void emit_unique(Emitter *e, const Op *op);
/* These two do nothing with a scalar, a static object, or an array in no object. */
void emit_object_retain(Emitter *e, const Item *item);
void emit_object_release(Emitter *e, const Item *item);
/* These two accept `none`, which is shared and empty. */
LLVMValueRef emit_is_unshared(Emitter *e, LLVMValueRef object);
LLVMValueRef emit_object_length(Emitter *e, LLVMValueRef object);
/* A new object for a tensor of this type and shape. */
LLVMValueRef emit_tensor_object(Emitter *e, const Strided *shape);

/* ---- functions.c ---- */

Item *emit_call_on_items(Emitter *e, const Func *callee, const Item *arguments); /* gives its results */
void emit_function_call(Emitter *e, const Op *call);

/* ---- services.c ---- */

void emit_service(Emitter *e, const Op *op);
/* Adds to an RtStat, under -stats. A GPU's host leaves its own kernels out. */
void emit_count(Emitter *e, int stat, LLVMValueRef amount);
