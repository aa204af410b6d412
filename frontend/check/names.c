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

/* No name may repeat one from the local `first` on. */
static void bind_pattern_after(Walk *w, const Expr *pattern, bool is_let, int first)
{
    Exprs names = {0};
    pattern_names(w->c, pattern, &names);
    bool is_tuple = pattern->kind == EXPR_TUPLE;
    FOR_EACH (name, names) {
        const Local *other = map_get_string(&w->innermost, name->text);
        if (w->warns && other && other->index >= first)
            diag_error(w->c->diags, name->loc, "this pattern binds '%s' twice", name->text);
        bind_name(w, name->text, (is_let || is_tuple) && name->text[0] != '_' ? name : NULL, is_tuple);
    }
}

static void bind_pattern(Walk *w, const Expr *pattern, bool is_let)
{
    bind_pattern_after(w, pattern, is_let, w->scope.count);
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

static void walk_annotation(Walk *w, const Expr *type)
{
    bool was_in = w->in_annotation;
    w->in_annotation = true;
    walk_expr(w, type);
    w->in_annotation = was_in;
}

static void walk_expr(Walk *w, const Expr *expr)
{
    if (!expr)
        return;
    if (expr->kind == EXPR_NAME)
        use_name(w, expr);

    int scope = w->scope.count;
    for (int i = 0; has_clauses(expr) && i < expr->clauses.count; i++) {
        walk_expr(w, expr->clauses.at[i].source);
        bind_pattern(w, expr->clauses.at[i].pattern, false);
    }
    for (int i = 0; i < MOST_OPERANDS; i++)
        walk_expr(w, expr->operands[i]);
    for (int i = 0; i < expr->items.count; i++) {
        if (expr->kind == EXPR_CLOSURE)
            bind_pattern_after(w, expr->items.at[i], false, scope);
        else
            walk_expr(w, expr->items.at[i]);
    }
    for (int i = 0; expr->kind == EXPR_CALL && i < expr->args.count; i++)
        walk_expr(w, expr->args.at[i].value);
    if (expr->kind == EXPR_CLOSURE)
        walk_body(w, expr->body);
    leave_scope(w, scope);
}

static void walk_statement(Walk *w, const Stmt *stmt)
{
    int scope = w->scope.count;
    walk_expr(w, stmt->value);
    walk_expr(w, stmt->target);
    walk_annotation(w, stmt->type);
    if (stmt->pattern)
        bind_pattern(w, stmt->pattern, stmt->kind == STMT_LET);
    walk_body(w, &stmt->body);
    walk_body(w, &stmt->otherwise);
    if (stmt->kind != STMT_LET)
        leave_scope(w, scope);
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

void warn_unused_names(Checker *c, const Unit *unit)
{
    const SourceFile *source = unit->source;
    Walk w = start_walk(c, true);
    for (int i = 0; i < source->globals.count; i++) {
        walk_expr(&w, source->globals.at[i]->value);
        walk_expr(&w, source->globals.at[i]->type);
    }
    for (int i = 0; i < source->structs.count; i++) {
        const Params *fields = &source->structs.at[i]->fields;
        for (int k = 0; k < fields->count; k++) {
            walk_expr(&w, fields->at[k].type);
            walk_expr(&w, fields->at[k].fallback);
        }
    }
    for (int i = 0; i < unit->functions.count; i++)
        walk_function(&w, unit->functions.at[i]->decl);

    /* The top-level names of a file without `main` are there for those that import it. */
    for (int i = 0; i < unit->symbols.count && unit == c->root && map_get_string(&unit->by_name, "main"); i++) {
        const Symbol *symbol = unit->symbols.at[i];
        if (symbol->global && symbol->name.text[0] != '_' && !map_get_string(&w.seen, symbol->name.text))
            diag_warning(c->diags, symbol->name.loc, "'%s' is never used", symbol->name.text);
    }
}
