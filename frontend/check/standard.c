/* Calls into std/. A built-in never sees an untyped float: it gets the type that the call meets, or else the call is
 * expanded in both widths. */
#include "frontend/check/checker.h"

typedef struct {
    bool has_loose, has_typed;
    bool has_users_function; /* which must not run once for each width */
    DType dtype;
} Floats;

static void find_floats(const Val *val, Floats *floats)
{
    floats->has_users_function |= val->kind == VAL_FUNCTION && !val->callable->unit->is_std;
    floats->has_loose |= is_float(val) && val->typing == LOOSE;
    if ((is_float(val) && val->typing == TYPED) || (val->kind == VAL_DTYPE && dtype_is_float(val->dtype))) {
        floats->has_typed = true;
        floats->dtype = val->kind == VAL_DTYPE ? val->dtype : val->type->dtype;
    }
    for (int i = 0; i < val->count && val->kind != VAL_TENSOR; i++)
        find_floats(val->items[i], floats);
}

static Val *with_loose_as(Checker *c, Val *val, DType dtype)
{
    if (val->kind != VAL_TUPLE)
        return is_float(val) && val->typing == LOOSE ? convert(c, val, dtype) : val;
    return MAP_ITEMS(c, val, i, with_loose_as(c, val->items[i], dtype));
}

static Val *expand_in(Checker *c, const Call *call, DType dtype)
{
    Call typed = {call->callee, arena_array(c->arena, Arg, call->count), call->count};
    for (int i = 0; i < call->count; i++)
        typed.args[i].val = with_loose_as(c, call->args[i].val, dtype);
    return with_loose_as(c, run_call(c, &typed, false), dtype);
}

static Val *pair_widths(Checker *c, Val *narrow, Val *wide)
{
    if (narrow->kind == VAL_TUPLE && wide->kind == VAL_TUPLE && narrow->count == wide->count)
        return MAP_ITEMS(c, narrow, i, pair_widths(c, narrow->items[i], wide->items[i]));
    if (!is_float(narrow) || !is_float(wide) || narrow->type->dtype == wide->type->dtype)
        return narrow;
    Val *loose = val_copy(c, narrow);
    loose->typing = LOOSE;
    loose->wide = wide->ir;
    return loose;
}

/* A standard function is expanded in place, unless a derivative may need to find it. */
Val *call_standard(Checker *c, Call *call)
{
    const Callable *callable = call->callee->callable;
    Floats floats = {0};
    for (int i = 0; i < call->count; i++)
        find_floats(call->args[i].val, &floats);
    bool is_opaque = callable->derivative || (callable->decl && callable->decl->is_checkpoint);

    if (callable->unit == c->builtins && callable->decl && floats.has_loose && !floats.has_users_function) {
        if (!floats.has_typed) {
            Val *narrow = expand_in(c, call, DT_F32);
            return pair_widths(c, narrow, expand_in(c, call, DT_F64));
        }
        for (int i = 0; i < call->count; i++)
            call->args[i].val = with_loose_as(c, call->args[i].val, floats.dtype);
    }
    return is_opaque && floats.has_typed ? call_instance(c, call) : run_call(c, call, false);
}
