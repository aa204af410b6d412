/* Plans a contraction. Letters are told apart by their strides alone, so transposes, broadcasts and the windows of a
 * convolution need no case of their own. Every choice of a vectorised axis gets a rough cost, and the cheapest wins. */
#include "runtime/contract_plan.h"

#include <stddef.h>

enum {
    BLOCK_BYTES = 256 << 10, /* of `b`, which stays in the second-level cache while the rows of `a` pass by */
    NEAR_BYTES = 16 << 10,   /* stay in the first-level cache, however they lie */
    TILE_DEPTH = 512,        /* terms that a tile adds up before the sum goes to memory */
    STREAMS = 16,            /* runs of memory that the processor can prefetch at once */
    TASK_ROWS = 512,         /* enough to make packing `b` for each task negligible */
    STAGED_COLUMNS = 128,    /* with TASK_ROWS, this bounds the scratch memory for `c` */
    LONG_TASK_CYCLES = 16 * TASK_CYCLES,
    TASKS_PER_THREAD = 6, /* so many balance well enough even if they do not divide evenly */
    PART_DEPTH = 256,     /* the fewest terms in a partial sum */
    MAX_PARTIAL_SUMS = 64,
};

static const RtAxis unit_axis = {.size = 1};

/* ---- Groups of axes ---- */

static int64_t least_operand_stride(const RtAxis *axis)
{
    int64_t a = axis->strides[RT_A], b = axis->strides[RT_B];
    return a > 0 && b > 0 ? least(a, b) : a + b;
}

static bool goes_before(const RtAxis *x, const RtAxis *y)
{
    if (x->strides[RT_C] != y->strides[RT_C])
        return x->strides[RT_C] < y->strides[RT_C];
    if (least_operand_stride(x) != least_operand_stride(y))
        return least_operand_stride(x) < least_operand_stride(y);
    return x->size > y->size;
}

static bool runs_on_from(const RtAxis *outer, const RtAxis *inner)
{
    for (int tensor = 0; tensor < RT_TENSORS; tensor++) {
        if (outer->strides[tensor] != inner->strides[tensor] * inner->size)
            return false;
    }
    /* Axes along which both operands are broadcasts stay apart, so that one can be the rows of a tile. */
    return least_operand_stride(inner) > 0;
}

static void group_clear(AxisGroup *group)
{
    group->count = 1;
    group->size = 1;
    group->at[0] = unit_axis;
}

static void group_append(AxisGroup *group, RtAxis axis)
{
    RtAxis *last = &group->at[group->count - 1];

    if (last->size == 1)
        *last = axis;
    else if (runs_on_from(&axis, last))
        last->size *= axis.size;
    else
        group->at[group->count++] = axis;
    group->size *= axis.size;
}

