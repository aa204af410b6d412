/* A map over a short axis, such as a point's coordinates, would waste most of each vector. It is unrolled, so that the
 * map round it is vectorised instead. That one then walks columns, so where it is itself repeated, the columns that it
 * reads and writes are made tensors of their own, outside the repetition. */
#include "passes/lower/element.h"
#include "passes/passes.h"

enum {
    SHORT = 4,          /* always unrolled */
    SHORT_IN_NEST = 15, /* unrolled where its columns can be split, unless it fills vectors */
    LEAST_REPEATS = 8,
};

static bool is_innermost(const Op *map)
{
    FOR_EACH_NESTED_OP (op, map->regions[0])
        if (op->code == OP_MAP || op->code == OP_CONTRACT || op->callee)
            return false;
    return true;
}

static int64_t known_count(const Op *op)
{
    return value_is_constant(op->operands.at[0]) ? op->operands.at[0]->constant.i : UNKNOWN_SIZE;
}

/* The loop or map that runs an op many times, or NULL. */
static Op *repeater_of(const Op *op)
{
    Op *parent = op->block->parent;
    bool repeats = parent && (parent->code == OP_MAP || parent->code == OP_LOOP);
    return repeats && (known_count(parent) == UNKNOWN_SIZE || known_count(parent) >= LEAST_REPEATS) ? parent : NULL;
}

static bool holds_only_short_maps(const Op *op, int64_t most)
{
    FOR_EACH_NESTED_OP (inner, op->regions[0]) {
        if (inner->code == OP_CONTRACT || inner->callee)
            return false;
        if (inner->code == OP_MAP &&
            (known_count(inner) < 1 || known_count(inner) > most || known_count(inner) % 8 == 0))
            return false;
    }
    return true;
}

static void unroll_within(Module *module, Block *block, int64_t most, Map *replaced)
{
    FOR_EACH_OP (op, block) {
        replace_operands(replaced, op);
        int64_t inner_most = most;
        if (op->code == OP_MAP && known_count(op) > SHORT_IN_NEST && repeater_of(op) &&
            repeater_of(op)->code == OP_MAP && holds_only_short_maps(op, SHORT_IN_NEST))
            inner_most = SHORT_IN_NEST;
        else if (op->regions[0] && op->code != OP_IF && holds_only_short_maps(op, SHORT))
            inner_most = most > SHORT ? most : SHORT;
        for (int r = 0; r < 2 && op->regions[r]; r++)
            unroll_within(module, op->regions[r], inner_most, replaced);
        if (op->code == OP_MAP && most)
            unroll_map(module, op, most, replaced);
    }
}

/* ---- Columns ---- */

typedef struct {
    Module *module;
    Arena *arena;
    Map columns; /* matrix to an array of its columns, each made on first use */
    Map replaced;
} Splitter;

/* The column that x[i, constant] reads, or -1. */
static int64_t column_read(const Op *op)
{
    if (op->code != OP_EXTRACT || op->operands.count != 3 || op->ints.count != 2 || op->operands.at[0]->type->rank != 2)
        return -1;
    const Value *column = op->operands.at[2];
    int64_t width = op->operands.at[0]->type->sizes[1];
    bool is_short = value_is_constant(column) && column->constant.i < width && width <= SHORT_IN_NEST;
    return is_short ? column->constant.i : -1;
}

static Value **copy_columns(Splitter *s, Op *before, Value *x)
{
    Builder b = builder_before(s->module, before);
    Op *map = build_map(&b, build_dim(&b, x, 0));
    Builder inside = builder_inside(&b, map->regions[0]);
    for (int64_t c = 0; c < x->type->sizes[1]; c++) {
        Index index = index_of(VALUES(inside.block->args.at[0], const_i64(s->module, c)));
        map_add_result(s->module, map, COMBINE_STACK, build_extract(&inside, x, &index), &(Shape){0});
    }
    return map->results.at;
}

