/* Gives a value its final type: the default one, or that of the place where it is going. */
#include "frontend/check/checker.h"

/* ---- Default types ---- */

Val *with_free_axes(Checker *c, const Val *tensor, unsigned axes)
{
    int64_t sizes[MAX_RANK] = {0};
    for (int axis = 0; axis < tensor->type->rank; axis++)
        sizes[axis] = axes >> axis & 1 ? UNKNOWN_SIZE : tensor->type->sizes[axis];
    Val *result = val_copy(c, tensor);
    result->type = type_tensor(c->module, tensor->type->dtype, tensor->type->rank, sizes);
    result->free_axes = (uint8_t)axes;
    return result;
}

static Val *settle_tensor(Checker *c, Val *val, Settling level)
{
    if ((val->typing == LOOSE && level >= SETTLE_LOOSE) || (val->typing == CONSTANT && level >= SETTLE_CONSTANT))
        val = convert(c, val, val->type->dtype);
    if (level == SETTLE_STORED)
        val = collapse(c, val);
    if ((level >= SETTLE_LOOSE && val->free_axes) || (level == SETTLE_STORED && val->is_known)) {
        val = val_copy(c, val);
        val->free_axes = 0;
        val->is_known = false;
    }
    return val;
}

/* The f32 side of a list whose elements are loose. */
static Val *without_wide(Checker *c, Val *val)
{
    if (val->kind == VAL_FUNCTION || (val->kind == VAL_TENSOR && val->typing == TYPED))
        return val;
    Val *typed = MAP_ITEMS(c, val, i, without_wide(c, val->items[i]));
    typed->wide = NULL;
    typed->typing = TYPED;
    return typed;
}

int type_certainty(const Val *val)
{
    enum { EMPTY, INTEGER, FLOAT, CERTAIN };
    if (val->kind == VAL_TENSOR)
        return val->typing == TYPED ? CERTAIN : is_float(val) ? FLOAT : INTEGER;
    if (val->kind == VAL_OPEN_LOAD)
        return EMPTY;
    if (val->kind != VAL_TUPLE && !val->is_open && val->kind != VAL_LIST)
        return CERTAIN;
    int total = 0;
    for (int i = 0; i < val->count; i++) {
        int own = type_certainty(val->items[i]);
        total = val->kind == VAL_TUPLE ? total + own : own > total ? own : total;
    }
    return total;
}

static Val *settle_open_list(Checker *c, const Val *open)
{
    if (open->count == 0)
        fail(c, "an empty list needs an annotation that gives its element type, such as list[f32[_]]");
    Val *leader = open->items[0];
    for (int i = 1; i < open->count; i++)
        leader = type_certainty(open->items[i]) > type_certainty(leader) ? open->items[i] : leader;
    Val *element = settle(c, leader, SETTLE_STORED);
    const Val *typed = MAP_ITEMS(c, open, i, open->items[i] == leader ? element : open->items[i]);
    return list_holding(c, forget_sizes(c, element, true), typed->items, typed->count);
}

Val *settle(Checker *c, Val *val, Settling level)
{
    if (level == SETTLE_OPEN && !val->is_open)
        return val;
    switch (val->kind) {
    case VAL_TENSOR: return settle_tensor(c, val, level);
    case VAL_STRING: return level == SETTLE_STORED && val->is_known ? val_of(c, string_ir(c, val)) : val;
    case VAL_TUPLE: return MAP_ITEMS(c, val, i, settle(c, val->items[i], level));
    case VAL_LIST: return val->is_open ? without_wide(c, val) : val;
    case VAL_OPEN_LIST: return settle_open_list(c, val);
    case VAL_OPEN_VARIABLE: return variable_new(c, settle(c, val->items[0], SETTLE_STORED), val->items[1]);
    case VAL_OPEN_CHOICE: return close_choice(c, val, NULL, NULL);
    case VAL_OPEN_LOAD: fail(c, "'load' needs an annotation to give it a type, as in: let x: f32[n, 3] = load(path)");
    default: return val;
    }
}

/* `spelled` is the example of a field's annotation, or NULL. The sizes that it gives stay known. */
static Val *forget_unspelled(Checker *c, Val *val, const Val *spelled, bool in_lists)
{
    if (spelled && spelled->kind != val->kind)
        spelled = NULL;
    if (val->kind == VAL_TENSOR) {
        const Type *kept = spelled && spelled->type->rank == val->type->rank ? spelled->type : NULL;
        unsigned axes = 0;
        for (int axis = 0; axis < val->type->rank; axis++)
            axes |= (unsigned)(!kept || kept->sizes[axis] != val->type->sizes[axis]) << axis;
        Val *result = with_free_axes(c, val, axes);
        result->free_axes = val->free_axes;
        return result;
    }
    if (!is_container(val) && val->kind != VAL_VARIABLE)
        return val;
    if (val->kind == VAL_LIST && !in_lists)
        return val;
    in_lists &= val->kind != VAL_VARIABLE;
    Val *const *parts = val->kind == VAL_STRUCT                   ? example_fields(c, val->structure)
                        : spelled && spelled->count == val->count ? spelled->items
                                                                  : NULL;
    Val *result = MAP_ITEMS(c, val, i, forget_unspelled(c, val->items[i], parts ? parts[i] : NULL, in_lists));
    return val->kind == VAL_LIST ? with_leaves_of(c, list_empty(c, result->items[0]), val) : result;
}

