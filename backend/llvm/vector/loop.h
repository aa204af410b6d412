/* Running several iterations of a map at once, each in a lane of a vector. */
#pragma once

#include "backend/llvm/vector/plan.h"

void emit_vector_loop(Emitter *e, const VectorPlan *plan, const Range *range, const Sink *sinks);
