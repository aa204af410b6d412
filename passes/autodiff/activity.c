/* Activity analysis. A value is varied if it depends differentiably on a varied parameter, and active if a result that
 * counts depends on it too. Only active values get derivative code. Varied values that escape are errors. */
#include "passes/autodiff/autodiff.h"
#include "passes/liveness.h"

typedef struct Summary Summary;
struct Summary {
    const Func *func;
    const int64_t *flags;
    bool *results; /* which are varied; in a recursion, as far as is known yet */
    bool has_where, is_open, is_stale;
    Vec(Summary *) callees, callers;
};

typedef struct {
    Autodiff *ad;
    Summary *summary;
    Map varied;
} Analysis;

static Summary *summarise(Autodiff *ad, const Func *func, const int64_t *flags);

static bool is_varied(const Analysis *a, const Value *value)
{
    return map_get(&a->varied, value);
}

static void mark(Analysis *a, const Value *value)
{
    if (type_is_differentiable(value->type))
        map_put(&a->varied, value, value);
}

/* ---- Errors ---- */

static Loc user_location(const Autodiff *ad, const Op *op)
{
    Loc loc = op->loc;
    for (int i = ad->trail.count - 1; i >= 0 && !loc.line; i--)
        loc = ad->trail.at[i]->loc;
    return loc;
}

static void note_trail(const Autodiff *ad)
{
    for (int i = ad->trail.count - 1; i >= 0; i--) {
        const Op *step = ad->trail.at[i];
        if (step->loc.line)
            diag_note(ad->diags, step->loc, step->code == OP_CALL ? "in this call" : "in the derivative taken here");
    }
}

static const char *obstacle(const Analysis *a, const Op *op)
{
    switch (op->code) {
    case OP_VAR_NEW:
    case OP_VAR_WRITE:
        return "a differentiated value is stored in a variable; pass it through 'stop_gradient' to store a constant";
    case OP_ALL_REDUCE:
        return value_is_number(op->operands.at[1], 0) ? NULL : "'all_reduce' has a derivative for sum and mean only";
    case OP_REDUCE: return op->ints.at[0] == COMBINE_PROD ? "'reduce prod' has no derivative" : NULL;
    case OP_SEND: return "'send' has no derivative";
    case OP_CALL:
        if (!op->callee->is_extern || op->callee->vjp)
            return NULL;
        return arena_printf(a->ad->arena, "a differentiated value reaches the extern '%s', which has no @derivative",
                            op->callee->name);
    default: return NULL;
    }
}

/* ---- Varied values ---- */

/* For the functions of a custom derivative, which are not analysed. */
static bool holds_where(const Func *func, Map *seen)
{
    if (func->is_extern || map_get(seen, func))
        return false;
    map_put(seen, func, func);
    FOR_EACH_NESTED_OP (op, func->body)
        if (op->code == OP_WHERE || (op->callee && holds_where(op->callee, seen)))
            return true;
    return false;
}

static void add_edge(Autodiff *ad, Summary *caller, Summary *callee)
{
    const Summary *edge[] = {caller, callee};
    if (map_get_bytes(&ad->edges, edge, sizeof edge))
        return;
    map_put_bytes(&ad->edges, edge, sizeof edge, callee);
    vec_push(ad->arena, &caller->callees, callee);
    vec_push(ad->arena, &callee->callers, caller);
}

static void analyse_call(Analysis *a, const Op *op)
{
    const Func *callee = op->callee;
    Summary *summary = NULL;
    if (callee->vjp)
        a->summary->has_where |= holds_where(callee->pullback, &(Map){.arena = a->ad->arena});
    if (!callee->vjp && op->code != OP_PULLBACK) {
        int64_t *flags = arena_array(a->ad->arena, int64_t, callee->body->args.count);
        for (int i = 0; i < callee->body->args.count; i++)
            flags[i] = is_varied(a, op->operands.at[i]) || (op->code != OP_CALL && op->ints.at[i]);
        vec_push(a->ad->arena, &a->ad->trail, op);
        summary = summarise(a->ad, callee, flags);
        a->ad->trail.count--;
        add_edge(a->ad, a->summary, summary);
    }
    for (int i = 0; i < op->results.count; i++)
        if (!summary || op->code != OP_CALL || summary->results[i])
            mark(a, op->results.at[i]);
}

