/* Carries out a contraction's plan. A task packs what it needs for itself, so tasks never wait for each other.
 *
 * In a task of tiles, a block of `b` stays in the second-level cache, and six rows of `a` stay in the first while a
 * kernel sweeps them across that block. The kernel finds `a` through a pointer for each row and an offset for each
 * term, which is how a convolution reads its windows in place. */
#include "runtime/contract.h"

#include "runtime/contract_plan.h"
#include "runtime/object.h"
#include "runtime/parallel.h"

#include <string.h>

typedef struct {
    const RtSite *site;
    const RtContractKernels *kernels;
    const char *a, *b;
    char *c;
    bool add;
    int64_t partial_sum_bytes; /* from one partial result to the next */
    ContractPlan plan;
} Contraction;

typedef struct {
    int64_t start, end;
} Range;

/* One part of each split, and the memory to work in. */
typedef struct {
    const Contraction *contraction;
    const ContractPlan *plan;
    const RtContractKernels *kernels;
    Range sum, batch, rows, columns;
    const char *a, *b; /* at the current batch item and the first column */
    char *c;
    int64_t vector_bytes, vectors; /* vectors: how many cover the columns */
    int64_t panel_bytes;
    char *packed_a, *packed_b, *staged_c;
} Task;

/* ---- Walking ranges and axes ---- */

static int64_t length_of(Range range)
{
    return range.end - range.start;
}

static Range part_of(const Split *split, int64_t part)
{
    if (split->parts == 1)
        return (Range){0, split->size};

    int64_t units = split->size / split->unit;
    int64_t each = units / split->parts, spare = units % split->parts;
    int64_t start = (part * each + least(part, spare)) * split->unit;
    return (Range){start, part + 1 == split->parts ? split->size : start + (each + (part < spare)) * split->unit};
}

/* Takes the next block, of at most `limit`, from the front of a range. The blocks of a range are nearly equal. */
static Range take_block(Range *range, int64_t limit)
{
    int64_t length = length_of(*range);

    if (length > limit)
        length = least(limit, divide_up(length, 16 * divide_up(length, limit)) * 16);
    range->start += length;
    return (Range){range->start - length, range->start};
}

/* A place in a range of a group's elements. */
typedef struct {
    const AxisGroup *group;
    int64_t left;
    int64_t offsets[RT_TENSORS];
    int64_t index[MAX_RANK];
} Cursor;

static inline void cursor_move(Cursor *cursor, int axis, int64_t count)
{
    const int64_t *strides = cursor->group->at[axis].strides;

    cursor->index[axis] += count;
    cursor->offsets[RT_A] += count * strides[RT_A];
    cursor->offsets[RT_B] += count * strides[RT_B];
    cursor->offsets[RT_C] += count * strides[RT_C];
}

static inline Cursor cursor_over(const AxisGroup *group, Range range)
{
    Cursor cursor = {.group = group, .left = length_of(range)};

    for (int axis = 0; range.start > 0; range.start /= group->at[axis++].size)
        cursor_move(&cursor, axis, range.start % group->at[axis].size);
    return cursor;
}

/* How many elements from here on lie along the first axis, and so are evenly spaced. */
static inline int64_t cursor_run(const Cursor *cursor)
{
    return least(cursor->left, cursor->group->at[0].size - cursor->index[0]);
}

/* By one run at most. */
static inline void cursor_advance(Cursor *cursor, int64_t count)
{
    const AxisGroup *group = cursor->group;

    cursor->left -= count;
    cursor_move(cursor, 0, count);
    for (int axis = 0; cursor->index[axis] == group->at[axis].size && axis + 1 < group->count; axis++) {
        cursor_move(cursor, axis, -group->at[axis].size);
        cursor_move(cursor, axis + 1, 1);
    }
}

#define FOR_EACH_RUN(cursor, run, group, range)                                                                        \
    for (Cursor cursor = cursor_over((group), (range)); (cursor).left > 0 && ((run) = cursor_run(&(cursor)), true);    \
         cursor_advance(&(cursor), (run)))

/* ---- Copying ---- */

