/* Tangent types, and arithmetic that goes leaf by leaf through tuples, lists and tangents. */
#include "frontend/check/checker.h"

#include <assert.h>

/* ---- Tangent types ---- */

bool field_has_tangent(const Val *container, int index)
{
    return container->kind != VAL_STRUCT || !container->structure->decl->fields.at[index].is_no_derivative;
}

bool has_tangent(const Val *container, int index)
{
    return field_has_tangent(container, index) && has_floats(container->items[index]);
}

bool has_floats(const Val *val)
{
    for (int i = 0; i < val->count && is_container(val); i++)
        if (has_tangent(val, i))
            return true;
    return is_float(val);
}

bool has_float_list(const Val *val)
{
    if (val->kind == VAL_LIST)
        return has_floats(val);
    for (int i = 0; i < val->count && is_container(val); i++)
        if (field_has_tangent(val, i) && has_float_list(val->items[i]))
            return true;
    return false;
}

/* Lists of `false`, nested `depth` deep, with the lengths of `lists`. */
static Value *only_lengths(Checker *c, Value *lists, int depth)
{
    if (depth == 0)
        return const_bool(c->module, false);
    Loop *loop = loop_begin(c, build_list_len(&c->b, lists));
    Value *element = only_lengths(c, build_list_get(&c->b, lists, loop->trip), depth - 1);
    const Type *type = type_list(c->module, element->type);
    Value *so_far = loop_carry(c->module, loop->op, const_none(c->module, type), type);
    loop_set_next(loop->op, so_far, build_list_set(&c->b, so_far, loop->trip, element));
    loop_end(c, loop, NULL);
    return loop->op->results.at[so_far->index];
}

/* `val` lies inside `depth` lists. */
static Val *tangent_within(Checker *c, Val *val, int depth)
{
    if (!is_container(val))
        return is_float(val) ? val : c->unit;
    depth += val->kind == VAL_LIST;
    bool is_struct = val->kind == VAL_STRUCT;
    Val *tangent =
        MAP_ITEMS(c, val, i, is_struct && !has_tangent(val, i) ? c->unit : tangent_within(c, val->items[i], depth));
    tangent->is_tangent = is_struct;
    if (val->kind == VAL_LIST && !val->ir && is_wholly_known(tangent->items[0]))
        tangent->ir = only_lengths(c, leaves_of(c, val).at[0], depth);
    return tangent;
}

Val *tangent_of(Checker *c, Val *val)
{
    return tangent_within(c, settle(c, val, SETTLE_CONSTANT), 0);
}

static void add_floats(Checker *c, Val *tangent, Vals *floats)
{
    if (is_float(tangent))
        vec_push(c->arena, floats, tangent);
    for (int i = 0; i < tangent->count; i++)
        add_floats(c, tangent->items[i], floats);
}

Val *leaves_tuple(Checker *c, Val *val)
{
    Vals floats = {0};
    add_floats(c, tangent_of(c, val), &floats);
    return val_holding(c, VAL_TUPLE, floats.at, floats.count);
}

void add_tangent_flags(Checker *c, const Val *val, bool counts, Ints *flags)
{
    for (int v = 0; v < 2 && !val->is_known; v++)
        if (val->versions[v])
            vec_push(c->arena, flags, counts && is_float(val) && val->typing == TYPED);
    for (int i = 0; i < val->count; i++)
        add_tangent_flags(c, val->items[i], counts && is_container(val) && field_has_tangent(val, i), flags);
}

Val *stop_gradient(Checker *c, Val *val)
{
    if (val->typing != TYPED)
        return val;
    Values leaves = leaves_of(c, val);
    for (int i = 0; i < leaves.count; i++)
        if (type_is_differentiable(leaves.at[i]->type) && !value_is_constant(leaves.at[i]))
            leaves.at[i] = build_typed(&c->b, OP_STOP_GRADIENT, leaves.at[i]->type, VALUES(leaves.at[i]));
    return with_leaves(c, val, leaves.at);
}

/* ---- Walks ---- */

Val *expect_alike(Checker *c, Val *const *vals, int count, bool broadcasts)
{
    Val *first = NULL;
    for (int i = 0; i < count && !first; i++)
        first = is_container(vals[i]) ? vals[i] : NULL;
    for (int i = 0; i < count && first; i++) {
        const Val *val = vals[i];
        if (broadcasts && !is_container(val))
            continue;
        if (val->kind != first->kind || val->count != first->count || val->structure != first->structure)
            fail_between(c, first, val, "%s and %s have different structures", describe(c, first), describe(c, val));
    }
    return first;
}

