/* Two nested loops that fill a table from the cells before, as dynamic programming does, wait on each cell in turn. The
 * cells of an anti-diagonal are independent, so this makes them one loop over diagonals, whose ops are on vectors. */
#include "passes/passes.h"
#include "passes/rewrite.h"

#include <math.h>

enum { LEAST_TRIPS = 24, FARTHEST = 1 << 20 };

typedef struct {
    Op *outer, *inner;
} Nest;

/* ---- Dependences ---- */

/* A subscript: `sign` times the trip of one of the loops, plus `base`, plus `offset`. */
typedef struct {
    const Value *trip, *base; /* either may be NULL */
    int64_t sign, offset;
} Affine;

static bool add_term(const Nest *nest, Affine *sum, const Value *term, int64_t sign)
{
    if (value_is_constant(term)) {
        bool is_near = term->constant.i > -FARTHEST && term->constant.i < FARTHEST;
        sum->offset += is_near ? sign * term->constant.i : 0;
        return is_near;
    }
    if (!block_defines(nest->outer->regions[0], term)) {
        bool is_first = !sum->base && sign > 0;
        sum->base = term;
        return is_first;
    }
    if (term->kind == VALUE_ARGUMENT) {
        bool is_first = !sum->trip;
        sum->trip = term;
        sum->sign = sign;
        return is_first;
    }
    const Op *op = term->op;
    if (op->code != OP_BOUND && op->code != OP_ADD && op->code != OP_SUB)
        return false;
    return add_term(nest, sum, op->operands.at[0], sign) &&
           (op->code == OP_BOUND || add_term(nest, sum, op->operands.at[1], op->code == OP_ADD ? sign : -sign));
}

static int sign_of(int64_t x)
{
    return (x > 0) - (x < 0);
}

/* Whether any two trips in which these ops meet at one cell lie on diagonals that keep their order. */
static bool keeps_order(const Nest *nest, const Op *write, const Op *other)
{
    Index written = op_index(write), touched = op_index(other);
    int64_t distances[2] = {0};
    bool is_known[2] = {false};
    for (int axis = 0; axis < written.count; axis++) {
        Affine x = {0}, y = {0};
        if (!add_term(nest, &x, written.at[axis].start, 1) || !add_term(nest, &y, touched.at[axis].start, 1) ||
            !x.trip || x.trip != y.trip || x.sign != y.sign || x.base != y.base)
            continue;
        int loop = x.trip->block == nest->inner->regions[0];
        distances[loop] = x.sign * (x.offset - y.offset);
        is_known[loop] = true;
    }
    return is_known[0] && is_known[1] &&
           sign_of(distances[0] + distances[1]) == sign_of(distances[0] ? distances[0] : distances[1]);
}

static const Value *table_of(const Value *array)
{
    while (array->kind == VALUE_RESULT && op_has(array->op, UPDATES))
        array = array->op->operands.at[0];
    return array;
}

static bool has_independent_diagonals(const Nest *nest)
{
    const Block *body = nest->inner->regions[0];
    FOR_EACH_OP (write, body) {
        for (const Op *op = body->first; op_has(write, UPDATES) && op; op = op->next) {
            bool is_access = op->code == OP_EXTRACT || op_has(op, UPDATES);
            if (is_access && table_of(op->operands.at[0]) == table_of(write->operands.at[0]) &&
                !keeps_order(nest, write, op))
                return false;
        }
    }
    return true;
}

/* ---- The nest's form ---- */

/* Scalarisation leaves the extreme of a few scalars as it is, for the sake of its derivative at ties. */
static bool is_extreme_of_scalars(const Op *op)
{
    return op->code == OP_REDUCE && op->ints.at[0] >= COMBINE_MAX && value_op(op->operands.at[0], OP_TENSOR) &&
           type_is_scalar(op->results.at[0]->type) && dtype_is_float(op->results.at[0]->type->dtype);
}

