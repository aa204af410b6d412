/* Frames, local names and their current values, and the search for a name. Each assignment is logged on a trail, so a
 * branch costs only as much as it changes. */
#include "frontend/check/checker.h"

#include <string.h>

/* ---- Frames ---- */

Frame *frame_enter(Checker *c, Unit *unit, const Callable *callable)
{
    if (c->frame->depth == MAX_CALL_DEPTH)
        fail_limit(c, "calls are nested more than %d deep", MAX_CALL_DEPTH);
    spend(c, 4);
    Frame *frame = arena_new(c->arena, Frame);
    *frame = (Frame){.caller = c->frame,
                     .unit = unit,
                     .callable = callable,
                     .call = c->loc,
                     .caller_op_loc = c->b.loc,
                     .depth = c->frame->depth + 1,
                     .scope = c->scope.count,
                     .trail = c->trail.count,
                     .is_placeless = unit->is_std};
    c->frame = frame;
    return frame;
}

void frame_leave(Checker *c)
{
    Frame *frame = c->frame;
    close_scope(c, frame->scope);
    while (c->trail.count > frame->trail && vec_last(&c->trail).binding->is_gone)
        c->trail.count--;
    c->frame = frame->caller;
    if (!frame->is_placeless) {
        c->loc = frame->call;
        c->b.loc = frame->caller_op_loc;
    }
}

bool in_builtins(const Checker *c)
{
    return c->frame->unit == c->builtins;
}

/* ---- Bindings ---- */

/* `debug_id` is 0 unless a debugger is to see the leaves. */
static void name_each_leaf(Checker *c, const Val *val, const char *name, int debug_id)
{
    Value *leaf = val->is_known ? NULL : val->ir ? val->ir : val->wide;
    if (leaf && !value_is_constant(leaf) && !leaf->name)
        leaf->name = arena_strndup(&c->module->arena, name, strlen(name));
    if (debug_id && val->kind == VAL_TENSOR) {
        Value *shown = val->ir ? val->ir : tensor_as(c, val, val->type->dtype);
        Op *debug = build_op(&c->b, OP_DEBUG, VALUES(shown));
        debug->text = arena_strndup(&c->module->arena, name, strlen(name));
        op_add_int(c->module, debug, debug_id);
    }

    enum { LONGEST = 200 };
    for (int i = 0; i < val->count && val->kind != VAL_TENSOR && strlen(name) < LONGEST; i++) {
        const char *part = name;
        if (val->kind == VAL_STRUCT)
            part = arena_printf(c->arena, "%s.%s", name, val->structure->decl->fields.at[i].name.text);
        else if (val->kind == VAL_TUPLE)
            part = arena_printf(c->arena, "%s.%d", name, i);
        else if (val->kind == VAL_FUNCTION && val->callable->closure)
            part = val->callable->captures.at[i];
        name_each_leaf(c, val->items[i], part, val->kind == VAL_STRUCT || val->kind == VAL_TUPLE ? debug_id : 0);
    }
}

void name_leaves(Checker *c, const Val *val, const char *name)
{
    name_each_leaf(c, val, name, 0);
}

/* Naming takes a walk over the whole value, which a large one would repeat at each assignment to a part. */
void show_binding(Checker *c, const Binding *binding)
{
    enum { MOST_PARTS = 200 };
    if (binding->name && binding->kind != BIND_EXAMPLE && !c->frame->is_placeless &&
        binding->value->weight <= MOST_PARTS)
        name_each_leaf(c, binding->value, binding->name, c->options.debug ? binding->id : 0);
}

void binding_set(Checker *c, Change change)
{
    Binding *binding = change.binding;
    vec_push(c->arena, &c->trail, ((Change){binding, binding->value, binding->version}));
    binding->value = change.value;
    binding->version = change.version;
}

Binding *declare(Checker *c, const char *name, const Loc *loc, BindingKind kind, Val *value)
{
    spend(c, 2);
    Binding *binding = arena_new(c->arena, Binding);
    *binding =
        (Binding){.name = name, .loc = loc, .kind = kind, .index = c->scope.count, .frame = c->frame, .loop = c->loop};
    binding->id = ++c->bindings_made;
    vec_push(c->arena, &c->scope, binding);
    if (name) {
        binding->shadowed = map_get_string(&c->innermost, name);
        map_put_string(&c->innermost, name, binding);
    }
    binding_set(c, (Change){binding, value, 0});

    Loc here = c->b.loc; /* for a parameter, that is the call */
    if (loc)
        c->b.loc = *loc;
    else if (kind == BIND_CAPTURE && c->frame->callable && c->frame->callable->closure)
        c->b.loc = c->frame->callable->closure->loc;
    show_binding(c, binding);
    c->b.loc = here;
    return binding;
}

