/* Whether several iterations of a map can run at once, each in a lane of a vector, and how many. */
#pragma once

#include "backend/llvm/map.h"

typedef struct {
    const Op *map;
    Program *program;
    Map varying;               /* the values that are computed in the loop */
    Ops before, inside, after; /* the body's ops, by where they go */
    Ops assumed;               /* the conditions that hold throughout the main loop */
    Ops open_makers;           /* of lane arrays whose sizes only the running program knows */
    int lane_bytes;            /* of the narrowest number in the loop */
    bool has_division, has_long_latency, has_costly_op;
    bool passes_arrays; /* through a branch or a loop */
    int lanes, unrolling;
    int64_t most_spelled_out; /* iterations that are better without a loop */
} VectorPlan;

/* NULL if the map's body does not allow it. */
VectorPlan *plan_vector_loop(Emitter *e, const Op *map, const Range *range);
/* Whether the arrays that each lane needs are small, and the iterations enough to be worth them. NULL if that is known.
 */
LLVMValueRef emit_vector_loop_suits(Emitter *e, const VectorPlan *plan, const Range *range);
/* How many iterations most trips take. */
int vector_loop_lanes(const VectorPlan *plan);
/* Of what a map yields for a result: all if that is tiny, and else none. Any other fold joins its sink on each trip. */
int elements_in_registers(const Op *map, int result);
