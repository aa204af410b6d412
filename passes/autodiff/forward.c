/* Forward mode: a copy of the function in which each active op is followed by the op for its tangent. */
#include "passes/autodiff/autodiff.h"

typedef struct {
    Autodiff *ad;
    Module *module;
    Map active;
    Map tangents; /* a value without one has the tangent zero */
    Map slots;    /* for an element of a list: its tangent as that list's holds it, which may be a gap */
    bool is_masked;
} Forward;

static bool is_active(const Forward *f, const Value *value)
{
    return map_get(&f->active, value);
}

static Value *tangent_of(const Forward *f, Builder *b, Value *value)
{
    Value *tangent = map_get(&f->tangents, value);
    return tangent ? tangent : tangent_zero(b, value);
}

static void set_tangent(Forward *f, const Value *value, Value *tangent)
{
    if (tangent && value->name && !tangent->name && !value_is_constant(tangent))
        tangent->name = arena_printf(&f->module->arena, "d_%s", value->name);
    map_put(&f->tangents, value, tangent);
}

static Builder derivative_builder(Builder b)
{
    b.in_derivative = true;
    return b;
}

/* ---- Ops ---- */

static Value *elementwise_tangent(const Forward *f, Builder *b, const Op *op)
{
    Value *result = op->results.at[0], *sum = NULL;
    if (op->code == OP_SELECT || op->code == OP_WHERE) {
        Value *sides[2], *zero = const_number(f->module, result->type->dtype, 0);
        for (int i = 0; i < 2; i++)
            sides[i] = map_get(&f->tangents, op->operands.at[1 + i]) ? tangent_of(f, b, op->operands.at[1 + i]) : zero;
        sum = build_elementwise(b, op->code, VALUES(op->operands.at[0], sides[0], sides[1]));
    } else {
        for (int i = 0; i < op->operands.count; i++) {
            Value *d = map_get(&f->tangents, op->operands.at[i]);
            Value *term = d ? build_partial(b, op, i, d, f->is_masked) : NULL;
            if (term)
                sum = sum ? build_binary(b, OP_ADD, sum, term) : term;
        }
    }
    if (!sum)
        return NULL;
    sum = build_convert(b, sum, result->type->dtype);
    if (sum->type->rank == result->type->rank)
        return sum;
    Shape shape = build_shape(b, result);
    return build_fill(b, sum, &shape);
}

/* The same op, on the tangents of its differentiable operands. */
static Value *linear_tangent(Forward *f, Builder *b, const Op *op)
{
    Value *slot = op->code == OP_EXTRACT ? map_get(&f->slots, op->operands.at[0]) : NULL;
    if (slot)
        return tangent_extract(b, slot, op);
    Map operands = {.arena = f->ad->arena};
    FOR_EACH (x, op->operands) {
        if (!type_is_differentiable(x->type))
            continue;
        bool may_be_gap = op->code == OP_LIST_SET && !map_get(&f->tangents, x);
        map_put(&operands, x,
                may_be_gap ? const_none(f->module, tangent_type(f->module, x->type)) : tangent_of(f, b, x));
    }
    Value *tangent = build_clone(b, op, &operands)->results.at[0];
    tangent->type = tangent_type(f->module, tangent->type);
    tangent->name = NULL;
    if (op->code != OP_LIST_GET)
        return tangent;
    map_put(&f->slots, op->results.at[0], tangent);
    return tangent_or_zero(b, tangent, op->results.at[0]);
}

static Value *contract_tangent(const Forward *f, Builder *b, const Op *op)
{
    Value *x = op->operands.at[0], *y = op->operands.at[1];
    Value *dx = map_get(&f->tangents, x), *dy = map_get(&f->tangents, y);
    Value *left = dx ? build_contract(b, op->text, dx, y) : NULL;
    Value *right = dy ? build_contract(b, op->text, x, dy) : NULL;
    if (left && right)
        return build_binary(b, OP_ADD, left, right);
    return left ? left : right;
}

