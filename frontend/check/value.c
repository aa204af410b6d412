/* Makes the checker's values, takes them apart into leaves, and names their types. */
#include "frontend/check/checker.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

/* ---- Making ---- */

Val *val_new(Checker *c, ValKind kind)
{
    return val_copy(c, &(Val){.kind = kind, .weight = 1, .origin = c->loc});
}

Val *val_copy(Checker *c, const Val *val)
{
    spend(c, 1);
    Val *copy = arena_new(c->arena, Val);
    *copy = *val;
    copy->is_private = false;
    return copy;
}

Val **vals_new(Checker *c, int count)
{
    spend(c, count / 8);
    return arena_array(c->arena, Val *, count + 1);
}

Val *with_items(Checker *c, const Val *like, Val **items, int count)
{
    Val *val = val_copy(c, like);
    val->items = items;
    val->count = count;
    val->is_open = val->kind >= VAL_OPEN_LIST;
    int64_t weight = 1;
    for (int i = 0; i < count; i++) {
        items[i]->is_private = false;
        weight += items[i]->weight;
        val->is_open |= items[i]->is_open || (val->kind == VAL_LIST && items[i]->typing == LOOSE);
    }
    if (weight > MAX_VALUE_PARTS)
        fail_limit(c, "this value has more than %d parts", MAX_VALUE_PARTS);
    val->weight = (int)weight;
    return val;
}

static Val **copy_items(Checker *c, Val *const *items, int count)
{
    Val **copy = vals_new(c, count);
    for (int i = 0; i < count; i++)
        copy[i] = items[i];
    return copy;
}

Val *val_holding(Checker *c, ValKind kind, Val *const *items, int count)
{
    return with_items(c, &(Val){.kind = kind, .origin = c->loc}, copy_items(c, items, count), count);
}

Val *val_of(Checker *c, Value *scalar_or_string)
{
    Val *val = val_new(c, scalar_or_string->type->kind == TYPE_STRING ? VAL_STRING : VAL_TENSOR);
    val->type = scalar_or_string->type;
    val->ir = scalar_or_string;
    return val;
}

/* The small ones are shared, because shape arithmetic in std/ makes little else. */
Val *known_number(Checker *c, Mix mix, int64_t number)
{
    bool is_small = number >= -1 && number < SMALL_NUMBERS - 1 && mix.typing != LOOSE;
    if (is_small && c->small_numbers[mix.dtype][mix.typing][number + 1])
        return c->small_numbers[mix.dtype][mix.typing][number + 1];
    Val *val = val_of(c, const_scalar(c->module, mix.dtype, (Scalar){.i = number}));
    val->typing = mix.typing;
    val->is_known = true;
    val->number = val->ir->constant.i;
    if (is_small) {
        val->origin = NULL;
        c->small_numbers[mix.dtype][mix.typing][number + 1] = val;
    }
    return val;
}

Val *known_int(Checker *c, int64_t number)
{
    return known_number(c, (Mix){DT_I64, TYPED, 0}, number);
}

Val *known_bool(Checker *c, bool truth)
{
    return known_number(c, (Mix){DT_BOOL, TYPED, 0}, truth);
}

Val *known_string(Checker *c, const char *text)
{
    Val *val = val_new(c, VAL_STRING);
    val->is_known = true;
    val->text = text;
    return val;
}

Val *int_constant(Checker *c, int64_t number)
{
    return known_number(c, (Mix){DT_I64, CONSTANT, 0}, number);
}

Val *float_constant(Checker *c, double number)
{
    Val *val = tensor_new(c, (Mix){DT_F32, CONSTANT, 0}, &(Dims){0});
    val->wide = const_number(c->module, DT_F64, number);
    return val;
}

Val *dtype_val(Checker *c, DType dtype)
{
    Val *val = val_new(c, VAL_DTYPE);
    val->dtype = dtype;
    return val;
}

Val *function_val(Checker *c, Callable *callable, Val *const *captures, int count)
{
    return with_items(c, &(Val){.kind = VAL_FUNCTION, .callable = callable}, copy_items(c, captures, count), count);
}

Value *string_ir(Checker *c, const Val *string)
{
    return string->is_known ? build_string(&c->b, string->text) : string->ir;
}

/* ---- Asking ---- */

bool is_unit(const Val *val)
{
    return val->kind == VAL_TUPLE && val->count == 0;
}

bool is_scalar(const Val *val)
{
    return val->kind == VAL_TENSOR && val->type->rank == 0;
}