void declare_pattern(Checker *c, const Expr *pattern, BindingKind kind, Val *value)
{
    if (pattern->kind == EXPR_NAME) {
        if (!is_name(pattern, "_"))
            declare(c, pattern->text, &pattern->loc, kind, value);
        return;
    }
    if (value->kind != VAL_POISON)
        expect_tuple(c, value, pattern->items.count, &pattern->loc, "this pattern needs");
    for (int i = 0; i < pattern->items.count; i++)
        declare_pattern(c, pattern->items.at[i], kind, value->kind == VAL_POISON ? value : value->items[i]);
}

void close_scope(Checker *c, int count)
{
    while (c->scope.count > count) {
        Binding *binding = c->scope.at[--c->scope.count];
        binding->is_gone = true;
        if (binding->name)
            map_put_string(&c->innermost, binding->name, binding->shadowed);
    }
}

Val *binding_read(Checker *c, Binding *binding)
{
    if (binding->value && binding->value->kind == VAL_POISON)
        unwind(c);
    if (binding->kind >= BIND_VAR)
        loop_use(c, c->loop, binding);
    return binding->value;
}

void binding_write(Checker *c, Binding *binding, Val *value)
{
    if (binding->kind >= BIND_VAR)
        loop_use(c, c->loop, binding);
    binding_set(c, (Change){binding, value, binding->version + 1});
    show_binding(c, binding);
}

void undo_changes(Checker *c, int count)
{
    while (c->trail.count > count) {
        Change *change = &c->trail.at[--c->trail.count];
        change->binding->value = change->value;
        change->binding->version = change->version;
    }
}

/* ---- Finding names ---- */

Binding *find_local(const Checker *c, const char *name)
{
    const Frame *frame = c->frame;
    Binding *binding = map_get_string(&c->innermost, name);
    while (binding && binding->index >= frame->hidden_from && binding->index < frame->hidden_to)
        binding = binding->shadowed;
    return binding && binding->frame == frame ? binding : NULL;
}

static bool is_visible(const Checker *c, const Symbol *symbol)
{
    const Unit *unit = c->frame->unit;
    return symbol->name.text[0] != '_' || symbol->unit == unit || (symbol->unit == c->builtins && unit->is_std);
}

static Symbol *find_imported(Checker *c, const char *name)
{
    const Unit *unit = c->frame->unit;
    Symbol *found = NULL;
    for (int i = 0; i < unit->imports.count; i++) {
        Symbol *symbol = map_get_string(&unit->imports.at[i]->by_name, name);
        if (!symbol || symbol == found || !is_visible(c, symbol))
            continue;
        if (found && !found->unit->is_std && !symbol->unit->is_std) {
            report(c, "'%s' is ambiguous, because two imports declare it", name);
            diag_note(c->diags, found->name.loc, "declared here");
            diag_note(c->diags, symbol->name.loc, "and here");
            give_up(c);
        }
        if (!found || found->unit->is_std)
            found = symbol;
    }
    return found;
}

Symbol *find_symbol(Checker *c, const char *name)
{
    Symbol *symbol = map_get_string(&c->frame->unit->by_name, name);
    if (!symbol)
        symbol = find_imported(c, name);
    if (!symbol)
        symbol = map_get_string(&c->builtins->by_name, name);
    return symbol && is_visible(c, symbol) ? symbol : NULL;
}

static void offer_symbols(const Checker *c, const Unit *unit, Spelling *spelling)
{
    for (int i = 0; i < unit->symbols.count; i++)
        if (is_visible(c, unit->symbols.at[i]))
            spelling_offer(spelling, unit->symbols.at[i]->name.text);
}

static void explain_unknown(Checker *c, const Expr *name)
{
    const Unit *unit = c->frame->unit;
    for (int i = 0; i < c->load_order.count; i++) {
        const Symbol *symbol = map_get_string(&c->load_order.at[i]->by_name, name->text);
        if (symbol && !symbol->unit->is_std) {
            diag_note(c->diags, symbol->name.loc, "%s",
                      name->text[0] == '_' ? "it is private to the file that declares it here"
                                           : "it is declared here, in a file that this one does not import");
            return;
        }
    }
    const char *module = std_module_declaring(c, name->text);
    if (module) {
        diag_note(c->diags, name->loc, "'import %s' would bring it in", module);
        return;
    }

    Spelling spelling = {.written = name->text};
    for (int i = c->scope.count - 1; i >= c->frame->scope; i--)
        if (c->scope.at[i]->name)
            spelling_offer(&spelling, c->scope.at[i]->name);
    offer_symbols(c, unit, &spelling);
    for (int i = 0; i < unit->imports.count; i++)
        offer_symbols(c, unit->imports.at[i], &spelling);
    offer_symbols(c, c->builtins, &spelling);
    suggest(c, &spelling, &name->loc);
}

Symbol *expect_symbol(Checker *c, const Expr *name)
{
    Symbol *symbol = find_symbol(c, name->text);
    if (symbol)
        return symbol;
    c->loc = &name->loc;
    if (is_name(name, "_"))
        fail(c, "'_' has no value");
    report(c, "unknown name '%s'", name->text);
    if (diag_error_count(c->diags) <= MAX_SHOWN_ERRORS)
        explain_unknown(c, name);
    unwind(c); /* no call is to blame */
}
