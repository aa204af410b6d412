/* Makes one IR function for each way that a function is called, and notices when one reaches itself. */
#include "frontend/check/checker.h"

#include <string.h>

/* ---- IR functions ---- */

Context context_enter(Checker *c, Func *func)
{
    Context outer = {c->b, c->loop, c->trail.count};
    c->b = builder_at_end(c->module, func->body, func->loc);
    c->loop = NULL;
    return outer;
}

void context_leave(Checker *c, Context outer)
{
    c->b = outer.b;
    c->loop = outer.loop;
    c->trail.count = outer.trail;
}

Val *add_parameters(Checker *c, Val *like, const char *name)
{
    Types types = leaf_types(c, like);
    Values leaves = {0};
    for (int i = 0; i < types.count; i++)
        vec_push(c->arena, &leaves, block_add_arg(c->module, c->b.block, types.at[i]));
    Val *val = with_leaves(c, like, leaves.at);
    name_leaves(c, val, name);
    return val;
}

void yield_results(Checker *c, Values results)
{
    Func *func = c->b.block->func;
    for (int i = func->results.count; i < results.count; i++)
        vec_push(&c->module->arena, &func->results, results.at[i]->type);
    build_yield(&c->b, results.at, results.count);
}

Values call_operands(Checker *c, const Call *call)
{
    Values operands = leaves_of(c, call->callee);
    for (int i = 0; i < call->count; i++)
        add_leaves(c, call->args[i].val, &operands);
    return operands;
}

static Val *inout_values(Checker *c, const Call *call)
{
    Vals vals = {0};
    for (int i = 0; i < call->count; i++)
        if (call->args[i].is_inout)
            vec_push(c->arena, &vals, call->args[i].val);
    return val_holding(c, VAL_TUPLE, vals.at, vals.count);
}

Val *take_results(Checker *c, const Instance *instance, Call *call, Value ***cursor)
{
    Val *result = take_leaves(c, instance->result, cursor);
    if (instance->changed.count == 0)
        return result;
    Values leaves = leaves_of(c, inout_values(c, call));
    for (int i = 0; i < instance->changed.count; i++)
        leaves.at[instance->changed.at[i]] = *(*cursor)++;
    Value **next = leaves.at;
    for (int i = 0; i < call->count; i++)
        if (call->args[i].is_inout)
            call->args[i].val = take_leaves(c, call->args[i].val, &next);
    return result;
}

/* ---- Building ---- */

static Call copy_call(Checker *c, const Call *call)
{
    Call copy = {call->callee, arena_array(c->arena, Arg, call->count + 1), call->count};
    for (int i = 0; i < call->count; i++)
        copy.args[i] = call->args[i];
    return copy;
}

static void fill_instance(Checker *c, void *context)
{
    Instance *instance = context;
    Context outer = context_enter(c, instance->func);
    Call call = copy_call(c, &instance->call);
    const Callable *callable = call.callee->kind == VAL_FUNCTION ? call.callee->callable : NULL;
    call.callee = add_parameters(c, call.callee, "f");
    for (int i = 0; i < call.count; i++) {
        bool is_named = callable && !callable->native && callable->params.count == call.count;
        call.args[i].val = add_parameters(c, call.args[i].val, is_named ? callable->params.at[i].name.text : "x");
    }
    Values before = leaves_of(c, inout_values(c, &call));

    Val *result = instance->body(c, &call);
    bool was_declared = instance->result;
    instance->result = was_declared ? conform(c, instance->result, result, true, "the result") : result;
    Values results = leaves_of(c, instance->result), after = leaves_of(c, inout_values(c, &call));
    for (int i = 0; i < after.count; i++) {
        if (!was_declared && after.at[i] != before.at[i])
            vec_push(c->arena, &instance->changed, i);
        if (was_declared || after.at[i] != before.at[i])
            vec_push(c->arena, &results, after.at[i]);
    }
    yield_results(c, results);
    context_leave(c, outer);
}

static Instance *instance_new(Checker *c, Func *func, const Call *call, Val *(*body)(Checker *c, Call *call))
{
    if (c->all_instances.count == MAX_INSTANCES)
        fail_limit(c, "the program needs more than %d instances of its functions", MAX_INSTANCES);
    Instance *instance = arena_new(c->arena, Instance);
    *instance = (Instance){.call = copy_call(c, call), .body = body, .func = func, .outer = c->instance};
    vec_push(c->arena, &c->all_instances, instance);
    map_put(&c->instance_of, func, instance);
    return instance;
}

