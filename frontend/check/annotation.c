/* Type annotations. They are expressions, which bind names, convert untyped values and check sizes. */
#include "frontend/check/checker.h"

#include <inttypes.h>
#include <string.h>

/* ---- Reading an annotation ---- */

typedef struct {
    ValKind kind;
    const Expr *inner; /* what a list or variable holds; a tensor's element type */
    Exprs parts;       /* a tuple's types; a tensor's sizes */
    const Val *named;  /* an element type or a struct; NULL for a letter that is not bound yet */
} Form;

/* Imported and built-in names do not count. */
static bool is_new_name(Checker *c, const Expr *expr)
{
    return expr->kind == EXPR_NAME && !find_local(c, expr->text) &&
           !map_get_string(&c->frame->unit->by_name, expr->text);
}

static bool is_new_letter(Checker *c, const Expr *expr)
{
    return is_new_name(c, expr) && expr->text[0] >= 'A' && expr->text[0] <= 'Z' && !expr->text[1];
}

static _Noreturn void fail_form(Checker *c, const Expr *expr, const char *message)
{
    if (!c->frame->unit->is_std)
        c->loc = &expr->loc;
    report(c, "%s", message);
    unwind(c);
}

static const Val *eval_named_type(Checker *c, const Expr *expr)
{
    if (is_new_letter(c, expr))
        return NULL;
    const Loc *loc = c->loc;
    const Val *named = expr->kind == EXPR_NAME || expr->kind == EXPR_FIELD ? eval(c, expr) : c->unit;
    move_to(c, loc);
    if (named->kind != VAL_DTYPE && named->kind != VAL_TYPE)
        fail_form(c, expr, "expected a type, such as f32, f32[n, 3], str, list[i64] or a struct");
    return named;
}

static bool names_type(Checker *c, const char *name)
{
    const Symbol *symbol = find_symbol(c, name);
    return symbol && symbol->value && symbol->value->kind == VAL_TYPE;
}

/* As `list[...]` does, where a tensor brackets its sizes. */
static bool brackets_a_type(const Expr *type)
{
    return type->kind == EXPR_INDEX && (is_name(type->base, "list") || is_name(type->base, "variable"));
}

static Form read_form(Checker *c, const Expr *type)
{
    if (type->kind == EXPR_TUPLE)
        return (Form){.kind = VAL_TUPLE, .parts = type->items};
    if (is_name(type, "str") && !names_type(c, "str"))
        return (Form){.kind = VAL_STRING};
    if (type->kind != EXPR_INDEX) {
        const Val *named = eval_named_type(c, type);
        return (Form){
            .kind = named && named->kind == VAL_TYPE ? VAL_STRUCT : VAL_TENSOR, .inner = type, .named = named};
    }

    const Expr *base = type->base;
    Exprs parts = type->items;
    if (brackets_a_type(type)) {
        if (parts.count != 1)
            fail_form(c, type, "expected one type between these brackets");
        return (Form){.kind = is_name(base, "list") ? VAL_LIST : VAL_VARIABLE, .inner = parts.at[0]};
    }
    const Val *named = eval_named_type(c, base);
    if (named && named->kind != VAL_DTYPE)
        fail_form(c, type, "only an element type takes sizes");
    if (parts.count > MAX_RANK)
        fail_form(c, type, arena_printf(c->arena, "a tensor can have at most %d axes", MAX_RANK));
    return (Form){.kind = VAL_TENSOR, .inner = base, .parts = parts, .named = named};
}

static bool is_integer_form(Form form)
{
    return form.kind == VAL_TENSOR && form.named && !dtype_is_float(form.named->dtype);
}

static Val *eval_size(Checker *c, const Expr *expr)
{
    const Loc *loc = c->loc;
    Val *size = eval(c, expr);
    if (size->kind != VAL_TENSOR) /* no argument is at fault */
        fail_form(c, expr, arena_printf(c->arena, "a size must be an integer, but this is %s", describe(c, size)));
    size = expect_integer(c, size, "a size");
    move_to(c, loc);
    if (size->is_known && size->number < 0)
        fail(c, "the size %" PRId64 " is negative", size->number);
    return size;
}

