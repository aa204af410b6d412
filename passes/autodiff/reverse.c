/* Reverse mode for functions, branches and loops. */
#include "passes/autodiff/reverse.h"

#include "ir/labels.h"
#include "ir/ownership.h"

Values threaded_values(const Reverser *r, const Op *op)
{
    Values captures = op_captures(r->arena, op), threaded = {0};
    Map seen = {.arena = r->arena};
    for (int i = 0; i < captures.count; i++) {
        Value *holder = adjoint_holder(r, captures.at[i]);
        if (is_active(r, captures.at[i]) && !map_get(&seen, holder)) {
            map_put(&seen, holder, holder);
            vec_push(r->arena, &threaded, holder);
        }
    }
    return threaded;
}

/* ---- Branches ---- */

/* The reverse takes the same way. Each arm starts from the adjoints so far, and yields those that either changes. */
static void reverse_branch(Reverser *r, Builder *b, Op *op)
{
    Values threaded = threaded_values(r, op);
    int count = threaded.count, arm_count = op->code == OP_IF ? 2 : 1;
    Op *reverse = op->code == OP_IF ? build_if(b, op->operands.at[0]) : build_on(b, op->ints.at[0]);
    Value **before = arena_array(r->arena, Value *, count), **after[2] = {0};
    for (int i = 0; i < count; i++)
        before[i] = map_get(&r->adjoints, threaded.at[i]);

    Builder arms[2];
    for (int arm = 0; arm < arm_count; arm++) {
        Op *yield = op->regions[arm]->last;
        arms[arm] = builder_inside(b, reverse->regions[arm]);
        for (int k = 0; k < op->results.count; k++)
            adjoint_add(r, &arms[arm], yield->operands.at[k], map_get(&r->adjoints, op->results.at[k]));
        reverse_ops(r, &arms[arm], yield, NULL);
        after[arm] = arena_array(r->arena, Value *, count);
        for (int i = 0; i < count; i++) {
            after[arm][i] = map_get(&r->adjoints, threaded.at[i]);
            map_put(&r->adjoints, threaded.at[i], before[i]);
        }
        build_yield(&arms[arm], NULL, 0);
        arms[arm].before = reverse->regions[arm]->last;
    }

    for (int i = 0; i < count; i++) {
        if (after[0][i] == before[i] && after[arm_count - 1][i] == before[i])
            continue;
        for (int arm = 0; arm < arm_count; arm++)
            op_add_operand(r->module, arms[arm].before,
                           after[arm][i] ? after[arm][i] : tangent_zero(&arms[arm], threaded.at[i]));
        const Type *type = tangent_type(r->module, threaded.at[i]->type);
        adjoint_put(r, b, threaded.at[i], op_add_result(r->module, reverse, type));
    }
    for (int arm = 0; arm < arm_count; arm++)
        bring_primals(r, &(BlockPair){.forward = op->regions[arm], .reverse = reverse->regions[arm]});
}

/* ---- Loops ---- */

static Value *carry_adjoint(Reverser *r, const Builder *b, Op *loop, Value *value)
{
    Builder before = *b;
    before.before = loop;
    return loop_carry(r->module, loop, adjoint_get(r, &before, value), tangent_type(r->module, value->type));
}

void thread_into_loop(Reverser *r, Builder *b, Op *loop, const Values *threaded)
{
    for (int i = 0; i < threaded->count; i++)
        adjoint_put(r, b, threaded->at[i], carry_adjoint(r, b, loop, threaded->at[i]));
}

void thread_out_of_loop(Reverser *r, Builder *body, Op *loop, const Values *threaded)
{
    for (int i = 0; i < threaded->count; i++) {
        loop_set_next(loop, loop->regions[0]->args.at[1 + i], adjoint_get(r, body, threaded->at[i]));
        adjoint_put(r, body, threaded->at[i], loop->results.at[1 + i]);
    }
}

