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

enum { STRIPS_AHEAD = 2 }; /* how far prefetching runs ahead */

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

/* The rows of one sweep across the columns. */
typedef struct {
    RtTileRows rows;
    int height;          /* one of the RT_TILE_HEIGHTS */
    int packed_rows;     /* unless 0, so many rows of `a` must be packed first, */
    int64_t packed_from; /* from this offset */
} Strip;

/* A task of tiles, and its scratch memory. */
typedef struct {
    const ContractPlan *plan;
    const RtContractKernels *kernels;
    const Parts *parts;
    int64_t vector_bytes, vectors; /* vectors: how many cover the columns */
    int64_t panel_bytes;
    char *packed_a, *packed_b, *staged_c;
    int64_t *a_offsets;
    Strip *strips, *strips_end;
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

    FOR_EACH_RUN(term, pack.depth, &task->plan->sum, block)
    {
        pack.from = from + term.offsets[operand];
        if (columns >= kernels->lanes && stride == element)
            kernels->at[RT_COPY_PACK](&pack);
        else if (columns >= kernels->lanes && pack.step == element && pack.depth * element >= RT_TRANSPOSE_BYTES)
            kernels->at[RT_TRANSPOSED_PACK](&pack);
        else
            gather_pack(task, &pack, columns);
        pack.to += pack.depth * task->vector_bytes;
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
        bool along_rows = rows.count > 1 && (c_row < c_column || columns.count < task->kernels->lanes);

        copy_elements(element, back ? c : stage, back ? stage : c, along_rows ? columns : rows,
                      along_rows ? rows : columns);
        stage += rows.count * row_bytes;
    }
}

/* ---- Laying out a task of tiles ---- */

static void reserve_scratch(Task *task, const RtSite *site)
{
    const ContractPlan *plan = task->plan;
    int64_t rows = length_of(task->parts->rows), depth = least(length_of(task->parts->sum), plan->depth);

    /* An odd number of cache lines, so that the panels fall in different sets of the cache. */
    task->panel_bytes = (divide_up(depth * task->vector_bytes, CACHE_LINE) | 1) * CACHE_LINE;

    int64_t a_bytes = plan->packs_a ? PACKED_ROWS / task->kernels->lanes * task->panel_bytes : 0;
    int64_t b_bytes = plan->packs_b ? task->vectors * task->panel_bytes : 0;
    int64_t c_bytes = plan->stages_c ? rows * task->vectors * task->vector_bytes : 0;
    int64_t table_bytes = depth * (int64_t)sizeof(int64_t) + rows * (int64_t)sizeof(Strip);

    task->packed_a = rt_scratch(site, a_bytes + b_bytes + c_bytes + table_bytes);
    task->packed_b = task->packed_a + a_bytes;
    task->staged_c = task->packed_b + b_bytes;
    task->a_offsets = (int64_t *)(task->staged_c + c_bytes);
    task->strips = task->strips_end = (Strip *)(task->a_offsets + depth);
}

/* Adds a strip for the next of `count` rows, and returns how many it takes. */
static int add_strip(Task *task, Cursor *row, int64_t count)
{
    const ContractPlan *plan = task->plan;
    Strip *strip = task->strips_end++;
    int taken = count == 7 || count == 8 ? 4 : (int)least(count, RT_TILE_ROWS); /* 4 + 4 wastes less than 6 + 2 */
    int64_t a = 0, c = 0, a_next = plan->rows.at[0].strides[RT_A], c_next = plan->rows.at[0].strides[RT_C];
    int i = 0;

    if (plan->stages_c)
        c_next = task->vectors * task->vector_bytes;
    while (i < taken) {
        int64_t run = least(cursor_run(row), taken - i);

        a = row->offsets[RT_A];
        c = plan->stages_c ? (length_of(task->parts->rows) - row->left) * c_next : row->offsets[RT_C];
        for (int64_t end = i + run; i < end; i++, a += a_next, c += c_next) {
            strip->rows.a[i] = a;
            strip->rows.c[i] = c;
        }
        cursor_advance(row, run);
    }
    for (; i < RT_TILE_ROWS; i++) {
        strip->rows.a[i] = a - a_next;
        strip->rows.c[i] = c - c_next;
    }
    strip->height = plan->rows.size == 1 ? RT_ONE_ROW : taken <= 4 ? RT_FOUR_ROWS : RT_SIX_ROWS;
    strip->packed_rows = 0;
    return taken;
}

/* Where pack_operand puts the first term of one of `count` rows. */
static int64_t packed_offset(const Task *task, int64_t row, int64_t count)
{
    int64_t lanes = task->kernels->lanes, panel = row / lanes;
    int64_t first_row = greatest(0, least(panel * lanes, count - lanes));

    return panel * task->panel_bytes + (row - first_row) * task->kernels->element_bytes;
}

