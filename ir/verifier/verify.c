/* The rules that span ops: links, dominance, terminators, stages, effects, transfers and debug variables. */
#include "ir/labels.h"
#include "ir/print.h"
#include "ir/syntax.h"
#include "ir/verifier/verifier.h"

#include <inttypes.h>

void verifier_report(Verifier *v, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *message = arena_vprintf(&v->arena, format, args);
    va_end(args);

    Loc loc = v->op && v->op->loc.line ? v->op->loc : v->func->loc;
    if (v->op)
        diag_error(v->diags, loc, "'%s' in @%s: %s", op_info[v->op->code].name, v->func->name, message);
    else
        diag_error(v->diags, loc, "@%s: %s", v->func->name, message);
}

void verifier_abandon(Verifier *v)
{
    longjmp(v->abandon, 1);
}

static bool is_in_module(const Verifier *v, const Func *func)
{
    return !func || module_find_func(v->module, func->name) == func;
}

/* ---- Effects in maps ---- */

/* A map that the host runs may move its data to a device. */
enum { BARRED_IN_MAPS = FX_ALL & ~(MAY_FAIL | FX_PINNED | FX_TRANSFERS) };

/* Looks at each function once for the whole module, since any effect that it finds is a fault. */
static const Func *find_effect(Verifier *v, const Func *callee)
{
    Vec(const Func *) pending = {0};
    vec_push(&v->arena, &pending, callee);
    while (pending.count > 0) {
        const Func *func = pending.at[--pending.count];
        if (map_get(&v->effect_free, func))
            continue;
        map_put(&v->effect_free, func, func);
        if (func->is_extern && !func->is_pure)
            return func;
        FOR_EACH_NESTED_OP (op, func->body) {
            if (op_has(op, BARRED_IN_MAPS))
                return func;
            if (op->callee)
                vec_push(&v->arena, &pending, op->callee);
        }
    }
    return NULL;
}

static void verify_inside_map(Verifier *v)
{
    REQUIRE(v, !op_has(v->op, BARRED_IN_MAPS), "an op with effects cannot stand in a map");
    const Func *culprit = v->op->callee ? find_effect(v, v->op->callee) : NULL;
    REQUIRE(v, !culprit, "a map cannot run @%s, which has effects", culprit->name);
}

/* ---- Stages ---- */

static void verify_stage(Verifier *v)
{
    const Op *op = v->op;
    Stage stage = v->module->stage;
    bool is_gone =
        (op_has(op, IS_DERIVATIVE) && stage >= STAGE_FLAT) || (op->code == OP_ON && stage >= STAGE_PARTITIONED);
    REQUIRE(v, !is_gone, "this op is not allowed at stage '%s'", stage_names[stage]);
    REQUIRE(v, !op_has(op, IS_OWNERSHIP) || v->module->is_owned, "this op is allowed only in an owned module");
    REQUIRE(v, !op_has(op, IS_DERIVATIVE) || !v->module->is_owned, "this op is not allowed in an owned module");
}

static const Op *find_transfer(const Verifier *v, const Op *op)
{
    return map_get_bytes(&v->transfers, op->ints.at, sizeof *op->ints.at);
}

static void verify_transfer(Verifier *v)
{
    const Op *op = v->op, *earlier = find_transfer(v, op);
    int64_t id = op->ints.at[0];
    map_put_bytes(&v->transfers, &id, sizeof id, op);
    if (op->code == OP_SEND) {
        REQUIRE(v, !earlier, "another send has the id %" PRId64, id);
        return;
    }
    REQUIRE(v, !earlier || earlier->code == OP_SEND, "another recv has the id %" PRId64, id);
    REQUIRE(v, earlier && earlier->block == op->block, "no earlier send in this block has the id %" PRId64, id);
    REQUIRE(v, earlier->ints.at[1] == op->ints.at[1], "its send names device %" PRId64, earlier->ints.at[1]);
    const Type *sent = earlier->operands.at[0]->type, *received = op->results.at[0]->type;
    REQUIRE(v, types_compatible(sent, received), "it receives %s, but %s is sent", type_text(&v->arena, received),
            type_text(&v->arena, sent));
}

static void verify_debug(Verifier *v)
{
    const char *key = debug_variable_key(&v->arena, v->op);
    const Op *first = map_get_string(&v->debug_types, key);
    if (!first) {
        map_put_string(&v->debug_types, key, v->op);
        return;
    }
    const Type *now = v->op->operands.at[0]->type, *before = first->operands.at[0]->type;
    REQUIRE(v, types_alike(now, before), "the variable '%s' is %s here, and was %s", v->op->text,
            type_text(&v->arena, now), type_text(&v->arena, before));
}