static void push_record(Forward *f, Builder *b, const Op *op)
{
    const Values *fields = op->code == OP_PACK ? &op->operands : &op->results;
    Value **tangents = arena_array(f->ad->arena, Value *, fields->count);
    if (op->code == OP_PACK) {
        for (int i = 0; i < fields->count; i++)
            tangents[i] = map_get(&f->tangents, fields->at[i]);
        set_tangent(f, op->results.at[0], tangent_pack(b, fields, tangents));
        return;
    }
    tangent_unpack(b, tangent_of(f, b, op->operands.at[0]), fields, tangents);
    for (int i = 0; i < fields->count; i++)
        set_tangent(f, fields->at[i], tangents[i]);
}

/* ---- Calls ---- */

/* A pullback is linear, so its own pullback, taken anywhere, is the forward derivative. */
static void push_custom_call(Forward *f, Builder *b, Op *call)
{
    Module *module = f->module;
    check_custom_derivative(f->ad, call, &f->active);
    Func *pullback = call->callee->pullback;
    int result_count = call->results.count;
    call->callee = call->callee->vjp;
    Values arguments = {0}, seeds = {0};
    Ints flags = {0};
    vec_push(&module->arena, &arguments, op_add_result(module, call, type_record(module)));
    vec_push(&module->arena, &flags, 0);
    for (int i = 0; i < result_count; i++) {
        Value *result = call->results.at[i];
        if (type_is_differentiable(result->type)) {
            vec_push(&module->arena, &arguments, tangent_without_gaps(b, tangent_zero(b, result), result));
            vec_push(&module->arena, &flags, is_active(f, result));
        }
    }
    for (int i = 0; i < call->operands.count; i++) {
        Value *x = call->operands.at[i], *dx = map_get(&f->tangents, x);
        if (type_is_differentiable(x->type))
            vec_push(&module->arena, &flags, dx != NULL);
        if (dx)
            vec_push(&module->arena, &seeds, tangent_without_gaps(b, dx, x));
    }

    Op *vjp = build_call(b, pullback, arguments.at, arguments.count);
    Op *transpose = build_op(b, OP_PULLBACK, VALUES(op_add_result(module, vjp, type_record(module))));
    vjp->code = OP_VJP;
    transpose->callee = pullback;
    for (int i = 0; i < flags.count; i++) {
        op_add_int(module, vjp, flags.at[i]);
        op_add_int(module, transpose, flags.at[i]);
    }
    for (int i = 0; i < seeds.count; i++)
        op_add_operand(module, transpose, seeds.at[i]);
    for (int i = 0; i < result_count; i++)
        if (is_active(f, call->results.at[i]))
            set_tangent(f, call->results.at[i], op_add_result(module, transpose, call->results.at[i]->type));
}

static void push_call(Forward *f, Op *call)
{
    int argument_count = call->operands.count, result_count = call->results.count;
    int64_t *flags = arena_array(f->ad->arena, int64_t, argument_count + result_count);
    for (int i = 0; i < argument_count; i++) {
        Value *tangent = map_get(&f->tangents, call->operands.at[i]);
        flags[i] = tangent != NULL;
        if (tangent)
            op_add_operand(f->module, call, tangent);
    }
    for (int i = 0; i < result_count; i++)
        flags[argument_count + i] = is_active(f, call->results.at[i]);

    call->callee = generate_jvp(f->ad, &(Request){call->callee, flags, f->is_masked, false});
    for (int i = 0; i < result_count; i++)
        if (flags[argument_count + i])
            set_tangent(f, call->results.at[i], finish_inferred(f->module, call));
}

/* ---- Regions ---- */

static void push_block(Forward *f, Block *block);

static void push_loop(Forward *f, Op *loop)
{
    Block *body = loop->regions[0];
    Builder before = derivative_builder(builder_before(f->module, loop));
    int count = loop->results.count;
    for (int k = 1; k < count; k++) {
        if (!is_active(f, body->args.at[k]))
            continue;
        const Type *type = tangent_type(f->module, body->args.at[k]->type);
        Value *carried = loop_carry(f->module, loop, tangent_of(f, &before, loop->operands.at[k]), type);
        set_tangent(f, body->args.at[k], carried);
        set_tangent(f, loop->results.at[k], loop->results.at[carried->index]);
    }
    push_block(f, body);
    Builder end = derivative_builder(builder_before(f->module, body->last));
    for (int k = 1; k < count; k++)
        if (is_active(f, body->args.at[k]))
            loop_set_next(loop, map_get(&f->tangents, body->args.at[k]),
                          tangent_of(f, &end, body->last->operands.at[k]));
}

