/* Carries out a contraction's plan. A task packs what it needs for itself, so tasks never wait for each other.
 *
 * In a task of tiles, a block of `b` stays in the second-level cache, and six rows of `a` stay in the first while a
 * kernel sweeps them across that block. The kernel finds `a` through an offset for each row and one for each run
 * of terms, which is how a convolution reads its windows in place. */
#include "runtime/contract.h"

#include "runtime/contract_plan.h"
#include "runtime/object.h"
#include "runtime/parallel.h"

#include <string.h>

/* Rows that are packed together, and that one call of a kernel takes: whole tiles of either height. */
enum { ROW_GROUP = 48, SHORT_GROUP = 12 /* if each is prefetched */ };

/* A plan, and what it works on. */
typedef struct {
    const RtSite *site;
    const RtContractKernels *kernels;
    const ContractPlan *plan;
    const char *a, *b;
    char *c;
    bool add;
    int64_t partial_bytes; /* from one partial result to the next */
} Job;

typedef struct {
    int64_t start, end;
} Range;

/* One part of each split. */
typedef struct {
    Range sum, batch, rows, columns;
} Parts;

/* A task of tiles, and its scratch memory. */
typedef struct {
    const ContractPlan *plan;
    const RtContractKernels *kernels;
    const Parts *parts;
    int64_t vector_bytes, vectors;    /* vectors: how many cover the columns */
    int64_t a_row_bytes, panel_bytes; /* in the packed operands */
    char *packed_a, *packed_b, *staged_c;
    RtRow *rows;
    RtRun *runs;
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

/* Takes the next group from the front of a range of rows. A few that would be left over join it. */
static Range take_group(const ContractPlan *plan, Range *rows)
{
    int64_t usual = plan->a_prefetch || plan->c_prefetch ? SHORT_GROUP : ROW_GROUP;
    int64_t length = length_of(*rows) < usual + RT_TILE_ROWS ? length_of(*rows) : usual;

    rows->start += length;
    return (Range){rows->start - length, rows->start};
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
    Cursor cursor; /* an initialiser becomes a string instruction, which is slow to start */

    cursor.group = group;
    cursor.left = length_of(range);
    cursor.offsets[RT_A] = cursor.offsets[RT_B] = cursor.offsets[RT_C] = 0;
    memset(cursor.index, 0, sizeof cursor.index);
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

/* Whether the transposing kernel can read vectors `across` and write them one for each step `along`. */
static bool transposes(const RtContractKernels *kernels, Sweep across, Sweep along)
{
    int64_t element = kernels->element_bytes;

    return across.to == element && across.count >= kernels->lanes && along.from == element &&
           along.count * element >= RT_TRANSPOSE_BYTES;
}

/* For a destination that is dense `across`. */
static RtPack dense_pack(const Task *task, char *to, const char *from, Sweep across, Sweep along)
{
    int64_t last = greatest(0, across.count - task->kernels->lanes);

    return (RtPack){
        .to = to,
        .to_step = along.to,
        .to_vector = task->vector_bytes,
        .from = from,
        .depth = along.count,
        .step = along.from,
        .vectors = divide_up(across.count, task->kernels->lanes),
        .stride = across.from,
        .to_last = last * across.to,
        .last = last * across.from,
    };
}

static void copy_matrix(const Task *task, char *to, const char *from, Sweep x, Sweep y)
{
    const RtContractKernels *kernels = task->kernels;
    bool turns = y.to == kernels->element_bytes;
    Sweep across = turns ? y : x, along = turns ? x : y;

    if (transposes(kernels, across, along)) {
        RtPack pack = dense_pack(task, to, from, across, along);
        kernels->at[RT_TRANSPOSED_PACK](&pack);
    } else {
        copy_elements(kernels->element_bytes, to, from, x.count < y.count ? x : y, x.count < y.count ? y : x);
    }
}

/* Copies a group of rows, so that the terms of each are adjacent. */
static void pack_a(const Task *task, const char *a, Range group, Range block)
{
    const ContractPlan *plan = task->plan;
    Sweep rows = {0, task->a_row_bytes, plan->rows.at[0].strides[RT_A]};
    Sweep terms = {0, task->kernels->element_bytes, plan->sum.at[0].strides[RT_A]};

    FOR_EACH_RUN(row, rows.count, &plan->rows, group)
    {
        char *to = task->packed_a + (length_of(group) - row.left) * rows.to;

        FOR_EACH_RUN(term, terms.count, &plan->sum, block)
        {
            copy_matrix(task, to, a + row.offsets[RT_A] + term.offsets[RT_A], terms, rows);
            to += terms.count * terms.to;
        }
    }
}

/* Copies the task's columns to panels that are one vector wide. Lanes that have no column become 0. */
static void pack_b(const Task *task, const char *b, Range block)
{
    const RtContractKernels *kernels = task->kernels;
    int64_t element = kernels->element_bytes, lanes = kernels->lanes;
    Sweep columns = {length_of(task->parts->columns), element, task->plan->columns.strides[RT_B]};
    Sweep terms = {0, task->vector_bytes, task->plan->sum.at[0].strides[RT_B]};
    char *to = task->packed_b;

    if (columns.count < lanes)
        memset(to, 0, task->panel_bytes);
    FOR_EACH_RUN(term, terms.count, &task->plan->sum, block)
    {
        RtPack pack = dense_pack(task, to, b + term.offsets[RT_B], columns, terms);

        pack.to_vector = task->panel_bytes;
        pack.to_last = (pack.vectors - 1) * task->panel_bytes;
        if (columns.count >= lanes && columns.from == element) {
            kernels->at[RT_COPY_PACK](&pack);
        } else if (transposes(kernels, columns, terms)) {
            kernels->at[RT_TRANSPOSED_PACK](&pack);
        } else {
            for (int64_t i = 0; i < pack.vectors; i++)
                copy_elements(element, to + i * pack.to_vector, pack.from + least(i * lanes * pack.stride, pack.last),
                              (Sweep){least(columns.count, lanes), element, pack.stride}, terms);
        }
        to += terms.count * terms.to;
    }
}

/* Copies the task's part of `c` to the stage, or back. */
static void copy_stage(const Task *task, char *first, bool back)
{
    int64_t element = task->kernels->element_bytes, row_bytes = task->vectors * task->vector_bytes;
    int64_t c_row = task->plan->rows.at[0].strides[RT_C], c_column = task->plan->columns.strides[RT_C];
    Sweep rows = back ? (Sweep){0, c_row, row_bytes} : (Sweep){0, row_bytes, c_row};
    Sweep columns = back ? (Sweep){0, c_column, element} : (Sweep){0, element, c_column};
    char *stage = task->staged_c;

    columns.count = length_of(task->parts->columns);
    FOR_EACH_RUN(row, rows.count, &task->plan->rows, task->parts->rows)
    {
        char *c = first + row.offsets[RT_C];

        copy_matrix(task, back ? c : stage, back ? stage : c, rows, columns);
        stage += rows.count * row_bytes;
    }
}

/* ---- Laying out a task of tiles ---- */

/* An odd number of cache lines, so that neighbours fall in different sets of the cache. */
static int64_t padded(int64_t bytes)
{
    return (divide_up(bytes, CACHE_LINE) | 1) * CACHE_LINE;
}

static void reserve_scratch(Task *task, const RtSite *site)
{
    const ContractPlan *plan = task->plan;
    int64_t rows = length_of(task->parts->rows), depth = least(length_of(task->parts->sum), plan->depth);

    task->a_row_bytes = padded(depth * task->kernels->element_bytes);
    task->panel_bytes = padded(depth * task->vector_bytes);

    int64_t a_bytes = plan->packs_a ? (ROW_GROUP + RT_TILE_ROWS) * task->a_row_bytes : 0;
    int64_t b_bytes = plan->packs_b ? task->vectors * task->panel_bytes : 0;
    int64_t c_bytes = plan->stages_c ? rows * task->vectors * task->vector_bytes : 0;
    int64_t table_bytes = (rows + RT_TILE_ROWS) * (int64_t)sizeof(RtRow) + depth * (int64_t)sizeof(RtRun);

    task->packed_a = rt_scratch(site, a_bytes + b_bytes + c_bytes + table_bytes);
    task->packed_b = task->packed_a + a_bytes;
    task->staged_c = task->packed_b + b_bytes;
    task->rows = (RtRow *)(task->staged_c + c_bytes);
    task->runs = (RtRun *)(task->rows + rows + RT_TILE_ROWS);
}

static void list_rows(const Task *task)
{
    const ContractPlan *plan = task->plan;
    RtRow step = {plan->rows.at[0].strides[RT_A], plan->rows.at[0].strides[RT_C]}, *next = task->rows;
    int64_t run = 0, count = length_of(task->parts->rows);

    FOR_EACH_RUN(row, run, &plan->rows, task->parts->rows)
    {
        RtRow at = {row.offsets[RT_A], row.offsets[RT_C]};
        for (const RtRow *end = next + run; next < end; at.a += step.a, at.c += step.c)
            *next++ = at;
    }
    for (Range rest = {0, count}; plan->packs_a && length_of(rest) > 0;) {
        Range group = take_group(plan, &rest);
        for (int64_t i = group.start; i < group.end; i++)
            task->rows[i].a = (i - group.start) * task->a_row_bytes;
    }
    for (int64_t i = 0; plan->stages_c && i < count; i++)
        task->rows[i].c = i * task->vectors * task->vector_bytes;
    for (int i = 0; i + 1 < RT_TILE_ROWS; i++)
        next[i] = next[-1];
}

/* Joins the runs that follow on from each other in both operands. */
static void list_runs(const Task *task, RtTiles *tiles, Range block)
{
    const ContractPlan *plan = task->plan;
    RtRun *next = task->runs;
    int64_t length = 0, a_end = 0;

    FOR_EACH_RUN(term, length, &plan->sum, block)
    {
        int64_t done = length_of(block) - term.left;
        int64_t a = plan->packs_a ? done * tiles->a_step : term.offsets[RT_A];
        int64_t b = plan->packs_b ? done * tiles->b_step : term.offsets[RT_B];

        if (done == 0 || a != a_end || b != next[-1].b_end)
            *next++ = (RtRun){a, b, 0};
        next[-1].b_end += length * tiles->b_step;
        next[-1].b_start -= length * tiles->b_step;
        a_end = a + length * tiles->a_step;
    }
    tiles->runs = task->runs;
    tiles->runs_end = next;
}

/* ---- Running tiles ---- */

static void run_rows(const Task *task, RtTiles *tiles, Range rows, int height, int64_t width)
{
    tiles->rows = task->rows + rows.start;
    tiles->rows_end = task->rows + rows.end;
    if (length_of(rows) > 0)
        task->kernels->at[tile_kernel(height, width)](tiles);
}

/* Tiles of one width: six rows high, if the registers allow it, and lower for the last few rows. */
static void run_vectors(const Task *task, RtTiles *tiles, Range group, Range vectors, int64_t width)
{
    int64_t low = length_of(group) % RT_TILE_ROWS;

    if (length_of(vectors) == 0)
        return;
    if (width > task->kernels->widest)
        low = length_of(group);
    else if (low == RT_TILE_ROWS - 1)
        low = 0;
    else if ((low == 1 || low == 2) && length_of(group) > RT_TILE_ROWS)
        low += RT_TILE_ROWS; /* 4 + 4 wastes less than 6 + 2 */
    tiles->first = vectors.start;
    tiles->end = vectors.end;
    run_rows(task, tiles, (Range){group.start, group.end - low}, RT_SIX_ROWS, width);
    run_rows(task, tiles, (Range){group.end - low, group.end}, task->plan->rows.size == 1 ? RT_ONE_ROW : RT_FOUR_ROWS,
             width);
}

/* Inlined by force, since GCC takes a function that only prefetches for one that does nothing, and drops its calls. */
__attribute__((always_inline)) static inline void prefetch(const char *start, int64_t bytes)
{
    for (int64_t offset = 0; offset < bytes + CACHE_LINE - 1; offset += CACHE_LINE)
        __builtin_prefetch(start + offset);
}

/* One block of the sum, for one batch item. */
static void run_block(const Task *task, RtTiles *tiles, Range block, const char *a, const char *b, char *c)
{
    const ContractPlan *plan = task->plan;
    int64_t first_row = task->parts->rows.start;
    int64_t widest = widest_tile(plan, task->kernels), edge = edge_tile(task->vectors, widest);

    if (plan->packs_b)
        pack_b(task, b, block);
    if (plan->stages_c && tiles->add)
        copy_stage(task, c, false);

    tiles->a = plan->packs_a ? task->packed_a : a;
    tiles->b = plan->packs_b ? task->packed_b : b;
    tiles->c = plan->stages_c ? task->staged_c : c;
    for (Range rest = {0, length_of(task->parts->rows)}; length_of(rest) > 0;) {
        Range group = take_group(plan, &rest);
        int64_t ahead = least(rest.start + SHORT_GROUP, rest.end);

        if (plan->packs_a)
            pack_a(task, a, (Range){first_row + group.start, first_row + group.end}, block);
        for (int64_t i = rest.start; i < ahead && plan->a_prefetch; i++)
            prefetch(a + task->rows[i].a, plan->a_prefetch);
        for (int64_t i = rest.start; i < ahead && plan->c_prefetch; i++)
            prefetch(c + task->rows[i].c, plan->c_prefetch);
        /* The edge has the first columns, so that a final vector overlaps one of its own tile. */
        run_vectors(task, tiles, group, (Range){edge, task->vectors}, widest);
        run_vectors(task, tiles, group, (Range){0, edge}, edge);
    }
    if (plan->stages_c)
        copy_stage(task, c, true);
}

static void run_tiles(const Job *job, const Parts *parts, char *c)
{
    const ContractPlan *plan = job->plan;
    const RtContractKernels *kernels = job->kernels;
    const char *b = job->b + parts->columns.start * plan->columns.strides[RT_B];
    Task task;
    RtTiles tiles;

    c += parts->columns.start * plan->columns.strides[RT_C];
    task.plan = plan;
    task.kernels = kernels;
    task.parts = parts;
    task.vector_bytes = kernels->lanes * kernels->element_bytes;
    task.vectors = divide_up(length_of(parts->columns), kernels->lanes);
    reserve_scratch(&task, job->site);
    list_rows(&task);

    tiles.a_step = plan->packs_a ? kernels->element_bytes : plan->sum.at[0].strides[RT_A];
    tiles.c_last = greatest(0, length_of(parts->columns) - kernels->lanes) * kernels->element_bytes;
    tiles.b_step = plan->packs_b ? task.vector_bytes : plan->sum.at[0].strides[RT_B];
    tiles.b_vector = plan->packs_b ? task.panel_bytes : task.vector_bytes;
    tiles.b_last = plan->packs_b ? (task.vectors - 1) * task.panel_bytes : tiles.c_last;
    tiles.add = job->add;
    for (Range rest = parts->sum; length_of(rest) > 0; tiles.add = true) {
        Range block = take_block(&rest, plan->depth);

        list_runs(&task, &tiles, block);
        for (Cursor item = cursor_over(&plan->batch, parts->batch); item.left > 0; cursor_advance(&item, 1))
            run_block(&task, &tiles, block, job->a + item.offsets[RT_A], b + item.offsets[RT_B],
                      c + item.offsets[RT_C]);
    }
}

/* ---- Dot products ---- */

/* Adjacent products add up their terms in the order that scalar ones do, so either kernel may take any of them. */
static void run_dot_kernels(const Job *job, RtDots *dots)
{
    RtKernelId kernel = job->plan->dots;
    int64_t lanes = job->kernels->lanes;

    if (kernel == RT_VECTOR_DOTS && dots->depth < lanes)
        kernel = RT_SCALAR_DOTS;
    if (kernel == RT_ADJACENT_DOTS) {
        int64_t rest = dots->count & (lanes - 1);

        dots->count -= rest;
        job->kernels->at[kernel](dots);
        dots->a += dots->count * dots->a_next;
        dots->b += dots->count * dots->b_next;
        dots->c += dots->count * dots->c_next;
        dots->count = rest;
        kernel = RT_SCALAR_DOTS;
    }
    job->kernels->at[kernel](dots);
}

static void run_dots(const Job *job, const Parts *parts, char *c)
{
    const ContractPlan *plan = job->plan;
    const int64_t *next = plan->batch.at[0].strides, *step = plan->sum.at[0].strides;
    int64_t run = 0;
    RtDots dots;

    dots.a_next = next[RT_A];
    dots.b_next = next[RT_B];
    dots.c_next = next[RT_C];
    dots.a_step = step[RT_A];
    dots.b_step = step[RT_B];
    FOR_EACH_RUN(item, run, &plan->batch, parts->batch)
    {
        dots.add = job->add;
        for (Cursor term = cursor_over(&plan->sum, parts->sum); term.left > 0; cursor_advance(&term, dots.depth)) {
            dots.a = job->a + item.offsets[RT_A] + term.offsets[RT_A];
            dots.b = job->b + item.offsets[RT_B] + term.offsets[RT_B];
            dots.c = c + item.offsets[RT_C];
            dots.count = run;
            dots.depth = least(cursor_run(&term), plan->depth);
            run_dot_kernels(job, &dots);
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
    const Job *job = context;
    const ContractPlan *plan = job->plan;
    Parts parts;

    parts.columns = take_part(&plan->column_split, &number);
    parts.rows = take_part(&plan->row_split, &number);
    parts.batch = take_part(&plan->batch_split, &number);
    parts.sum = part_of(&plan->sum_split, number);
    (plan->method == BY_TILES ? run_tiles : run_dots)(job, &parts, job->c + number * job->partial_bytes);
}

static void run_job(Job job)
{
    const ContractPlan *plan = job.plan;

    if (plan->swapped) {
        const char *a = job.a;
        job.a = job.b;
        job.b = a;
    }
    rt_parallel(run_task, &job, count_tasks(plan));
}

void rt_contract(const RtSite *site, const RtAxis *axes, int32_t kept, int32_t summed, const void *a, const void *b,
                 void *c, bool add, const RtContractKernels *kernels)
{
    static const int64_t zero = 0;
    ContractPlans plans;

    rt_plan_contraction(&plans, axes, kept, summed, kernels, rt_free_threads());
    if (plans.sums_nothing)
        a = b = &zero;
    if (plans.count == 1)
        run_job((Job){site, kernels, &plans.at[0], a, b, c, add, 0});
    if (plans.count == 2) {
        int64_t bytes = plans.partial_elements * kernels->element_bytes;
        RtObject *partial = rt_object_new(site, plans.at[0].sum_split.parts, (int32_t)bytes, false);

        run_job((Job){site, kernels, &plans.at[0], a, b, partial->data, false, bytes});
        run_job((Job){site, kernels, &plans.at[1], kernels->one, partial->data, c, add, 0});
        rt_release(partial);
    }
}

/* ---- Unrolled contractions ---- */

typedef struct {
    RtContractLoop *loop;
    const void *a, *b;
    void *c;
    Split split;
} LoopJob;

static void run_loop_part(void *context, int64_t part)
{
    const LoopJob *job = context;
    Range range = part_of(&job->split, part);

    job->loop(job->a, job->b, job->c, range.start, range.end);
}

void rt_contract_loop(RtContractLoop *loop, const void *a, const void *b, void *c, int64_t count, int64_t cycles)
{
    LoopJob job = {loop, a, b, c, {count, 1, greatest(1, count / divide_up(TASK_CYCLES, cycles))}};

    rt_parallel(run_loop_part, &job, job.split.parts);
}
