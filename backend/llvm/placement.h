/* Where a new array goes: straight to where it would be copied, on the stack, over a dying input, or on the heap. */
#pragma once

#include "backend/llvm/frame.h"

/* Records the users of the arrays in a block, which the functions below consult. */
void note_users(Program *program, const Block *block);

/* Before a block is emitted, asks that a value which `yield` gives be made in `sink`. Returns whether it will be. */
bool offer_sink(Emitter *e, const Op *yield, const Value *value, const Sink *sink);

/* Finds memory for an array that an op is about to make, and binds it. */
Sink place_result(Emitter *e, const Value *result, const LLVMValueRef *sizes);

/* A dense array that the caller fills, reads and then gives to emit_object_release. */
Item emit_temporary(Emitter *e, DType dtype, int rank, const LLVMValueRef *sizes);