/* ---- Blocks ---- */

static void set_visible(Verifier *v, const Values *values, bool visible)
{
    for (int i = 0; i < values->count; i++)
        map_put_int(&v->visible, values->at[i], visible);
}

static void verify_links(Verifier *v, const Block *block)
{
    const Op *op = v->op;
    bool is_linked = op->block == block && (op->prev ? op->prev->next : block->first) == op &&
                     (op->next ? op->next->prev : block->last) == op;
    REQUIRE(v, is_linked, "it is wrongly linked into its block");
    for (int i = 0; i < op->results.count; i++) {
        const Value *result = op->results.at[i];
        bool knows_op = result->type && result->kind == VALUE_RESULT && result->op == op && result->index == i;
        REQUIRE(v, knows_op, "result %d is wrongly linked", i);
    }
    for (int r = 0; r < 2; r++)
        REQUIRE(v, !op->regions[r] || op->regions[r]->parent == op, "region %d is wrongly linked", r);
    REQUIRE(v, is_in_module(v, op->callee), "its callee @%s is not in the module", op->callee->name);
}

static void verify_block(Verifier *v, const Block *block);

static void verify_regions(Verifier *v, const Op *op)
{
    bool was_reached = v->is_reached;
    v->map_depth += op->code == OP_MAP;
    for (int r = 0; r < 2 && op->regions[r]; r++) {
        v->is_reached = false;
        verify_block(v, op->regions[r]);
        v->op = op;
    }
    v->map_depth -= op->code == OP_MAP;
    v->is_reached = was_reached;
}

static void verify_in_place(Verifier *v, const Block *block, const Op *op)
{
    v->op = op;
    verify_links(v, block);
    for (int i = 0; i < op->operands.count; i++) {
        const Value *value = op->operands.at[i];
        REQUIRE(v, value, "operand %d is missing", i);
        REQUIRE(v, value_is_constant(value) || map_get_int(&v->visible, value),
                "operand %d is used where its definition does not dominate", i);
    }
    REQUIRE(v, op->code != OP_YIELD || !op->next, "it must be the last op of its block");
    verify_regions(v, op);
    verify_op(v);
    verify_stage(v);
    if (v->map_depth > 0)
        verify_inside_map(v);
    if (op_has(op, FX_TRANSFERS) && v->module->stage >= STAGE_PARTITIONED)
        verify_transfer(v);
    if (op->code == OP_DEBUG)
        verify_debug(v);
    if (op_has(op, MAY_FAIL | HAS_CALLEE | HAS_REGIONS))
        v->is_reached = false;
    set_visible(v, &op->results, true);
}

static void verify_block(Verifier *v, const Block *block)
{
    const char *what = block->parent ? "a region" : "the body";
    REQUIRE(v, block->func == v->func, "%s belongs to another function", what);
    REQUIRE(v, block->first, "%s is empty", what);
    REQUIRE(v, block->last->code == OP_YIELD, "%s does not end in '%s'", what, block->parent ? "yield" : "return");
    for (int i = 0; i < block->args.count; i++) {
        const Value *arg = block->args.at[i];
        REQUIRE(v, arg->kind == VALUE_ARGUMENT && arg->block == block && arg->index == i,
                "argument %d of %s is wrongly linked", i, what);
        REQUIRE(v, !arg->borrowed || (!block->parent && v->module->is_owned),
                "only a parameter in an owned module can be borrowed");
    }

    set_visible(v, &block->args, true);
    FOR_EACH_OP (op, block)
        verify_in_place(v, block, op);
    set_visible(v, &block->args, false);
    FOR_EACH_OP (op, block) {
        set_visible(v, &op->results, false);
        v->op = op;
        if (op->code == OP_SEND && v->module->stage >= STAGE_PARTITIONED)
            REQUIRE(v, find_transfer(v, op) != op, "no recv has the id %" PRId64, op->ints.at[0]);
    }
}

/* ---- Functions ---- */

static void verify_extern(Verifier *v)
{
    const Func *func = v->func;
    REQUIRE(v, !func->body->first, "an extern has no body");
    bool is_scalar = func->results.count == 0 || (func->results.count == 1 && type_is_scalar(func->results.at[0]));
    for (int i = 0; i < func->body->args.count; i++)
        is_scalar = is_scalar && type_is_scalar(func->body->args.at[i]->type);
    REQUIRE(v, is_scalar, "an extern takes scalars, and gives at most one");
}