static bool can_evaluate(Checker *c, const Expr *size)
{
    if (is_new_name(c, size))
        return false;
    Names names = free_names(c, size);
    for (int i = 0; i < names.count; i++) {
        const Binding *local = find_local(c, names.at[i]);
        if (local ? local->kind == BIND_EXAMPLE : !find_symbol(c, names.at[i]))
            return false;
    }
    return true;
}

static const char *spell_size(Checker *c, const Expr *size)
{
    const Val *val = can_evaluate(c, size) ? eval_size(c, size) : NULL;
    if (val && val->is_known)
        return arena_printf(c->arena, "%" PRId64, val->number);
    return size->kind == EXPR_NAME ? size->text : "_";
}

/* With what its names stand for so far. */
static const char *spell(Checker *c, const Expr *type)
{
    Form form = read_form(c, type);
    if (form.kind == VAL_STRING)
        return "str";
    if (form.kind == VAL_LIST || form.kind == VAL_VARIABLE)
        return arena_printf(c->arena, "%s[%s]", type->base->text, spell(c, form.inner));
    if (form.kind == VAL_STRUCT)
        return describe(c, form.named) + strlen("the type ");

    const char *parts = "";
    for (int i = 0; i < form.parts.count; i++)
        parts = arena_printf(c->arena, "%s%s%s", parts, i ? ", " : "",
                             (form.kind == VAL_TUPLE ? spell : spell_size)(c, form.parts.at[i]));
    if (form.kind == VAL_TUPLE)
        return arena_printf(c->arena, "(%s%s)", parts, form.parts.count == 1 ? "," : "");
    const char *element = form.named ? dtype_name(form.named->dtype) : form.inner->text;
    return form.parts.count ? arena_printf(c->arena, "%s[%s]", element, parts) : element;
}

/* ---- Type letters ---- */

/* A letter is bound by a typed value if there is one, and else by a float, so that integer constants can follow. */
typedef enum { FROM_TYPED, FROM_FLOATS, FROM_ANY } LetterSource;

static void bind_letters(Checker *c, const Expr *type, const Val *val, LetterSource source)
{
    Form form = read_form(c, type);
    if (val->kind == VAL_OPEN_CHOICE) {
        for (int arm = 0; arm < 2; arm++)
            bind_letters(c, type, val->items[arm], source);
    } else if (form.kind == VAL_TENSOR && val->kind == VAL_TENSOR) {
        if (!form.named && (val->typing == TYPED || source == FROM_ANY || (source == FROM_FLOATS && is_float(val))))
            declare(c, form.inner->text, &form.inner->loc, BIND_LET, dtype_val(c, val->type->dtype));
    } else if (form.kind == VAL_TUPLE && val->kind == VAL_TUPLE) {
        for (int i = 0; i < val->count && i < form.parts.count; i++)
            bind_letters(c, form.parts.at[i], val->items[i], source);
    } else if (form.kind == VAL_LIST && (val->kind == VAL_LIST || val->kind == VAL_OPEN_LIST)) {
        for (int i = 0; i < val->count; i++)
            bind_letters(c, form.inner, val->items[i], source);
    } else if (form.kind == VAL_VARIABLE && (val->kind == VAL_VARIABLE || val->kind == VAL_OPEN_VARIABLE)) {
        bind_letters(c, form.inner, val->items[0], source);
    }
}

/* `x.dtype` is a type that can be read only once `x` has been declared. */
static bool mentions_field(const Expr *type)
{
    const Exprs *parts = type->kind == EXPR_TUPLE || brackets_a_type(type) ? &type->items : NULL;
    for (int i = 0; parts && i < parts->count; i++)
        if (mentions_field(parts->at[i]))
            return true;
    type = type->kind == EXPR_INDEX ? type->base : type;
    return type->kind == EXPR_FIELD && strcmp(type->text, "dtype") == 0;
}

void bind_type_letters(Checker *c, const Params *params, Val *const *vals)
{
    for (LetterSource source = FROM_TYPED; source <= FROM_ANY; source++)
        for (int i = 0; i < params->count; i++)
            if (params->at[i].type && vals[i] && !mentions_field(params->at[i].type))
                bind_letters(c, params->at[i].type, vals[i], source);
}

/* ---- Applying an annotation ---- */

typedef struct {
    Use use;
    const Expr *type; /* all of it, for the message */
    const Expr *part; /* for match_alternative */
} Match;

static Val *match(Checker *c, const Expr *type, Val *val, Match m);