static bool is_on_scalars(const Nest *nest, const Op *op)
{
    if (op->code == OP_TENSOR || is_extreme_of_scalars(op))
        return true;
    FOR_EACH (x, op->operands)
        if (value_op(x, OP_TENSOR) && block_defines(nest->outer->regions[0], x))
            return false;
    if (op->code == OP_EXTRACT) /* but not from a table as it was before this row */
        return type_is_scalar(op->results.at[0]->type) && value_block(op->operands.at[0]) != nest->outer->regions[0];
    if (op->code == OP_INSERT || op->code == OP_ACCUMULATE) {
        Index index = op_index(op);
        for (int axis = 0; axis < index.count; axis++)
            if (index.at[axis].count || index.at[axis].start->type->rank)
                return false;
        const Value *table = table_of(op->operands.at[0]);
        return index.count == table->type->rank && value_block(table) == nest->inner->regions[0];
    }
    return (op_is_elementwise(op) || op->code == OP_STOP_GRADIENT || op->code == OP_DIM) &&
           type_is_scalar(op->results.at[0]->type) &&
           (op->code != OP_BOUND || !block_defines(nest->outer->regions[0], op->operands.at[1]) ||
            value_op(op->operands.at[1], OP_DIM));
}

static bool is_long(const Op *loop)
{
    const Value *limit = loop->operands.at[0];
    return loop_is_counted(loop) && (!value_is_constant(limit) || limit->constant.i >= LEAST_TRIPS);
}

/* Whether the loops carry only tables, and do only scalar work, some of it slow enough to pay for the gathers. */
static bool is_table_filling(const Nest *nest)
{
    const Op *outer = nest->outer, *inner = nest->inner;
    const Block *rows = outer->regions[0], *cells = inner->regions[0];
    if (!is_long(outer) || !is_long(inner) || block_defines(rows, inner->operands.at[0]) ||
        inner->operands.count != outer->operands.count)
        return false;
    for (int k = 1; k < inner->operands.count; k++) {
        const Value *entering = inner->operands.at[k];
        if (!type_is_array(entering->type) || entering->kind != VALUE_ARGUMENT || entering->block != rows ||
            rows->last->operands.at[entering->index] != inner->results.at[k] ||
            table_of(cells->last->operands.at[k]) != cells->args.at[k])
            return false;
    }
    bool is_costly = false;
    FOR_EACH_NESTED_OP (op, rows) {
        if (op != inner && op->code != OP_YIELD && !is_on_scalars(nest, op))
            return false;
        is_costly |= op->block == cells && op_has(op, COSTLY);
    }
    return is_costly;
}

/* ---- Diagonals ---- */

/* The extreme as a constant, less the mean of its differences from the terms that tie for it. Those are 0, and give
 * each an equal share of the derivative. An infinite extreme is just the mean of such terms. */
static Value *build_extreme(Builder *b, const Op *reduce, const Map *values)
{
    const Values *terms = &reduce->operands.at[0]->op->operands;
    DType dtype = reduce->results.at[0]->type->dtype;
    Value *zero = const_number(b->module, dtype, 0), *peak = remap(values, terms->at[0]), *gaps = zero, *ties = zero;
    for (int i = 1; i < terms->count; i++)
        peak = build_binary(b, combiner_opcode((Combiner)reduce->ints.at[0]), peak, remap(values, terms->at[i]));
    peak = build_typed(b, OP_STOP_GRADIENT, peak->type, VALUES(peak));

    Value *is_finite = build_binary(b, OP_LT, build_unary(b, OP_ABS, peak), const_number(b->module, dtype, INFINITY));
    Value *base = build_select(b, is_finite, peak, zero);
    FOR_EACH (term, *terms) {
        Value *x = remap(values, term), *is_tied = build_binary(b, OP_EQ, x, peak);
        gaps = build_binary(b, OP_ADD, gaps, build_select(b, is_tied, build_binary(b, OP_SUB, base, x), zero));
        ties = build_binary(b, OP_ADD, ties, build_convert(b, is_tied, dtype));
    }
    return build_binary(b, OP_SUB, base, build_binary(b, OP_DIV, gaps, ties));
}

