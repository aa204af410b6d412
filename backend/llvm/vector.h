/* Running several iterations of an innermost map at once, each in a lane of a vector. */
#pragma once

#include "backend/llvm/map.h"

typedef struct VectorPlan VectorPlan;

/* NULL if the map's body does not allow it. */
VectorPlan *plan_vector_loop(Emitter *e, const Op *map, const Range *range);
/* How many iterations most trips take. */
int vector_loop_lanes(const VectorPlan *plan);
/* Each fold joins its sink once, at the end. */
void emit_vector_loop(Emitter *e, const VectorPlan *plan, const Range *range, const Sink *sinks);
