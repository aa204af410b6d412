/* Orders of elements other than row-major, for the tensors that vector loops would otherwise cross with a stride. */
#pragma once

#include "backend/llvm/frame.h"

/* The same memory as a dense tensor's, with `axis` varying fastest. */
Strided with_fastest_axis(Emitter *e, const Strided *dense, int axis);

/* The axis to make fastest in a copy of an array that a map reads many times over, or -1 if no copy would pay. */
int best_input_axis(Emitter *e, const Op *map, const Value *array);
/* The axis along which vector loops make a value, if it is not the last; else -1. */
int best_output_axis(const Value *value);
/* The same, if all its readers run along that axis too; else -1. */
int best_local_axis(const Emitter *e, const Value *value);

/* Whether a map is too short for a vector loop of its own, so that one round it should unroll it. */
bool is_short_map(const Op *op);
/* Whether a map holds a contraction, or a map that is not short. */
bool has_inner_kernel(const Op *map);
