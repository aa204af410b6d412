/* Checks that a value is of the kind that its use needs. */
#include "frontend/check/checker.h"

void fail_expected(Checker *c, const Val *val, const char *what, const char *wanted)
{
    fail_between(c, val, NULL, "%s must be %s, but got %s", what, wanted, describe(c, val));
}

Val *expect_kind(Checker *c, Val *val, ValKind kind, const char *what)
{
    static const char *const wanted[] = {[VAL_TENSOR] = "a tensor or a scalar",
                                         [VAL_STRING] = "a string",
                                         [VAL_TUPLE] = "a tuple",
                                         [VAL_LIST] = "a list",
                                         [VAL_DTYPE] = "an element type"};
    if (val->kind != kind)
        fail_expected(c, val, what, wanted[kind]);
    return val;
}

Val *expect_tensor(Checker *c, Val *val, const char *what)
{
    return expect_kind(c, val, VAL_TENSOR, what);
}

void expect_tuple(Checker *c, const Val *val, int count, const Loc *loc, const char *who_needs)
{
    if (val->kind == VAL_TUPLE && val->count == count)
        return;
    move_to(c, loc);
    fail_between(c, val, NULL, "%s a tuple of %d element%s, but got %s", who_needs, count, plural(count),
                 describe(c, val));
}

Val *expect_integer(Checker *c, Val *val, const char *what)
{
    if (!is_scalar(val) || !is_integer(val))
        fail_expected(c, val, what, "an integer");
    return convert(c, val, DT_I64);
}

Val *expect_condition(Checker *c, Val *val)
{
    if (is_scalar(val) && val->type->dtype == DT_BOOL)
        return val;
    report(c, "a condition must be a scalar bool, but got %s", describe(c, val));
    if (val->kind == VAL_TENSOR && val->type->dtype == DT_BOOL)
        diag_note(c->diags, *c->loc, "'where' chooses element by element, and 'any' and 'all' give a scalar");
    give_up(c);
}

int64_t expect_known(Checker *c, Val *val, const char *what)
{
    if (!expect_integer(c, val, what)->is_known)
        fail(c, "%s must be known at compile time", what);
    return val->number;
}

const char *expect_known_string(Checker *c, const Val *val, const char *what)
{
    if (val->kind != VAL_STRING)
        fail_expected(c, val, what, "a string");
    if (!val->is_known)
        fail(c, "%s must be known at compile time", what);
    return val->text;
}

Val *name_or_unit(Checker *c, Val *name)
{
    return name ? expect_kind(c, name, VAL_STRING, "a name") : c->unit;
}
