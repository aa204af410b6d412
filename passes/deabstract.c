/* Inlines calls, within a budget that keeps code size linear. The front end has already resolved closures and generics
 * and flattened structs and tuples, so what is left afterwards is plain tensor code.
 *
 * Choices are made callees first, on the size that each function would have. Inlining then works callers first, in the
 * functions that remain, so that no op is copied more often than it appears in the output. */
#include "ir/labels.h"
#include "passes/passes.h"
#include "passes/rewrite.h"
#include "passes/split.h"

enum {
    TINY = 24,    /* ops; no dearer than the call */
    GROWTH = 200, /* the ops that all the copies of one function may add */
    GROWTH_WITH_O = 1200,
};

/* Autodiff must still find these calls; and a checkpoint's second run must not be merged with its first. */
static bool must_stay(const Func *func)
{
    return func->is_extern || func->is_recursive || func->vjp || func->is_checkpoint || func->device != HOST;
}

static int64_t inlined_size(const Func *func, const Map *chosen, const Map *sizes)
{
    int64_t size = 0;
    FOR_EACH_NESTED_OP (op, func->body)
        size += op->code == OP_CALL && map_get(chosen, op->callee) ? map_get_int(sizes, op->callee) : 1;
    return size;
}

/* A function that would be split again keeps its calls of large ones. */
static void keep_large_callees(const Func *func, Map *chosen, const Map *sizes)
{
    FOR_EACH_NESTED_OP (op, func->body)
        if (op->code == OP_CALL && op->callee->loc.line && map_get_int(sizes, op->callee) > PIECE_OPS / 2)
            map_put(chosen, op->callee, NULL);
}

static Map choose_functions(const PassContext *context)
{
    const Module *module = context->module;
    Map calls = {.arena = context->scratch}, sizes = calls, chosen = calls;
    for (int i = 0; i < module->funcs.count; i++)
        FOR_EACH_NESTED_OP (op, module->funcs.at[i]->body)
            if (op->code == OP_CALL)
                map_put_int(&calls, op->callee, map_get_int(&calls, op->callee) + 1);

    FOR_EACH (func, module->funcs) {
        if (inlined_size(func, &chosen, &sizes) > MOST_FUNCTION_OPS)
            keep_large_callees(func, &chosen, &sizes);
        int64_t size = inlined_size(func, &chosen, &sizes);
        map_put_int(&sizes, func, size);

        int64_t growth = size * (map_get_int(&calls, func) - 1);
        bool is_standard = !func->loc.line; /* its ops need the caller's location */
        bool is_cheap = size <= TINY || growth <= (context->optimise ? GROWTH_WITH_O : GROWTH);
        bool shows_calls = context->debug && !context->optimise;
        if (!must_stay(func) && (is_standard || (is_cheap && !shows_calls)))
            map_put(&chosen, func, func);
    }
    return chosen;
}

static void inline_call(Module *module, Op *call, Map *replaced)
{
    Arena arena = {0};
    Map copies = {.arena = &arena};
    const Block *body = call->callee->body;
    for (int i = 0; i < body->args.count; i++) {
        map_put(&copies, body->args.at[i], call->operands.at[i]);
        value_add_labels(module, replacement(replaced, call->operands.at[i]), body->args.at[i]->labels, "");
    }
    Builder b = builder_after(module, call);
    b.in_derivative &= !call->callee->loc.line; /* what the user wrote may not be reordered, even in a pullback */
    Values results = build_inline(&b, body, &copies);
    for (int i = 0; i < results.count; i++)
        value_add_labels(module, results.at[i], call->results.at[i]->labels, "");
    replace_op(replaced, call, results.at);
    arena_free(&arena);
}

static void inline_calls(Module *module, Block *block, const Map *chosen, Map *replaced)
{
    for (Op *op = block->first; op; op = op->next) {
        while (op->code == OP_CALL && map_get(chosen, op->callee)) {
            const Op *previous = op->prev;
            inline_call(module, op, replaced);
            op = previous ? previous->next : block->first;
        }
        for (int r = 0; r < 2 && op->regions[r]; r++)
            inline_calls(module, op->regions[r], chosen, replaced);
    }
}

static void inline_from(const PassContext *context, Func *func, const Map *chosen, Map *done)
{
    if (!func || map_get(done, func))
        return;
    map_put(done, func, func);
    Map replaced = {.arena = context->scratch};
    inline_calls(context->module, func->body, chosen, &replaced);
    replace_in_block(&replaced, func->body);

    inline_from(context, func->vjp, chosen, done);
    inline_from(context, func->pullback, chosen, done);
    FOR_EACH_NESTED_OP (op, func->body)
        inline_from(context, op->callee, chosen, done);
}

void pass_deabstract(PassContext *context)
{
    Module *module = context->module;
    module_prune(module);
    module_summarise(module);
    Map chosen = choose_functions(context), done = {.arena = context->scratch};
    for (int i = 0; i < module->funcs.count; i++)
        if (module_keeps(module, module->funcs.at[i]))
            inline_from(context, module->funcs.at[i], &chosen, &done);

    /* A callee's checks can now be decided, and what a failing one protects is not even well typed. */
    module_prune(module);
    pass_simplify(context);
    split_large_functions(module);
}