/* Drops axes of size 1, sorts the rest by stride, and merges those that run on from each other in all tensors. */
static void group_axes(AxisGroup *group, const RtAxis *axes, int count)
{
    const RtAxis *sorted[MAX_RANK];
    int length = 0;

    for (const RtAxis *axis = axes; axis < axes + count; axis++) {
        if (axis->size == 1)
            continue;
        int place = length++;
        for (; place > 0 && goes_before(axis, sorted[place - 1]); place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = axis;
    }
    group_clear(group);
    for (int i = 0; i < length; i++)
        group_append(group, *sorted[i]);
}

static RtAxis oriented(const RtAxis *axis, bool swapped)
{
    const int64_t *strides = axis->strides;
    return swapped ? (RtAxis){axis->size, {strides[RT_B], strides[RT_A], strides[RT_C]}} : *axis;
}

/* ---- Tiles ---- */

/* Whether a walk along `axis` takes a few bytes from each of many distant places, as one head of [time, head, width]
 * does. The processor's own prefetching cannot follow that. */
static bool is_scattered(const RtAxis *axis, int tensor, int64_t bytes)
{
    int64_t stride = axis->strides[tensor];
    return bytes <= 8L * CACHE_LINE && stride > 2 * bytes && axis->size * stride > 2L * BLOCK_BYTES;
}

/* In a short block of such a sum, each batch item goes on where the one before it stopped. */
static bool batch_interleaves_sum(const ContractPlan *plan)
{
    const int64_t *next_item = plan->batch.at[0].strides;

    return (next_item[RT_A] > 0 && is_scattered(&plan->sum.at[0], RT_A, next_item[RT_A])) ||
           (next_item[RT_B] > 0 && is_scattered(&plan->sum.at[0], RT_B, next_item[RT_B]));
}

static void plan_prefetching(ContractPlan *plan, int64_t element_bytes)
{
    int64_t a_bytes = plan->sum.size * element_bytes, c_bytes = plan->columns.size * element_bytes;
    bool a_has_rows = plan->sum.count == 1 && plan->sum.at[0].strides[RT_A] == element_bytes;

    plan->a_prefetch = a_has_rows && is_scattered(&plan->rows.at[0], RT_A, a_bytes) ? a_bytes : 0;
    plan->c_prefetch =
        !plan->stages_c && !plan->packs_a && is_scattered(&plan->rows.at[0], RT_C, c_bytes) ? c_bytes : 0;
}

static bool b_has_vectors(const ContractPlan *plan, const RtContractKernels *kernels)
{
    return plan->columns.strides[RT_B] == kernels->element_bytes && plan->columns.size >= kernels->lanes &&
           plan->sum.at[0].strides[RT_B] > 0;
}

/* With few rows the time goes to fetching a large `b`, which is quickest in a few long runs. */
static bool streams_b(const ContractPlan *plan, const RtContractKernels *kernels)
{
    int64_t row_bytes = plan->columns.size * kernels->element_bytes;

    return plan->rows.size <= RT_TILE_ROWS && !plan->stages_c && row_bytes > 8L * CACHE_LINE &&
           plan->sum.size * row_bytes > BLOCK_BYTES && b_has_vectors(plan, kernels);
}

/* Packing `b` makes its vectors aligned and adjacent, which pays once enough rows use them. */
static bool should_pack_b(const ContractPlan *plan, const RtContractKernels *kernels)
{
    int64_t step = plan->sum.at[0].strides[RT_B];

    if (!b_has_vectors(plan, kernels))
        return true;
    if (plan->rows.size == 1 || streams_b(plan, kernels) || step <= 2L * CACHE_LINE ||
        plan->sum.size * step <= NEAR_BYTES)
        return false;
    return plan->rows.size >= 8L * RT_TILE_ROWS || least(plan->sum.size, plan->depth) * step > BLOCK_BYTES;
}

/* In a transposed `a`, each term of a tile is on a cache line of its own, and those lines evict each other. */
static bool should_pack_a(const ContractPlan *plan, const RtContractKernels *kernels)
{
    const RtAxis *rows = &plan->rows.at[0];

    return rows->strides[RT_A] == kernels->element_bytes && rows->size >= 2 * kernels->lanes &&
           plan->sum.at[0].strides[RT_A] > 2L * CACHE_LINE && least(plan->sum.size, plan->depth) > 64 &&
           plan->columns.size > 4 * kernels->lanes;
}

/* Whether no kernel can pack `b`, so that it goes one element at a time. */
static bool gathers_b(const ContractPlan *plan, const RtContractKernels *kernels)
{
    int64_t element = kernels->element_bytes;
    const RtAxis *terms = &plan->sum.at[0];
    bool transposes = terms->strides[RT_B] == element && terms->size * element >= RT_TRANSPOSE_BYTES;

    return plan->columns.size < kernels->lanes || (plan->columns.strides[RT_B] != element && !transposes);
}

static double packing_cycles(const ContractPlan *plan, const RtContractKernels *kernels)
{
    double elements = (double)plan->sum.size * (double)plan->columns.size;

    if (gathers_b(plan, kernels))
        return 1.5 * elements + 2 * (double)plan->sum.size;
    return (plan->columns.strides[RT_B] == kernels->element_bytes ? 1 : 2) * elements / (double)kernels->lanes;
}

/* Two multiply-adds start in each cycle, and each takes four. */
static double tile_cycles(const ContractPlan *plan, const RtContractKernels *kernels)
{
    double rows = (double)plan->rows.size;
    double vectors = (double)divide_up(plan->columns.size, kernels->lanes);
    double strips = (double)divide_up(plan->rows.size, RT_TILE_ROWS);
    double per_term = vectors * (rows == 1 ? 1 : rows < 4 ? 2 : rows / 2);
    double cycles = 30 + 20 * strips + rows * vectors;

    cycles += (double)plan->sum.size * (per_term > 4 * strips ? per_term : 4 * strips);
    if (plan->packs_b)
        cycles += 80 + packing_cycles(plan, kernels);
    if (plan->stages_c)
        cycles += 60 + (double)(2 * divide_up(plan->sum.size, plan->depth)) * rows * (double)plan->columns.size;
    return cycles * (double)plan->batch.size;
}

static void plan_tiles(ContractPlan *plan, const AxisGroup *kept, const AxisGroup *summed, int column_axis,
                       const RtContractKernels *kernels)
{
    plan->method = BY_TILES;
    plan->swapped = kept->at[column_axis].strides[RT_A] != 0;
    plan->columns = oriented(&kept->at[column_axis], plan->swapped);
    group_clear(&plan->batch);
    group_clear(&plan->rows);
    group_clear(&plan->sum);
    for (int i = 0; i < kept->count; i++) {
        RtAxis axis = oriented(&kept->at[i], plan->swapped);
        if (i != column_axis)
            group_append(axis.strides[RT_B] == 0 ? &plan->rows : &plan->batch, axis);
    }
    for (int i = 0; i < summed->count; i++)
        group_append(&plan->sum, oriented(&summed->at[i], plan->swapped));

    plan->stages_c = plan->columns.strides[RT_C] != kernels->element_bytes || plan->columns.size < kernels->lanes;
    plan->depth = streams_b(plan, kernels) || batch_interleaves_sum(plan) ? STREAMS : TILE_DEPTH;
    plan->packs_a = should_pack_a(plan, kernels);
    plan->packs_b = should_pack_b(plan, kernels);
    plan_prefetching(plan, kernels->element_bytes);
    plan->cycles = tile_cycles(plan, kernels);
}

/* ---- Dot products ---- */

static bool fills_vectors(const RtAxis *axis, const RtContractKernels *kernels)
{
    return axis->strides[RT_A] == kernels->element_bytes && axis->strides[RT_B] == kernels->element_bytes &&
           axis->size >= kernels->lanes;
}

static RtKernelId choose_dots(const AxisGroup *kept, const AxisGroup *summed, const RtContractKernels *kernels)
{
    if (fills_vectors(&kept->at[0], kernels) && kept->at[0].strides[RT_C] == kernels->element_bytes)
        return RT_ADJACENT_DOTS;
    return fills_vectors(&summed->at[0], kernels) ? RT_VECTOR_DOTS : RT_SCALAR_DOTS;
}

static double dot_cycles(const AxisGroup *kept, const AxisGroup *summed, const RtContractKernels *kernels)
{
    RtKernelId dots = choose_dots(kept, summed, kernels);
    double run = (double)summed->at[0].size, lanes = (double)kernels->lanes;
    double per_run = dots == RT_VECTOR_DOTS ? 10 + run / lanes : 8 + 1.5 * run;

    return (double)kept->size * (double)summed->size / run * per_run / (dots == RT_ADJACENT_DOTS ? lanes : 1);
}

static void plan_dots(ContractPlan *plan, const AxisGroup *kept, const AxisGroup *summed,
                      const RtContractKernels *kernels)
{
    plan->method = BY_DOTS;
    plan->swapped = plan->packs_a = plan->packs_b = plan->stages_c = false;
    plan->a_prefetch = plan->c_prefetch = 0;
    plan->dots = choose_dots(kept, summed, kernels);
    plan->batch = *kept;
    plan->sum = *summed;
    plan->columns = unit_axis;
    group_clear(&plan->rows);

    /* One call of a kernel walks the first axis, so that should not be short. */
    RtAxis *batch = plan->batch.at;
    for (int i = 1; i < kept->count && batch[0].size < 8 && plan->dots != RT_ADJACENT_DOTS; i++) {
        if (batch[i].size > batch[0].size) {
            RtAxis shorter = batch[0];
            batch[0] = batch[i];
            batch[i] = shorter;
        }
    }
    /* Strided terms come in short blocks, so that the next product finds their cache lines still there. */
    plan->depth = plan->dots == RT_ADJACENT_DOTS ? STREAMS / 2 : 64;
    if (plan->dots == RT_VECTOR_DOTS)
        plan->depth = TILE_DEPTH * kernels->lanes;
    plan->cycles = dot_cycles(kept, summed, kernels);
}

/* ---- Tasks ---- */

/* How many results an operand varies over. That counts for less if the result is thin and the operand's terms lie far
 * apart, since a part of the sum is then one run of memory. */
static int64_t side_of(int operand, const AxisGroup *kept, const AxisGroup *summed, int64_t element_bytes)
{
    int64_t side = 1;

    for (const RtAxis *axis = kept->at; axis < kept->at + kept->count; axis++)
        side *= axis->strides[operand] != 0 ? axis->size : 1;
    return summed->at[0].strides[operand] > element_bytes ? least(side, 16 * (kept->size / side)) : side;
}

/* Into how many parts to split the sum. Where that is the longest side, threads then read no element twice, and mostly
 * read what they have themselves just written. */
static int64_t count_partial_sums(const AxisGroup *kept, const AxisGroup *summed, const RtContractKernels *kernels)
{
    /* A part must outweigh both its hand-over and the adding up of its result, and all the results must fit a cache. */
    if (summed->size < 2L * PART_DEPTH)
        return 1;

    int64_t element = kernels->element_bytes;
    int64_t side = greatest(side_of(RT_A, kept, summed, element), side_of(RT_B, kept, summed, element));
    int64_t depth = fills_vectors(&summed->at[0], kernels) ? 4 * PART_DEPTH : PART_DEPTH;
    int64_t part_depth = greatest(greatest(depth, side), TASK_CYCLES * kernels->lanes / kept->size);
    int64_t room = 4L * BLOCK_BYTES / element / kept->size;
    int64_t limit = least(least(summed->size / part_depth, room), MAX_PARTIAL_SUMS);
    int64_t parts = 1;
    while (2 * parts <= limit)
        parts *= 2;
    return parts;
}

static Split split_into(int64_t size, int64_t unit, int64_t parts)
{
    return (Split){size, unit, parts <= 1 ? 1 : greatest(1, least(parts, size / unit))};
}

static bool can_split_further(const Split *split)
{
    return (split->parts + 1) * split->unit <= split->size;
}

/* Cores differ in speed, so long tasks are halved where that repeats little packing, for a quick thread to steal. */
static void refine(ContractPlan *plan, int64_t threads)
{
    Split *rows = &plan->row_split, *columns = &plan->column_split;

    while (count_tasks(plan) < 4 * threads && plan->cycles > (double)(LONG_TASK_CYCLES * count_tasks(plan))) {
        if (rows->size >= (plan->packs_b ? 256 : 96) * rows->parts)
            rows->parts *= 2;
        else if (!plan->packs_a && columns->size >= 8 * columns->unit * columns->parts)
            columns->parts *= 2;
        else
            return;
    }
}

/* Splits rows or columns, whichever are longer in a task, until the threads have equal shares. */
static void balance(ContractPlan *plan, int64_t threads)
{
    Split *rows = &plan->row_split, *columns = &plan->column_split;

    for (;;) {
        int64_t tasks = count_tasks(plan);
        if (tasks % threads == 0 || tasks >= TASKS_PER_THREAD * threads)
            return;

        bool rows_are_longer = rows->size * columns->parts >= columns->size * rows->parts;
        if (can_split_further(rows) && (rows_are_longer || !can_split_further(columns)))
            rows->parts++;
        else if (can_split_further(columns))
            columns->parts++;
        else
            return;
    }
}

static void plan_tasks(ContractPlan *plan, int64_t partial_sums, const RtContractKernels *kernels, int threads)
{
    int64_t worthwhile = plan->cycles < 0x1p50 ? (int64_t)(plan->cycles / TASK_CYCLES) : INT32_MAX;
    int64_t useful_threads = greatest(1, least(threads, worthwhile));
    int64_t batch_parts = 1;

    if (useful_threads > 1)
        batch_parts = divide_up(least(worthwhile / useful_threads, TASKS_PER_THREAD) * useful_threads, partial_sums);

    int64_t column_bytes = least(plan->sum.size, plan->depth) * kernels->element_bytes;
    int64_t block_columns = plan->stages_c ? STAGED_COLUMNS : BLOCK_BYTES / column_bytes;
    int64_t task_rows = gathers_b(plan, kernels) && !plan->stages_c ? 8 * TASK_ROWS : TASK_ROWS;
    int64_t tile_columns = widest_tile(plan, kernels) * kernels->lanes;

    /* Scattered rows are taken a few at a time, so that the next batch item finds their pages still at hand. */
    if (plan->c_prefetch && plan->batch.size > 1) {
        task_rows = TASK_ROWS / 4;
        batch_parts = divide_up(batch_parts, divide_up(plan->rows.size, task_rows));
    }
    plan->sum_split = (Split){plan->sum.size, kernels->lanes, partial_sums};
    plan->batch_split = split_into(plan->batch.size, plan->method == BY_DOTS ? kernels->lanes : 1, batch_parts);
    plan->row_split = split_into(plan->rows.size, 2L * RT_TILE_ROWS, divide_up(plan->rows.size, task_rows));
    plan->column_split = split_into(plan->columns.size, tile_columns, divide_up(plan->columns.size, block_columns));
    if (useful_threads > 1) {
        refine(plan, useful_threads);
        balance(plan, useful_threads);
    }
}

/* ---- The whole ---- */

static void choose_plan(ContractPlan *plan, const AxisGroup *kept, const AxisGroup *summed, int64_t partial_sums,
                        const RtContractKernels *kernels, int threads)
{
    enum { NO_AXIS = -1 };
    double best_cycles = dot_cycles(kept, summed, kernels);
    int best = NO_AXIS, planned = NO_AXIS;

    /* From the last axis down, since the first is the likeliest to win and then needs no second planning. */
    for (int axis = kept->count - 1; axis >= 0; axis--) {
        const int64_t *strides = kept->at[axis].strides;
        if (strides[RT_A] != 0 && strides[RT_B] != 0)
            continue;
        plan_tiles(plan, kept, summed, axis, kernels);
        planned = axis;
        if (plan->cycles <= best_cycles) {
            best_cycles = plan->cycles;
            best = axis;
        }
    }
    if (best == NO_AXIS)
        plan_dots(plan, kept, summed, kernels);
    else if (best != planned)
        plan_tiles(plan, kept, summed, best, kernels);
    plan_tasks(plan, partial_sums, kernels, threads);
}

static void plan_in_parts(ContractPlans *plans, const AxisGroup *kept, const AxisGroup *summed, int64_t parts,
                          const RtContractKernels *kernels, int threads)
{
    AxisGroup to_partial = *kept, elements, over_parts;
    RtAxis from_partial[MAX_RANK];
    int64_t stride = kernels->element_bytes;

    for (int i = 0; i < kept->count; i++) {
        to_partial.at[i].strides[RT_C] = stride;
        from_partial[i] = (RtAxis){kept->at[i].size, {[RT_B] = stride, [RT_C] = kept->at[i].strides[RT_C]}};
        stride *= kept->at[i].size;
    }
    group_axes(&elements, from_partial, kept->count);
    group_axes(&over_parts, &(RtAxis){parts, {[RT_B] = stride}}, 1);
    choose_plan(&plans->at[0], &to_partial, summed, parts, kernels, threads);
    choose_plan(&plans->at[1], &elements, &over_parts, 1, kernels, threads);
}

void rt_plan_contraction(ContractPlans *plans, const RtAxis *axes, int kept, int summed,
                         const RtContractKernels *kernels, int threads)
{
    AxisGroup kept_axes, summed_axes;

    group_axes(&kept_axes, axes, kept);
    group_axes(&summed_axes, axes + kept, summed);
    plans->count = 0;
    plans->sums_nothing = summed_axes.size == 0;
    plans->partial_elements = kept_axes.size;
    if (kept_axes.size == 0)
        return;
    if (plans->sums_nothing) {
        group_clear(&summed_axes);
        for (int i = 0; i < kept_axes.count; i++)
            kept_axes.at[i].strides[RT_A] = kept_axes.at[i].strides[RT_B] = 0;
    }

    int64_t parts = count_partial_sums(&kept_axes, &summed_axes, kernels);
    plans->count = parts > 1 ? 2 : 1;
    if (parts > 1)
        plan_in_parts(plans, &kept_axes, &summed_axes, parts, kernels, threads);
    else
        choose_plan(&plans->at[0], &kept_axes, &summed_axes, 1, kernels, threads);
}

/* Tasks split the columns between whole tiles of the widest kind, so the threads have no say in this. */
static uint32_t kernels_of(const ContractPlan *plan, const RtContractKernels *kernels)
{
    if (plan->method == BY_DOTS)
        return 1U << RT_SCALAR_DOTS | 1U << plan->dots;

    int64_t vectors = divide_up(plan->columns.size, kernels->lanes), widest = widest_tile(plan, kernels);
    int64_t edge = edge_tile(vectors, widest);
    uint32_t needs = 0;

    for (int height = 0; height < RT_TILE_HEIGHTS; height++) {
        if ((height == RT_ONE_ROW) != (plan->rows.size == 1))
            continue;
        needs |= (uint32_t)(edge < vectors) << tile_kernel(height, widest);
        needs |= (uint32_t)(edge > 0) << tile_kernel(height, edge);
    }
    if (plan->packs_a || (plan->stages_c && plan->rows.at[0].strides[RT_C] == kernels->element_bytes))
        needs |= 1U << RT_TRANSPOSED_PACK;
    if (plan->packs_b && plan->columns.size >= kernels->lanes)
        needs |= 1U << (plan->columns.strides[RT_B] == kernels->element_bytes ? RT_COPY_PACK : RT_TRANSPOSED_PACK);
    return needs;
}

RtContractNeeds rt_contract_needs(const RtAxis *axes, int32_t kept, int32_t summed, const RtContractKernels *kernels)
{
    ContractPlans plans;
    RtContractNeeds needs = {0};

    rt_plan_contraction(&plans, axes, kept, summed, kernels, 1);
    for (int i = 0; i < plans.count; i++) {
        needs.kernels |= kernels_of(&plans.at[i], kernels);
        needs.cycles += plans.at[i].cycles;
    }
    return needs;
}