static _Noreturn void fail_to_match(Checker *c, const Expr *type, const Val *val, Match m)
{
    const char *wanted = spell(c, type), *got = describe_misfit(c, val, is_integer_form(read_form(c, type)));
    if (m.use.is_tangent)
        wanted = arena_printf(c->arena, "the tangent of %s", wanted);
    if (type != m.type)
        wanted = arena_printf(c->arena, "%s in the %s", wanted, spell(c, m.type));
    fail_between(c, val, NULL, "expected %s for %s, but got %s", wanted, m.use.what, got);
}

static Val *match_tensor(Checker *c, const Expr *type, Form form, Val *val, Match m)
{
    if (!form.named && m.use.binds_nothing)
        expect_symbol(c, form.inner);
    if (!form.named)
        form.named = declare(c, form.inner->text, &form.inner->loc, BIND_LET, dtype_val(c, val->type->dtype))->value;
    Val *typed = val->type->rank == form.parts.count ? adopt(c, val, form.named->dtype) : NULL;
    if (!typed)
        fail_to_match(c, type, val, m);

    Dims dims = dims_of(c, typed);
    unsigned free_axes = 0;
    for (int axis = 0; axis < dims.rank; axis++) {
        const Expr *size = form.parts.at[axis];
        if (is_name(size, "_")) {
            free_axes |= (m.use.frees ? 1U << axis : 0) | (val->free_axes & 1U << axis);
        } else if (is_new_name(c, size) && !m.use.binds_nothing) {
            declare(c, size->text, &size->loc, BIND_LET, dims.at[axis]);
        } else if (!m.use.is_checked) {
            dims.at[axis] = same_size(c, eval_size(c, size), dims.at[axis],
                                      "expected size {} along axis %d for %s, but got {}", axis, m.use.what);
            if (!dims.at[axis])
                fail_to_match(c, type, val, m);
        }
    }
    if (m.use.is_checked)
        return val;
    typed = with_dims(c, typed, &dims);
    return free_axes || typed->free_axes ? with_free_axes(c, collapse(c, typed), free_axes) : typed;
}

static Val *match_list(Checker *c, const Expr *inner, Val *list, Match m)
{
    Match binding = m;
    binding.use.is_checked = true;
    match(c, inner, list_get(c, list, const_i64(c->module, 0)), binding);
    if (m.use.is_checked)
        return list;
    ListMap map = list_map_begin(c, &list, 1);
    return list_map_end(c, map, match(c, inner, map.elements[0], m));
}

static Val *match_open_list(Checker *c, const Expr *inner, const Val *open, Match m)
{
    m.use.frees = m.use.in_list = true;
    if (open->count == 0) {
        Val *element = example_of(c, inner, (Vals){0});
        if (!element) {
            report(c, "list[%s] does not fix the element types and ranks of an empty list", spell(c, inner));
            diag_note(c->diags, *c->loc,
                      "a struct does so only if each field has an annotation with no type letter, "
                      "and none holds the struct itself");
            give_up(c);
        }
        return match_list(c, inner, list_empty(c, element), m);
    }
    Val **items = MAP_ITEMS(c, open, i, match(c, inner, open->items[i], m))->items;
    return list_holding(c, settle(c, items[0], SETTLE_STORED), items, open->count);
}

static Val *match_variable(Checker *c, const Expr *inner, Val *val, Match m)
{
    m.use.frees = val->kind == VAL_OPEN_VARIABLE;
    if (val->kind == VAL_OPEN_VARIABLE)
        return variable_new(c, store_annotated(c, match(c, inner, val->items[0], m)), val->items[1]);
    bool has_sizes = inner->kind == EXPR_INDEX || inner->kind == EXPR_TUPLE;
    match(c, inner, has_sizes ? variable_read(c, val, OP_VAR_READ) : stand_in(c, val->items[0]), m);
    return val;
}

