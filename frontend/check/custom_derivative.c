/* Builds the two IR functions that carry a @derivative: one gives the value and a record, and the other pulls back. */
#include "frontend/check/checker.h"

/* The record holds what the user's pullback captures, and then enough to rebuild the parameters' shapes. */
typedef struct {
    Instance *instance;
    Val *params; /* a tuple */
    Val *pullback;
    Types fields;
} Custom;

static void add_shape_fields(Checker *c, Value *param, Values *fields)
{
    if (param->type->kind == TYPE_LIST)
        vec_push(c->arena, fields, param);
    for (int axis = 0; axis < param->type->rank && type_is_differentiable(param->type); axis++)
        if (param->type->sizes[axis] == UNKNOWN_SIZE)
            vec_push(c->arena, fields, build_dim(&c->b, param, axis));
}

/* Zeros, or the list itself. */
static Value *take_shape_fields(Checker *c, const Type *type, Value ***fields)
{
    if (type->kind == TYPE_LIST)
        return *(*fields)++;
    if (type->kind != TYPE_TENSOR || !type_is_differentiable(type))
        return const_none(c->module, type);
    Shape shape = {.rank = type->rank};
    for (int axis = 0; axis < type->rank; axis++)
        shape.sizes[axis] = type->sizes[axis] == UNKNOWN_SIZE ? *(*fields)++ : const_i64(c->module, type->sizes[axis]);
    return build_fill(&c->b, const_number(c->module, type->dtype, 0), &shape);
}

static void build_custom_vjp(Checker *c, Custom *custom)
{
    const Instance *instance = custom->instance;
    const Callable *callable = instance->call.callee->callable;
    Val **params = vals_new(c, instance->call.count);
    for (int i = 0; i < instance->call.count; i++)
        params[i] = add_parameters(c, instance->call.args[i].val, callable->params.at[i].name.text);
    custom->params = val_holding(c, VAL_TUPLE, params, instance->call.count);

    const Val *pair = call_with(c, function_val(c, callable->derivative, NULL, 0), params, instance->call.count);
    if (pair->kind != VAL_TUPLE || pair->count != 2 ||
        (pair->items[1]->kind != VAL_FUNCTION && !find_method(pair->items[1], "call")))
        fail(c, "a @derivative function returns (value, pullback), but this one returns %s", describe(c, pair));
    const char *what = arena_printf(c->arena, "the value of '%s'", callable->name);
    Values results = leaves_of(c, conform(c, instance->result, pair->items[0], true, what));
    custom->pullback = pair->items[1];

    Values fields = leaves_of(c, custom->pullback), leaves = leaves_of(c, custom->params);
    for (int i = 0; i < leaves.count; i++)
        add_shape_fields(c, leaves.at[i], &fields);
    for (int i = 0; i < fields.count; i++)
        vec_push(c->arena, &custom->fields, fields.at[i]->type);
    vec_push(c->arena, &results, build_typed(&c->b, OP_PACK, type_record(c->module), fields.at, fields.count));
    for (int i = 0; i < instance->func->results.count; i++)
        vec_push(&c->module->arena, &c->b.block->func->results, instance->func->results.at[i]);
    yield_results(c, results);
}

/* The result's tangent, from a new parameter for each of its leaves that has a differentiable type. */
static Val *add_result_tangent(Checker *c, Val *result)
{
    Types types = leaf_types(c, result);
    Values leaves = {0};
    FOR_EACH (type, types)
        vec_push(c->arena, &leaves,
                 type_is_differentiable(type) ? block_add_arg(c->module, c->b.block, type)
                                              : const_none(c->module, type));
    Val *dy = tangent_of(c, with_leaves(c, result, leaves.at));
    name_leaves(c, dy, "dy");
    return dy;
}

/* An untyped constant is never varied. */
static Val *varied_tangent(Checker *c, Val *val)
{
    if (val->kind != VAL_TUPLE)
        return val->typing == TYPED ? tangent_of(c, val) : c->unit;
    return MAP_ITEMS(c, val, i, varied_tangent(c, val->items[i]));
}

