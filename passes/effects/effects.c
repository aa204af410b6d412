/* Finds what each handle refers to and what each op touches.
 *
 * Callees come first, and each function is described in terms of its own parameters, so that a call has the effects of
 * its arguments alone. Then callers come first, to learn what the parameters stand for. Recursive functions and
 * derivative ops are known only by their traits. */
#include "passes/effects/effects.h"

#include <assert.h>

static const uint32_t STREAMS[] = {FX_OUTPUT, FX_FILES, FX_RANDOM, FX_COLLECTIVES};
enum { STREAM_COUNT = sizeof STREAMS / sizeof *STREAMS };

struct Effects {
    Arena *arena;
    Resource everything, any_variable, streams[STREAM_COUNT];
    Map named;    /* a variable's name -> Resource */
    Map keyed;    /* ResourceKey -> Resource */
    Map targets;  /* handle -> Targets */
    Map accesses; /* Op or Func -> Accesses */
};

/* ---- Resources ---- */

typedef struct {
    const void *owner;
    int64_t number;
} ResourceKey;

static Resource *new_resource(Effects *effects, ResourceKind kind)
{
    Resource *resource = arena_new(effects->arena, Resource);
    resource->kind = kind;
    resource->is_single = true;
    return resource;
}

/* The same resource each time that `owner` and `number` are the same. */
static Resource *keyed_resource(Effects *effects, ResourceKind kind, const void *owner, int64_t number)
{
    ResourceKey key = {owner, number};
    Resource *resource = map_get_bytes(&effects->keyed, &key, sizeof key);
    if (!resource) {
        resource = new_resource(effects, kind);
        map_put_bytes(&effects->keyed, &key, sizeof key, resource);
    }
    return resource;
}

static Resource *named_variable(Effects *effects, const Value *name)
{
    const Op *string = value_op(name, OP_STRING);
    if (!string)
        return &effects->any_variable;

    Resource *resource = map_get_string(&effects->named, string->text);
    if (!resource) {
        resource = new_resource(effects, RESOURCE_VARIABLE);
        map_put_string(&effects->named, string->text, resource);
    }
    return resource;
}

/* The variable that `op` makes: itself, or through the callee's local resource `inner`. */
static Resource *fresh_variable(Effects *effects, const Op *op, const Resource *inner)
{
    Resource *resource = keyed_resource(effects, RESOURCE_VARIABLE, op, (int64_t)(intptr_t)inner);
    resource->is_local = true;
    resource->is_single = !op_is_repeated(op) && (!inner || inner->is_single);
    return resource;
}

/* ---- Sets of targets ---- */

static Targets only(Resource *resource)
{
    return (Targets){1, {resource}};
}

/* Returns whether the set grew. */
static bool add_target(const Effects *effects, Targets *set, Resource *resource)
{
    for (int i = 0; i < set->count; i++)
        if (set->at[i] == resource || set->at[i] == &effects->any_variable)
            return false;

    if (resource == &effects->any_variable || set->count == MAX_TARGETS)
        *set = only((Resource *)&effects->any_variable);
    else
        set->at[set->count++] = resource;
    return true;
}

static bool add_targets(const Effects *effects, Targets *set, Targets more)
{
    bool grew = false;
    for (int i = 0; i < more.count; i++)
        grew |= add_target(effects, set, more.at[i]);
    return grew;
}

/* In terms of the function's parameters. A handle that nothing has described, as one from a list, is unknown. */
static Targets local_targets(const Effects *effects, const Value *handle)
{
    const Targets *set = map_get(&effects->targets, handle);
    return set ? *set : only((Resource *)&effects->any_variable);
}

/* A parameter that no caller binds is a variable of its own. */
static Targets resolve(Resource *resource)
{
    return resource->passed.count ? resource->passed : only(resource);
}

/* ---- Aliases ---- */

static bool is_handle(const Value *value)
{
    return value->type->kind == TYPE_VARIABLE;
}

static bool may_refer(Effects *effects, const Value *handle, Targets more)
{
    Targets *set = map_get(&effects->targets, handle);
    if (!set) {
        set = arena_new(effects->arena, Targets);
        map_put(&effects->targets, handle, set);
    }
    return add_targets(effects, set, more);
}

static bool flow(Effects *effects, const Value *from, const Value *to)
{
    return is_handle(to) && may_refer(effects, to, local_targets(effects, from));
}

static bool is_transparent_call(const Op *op)
{
    return op->code == OP_CALL && !op->callee->is_extern && !op->callee->is_recursive;
}

/* A callee's resource, as the caller knows it. */
static Targets at_call(Effects *effects, const Op *call, Resource *resource)
{
    if (resource->parameter)
        return local_targets(effects, call->operands.at[resource->parameter->index]);
    return only(resource->is_local ? fresh_variable(effects, call, resource) : resource);
}

