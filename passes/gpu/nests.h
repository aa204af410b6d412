/* The shape of a lowered map as a GPU sees it. `split-folds` and the schedule in backend/gpu/ must agree on this. */
#pragma once

#include "passes/work.h"

/* Whether the body of a map or loop works on tensors alone. */
bool may_be_kernel(const Op *outer);

enum { MOST_NESTED = 2 * MAX_RANK };

/* Maps of which each has just scalar work and then the next, whose results it yields in order. No count depends on
 * another's index. */
typedef struct {
    int depth;
    const Op *maps[MOST_NESTED];
} MapNest;

/* The longest that starts at `map`. `may_join` says whether an inner map suits the caller. */
MapNest find_nest(const Op *map, bool (*may_join)(const MapNest *nest, const Op *inner));
Block *nest_body(const MapNest *nest); /* the innermost */

int map_stack_count(const Op *map); /* how many of its results are stacked */
bool map_folds_arrays(const Op *map);

enum { SMALL_KERNEL = 1 << 16 }; /* one group does this much in the time of a launch */

/* Whether two kernels of one count would, as one, have too few points for their work. */
bool merging_starves_gpu(const Op *a, const Op *b);

/* Whether an op has enough independent elements for the threads of a group to share. */
bool is_long_sweep(const Op *op);
/* Whether a block is better run by a group than by one thread. */
bool is_row_work(const Block *block);

/* A kernel with no more points than this gives each a group, if it has a long sweep, whatever that reads. */
enum { FEW_POINTS = 1024 };

/* Whether neighbouring values of `index` read neighbouring elements of the matrices in a block. */
bool reads_columns(const Block *block, const Value *index);