/* The reverse runs as many trips as the loop did, last first. */
static void reverse_loop(Reverser *r, Builder *b, Op *loop)
{
    Block *forward = loop->regions[0];
    int count = loop->results.count;
    Value *trips = loop_is_counted(loop) ? loop->operands.at[0] : loop->results.at[0];
    Value *last_trip = build_binary(b, OP_SUB, trips, const_i64(r->module, 1));
    Op *reverse = build_loop(b, trips);
    Builder body = builder_inside(b, reverse->regions[0]);
    Value *trip = build_binary(&body, OP_SUB, last_trip, reverse->regions[0]->args.at[0]);

    Values threaded = threaded_values(r, loop);
    thread_into_loop(r, b, reverse, &threaded);
    Value **carried = arena_array(r->arena, Value *, count);
    for (int k = 1; k < count; k++) {
        if (is_active(r, loop->results.at[k])) {
            carried[k] = carry_adjoint(r, b, reverse, loop->results.at[k]);
            adjoint_add(r, &body, forward->last->operands.at[k], carried[k]);
        }
    }

    reverse_ops(r, &body, forward->last, NULL);
    for (int k = 1; k < count; k++)
        if (carried[k])
            loop_set_next(reverse, carried[k], adjoint_get(r, &body, forward->args.at[k]));
    thread_out_of_loop(r, &body, reverse, &threaded);
    bring_primals(r, &(BlockPair){.forward = forward, .reverse = reverse->regions[0], .trip = trip});
    for (int k = 1; k < count; k++)
        if (carried[k])
            adjoint_add(r, b, loop->operands.at[k], reverse->results.at[carried[k]->index]);
}

/* ---- Blocks and functions ---- */

/* A debugger sees the adjoint of `x` as `d_x`, from where it is complete. */
static void reverse_debug(const Reverser *r, Builder *b, const Op *op)
{
    Value *adjoint = map_get(&r->adjoints, op->operands.at[0]);
    if (!adjoint || adjoint->type->kind != TYPE_TENSOR)
        return;
    Op *debug = build_op(b, OP_DEBUG, VALUES(adjoint));
    debug->text = arena_printf(&r->module->arena, "d_%s", op->text);
    op_add_int(r->module, debug, debug_label(op).number);
}

static void label_adjoints(const Reverser *r, const Values *values)
{
    for (int i = 0; i < values->count; i++) {
        Value *adjoint = values->at[i]->labels ? map_get(&r->adjoints, values->at[i]) : NULL;
        if (adjoint)
            value_add_labels(r->module, adjoint, values->at[i]->labels, "d_");
    }
}

static void reverse_if_needed(Reverser *r, Builder *b, Op *op)
{
    bool has_adjoint = false;
    for (int i = 0; i < op->results.count; i++)
        has_adjoint |= map_get(&r->adjoints, op->results.at[i]) != NULL;
    if (!has_adjoint)
        return;
    if (op->code == OP_LOOP)
        reverse_loop(r, b, op);
    else if (op->code == OP_MAP)
        reverse_map(r, b, op);
    else if (op->regions[0])
        reverse_branch(r, b, op);
    else if (op->code == OP_CALL)
        reverse_call(r, b, op);
    else
        reverse_op(r, b, op);
}

void reverse_ops(Reverser *r, Builder *b, Op *last, const Op *stop)
{
    Loc outer = b->loc;
    for (Op *op = last; op != stop; op = op->prev) {
        b->loc = op->loc;
        if (op->code == OP_DEBUG)
            reverse_debug(r, b, op);
        label_adjoints(r, &op->results);
        reverse_if_needed(r, b, op);
        reattach_elements(r, b, op);
    }
    if (last && !stop) /* hoisting can leave the body of a map empty */
        label_adjoints(r, &last->block->args);
    b->loc = outer;
}

