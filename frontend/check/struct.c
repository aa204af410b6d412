/* Builds structs and their tangents, and finds their fields and methods. */
#include "frontend/check/checker.h"

#include <string.h>

/* ---- Building ---- */

Val *fill_fields(Checker *c, const Val *type, Val **items)
{
    const Params *fields = &type->structure->decl->fields;
    frame_enter(c, type->structure->unit, NULL)->is_placeless = true;
    bind_type_letters(c, fields, items);
    for (int i = 0; i < fields->count; i++) {
        const Param *field = &fields->at[i];
        if (!items[i]) {
            items[i] = c->unit;
        } else if (field->type) {
            Use use = {arena_printf(c->arena, "the field '%s'", field->name.text), true,
                       .is_tangent = type->is_tangent};
            items[i] = store_annotated(c, annotate(c, field->type, items[i], use));
        } else {
            items[i] = settle(c, items[i], SETTLE_STORED);
        }
        if (type->is_tangent && !is_unit(items[i]) &&
            !(has_floats(items[i]) && same_type(c, items[i], tangent_of(c, items[i]), KEY_ERASED)))
            fail_between(c, items[i], NULL, "the field '%s' of a tangent cannot hold %s", field->name.text,
                         describe(c, items[i]));
    }
    frame_leave(c);
    Val like = {.kind = VAL_STRUCT, .structure = type->structure, .is_tangent = type->is_tangent, .origin = c->loc};
    return with_items(c, &like, items, fields->count);
}

/* The fields that a tangent may have. One whose annotation does not say that it holds floats can be left out. */
static Params tangent_fields(Checker *c, const Struct *structure)
{
    Params params = {0};
    Val **examples = example_fields(c, structure);
    for (int i = 0; i < structure->decl->fields.count; i++) {
        Param field = structure->decl->fields.at[i];
        field.fallback = field.type ? NULL : arena_new(c->arena, Expr);
        if (!field.is_no_derivative && (!examples[i] || has_floats(examples[i])))
            vec_push(c->arena, &params, field);
    }
    return params;
}

Val *construct(Checker *c, const Call *call)
{
    const Val *type = call->callee;
    const Struct *structure = type->structure;
    Params params = type->is_tangent ? tangent_fields(c, structure) : structure->decl->fields;
    Arg **args = match_arguments(c, call, describe(c, type) + strlen("the type "), &params);

    Val **items = vals_new(c, structure->decl->fields.count);
    for (int i = 0; i < params.count; i++) {
        Val **item = &items[(intptr_t)map_get_string(&structure->fields, params.at[i].name.text) - 1];
        if (args[i])
            *item = args[i]->val;
        else if (!type->is_tangent)
            *item = eval_default(c, structure->unit, params.at[i].fallback);
    }
    return fill_fields(c, type, items);
}

/* ---- Members ---- */

int field_index(const Val *val, const char *name)
{
    if (val->kind != VAL_STRUCT)
        return -1;
    int index = (int)(intptr_t)map_get_string(&val->structure->fields, name) - 1;
    return index >= 0 && val->is_tangent && is_unit(val->items[index]) ? -1 : index;
}

Callable *find_method(const Val *base, const char *name)
{
    return base->kind == VAL_STRUCT && !base->is_tangent ? map_get_string(&base->structure->methods, name) : NULL;
}

static Val *tensor_property(Checker *c, const Val *tensor, const char *name)
{
    if (strcmp(name, "shape") == 0) {
        Dims dims = dims_of(c, tensor);
        return shape_val(c, &dims);
    }
    if (strcmp(name, "rank") == 0)
        return int_constant(c, tensor->type->rank);
    return strcmp(name, "dtype") == 0 ? dtype_val(c, tensor->type->dtype) : NULL;
}

static _Noreturn void fail_no_field(Checker *c, const Val *base, const char *name)
{
    report(c, "%s has no field '%s'", describe(c, base), name);
    Spelling spelling = {.written = name};
    if (base->kind == VAL_STRUCT) {
        const StructDecl *decl = base->structure->decl;
        for (int i = 0; i < decl->fields.count; i++)
            if (field_index(base, decl->fields.at[i].name.text) >= 0)
                spelling_offer(&spelling, decl->fields.at[i].name.text);
        for (int i = 0; i < decl->methods.count && !base->is_tangent; i++)
            spelling_offer(&spelling, decl->methods.at[i]->name.text);
    } else if (base->kind == VAL_TENSOR) {
        spelling_offer(&spelling, "shape");
        spelling_offer(&spelling, "rank");
        spelling_offer(&spelling, "dtype");
    } else if (base->kind == VAL_VARIABLE) {
        spelling_offer(&spelling, "value");
    }
    if (!c->frame->is_placeless)
        suggest(c, &spelling, c->loc);
    give_up(c);
}

Val *get_field(Checker *c, Val *base, const char *name)
{
    int index = field_index(base, name);
    if (index >= 0)
        return field_has_tangent(base, index) ? base->items[index] : stop_gradient(c, base->items[index]);
    Callable *method = find_method(base, name);
    if (method)
        return function_val(c, method, &base, 1);
    if (base->kind == VAL_VARIABLE && strcmp(name, "value") == 0)
        return variable_read(c, base, OP_VAR_READ);
    if (base->kind == VAL_TYPE && strcmp(name, "Tangent") == 0) {
        Val *type = val_copy(c, base);
        type->is_tangent = true;
        return type;
    }
    if (in_builtins(c)) /* which ask only for a tensor's fields */
        expect_tensor(c, base, "an argument");
    Val *property = base->kind == VAL_TENSOR ? tensor_property(c, base, name) : NULL;
    if (!property)
        fail_no_field(c, base, name);
    return property;
}