static void push_regions(Forward *f, Op *op)
{
    const Op *yield = op->regions[0]->last;
    for (int r = 0; r < 2 && op->regions[r]; r++)
        push_block(f, op->regions[r]);
    for (int k = 0, count = op->results.count; k < count; k++) {
        if (!is_active(f, op->results.at[k]))
            continue;
        for (int r = 0; r < 2 && op->regions[r]; r++) {
            Builder end = derivative_builder(builder_before(f->module, op->regions[r]->last));
            op_add_operand(f->module, end.before, tangent_of(f, &end, end.before->operands.at[k]));
        }
        if (op->code == OP_MAP) {
            for (int axis = 0; axis < yield->operands.at[k]->type->rank; axis++)
                op_add_operand(f->module, op, map_sizes(op, k)[axis]);
            op_add_int(f->module, op, op->ints.at[k]);
        }
        set_tangent(f, op->results.at[k], finish_inferred(f->module, op));
    }
}

static void push_op(Forward *f, Op *op)
{
    Builder b = derivative_builder(builder_after(f->module, op));
    Value *result = op->results.at[0];
    if (op->code == OP_LOOP)
        push_loop(f, op);
    else if (op->regions[0])
        push_regions(f, op);
    else if (op->code == OP_CALL && op->callee->vjp)
        push_custom_call(f, &b, op);
    else if (op->code == OP_CALL)
        push_call(f, op);
    else if (op->code == OP_PACK || op->code == OP_UNPACK)
        push_record(f, &b, op);
    else if (op_is_elementwise(op))
        set_tangent(f, result, elementwise_tangent(f, &b, op));
    else if (op->code == OP_CONTRACT)
        set_tangent(f, result, contract_tangent(f, &b, op));
    else if (op->code == OP_REDUCE && op->ints.at[0] != COMBINE_SUM)
        set_tangent(f, result, build_share(&b, op, tangent_of(f, &b, op->operands.at[0]), false));
    else
        set_tangent(f, result, linear_tangent(f, &b, op));
}

static void push_block(Forward *f, Block *block)
{
    FOR_EACH_OP (op, block)
        if (has_active_result(&f->active, op))
            push_op(f, op);
}

Func *generate_jvp(Autodiff *ad, const Request *request)
{
    Module *module = ad->module;
    const Func *func = request->func;
    Func *jvp = variant_find(ad, request, OP_JVP);
    if (jvp)
        return jvp;
    jvp = func_clone(module, func, arena_printf(ad->arena, "%s.jvp", func->name));
    jvp->is_checkpoint = func->is_checkpoint;
    variant_remember(ad, request, OP_JVP, jvp);

    serialise_maps_with_effects(ad, request, jvp);
    Map empty = {.arena = ad->arena};
    Forward f = {ad, module, activity_find(ad, request, jvp), empty, empty, request->is_masked};
    Block *body = jvp->body;
    for (int i = 0; i < func->body->args.count; i++)
        if (request->flags[i])
            set_tangent(&f, body->args.at[i],
                        block_add_arg(module, body, tangent_type(module, body->args.at[i]->type)));
    for (int i = 0; i < func->results.count; i++)
        if (result_flags(request)[i])
            vec_push(&module->arena, &jvp->results, tangent_type(module, func->results.at[i]));

    push_block(&f, body);
    Builder end = derivative_builder(builder_before(module, body->last));
    for (int i = 0; i < func->results.count; i++) {
        if (!result_flags(request)[i])
            continue;
        Value *result = body->last->operands.at[i], *tangent = tangent_of(&f, &end, result);
        op_add_operand(module, body->last, request->is_root ? tangent_without_gaps(&end, tangent, result) : tangent);
    }
    return jvp;
}