/* Adds the strips of as many rows as can be packed together. */
static void add_packed_strips(Task *task, Cursor *row)
{
    Strip *first = task->strips_end;
    int64_t count = least(cursor_run(row), PACKED_ROWS), from = row->offsets[RT_A];

    for (int64_t done = 0; done < count;) {
        Strip *strip = task->strips_end;
        int taken = add_strip(task, row, count - done);

        for (int i = 0; i < RT_TILE_ROWS; i++)
            strip->rows.a[i] = packed_offset(task, done + least(i, taken - 1), count);
        done += taken;
    }
    first->packed_rows = (int)count;
    first->packed_from = from;
}

static void list_strips(Task *task)
{
    for (Cursor row = cursor_over(&task->plan->rows, task->parts->rows); row.left > 0;) {
        if (task->plan->packs_a)
            add_packed_strips(task, &row);
        else
            add_strip(task, &row, row.left);
    }
}

static void list_a_offsets(const Task *task, Range block)
{
    const ContractPlan *plan = task->plan;
    int64_t *next = task->a_offsets, run = 0;
    int64_t step = plan->packs_a ? task->vector_bytes : plan->sum.at[0].strides[RT_A];

    FOR_EACH_RUN(term, run, &plan->sum, block)
    {
        int64_t offset = plan->packs_a ? (next - task->a_offsets) * step : term.offsets[RT_A];
        for (const int64_t *end = next + run; next < end; offset += step)
            *next++ = offset;
    }
}

/* ---- Running tiles ---- */

/* The widest tiles come last, so that a final vector overlaps one of its own tile. */
static void run_strip(const Task *task, RtTiles *tiles, const Strip *strip)
{
    RtKernel *const *kernels = &task->kernels->at[RT_TILES + strip->height * RT_TILE_WIDTHS];
    int64_t widest = widest_tile(task->plan, task->kernels);

    tiles->rows = &strip->rows;
    for (int64_t order = 0, done = 0; done < task->vectors; order++) {
        int64_t count = vectors_in_tiles(task->vectors, 1 << order, widest);
        if (count == 0)
            continue;
        tiles->first = done;
        tiles->end = done += count;
        kernels[order](tiles);
    }
}

/* Inlined by force, since GCC takes a function that only prefetches for one that does nothing, and drops its calls. */
__attribute__((always_inline)) static inline void prefetch_rows(const char *tensor, const int64_t *rows, int64_t bytes)
{
    for (int row = 0; row < RT_TILE_ROWS && bytes > 0; row++) {
        for (int64_t offset = 0; offset < bytes + CACHE_LINE - 1; offset += CACHE_LINE)
            __builtin_prefetch(tensor + rows[row] + offset);
    }
}

/* One block of the sum, for one batch item. */
static void run_block(const Task *task, RtTiles *tiles, Range block, const char *a, const char *b, char *c)
{
    const ContractPlan *plan = task->plan;

    if (plan->packs_b)
        pack_operand(task, task->packed_b, b, RT_B, block, length_of(task->parts->columns),
                     plan->columns.strides[RT_B]);
    if (plan->stages_c && tiles->add)
        copy_stage(task, c, false);

    tiles->a = plan->packs_a ? task->packed_a : a;
    tiles->b = plan->packs_b ? task->packed_b : b + block.start * tiles->b_step;
    tiles->c = plan->stages_c ? task->staged_c : c;
    for (const Strip *strip = task->strips; strip < task->strips_end; strip++) {
        if (strip->packed_rows > 0)
            pack_operand(task, task->packed_a, a + strip->packed_from, RT_A, block, strip->packed_rows,
                         task->kernels->element_bytes);
        if (strip + STRIPS_AHEAD < task->strips_end) {
            prefetch_rows(a, strip[STRIPS_AHEAD].rows.a, plan->a_prefetch);
            prefetch_rows(c, strip[STRIPS_AHEAD].rows.c, plan->c_prefetch);
        }
        run_strip(task, tiles, strip);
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
    list_strips(&task);

    tiles.a_offsets = task.a_offsets;
    tiles.c_last = greatest(0, length_of(parts->columns) - kernels->lanes) * kernels->element_bytes;
    tiles.b_step = plan->packs_b ? task.vector_bytes : plan->sum.at[0].strides[RT_B];
    tiles.b_vector = plan->packs_b ? task.panel_bytes : task.vector_bytes;
    tiles.b_last = plan->packs_b ? (task.vectors - 1) * task.panel_bytes : tiles.c_last;
    tiles.add = job->add;
    for (Range rest = parts->sum; length_of(rest) > 0; tiles.add = true) {
        Range block = take_block(&rest, plan->depth);

        tiles.depth = length_of(block);
        list_a_offsets(&task, block);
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
    rt_parallel(run_task, &job,
                plan->sum_split.parts * plan->batch_split.parts * plan->row_split.parts * plan->column_split.parts);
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
