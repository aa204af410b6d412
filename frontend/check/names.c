/* What the syntax alone says about names: which ones an expression takes from outside, and which nothing uses. */
#include "frontend/check/checker.h"

#include <string.h>

typedef struct Local Local;

struct Local {
    const char *name;
    const Expr *pattern; /* if it deserves a warning when it is unused */
    int index;
    bool is_used, is_in_tuple;
    Local *shadowed;
};

typedef struct {
    Checker *c;
    bool warns;
    Map innermost;
    Vec(Local *) scope;
    Exprs free;    /* the first use of each name from outside */
    Map seen;      /* those names */
    Map annotated; /* the names in annotations, which may bind them */
    bool in_annotation;
} Walk;

static void walk_expr(Walk *w, const Expr *expr);
static void walk_body(Walk *w, const Body *body);

static Walk start_walk(Checker *c, bool warns)
{
    Map empty = {.arena = c->arena};
    return (Walk){.c = c, .warns = warns, .innermost = empty, .seen = empty, .annotated = empty};
}

/* ---- Scopes ---- */

static void bind_name(Walk *w, const char *name, const Expr *pattern, bool is_in_tuple)
{
    Local *local = arena_new(w->c->arena, Local);
    *local = (Local){name, pattern, w->scope.count, false, is_in_tuple, map_get_string(&w->innermost, name)};
    map_put_string(&w->innermost, name, local);
    vec_push(w->c->arena, &w->scope, local);
}

void pattern_names(Checker *c, const Expr *pattern, Exprs *names)
{
    if (pattern->kind == EXPR_NAME && strcmp(pattern->text, "_") != 0)
        vec_push(c->arena, names, (Expr *)pattern);
    for (int i = 0; pattern->kind == EXPR_TUPLE && i < pattern->items.count; i++)
        pattern_names(c, pattern->items.at[i], names);
}

static void bind_pattern(Walk *w, const Expr *pattern, bool is_let)
{
    Exprs names = {0};
    pattern_names(w->c, pattern, &names);
    bool is_tuple = pattern->kind == EXPR_TUPLE;
    int first = w->scope.count;
    for (int i = 0; i < names.count; i++) {
        const Expr *name = names.at[i];
        const Local *other = map_get_string(&w->innermost, name->text);
        if (w->warns && other && other->index >= first)
            diag_error(w->c->diags, name->loc, "this pattern binds '%s' twice", name->text);
        bind_name(w, name->text, (is_let || is_tuple) && name->text[0] != '_' ? name : NULL, is_tuple);
    }
}

static void leave_scope(Walk *w, int count)
{
    for (int i = count; i < w->scope.count && w->warns; i++) {
        const Local *local = w->scope.at[i];
        if (!local->pattern || local->is_used)
            continue;
        diag_warning(w->c->diags, local->pattern->loc, "'%s' is never used", local->name);
        if (local->is_in_tuple)
            diag_fix(w->c->diags, local->pattern->loc, (int)strlen(local->name), "_");
    }
    while (w->scope.count > count) {
        const Local *local = w->scope.at[--w->scope.count];
        map_put_string(&w->innermost, local->name, local->shadowed);
    }
}

static void use_name(Walk *w, const Expr *name)
{
    Local *local = map_get_string(&w->innermost, name->text);
    if (local) {
        local->is_used = true;
        return;
    }
    if (w->in_annotation)
        map_put_string(&w->annotated, name->text, name);
    if (!map_get_string(&w->seen, name->text))
        vec_push(w->c->arena, &w->free, (Expr *)name);
    map_put_string(&w->seen, name->text, name);
}

/* ---- The walk ---- */

static void walk_exprs(Walk *w, const Exprs *exprs)
{
    for (int i = 0; i < exprs->count; i++)
        walk_expr(w, exprs->at[i]);
}

static void walk_annotation(Walk *w, const Expr *type)
{
    w->in_annotation = true;
    walk_expr(w, type);
    w->in_annotation = false;
}

static void walk_closure(Walk *w, const Expr *expr)
{
    int scope = w->scope.count;
    for (int i = 0; i < expr->closure.params.count; i++)
        bind_pattern(w, expr->closure.params.at[i], false);
    walk_body(w, &expr->closure.body);
    leave_scope(w, scope);
}

static void walk_comprehension(Walk *w, const Expr *expr)
{
    int scope = w->scope.count;
    const Clauses *clauses = &expr->comprehension.clauses;
    for (int i = 0; i < clauses->count; i++) {
        walk_expr(w, clauses->at[i].source);
        bind_pattern(w, clauses->at[i].pattern, false);
    }
    walk_expr(w, expr->comprehension.element);
    leave_scope(w, scope);
}

static void walk_each(Walk *w, const Expr *first, const Expr *second, const Expr *third)
{
    walk_expr(w, first);
    walk_expr(w, second);
    walk_expr(w, third);
}

