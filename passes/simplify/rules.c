/* Local rules: each looks at one op and at those that define its operands. None changes a result's bits, other than by
 * the choice of a formula for `pow` and the order of a sum. */
#include "passes/simplify/simplifier.h"

#include "ir/ownership.h"
#include "passes/patterns.h"

/* ---- Elementwise ---- */

/* A fill is as good as its scalar. */
static Value *absorb_fills(Builder *b, const Op *op)
{
    Value *operands[3] = {0}, *fill = NULL;
    bool has_array = false;
    for (int i = 0; i < op->operands.count; i++) {
        Value *scalar = filled_with(op->operands.at[i]);
        fill = scalar ? op->operands.at[i] : fill;
        operands[i] = scalar ? scalar : op->operands.at[i];
        has_array |= operands[i]->type->rank > 0;
    }
    if (!fill || (!has_array && op_effects(op))) /* an empty fill must not fail */
        return NULL;
    Value *value = rebuild_elementwise(b, op, operands);
    Shape shape = stated_shape(fill->op);
    return has_array ? value : build_fill(b, value, &shape);
}

static Value *simplify_elementwise(Simplifier *s, Builder *b, Op *op)
{
    Value **operands = op->operands.at;
    if (op_has(op, COMMUTES) && value_is_constant(operands[0])) {
        Value *constant = operands[0];
        operands[0] = operands[1];
        operands[1] = constant;
    }
    Value *value = NULL;
    if (op->code != OP_CONVERT)
        value = fold_elementwise(b->module, op->code, operands, op->operands.count);
    else if (value_is_constant(operands[0]) && operands[0]->type->rank == 0)
        value = rebuild_elementwise(b, op, operands);
    if (!value && op->code == OP_POW && value_is_constant(operands[1]) && operands[1]->type->rank == 0)
        value = expand_power(b, operands[0], operands[1]);
    if (!value && op->code == OP_ADD && op->in_derivative && value_is_number(operands[1], 0))
        value = operands[0]; /* the sign of a zero derivative means nothing */
    if (!value && op->code == OP_NEG && value_op(operands[0], OP_NEG))
        value = operands[0]->op->operands.at[0];
    value = value ? value : simplify_integer(s, b, op);
    return value ? value : absorb_fills(b, op);
}

/* ---- Reductions ---- */

/* The comprehension behind a value, looking through one conversion. */
static const Value *comprehension_of(const Builder *b, const Value *x)
{
    if (value_op(x, OP_CONVERT))
        x = x->op->operands.at[0];
    const Op *map = value_op(x, OP_MAP);
    return map && map->block == b->block && map->ints.at[x->index] == COMBINE_STACK ? x : NULL;
}

/* Reduces a comprehension as it runs, so that it need not be stored. */
static Value *reduce_in_place(Builder *b, Value *x, Combiner combiner, unsigned axes)
{
    const Value *stacked = comprehension_of(b, x);
    if (!stacked || !axes)
        return build_reduce(b, x, combiner, axes);

    Op *map = stacked->op;
    Shape shape = {0};
    for (int axis = 1; axis < x->type->rank; axis++)
        if (!(axes >> axis & 1))
            shape.sizes[shape.rank++] = map_sizes(map, stacked->index)[axis - 1];
    Builder inside = builder_inside(b, map->regions[0]);
    Value *item = build_convert(&inside, map->regions[0]->last->operands.at[stacked->index], x->type->dtype);
    item = reduce_in_place(&inside, item, combiner, axes >> 1);
    return map_add_result(b->module, map, axes & 1 ? combiner : COMBINE_STACK, item, &shape);
}

/* A sum of a product along axes that only one factor has is the product with that factor's sum. */
static Value *sum_factor_first(const Simplifier *s, Builder *b, const Op *product, unsigned axes)
{
    enum { LEAST_TERMS = 8 };
    const Letters before = contract_letters(product);
    const Type *type = product->results.at[0]->type;
    Value *factors[] = {product->operands.at[0], product->operands.at[1]};
    int side = letters_axis(&before, 0, before.parts[2][__builtin_ctz(axes)]) < 0;
    Letters after = before;
    unsigned moved = 0, left = 0; /* axes of the factor, and of the new product */
    double terms = 1;
    for (int axis = 0; axis < type->rank; axis++) {
        char letter = before.parts[2][axis];
        bool is_summed = axes >> axis & 1, is_own = letters_axis(&before, 1 - side, letter) < 0;
        if (is_summed && is_own && type->sizes[axis] != UNKNOWN_SIZE && after.parts[side][1]) {
            moved |= 1U << letters_axis(&before, side, letter);
            terms *= (double)type->sizes[axis];
            letters_remove(&after, letter);
        } else {
            left |= (unsigned)is_summed << letters_axis(&after, 2, letter);
        }
    }
    if (terms < LEAST_TERMS || dtype_is_half(type->dtype) || was_updated(s, factors[0]) || was_updated(s, factors[1]))
        return NULL;
    factors[side] = build_reduce(b, factors[side], COMBINE_SUM, moved);
    return build_reduce(b, build_contract(b, letters_text(s->arena, &after), factors[0], factors[1]), COMBINE_SUM,
                        left);
}

