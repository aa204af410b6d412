/* Modules, their functions, and the call graph. */
#include "ir/ir.h"

#include <string.h>

Module *module_new(void)
{
    Arena arena = {0};
    Module *module = arena_new(&arena, Module);
    module->arena = arena;
    module->types = module->constants = module->func_names = module->name_counts = (Map){.arena = &module->arena};
    return module;
}

void module_free(Module *module)
{
    Arena arena = module->arena;
    arena_free(&arena);
}

Func *func_new(Module *module, const char *name, Loc loc)
{
    Arena *arena = &module->arena;
    Func *func = arena_new(arena, Func);
    func->name = arena_strndup(arena, name, strlen(name));
    const Func *first = module_find_func(module, name);
    while (module_find_func(module, func->name)) {
        int64_t number = map_get_int(&module->name_counts, first) + 1;
        map_put_int(&module->name_counts, first, number);
        func->name = arena_printf(arena, "%s.%lld", name, (long long)number);
    }
    func->loc = loc;
    func->device = HOST;
    func->body = arena_new(arena, Block);
    func->body->func = func;
    map_put_string(&module->func_names, func->name, func);
    vec_push(arena, &module->funcs, func);
    return func;
}

Func *module_find_func(const Module *module, const char *name)
{
    return map_get_string(&module->func_names, name);
}

bool func_is_root(const Module *module, const Func *func)
{
    return func == module->main || func == module->init || func->is_exported;
}

/* ---- The call graph ---- */

static void reach(Map *reached, Func *func)
{
    if (!func || map_get(reached, func))
        return;
    map_put(reached, func, func);
    reach(reached, func->copy_of);
    reach(reached, func->vjp);
    reach(reached, func->pullback);
    FOR_EACH_NESTED_OP (op, func->body)
        reach(reached, op->callee);
}

bool module_keeps(const Module *module, const Func *func)
{
    return func_is_root(module, func) || func->is_differentiable || (!module->main && !module->has_exports);
}

void module_prune(Module *module)
{
    for (int i = 0; i < module->funcs.count; i++)
        module->has_exports |= module->funcs.at[i]->is_exported;
    Arena arena = {0};
    Map reached = {.arena = &arena};
    for (int i = 0; i < module->funcs.count; i++)
        if (module_keeps(module, module->funcs.at[i]))
            reach(&reached, module->funcs.at[i]);

    int kept = 0;
    FOR_EACH (func, module->funcs) {
        if (map_get(&reached, func))
            module->funcs.at[kept++] = func;
        else
            map_put_string(&module->func_names, func->name, NULL);
    }
    module->funcs.count = kept;
    arena_free(&arena);
}

/* Tarjan's strongly connected components, which come out callees first. */
typedef struct {
    Arena arena;
    Map numbers; /* in order of discovery, and PLACED afterwards */
    Vec(Func *) stack, order;
} Components;

#define PLACED INT64_MAX

static int64_t find_components(Components *c, Func *func)
{
    int64_t number = map_get_int(&c->numbers, func);
    if (number)
        return number;
    number = c->numbers.count + 1;
    map_put_int(&c->numbers, func, number);
    int depth = c->stack.count;
    vec_push(&c->arena, &c->stack, func);

    int64_t lowest = PLACED;
    FOR_EACH_NESTED_OP (op, func->body) {
        int64_t reached = op->callee ? find_components(c, op->callee) : PLACED;
        lowest = reached < lowest ? reached : lowest;
    }
    func->is_recursive = lowest <= number;
    if (lowest < number)
        return lowest;
    /* In order of discovery, so that ordering them again changes nothing. */
    for (int i = depth; i < c->stack.count; i++) {
        map_put_int(&c->numbers, c->stack.at[i], PLACED);
        vec_push(&c->arena, &c->order, c->stack.at[i]);
    }
    c->stack.count = depth;
    return PLACED;
}

/* Those of the op alone, without its regions. */
static uint32_t own_effects(const Op *op)
{
    if (op->callee)
        return op->code == OP_CALL ? op->callee->effects : op->callee->derivative_effects;
    if (op->code == OP_DIV || op->code == OP_MOD || op->code == OP_POW) {
        const Value *right = op->operands.at[1];
        if (dtype_is_float(right->type->dtype))
            return 0;
        bool safe = value_is_constant(right) && (op->code == OP_POW ? right->constant.i >= 0 : right->constant.i != 0);
        /* One that is sure to fail stays, even where a rule such as x * 0 = 0 has no more use for it. */
        return safe ? 0 : MAY_FAIL | (value_is_constant(right) ? FX_PINNED : 0);
    }
    return op_info[op->code].traits & FX_ALL;
}

uint32_t op_effects(const Op *op)
{
    uint32_t effects = own_effects(op);
    for (int r = 0; r < 2 && op->regions[r]; r++)
        FOR_EACH_NESTED_OP (inner, op->regions[r])
            effects |= own_effects(inner);
    return effects;
}

static bool update_effects(Func *func)
{
    uint32_t effects = (func->is_extern && !func->is_pure ? FX_UNKNOWN : 0) | (func->is_recursive ? MAY_FAIL : 0);
    effects |= func->device == HOST ? 0 : FX_TRANSFERS; /* its launches share their queue */
    uint32_t derivative = func->vjp ? func->vjp->derivative_effects | func->pullback->derivative_effects : 0;
    bool reaches = func->vjp && func->loc.line;
    FOR_EACH_NESTED_OP (op, func->body) {
        reaches |= op->callee && op->callee->reaches_users_pullback;
        effects |= own_effects(op);
        derivative |= op->callee ? op->callee->derivative_effects : 0;
    }
    derivative |= effects;
    bool changed =
        effects != func->effects || derivative != func->derivative_effects || reaches != func->reaches_users_pullback;
    func->reaches_users_pullback = reaches;
    func->effects = effects;
    func->derivative_effects = derivative;
    return changed;
}

void module_summarise(Module *module)
{
    Components c = {0};
    c.numbers.arena = &c.arena;
    for (int i = 0; i < module->funcs.count; i++)
        find_components(&c, module->funcs.at[i]);
    module->funcs.count = 0;
    for (int i = 0; i < c.order.count; i++) {
        c.order.at[i]->effects = c.order.at[i]->derivative_effects = 0;
        c.order.at[i]->reaches_users_pullback = false;
        vec_push(&module->arena, &module->funcs, c.order.at[i]);
    }
    arena_free(&c.arena);

    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < module->funcs.count; i++)
            changed |= update_effects(module->funcs.at[i]);
    }
}