bool is_float(const Val *val)
{
    return val->kind == VAL_TENSOR && dtype_is_float(val->type->dtype);
}

bool is_integer(const Val *val)
{
    return val->kind == VAL_TENSOR && !is_float(val) && val->type->dtype != DT_BOOL;
}

bool has_elements(const Val *val)
{
    return val->kind == VAL_TENSOR && !val->ir && !val->wide;
}

bool is_wholly_known(const Val *val)
{
    if (!val->is_known && (val->ir || val->wide))
        return false;
    for (int i = 0; i < val->count; i++)
        if (!is_wholly_known(val->items[i]))
            return false;
    return true;
}

bool is_container(const Val *val)
{
    return val->kind == VAL_TUPLE || val->kind == VAL_STRUCT || val->kind == VAL_LIST;
}

bool is_static(const Val *val)
{
    return val->kind == VAL_FUNCTION || val->kind == VAL_DTYPE || val->kind == VAL_TYPE;
}

bool same_container(const Val *a, const Val *b)
{
    return a->kind == b->kind && a->count == b->count && a->structure == b->structure && a->is_tangent == b->is_tangent;
}

/* ---- Leaves ---- */

void add_leaves(Checker *c, const Val *val, Values *leaves)
{
    for (int v = 0; v < 2 && !val->is_known; v++)
        if (val->versions[v])
            vec_push(c->arena, leaves, val->versions[v]);
    for (int i = 0; i < val->count; i++)
        add_leaves(c, val->items[i], leaves);
}

Values leaves_of(Checker *c, const Val *val)
{
    Values leaves = {0};
    add_leaves(c, val, &leaves);
    return leaves;
}

static const Type *own_leaf_type(Checker *c, const Val *val)
{
    switch (val->kind) {
    case VAL_STRING: return type_string(c->module);
    case VAL_RECORD: return type_record(c->module);
    case VAL_LIST: return type_scalar(c->module, DT_BOOL);
    default: return val->type;
    }
}

static void add_leaf_types(Checker *c, const Val *val, Types *types)
{
    int first = types->count;
    if (val->ir && !val->is_known)
        vec_push(c->arena, types, own_leaf_type(c, val));
    if (val->wide)
        vec_push(c->arena, types, type_with_dtype(c->module, val->type, DT_F64));
    for (int i = 0; i < val->count; i++)
        add_leaf_types(c, val->items[i], types);
    if (val->kind == VAL_LIST || val->kind == VAL_VARIABLE)
        for (int i = first; i < types->count; i++)
            types->at[i] = (val->kind == VAL_LIST ? type_list : type_variable)(c->module, types->at[i]);
}

Types leaf_types(Checker *c, const Val *val)
{
    Types types = {0};
    add_leaf_types(c, val, &types);
    return types;
}

Val *take_leaves(Checker *c, Val *like, Value ***cursor)
{
    if (like->is_known && like->ir && !value_is_constant(like->ir)) {
        Val *plain = val_copy(c, like); /* the guard that it came through may be out of reach */
        plain->ir = const_scalar(c->module, like->type->dtype, (Scalar){.i = like->number});
        return plain;
    }
    if (like->is_known || (!like->ir && !like->wide && !like->count))
        return like;

    Val *val = val_copy(c, like);
    for (int v = 0; v < 2; v++)
        if (val->versions[v]) {
            assert(*cursor);
            val->versions[v] = *(*cursor)++;
        }
    if (like->count)
        val->items = vals_new(c, like->count);
    for (int i = 0; i < like->count; i++)
        val->items[i] = take_leaves(c, like->items[i], cursor);
    return val;
}

Val *with_leaves(Checker *c, Val *like, Value **leaves)
{
    return take_leaves(c, like, &leaves);
}

Val *with_leaves_of(Checker *c, Val *like, const Val *source)
{
    return with_leaves(c, like, leaves_of(c, source).at);
}

Val *stand_in(Checker *c, Val *like)
{
    Types types = leaf_types(c, like);
    Values leaves = {0};
    for (int i = 0; i < types.count; i++)
        vec_push(c->arena, &leaves, const_none(c->module, types.at[i]));
    return with_leaves(c, like, leaves.at);
}

/* ---- Types ---- */

static void add_exact_key(Checker *c, const Val *val, Ints *key)
{
    vec_push(c->arena, key, val->typing | val->is_known << 2 | val->is_inexact << 3 | val->free_axes << 4);
    if (val->kind == VAL_TENSOR) {
        vec_push(c->arena, key, (intptr_t)val->type);
        vec_push(c->arena, key, val->is_known ? val->number : has_elements(val));
    } else if (val->kind == VAL_STRING && val->is_known) {
        size_t length = strlen(val->text);
        for (size_t i = 0; i <= length; i += sizeof(int64_t)) {
            int64_t word = 0;
            memcpy(&word, val->text + i, length - i < sizeof word ? length - i : sizeof word);
            vec_push(c->arena, key, word);
        }
    }
}