static Types parameter_types(Verifier *v, const Func *func)
{
    Types types = {0};
    for (int i = 0; i < func->body->args.count; i++)
        vec_push(&v->arena, &types, func->body->args.at[i]->type);
    return types;
}

static Types result_types(Verifier *v, const Func *func)
{
    Types types = {0};
    for (int i = 0; i < func->results.count; i++)
        vec_push(&v->arena, &types, func->results.at[i]);
    return types;
}

static void add_tangents(Verifier *v, Types *tangents, Types types)
{
    for (int i = 0; i < types.count; i++) {
        if (type_is_differentiable(types.at[i]))
            vec_push(&v->arena, tangents, types.at[i]);
    }
}

static bool all_alike(Types a, Types b)
{
    for (int i = 0; i < a.count && i < b.count; i++) {
        if (!types_alike(a.at[i], b.at[i]))
            return false;
    }
    return a.count == b.count;
}

static bool has_signature(Verifier *v, const Func *func, Types parameters, Types results)
{
    return all_alike(parameter_types(v, func), parameters) && all_alike(result_types(v, func), results);
}

static void verify_custom_derivative(Verifier *v)
{
    const Func *func = v->func;
    REQUIRE(v, func->vjp && func->pullback, "a custom derivative needs both a vjp and a pullback");

    Types parameters = parameter_types(v, func), results = result_types(v, func), taken = {0}, given = {0};
    vec_push(&v->arena, &taken, type_record(v->module));
    add_tangents(v, &taken, results);
    add_tangents(v, &given, parameters);
    vec_push(&v->arena, &results, type_record(v->module));
    REQUIRE(v, has_signature(v, func->vjp, parameters, results),
            "its vjp @%s must take its parameters, and give its results and a record", func->vjp->name);
    REQUIRE(v, has_signature(v, func->pullback, taken, given),
            "its pullback @%s must take a record and its results' tangents, and give its parameters'",
            func->pullback->name);
}

static void verify_signature(Verifier *v)
{
    const Func *func = v->func;
    const Module *module = v->module;
    bool is_linked = is_in_module(v, func) && is_in_module(v, func->vjp) && is_in_module(v, func->pullback) &&
                     is_in_module(v, func->copy_of);
    REQUIRE(v, is_linked, "it, or a function that it names, is not in the module");
    if (func == module->main || func == module->init)
        REQUIRE(v, !func->is_extern && func->body->args.count == 0 && func->results.count == 0,
                "main and init have a body, and no parameters or results");
    if (func->vjp || func->pullback)
        REQUIRE(v, module->stage < STAGE_FLAT, "custom derivatives are not allowed at stage '%s'",
                stage_names[module->stage]);
    if (func->vjp || func->pullback)
        verify_custom_derivative(v);
    if (func->is_extern)
        verify_extern(v);
}

static void verify_structure(Verifier *v)
{
    verify_signature(v);
    if (!v->func->is_extern)
        verify_block(v, v->func->body);
}

/* These rules look into callees, so they wait until every function has the right structure. */
static void verify_placement_and_ownership(Verifier *v)
{
    if (v->func->is_extern)
        return;
    if (v->module->stage >= STAGE_PARTITIONED)
        verify_devices(v);
    if (v->module->is_owned)
        verify_ownership(v);
}

static bool attempt(Verifier *v, void (*rules)(Verifier *))
{
    if (setjmp(v->abandon))
        return false;
    rules(v);
    return true;
}

static bool verify_each_func(Verifier *v, void (*rules)(Verifier *))
{
    bool is_valid = true;
    for (int i = 0; i < v->module->funcs.count; i++) {
        v->func = v->module->funcs.at[i];
        v->op = NULL;
        v->is_reached = true;
        v->map_depth = 0;
        v->arena = (Arena){0};
        v->visible = v->debug_types = v->transfers = (Map){.arena = &v->arena};
        is_valid &= attempt(v, rules);
        arena_free(&v->arena);
    }
    return is_valid;
}

bool verify_module(Module *module, Diagnostics *diags)
{
    Arena arena = {0};
    Verifier v = {.module = module, .diags = diags, .effect_free.arena = &arena};
    bool is_valid = verify_each_func(&v, verify_structure) && verify_each_func(&v, verify_placement_and_ownership);
    arena_free(&arena);
    return is_valid;
}