/* A tensor is asked for by all the sizes that are set, so that a mismatch is an error that names the file. */
static Val *load_annotated(Checker *c, const Expr *type, const Val *open)
{
    Val *like = declare_example(c, type, (Vals){0});
    if (!like)
        fail(c, "%s does not fix the element types and ranks that 'load' should read", spell(c, type));
    if (like->kind != VAL_TENSOR)
        return load_as(c, open, like, false);

    Exprs sizes = read_form(c, type).parts;
    Dims dims = {0};
    unsigned unset = 0;
    for (int axis = 0; axis < sizes.count; axis++) {
        unset |= (unsigned)!can_evaluate(c, sizes.at[axis]) << axis;
        add_dim(c, &dims, unset >> axis & 1 ? known_int(c, 0) : eval_size(c, sizes.at[axis]));
    }
    Shape shape = dims_shape(&dims);
    like = tensor_of(c, build_empty(&c->b, like->type->dtype, &shape), &dims);
    return settle(c, load_as(c, open, with_free_axes(c, like, unset), true), SETTLE_STORED);
}

/* The names that this binds lie in an arm, so they are bound again once the alternatives are joined. */
static Val *match_alternative(Checker *c, Val *val, void *context)
{
    const Match *m = context;
    int scope = c->scope.count;
    val = match(c, m->part, val, *m);
    close_scope(c, scope);
    return val;
}

static Val *match(Checker *c, const Expr *type, Val *val, Match m)
{
    if (val->kind == VAL_OPEN_CHOICE)
        val = close_choice(c, val, match_alternative, &(Match){m.use, m.type, type});
    if (val->kind == VAL_OPEN_LOAD) {
        int scope = c->scope.count;
        val = load_annotated(c, type, val);
        close_scope(c, scope);
    }
    Form form = read_form(c, type);
    if (m.use.is_tangent && (form.kind == VAL_STRING || form.kind == VAL_VARIABLE || is_integer_form(form)))
        form = (Form){.kind = VAL_TUPLE};

    if (form.kind == VAL_LIST && val->kind == VAL_OPEN_LIST)
        return match_open_list(c, form.inner, val, m);
    if (form.kind == VAL_VARIABLE && val->kind == VAL_OPEN_VARIABLE)
        return match_variable(c, form.inner, val, m);
    if (form.kind != val->kind || (form.kind == VAL_TUPLE && form.parts.count != val->count))
        fail_to_match(c, type, val, m);

    switch (form.kind) {
    case VAL_TENSOR: return match_tensor(c, type, form, val, m);
    case VAL_TUPLE: return MAP_ITEMS(c, val, i, match(c, form.parts.at[i], val->items[i], m));
    case VAL_LIST: return match_list(c, form.inner, val, m);
    case VAL_VARIABLE: return match_variable(c, form.inner, val, m);
    case VAL_STRUCT:
        if (val->structure != form.named->structure || val->is_tangent != (form.named->is_tangent || m.use.is_tangent))
            fail_to_match(c, type, val, m);
        return m.use.in_list ? forget_sizes(c, val, true) : val;
    default: return val;
    }
}

Val *annotate(Checker *c, const Expr *type, Val *val, Use use)
{
    if (val->is_open || val->kind == VAL_TUPLE)
        bind_type_letters(c, &(Params){&(Param){.type = (Expr *)type}, 1, 1}, &val);
    return match(c, type, val, (Match){use, type, NULL});
}

void poison_annotation(Checker *c, const Expr *type, Val *poison)
{
    if (is_new_letter(c, type))
        declare(c, type->text, &type->loc, BIND_LET, poison);
    if (type->kind != EXPR_INDEX && type->kind != EXPR_TUPLE)
        return;
    bool has_sizes = type->kind == EXPR_INDEX && !brackets_a_type(type);
    if (has_sizes)
        poison_annotation(c, type->base, poison);
    FOR_EACH (part, type->items) {
        if (!has_sizes)
            poison_annotation(c, part, poison);
        else if (is_new_name(c, part))
            declare_pattern(c, part, BIND_LET, poison);
    }
}

Val *store_annotated(Checker *c, Val *val)
{
    if (val->kind == VAL_TENSOR && val->free_axes)
        return val;
    if (val->kind != VAL_TUPLE)
        return settle(c, val, SETTLE_STORED);
    return MAP_ITEMS(c, val, i, store_annotated(c, val->items[i]));
}

/* ---- Examples ---- */

