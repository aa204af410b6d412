/* Moving values into sinks. */
#pragma once

#include "backend/llvm/frame.h"

/* Joins a scalar, or a vector of consecutive elements, to the part of a sink at `address`, under the frame's mask. */
void emit_put(Emitter *e, LLVMValueRef value, const Sink *sink, LLVMValueRef address);
/* The same scalar for every element. */
void emit_fill(Emitter *e, LLVMValueRef scalar, const Sink *sink);
void emit_copy(Emitter *e, const Strided *source, const Sink *sink);
/* A fill or a copy, as the type says. */
void emit_transfer(Emitter *e, const Type *type, const Item *item, const Sink *sink);
/* A map that folds the rows of `source` in order. It is in no function, and its inputs are bound in the frame. */
const Op *build_fold_of_rows(Emitter *e, const Strided *source, Combiner combiner);
