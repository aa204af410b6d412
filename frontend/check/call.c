/* Calls: evaluates arguments, matches them to parameters, and picks how the callee runs. */
#include "frontend/check/checker.h"

#include <string.h>

/* ---- Matching arguments ---- */

int find_parameter(const Params *params, const char *label, int likely)
{
    if (likely < params->count && strcmp(params->at[likely].name.text, label) == 0)
        return likely;
    for (int i = 0; i < params->count; i++)
        if (strcmp(params->at[i].name.text, label) == 0)
            return i;
    return -1;
}

/* The options that the built-ins share. */
static void check_option(Checker *c, const Call *call, const char *name, const Arg *arg)
{
    const Callable *callee = call->callee->kind == VAL_FUNCTION ? call->callee->callable : NULL;
    if (!callee || callee->unit != c->builtins || c->frame->unit->is_std)
        return;
    bool is_dtype = strcmp(name, "dtype") == 0;
    if (!arg->label && (is_dtype || strcmp(name, "axis") == 0 || strcmp(name, "keepdims") == 0))
        fail(c, "this argument of '%s' needs its label, '%s:'", callee->name, name);
    if (is_dtype)
        expect_kind(c, arg->val, VAL_DTYPE, "'dtype'");
}

static _Noreturn void fail_unknown_label(Checker *c, const Arg *arg, const char *name, const Params *params)
{
    report(c, "'%s' has no parameter '%s'", name, arg->label->text);
    Spelling spelling = {.written = arg->label->text};
    for (int i = 0; i < params->count; i++)
        spelling_offer(&spelling, params->at[i].name.text);
    if (!c->frame->is_placeless)
        suggest(c, &spelling, &arg->label->loc);
    give_up(c);
}

Arg **match_arguments(Checker *c, const Call *call, const char *name, const Params *params)
{
    Arg **args = arena_array(c->arena, Arg *, params->count + 1);
    for (int i = 0; i < call->count; i++) {
        Arg *arg = &call->args[i];
        int index = arg->label ? find_parameter(params, arg->label->text, i) : i;
        if (index < 0)
            fail_unknown_label(c, arg, name, params);
        if (index >= params->count)
            fail(c, "'%s' takes at most %d argument%s, but got %d", name, params->count, plural(params->count),
                 call->count);
        const Param *param = &params->at[index];
        if (args[index])
            fail(c, "'%s' gets two arguments for '%s'", name, param->name.text);
        if (arg->is_inout && !param->is_inout)
            fail(c, "the parameter '%s' of '%s' is not inout, so its argument takes no '&'", param->name.text, name);
        if (!arg->is_inout && param->is_inout)
            fail(c, "the parameter '%s' of '%s' is inout, so its argument needs '&'", param->name.text, name);
        check_option(c, call, param->name.text, arg);
        args[index] = arg;
    }
    for (int i = 0; i < params->count; i++)
        if (!args[i] && !params->at[i].fallback)
            fail(c, "'%s' needs an argument for '%s'", name, params->at[i].name.text);
    return args;
}

Val *eval_default(Checker *c, Unit *unit, const Expr *fallback)
{
    bool is_placeless = c->frame->is_placeless;
    frame_enter(c, unit, NULL)->is_placeless |= is_placeless;
    Val *val = eval_open(c, fallback);
    frame_leave(c);
    return val;
}

/* ---- Running a body ---- */

/* Gives each argument its parameter's type, and declares the parameters and the names that they bind. */
void bind_parameters(Checker *c, Call *call, bool is_checked)
{
    const Callable *callable = call->callee->callable;
    Val **vals = vals_new(c, call->count);
    for (int i = 0; i < call->count; i++)
        vals[i] = call->args[i].val;
    bind_type_letters(c, &callable->params, vals);

    for (int i = 0; i < call->count; i++) {
        const Param *param = &callable->params.at[i];
        if (param->type) {
            const char *what = arena_printf(c->arena, "the parameter '%s' of '%s'", param->name.text, callable->name);
            vals[i] = annotate(c, param->type, vals[i], (Use){what, .is_checked = is_checked});
        }
        if (!param->is_inout && !is_checked)
            vals[i] = settle(c, vals[i], in_builtins(c) ? SETTLE_OPEN : SETTLE_LOOSE);
        call->args[i].val = vals[i];
        if (callable->decl)
            declare(c, param->name.text, &param->name.loc, param->is_inout ? BIND_INOUT : BIND_PARAMETER, vals[i]);
    }
}