static bool passes_derivatives(const Op *op)
{
    return op->code != OP_STOP_GRADIENT && op->code != OP_FLOOR && op->code != OP_CEIL && op->code != OP_ROUND &&
           (!op_has(op, IS_SERVICE) || op->code == OP_ALL_REDUCE);
}

static void analyse_op(Analysis *a, const Op *op)
{
    bool reads_varied = false;
    for (int i = 0; i < op->operands.count; i++)
        reads_varied |= is_varied(a, op->operands.at[i]);
    if (!reads_varied)
        return;

    const char *message = obstacle(a, op);
    if (message) {
        diag_error(a->ad->diags, user_location(a->ad, op), "%s", message);
        note_trail(a->ad);
    }
    a->summary->has_where |= op->code == OP_WHERE || op->code == OP_SCALE;
    if (op->callee && !message)
        analyse_call(a, op);
    else if (passes_derivatives(op))
        for (int i = 0; i < op->results.count; i++)
            mark(a, op->results.at[i]);
}

static void analyse_block(Analysis *a, const Block *block);

/* Returns whether the loop now carries more that is varied. */
static bool mark_carried(Analysis *a, const Op *loop, const Values *incoming)
{
    bool changed = false;
    for (int k = 1; k < incoming->count; k++) {
        if (is_varied(a, incoming->at[k]) && !is_varied(a, loop->results.at[k])) {
            mark(a, loop->regions[0]->args.at[k]);
            mark(a, loop->results.at[k]);
            changed = true;
        }
    }
    return changed;
}

static void analyse_regions(Analysis *a, const Op *op)
{
    if (op->code == OP_LOOP) {
        mark_carried(a, op, &op->operands);
        do
            analyse_block(a, op->regions[0]);
        while (mark_carried(a, op, &op->regions[0]->last->operands));
        return;
    }
    for (int r = 0; r < 2 && op->regions[r]; r++) {
        analyse_block(a, op->regions[r]);
        for (int k = 0; k < op->results.count; k++) {
            if (!is_varied(a, op->regions[r]->last->operands.at[k]))
                continue;
            mark(a, op->results.at[k]);
            if (op->code == OP_MAP && op->ints.at[k] > COMBINE_SUM)
                diag_error(a->ad->diags, op->loc, "'map %s' has no derivative", combiner_names[op->ints.at[k]]);
        }
    }
}

static void analyse_block(Analysis *a, const Block *block)
{
    FOR_EACH_OP (op, block) {
        if (op->regions[0])
            analyse_regions(a, op);
        else
            analyse_op(a, op);
    }
}

static Analysis analyse(Autodiff *ad, const Func *func, const int64_t *flags, Summary *summary)
{
    Analysis a = {ad, summary, {.arena = ad->arena}};
    for (int i = 0; i < func->body->args.count; i++)
        if (flags[i])
            mark(&a, func->body->args.at[i]);
    analyse_block(&a, func->body);
    return a;
}

/* Only a recursion reads a summary before it is complete, and then the readers are analysed again as it grows. */
static void update_summary(Autodiff *ad, Summary *summary)
{
    summary->is_stale = true;
    if (summary->is_open)
        return;
    summary->is_open = true;
    while (summary->is_stale) {
        summary->is_stale = false;
        Analysis a = analyse(ad, summary->func, summary->flags, summary);
        bool has_grown = false;
        for (int i = 0; i < summary->func->results.count; i++)
            if (!summary->results[i] && is_varied(&a, summary->func->body->last->operands.at[i]))
                has_grown = summary->results[i] = true;
        for (int i = 0, count = summary->callers.count; has_grown && i < count; i++)
            update_summary(ad, summary->callers.at[i]);
    }
    summary->is_open = false;
}