/* One direction of a copy. */
typedef struct {
    int64_t count, to, from;
} Sweep;

static void copy_elements(int64_t element_bytes, char *to, const char *from, Sweep outer, Sweep inner)
{
    for (int64_t i = 0; i < outer.count; i++, to += outer.to, from += outer.from) {
        if (element_bytes == 4) {
            for (int64_t j = 0; j < inner.count; j++)
                memcpy(to + j * inner.to, from + j * inner.from, 4);
        } else {
            for (int64_t j = 0; j < inner.count; j++)
                memcpy(to + j * inner.to, from + j * inner.from, 8);
        }
    }
}

/* What the packing kernels do, for any strides. With fewer columns than a vector has lanes, the others become 0. */
static void gather_pack(const Task *task, const RtPack *pack, int64_t columns)
{
    int64_t element = task->kernels->element_bytes, lanes = task->kernels->lanes;
    Sweep terms = {pack->depth, task->vector_bytes, pack->step};
    Sweep across = {least(columns, lanes), element, pack->stride};

    if (columns < lanes)
        memset(pack->to, 0, pack->depth * task->vector_bytes);
    for (int64_t vector = 0; vector < pack->vectors; vector++) {
        const char *from = pack->from + least(vector * lanes * pack->stride, pack->last);
        copy_elements(element, pack->to + vector * pack->panel, from, across, terms);
    }
}

/* Copies `columns` elements, `stride` apart, for each term of a block of the sum, from one operand to panels. */
static void pack_operand(const Task *task, char *to, const char *from, int operand, Range block, int64_t columns,
                         int64_t stride)
{
    const RtContractKernels *kernels = task->kernels;
    int64_t element = kernels->element_bytes;
    RtPack pack = {
        .to = to,
        .panel = task->panel_bytes,
        .step = task->plan->sum.at[0].strides[operand],
        .vectors = divide_up(columns, kernels->lanes),
        .stride = stride,
        .last = greatest(0, columns - kernels->lanes) * stride,
    };

    FOR_EACH_RUN (term, pack.depth, &task->plan->sum, block) {
        pack.from = from + term.offsets[operand];
        if (columns >= kernels->lanes && stride == element)
            kernels->copy_pack(&pack);
        else if (columns >= kernels->lanes && pack.step == element && pack.depth * element >= RT_TRANSPOSE_BYTES)
            kernels->transposed_pack(&pack);
        else
            gather_pack(task, &pack, columns);
        pack.to += pack.depth * task->vector_bytes;
    }
}

/* Copies the task's part of `c` to the stage, or back. */
static void copy_stage(const Task *task, bool back)
{
    int64_t element = task->kernels->element_bytes, row_bytes = task->vectors * task->vector_bytes;
    int64_t c_row = task->plan->rows.at[0].strides[RT_C], c_column = task->plan->columns.strides[RT_C];
    Sweep rows = back ? (Sweep){0, c_row, row_bytes} : (Sweep){0, row_bytes, c_row};
    Sweep columns = back ? (Sweep){0, c_column, element} : (Sweep){0, element, c_column};
    char *stage = task->staged_c;

    columns.count = length_of(task->columns);
    FOR_EACH_RUN (row, rows.count, &task->plan->rows, task->rows) {
        char *c = task->c + row.offsets[RT_C];
        bool along_rows = rows.count > 1 && (c_row < c_column || columns.count < task->kernels->lanes);

        copy_elements(element, back ? c : stage, back ? stage : c, along_rows ? columns : rows,
                      along_rows ? rows : columns);
        stage += rows.count * row_bytes;
    }
}

/* ---- Tiles ---- */

/* Seven or eight rows are quicker as two tiles of four. */
static int strip_height(int64_t rows_left)
{
    return rows_left == 7 || rows_left == 8 ? 4 : (int)least(rows_left, RT_TILE_ROWS);
}

