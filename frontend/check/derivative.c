/* grad, vjp and jvp, and the IR functions that carry a @derivative. The passes do the differentiating: here a function
 * and its arguments become an IR function, with a flag for each leaf that takes part. */
#include "frontend/check/checker.h"

#include <string.h>

/* ---- Tangents as leaves ---- */

static void add_float_leaves(Checker *c, const Val *tangent, Values *floats)
{
    Values leaves = leaves_of(c, tangent);
    for (int i = 0; i < leaves.count; i++)
        if (type_is_differentiable(leaves.at[i]->type))
            vec_push(c->arena, floats, leaves.at[i]);
}

/* A tangent like `like`, whose floats are new results of `op`. */
static Val *tangent_results(Checker *c, Op *op, Val *like)
{
    Values leaves = leaves_of(c, like);
    Types types = leaf_types(c, like);
    for (int i = 0; i < leaves.count; i++)
        if (type_is_differentiable(types.at[i]))
            leaves.at[i] = op_add_result(c->module, op, types.at[i]);
    return with_leaves(c, like, leaves.at);
}

typedef struct {
    const char *what;
    bool unit_is_zero;
} TangentFit;

/* Checks a tangent that the user gives, vals[1], against one of the right shapes. */
static Val *fit_tangent(Checker *c, Val *const *vals, int count, void *context)
{
    const TangentFit *fit = context;
    Val *like = vals[0], *given = vals[1];
    if (is_unit(like))
        return like;
    if (is_unit(given) && fit->unit_is_zero)
        return call_builtin(c, "zeros_like", &like, 1);
    if (like->kind == VAL_TENSOR)
        return conform(c, settle(c, like, SETTLE_LOOSE), given, false, fit->what);
    if (like->kind == VAL_LIST && given->is_open)
        given = conform(c, like, given, true, fit->what);
    if (!same_container(like, given))
        fail_between(c, given, NULL, "expected %s for %s, but got %s", describe(c, like), fit->what,
                     describe(c, given));
    return map_children(c, (Val *[]){like, given}, count, fit_tangent, context);
}

/* ---- Derivative ops ---- */

void add_site(Checker *c, Op *op)
{
    vec_push(c->arena, &c->sites, ((Site){op, c->frame, c->loc}));
}

static Val *apply_function(Checker *c, Call *call)
{
    Frame *frame = frame_enter(c, c->frame->unit, NULL);
    frame->is_placeless = frame->is_derivative = true;
    Val *result = settle(c, call_value(c, call->callee, call->args, call->count), SETTLE_CONSTANT);
    frame_leave(c);
    return result;
}

/* The function that is differentiated with respect to its first argument. */
static Instance *primal_instance(Checker *c, Call *call)
{
    if (call->count == 0 || call->args[0].is_inout)
        fail(c, "a derivative is taken with respect to a first argument, which is not inout");
    Val *x = call->args[0].val = settle(c, call->args[0].val, SETTLE_CONSTANT);
    if (!has_floats(x))
        fail_between(c, x, NULL, "cannot differentiate with respect to %s, which holds no floats", describe(c, x));
    for (int i = 1; i < call->count; i++)
        call->args[i].val = settle(c, call->args[i].val, SETTLE_OPEN);
    warn_if_stale(c, call->callee);

    const char *name = call->callee->kind == VAL_FUNCTION ? call->callee->callable->name : "call";
    Func *func = func_new(c->module, name, c->b.loc);
    return build_instance(c, func, call, apply_function);
}

/* With `first_only`, just the first element of a tuple result counts. */
static Op *build_derivative(Checker *c, Opcode code, const Instance *primal, const Call *call, bool first_only)
{
    Ints flags = {0};
    add_tangent_flags(c, call->callee, false, &flags);
    for (int i = 0; i < call->count; i++)
        add_tangent_flags(c, call->args[i].val, i == 0, &flags);
    const Val *result = primal->result;
    if (first_only && result->kind == VAL_TUPLE)
        for (int i = 0; i < result->count; i++)
            add_tangent_flags(c, result->items[i], i == 0, &flags);
    else
        add_tangent_flags(c, result, true, &flags);

    Values operands = call_operands(c, call);
    Op *op = build_op(&c->b, code, operands.at, operands.count);
    op->callee = primal->func;
    for (int i = 0; i < operands.count + primal->func->results.count; i++)
        op_add_int(c->module, op, i < flags.count && flags.at[i]);
    for (int i = 0; i < primal->func->results.count; i++)
        op_add_result(c->module, op, primal->func->results.at[i]);
    add_site(c, op);
    return op;
}

static Val *primal_results(Checker *c, const Op *op, const Instance *primal, Call *call)
{
    Value **results = op->results.at;
    return take_results(c, primal, call, &results);
}

/* `operands` are the record and the floats of the result's tangent. */
static Val *pull_back(Checker *c, const Op *vjp, Values operands, Val *like)
{
    Op *op = build_op(&c->b, OP_PULLBACK, operands.at, operands.count);
    op->callee = vjp->callee;
    for (int i = 0; i < vjp->ints.count; i++)
        op_add_int(c->module, op, vjp->ints.at[i]);
    return tangent_results(c, op, like);
}

/* ---- The built-ins ---- */