static Summary *summarise(Autodiff *ad, const Func *func, const int64_t *flags)
{
    int count = func->body->args.count;
    int64_t *key = arena_array(ad->arena, int64_t, count + 1);
    for (int i = 0; i < count; i++)
        key[i] = flags[i] & FLAG_VARIED;
    key[count] = (intptr_t)func;
    size_t bytes = (size_t)(count + 1) * sizeof *key;
    Summary *summary = map_get_bytes(&ad->summaries, key, bytes);
    if (summary)
        return summary;

    summary = arena_new(ad->arena, Summary);
    *summary = (Summary){func, key, .results = arena_array(ad->arena, bool, func->results.count)};
    map_put_bytes(&ad->summaries, key, bytes, summary);
    if (func->vjp || func->is_extern)
        for (int i = 0; i < func->results.count; i++)
            summary->results[i] = type_is_differentiable(func->results.at[i]);
    else
        update_summary(ad, summary);
    return summary;
}

static bool reaches_where(const Summary *summary, Map *seen)
{
    if (map_get(seen, summary))
        return false;
    map_put(seen, summary, summary);
    bool found = summary->has_where;
    for (int i = 0; i < summary->callees.count && !found; i++)
        found = reaches_where(summary->callees.at[i], seen);
    return found;
}

static const Summary *summarise_derivative(Autodiff *ad, const Op *derivative)
{
    vec_push(ad->arena, &ad->trail, derivative);
    const Summary *summary = summarise(ad, derivative->callee, derivative->ints.at);
    ad->trail.count--;
    return summary;
}

bool activity_check(Autodiff *ad, const Op *derivative)
{
    const Func *func = derivative->callee;
    if (func->is_extern && !func->vjp)
        diag_error(ad->diags, derivative->loc, "the extern '%s' has no @derivative", func->name);
    return reaches_where(summarise_derivative(ad, derivative), &(Map){.arena = ad->arena});
}

bool has_active_result(const Map *active, const Op *op)
{
    FOR_EACH (result, op->results)
        if (map_get(active, result))
            return true;
    return false;
}

static void warn_of_captures(const Autodiff *ad, const Op *call, const Map *active)
{
    for (int i = 0; i < call->operands.count; i++)
        if (call->callee->body->args.at[i]->is_capture && map_get(active, call->operands.at[i]))
            diag_warning(ad->diags, call->loc,
                         "a closure that is passed here captures a differentiated value, to which a @derivative can "
                         "give nothing; pass that as an argument, or through 'stop_gradient'");
}

Map activity_find(Autodiff *ad, const Request *request, const Func *copy)
{
    Analysis a = analyse(ad, copy, request->flags, arena_new(ad->arena, Summary));
    Liveness useful = {.live.arena = ad->arena, .within = &a.varied};
    for (int i = 0; i < copy->results.count; i++)
        if (result_flags(request)[i])
            liveness_add_value(&useful, copy->body->last->operands.at[i]);
    liveness_solve(&useful);
    FOR_EACH_NESTED_OP (op, copy->body)
        if (op->code == OP_CALL && op->callee->vjp && has_active_result(&useful.live, op))
            warn_of_captures(ad, op, &useful.live);
    return useful.live;
}

/* ---- The pass, which runs before any optimisation so that none changes which programs are legal ---- */

static void check_derivative(Autodiff *ad, const Op *op)
{
    activity_check(ad, op);
    const Summary *summary = summarise_derivative(ad, op);
    const int64_t *counts = op->ints.at + op->callee->body->args.count;
    bool depends = false;
    for (int i = 0; i < op->callee->results.count; i++)
        depends |= counts[i] && summary->results[i];
    if (!depends && op->loc.line)
        diag_warning(ad->diags, op->loc, "the result does not depend on the argument, so its derivative is zero");
}

void pass_check_activity(PassContext *context)
{
    Module *module = context->module;
    Autodiff ad = {module, context->diags, context->scratch, .summaries.arena = context->scratch,
                   .edges.arena = context->scratch};
    FOR_EACH (func, module->funcs) {
        if (func->is_differentiable)
            activity_check(&ad, whole_derivative(&ad, func));
        FOR_EACH_NESTED_OP (op, func->body)
            if (op->code == OP_VJP || op->code == OP_JVP)
                check_derivative(&ad, op);
    }
}