/* Sweeps `height` rows across the columns. The widest tiles come last, where two vectors of one tile may overlap. */
static void run_strip(const Task *task, RtTiles *tiles, int height)
{
    int kind = task->plan->rows.size == 1 ? RT_ONE_ROW : height <= 4 ? RT_FOUR_ROWS : RT_SIX_ROWS;
    int64_t widest = kind == RT_ONE_ROW ? 4 : task->kernels->widest;

    for (int row = height; row < RT_TILE_ROWS; row++) {
        tiles->a[row] = tiles->a[height - 1];
        tiles->c[row] = tiles->c[height - 1];
    }
    tiles->end = 0;
    for (int order = 0; tiles->end < task->vectors; order++) {
        int64_t width = (int64_t)1 << order;

        tiles->first = tiles->end;
        tiles->end = width == widest ? task->vectors : tiles->first + (task->vectors & width);
        if (tiles->end > tiles->first)
            task->kernels->tiles[kind][order](tiles);
    }
}

/* Where the tiles of the row at `cursor` go. */
static char *c_row(const Task *task, const Cursor *cursor)
{
    if (task->plan->stages_c)
        return task->staged_c + (length_of(task->rows) - cursor->left) * task->vectors * task->vector_bytes;
    return task->c + cursor->offsets[RT_C];
}

static void run_rows_in_place(const Task *task, RtTiles *tiles, Range block)
{
    int64_t offsets[MAX_TILE_DEPTH], *next = offsets, run = 0;
    int64_t step = task->plan->sum.at[0].strides[RT_A];

    FOR_EACH_RUN (term, run, &task->plan->sum, block) {
        for (int64_t k = 0; k < run; k++)
            *next++ = term.offsets[RT_A] + k * step;
    }
    tiles->a_offsets = offsets;

    for (Cursor row = cursor_over(&task->plan->rows, task->rows); row.left > 0;) {
        int height = strip_height(row.left);
        for (int i = 0; i < height; i++, cursor_advance(&row, 1)) {
            tiles->a[i] = task->a + row.offsets[RT_A];
            tiles->c[i] = c_row(task, &row);
        }
        run_strip(task, tiles, height);
    }
    tiles->a_offsets = NULL;
}

/* Where pack_operand put the first term of one of `count` rows. */
static const char *packed_row(const Task *task, int64_t row, int64_t count)
{
    int64_t lanes = task->kernels->lanes, panel = row / lanes;
    int64_t first_row = greatest(0, least(panel * lanes, count - lanes));

    return task->packed_a + panel * task->panel_bytes + (row - first_row) * task->kernels->element_bytes;
}

static void run_rows_packed(const Task *task, RtTiles *tiles, Range block)
{
    int64_t offsets[MAX_TILE_DEPTH];

    for (int64_t k = 0; k < tiles->depth; k++)
        offsets[k] = k * task->vector_bytes;
    tiles->a_offsets = offsets;

    for (Cursor row = cursor_over(&task->plan->rows, task->rows); row.left > 0;) {
        int64_t count = least(cursor_run(&row), PACKED_ROWS);

        pack_operand(task, task->packed_a, task->a + row.offsets[RT_A], RT_A, block, count,
                     task->plan->rows.at[0].strides[RT_A]);
        for (int64_t done = 0; done < count;) {
            int height = strip_height(count - done);
            for (int i = 0; i < height; i++, cursor_advance(&row, 1)) {
                tiles->a[i] = packed_row(task, done++, count);
                tiles->c[i] = c_row(task, &row);
            }
            run_strip(task, tiles, height);
        }
    }
    tiles->a_offsets = NULL;
}

static void run_block(const Task *task, Range block, bool add)
{
    const ContractPlan *plan = task->plan;
    int64_t columns = length_of(task->columns);
    RtTiles tiles;

    tiles.depth = length_of(block);
    tiles.c_last = greatest(0, columns - task->kernels->lanes) * task->kernels->element_bytes;
    tiles.add = add;
    if (plan->packs_b) {
        pack_operand(task, task->packed_b, task->b, RT_B, block, columns, plan->columns.strides[RT_B]);
        tiles.b = task->packed_b;
        tiles.b_step = task->vector_bytes;
        tiles.b_vector = task->panel_bytes;
        tiles.b_last = (task->vectors - 1) * task->panel_bytes;
    } else {
        tiles.b_step = plan->sum.at[0].strides[RT_B];
        tiles.b = task->b + block.start * tiles.b_step;
        tiles.b_vector = task->vector_bytes;
        tiles.b_last = tiles.c_last;
    }
    if (plan->packs_a)
        run_rows_packed(task, &tiles, block);
    else
        run_rows_in_place(task, &tiles, block);
}

