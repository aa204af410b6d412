/* Ops inside a vector loop. A scalar there is uniform, linear in the lane, or a vector; see Item. */
#pragma once

#include "backend/llvm/frame.h"

enum { MOST_SHUFFLED_LANES = 256 }; /* in all the elements of one emit_store_lanes */

/* Whether an op needs emit_in_lanes. Any other is emitted as it would be outside. */
bool needs_lanes(Emitter *e, const Op *op);
void emit_in_lanes(Emitter *e, const Op *op);

/* A scalar, or one element of a tiny array, with each of the frame's lanes spelled out. */
LLVMValueRef lanes_of_element(Emitter *e, const Value *value, int element);

/* Moves a view on by `index * stride` elements. It notes how lanes differ, and returns the offset that they share. */
LLVMValueRef offset_lanes(Emitter *e, Item *view, const Item *index, LLVMValueRef stride);
/* The element at the start of a view, which is a scalar unless it differs between lanes. */
LLVMValueRef emit_load_lanes(Emitter *e, const Item *view);
/* Gives each lane's scalar or tiny array to its row of the sink, from row `index` on. */
void emit_store_lanes(Emitter *e, const Value *value, const Sink *sink, LLVMValueRef index);
