/* Makes the nodes of the syntax tree. */
#include "frontend/ast_build.h"

#include "frontend/parse_state.h"

#include <string.h>

/* ---- Depth ---- */

static int deeper(int a, int b)
{
    return a > b ? a : b;
}

static int deepest(Expr *const *exprs, int count)
{
    int depth = 0;
    for (int i = 0; i < count; i++)
        depth = deeper(depth, exprs[i] ? exprs[i]->depth : 0);
    return depth;
}

static int depth_of_body(const Body *body)
{
    int depth = 0;
    for (int i = 0; i < body->stmts.count; i++)
        depth = deeper(depth, body->stmts.at[i]->depth);
    return depth;
}

static int depth_below(const Expr *expr)
{
    int depth = deeper(deepest(expr->operands, MOST_OPERANDS), deepest(expr->items.at, expr->items.count));
    for (int i = 0; expr->kind == EXPR_CALL && i < expr->args.count; i++)
        depth = deeper(depth, expr->args.at[i].value->depth);
    for (int i = has_clauses(expr) ? expr->clauses.count - 1 : -1; i >= 0; i--) {
        const Clause *clause = &expr->clauses.at[i];
        depth = deeper(depth, deeper(clause->pattern->depth, clause->source->depth)) + (i > 0); /* a loop in a loop */
    }
    return expr->kind == EXPR_CLOSURE ? deeper(depth, depth_of_body(expr->body)) : depth;
}

static int depth_above(Parser *parser, Loc loc, int deepest_child)
{
    if (deepest_child >= MAX_SYNTAX_DEPTH)
        parser_too_deep(parser, loc);
    return deepest_child + 1;
}

/* ---- Expressions ---- */

Expr *ast_expr(Parser *parser, Expr members)
{
    Expr *expr = arena_new(parser->arena, Expr);
    *expr = members;
    bool starts_with_operand = expr->operand && expr->kind != EXPR_UNARY && expr->kind != EXPR_COMPREHENSION;
    expr->start = starts_with_operand ? expr->operand->start : expr->loc;
    expr->depth = depth_above(parser, expr->loc, depth_below(expr));
    return expr;
}

Expr *ast_parenthesised(Parser *parser, Loc loc, Exprs items)
{
    if (items.count > 1)
        return EXPR(EXPR_TUPLE, loc, .items = items);
    Expr *expr = items.at[0];
    expr->start = loc;
    expr->is_parenthesised = true;
    return expr;
}

static bool is_comparison(Operator oper)
{
    return oper >= OPER_EQ && oper <= OPER_GE;
}

Expr *ast_binary(Parser *parser, Loc loc, Operator oper, Expr *left, Expr *right)
{
    if (is_comparison(oper) && left->kind == EXPR_BINARY && is_comparison(left->oper) && !left->is_parenthesised)
        diag_error(parser->diags, loc, "comparisons do not chain; join '%s' and '%s' with '&&', or add parentheses",
                   operator_text(left->oper), operator_text(oper));
    return EXPR(EXPR_BINARY, loc, .oper = oper, .operands = {left, right});
}

Expr *ast_call(Parser *parser, Expr *callee, Arguments args)
{
    for (int i = 1; i < args.count; i++)
        if (args.at[i - 1].label.text && !args.at[i].label.text)
            diag_error(parser->diags, args.at[i].loc, "a positional argument cannot follow the labelled argument '%s'",
                       args.at[i - 1].label.text);
    return EXPR(EXPR_CALL, callee->loc, .operands = {callee}, .args = args);
}

Expr *ast_closure(Parser *parser, Loc loc, Exprs params, Body body)
{
    Body *kept = arena_new(parser->arena, Body);
    *kept = body;
    return EXPR(EXPR_CLOSURE, loc, .items = params, .body = kept);
}

Expr *ast_generator_call(Parser *parser, Expr *callee, Expr *element, Clauses clauses)
{
    Expr *generator = EXPR(EXPR_GENERATOR, element->start, .operands = {element}, .clauses = clauses);
    Arguments args = {0};
    vec_push(parser->arena, &args, ((Argument){.value = generator, .loc = generator->start}));
    return ast_call(parser, callee, args);
}

/* ---- Statements ---- */

Stmt *ast_stmt(Parser *parser, Stmt members)
{
    Stmt *stmt = arena_new(parser->arena, Stmt);
    *stmt = members;
    int exprs = deepest((Expr *[]){stmt->pattern, stmt->target, stmt->type, stmt->value}, 4);
    int bodies = deeper(depth_of_body(&stmt->body), depth_of_body(&stmt->otherwise));
    stmt->depth = depth_above(parser, stmt->loc, deeper(exprs, bodies));
    return stmt;
}