Val *forget_sizes(Checker *c, Val *val, bool in_lists)
{
    return forget_unspelled(c, val, NULL, in_lists);
}

/* ---- The type of a place ---- */

typedef struct {
    const Val *like; /* the whole, for the message */
    const char *what;
    bool any_size;
    Val *like_part; /* for fit_alternative */
} Fit;

static Val *fit(Checker *c, Val *like, Val *val, Fit how);

static _Noreturn void fail_to_fit(Checker *c, const Val *like, const Val *val, Fit how)
{
    const char *got = describe_misfit(c, val, like->kind == VAL_TENSOR && !is_float(like));
    if (like->kind == val->kind && is_static(like))
        fail(c, "%s holds %s, which is fixed at compile time", how.what, describe(c, like));
    if (like == how.like)
        fail_between(c, like, val, "expected %s for %s, but got %s", describe(c, like), how.what, got);
    fail_between(c, like, val, "expected %s in the %s for %s, but got %s", describe(c, like), describe(c, how.like),
                 how.what, got);
}

static Val *fit_tensor(Checker *c, const Val *like, Val *val, Fit how)
{
    Val *typed = val->type->rank == like->type->rank ? adopt(c, val, like->type->dtype) : NULL;
    if (!typed)
        fail_to_fit(c, like, val, how);
    typed = collapse(c, typed);
    Dims dims = dims_of(c, typed);
    for (int axis = 0; axis < dims.rank; axis++) {
        if (like->type->sizes[axis] == UNKNOWN_SIZE && (how.any_size || like->free_axes >> axis & 1))
            continue;
        dims.at[axis] = same_size(c, size_of(c, like, axis), dims.at[axis],
                                  "expected size {} along axis %d for %s, but got {}", axis, how.what);
        if (!dims.at[axis])
            fail_to_fit(c, like, val, how);
    }
    Val *result = val_copy(c, like);
    result->ir = with_dims(c, typed, &dims)->ir;
    result->is_known = false;
    return result;
}

bool shares_storage_type(const Val *like, const Val *content)
{
    if (like->kind == VAL_TENSOR) {
        for (int axis = 0; axis < like->type->rank; axis++)
            if (like->type->sizes[axis] != UNKNOWN_SIZE && like->type->sizes[axis] != content->type->sizes[axis])
                return false;
        return like->free_axes == content->free_axes;
    }
    for (int i = 0; i < like->count; i++)
        if (!shares_storage_type(like->items[i], content->items[i]) ||
            (like->kind == VAL_LIST && !shares_storage_type(content->items[i], like->items[i])))
            return false;
    return true;
}

static Val *fit_alternative(Checker *c, Val *val, void *context)
{
    const Fit *how = context;
    return fit(c, how->like_part, val, *how);
}

static Val *fit_open(Checker *c, Val *like, Val *val, Fit how)
{
    how.like_part = like;
    if (val->kind == VAL_OPEN_CHOICE)
        return close_choice(c, val, fit_alternative, &how);
    if (val->kind == VAL_OPEN_LOAD)
        return fit(c, like, load_as(c, val, like, like->kind == VAL_TENSOR && !how.any_size), how);
    if (like->kind != (val->kind == VAL_OPEN_LIST ? VAL_LIST : VAL_VARIABLE))
        fail_to_fit(c, like, val, how);
    Val *inner = stand_in(c, like->items[0]);
    if (val->kind == VAL_OPEN_LIST)
        return list_holding(c, inner, val->items, val->count);
    how.any_size = true;
    return variable_new(c, fit(c, inner, val->items[0], how), val->items[1]);
}

static Val *fit(Checker *c, Val *like, Val *val, Fit how)
{
    if (val == like)
        return val;
    if (val->kind >= VAL_OPEN_LIST)
        return fit_open(c, like, val, how);
    if (like->kind != val->kind)
        fail_to_fit(c, like, val, how);

    switch (like->kind) {
    case VAL_TENSOR: return fit_tensor(c, like, val, how);
    case VAL_STRING: return val_of(c, string_ir(c, val));
    case VAL_TUPLE:
    case VAL_STRUCT:
        if (!same_container(like, val))
            fail_to_fit(c, like, val, how);
        return MAP_ITEMS(c, like, i, fit(c, like->items[i], val->items[i], how));
    case VAL_LIST:
        if (val->is_open || !same_type(c, like, val, KEY_EXACT)) {
            how.any_size = true;
            Val *element = stand_in(c, like->items[0]);
            ListMap map = list_map_begin(c, &val, 1);
            val = list_map_end(c, map, fit(c, element, map.elements[0], how));
        }
        return with_leaves_of(c, like, val);
    default:
        if (!same_type(c, like, val, KEY_SIZELESS) || (like->kind == VAL_VARIABLE && !shares_storage_type(like, val)))
            fail_to_fit(c, like, val, how);
        return with_leaves_of(c, like, val);
    }
}

Val *conform(Checker *c, Val *like, Val *val, bool any_size, const char *what)
{
    return fit(c, like, val, (Fit){like, what, any_size, NULL});
}