static bool try_to_fill(Checker *c, Instance *instance)
{
    c->instance = instance;
    instance->state = attempt(c, fill_instance, instance) ? BUILT : FAILED;
    c->instance = instance->outer;
    return instance->state == BUILT;
}

Instance *build_instance(Checker *c, Func *func, const Call *call, Val *(*body)(Checker *c, Call *call))
{
    Instance *instance = instance_new(c, func, call, body);
    if (!try_to_fill(c, instance))
        unwind(c);
    return instance;
}

/* ---- Recursion ---- */

static Ints call_key(Checker *c, const Call *call, KeyDetail detail)
{
    Ints key = {0};
    add_key(c, call->callee, detail, &key);
    for (int i = 0; i < call->count; i++)
        add_key(c, call->args[i].val, detail, &key);
    spend(c, key.count);
    return key;
}

static void *find_by_key(const Map *map, Ints key)
{
    return map_get_bytes(map, key.at, (size_t)key.count * sizeof *key.at);
}

static void put_by_key(Map *map, Ints key, const void *value)
{
    map_put_bytes(map, key.at, (size_t)key.count * sizeof *key.at, value);
}

static void expect_annotated(Checker *c, const Instance *instance)
{
    const FuncDecl *decl = instance->call.callee->callable->decl;
    const Param *bare = NULL;
    for (int i = decl->params.count - 1; i >= 0; i--) {
        const Param *param = &decl->params.at[i];
        if (!param->type && !is_static(instance->call.args[i].val) &&
            !(i == 0 && strcmp(param->name.text, "self") == 0))
            bare = param;
    }
    if (decl->result && !bare)
        return;
    const Loc *call = c->loc;
    c->loc = &decl->name.loc;
    if (decl->result)
        report(c, "'%s' is recursive, so its parameter '%s' needs an annotation", decl->name.text, bare->name.text);
    else
        report(c, "'%s' is recursive, so its result needs an annotation", decl->name.text);
    diag_note(c->diags, *call, "the recursion is here");
    unwind(c);
}

/* What has been built since `target` began relied on values that a recursive function does not know. */
static _Noreturn void restart_as_recursive(Checker *c, Instance *target)
{
    for (const Instance *instance = c->instance; instance != target->outer; instance = instance->outer)
        if (instance->family.count)
            expect_annotated(c, instance);
    for (const Instance *instance = c->instance; instance != target->outer; instance = instance->outer)
        if (instance->family.count)
            put_by_key(&c->recursive, instance->family, instance);
    c->restart = target;
    unwind(c);
}

typedef struct {
    int instances, funcs, sites;
} Progress;

static void discard_since(Checker *c, Progress mark)
{
    while (c->all_instances.count > mark.instances)
        c->all_instances.at[--c->all_instances.count]->state = DISCARDED;
    while (c->module->funcs.count > mark.funcs)
        map_put_string(&c->module->func_names, c->module->funcs.at[--c->module->funcs.count]->name, NULL);
    c->sites.count = mark.sites;
}

/* A call from inside needs the result's type before the body has given one, so the annotation must. */
static void declare_result(Checker *c, Instance *instance)
{
    const FuncDecl *decl = instance->call.callee->callable->decl;
    Vals hints = {0};
    if (instance->frame->first_result)
        vec_push(c->arena, &hints, instance->frame->first_result);
    for (int i = 0; i < instance->call.count; i++)
        vec_push(c->arena, &hints, instance->call.args[i].val);
    Val *example = example_of(c, decl->result, hints);
    if (!example)
        fail(c, "the annotation of the result of '%s' leaves an element type or a rank open; return a base case first",
             decl->name.text);
    instance->result = settle(c, example, SETTLE_STORED);

    Val *inouts = inout_values(c, &instance->call);
    for (int i = leaves_of(c, inouts).count; instance->changed.count < i;)
        vec_push(c->arena, &instance->changed, instance->changed.count);
    Types types = leaf_types(c, val_holding(c, VAL_TUPLE, VALS(instance->result, inouts)));
    for (int i = 0; i < types.count; i++)
        vec_push(&c->module->arena, &instance->func->results, types.at[i]);
}

/* ---- Finding an instance ---- */