static void reserve_scratch(Task *task)
{
    const ContractPlan *plan = task->plan;

    /* An odd number of cache lines, so that the panels fall in different sets of the cache. */
    task->panel_bytes = (divide_up(least(length_of(task->sum), plan->depth) * task->vector_bytes, 64) | 1) * 64;

    int64_t a_bytes = plan->packs_a ? PACKED_ROWS / task->kernels->lanes * task->panel_bytes : 0;
    int64_t b_bytes = plan->packs_b ? task->vectors * task->panel_bytes : 0;
    int64_t c_bytes = plan->stages_c ? length_of(task->rows) * task->vectors * task->vector_bytes : 0;
    if (a_bytes + b_bytes + c_bytes > 0) {
        task->packed_a = rt_scratch(task->contraction->site, a_bytes + b_bytes + c_bytes);
        task->packed_b = task->packed_a + a_bytes;
        task->staged_c = task->packed_b + b_bytes;
    }
}

static void run_tiles(Task *task, char *c)
{
    const Contraction *contraction = task->contraction;
    const ContractPlan *plan = task->plan;

    task->vector_bytes = task->kernels->lanes * task->kernels->element_bytes;
    task->vectors = divide_up(length_of(task->columns), task->kernels->lanes);
    reserve_scratch(task);

    for (Cursor item = cursor_over(&plan->batch, task->batch); item.left > 0; cursor_advance(&item, 1)) {
        task->a = contraction->a + item.offsets[RT_A];
        task->b = contraction->b + item.offsets[RT_B] + task->columns.start * plan->columns.strides[RT_B];
        task->c = c + item.offsets[RT_C] + task->columns.start * plan->columns.strides[RT_C];

        bool add = contraction->add;
        if (plan->stages_c && add)
            copy_stage(task, false);
        for (Range rest = task->sum; length_of(rest) > 0; add = true)
            run_block(task, take_block(&rest, plan->depth), add);
        if (plan->stages_c)
            copy_stage(task, true);
    }
}

/* ---- Dot products ---- */

static void run_dots(const Task *task, char *c)
{
    const Contraction *contraction = task->contraction;
    const ContractPlan *plan = task->plan;
    const RtContractKernels *kernels = task->kernels;
    const int64_t *next = plan->batch.at[0].strides, *step = plan->sum.at[0].strides;
    bool adjacent = step[RT_A] == kernels->element_bytes && step[RT_B] == kernels->element_bytes;
    RtDots dots = {
        .a_next = next[RT_A],
        .b_next = next[RT_B],
        .c_next = next[RT_C],
        .a_step = step[RT_A],
        .b_step = step[RT_B],
    };

    FOR_EACH_RUN (item, dots.count, &plan->batch, task->batch) {
        dots.c = c + item.offsets[RT_C];
        dots.add = contraction->add;
        for (Cursor term = cursor_over(&plan->sum, task->sum); term.left > 0; cursor_advance(&term, dots.depth)) {
            dots.a = contraction->a + item.offsets[RT_A] + term.offsets[RT_A];
            dots.b = contraction->b + item.offsets[RT_B] + term.offsets[RT_B];
            dots.depth = least(cursor_run(&term), plan->depth);
            (adjacent && dots.depth >= kernels->lanes ? kernels->vector_dots : kernels->scalar_dots)(&dots);
            dots.add = true;
        }
    }
}

/* ---- The whole ---- */

/* Takes one split's part from the low end of a task's number. */
static Range take_part(const Split *split, int64_t *number)
{
    int64_t part = 0;

    if (split->parts > 1) {
        part = *number % split->parts;
        *number /= split->parts;
    }
    return part_of(split, part);
}