static Value *simplify_reduce(const Simplifier *s, Builder *b, const Op *op)
{
    Value *x = op->operands.at[0];
    Combiner combiner = (Combiner)op->ints.at[0];
    if (op->in_derivative && combiner == COMBINE_SUM && reduce_axes(op) && value_op(x, OP_NEG))
        return build_unary(b, OP_NEG, build_reduce(b, x->op->operands.at[0], combiner, reduce_axes(op)));
    if (op->in_derivative && combiner == COMBINE_SUM && reduce_axes(op) && value_op(x, OP_CONTRACT))
        return sum_factor_first(s, b, x->op, reduce_axes(op));
    /* Of the maps that fold, autodiff has a rule for sums alone. */
    bool may_be_varied = s->module->stage == STAGE_SOURCE && combiner != COMBINE_SUM;
    if (!comprehension_of(b, x) || may_be_varied || dtype_is_half(x->type->dtype))
        return NULL;
    return reduce_in_place(b, x, combiner, reduce_axes(op));
}

/* ---- Lists ---- */

/* Of a list that was built in sight, with constant indices. */
static Value *known_length(Module *module, const Value *list)
{
    enum { MOST_STEPS = 256 };
    int64_t length = 0;
    for (int step = 0; step < MOST_STEPS && value_op(list, OP_LIST_SET); step++) {
        const Value *index = list->op->operands.at[1];
        if (!value_is_constant(index) || index->constant.i == INT64_MAX)
            return NULL;
        length = index->constant.i < length ? length : index->constant.i + 1;
        list = list->op->operands.at[0];
    }
    return value_is_none(list) ? const_i64(module, length) : NULL;
}

static Value *simplify_list_get(const Simplifier *s, const Op *op)
{
    const Value *list = op->operands.at[0];
    const Op *set = value_op(list, OP_LIST_SET);
    /* Anything larger would then be shared with the list, and be copied by its next update. */
    if (set && set->operands.at[1] == op->operands.at[1] && value_is_trivial(set->operands.at[2]))
        return set->operands.at[2];
    return value_is_none(list) ? const_none(s->module, op->results.at[0]->type) : NULL;
}

Value *simplify_value(Simplifier *s, Builder *b, Op *op)
{
    if (op_is_elementwise(op))
        return simplify_elementwise(s, b, op);
    Value *first = op->operands.count ? op->operands.at[0] : NULL;
    switch (op->code) {
    case OP_GUARD: return value_is_number(op->operands.at[1], 1) ? first : NULL;
    case OP_DIM: {
        Builder after = builder_after(s->module, op);
        after.before = NULL; /* so that the op can find itself among the `dim` ops of its operand */
        return build_dim(&after, first, (int)op->ints.at[0]);
    }
    case OP_BROADCAST:
    case OP_TRANSPOSE: return simplify_broadcast(s, b, op);
    case OP_RESHAPE: return simplify_reshape(s, b, op);
    case OP_EXTRACT: return simplify_extract(s, b, op);
    case OP_INSERT:
    case OP_ACCUMULATE: return simplify_update(s, b, op);
    case OP_REDUCE: return simplify_reduce(s, b, op);
    case OP_LIST_LEN: return known_length(s->module, op->operands.at[0]);
    case OP_LIST_GET: return simplify_list_get(s, op);
    case OP_STOP_GRADIENT: {
        const Value *x = op->operands.at[0];
        return value_is_constant(x) || !type_is_differentiable(x->type) ? first : NULL;
    }
    case OP_IS_NONE: return value_is_none(op->operands.at[0]) ? const_bool(s->module, true) : NULL;
    default: return NULL;
    }
}
