/* Describes an exported function as C will call it, by walking its parameters and result beside their annotations. */
#include "frontend/check/checker.h"

#include <string.h>

/* What the names in annotations stand for: those of a signature, or of one struct's fields. */
typedef struct {
    Map sizes;
    const char *owner; /* how the names of its sizes start */
} Scope;

typedef struct {
    Checker *c;
    Arena *arena; /* the module's */
    const Instance *instance;
    Passing passing;
    CArguments sizes_in, leaves, sizes_out;
    int parameters, results, inouts; /* the leaves so far */
} Describer;

/* A name that hides a top-level one, and is no size. */
static const Size NO_SIZE;

static const char *keep(const Describer *d, const char *text)
{
    return arena_printf(d->arena, "%s", text);
}

static const Size *new_size(const Describer *d, Size size)
{
    Size *kept = arena_new(d->arena, Size);
    *kept = size;
    return kept;
}

/* ---- Sizes ---- */

static bool uses_top_level_alone(Checker *c, const Scope *scope, const Expr *expr)
{
    if (expr->kind == EXPR_NAME)
        return !map_get_string(&scope->sizes, expr->text) && map_get_string(&c->frame->unit->by_name, expr->text);
    Names names = free_names(c, expr);
    for (int i = 0; i < names.count; i++)
        if (map_get_string(&scope->sizes, names.at[i]) || !find_symbol(c, names.at[i]))
            return false;
    return true;
}

/* NULL unless C could work it out. */
static const Size *read_size(const Describer *d, const Scope *scope, const Expr *expr)
{
    if (uses_top_level_alone(d->c, scope, expr)) {
        const Val *val = eval(d->c, expr);
        return is_integer(val) && val->is_known ? new_size(d, (Size){SIZE_CONSTANT, .number = val->number}) : NULL;
    }
    if (expr->kind == EXPR_NAME) {
        const Size *size = map_get_string(&scope->sizes, expr->text);
        return size == &NO_SIZE ? NULL : size;
    }
    if (expr->kind != EXPR_BINARY || expr->oper < OPER_ADD || expr->oper > OPER_DIV)
        return NULL;
    const Size *left = read_size(d, scope, expr->left), *right = read_size(d, scope, expr->right);
    if (!left || !right || (expr->oper == OPER_DIV && (right->kind != SIZE_CONSTANT || right->number <= 0)))
        return NULL;
    return new_size(d, (Size){SIZE_ARITHMETIC, .oper = *operator_text(expr->oper), left, right});
}

static CArgument *new_argument(const Describer *d, CArguments *group, const char *name, Passing passing,
                               const Type *type)
{
    CArgument *argument = arena_new(d->arena, CArgument);
    *argument = (CArgument){name, passing, type, .parameter = -1, .result = -1};
    vec_push(d->arena, group, argument);
    return argument;
}

/* A size that follows from nothing before it is an argument of its own. `expr` may be NULL. */
static const Size *describe_size(Describer *d, Scope *scope, const Expr *expr, const char *tensor, int axis)
{
    const Size *size = expr ? read_size(d, scope, expr) : NULL;
    if (size)
        return size;
    bool is_named = expr && expr->kind == EXPR_NAME && strcmp(expr->text, "_") != 0;
    const char *name = is_named && !map_get_string(&scope->sizes, expr->text)
                           ? arena_printf(d->arena, "%s%s", scope->owner, expr->text)
                           : arena_printf(d->arena, "%s.shape[%d]", tensor, axis);
    bool is_result = d->passing == PASS_OUT;
    CArgument *source = new_argument(d, is_result ? &d->sizes_out : &d->sizes_in, name, is_result ? PASS_OUT : PASS_IN,
                                     type_scalar(d->c->module, DT_I64));
    size = new_size(d, (Size){SIZE_ARGUMENT, .source = source});
    if (is_named)
        map_put_string(&scope->sizes, expr->text, size);
    return size;
}

static bool is_fixed_by_arguments(const Size *size)
{
    if (size->kind == SIZE_ARITHMETIC)
        return is_fixed_by_arguments(size->left) && is_fixed_by_arguments(size->right);
    return size->kind == SIZE_CONSTANT || size->source->passing == PASS_IN;
}

/* ---- Values ---- */

/* The Func's results are the result's leaves, and then the inout leaves that it may change. */
static void place_leaf(Describer *d, CArgument *leaf)
{
    if (d->passing == PASS_OUT) {
        leaf->result = d->results++;
        return;
    }
    leaf->parameter = d->parameters++;
    if (d->passing != PASS_INOUT)
        return;
    const Ints *changed = &d->instance->changed;
    for (int i = 0; i < changed->count; i++)
        if (changed->at[i] == d->inouts)
            leaf->result = d->instance->func->results.count - changed->count + i;
    d->inouts++;
}