Val *map_children(Checker *c, Val *const *vals, int count, Mapper *mapper, void *context)
{
    Val *first = expect_alike(c, vals, count, true);
    assert(first);
    if (first->kind == VAL_LIST) {
        ListMap map = list_map_begin(c, vals, count);
        return list_map_end(c, map, mapper(c, map.elements, count, context));
    }

    Val **items = vals_new(c, first->count), **children = vals_new(c, count);
    for (int k = 0; k < first->count; k++) {
        for (int i = 0; i < count; i++)
            children[i] = is_container(vals[i]) ? vals[i]->items[k] : vals[i];
        items[k] = mapper(c, children, count, context);
        if (first->kind != VAL_STRUCT)
            continue;
        const Val *old = first->items[k];
        items[k] = settle(c, items[k], SETTLE_STORED);
        if (old->free_axes && items[k]->kind == VAL_TENSOR && items[k]->type->rank == old->type->rank)
            items[k] = with_free_axes(c, items[k], old->free_axes);
    }
    return with_items(c, first, items, first->count);
}

typedef struct {
    Mapper *mapper;
    void *context;
} TensorWalk;

static Val *walk_tensors(Checker *c, Val *const *vals, int count, void *context)
{
    const TensorWalk *walk = context;
    const Val *first = expect_alike(c, vals, count, true);
    if (!first)
        return walk->mapper(c, vals, count, walk->context);
    for (int i = 0; i < count; i++) {
        const Val *val = vals[i];
        if (val->kind == VAL_STRUCT && !val->is_tangent)
            fail(c, "%s is not a tangent; 'tangent' gives a value's numbers as one", describe(c, val));
        if (!is_container(val) && !is_scalar(val))
            fail_between(c, first, val, "only a scalar broadcasts over %s, but got %s", describe(c, first),
                         describe(c, val));
    }
    return map_children(c, vals, count, walk_tensors, context);
}

Val *map_tensors(Checker *c, Val *const *vals, int count, Mapper *mapper, void *context)
{
    return walk_tensors(c, vals, count, &(TensorWalk){mapper, context});
}

/* ---- Arithmetic ---- */

static Val *apply_op(Checker *c, Val *const *vals, int count, void *code)
{
    return elementwise(c, *(Opcode *)code, vals, count);
}

static void expect_float_leaves(Checker *c, const Val *whole, const Val *part)
{
    for (int i = 0; i < part->count && (part->kind == VAL_TUPLE || part->kind == VAL_LIST); i++) {
        const Val *item = part->items[i];
        if (item->kind == VAL_TENSOR && item->typing == TYPED && !is_float(item))
            fail_between(c, whole, NULL, "arithmetic goes leaf by leaf through floats only, and this is %s",
                         describe(c, whole));
        expect_float_leaves(c, whole, item);
    }
}

Val *leafwise(Checker *c, Opcode code, Val *const *operands, int count)
{
    for (int i = 0; i < count; i++)
        expect_float_leaves(c, operands[i], operands[i]);
    return map_tensors(c, operands, count, apply_op, &code);
}

static Val *move_part(Checker *c, Val *const *vals, int count, void *code)
{
    Val *value = vals[0], *tangent = vals[1];
    if (is_unit(tangent))
        return value;
    if (!is_container(value) || !is_container(tangent))
        return leafwise(c, *(Opcode *)code, vals, count);
    if (tangent->kind == VAL_STRUCT && !tangent->is_tangent)
        fail(c, "%s is not a tangent; 'tangent' gives a value's numbers as one", describe(c, tangent));
    return map_children(c, vals, count, move_part, code);
}

Val *move_along(Checker *c, Opcode code, Val *value, Val *tangent)
{
    if (is_unit(tangent) && has_floats(value))
        fail(c, "() is not the tangent of %s", describe(c, value));
    expect_float_leaves(c, tangent, tangent);
    Val *moved = move_part(c, VALS(value, tangent), &code);
    bool keeps_type = value->kind == VAL_STRUCT && !value->is_tangent; /* which broadcasting could change */
    return keeps_type ? conform(c, value, moved, false, "the moved value") : moved;
}
