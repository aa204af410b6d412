/* The reverse of a call: of an ordinary function, of a checkpoint, and of one with a custom derivative. */
#include "passes/autodiff/reverse.h"

/* A few fields go on the caller's tapes as they are. More stay one record, or a chain of calls that doubles at each
 * level would double the number of results too. */
bool open_record(Module *module, Func *vjp)
{
    enum { MOST_FIELDS = 12 };
    Op *yield = vjp->body->last;
    const Op *pack = value_op(vec_last(&yield->operands), OP_PACK);
    if (!pack || pack->operands.count > MOST_FIELDS)
        return false;
    yield->operands.count--;
    vjp->results.count--;
    for (int i = 0; i < pack->operands.count; i++) {
        op_add_operand(module, yield, pack->operands.at[i]);
        vec_push(&module->arena, &vjp->results, pack->operands.at[i]->type);
    }
    return true;
}

/* Turns a call of f into one of f.vjp, and returns the record for the pullback. */
static Value *call_vjp(Builder *b, Op *call, const Reverse *reverse)
{
    int first = call->results.count;
    call->callee = reverse->vjp;
    while (call->results.count < reverse->vjp->results.count)
        finish_inferred(b->module, call);
    if (!reverse->gives_fields)
        return call->results.at[first];
    return build_typed(b, OP_PACK, type_record(b->module), call->results.at + first, call->results.count - first);
}

/* Whether it reaches a custom derivative that has effects before it returns its pullback. */
static bool vjp_adds_effects(const Func *func, Map *seen)
{
    if (!(func->derivative_effects & FX_ORDERED) || map_get(seen, func))
        return false;
    map_put(seen, func, func);
    if (func->vjp)
        return func->vjp->effects & FX_ORDERED;
    FOR_EACH_NESTED_OP (op, func->body)
        if (op->callee && vjp_adds_effects(op->callee, seen))
            return true;
    return false;
}

/* Custom derivatives can bring effects into a checkpoint, which must be neither put off nor repeated. */
static bool can_rerun(Arena *arena, const Func *func)
{
    return func->is_checkpoint && !(func->effects & FX_ORDERED & ~FX_RANDOM) &&
           !vjp_adds_effects(func, &(Map){.arena = arena});
}

/* Runs a checkpoint again, on the random numbers that it first had, and leaves the stream where it was. */
static Value *rerun_checkpoint(Builder *b, Op *call, const Reverse *reverse)
{
    const Type *state = type_scalar(b->module, DT_I64);
    Value *now = NULL;
    if (call->callee->effects & FX_RANDOM) {
        Builder forward = builder_before(b->module, call);
        Value *then = build_typed(&forward, OP_RANDOM_GET, state, NULL, 0);
        now = build_typed(b, OP_RANDOM_GET, state, NULL, 0);
        build_op(b, OP_RANDOM_SET, VALUES(then));
    }
    Value *record = call_vjp(b, build_call(b, call->callee, call->operands.at, call->operands.count), reverse);
    if (now)
        build_op(b, OP_RANDOM_SET, VALUES(now));
    return record;
}

static const Reverse *custom_reverse(Autodiff *ad, Func *func)
{
    Request request = {.func = func};
    Reverse *reverse = variant_find(ad, &request, OP_CALL);
    if (!reverse) {
        reverse = arena_new(ad->arena, Reverse);
        reverse->vjp = func_clone(ad->module, func->vjp, func->vjp->name);
        reverse->pullback = func->pullback;
        reverse->gives_fields = open_record(ad->module, reverse->vjp);
        variant_remember(ad, &request, OP_CALL, reverse);
    }
    return reverse;
}

/* A custom pullback takes and gives every tangent, in full. */
static void reverse_custom_call(Reverser *r, Builder *b, Op *call)
{
    check_custom_derivative(r->ad, call, &r->active);
    const Reverse *reverse = custom_reverse(r->ad, call->callee);
    int result_count = call->results.count;
    Values arguments = {0};
    vec_push(r->arena, &arguments, call_vjp(b, call, reverse));
    for (int i = 0; i < result_count; i++) {
        Value *result = call->results.at[i];
        if (type_is_differentiable(result->type))
            vec_push(r->arena, &arguments, tangent_without_gaps(b, adjoint_get(r, b, result), result));
    }

    const Op *pullback = build_call(b, reverse->pullback, arguments.at, arguments.count);
    for (int i = 0, next = 0; i < call->operands.count; i++) {
        Value *x = call->operands.at[i];
        Value *adjoint = type_is_differentiable(x->type) ? pullback->results.at[next++] : NULL;
        adjoint_add(r, b, x, x->type->kind == TYPE_RECORD ? NULL : adjoint);
    }
}

/* The adjoint of what a callee updates comes from that of its result. An element of a list is then likely to have a
 * gap for its own, which it would be wasteful to fill with zeros. */
static bool has_accumulator(const Reverser *r, const Op *call, int operand)
{
    Value *x = call->operands.at[operand], *holder = adjoint_holder(r, x);
    return !type_is_scalar(x->type) && map_get(&r->adjoints, holder) &&
           (holder == x || !func_may_update(r->arena, call->callee, operand));
}

void reverse_call(Reverser *r, Builder *b, Op *call)
{
    if (call->callee->vjp) {
        reverse_custom_call(r, b, call);
        return;
    }
    int count = call->operands.count;
    int64_t *flags = arena_array(r->arena, int64_t, count + call->results.count);
    Values arguments = {0};
    vec_push(r->arena, &arguments, NULL);
    for (int i = 0; i < call->results.count; i++) {
        Value *adjoint = map_get(&r->adjoints, call->results.at[i]);
        flags[count + i] = adjoint != NULL;
        if (adjoint)
            vec_push(r->arena, &arguments, adjoint);
    }
    for (int i = 0; i < count; i++) {
        Value *x = call->operands.at[i];
        flags[i] = is_active(r, x);
        if (flags[i] && has_accumulator(r, call, i)) {
            flags[i] |= FLAG_ACCUMULATES;
            vec_push(r->arena, &arguments, adjoint_get(r, b, x));
            adjoint_put(r, b, x, NULL);
        }
    }

    const Reverse *reverse = generate_reverse(r->ad, &(Request){call->callee, flags, r->is_masked, false});
    bool reruns = can_rerun(r->arena, call->callee);
    arguments.at[0] = reruns ? rerun_checkpoint(b, call, reverse) : call_vjp(b, call, reverse);
    const Op *pullback = build_call(b, reverse->pullback, arguments.at, arguments.count);
    for (int i = 0, next = 0; i < count; i++)
        if (flags[i])
            adjoint_add(r, b, call->operands.at[i], pullback->results.at[next++]);
}