static void trace_call(Effects *effects, const Op *call)
{
    for (int i = 0; i < call->results.count; i++) {
        if (!is_handle(call->results.at[i]))
            continue;
        Targets returned = local_targets(effects, call->callee->body->last->operands.at[i]);
        for (int k = 0; k < returned.count; k++)
            may_refer(effects, call->results.at[i], at_call(effects, call, returned.at[k]));
    }
}

/* Returns whether a loop's next trip starts with more targets than were known. */
static bool trace_yield(Effects *effects, const Op *yield)
{
    const Op *parent = yield->block->parent;
    bool again = false;

    for (int i = 0; parent && i < yield->operands.count; i++) {
        flow(effects, yield->operands.at[i], parent->results.at[i]);
        if (parent->code == OP_LOOP)
            again |= flow(effects, yield->operands.at[i], yield->block->args.at[i]);
    }
    return again;
}

/* One sweep, which returns whether another is needed. */
static bool trace_handles(Effects *effects, const Func *func)
{
    bool again = false;

    FOR_EACH_NESTED_OP (op, func->body) {
        if (op->code == OP_VAR_NEW) {
            may_refer(effects, op->results.at[0], only(fresh_variable(effects, op, NULL)));
        } else if (op->code == OP_VAR_NAMED) {
            may_refer(effects, op->results.at[0], only(named_variable(effects, op->operands.at[0])));
        } else if (op->code == OP_LOOP) {
            for (int i = 1; i < op->operands.count; i++) {
                flow(effects, op->operands.at[i], op->regions[0]->args.at[i]);
                flow(effects, op->operands.at[i], op->results.at[i]);
            }
        } else if (op->code == OP_YIELD) {
            again |= trace_yield(effects, op);
        } else if (op->code == OP_RETAIN || op->code == OP_STOP_GRADIENT) {
            flow(effects, op->operands.at[0], op->results.at[0]);
        } else if (is_transparent_call(op)) {
            trace_call(effects, op);
        }
    }
    return again;
}

static void describe_parameters(Effects *effects, const Func *func)
{
    FOR_EACH (parameter, func->body->args) {
        if (!is_handle(parameter))
            continue;

        /* Parameters with one id share a resource. */
        Resource *resource = parameter->resource ? keyed_resource(effects, RESOURCE_VARIABLE, func, parameter->resource)
                                                 : new_resource(effects, RESOURCE_VARIABLE);
        resource->parameter = parameter;
        may_refer(effects, parameter, only(resource));
    }
}

/* Notes what a call passes. Without one, the function may be given anything. An id overrides both. */
static void bind_parameters(Effects *effects, const Func *func, const Op *call)
{
    for (int i = 0; func && i < func->body->args.count; i++) {
        const Value *parameter = func->body->args.at[i];
        if (is_handle(parameter) && !parameter->resource)
            add_targets(effects, &local_targets(effects, parameter).at[0]->passed,
                        call ? effects_targets(effects, call->operands.at[i]) : only(&effects->any_variable));
    }
}

/* ---- Accesses ---- */

/* Accesses in the making, with each resource once. */
typedef struct {
    Accesses list;
    Map positions; /* Resource -> 1 + its index */
} AccessSet;

static void touch(Effects *effects, AccessSet *set, Resource *resource, bool writes)
{
    int64_t position = map_get_int(&set->positions, resource);
    if (position) {
        assert(set->list.at);
        set->list.at[position - 1].writes |= writes;
        return;
    }
    vec_push(effects->arena, &set->list, ((Access){resource, writes}));
    map_put_int(&set->positions, resource, set->list.count);
}

static void touch_targets(Effects *effects, AccessSet *set, Targets targets, bool writes)
{
    for (int i = 0; i < targets.count; i++)
        touch(effects, set, targets.at[i], writes);
}

/* The most that an op with these traits can touch. */
static void touch_by_traits(Effects *effects, AccessSet *set, const Op *op, uint32_t traits)
{
    if (traits & (FX_UNKNOWN | FX_CLOCK | FX_TRANSFERS))
        touch(effects, set, &effects->everything, true);
    if (traits & (FX_READS_VAR | FX_WRITES_VAR))
        touch(effects, set, &effects->any_variable, traits & FX_WRITES_VAR);

    /* An assert reads the streams: it stays between their writes, but asserts commute. */
    bool asserts = (traits & FX_PINNED) && (traits & MAY_FAIL);
    for (int i = 0; i < STREAM_COUNT; i++) {
        if (traits & STREAMS[i])
            touch(effects, set, &effects->streams[i], op->code != OP_RANDOM_GET);
        else if (asserts && STREAMS[i] != FX_RANDOM)
            touch(effects, set, &effects->streams[i], false);
    }
}

