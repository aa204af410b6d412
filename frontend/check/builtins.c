/* The built-ins on lists, variables and leaves, which TL cannot express. */
#include "frontend/check/checker.h"

Vals argument_values(Checker *c, const Call *call, int first)
{
    Vals vals = {0};
    for (int i = first; i < call->count; i++)
        vec_push(c->arena, &vals, call->args[i].val);
    return vals;
}

static Val *run_len(Checker *c, Call *call)
{
    Val *val = call->args[0].val;
    if (val->kind == VAL_TUPLE)
        return int_constant(c, val->count);
    if (val->kind == VAL_LIST)
        return list_length(c, val);
    if (val->kind != VAL_TENSOR || is_scalar(val))
        fail_between(c, val, NULL, "'len' takes a tuple, a list or a tensor with an axis, but got %s",
                     describe(c, val));
    return size_of(c, val, 0);
}

static Val *run_list(Checker *c, Call *call)
{
    Vals items = argument_values(c, call, 0);
    return val_holding(c, VAL_OPEN_LIST, items.at, items.count);
}

static Val *run_append(Checker *c, Call *call)
{
    Val **list = &call->args[0].val;
    *list = list_append(c, expect_kind(c, *list, VAL_LIST, "what 'append' adds to"), call->args[1].val);
    return c->unit;
}

static Val *run_pop(Checker *c, Call *call)
{
    Val *list = expect_kind(c, call->args[0].val, VAL_LIST, "what 'pop' takes from");
    Val *length = list_length(c, list), *last = scalar_op(c, OP_SUB, length, known_int(c, 1));
    last = checked(c, last, scalar_op(c, OP_LT, known_int(c, 0), length), "cannot pop from an empty list", NULL, 0);
    Val *element = list_get(c, list, last->ir);
    call->args[0].val = list_truncate(c, list, last->ir);
    return element;
}

static Val *run_variable(Checker *c, Call *call)
{
    return val_holding(c, VAL_OPEN_VARIABLE, VALS(call->args[0].val, name_or_unit(c, call->args[1].val)));
}

static Val *run_einsum(Checker *c, Call *call)
{
    Vals operands = argument_values(c, call, 1);
    return einsum(c, expect_known_string(c, call->args[0].val, "the formula of einsum"), operands.at, operands.count);
}

static Val *run_only_in_for(Checker *c, Call *call)
{
    fail(c, "'%s' can stand only after the 'in' of a 'for'", call->callee->callable->name);
}

/* ---- Leaves ---- */

static Val *run_tangent(Checker *c, Call *call)
{
    return tangent_of(c, call->args[0].val);
}

static Val *run_leaves(Checker *c, Call *call)
{
    if (has_float_list(call->args[0].val))
        fail(c, "the leaves of a value that holds a list can stand only after the 'in' of a 'for'");
    return leaves_tuple(c, call->args[0].val);
}

static Val *map_leaf(Checker *c, Val *const *tangents, int count, void *function)
{
    if (expect_alike(c, tangents, count, false))
        return map_children(c, tangents, count, map_leaf, function);
    Val *leaf = settle(c, call_with(c, function, tangents, count), SETTLE_CONSTANT);
    if (!is_float(leaf))
        fail_between(c, leaf, NULL, "the function of 'map_leaves' must give a float tensor, but gives %s",
                     describe(c, leaf));
    return leaf;
}

static Val *run_map_leaves(Checker *c, Call *call)
{
    Vals tangents = argument_values(c, call, 1);
    for (int i = 0; i < tangents.count; i++)
        tangents.at[i] = tangent_of(c, tangents.at[i]);
    return map_leaf(c, tangents.at, tangents.count, call->args[0].val);
}

const Native builtin_natives[] = {
    {"len", "x", run_len, false},
    {"list", "...", run_list, true},
    {"append", "&xs v", run_append, true},
    {"pop", "&xs", run_pop, false},
    {"variable", "x name?", run_variable, true},
    {"einsum", "formula ...", run_einsum, false},
    {"range", NULL, run_only_in_for, false},
    {"enumerate", NULL, run_only_in_for, false},
    {"zip", NULL, run_only_in_for, false},
    {"tangent", "v", run_tangent, false},
    {"leaves", "v", run_leaves, false},
    {"map_leaves", "f a ...", run_map_leaves, false},
    {0},
};