static void run_task(void *context, int64_t number)
{
    const Contraction *contraction = context;
    const ContractPlan *plan = &contraction->plan;
    Task task = {.contraction = contraction, .plan = plan, .kernels = contraction->kernels};

    task.columns = take_part(&plan->column_split, &number);
    task.rows = take_part(&plan->row_split, &number);
    task.batch = take_part(&plan->batch_split, &number);
    task.sum = part_of(&plan->sum_split, number);

    char *c = contraction->c + number * contraction->partial_sum_bytes;
    if (plan->method == BY_TILES)
        run_tiles(&task, c);
    else
        run_dots(&task, c);
}

static void plan_and_run(Contraction *contraction, const AxisGroup *kept, const AxisGroup *summed, int64_t partial_sums)
{
    ContractPlan *plan = &contraction->plan;

    rt_plan_contraction(plan, kept, summed, partial_sums, contraction->kernels, rt_thread_count());
    if (plan->swapped) {
        const char *a = contraction->a;
        contraction->a = contraction->b;
        contraction->b = a;
    }

    int64_t tasks = partial_sums * plan->batch_split.parts * plan->row_split.parts * plan->column_split.parts;
    if (tasks == 1)
        run_task(contraction, 0);
    else
        rt_parallel(run_task, contraction, tasks);
}

/* Computes dense partial results, and adds them up as a second contraction, with the number 1. */
static void run_in_parts(Contraction *contraction, const AxisGroup *kept, const AxisGroup *summed, int64_t parts)
{
    const RtContractKernels *kernels = contraction->kernels;
    RtObject *partial = rt_object_new(contraction->site, parts * kept->size, (int32_t)kernels->element_bytes, false);
    AxisGroup to_partial = *kept, from_partial = *kept;
    int64_t stride = kernels->element_bytes;

    for (int axis = 0; axis < kept->count; stride *= kept->at[axis++].size) {
        to_partial.at[axis].strides[RT_C] = stride;
        from_partial.at[axis].strides[RT_A] = 0;
        from_partial.at[axis].strides[RT_B] = stride;
    }

    Contraction first = *contraction;
    first.c = partial->data;
    first.add = false;
    first.partial_sum_bytes = stride;
    plan_and_run(&first, &to_partial, summed, parts);

    AxisGroup elements, over_parts;
    rt_group_axes(&elements, from_partial.at, from_partial.count);
    rt_group_axes(&over_parts, &(RtAxis){parts, {[RT_B] = stride}}, 1);
    contraction->a = kernels->one;
    contraction->b = partial->data;
    plan_and_run(contraction, &elements, &over_parts, 1);
    rt_release(partial);
}

/* An empty sum is the product of two zeros. */
static void sum_nothing(Contraction *contraction, AxisGroup *kept, AxisGroup *summed)
{
    static const int64_t zero = 0;

    contraction->a = contraction->b = (const char *)&zero;
    for (int axis = 0; axis < kept->count; axis++)
        kept->at[axis].strides[RT_A] = kept->at[axis].strides[RT_B] = 0;
    rt_group_axes(summed, NULL, 0);
}

void rt_contract(const RtSite *site, const RtAxis *axes, int32_t kept, int32_t summed, const void *a, const void *b,
                 void *c, bool add, const RtContractKernels *kernels)
{
    AxisGroup kept_axes, summed_axes;
    Contraction contraction; /* zeroing its plan would take as long as a small product */

    contraction.site = site;
    contraction.kernels = kernels;
    contraction.a = a;
    contraction.b = b;
    contraction.c = c;
    contraction.add = add;
    contraction.partial_sum_bytes = 0;

    rt_group_axes(&kept_axes, axes, kept);
    rt_group_axes(&summed_axes, axes + kept, summed);
    if (kept_axes.size == 0)
        return;
    if (summed_axes.size == 0)
        sum_nothing(&contraction, &kept_axes, &summed_axes);

    int64_t parts = rt_plan_partial_sums(&kept_axes, &summed_axes, kernels);
    if (parts > 1)
        run_in_parts(&contraction, &kept_axes, &summed_axes, parts);
    else
        plan_and_run(&contraction, &kept_axes, &summed_axes, 1);
}