Val *run_call(Checker *c, Call *call, bool is_checked)
{
    const Val *callee = call->callee;
    const Callable *callable = callee->callable;
    Frame *frame = frame_enter(c, callable->unit, callable);
    if (is_checked)
        c->instance->frame = frame;
    for (int i = 0; i < callee->count; i++)
        declare(c, callable->captures.at[i], NULL, BIND_CAPTURE, callee->items[i]);
    bind_parameters(c, call, is_checked);

    Binding **params = arena_array(c->arena, Binding *, call->count + 1);
    for (int i = 0; i < call->count; i++) {
        if (callable->closure)
            declare_pattern(c, callable->closure->items.at[i], BIND_PARAMETER, call->args[i].val);
        else
            params[i] = find_local(c, callable->params.at[i].name.text);
    }
    Val *result = run_function_body(c, callable->closure ? callable->closure->body : &callable->decl->body);
    for (int i = 0; i < call->count; i++)
        if (call->args[i].is_inout)
            call->args[i].val = params[i]->value;
    frame_leave(c);
    return result;
}

/* ---- Calling a value ---- */

static void read_native_parameters(Checker *c, Callable *callable)
{
    for (const char *at = callable->native->params; *at && *at != '.'; at += strspn(at, " ")) {
        Param param = {.is_inout = *at == '&'};
        at += param.is_inout;
        size_t length = strcspn(at, " ?");
        param.name.text = arena_strndup(c->arena, at, length);
        at += length;
        if (*at == '?') {
            param.fallback = arena_new(c->arena, Expr);
            at++;
        }
        vec_push(c->arena, &callable->params, param);
    }
}

static Val *call_native(Checker *c, Call *call)
{
    Callable *callable = call->callee->callable;
    const Native *native = callable->native;
    for (int i = 0; i < call->count && !native->takes_open; i++)
        call->args[i].val = settle(c, call->args[i].val, SETTLE_OPEN);
    if (!native->params)
        return native->run(c, call);
    if (callable->params.count == 0)
        read_native_parameters(c, callable);

    int named = callable->params.count,
        count = strchr(native->params, '.') && call->count > named ? call->count : named;
    Call head = {call->callee, call->args, count > named ? named : call->count};
    Arg **matched = match_arguments(c, &head, callable->name, &callable->params);
    Call ordered = {call->callee, arena_array(c->arena, Arg, count + 1), count};
    for (int i = 0; i < count; i++) {
        const Arg *arg = i < named ? matched[i] : &call->args[i];
        if (i >= named && arg->label)
            fail(c, "'%s' has no parameter '%s'", callable->name, arg->label->text);
        if (i >= named && arg->is_inout)
            fail(c, "'%s' has no inout parameter, so its arguments take no '&'", callable->name);
        if (arg)
            ordered.args[i] = *arg;
    }
    Val *result = native->run(c, &ordered);
    for (int i = 0; i < named; i++)
        if (matched[i] && matched[i]->is_inout)
            matched[i]->val = ordered.args[i].val;
    return result;
}

static Val *call_function(Checker *c, const Call *written)
{
    Callable *callable = written->callee->callable;
    const Params *params = &callable->params;
    if (callable->closure && written->count != params->count)
        fail(c, "this closure takes %d argument%s, but got %d", params->count, plural(params->count), written->count);
    Arg **matched = match_arguments(c, written, callable->name, params);
    Call call = {written->callee, arena_array(c->arena, Arg, params->count + 1), params->count};
    for (int i = 0; i < params->count; i++)
        call.args[i] = matched[i] ? *matched[i] : (Arg){.val = eval_default(c, callable->unit, params->at[i].fallback)};

    callable->is_called = true;
    Val *result = callable->unit->is_std ? call_standard(c, &call) : call_instance(c, &call);
    for (int i = 0; i < params->count; i++)
        if (matched[i] && matched[i]->is_inout)
            matched[i]->val = with_leaves_of(c, matched[i]->val, call.args[i].val);
    return result;
}

static Val *call_method(Checker *c, Callable *method, Val *self, Arg *args, int count)
{
    if (method->params.at[0].is_inout)
        fail(c, "the method '%s' changes its struct, so it must be called on a var", method->name);
    Arg *all = arena_array(c->arena, Arg, count + 1);
    all[0].val = self;
    for (int i = 0; i < count; i++)
        all[i + 1] = args[i];
    Val *result = call_function(c, &(Call){function_val(c, method, NULL, 0), all, count + 1});
    for (int i = 0; i < count; i++)
        args[i] = all[i + 1];
    return result;
}

static Val *call_conversion(Checker *c, const Call *call)
{
    DType dtype = call->callee->dtype;
    if (call->count != 1 || call->args[0].label || call->args[0].is_inout)
        fail(c, "a conversion to %s takes one plain argument", dtype_name(dtype));
    Val *val = settle(c, call->args[0].val, SETTLE_OPEN);
    if (val->kind == VAL_STRING && dtype != DT_BOOL)
        return val_of(c, build_typed(&c->b, OP_STR_PARSE, type_scalar(c->module, dtype), VALUES(string_ir(c, val))));
    if (val->kind != VAL_TENSOR)
        fail_between(c, val, NULL, "cannot convert %s to %s", describe(c, val), dtype_name(dtype));
    check_constant_meets(c, val, dtype);
    return convert(c, val, dtype);
}