static void walk_expr(Walk *w, const Expr *expr)
{
    if (!expr)
        return;
    switch (expr->kind) {
    case EXPR_NAME: use_name(w, expr); break;
    case EXPR_TUPLE:
    case EXPR_TENSOR: walk_exprs(w, &expr->items); break;
    case EXPR_UNARY: walk_expr(w, expr->unary.operand); break;
    case EXPR_BINARY: walk_each(w, expr->binary.left, expr->binary.right, NULL); break;
    case EXPR_CONDITIONAL:
        walk_each(w, expr->conditional.condition, expr->conditional.then, expr->conditional.otherwise);
        break;
    case EXPR_CALL:
        walk_expr(w, expr->call.callee);
        for (int i = 0; i < expr->call.args.count; i++)
            walk_expr(w, expr->call.args.at[i].value);
        break;
    case EXPR_INDEX:
        walk_expr(w, expr->index.base);
        walk_exprs(w, &expr->index.subscripts);
        break;
    case EXPR_FIELD: walk_expr(w, expr->field.base); break;
    case EXPR_CLOSURE: walk_closure(w, expr); break;
    case EXPR_COMPREHENSION:
    case EXPR_GENERATOR: walk_comprehension(w, expr); break;
    case EXPR_SLICE: walk_each(w, expr->slice.start, expr->slice.stop, expr->slice.step); break;
    case EXPR_RANGE: walk_each(w, expr->range.start, expr->range.stop, NULL); break;
    default: break;
    }
}

static void walk_statement(Walk *w, const Stmt *stmt)
{
    int scope = w->scope.count;
    switch (stmt->kind) {
    case STMT_LET:
        walk_expr(w, stmt->let.value);
        walk_annotation(w, stmt->let.type);
        bind_pattern(w, stmt->let.pattern, true);
        break;
    case STMT_ASSIGN: walk_each(w, stmt->assign.value, stmt->assign.target, NULL); break;
    case STMT_CALL:
    case STMT_RETURN: walk_expr(w, stmt->value); break;
    case STMT_IF:
        walk_expr(w, stmt->branch.condition);
        walk_body(w, &stmt->branch.then);
        walk_body(w, &stmt->branch.otherwise);
        break;
    case STMT_WHILE:
        walk_expr(w, stmt->while_loop.condition);
        walk_body(w, &stmt->while_loop.body);
        break;
    case STMT_FOR:
        walk_expr(w, stmt->for_loop.clause.source);
        bind_pattern(w, stmt->for_loop.clause.pattern, false);
        walk_body(w, &stmt->for_loop.body);
        leave_scope(w, scope);
        break;
    case STMT_ON:
        walk_expr(w, stmt->on.ordinal);
        walk_body(w, &stmt->on.body);
        break;
    default: break;
    }
}

static void walk_body(Walk *w, const Body *body)
{
    int scope = w->scope.count;
    for (int i = 0; i < body->stmts.count; i++)
        walk_statement(w, body->stmts.at[i]);
    leave_scope(w, scope);
}

static void walk_function(Walk *w, const FuncDecl *decl)
{
    for (int i = 0; i < decl->params.count; i++)
        walk_expr(w, decl->params.at[i].fallback);
    for (int i = 0; i < decl->params.count; i++) {
        walk_annotation(w, decl->params.at[i].type);
        bind_name(w, decl->params.at[i].name.text, NULL, false);
    }
    walk_annotation(w, decl->result);
    walk_body(w, &decl->body);
    leave_scope(w, 0);
}

/* ---- Questions ---- */

Names free_names(Checker *c, const Expr *expr)
{
    Walk w = start_walk(c, false);
    walk_expr(&w, expr);
    Names names = {0};
    for (int i = 0; i < w.free.count; i++)
        vec_push(c->arena, &names, w.free.at[i]->text);
    return names;
}

Exprs top_level_names_used(Checker *c, const FuncDecl *decl)
{
    Walk w = start_walk(c, false);
    walk_function(&w, decl);
    Exprs names = {0};
    for (int i = 0; i < w.free.count; i++)
        if (!map_get_string(&w.annotated, w.free.at[i]->text) && strcmp(w.free.at[i]->text, "_") != 0)
            vec_push(c->arena, &names, w.free.at[i]);
    return names;
}

static void walk_fields(Walk *w, const StructDecl *decl)
{
    for (int i = 0; i < decl->fields.count; i++)
        walk_each(w, decl->fields.at[i].type, decl->fields.at[i].fallback, NULL);
}

void warn_unused_names(Checker *c, const Unit *unit)
{
    const SourceFile *source = unit->source;
    Walk w = start_walk(c, true);
    for (int i = 0; i < source->globals.count; i++)
        walk_each(&w, source->globals.at[i]->let.value, source->globals.at[i]->let.type, NULL);
    for (int i = 0; i < source->structs.count; i++)
        walk_fields(&w, source->structs.at[i]);
    for (int i = 0; i < unit->functions.count; i++)
        walk_function(&w, unit->functions.at[i]->decl);

    /* The top-level names of a file without `main` are there for those that import it. */
    for (int i = 0; i < unit->symbols.count && unit == c->root && map_get_string(&unit->by_name, "main"); i++) {
        const Symbol *symbol = unit->symbols.at[i];
        if (symbol->global && symbol->name.text[0] != '_' && !map_get_string(&w.seen, symbol->name.text))
            diag_warning(c->diags, symbol->name.loc, "'%s' is never used", symbol->name.text);
    }
}
