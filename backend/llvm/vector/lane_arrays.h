/* The arrays that each lane of a vector loop makes for itself: tiny tensors, tapes and accumulators. */
#pragma once

#include "backend/llvm/frame.h"

/* Round a vector loop. */
void begin_lane_arrays(Emitter *e);
void end_lane_arrays(Emitter *e);

/* A map, or an op that makes, updates or copies an array. */
void emit_lane_array_op(Emitter *e, const Op *op);

/* Gives each lane's scalar or array to the view `to`. If all lanes see the same part of that, they are folded. */
void emit_copy_lanes(Emitter *e, const Value *value, const Item *to, Combiner combiner);