/* A recursive call needs the signatures before there are bodies. */
static Reverse *declare_reverse(Autodiff *ad, const Request *request)
{
    Module *module = ad->module;
    const Func *func = request->func;
    Reverse *reverse = arena_new(ad->arena, Reverse);
    reverse->vjp = func_clone(module, func, arena_printf(ad->arena, "%s.vjp", func->name));
    reverse->vjp->is_checkpoint = func->is_checkpoint;
    reverse->pullback = func_new(module, arena_printf(ad->arena, "%s.pullback", func->name), func->loc);
    for (int i = 0; i < func->body->args.count; i++)
        if (request->flags[i])
            vec_push(&module->arena, &reverse->pullback->results, tangent_type(module, func->body->args.at[i]->type));
    variant_remember(ad, request, OP_VJP, reverse);
    return reverse;
}

static void build_pullback(Reverser *r, const Request *request, const Reverse *reverse)
{
    Module *module = r->module;
    Block *forward = reverse->vjp->body, *body = reverse->pullback->body;
    Builder b = builder_at_end(module, body, request->func->loc);
    b.in_derivative = true;
    Value *record = block_add_arg(module, body, type_record(module));
    record->name = "saved";
    Op *unpack = build_op(&b, OP_UNPACK, VALUES(record));

    int result_count = request->func->results.count;
    Value **seeds = arena_array(r->arena, Value *, result_count);
    for (int i = 0; i < result_count; i++)
        if (result_flags(request)[i])
            seeds[i] = block_add_arg(module, body, tangent_type(module, request->func->results.at[i]));
    for (int i = 0; i < forward->args.count; i++)
        if (request->flags[i] & FLAG_ACCUMULATES)
            adjoint_put(r, &b, forward->args.at[i],
                        block_add_arg(module, body, tangent_type(module, forward->args.at[i]->type)));
    for (int i = 0; i < result_count; i++)
        adjoint_add(r, &b, forward->last->operands.at[i], seeds[i]);

    reverse_ops(r, &b, forward->last, NULL);
    Values adjoints = {0};
    for (int i = 0; i < forward->args.count; i++) {
        if (!request->flags[i])
            continue;
        Value *adjoint = adjoint_get(r, &b, forward->args.at[i]);
        vec_push(r->arena, &adjoints, r->is_root ? tangent_without_gaps(&b, adjoint, forward->args.at[i]) : adjoint);
    }
    build_yield(&b, adjoints.at, adjoints.count);

    Builder end = builder_before(module, forward->last);
    Op *pack = build_op(&end, OP_PACK, NULL, 0);
    op_add_operand(module, forward->last, finish_inferred(module, pack));
    bring_primals(r, &(BlockPair){.forward = forward, .reverse = body, .pack = pack, .unpack = unpack});
}

const Reverse *generate_reverse(Autodiff *ad, const Request *request)
{
    Reverse *reverse = variant_find(ad, request, OP_VJP);
    if (reverse)
        return reverse;
    reverse = declare_reverse(ad, request);
    serialise_maps_with_effects(ad, request, reverse->vjp);
    serialise_sparse_maps(ad, reverse->vjp->body, request->is_root);
    unslice_calls(ad, reverse->vjp->body);
    sink_views(ad, reverse->vjp->body);
    narrow_nested_reads(ad, reverse->vjp->body);
    Map empty = {.arena = ad->arena}, active = activity_find(ad, request, reverse->vjp);
    vec_push(&ad->module->arena, &reverse->vjp->results, type_record(ad->module));

    Reverser r = {ad, ad->module, ad->arena, request->is_masked, request->is_root, active, empty, empty, empty, empty};
    detach_outliving_elements(&r, reverse->vjp->body);
    find_compared_values(&r, reverse->vjp->body);
    build_pullback(&r, request, reverse);
    if (!request->is_root && !request->func->is_recursive)
        reverse->gives_fields = open_record(ad->module, reverse->vjp);
    return reverse;
}
