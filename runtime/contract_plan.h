/* How a contraction is carried out: which kernels, in which blocks, as how many tasks. */
#pragma once

#include "runtime/contract.h"
#include "runtime/dtype.h"

enum { TASK_CYCLES = 10000 }; /* the least work that is worth handing to another thread */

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

    bool packs_a, packs_b; /* the operand is copied, a block at a time */
    bool stages_c;         /* tiles are stored in scratch memory, since the columns of `c` do not make vectors */
    int64_t a_prefetch, c_prefetch; /* bytes of each row to fetch ahead of the tiles, or 0 */
    RtKernelId dots;                /* the kernel for all but the edges, if the method is BY_DOTS */
    int64_t depth;                  /* the most terms in a block of the sum */
    double cycles;                  /* a rough estimate, for one thread */

    /* A task takes one part of each. */
    Split sum_split, batch_split, row_split, column_split;
} ContractPlan;

/* One plan, or two if the sum is split: the first then stores dense partial results, and the second contracts those, as
 * `b`, with the number 1. */
typedef struct {
    int count;                /* 0 if `c` is empty */
    bool sums_nothing;        /* the plan is for two operands that are one zero each */
    int64_t partial_elements; /* in each partial result */
    ContractPlan at[2];
} ContractPlans;

/* `threads` shapes the splits of the batch, the rows and the columns, and nothing else. */
void rt_plan_contraction(ContractPlans *plans, const RtAxis *axes, int kept, int summed,
                         const RtContractKernels *kernels, int threads);

static inline int64_t count_tasks(const ContractPlan *plan)
{
    return plan->sum_split.parts * plan->batch_split.parts * plan->row_split.parts * plan->column_split.parts;
}

/* Tiles of one row are for products of one row alone, since they are quickest at another width. */
static inline int64_t widest_tile(const ContractPlan *plan, const RtContractKernels *kernels)
{
    return plan->rows.size == 1 ? RT_TILE_WIDTHS : kernels->widest;
}

/* The width of the tile that takes the vectors left over by the widest, or 0. Three are quicker than two and one. */
static inline int64_t edge_tile(int64_t vectors, int64_t widest)
{
    int64_t rest = vectors & (widest - 1);
    return rest == 1 && widest == 2 && vectors > 1 ? 3 : rest;
}

static inline int tile_kernel(int height, int64_t width)
{
    return RT_TILES + height * RT_TILE_WIDTHS + (int)width - 1;
}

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
