/* Variables. Each is one IR variable for each leaf of what it holds. */
#include "frontend/check/checker.h"

#include <string.h>

Val *variable_named(Checker *c, Val *content, const Val *name)
{
    Val *variable = val_holding(c, VAL_VARIABLE, &content, 1);
    Types types = leaf_types(c, variable);
    Values handles = {0};
    for (int i = 0; i < types.count; i++) {
        Val *suffix = known_string(c, types.count > 1 ? arena_printf(c->arena, ".%d", i) : "");
        Value *whole = string_ir(c, join_strings(c, VALS((Val *)name, suffix)));
        vec_push(c->arena, &handles, build_typed(&c->b, OP_VAR_NAMED, types.at[i], VALUES(whole)));
    }
    return with_leaves(c, variable, handles.at);
}

/* From 1, in the order of their first use. */
static int number_of(Checker *c, const char *text)
{
    if (!map_get_string(&c->layouts, text))
        map_put_string(&c->layouts, text, const_i64(c->module, c->layouts.count + 1));
    return (int)((const Value *)map_get_string(&c->layouts, text))->constant.i;
}

/* What two variables of one name must share. */
static const char *layout(Checker *c, const Val *val)
{
    if (val->kind == VAL_TENSOR)
        return arena_printf(c->arena, "%s/%d/%d", dtype_name(val->type->dtype), val->type->rank, val->free_axes);
    const char *text = val->kind == VAL_TUPLE ? "" : describe(c, val);
    const Loc *declared = val->kind == VAL_STRUCT                               ? &val->structure->decl->name.loc
                          : val->kind == VAL_FUNCTION && val->callable->closure ? &val->callable->closure->loc
                                                                                : NULL;
    if (declared)
        text =
            arena_printf(c->arena, "%s#%d", text, number_of(c, arena_printf(c->arena, "%p", (const void *)declared)));
    for (int i = 0; i < val->count; i++)
        text = arena_printf(c->arena, "%s(%s)", text, layout(c, val->items[i]));
    return text;
}

static void check_one_type(Checker *c, Val *content, const Val *name)
{
    const Val *earlier = map_get_string(&c->variables, name->text);
    if (earlier && strcmp(layout(c, earlier), layout(c, content)) != 0)
        fail_between(c, earlier, NULL, "the variable named \"%s\" holds %s elsewhere, and %s here", name->text,
                     describe(c, earlier),
                     strcmp(describe(c, earlier), describe(c, content)) ? describe(c, content) : "another");
    if (!earlier)
        map_put_string(&c->variables, name->text, content);
}

/* A second variable has the number of the first one's layout, or 0 until that is initialised. */
static Val *shared_variable(Checker *c, Val *content, const Val *name)
{
    if (name->is_known)
        check_one_type(c, content, name);
    Val *key = join_strings(c, VALS((Val *)name, known_string(c, arena_printf(c->arena, "|%s", layout(c, content)))));
    Val *variable = variable_named(c, content, key),
        *number = val_of(c, const_i64(c->module, number_of(c, layout(c, content))));
    Val *held = variable_named(c, number, join_strings(c, VALS((Val *)name, known_string(c, "|layout"))));
    Value *before = variable_read(c, held, OP_VAR_READ)->ir, *zero = const_i64(c->module, 0);
    Value *is_set = build_binary(&c->b, OP_EQ, before, number->ir);
    build_guard(&c->b, zero, build_binary(&c->b, OP_OR, is_set, build_binary(&c->b, OP_EQ, before, zero)),
                "the variable of this name already holds another type", NULL, 0);

    Choice choice = choice_begin(c, build_if(&c->b, is_set));
    arm_enter(c, &choice, 0);
    if (content->kind != VAL_VARIABLE) { /* a handle's type fixes its sizes */
        Val *current = variable_read(c, variable_named(c, forget_sizes(c, content, false), key), OP_VAR_READ);
        conform(c, content, current, false, "what the variable of this name holds already");
    }
    arm_leave(c, &choice, 0);
    arm_enter(c, &choice, 1);
    variable_write(c, variable, content, NULL);
    variable_write(c, held, number, NULL);
    arm_leave(c, &choice, 1);
    choice_end(c, &choice);
    return variable;
}

/* `name` is () for a fresh variable. */
Val *variable_new(Checker *c, Val *content, const Val *name)
{
    if (!is_unit(name))
        return shared_variable(c, content, name);
    Val *variable = val_holding(c, VAL_VARIABLE, &content, 1);
    Types types = leaf_types(c, variable);
    Values leaves = leaves_of(c, content);
    for (int i = 0; i < leaves.count; i++)
        leaves.at[i] = build_typed(&c->b, OP_VAR_NEW, types.at[i], VALUES(leaves.at[i]));
    return with_leaves(c, variable, leaves.at);
}

Val *variable_read(Checker *c, const Val *variable, Opcode code)
{
    Values leaves = leaves_of(c, variable);
    for (int i = 0; i < leaves.count; i++)
        leaves.at[i] = build_typed(&c->b, code, leaves.at[i]->type->element, VALUES(leaves.at[i]));
    return with_leaves(c, variable->items[0], leaves.at);
}

void variable_write(Checker *c, const Val *variable, const Val *content, const Val *old)
{
    Values handles = leaves_of(c, variable), leaves = leaves_of(c, content);
    Values olds = old ? leaves_of(c, old) : (Values){0};
    for (int i = 0; i < handles.count; i++)
        if (!old || leaves.at[i] != olds.at[i])
            build_op(&c->b, OP_VAR_WRITE, VALUES(handles.at[i], leaves.at[i]));
}