static Val *example_tensor(Checker *c, Form form)
{
    int64_t sizes[MAX_RANK] = {0};
    Val *tensor = val_new(c, VAL_TENSOR);
    for (int axis = 0; axis < form.parts.count; axis++) {
        const Expr *expr = form.parts.at[axis];
        const Val *size = can_evaluate(c, expr) ? eval_size(c, expr) : NULL;
        sizes[axis] = size && size->is_known ? size->number : UNKNOWN_SIZE;
        if (is_name(expr, "_"))
            tensor->free_axes |= (uint8_t)(1U << axis);
        else if (is_new_name(c, expr))
            declare(c, expr->text, &expr->loc, BIND_EXAMPLE,
                    val_of(c, const_none(c->module, type_scalar(c->module, DT_I64))));
    }
    tensor->type = type_tensor(c->module, form.named->dtype, form.parts.count, sizes);
    tensor->ir = const_none(c->module, tensor->type);
    return tensor;
}

static Frame *enter_fields(Checker *c, const Struct *structure)
{
    Frame *frame = frame_enter(c, structure->unit, NULL);
    frame->is_placeless = true;
    return frame;
}

static Val *find_instance(const Struct *structure, Val *const *hints, int count)
{
    for (int i = 0; i < count; i++) {
        Val *hint = hints[i];
        if (hint->kind == VAL_STRUCT && hint->structure == structure && !hint->is_tangent)
            return hint;
        hint = hint->kind == VAL_TENSOR ? NULL : find_instance(structure, hint->items, hint->count);
        if (hint)
            return hint;
    }
    return NULL;
}

static Val *example_from_fields(Checker *c, const Struct *structure, Vals hints)
{
    for (const Frame *frame = c->frame; frame && !frame->callable; frame = frame->caller)
        if (frame->structure == structure)
            return NULL; /* it would hold itself */
    enter_fields(c, structure)->structure = structure;
    const Params *fields = &structure->decl->fields;
    Val **items = vals_new(c, fields->count);
    int count = 0;
    while (count < fields->count && fields->at[count].type &&
           (items[count] = declare_example(c, fields->at[count].type, hints)))
        count++;
    frame_leave(c);
    Val like = {.kind = VAL_STRUCT, .structure = structure, .origin = c->loc};
    return count == fields->count ? with_items(c, &like, items, count) : NULL;
}

Val **example_fields(Checker *c, const Struct *structure)
{
    const Params *fields = &structure->decl->fields;
    Val **examples = vals_new(c, fields->count);
    const Val *any_letter = c->any_letter;
    c->any_letter = dtype_val(c, DT_F32);
    enter_fields(c, structure);
    for (int i = 0; i < fields->count; i++)
        examples[i] = fields->at[i].type ? declare_example(c, fields->at[i].type, (Vals){0}) : NULL;
    frame_leave(c);
    c->any_letter = any_letter;
    return examples;
}

Val *example_struct(Checker *c, const Val *named, Vals hints)
{
    Val *example = example_from_fields(c, named->structure, hints);
    if (!example) {
        example = find_instance(named->structure, hints.at, hints.count);
        if (!example)
            return NULL;
        example = stand_in(c, forget_sizes(c, example, false));
    }
    return named->is_tangent ? stand_in(c, tangent_of(c, example)) : example;
}

Val *declare_example(Checker *c, const Expr *type, Vals hints)
{
    Form form = read_form(c, type);
    if (form.kind == VAL_TENSOR) {
        form.named = form.named ? form.named : c->any_letter;
        return form.named ? example_tensor(c, form) : NULL;
    }
    if (form.kind == VAL_STRING)
        return val_of(c, const_none(c->module, type_string(c->module)));
    if (form.kind == VAL_STRUCT)
        return example_struct(c, form.named, hints);
    if (form.kind != VAL_TUPLE) {
        Val *inner = declare_example(c, form.inner, hints);
        if (!inner)
            return NULL;
        return form.kind == VAL_LIST ? list_empty(c, inner) : stand_in(c, val_holding(c, VAL_VARIABLE, &inner, 1));
    }
    Val **items = vals_new(c, form.parts.count);
    for (int i = 0; i < form.parts.count; i++) {
        items[i] = declare_example(c, form.parts.at[i], hints);
        if (!items[i])
            return NULL;
    }
    return val_holding(c, VAL_TUPLE, items, form.parts.count);
}

Val *example_of(Checker *c, const Expr *type, Vals hints)
{
    int scope = c->scope.count;
    Val *example = declare_example(c, type, hints);
    close_scope(c, scope);
    return example;
}
