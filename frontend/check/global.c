/* Top-level lets and vars. What is not a constant lives in a named variable, which Module.init fills. */
#include "frontend/check/checker.h"

static bool is_constant(const Val *val)
{
    for (int v = 0; v < 2; v++)
        if (val->versions[v] && !value_is_constant(val->versions[v]))
            return false;
    for (int i = 0; i < val->count; i++)
        if (!is_constant(val->items[i]))
            return false;
    return true;
}

static void store_global(Checker *c, Symbol *symbol, Val *value)
{
    if (value->kind == VAL_POISON || (!symbol->is_var && is_constant(value))) {
        symbol->value = value;
        return;
    }
    /* The names of users' variables all hold a '|'. */
    const char *name = arena_printf(c->arena, "@%s", symbol->name.text);
    for (int number = 1; map_get_string(&c->globals, name); number++)
        name = arena_printf(c->arena, "@%s#%d", symbol->name.text, number);
    map_put_string(&c->globals, name, symbol);
    symbol->storage = known_string(c, name);
    symbol->value = value;
    variable_write(c, variable_named(c, value, symbol->storage), value, NULL);
}

/* Its names are declared as locals first, and so are the sizes and type letters that its annotation binds. */
static void store_declared(Checker *c, int scope)
{
    for (int i = scope; i < c->scope.count; i++) {
        const Binding *binding = c->scope.at[i];
        Symbol *symbol = map_get_string(&c->frame->unit->by_name, binding->name);
        if (!symbol)
            symbol = add_symbol(c, c->frame->unit, (Name){binding->name, *binding->loc}, NULL);
        store_global(c, symbol, binding->value);
    }
    close_scope(c, scope);
}

static void initialise(Checker *c, void *context)
{
    const Stmt *stmt = context;
    int scope = c->scope.count;
    move_to(c, &stmt->loc);
    declare_pattern(c, stmt->pattern, BIND_LET, eval_initialiser(c, stmt));
    store_declared(c, scope);
}

static bool makes_a_call(const Op *op)
{
    for (; op; op = op->next)
        if (op->callee || (op->regions[0] && makes_a_call(op->regions[0]->first)) ||
            (op->regions[1] && makes_a_call(op->regions[1]->first)))
            return true;
    return false;
}

/* Nothing else ties a callee's `var.peek` to the write that it reads, but no work crosses a clock. */
static void order_after(Checker *c, Op *earlier)
{
    if (earlier && makes_a_call(earlier->next)) {
        Builder b = builder_after(c->module, earlier);
        build_typed(&b, OP_CLOCK, type_scalar(c->module, DT_F64), NULL, 0);
    }
}

static void initialise_or_poison(Checker *c, Stmt *stmt)
{
    int sites = c->sites.count;
    Op *earlier = c->b.block->last;
    if (attempt(c, initialise, stmt)) {
        order_after(c, earlier);
        /* A custom derivative that runs now must not see the names that come later. */
        for (int i = sites, count = c->sites.count; i < count; i++)
            add_custom_derivatives(c, c->sites.at[i].op, 0);
    } else {
        int scope = c->scope.count;
        poison_declared(c, stmt);
        store_declared(c, scope);
    }
}

void initialise_globals(Checker *c)
{
    Func *init = func_new(c->module, "init.globals", (Loc){0});
    c->module->init = init;
    Context outer = context_enter(c, init);
    FOR_EACH (unit, c->load_order) {
        if (unit->is_std)
            continue;
        frame_enter(c, unit, NULL);
        for (int k = 0; k < unit->source->globals.count; k++)
            initialise_or_poison(c, unit->source->globals.at[k]);
        frame_leave(c);
    }
    if (!init->body->first) {
        c->module->init = NULL;
        remove_func(c, init);
    }
    yield_results(c, (Values){0});
    context_leave(c, outer);
}

static void expect_initialised(Checker *c, Symbol *symbol)
{
    if (!symbol->value && symbol->unit->is_std) {
        frame_enter(c, symbol->unit, NULL);
        initialise(c, (void *)symbol->global);
        frame_leave(c);
    }
    if (!symbol->value) {
        report(c, "'%s' is used before it is initialised", symbol->name.text);
        diag_note(c->diags, symbol->name.loc, "%s",
                  c->module->init ? "top-level names are initialised in order, and this one comes later"
                                  : "top-level names are initialised after every extern and @derivative is declared");
        give_up(c);
    }
    if (symbol->value->kind == VAL_POISON)
        unwind(c);
}

Val *symbol_variable(Checker *c, Symbol *symbol)
{
    expect_initialised(c, symbol);
    return variable_named(c, symbol->value, symbol->storage);
}

Val *symbol_value(Checker *c, Symbol *symbol)
{
    expect_initialised(c, symbol);
    if (symbol->value->kind == VAL_DTYPE && symbol->value->dtype == DT_F64 && !c->frame->unit->is_std)
        c->module->names_f64 = true;
    if (!symbol->storage || (!symbol->is_var && c->b.block->func == c->module->init))
        return symbol->value;
    return variable_read(c, symbol_variable(c, symbol), symbol->is_var ? OP_VAR_READ : OP_VAR_PEEK);
}