Val *call_value(Checker *c, Val *callee, Arg *args, int count)
{
    Call call = {callee, args, count};
    Callable *method = find_method(callee, "call");
    if (method)
        return call_method(c, method, callee, args, count);
    if (callee->kind == VAL_DTYPE)
        return call_conversion(c, &call);
    if (callee->kind == VAL_TYPE)
        return construct(c, &call);
    if (callee->kind != VAL_FUNCTION)
        fail_between(c, callee, NULL, "%s cannot be called%s", describe(c, callee),
                     callee->kind == VAL_STRUCT ? ", because it has no method 'call'" : "");
    if (callee->callable->native)
        return call_native(c, &call);
    if (callee->callable->decl && callee->count)
        return call_method(c, callee->callable, callee->items[0], args, count);
    warn_if_stale(c, callee);
    return call_function(c, &call);
}

Val *call_with(Checker *c, Val *callee, Val *const *vals, int count)
{
    Arg *args = arena_array(c->arena, Arg, count + 1);
    for (int i = 0; i < count; i++)
        args[i].val = vals[i];
    return settle(c, call_value(c, callee, args, count), SETTLE_OPEN);
}

Val *call_builtin(Checker *c, const char *name, Val *const *vals, int count)
{
    const Symbol *symbol = map_get_string(&c->builtins->by_name, name);
    return call_with(c, symbol->value, vals, count);
}

/* ---- Call expressions ---- */

typedef struct {
    Vec(Arg) args;
    Vec(Place) places; /* of the inout ones, in order */
} Evaluated;

static void add_inout(Checker *c, Evaluated *evaluated, const Name *label, Place place)
{
    expect_mutable(c, &place);
    for (int i = 0; i < evaluated->places.count; i++) {
        if (places_overlap(c, &evaluated->places.at[i], &place)) {
            move_to(c, &place.root->loc);
            fail(c, "two '&' arguments of this call name '%s'",
                 path_text(c, place.root->kind == EXPR_FIELD ? place.root->base : place.root));
        }
    }
    vec_push(c->arena, &evaluated->places, place);
    vec_push(c->arena, &evaluated->args, ((Arg){.label = label, .is_inout = true}));
}

/* A method's receiver becomes the first argument. */
static Val *eval_callee(Checker *c, const Expr *expr, Evaluated *evaluated)
{
    bool is_member = expr->kind == EXPR_FIELD;
    Place place = eval_place(c, is_member ? expr->base : expr);
    Val *val = place_read(c, &place);
    Callable *method = is_member ? find_method(val, expr->text) : NULL;
    if (is_member && !method) {
        move_to(c, &expr->loc);
        val = get_field(c, val, expr->text);
        place_add_field(c, &place, expr);
    }
    method = method ? method : find_method(val, "call");
    if (!method)
        return val;
    if (method->params.at[0].is_inout)
        add_inout(c, evaluated, NULL, place);
    else
        vec_push(c->arena, &evaluated->args, (Arg){.val = val});
    return function_val(c, method, NULL, 0);
}

Val *eval_call(Checker *c, const Expr *expr)
{
    const Arguments *written = &expr->args;
    if (written->count == 1 && written->at[0].value->kind == EXPR_GENERATOR && names_builtin(c, expr->callee, "list"))
        return eval_generator(c, written->at[0].value);

    Evaluated evaluated = {0};
    Val *callee = eval_callee(c, expr->callee, &evaluated);
    for (int i = 0; i < written->count; i++) {
        const Argument *argument = &written->at[i];
        const Name *label = argument->label.text ? &argument->label : NULL;
        if (argument->is_inout)
            add_inout(c, &evaluated, label, eval_place(c, argument->value));
        else
            vec_push(c->arena, &evaluated.args, ((Arg){.label = label, .val = eval_open(c, argument->value)}));
    }

    Arg *args = evaluated.args.at;
    Values *lent = arena_array(c->arena, Values, evaluated.places.count);
    for (int i = 0, place = 0; i < evaluated.args.count; i++) {
        if (!args[i].is_inout)
            continue;
        args[i].val = collapse(c, place_read(c, &evaluated.places.at[place]));
        lent[place++] = leaves_of(c, args[i].val);
    }
    move_to(c, &expr->loc);
    Val *result = call_value(c, callee, args, evaluated.args.count);
    for (int i = 0, place = 0; i < evaluated.args.count; i++) {
        if (args[i].is_inout)
            place_restore(c, &evaluated.places.at[place], lent[place], args[i].val);
        place += args[i].is_inout;
    }
    return result;
}
