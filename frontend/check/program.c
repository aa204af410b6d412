/* Checks a whole program: its declarations, and then each function that something outside it can call. */
#include "frontend/check/checker.h"

#include <assert.h>
#include <string.h>

typedef void Check(Checker *c, void *callable);

void remove_func(Checker *c, const Func *func)
{
    map_put_string(&c->module->func_names, func->name, NULL);
    map_put(&c->removed, func, func);
}

static void drop_removed(Checker *c)
{
    Module *module = c->module;
    int kept = 0;
    for (int i = 0; i < module->funcs.count; i++)
        if (!map_get(&c->removed, module->funcs.at[i]))
            module->funcs.at[kept++] = module->funcs.at[i];
    module->funcs.count = kept;
}

/* Runs a check on each function, in a frame of its file's names and at its own name. */
static void for_each_function(Checker *c, Check *check)
{
    FOR_EACH (unit, c->load_order) {
        frame_enter(c, unit, NULL)->is_outermost = true;
        FOR_EACH (callable, unit->functions) {
            move_to(c, &callable->decl->name.loc);
            if (!attempt(c, check, callable))
                callable->has_failed = true;
        }
        frame_leave(c);
    }
}

/* ---- Declarations ---- */

static const Type *c_scalar_type(Checker *c, const Expr *type, Name name)
{
    const Val *example = type ? example_of(c, type, (Vals){0}) : NULL;
    move_to(c, type ? &type->start : &name.loc);
    if (!example || !is_scalar(example) || dtype_is_half(example->type->dtype))
        fail(c, "an extern takes and gives scalars that C has, each with its annotation");
    return example->type;
}

static void declare_extern(Checker *c, const Callable *callable)
{
    const FuncDecl *decl = callable->decl;
    Func *func = callable->func;
    Types types = {0};
    for (int i = 0; i < decl->params.count; i++) {
        if (decl->params.at[i].is_inout)
            fail(c, "an extern cannot have an inout parameter");
        vec_push(c->arena, &types, c_scalar_type(c, decl->params.at[i].type, decl->params.at[i].name));
    }
    bool gives = decl->result && !(decl->result->kind == EXPR_TUPLE && decl->result->items.count == 0);
    const Type *result = gives ? c_scalar_type(c, decl->result, decl->name) : NULL;

    const Types *first = map_get(&c->signatures, func);
    if (!first) {
        for (int i = 0; i < types.count; i++)
            block_add_arg(c->module, func->body, types.at[i]);
        if (result)
            vec_push(&c->module->arena, &func->results, result);
    }
    vec_push(c->arena, &types, result);
    if (first && (first->count != types.count ||
                  memcmp((void *)first->at, (void *)types.at, sizeof(Type *) * (size_t)types.count) != 0))
        fail(c, "another file declares the extern '%s' with other types", func->name);
    Types *kept = arena_new(c->arena, Types);
    *kept = types;
    map_put(&c->signatures, func, kept);
}

static void attach_derivative(Checker *c, Callable *derivative)
{
    const Expr *of = derivative->decl->derivative_of;
    move_to(c, &of->loc);
    const Val *val = of->kind == EXPR_NAME ? expect_symbol(c, of)->value : NULL;
    Callable *target = val && val->kind == VAL_FUNCTION ? val->callable : NULL;
    if (!target || !target->decl || target->unit->is_std != derivative->unit->is_std || target == derivative)
        fail(c, "a @derivative is of another function or extern of this program, and '%s' is not one",
             of->kind == EXPR_NAME ? of->text : "this");
    if (target->derivative) {
        report(c, "'%s' has a derivative already", target->name);
        diag_note(c->diags, target->derivative->decl->name.loc, "it is here");
        unwind(c);
    }

    move_to(c, &derivative->decl->name.loc);
    if (target->params.count != derivative->params.count)
        fail(c, "'%s' must have the %d parameter%s of '%s'", derivative->name, target->params.count,
             plural(target->params.count), target->name);
    for (int i = 0; i < target->params.count; i++) {
        const char *name = target->params.at[i].name.text;
        if (target->params.at[i].is_inout || derivative->params.at[i].is_inout)
            fail(c, "'%s' has a @derivative, so neither can have an inout parameter", target->name);
        int position = find_parameter(&derivative->params, name, i);
        if (position >= 0 && position != i && strcmp(name, "_") != 0)
            fail(c, "'%s' must have the parameter '%s' where '%s' has it", derivative->name, name, target->name);
    }
    target->derivative = derivative;
    /* An extern is one function, whichever files declare it. */
    for (int i = 0; i < c->load_order.count && target->decl->is_extern; i++)
        FOR_EACH (other, c->load_order.at[i]->functions)
            if (other->func == target->func)
                other->derivative = derivative;
}