static void read_columns(Splitter *s, Op *map, Op *repeater, Map *copies)
{
    Builder outside = builder_before(s->module, map);
    FOR_EACH_NESTED_OP (op, map->regions[0]) {
        if (column_read(op) < 0 || op->operands.at[1] != map->regions[0]->args.at[0])
            continue;
        Value *x = op->operands.at[0], **columns = (Value **)map_get(&s->columns, x);
        if (!columns && !value_is_constant(x) && !block_defines(repeater->regions[0], x) &&
            build_dim(&outside, x, 0) == map->operands.at[0]) {
            if (!map_get(copies, x))
                map_put(copies, x, (const void *)copy_columns(s, repeater, x));
            columns = (Value **)map_get(copies, x);
        }
        if (columns) {
            op->operands.at[0] = columns[column_read(op)];
            op->operands.count = 2;
            op->ints.count = 1;
        }
    }
}

/* Gives the map a result for each column of those whose rows it writes out. The whole ones may then be dead. */
static void write_columns(Splitter *s, Op *map)
{
    for (int k = 0, count = map->results.count; k < count; k++) {
        const Op *row = value_op(map->regions[0]->last->operands.at[k], OP_TENSOR);
        if (!row || map->ints.at[k] != COMBINE_STACK || row->results.at[0]->type->rank != 1)
            continue;
        Value **columns = arena_array(s->arena, Value *, row->operands.count);
        for (int c = 0; c < row->operands.count; c++)
            columns[c] = map_add_result(s->module, map, COMBINE_STACK, row->operands.at[c], &(Shape){0});
        map_put(&s->columns, map->results.at[k], (const void *)columns);
    }
}

/* A fold of such matrices folds their columns, which are put together once, afterwards. */
static void fold_columns(Splitter *s, Op *map)
{
    Builder after = builder_after(s->module, map);
    for (int k = 0, count = map->results.count; k < count; k++) {
        const Value *matrix = map->regions[0]->last->operands.at[k];
        Value **columns = (Value **)map_get(&s->columns, matrix), *rows = columns ? map_sizes(map, k)[0] : NULL;
        if (!columns || map->ints.at[k] == COMBINE_STACK)
            continue;
        Op *joined = build_map(&after, rows);
        Builder inside = builder_inside(&after, joined->regions[0]);
        Index index = index_of(inside.block->args.at, 1);
        Shape column = {1, {rows}}, row = {1, {const_i64(s->module, matrix->type->sizes[1])}};
        Value **items = arena_array(s->arena, Value *, matrix->type->sizes[1]);
        for (int64_t c = 0; c < matrix->type->sizes[1]; c++)
            items[c] = build_extract(
                &inside, map_add_result(s->module, map, (Combiner)map->ints.at[k], columns[c], &column), &index);
        Value *item = build_tensor(&inside, shape_type(s->module, matrix->type->dtype, &row), items);
        map_put(&s->replaced, map->results.at[k], map_add_result(s->module, joined, COMBINE_STACK, item, &row));
    }
}

static void split_columns(Splitter *s, Block *block)
{
    Map copies = {.arena = s->arena};
    FOR_EACH_OP (op, block) {
        for (int r = 0; r < 2 && op->regions[r]; r++)
            split_columns(s, op->regions[r]);
        Op *repeater = repeater_of(op);
        if (op->code == OP_MAP && op->regions[0] && is_innermost(op) && repeater && repeater->code == OP_MAP) {
            read_columns(s, op, repeater, &copies);
            write_columns(s, op);
        } else if (op->code == OP_MAP) {
            fold_columns(s, op);
        }
    }
}

void pass_unroll_rows(PassContext *context)
{
    Module *module = context->module;
    if (!module->is_lowered || module->is_owned)
        return;
    Map empty = {.arena = context->scratch};
    Splitter s = {module, context->scratch, empty, empty};
    for (int i = 0; i < module->funcs.count; i++) {
        unroll_within(module, module->funcs.at[i]->body, 0, &s.replaced);
        replace_in_block(&s.replaced, module->funcs.at[i]->body);
    }
    if (s.replaced.count)
        pass_simplify(context);

    s.replaced = empty;
    for (int i = 0; i < module->funcs.count; i++) {
        split_columns(&s, module->funcs.at[i]->body);
        replace_in_block(&s.replaced, module->funcs.at[i]->body);
    }
    if (s.columns.count)
        pass_simplify(context);
}