void add_key(Checker *c, const Val *val, KeyDetail detail, Ints *key)
{
    vec_push(c->arena, key, val->kind * 2 + val->is_tangent);
    if (detail == KEY_EXACT)
        add_exact_key(c, val, key);
    if (val->kind == VAL_TENSOR && detail != KEY_EXACT) {
        vec_push(c->arena, key, val->type->rank * DT_COUNT + val->type->dtype);
        return;
    }
    if (val->kind == VAL_DTYPE)
        vec_push(c->arena, key, val->dtype);
    if (val->kind == VAL_STRUCT || val->kind == VAL_TYPE)
        vec_push(c->arena, key, (intptr_t)val->structure);
    if (val->kind == VAL_FUNCTION) {
        vec_push(c->arena, key, (intptr_t)val->callable);
        detail = detail == KEY_SIZELESS ? KEY_EXACT : detail;
    }
    vec_push(c->arena, key, val->count);
    for (int i = 0; i < val->count; i++)
        add_key(c, val->items[i], detail, key);
}

bool same_type(Checker *c, const Val *a, const Val *b, KeyDetail detail)
{
    Ints *keys = c->scratch;
    keys[0].count = keys[1].count = 0;
    add_key(c, a, detail, &keys[0]);
    add_key(c, b, detail, &keys[1]);
    return keys[0].count == keys[1].count && !memcmp(keys[0].at, keys[1].at, (size_t)keys[0].count * sizeof(int64_t));
}

static const char *describe_tensor(Checker *c, const Type *type)
{
    const char *text = dtype_name(type->dtype);
    for (int axis = 0; axis < type->rank; axis++) {
        int64_t size = type->sizes[axis];
        const char *shown = size == UNKNOWN_SIZE ? "_" : arena_printf(c->arena, "%" PRId64, size);
        text = arena_printf(c->arena, "%s%s%s%s", text, axis ? ", " : "[", shown, axis + 1 < type->rank ? "" : "]");
    }
    return text;
}

static const char *describe_tuple(Checker *c, const Val *tuple)
{
    enum { LONGEST = 120, HEAVIEST = 500 };
    const char *text = "(";
    for (int i = 0; i < tuple->count; i++) {
        if (strlen(text) > LONGEST || tuple->items[i]->weight > HEAVIEST)
            return arena_printf(c->arena, "%s%s...)", text, i ? ", " : "");
        text = arena_printf(c->arena, "%s%s%s", text, i ? ", " : "", describe(c, tuple->items[i]));
    }
    return arena_printf(c->arena, "%s%s)", text, tuple->count == 1 ? "," : "");
}

const char *describe(Checker *c, const Val *val)
{
    const char *suffix = val->is_tangent ? ".Tangent" : "";
    switch (val->kind) {
    case VAL_TENSOR: return describe_tensor(c, val->type);
    case VAL_STRING: return "str";
    case VAL_TUPLE: return describe_tuple(c, val);
    case VAL_STRUCT: return arena_printf(c->arena, "%s%s", val->structure->decl->name.text, suffix);
    case VAL_LIST: return arena_printf(c->arena, "list[%s]", describe(c, val->items[0]));
    case VAL_VARIABLE:
    case VAL_OPEN_VARIABLE: return arena_printf(c->arena, "variable[%s]", describe(c, val->items[0]));
    case VAL_FUNCTION:
        return val->callable->closure ? "a closure" : arena_printf(c->arena, "the function '%s'", val->callable->name);
    case VAL_DTYPE: return arena_printf(c->arena, "the type %s", dtype_name(val->dtype));
    case VAL_TYPE: return arena_printf(c->arena, "the type %s%s", val->structure->decl->name.text, suffix);
    case VAL_NEWAXIS: return "newaxis";
    case VAL_OPEN_LIST: return "a list";
    case VAL_OPEN_CHOICE: return describe(c, val->items[0]);
    default: return "a value of no type";
    }
}

const char *describe_misfit(Checker *c, const Val *val, bool wants_integers)
{
    if (wants_integers && is_float(val) && val->typing != TYPED)
        return val->typing == CONSTANT ? "a float constant" : "a float";
    return describe(c, val);
}
