/* Ops inside a vector loop. A scalar there is uniform, linear in the lane, or a vector; see Item. */
#pragma once

#include "backend/llvm/frame.h"

enum {
    MOST_TINY_ELEMENTS = 16,
    MOST_SHUFFLED_LANES = 256, /* in all the elements of a tiny array that is stored */
};

/* ---- lanes.c ---- */

/* Whether an op needs emit_in_lanes. Any other is emitted as it would be outside. */
bool needs_lanes(Emitter *e, const Op *op);
void emit_in_lanes(Emitter *e, const Op *op);

bool is_vector(const Item *item);
bool is_uniform(const Item *item);
LLVMValueRef emit_ramp(Emitter *e, LLVMValueRef step); /* 0, step, 2 * step... */
/* A scalar as a vector, whichever kind it is. */
LLVMValueRef spelled_out(Emitter *e, const Item *item);
LLVMValueRef lanes_of(Emitter *e, const Value *value);

/* ---- masks.c ---- */

void emit_masked_branch(Emitter *e, const Op *op);
void emit_masked_loop(Emitter *e, const Op *loop);

/* ---- memory.c ---- */

/* A scalar, or one element of a tiny array, with each of the frame's lanes spelled out. */
LLVMValueRef lanes_of_element(Emitter *e, const Value *value, int element);

/* Moves a view on by `index * stride` elements. It notes how lanes differ, and returns the offset that they share. */
LLVMValueRef offset_lanes(Emitter *e, Item *view, const Item *index, LLVMValueRef stride);
/* The element at the start of a view, which is a scalar unless it differs between lanes. */
LLVMValueRef emit_load_lanes(Emitter *e, const Item *view);
/* The reverse. Where all lanes have the same place, `combiner` folds them. */
void emit_put_lanes(Emitter *e, LLVMValueRef value, const Item *place, Combiner combiner);
/* Folds the halves of a vector together, until it has this many lanes. */
LLVMValueRef emit_fold_lanes(Emitter *e, LLVMValueRef vector, Combiner combiner, DType dtype, int lanes);
/* Gives each lane's scalar or array to its row of the sink, from row `index` on. */
void emit_store_lanes(Emitter *e, const Value *value, const Sink *sink, LLVMValueRef index);
