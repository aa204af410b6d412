/* grad, vjp and jvp. The passes do the differentiating: here a function and its arguments become an IR function, with a
 * flag for each leaf that takes part. */
#include "frontend/check/checker.h"

/* ---- Tangents as leaves ---- */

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

void add_given_tangent(Checker *c, Val *like, Val *given, const char *what, bool unit_is_zero, Values *floats)
{
    Values leaves = leaves_of(c, fit_tangent(c, VALS(like, given), &(TangentFit){what, unit_is_zero}));
    for (int i = 0; i < leaves.count; i++)
        if (type_is_differentiable(leaves.at[i]->type))
            vec_push(c->arena, floats, leaves.at[i]);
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
    add_given_tangent(c, captures[1], call->args[0].val, "the argument of the pullback", false, &operands);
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
    Val *like = tangent_of(c, call.args[0].val);
    add_given_tangent(c, like, outer->args[2].val, "the tangent that jvp follows", false, &direction);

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
