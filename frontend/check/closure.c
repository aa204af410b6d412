/* Closures: what they capture, and the warning for a call that sees an old value. */
#include "frontend/check/checker.h"

/* A name that an annotation binds in one instance may be a top-level one in the next, so the captures are in the key.
 */
static Callable *closure_callable(Checker *c, const Expr *expr)
{
    Names *names = map_get(&c->free_names, expr);
    if (!names) {
        names = arena_new(c->arena, Names);
        *names = free_names(c, expr);
        map_put(&c->free_names, expr, names);
    }
    Ints key = {0};
    vec_push(c->arena, &key, (intptr_t)expr);
    for (int i = 0; i < names->count; i++)
        if (find_local(c, names->at[i]))
            vec_push(c->arena, &key, i);
    Callable *callable = map_get_bytes(&c->closures, key.at, (size_t)key.count * sizeof *key.at);
    if (callable)
        return callable;
    callable = arena_new(c->arena, Callable);
    const Callable *maker = c->frame->callable;
    const char *name = !maker ? "closure" : maker->closure || maker->unit->is_std ? maker->name : NULL;
    *callable = (Callable){.closure = expr, .unit = c->frame->unit};
    callable->name = name ? name : arena_printf(c->arena, "%s.closure", maker->name);

    FOR_EACH (pattern, expr->items) {
        Param param = {.name = {pattern->kind == EXPR_NAME ? pattern->text : "_", pattern->loc}};
        vec_push(c->arena, &callable->params, param);
    }
    for (int i = 1; i < key.count; i++)
        vec_push(c->arena, &callable->captures, names->at[key.at[i]]);
    map_put_bytes(&c->closures, key.at, (size_t)key.count * sizeof *key.at, callable);
    return callable;
}

Val *eval_closure(Checker *c, const Expr *expr)
{
    Callable *callable = closure_callable(c, expr);
    Snapshot *snapshot = arena_new(c->arena, Snapshot);
    *snapshot = (Snapshot){.loc = &expr->loc, .loops = c->loops_begun};
    Val **captures = vals_new(c, callable->captures.count);
    for (int i = 0; i < callable->captures.count; i++) {
        Binding *binding = find_local(c, callable->captures.at[i]);
        captures[i] = binding_read(c, binding);
        if (binding->kind >= BIND_VAR)
            vec_push(c->arena, &snapshot->vars, ((Change){binding, NULL, binding->version}));
    }
    Val *closure = function_val(c, callable, captures, callable->captures.count);
    closure->snapshot = snapshot;
    return closure;
}

void warn_stale_capture(Checker *c, const struct Reliance *reliance)
{
    diag_warning(c->diags, *reliance->call,
                 "'%s' has changed since this closure copied it, so the call sees its old value", reliance->var->name);
    diag_note(c->diags, *reliance->closure, "the closure was made here");
}

void warn_if_stale(Checker *c, const Val *callee)
{
    const Snapshot *snapshot = callee->kind == VAL_FUNCTION ? callee->snapshot : NULL;
    for (int i = 0; snapshot && i < snapshot->vars.count; i++) {
        Binding *var = snapshot->vars.at[i].binding;
        struct Reliance reliance = {var, c->loc, snapshot->loc};
        if (var->frame != c->frame || c->frame->is_placeless)
            continue;
        if (var->version != snapshot->vars.at[i].version)
            warn_stale_capture(c, &reliance);
        else
            for (Loop *loop = c->loop; loop && loop->number > snapshot->loops; loop = loop->outer)
                vec_push(c->arena, &loop->reliances, reliance);
    }
}
