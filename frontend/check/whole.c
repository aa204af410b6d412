/* What needs the whole call graph: which custom derivatives are used, where effects are forbidden, and whether a
 * function reaches its own derivative. */
#include "frontend/check/checker.h"

/* ---- Custom derivatives ---- */

static void add_within(Checker *c, Func *func, int order);

/* jvp counts twice, because it differentiates the pullback. */
void add_custom_derivatives(Checker *c, const Op *call, int order)
{
    add_within(c, call->callee, order + (call->code == OP_JVP ? 2 : call->code != OP_CALL));
}

/* A pullback may call its function with other types or known values without end, so a custom derivative is built only
 * while `order` says that something will differentiate it. */
static void add_within(Checker *c, Func *func, int order)
{
    if (!func || order > 2 * MAX_DERIVATIVE_ORDER || map_get_int(&c->orders, func) > order)
        return;
    map_put_int(&c->orders, func, order + 1);
    Instance *instance = map_get(&c->instance_of, func);
    bool is_custom =
        order > 0 && instance && (instance->frame || func->is_extern) && instance->call.callee->callable->derivative;
    if (is_custom && !func->vjp)
        attempt(c, add_custom_derivative, instance);
    if (is_custom) {
        add_within(c, func->vjp, order - 1);
        add_within(c, func->pullback, order - 1);
        order = 0;
    }
    FOR_EACH_NESTED_OP (op, func->body)
        add_custom_derivatives(c, op, order);
}

/* ---- Effects ---- */

static const char *effect_text(uint32_t effects)
{
    static const struct {
        uint32_t traits;
        const char *text;
    } texts[] = {{FX_OUTPUT, "prints"},
                 {FX_FILES, "uses a file"},
                 {FX_UNKNOWN, "calls an extern that is not @pure"},
                 {FX_COLLECTIVES, "talks to other replicas"},
                 {FX_CLOCK, "reads the clock"},
                 {FX_RANDOM, "draws random numbers without a 'key:'"}};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        if (effects & texts[i].traits)
            return texts[i].text;
    return "uses a variable or a top-level var";
}

static const Op *first_effect(const Block *block, uint32_t forbidden)
{
    FOR_EACH_NESTED_OP (op, block)
        if (!op->regions[0] && op_effects(op) & forbidden)
            return op;
    return NULL;
}

static void forbid_effects(Checker *c, const Block *block, uint32_t allowed, const char *rule, const Frame *frame)
{
    enum { MOST_NOTES = 8 };
    uint32_t forbidden = FX_ALL & ~(MAY_FAIL | FX_PINNED | allowed);
    const Op *op = first_effect(block, forbidden);
    if (!op)
        return;
    uint32_t effects = op_effects(op) & forbidden;
    Loc last = op->loc.line ? op->loc : *frame->call;
    diag_error(c->diags, last, "%s, but this %s", rule, effect_text(effects));
    for (int notes = 0; notes < MOST_NOTES && op->callee && (op = first_effect(op->callee->body, effects)); notes++) {
        if (op->loc.line && (op->loc.line != last.line || op->loc.file != last.file))
            diag_note(c->diags, op->loc, "the effect comes from here");
        last = op->loc;
    }
    note_calls(c, frame);
}

/* ---- Derivatives of derivatives ---- */

/* How deeply derivatives nest below a function. Around a cycle it stays finite, and `reaches` finds the fault. */
static int64_t derivative_depth(Func *func, Map *depths)
{
    if (!func || map_get_int(depths, func))
        return func ? map_get_int(depths, func) - 1 : 0;
    map_put_int(depths, func, 1);
    int64_t deepest = 0;
    FOR_EACH_NESTED_OP (op, func->body) {
        int64_t depth = op->callee ? derivative_depth(op->callee, depths) + (op->code != OP_CALL) : 0;
        deepest = depth > deepest ? depth : deepest;
    }
    map_put_int(depths, func, deepest + 1);
    return deepest;
}

static bool reaches(const Func *from, const Func *target, Map *seen)
{
    if (!from || from == target || map_get(seen, from))
        return from == target;
    map_put(seen, from, from);
    if (reaches(from->vjp, target, seen) || reaches(from->pullback, target, seen))
        return true;
    FOR_EACH_NESTED_OP (op, from->body)
        if (reaches(op->callee, target, seen))
            return true;
    return false;
}

/* The user's function that takes this derivative; inside a pullback, which has none, the one that it is taken of. */
static const char *name_in_cycle(const Checker *c, const Site *site)
{
    for (const Frame *frame = site->frame; frame; frame = frame->caller)
        if (frame->callable && frame->callable->decl && !frame->unit->is_std)
            return frame->callable->name;
    const Val *taken = ((const Instance *)map_get(&c->instance_of, site->op->callee))->call.callee;
    return taken->kind == VAL_FUNCTION ? taken->callable->name : site->op->block->func->name;
}

static void check_derivative(Checker *c, const Site *site, Map *depths)
{
    if (reaches(site->op->callee, site->op->block->func, &(Map){.arena = c->arena}))
        diag_error(c->diags, *site->loc, "'%s' reaches its own derivative, so it would need derivatives of every order",
                   name_in_cycle(c, site));
    else if (derivative_depth(site->op->callee, depths) == MAX_DERIVATIVE_ORDER)
        diag_error(c->diags, *site->loc, "derivatives are nested more than %d deep", MAX_DERIVATIVE_ORDER);
    else
        return;
    note_calls(c, site->frame);
}

void check_whole_program(Checker *c)
{
    Module *module = c->module;
    for (int i = 0, count = module->funcs.count; i < count; i++) {
        Func *func = module->funcs.at[i];
        add_within(c, func, func->is_differentiable);
    }
    if (c->has_failed)
        return;

    module_summarise(module);
    Map depths = {.arena = c->arena};
    for (int i = 0; i < c->sites.count; i++) {
        const Site *site = &c->sites.at[i];
        if (site->op->code == OP_MAP)
            forbid_effects(c, site->op->regions[0], 0, "the body of a comprehension can have no effects", site->frame);
        else
            check_derivative(c, site, &depths);
    }
    FOR_EACH (instance, c->all_instances) {
        if (instance->func->is_checkpoint)
            forbid_effects(c, instance->func->body, FX_RANDOM,
                           "a @checkpoint function runs twice, and can have no effect other than random numbers",
                           instance->frame);
    }
}