static void report_unused_value(Parser *parser, const Expr *value)
{
    diag_error(parser->diags, value->start, "only a call can stand as a statement; this value is not used");
    if (value->kind == EXPR_BINARY && value->oper == OPER_EQ) {
        diag_note(parser->diags, value->loc, "an assignment is written with '='");
        diag_fix(parser->diags, value->loc, 2, "=");
    } else if (value->kind == EXPR_UNARY && value->oper == OPER_NEG) {
        diag_note(parser->diags, value->loc, "to continue the line before, put the '-' at its end");
    }
}

Stmt *ast_call_stmt(Parser *parser, Expr *call)
{
    if (call->kind != EXPR_CALL && !parser->has_given_up)
        report_unused_value(parser, call);
    return STMT(STMT_CALL, call->loc, .value = call);
}

Stmt *ast_on(Parser *parser, Loc loc, Name place, Expr *ordinal, Body body)
{
    if (strcmp(place.text, ordinal ? "device" : "host") != 0)
        diag_error(parser->diags, place.loc, "expected 'host' or 'device(ordinal)' after 'on'");
    return STMT(STMT_ON, loc, .value = ordinal, .body = body);
}

Body ast_body_of(Parser *parser, Stmt *stmt)
{
    Body body = {.open = stmt->loc, .close = stmt->loc};
    vec_push(parser->arena, &body.stmts, stmt);
    return body;
}

/* ---- Attributes ---- */

typedef enum { BEARER_FUNCTION, BEARER_EXTERN, BEARER_FIELD } Bearer;

/* Sorts attributes by kind into `found`, which has NULL for the absent ones. */
static void sort_attributes(Parser *parser, Attributes attributes, Bearer bearer, Attribute *found[ATTRIBUTE_COUNT])
{
    static const char *const bearers[] = {"a function with a body", "an extern function", "a struct's field"};
    static const struct {
        const char *name;
        Bearer bearer;
    } kinds[ATTRIBUTE_COUNT] = {
        [ATTRIBUTE_CHECKPOINT] = {"@checkpoint", BEARER_FUNCTION},
        [ATTRIBUTE_DERIVATIVE] = {"@derivative", BEARER_FUNCTION},
        [ATTRIBUTE_DIFFERENTIABLE] = {"@differentiable", BEARER_FUNCTION},
        [ATTRIBUTE_NO_DERIVATIVE] = {"@no_derivative", BEARER_FIELD},
        [ATTRIBUTE_PURE] = {"@pure", BEARER_EXTERN},
    };

    for (int i = 0; i < attributes.count; i++) {
        Attribute *attribute = &attributes.at[i];
        AttributeKind kind = attribute->kind;
        if (kinds[kind].bearer != bearer)
            diag_error(parser->diags, attribute->loc, "'%s' applies only to %s", kinds[kind].name,
                       bearers[kinds[kind].bearer]);
        else if (found[kind])
            diag_error(parser->diags, attribute->loc, "'%s' is given twice", kinds[kind].name);
        found[kind] = attribute;
    }
}

FuncDecl *ast_function(Parser *parser, Attributes attributes, FuncDecl *func)
{
    Attribute *found[ATTRIBUTE_COUNT] = {0};
    sort_attributes(parser, attributes, BEARER_FUNCTION, found);
    func->is_checkpoint = found[ATTRIBUTE_CHECKPOINT] != NULL;
    func->is_differentiable = found[ATTRIBUTE_DIFFERENTIABLE] != NULL;
    func->derivative_of = found[ATTRIBUTE_DERIVATIVE] ? found[ATTRIBUTE_DERIVATIVE]->of : NULL;
    return func;
}

FuncDecl *ast_extern(Parser *parser, Attributes attributes, FuncDecl *func)
{
    Attribute *found[ATTRIBUTE_COUNT] = {0};
    sort_attributes(parser, attributes, BEARER_EXTERN, found);
    func->is_extern = true;
    func->is_pure = found[ATTRIBUTE_PURE] != NULL;
    return func;
}

Param ast_struct_field(Parser *parser, Attributes attributes, Param field)
{
    Attribute *found[ATTRIBUTE_COUNT] = {0};
    sort_attributes(parser, attributes, BEARER_FIELD, found);
    field.is_no_derivative = found[ATTRIBUTE_NO_DERIVATIVE] != NULL;
    return field;
}