static Val *run_value_and_gradient(Checker *c, Call *outer)
{
    Call call = {outer->callee->items[0], outer->args, outer->count};
    const Instance *primal = primal_instance(c, &call);
    const Val *loss =
        primal->result->kind == VAL_TUPLE && primal->result->count ? primal->result->items[0] : primal->result;
    if (!is_float(loss) || !is_scalar(loss))
        fail_between(c, loss, NULL, "a gradient needs a function that gives a float scalar, but this one gives %s",
                     describe(c, loss));

    Val *like = tangent_of(c, call.args[0].val);
    Op *vjp = build_derivative(c, OP_VJP, primal, &call, true);
    Value *record = op_add_result(c->module, vjp, type_record(c->module));
    Value *seed[] = {record, const_number(c->module, loss->type->dtype, 1)};
    Val *value = primal_results(c, vjp, primal, &call);
    return val_holding(c, VAL_TUPLE, VALS(value, pull_back(c, vjp, (Values){seed, 2, 2}, like)));
}

static Val *run_gradient(Checker *c, Call *call)
{
    return run_value_and_gradient(c, call)->items[1];
}

static Val *gradient_function(Checker *c, const Native *native, Val *function)
{
    if (function->kind != VAL_FUNCTION && function->kind != VAL_DTYPE && !find_method(function, "call"))
        fail_between(c, function, NULL, "'%s' takes a function, as in %s(f)(x), but got %s", native->name, native->name,
                     describe(c, function));
    return function_val(c, native_callable(c, native), &function, 1);
}

static Val *run_grad(Checker *c, Call *call)
{
    static const Native gradient = {"grad", NULL, run_gradient, true};
    return gradient_function(c, &gradient, call->args[0].val);
}

static Val *run_value_and_grad(Checker *c, Call *call)
{
    static const Native both = {"value_and_grad", NULL, run_value_and_gradient, true};
    return gradient_function(c, &both, call->args[0].val);
}

/* It captures the record, and tangents with the shapes of the result and of the argument. */
static Val *run_pullback(Checker *c, Call *call)
{
    Val *const *captures = call->callee->items;
    Values operands = leaves_of(c, captures[0]);
    TangentFit fit = {"the argument of the pullback", false};
    add_float_leaves(c, fit_tangent(c, VALS(captures[1], call->args[0].val), &fit), &operands);
    return pull_back(c, call->callee->callable->vjp, operands, captures[2]);
}

static Val *run_vjp(Checker *c, Call *outer)
{
    static const Native native = {"pullback", "dy", run_pullback, true};
    Call call = {outer->args[0].val, &(Arg){.val = outer->args[1].val}, 1};
    const Instance *primal = primal_instance(c, &call);
    Op *vjp = build_derivative(c, OP_VJP, primal, &call, false);
    Val *record = val_new(c, VAL_RECORD);
    record->ir = op_add_result(c->module, vjp, type_record(c->module));
    Val *value = primal_results(c, vjp, primal, &call), *dy = tangent_of(c, value),
        *dx = tangent_of(c, call.args[0].val);

    Callable *pullback = arena_new(c->arena, Callable);
    *pullback = (Callable){.native = &native, .name = native.name, .unit = c->builtins, .vjp = vjp};
    return val_holding(c, VAL_TUPLE, VALS(value, function_val(c, pullback, VALS(record, dy, dx))));
}

static Val *run_jvp(Checker *c, Call *outer)
{
    Call call = {outer->args[0].val, &(Arg){.val = outer->args[1].val}, 1};
    const Instance *primal = primal_instance(c, &call);
    Values direction = {0};
    TangentFit fit = {"the tangent that jvp follows", false};
    Val *like = tangent_of(c, call.args[0].val);
    add_float_leaves(c, fit_tangent(c, VALS(like, outer->args[2].val), &fit), &direction);

    Op *jvp = build_derivative(c, OP_JVP, primal, &call, false);
    for (int i = 0; i < direction.count; i++)
        op_add_operand(c->module, jvp, direction.at[i]);
    Val *value = primal_results(c, jvp, primal, &call);
    return val_holding(c, VAL_TUPLE, VALS(value, tangent_results(c, jvp, tangent_of(c, value))));
}

static Val *run_stop_gradient(Checker *c, Call *call)
{
    return stop_gradient(c, call->args[0].val);
}

const Native derivative_natives[] = {
    {"grad", "f", run_grad, false},
    {"value_and_grad", "f", run_value_and_grad, false},
    {"vjp", "f x", run_vjp, false},
    {"jvp", "f x dx", run_jvp, true},
    {"stop_gradient", "x", run_stop_gradient, false},
    {0},
};

/* ---- Custom derivatives ---- */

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
    for (int i = 0; i < types.count; i++) {
        const Type *type = types.at[i];
        vec_push(c->arena, &leaves,
                 type_is_differentiable(type) ? block_add_arg(c->module, c->b.block, type)
                                              : const_none(c->module, type));
    }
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
        TangentFit fit = {arena_printf(c->arena, "the tangent of '%s'", callable->params.at[i].name.text), true};
        Val *own = count == 1 || is_unit(given) ? given : given->items[i];
        add_float_leaves(c, fit_tangent(c, VALS(varied_tangent(c, shapes->items[i]), own), &fit), &floats);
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
    func->vjp = vjp;
    func->pullback = pullback;
}