static Val *run_checked_call(Checker *c, Call *call)
{
    Val *result = run_call(c, call, true);
    return call->callee->callable->derivative ? settle(c, result, SETTLE_STORED) : settle(c, result, SETTLE_LOOSE);
}

/* A long float constant is one operand, not one for each element. */
static Val *compact(Checker *c, Val *val)
{
    return is_float(val) && val->count > MOST_APART ? collapse(c, val) : val;
}

/* Checks the arguments in a frame of the callee's names, but at the caller's place, and stays in that frame. */
static void enter_signature(Checker *c, Call *call, bool is_recursive)
{
    for (int i = 0; i < call->count && is_recursive; i++)
        call->args[i].val = forget_sizes(c, store_annotated(c, call->args[i].val), false);
    frame_enter(c, call->callee->callable->unit, NULL)->is_placeless = true;
    bind_parameters(c, call, false);
    for (int i = 0; i < call->count; i++)
        call->args[i].val = compact(c, call->args[i].val);
}

static Instance *new_instance(Checker *c, const Call *call, Ints family, Ints key)
{
    const Callable *callable = call->callee->callable;
    Loc loc = callable->decl ? callable->decl->name.loc : callable->closure->loc;
    Func *func = func_new(c->module, callable->name, callable->unit->is_std ? (Loc){0} : loc);
    func->is_checkpoint = callable->decl && callable->decl->is_checkpoint;
    Instance *instance = instance_new(c, func, call, run_checked_call);
    instance->family = family;
    instance->is_recursive = family.count && find_by_key(&c->recursive, family);
    put_by_key(&c->instances, key, instance);
    return instance;
}

/* NULL if the function has just turned out to be recursive. */
static Instance *build_new(Checker *c, const Call *call, Ints family, Ints key)
{
    Instance *earlier = family.count ? find_by_key(&c->building, family) : NULL;
    if (earlier && !earlier->is_recursive)
        restart_as_recursive(c, earlier);

    Progress mark = {c->all_instances.count, c->module->funcs.count, c->sites.count};
    Instance *instance = new_instance(c, call, family, key);
    if (family.count)
        put_by_key(&c->building, family, instance);
    try_to_fill(c, instance);
    if (family.count)
        put_by_key(&c->building, family, earlier);
    if (c->restart != instance)
        return instance;
    c->restart = NULL;
    discard_since(c, mark);
    return NULL;
}

static Instance *instance_for(Checker *c, Call *call)
{
    enter_signature(c, call, false);
    Ints family = call->callee->callable->decl ? call_key(c, call, KEY_ERASED) : (Ints){0};
    if (family.count && find_by_key(&c->recursive, family)) {
        frame_leave(c);
        enter_signature(c, call, true);
    }
    Ints key = call_key(c, call, KEY_EXACT);
    Instance *instance = find_by_key(&c->instances, key);
    if (instance && instance->state == BUILDING && instance->is_recursive && !instance->result)
        declare_result(c, instance);
    frame_leave(c);

    if (!instance || instance->state == DISCARDED || (instance->state == BUILDING && !instance->is_recursive))
        instance = build_new(c, call, family, key);
    if (!instance)
        return instance_for(c, call);
    if (instance->state == FAILED)
        unwind(c);
    return instance;
}

static Instance *extern_instance(Checker *c, Call *call)
{
    Func *func = call->callee->callable->func;
    enter_signature(c, call, false);
    frame_leave(c);
    for (int i = 0; i < call->count; i++)
        call->args[i].val = settle(c, call->args[i].val, SETTLE_STORED);

    Instance *instance = map_get(&c->instance_of, func);
    if (!instance || instance->state == DISCARDED) {
        instance = instance_new(c, func, call, NULL);
        instance->result = func->results.count ? val_of(c, const_none(c->module, func->results.at[0])) : c->unit;
        instance->state = BUILT;
    }
    return instance;
}

Val *call_instance(Checker *c, Call *call)
{
    const Callable *callable = call->callee->callable;
    if (callable->has_failed)
        unwind(c);
    const Instance *instance = (callable->decl && callable->decl->is_extern ? extern_instance : instance_for)(c, call);
    Values operands = call_operands(c, call);
    Value **results = build_call(&c->b, instance->func, operands.at, operands.count)->results.at;
    return take_results(c, instance, call, &results);
}