static void check_declaration(Checker *c, void *context)
{
    Callable *callable = context;
    if (callable->decl->is_extern)
        declare_extern(c, callable);
    if (callable->decl->derivative_of)
        attach_derivative(c, callable);
}

/* ---- Entry points ---- */

/* A call with a stand-in for each parameter. Returns the first that its annotation leaves open, or NULL. */
static const Param *example_call(Checker *c, Callable *callable, Call *call)
{
    const Params *params = &callable->params;
    *call = (Call){function_val(c, callable, NULL, 0), arena_array(c->arena, Arg, params->count + 1), params->count};
    const Param *open = NULL;
    frame_enter(c, callable->unit, NULL)->is_outermost = true;
    for (int i = 0; i < params->count && !open; i++) {
        const Param *param = &params->at[i];
        Val *example = param->type                 ? declare_example(c, param->type, (Vals){0})
                       : i == 0 && callable->owner ? example_struct(c, callable->owner, (Vals){0})
                                                   : NULL;
        if (example) {
            call->args[i] = (Arg){.val = settle(c, example, SETTLE_STORED), .is_inout = param->is_inout};
            declare(c, param->name.text, &param->name.loc, BIND_EXAMPLE, example);
        } else {
            open = param;
        }
    }
    frame_leave(c);
    return open;
}

static Val *call_from_outside(Checker *c, Call *call)
{
    return settle(c, call_value(c, call->callee, call->args, call->count), SETTLE_STORED);
}

static void build_entry(Checker *c, Callable *callable, Func *func, const char *kind)
{
    const FuncDecl *decl = callable->decl;
    Call call;
    c->any_letter = func->is_differentiable ? dtype_val(c, DT_F32) : NULL;
    const Param *open = example_call(c, callable, &call);
    c->any_letter = NULL;
    move_to(c, open ? &open->name.loc : &decl->name.loc);
    if (open)
        fail(c, "'%s' is %s, so its parameter '%s' needs an annotation with concrete element types", callable->name,
             kind, open->name.text);
    const Instance *instance = build_instance(c, func, &call, call_from_outside);
    if (!decl->result && !is_unit(instance->result))
        fail(c, "'%s' is %s, so its result needs an annotation", callable->name, kind);
    if (func->is_exported && c->options.interface)
        describe_export(c, decl, instance);
}

/* Makes a call for its checks alone, and returns what it called. */
static Func *call_and_discard(Checker *c, const Call *call, const Val **result)
{
    Func *caller = func_new(c->module, "outside.caller", c->b.loc);
    remove_func(c, caller);
    *result = build_instance(c, caller, call, call_from_outside)->result;
    FOR_EACH_OP_REVERSE (op, caller->body)
        if (op->callee)
            return op->callee;
    return NULL;
}

static void check_main(Checker *c, Callable *callable)
{
    if (callable->params.count)
        fail(c, "'main' takes no parameters; args() gives the command line");
    const Val *result = NULL;
    c->module->main = call_and_discard(c, &(Call){.callee = function_val(c, callable, NULL, 0)}, &result);
    if (!is_unit(result))
        fail(c, "'main' returns nothing, but this one returns %s", describe(c, result));
}

