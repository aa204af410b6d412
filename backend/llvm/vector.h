/* Running several iterations of a map at once, each in a lane of a vector. */
#pragma once

#include "backend/llvm/map.h"

typedef struct VectorPlan VectorPlan;

/* NULL if the map's body does not allow it. */
VectorPlan *plan_vector_loop(Emitter *e, const Op *map, const Range *range);
/* Whether a folded result reaches its sink once, as a total, and not on each trip. */
bool vector_loop_folds_at_once(const VectorPlan *plan, int result);
/* How many iterations most trips take. */
int vector_loop_lanes(const VectorPlan *plan);

void emit_vector_loop(Emitter *e, const VectorPlan *plan, const Range *range, const Sink *sinks);