static CArgument *describe_leaf(Describer *d, Scope *scope, const Expr *type, const Val *val, const char *name)
{
    bool is_string = val->kind == VAL_STRING;
    CArgument *leaf = new_argument(d, &d->leaves, name, d->passing, is_string ? type_string(d->c->module) : val->type);
    place_leaf(d, leaf);

    int rank = is_string ? 0 : val->type->rank;
    bool has_sizes = type && type->kind == EXPR_INDEX && type->items.count == rank;
    bool is_fixed = !is_string && !(rank > 0 && d->c->options.interface->allocates_results);
    for (int axis = 0; axis < rank; axis++) {
        leaf->sizes[axis] = describe_size(d, scope, has_sizes ? type->items.at[axis] : NULL, name, axis);
        is_fixed = is_fixed && is_fixed_by_arguments(leaf->sizes[axis]);
    }
    if (d->passing == PASS_OUT && !is_fixed)
        leaf->passing = PASS_ALLOCATED;
    return leaf;
}

static Part *describe_part(Describer *d, Scope *scope, const Expr *type, const Val *val, const char *name);

static void describe_fields(Describer *d, Part *part, const Val *val, const char *name)
{
    Scope scope = {{.arena = d->c->arena}, arena_printf(d->c->arena, "%s.", name)};
    part->structure = keep(d, describe(d->c, val));
    frame_enter(d->c, val->structure->unit, NULL)->is_placeless = true;
    for (int i = 0; i < val->count; i++) {
        const Param *field = &val->structure->decl->fields.at[i];
        if (field_index(val, field->name.text) < 0)
            continue;
        const char *path = arena_printf(d->arena, "%s.%s", name, field->name.text);
        vec_push(d->arena, &part->parts, describe_part(d, &scope, field->type, val->items[i], path));
        vec_last(&part->parts)->name = keep(d, field->name.text);
    }
    frame_leave(d->c);
}

/* `type` is NULL where there is no annotation. */
static Part *describe_part(Describer *d, Scope *scope, const Expr *type, const Val *val, const char *name)
{
    Part *part = arena_new(d->arena, Part);
    if (val->kind == VAL_STRUCT) {
        describe_fields(d, part, val, name);
    } else if (val->kind == VAL_TUPLE) {
        bool has_items = type && type->kind == EXPR_TUPLE && type->items.count == val->count;
        for (int i = 0; i < val->count; i++)
            vec_push(d->arena, &part->parts,
                     describe_part(d, scope, has_items ? type->items.at[i] : NULL, val->items[i],
                                   arena_printf(d->arena, "%s[%d]", name, i)));
    } else if (val->kind == VAL_TENSOR || (val->kind == VAL_STRING && d->passing != PASS_INOUT)) {
        part->leaf = describe_leaf(d, scope, type, val, name);
    } else {
        fail(d->c, "'%s' is %s%s, which C cannot pass; it passes tensors and text, alone or in structs and tuples",
             name, d->passing == PASS_INOUT ? "an inout " : "", describe(d->c, val));
    }
    return part;
}

/* ---- The function ---- */

static Part *describe_parameter(Describer *d, Scope *scope, const Param *param, const Val *val)
{
    move_to(d->c, &param->name.loc);
    d->passing = param->is_inout ? PASS_INOUT : PASS_IN;
    const char *name = keep(d, param->name.text);
    Part *part = describe_part(d, scope, param->type, val, name);
    part->name = name;

    bool is_size = part->leaf && !param->is_inout && part->leaf->type == type_scalar(d->c->module, DT_I64);
    map_put_string(&scope->sizes, name, is_size ? new_size(d, (Size){SIZE_ARGUMENT, .source = part->leaf}) : &NO_SIZE);
    return part;
}

static void add_arguments(const Describer *d, Export *export, CArguments group)
{
    for (int i = 0; i < group.count; i++) {
        group.at[i]->position = export->arguments.count;
        vec_push(d->arena, &export->arguments, group.at[i]);
    }
}

void describe_export(Checker *c, const FuncDecl *decl, const Instance *instance)
{
    Describer d = {.c = c, .arena = &c->module->arena, .instance = instance};
    Scope scope = {{.arena = c->arena}, ""};
    Export *export = arena_new(d.arena, Export);
    export->name = instance->func->name;
    export->loc = instance->func->loc;

    for (int i = 0; i < decl->params.count; i++)
        vec_push(d.arena, &export->parameters.parts,
                 describe_parameter(&d, &scope, &decl->params.at[i], instance->call.args[i].val));
    move_to(c, decl->result ? &decl->result->start : &decl->name.loc);
    d.passing = PASS_OUT;
    export->result = describe_part(&d, &scope, decl->result, instance->result, "result");

    add_arguments(&d, export, d.sizes_in);
    add_arguments(&d, export, d.leaves);
    add_arguments(&d, export, d.sizes_out);
    vec_push(d.arena, &c->options.interface->exports, export);
}

void describe_sources(Checker *c)
{
    Arena *arena = &c->module->arena;
    for (int i = 0; i < c->load_order.count; i++)
        if (!c->load_order.at[i]->is_std)
            vec_push(arena, &c->options.interface->sources,
                     arena_printf(arena, "%s", c->load_order.at[i]->source->file));
}