static void check_entry_point(Checker *c, void *context)
{
    Callable *callable = context;
    const FuncDecl *decl = callable->decl;
    if (callable->unit == c->root && strcmp(callable->name, "main") == 0)
        check_main(c, callable);
    if (decl->is_exported)
        build_entry(c, callable, callable->func, "exported");
    if (decl->is_differentiable && !callable->unit->is_std) {
        Func *func = func_new(c->module, arena_printf(c->arena, "%s.checked", callable->name), decl->name.loc);
        func->is_differentiable = true;
        build_entry(c, callable, func, "@differentiable");
    }
}

/* ---- Functions that nothing calls ---- */

/* Whether a caller could know more of a value of this type, which could make the body legal where it is not now. */
static bool could_be_known(const Val *example, bool is_stored)
{
    if (example->kind == VAL_TENSOR)
        return type_element_count(example->type) == UNKNOWN_SIZE || (!is_stored && !is_float(example));
    for (int i = 0; i < example->count; i++)
        if (could_be_known(example->items[i], is_stored || example->kind != VAL_TUPLE))
            return true;
    return example->kind == VAL_STRING && !is_stored;
}

static void resolve_name(Checker *c, void *name)
{
    expect_symbol(c, name);
}

static void check_uncalled(Checker *c, void *context)
{
    Callable *callable = context;
    if (callable->is_called || callable->has_failed || callable->unit->is_std || callable->decl->is_extern)
        return;
    Call call;
    bool is_fixed = !example_call(c, callable, &call);
    for (int i = 0; i < call.count && is_fixed; i++)
        is_fixed = !could_be_known(call.args[i].val, false);
    const Val *result = NULL;
    move_to(c, &callable->decl->name.loc);
    if (is_fixed) {
        call_and_discard(c, &call, &result);
        return;
    }
    Exprs names = top_level_names_used(c, callable->decl);
    for (int i = 0; i < names.count; i++)
        attempt(c, resolve_name, names.at[i]);
}

/* ---- The whole ---- */

typedef struct {
    const char *path, *text;
    size_t length;
} Program;

static void check_all(Checker *c, void *context)
{
    const Program *program = context;
    c->outermost_recovery = c->recovery;
    c->unit = val_holding(c, VAL_TUPLE, NULL, 0);
    c->root = load_program(c, program->path, program->text, program->length);
    if (c->has_failed)
        return;
    for (int i = 0; i < c->load_order.count; i++)
        if (!c->load_order.at[i]->is_std)
            warn_unused_names(c, c->load_order.at[i]);

    /* Annotations are read here, and whatever code their sizes need is thrown away. */
    Func *scratch = func_new(c->module, "outside.scratch", (Loc){0});
    remove_func(c, scratch);
    context_enter(c, scratch);
    for_each_function(c, check_declaration);
    initialise_globals(c);
    for_each_function(c, check_entry_point);
    for_each_function(c, check_uncalled);
    if (c->has_failed)
        return;
    if (c->options.interface)
        describe_sources(c);
    drop_removed(c);
    check_whole_program(c);
}

Module *check_program(Diagnostics *diags, const char *path, const char *text, size_t length, CheckOptions options)
{
    Arena arena = {0};
    Loc nowhere = {0};
    Map empty = {.arena = &arena};
    Checker c = {.arena = &arena,
                 .module = module_new(),
                 .diags = diags,
                 .options = options,
                 .loc = &nowhere,
                 .frame = &(Frame){.call = &nowhere},
                 .steps_left = MAX_STEPS};
    c.module->checks_nan = options.checks_nan;
    c.innermost = c.units = c.natives = c.instances = c.building = c.recursive = c.instance_of = empty;
    c.variables = c.layouts = c.globals = c.signatures = c.orders = c.removed = c.closures = c.free_names = empty;

    int errors = diag_error_count(diags);
    completes(&c, check_all, &(Program){path, text, length});
    arena_free(&arena);
    assert(!c.has_failed || diag_error_count(diags) > 0);
    if (diag_error_count(diags) > errors) {
        module_free(c.module);
        return NULL;
    }
    module_prune(c.module);
    return c.module;
}