static Values parameter_tangents(Checker *c, const Custom *custom, const Val *shapes, Val *given)
{
    const Callable *callable = custom->instance->call.callee->callable;
    int count = shapes->count;
    if (count != 1 && !is_unit(given) && (given->kind != VAL_TUPLE || given->count != count))
        fail_between(c, given, NULL,
                     "the pullback of '%s' must give a tangent for each of its %d parameters, but gives %s",
                     callable->name, count, describe(c, given));
    Values floats = {0};
    for (int i = 0; i < count; i++) {
        const char *what = arena_printf(c->arena, "the tangent of '%s'", callable->params.at[i].name.text);
        Val *own = count == 1 || is_unit(given) ? given : given->items[i];
        add_given_tangent(c, varied_tangent(c, shapes->items[i]), own, what, true, &floats);
    }
    return floats;
}

static void build_custom_pullback(Checker *c, const Custom *custom)
{
    Value *record = block_add_arg(c->module, c->b.block, type_record(c->module));
    Op *unpack = build_op(&c->b, OP_UNPACK, &record, 1);
    for (int i = 0; i < custom->fields.count; i++)
        op_add_result(c->module, unpack, custom->fields.at[i]);
    Value **fields = unpack->results.at;
    Val *pullback = take_leaves(c, custom->pullback, &fields);
    Types types = leaf_types(c, custom->params);
    Values zeros = {0};
    for (int i = 0; i < types.count; i++)
        vec_push(c->arena, &zeros, take_shape_fields(c, types.at[i], &fields));

    Val *dy = add_result_tangent(c, custom->instance->result), *shapes = with_leaves(c, custom->params, zeros.at);
    Values given = parameter_tangents(c, custom, shapes, call_with(c, pullback, &dy, 1));
    Ints flags = {0};
    add_tangent_flags(c, shapes, true, &flags);
    Values results = {0};
    for (int i = 0, next = 0; i < types.count; i++) {
        Value *zero = types.at[i]->kind == TYPE_LIST ? const_none(c->module, types.at[i]) : zeros.at[i];
        if (type_is_differentiable(types.at[i]))
            vec_push(c->arena, &results, next < given.count && flags.at[i] ? given.at[next++] : zero);
    }
    yield_results(c, results);
}

static void mark_captures(Checker *c, const Val *val, Value ***parameters)
{
    if (val->kind != VAL_FUNCTION && val->count && !val->versions[0] && !val->versions[1]) {
        for (int i = 0; i < val->count; i++)
            mark_captures(c, val->items[i], parameters);
        return;
    }
    for (int i = leaves_of(c, val).count; i > 0; i--)
        (*(*parameters)++)->is_capture = val->kind == VAL_FUNCTION;
}

void add_custom_derivative(Checker *c, void *instance)
{
    Custom custom = {.instance = instance};
    Func *func = custom.instance->func;
    const Callable *derivative = custom.instance->call.callee->callable->derivative;
    frame_enter(c, derivative->unit, NULL);
    if (derivative->unit->is_std)
        c->loc = custom.instance->frame->call;
    Loc loc = derivative->unit->is_std ? (Loc){0} : derivative->decl->name.loc;
    move_to(c, &derivative->decl->name.loc);

    Func *vjp = func_new(c->module, arena_printf(c->arena, "%s.custom_vjp", func->name), loc);
    Context outer = context_enter(c, vjp);
    build_custom_vjp(c, &custom);
    Func *pullback = func_new(c->module, arena_printf(c->arena, "%s.custom_pullback", func->name), loc);
    context_enter(c, pullback);
    build_custom_pullback(c, &custom);
    context_leave(c, outer);
    frame_leave(c);
    Value **parameters = func->body->args.at;
    mark_captures(c, custom.params, &parameters);
    func->vjp = vjp;
    func->pullback = pullback;
}
