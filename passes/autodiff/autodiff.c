/* The autodiff pass: replaces `vjp`, `pullback` and `jvp` ops by calls of generated functions. It works in rounds,
 * innermost derivatives first, and tidies up between them. Generated code is ordinary IR, so the next round can
 * differentiate it again. */
#include "passes/autodiff/autodiff.h"

#include "passes/rewrite.h"

/* Each order may multiply the code by about four, so none is begun on a module that has grown too much. */
enum { MOST_ORDER = 16, MOST_OPS = 1 << 18, MOST_GROWTH = 64 };

/* ---- The memo ---- */

static size_t make_key(const Autodiff *ad, const Request *request, Opcode kind, int64_t **key)
{
    int count = request->flags ? request->func->body->args.count + request->func->results.count : 0;
    *key = arena_array(ad->arena, int64_t, count + 2);
    for (int i = 0; i < count; i++)
        (*key)[i] = request->flags[i];
    (*key)[count] = (intptr_t)request->func;
    (*key)[count + 1] = (int64_t)kind << 2 | request->is_masked << 1 | request->is_root;
    return (size_t)(count + 2) * sizeof **key;
}

void *variant_find(const Autodiff *ad, const Request *request, Opcode kind)
{
    int64_t *key;
    size_t bytes = make_key(ad, request, kind, &key);
    return map_get_bytes(&ad->variants, key, bytes);
}

void variant_remember(Autodiff *ad, const Request *request, Opcode kind, void *variant)
{
    int64_t *key;
    size_t bytes = make_key(ad, request, kind, &key);
    map_put_bytes(&ad->variants, key, bytes, variant);
}

/* ---- One derivative ---- */

const Op *whole_derivative(const Autodiff *ad, Func *func)
{
    Op *op = op_new(ad->module, OP_VJP, func->loc);
    op->callee = func;
    for (int i = 0; i < func->body->args.count; i++)
        op_add_int(ad->module, op, type_is_differentiable(func->body->args.at[i]->type));
    for (int i = 0; i < func->results.count; i++)
        op_add_int(ad->module, op, type_is_differentiable(func->results.at[i]));
    return op;
}

/* Custom derivatives and checkpoints take effect at a call, so the derivative of such a function needs a caller. */
static Func *caller_of(Autodiff *ad, Func *func)
{
    Module *module = ad->module;
    Request request = {.func = func};
    Func *caller = variant_find(ad, &request, OP_YIELD);
    if (caller)
        return caller;
    caller = func_new(module, func->name, func->loc);
    for (int i = 0; i < func->body->args.count; i++)
        block_add_arg(module, caller->body, func->body->args.at[i]->type);
    for (int i = 0; i < func->results.count; i++)
        vec_push(&module->arena, &caller->results, func->results.at[i]);
    Builder b = builder_at_end(module, caller->body, func->loc);
    const Op *call = build_call(&b, func, caller->body->args.at, caller->body->args.count);
    build_yield(&b, call->results.at, call->results.count);
    variant_remember(ad, &request, OP_YIELD, caller);
    return caller;
}

/* The function that does the op's work, or NULL after an error. */
static Func *generate(Autodiff *ad, const Op *op)
{
    bool is_masked = activity_check(ad, op);
    if (diag_error_count(ad->diags))
        return NULL;
    Func *func = op->callee->vjp || op->callee->is_checkpoint ? caller_of(ad, op->callee) : op->callee;
    Request request = {func, op->ints.at, is_masked, true};
    if (op->code == OP_JVP)
        return generate_jvp(ad, &request);
    const Reverse *reverse = generate_reverse(ad, &request);
    return op->code == OP_VJP ? reverse->vjp : reverse->pullback;
}

/* ---- Rounds ---- */

static bool takes_derivative(const Op *op)
{
    return op->callee && op->code != OP_CALL;
}

/* The functions that take a derivative, or call one that does. A custom derivative hides its function's body. */
static Map find_unready(const Autodiff *ad)
{
    Map unready = {.arena = ad->arena};
    for (uint32_t known = UINT32_MAX; known != unready.count;) {
        known = unready.count;
        FOR_EACH (func, ad->module->funcs)
            FOR_EACH_NESTED_OP (op, func->body)
                if (!func->vjp && op->callee && (takes_derivative(op) || map_get(&unready, op->callee)))
                    map_put(&unready, func, func);
    }
    return unready;
}

static const Op *find_derivative(const Module *module)
{
    for (int i = 0; i < module->funcs.count; i++)
        FOR_EACH_NESTED_OP (op, module->funcs.at[i]->body)
            if (takes_derivative(op))
                return op;
    return NULL;
}

static void run_round(const PassContext *context)
{
    Arena arena = {0};
    Module *module = context->module;
    module_summarise(module);
    Autodiff ad = {module, context->diags, &arena, .check_derivatives = context->check_derivatives};
    ad.summaries = ad.edges = ad.variants = ad.slicers = ad.originals = ad.copy_counts = (Map){.arena = &arena};
    Map unready = find_unready(&ad);

    /* Copies of custom derivatives join the module as it goes, and their ops pair up with those of the originals. */
    FOR_EACH (func, module->funcs) {
        if (func->is_differentiable && !map_get(&unready, func)) {
            generate(&ad, whole_derivative(&ad, func));
            func->is_differentiable = false;
        }
        FOR_EACH_NESTED_OP (op, func->body) {
            Func *callee = takes_derivative(op) && !map_get(&unready, op->callee) ? generate(&ad, op) : NULL;
            if (callee) {
                op->code = OP_CALL;
                op->callee = callee;
                op->ints.count = 0;
            }
        }
    }
    arena_free(&arena);
}

static void finish(const PassContext *context)
{
    Module *module = context->module;
    FOR_EACH (func, module->funcs) {
        func->vjp = func->pullback = NULL;
        Map replaced = {.arena = context->scratch};
        Vec(Op *) stops = {0};
        FOR_EACH_NESTED_OP (op, func->body)
            if (op->code == OP_STOP_GRADIENT)
                vec_push(context->scratch, &stops, op);
        for (int k = 0; k < stops.count; k++)
            replace_op(&replaced, stops.at[k], stops.at[k]->operands.at);
        replace_in_block(&replaced, func->body);
    }
    module->stage = STAGE_FLAT;
    module_summarise(module);
}

static bool has_work(const Module *module)
{
    for (int i = 0; i < module->funcs.count; i++)
        if (module->funcs.at[i]->is_differentiable)
            return true;
    return find_derivative(module);
}

static int64_t count_ops(const Module *module)
{
    int64_t count = 0;
    for (int i = 0; i < module->funcs.count; i++)
        count += block_op_count(module->funcs.at[i]->body);
    return count;
}

void pass_autodiff(PassContext *context)
{
    Module *module = context->module;
    int64_t most_ops = MOST_OPS + MOST_GROWTH * count_ops(module);
    for (int order = 0; has_work(module); order++) {
        if (order == MOST_ORDER) {
            diag_error(context->diags, find_derivative(module)->loc, "derivatives are nested more than %d deep",
                       MOST_ORDER);
            return;
        }
        if (count_ops(module) > most_ops && find_derivative(module)) {
            diag_error(context->diags, find_derivative(module)->loc,
                       "these nested derivatives make too much code: over %d ops, and %d times the program's own",
                       MOST_OPS, MOST_GROWTH);
            return;
        }
        if (order > 0)
            pass_deabstract(context);
        if (order > 0 && context->optimise && !module->is_lowered)
            pass_scalarise(context);
        run_round(context);
        if (diag_error_count(context->diags))
            return;
    }
    finish(context);
}
