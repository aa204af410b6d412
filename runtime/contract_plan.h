/* How a contraction is carried out: which kernels, in which blocks, as how many tasks. */
#pragma once

#include "runtime/contract.h"
#include "runtime/dtype.h"

enum {
    MAX_TILE_DEPTH = 384, /* terms that a tile adds up before the sum goes to memory */
    PACKED_ROWS = 48,     /* rows of `a` that are packed together */
};

/* Axes that are walked as one flat range. There is at least one, and the first varies fastest. */
typedef struct {
    int count;
    int64_t size;
    RtAxis at[MAX_RANK];
} AxisGroup;

/* 0..size in `parts` nearly equal ranges. They meet at multiples of `unit`, and none is shorter unless it is alone. */
typedef struct {
    int64_t size, unit, parts;
} Split;

typedef enum {
    /* For each batch item, a matrix product in register tiles. Only `a` varies along the rows, and only `b` along the
     * columns. */
    BY_TILES,
    /* A dot product for each element of `c`. All of them are batch items, and there is one row and one column. */
    BY_DOTS,
} ContractMethod;

typedef struct {
    ContractMethod method;
    bool swapped; /* the operands have changed places, in all the strides below */
    AxisGroup batch, rows, sum;
    RtAxis columns;

    bool packs_a, packs_b; /* the operand is copied to panels, a block at a time */
    bool stages_c;         /* tiles are stored in scratch memory, since the columns of `c` do not make vectors */
    int64_t depth;         /* the most terms in a block of the sum */
    double cycles;         /* a rough estimate, for one thread */

    /* A task takes one part of each. */
    Split sum_split, batch_split, row_split, column_split;
} ContractPlan;

/* Drops axes of size 1, sorts the rest by stride, and merges those that run on from each other in all tensors. */
void rt_group_axes(AxisGroup *group, const RtAxis *axes, int count);

/* The number of partial results to split a sum into, so that there is work for many threads. */
int64_t rt_plan_partial_sums(const AxisGroup *kept, const AxisGroup *summed, const RtContractKernels *kernels);

/* Neither group is empty. `threads` shapes the splits of the batch, the rows and the columns, and nothing else. */
void rt_plan_contraction(ContractPlan *plan, const AxisGroup *kept, const AxisGroup *summed, int64_t partial_sums,
                         const RtContractKernels *kernels, int threads);

static inline int64_t divide_up(int64_t x, int64_t y)
{
    return (x + y - 1) / y;
}

static inline int64_t least(int64_t x, int64_t y)
{
    return x < y ? x : y;
}

static inline int64_t greatest(int64_t x, int64_t y)
{
    return x > y ? x : y;
}