static Accesses recorded(const Effects *effects, const void *owner)
{
    const Accesses *accesses = map_get(&effects->accesses, owner);
    return accesses ? *accesses : (Accesses){0};
}

static void record(Effects *effects, const void *owner, const AccessSet *set)
{
    if (set->list.count == 0)
        return;
    Accesses *accesses = arena_new(effects->arena, Accesses);
    *accesses = set->list;
    map_put(&effects->accesses, owner, accesses);
}

/* The callee's own variables are left out: whatever reaches one later has waited for the call to hand it over. */
static void touch_as_callee(Effects *effects, AccessSet *set, const Op *call)
{
    Accesses inner = recorded(effects, call->callee);
    for (int i = 0; i < inner.count; i++)
        if (!inner.at[i].resource->is_local)
            touch_targets(effects, set, at_call(effects, call, inner.at[i].resource), inner.at[i].writes);
}

static void touch_as_op(Effects *effects, AccessSet *set, const Op *op)
{
    if (op->code == OP_VAR_NEW)
        touch_targets(effects, set, local_targets(effects, op->results.at[0]), true);
    else if (op->code == OP_VAR_READ || op->code == OP_VAR_WRITE)
        touch_targets(effects, set, local_targets(effects, op->operands.at[0]), op->code == OP_VAR_WRITE);
    else if (op_has(op, FX_TRANSFERS))
        touch(effects, set, keyed_resource(effects, RESOURCE_STREAM, NULL, op->ints.at[1]), true);
    else if (is_transparent_call(op))
        touch_as_callee(effects, set, op);
    else if (!op_has(op, HAS_REGIONS))
        touch_by_traits(effects, set, op, op_effects(op));
}

/* Records the accesses of each op in a block, and adds them to `all`. */
static void collect_accesses(Effects *effects, const Block *block, AccessSet *all)
{
    FOR_EACH_OP (op, block) {
        AccessSet set = {.positions.arena = effects->arena};

        touch_as_op(effects, &set, op);
        for (int i = 0; i < 2 && op->regions[i]; i++)
            collect_accesses(effects, op->regions[i], &set);
        record(effects, op, &set);

        for (int i = 0; i < set.list.count; i++)
            touch(effects, all, set.list.at[i].resource, set.list.at[i].writes);
    }
}

/* ---- The analysis ---- */

static void describe_function(Effects *effects, const Func *func)
{
    describe_parameters(effects, func);
    while (trace_handles(effects, func))
        continue;

    AccessSet all = {.positions.arena = effects->arena};
    collect_accesses(effects, func->body, &all);
    record(effects, func, &all);
}

static void bind_all_parameters(Effects *effects, const Module *module)
{
    FOR_EACH (func, module->funcs) {
        if (func->is_recursive || func_is_root(module, func))
            bind_parameters(effects, func, NULL);
        bind_parameters(effects, func->vjp, NULL);
        bind_parameters(effects, func->pullback, NULL);
    }
    for (int i = module->funcs.count - 1; i >= 0; i--)
        FOR_EACH_NESTED_OP (op, module->funcs.at[i]->body)
            bind_parameters(effects, op->callee, op->code == OP_CALL ? op : NULL);
}

Effects *effects_analyse(Module *module, Arena *arena)
{
    Effects *effects = arena_new(arena, Effects);
    effects->arena = arena;
    effects->named = effects->keyed = effects->targets = effects->accesses = (Map){.arena = arena};
    effects->everything.kind = RESOURCE_EVERYTHING;
    effects->any_variable.kind = RESOURCE_ANY_VARIABLE;
    for (int i = 0; i < STREAM_COUNT; i++)
        effects->streams[i].kind = RESOURCE_STREAM;

    module_summarise(module);
    for (int i = 0; i < module->funcs.count; i++)
        describe_function(effects, module->funcs.at[i]);
    bind_all_parameters(effects, module);
    return effects;
}

Accesses effects_of(const Effects *effects, const Op *op)
{
    Accesses local = recorded(effects, op);
    Accesses resolved = {0};

    for (int i = 0; i < local.count; i++) {
        Targets targets = resolve(local.at[i].resource);
        for (int k = 0; k < targets.count; k++)
            vec_push(effects->arena, &resolved, ((Access){targets.at[k], local.at[i].writes}));
    }
    return resolved;
}

Targets effects_targets(const Effects *effects, const Value *handle)
{
    Targets local = local_targets(effects, handle);
    Targets resolved = {0};

    for (int i = 0; i < local.count; i++)
        add_targets(effects, &resolved, resolve(local.at[i]));
    return resolved;
}

const void *effects_identity(const Effects *effects, const Value *handle)
{
    Targets local = local_targets(effects, handle);
    return local.count == 1 && local.at[0]->is_single ? (const void *)local.at[0] : handle;
}