/* A scalar op on operands of which some have become vectors. */
static Value *build_on_diagonal(Builder *b, const Op *op, const Map *values)
{
    Op copy = *op;
    copy.operands.at = arena_array(values->arena, Value *, op->operands.count);
    for (int i = 0; i < op->operands.count; i++)
        copy.operands.at[i] = remap(values, op->operands.at[i]);
    Value **operands = copy.operands.at;
    Index index = op->code == OP_EXTRACT || op_has(op, UPDATES) ? op_index(&copy) : (Index){0};
    b->loc = op->loc;
    switch (op->code) {
    case OP_EXTRACT: return build_extract(b, operands[0], &index);
    case OP_INSERT:
    case OP_ACCUMULATE: return build_update(b, op->code, operands[0], operands[1], &index);
    case OP_REDUCE: return build_extreme(b, op, values);
    case OP_DIM: return build_dim(b, operands[0], (int)op->ints.at[0]);
    case OP_STOP_GRADIENT: return build_typed(b, op->code, operands[0]->type, operands, 1);
    default: return rebuild_elementwise(b, op, operands);
    }
}

/* Both loops have trips. */
static Op *build_skewed(PassContext *context, Builder b, const Nest *nest)
{
    Module *module = context->module;
    const Block *rows = nest->outer->regions[0], *cells = nest->inner->regions[0];
    Value *zero = const_i64(module, 0), *one = const_i64(module, 1), *height = nest->outer->operands.at[0];
    Value *last_column = build_binary(&b, OP_SUB, nest->inner->operands.at[0], one);
    Value *most_height = build_binary(&b, OP_SUB, const_i64(module, INT64_MAX), last_column);
    Op *loop = build_loop(&b, build_binary(&b, OP_ADD, build_binary(&b, OP_MIN, height, most_height), last_column));

    Builder body = builder_inside(&b, loop->regions[0]);
    Value *diagonal = body.block->args.at[0];
    Value *first = build_binary(&body, OP_MAX, build_binary(&body, OP_SUB, diagonal, last_column), zero);
    Value *end = build_binary(&body, OP_MIN, build_binary(&body, OP_ADD, diagonal, one), height);
    Value *length = build_binary(&body, OP_MAX, build_binary(&body, OP_SUB, end, first), zero);
    Value *row = build_binary(&body, OP_ADD, build_iota(&body, length), first);

    Map values = {.arena = context->scratch};
    map_put(&values, rows->args.at[0], row);
    map_put(&values, cells->args.at[0], build_binary(&body, OP_SUB, diagonal, row));
    for (int k = 1; k < rows->args.count; k++)
        map_put(&values, rows->args.at[k],
                loop_carry(module, loop, nest->outer->operands.at[k], rows->args.at[k]->type));
    for (int k = 1; k < cells->args.count; k++)
        map_put(&values, cells->args.at[k], remap(&values, nest->inner->operands.at[k]));
    FOR_EACH_NESTED_OP (op, rows)
        if (op != nest->inner && op->code != OP_YIELD && op->code != OP_TENSOR)
            map_put(&values, op->results.at[0], build_on_diagonal(&body, op, &values));
    for (int k = 1; k < cells->args.count; k++)
        loop_set_next(loop, remap(&values, cells->args.at[k]), remap(&values, cells->last->operands.at[k]));
    return loop;
}

/* Short diagonals cost more than they save, so a thin table keeps its loops. */
static void skew(PassContext *context, const Nest *nest, Map *replaced)
{
    Builder b = builder_before(context->module, nest->outer);
    Value *shorter = build_binary(&b, OP_MIN, nest->outer->operands.at[0], nest->inner->operands.at[0]);
    Builder wide = begin_long_version(context->module, nest->outer, shorter, LEAST_TRIPS);
    end_long_version(&wide, nest->outer, build_skewed(context, wide, nest), replaced);
}

static void skew_block(PassContext *context, Block *block, Map *replaced)
{
    FOR_EACH_OP (op, block) {
        Nest nest = {op, op->code == OP_LOOP ? op->regions[0]->last->prev : NULL};
        if (nest.inner && nest.inner->code == OP_LOOP && is_table_filling(&nest) && has_independent_diagonals(&nest))
            skew(context, &nest, replaced);
        else
            for (int r = 0; r < 2 && op->regions[r]; r++)
                skew_block(context, op->regions[r], replaced);
    }
}

void pass_wavefront(PassContext *context)
{
    rewrite_functions(context, skew_block);
}
