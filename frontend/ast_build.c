/* Makes the nodes of the syntax tree. */
#include "frontend/ast_build.h"

#include "frontend/parse_state.h"

#include <string.h>

/* ---- Depth ---- */

static int deeper(int a, int b)
{
    return a > b ? a : b;
}

static int depth_of(const Expr *expr)
{
    return expr ? expr->depth : 0;
}

static int depth_of_three(const Expr *a, const Expr *b, const Expr *c)
{
    return deeper(depth_of(a), deeper(depth_of(b), depth_of(c)));
}

static int depth_of_exprs(Exprs exprs)
{
    int depth = 0;
    for (int i = 0; i < exprs.count; i++)
        depth = deeper(depth, exprs.at[i]->depth);
    return depth;
}

static int depth_of_body(Body body)
{
    int depth = 0;
    for (int i = 0; i < body.stmts.count; i++)
        depth = deeper(depth, body.stmts.at[i]->depth);
    return depth;
}

static int depth_of_clause(Clause clause)
{
    return deeper(clause.pattern->depth, clause.source->depth);
}

static int depth_above(Parser *parser, Loc loc, int deepest_child)
{
    if (deepest_child >= MAX_SYNTAX_DEPTH)
        parser_too_deep(parser, loc);
    return deepest_child + 1;
}

/* ---- Expressions ---- */

/* `first` is the child that the expression starts with, if there is one. */
static Expr *new_expr(Parser *parser, ExprKind kind, Loc loc, const Expr *first, int deepest_child)
{
    Expr *expr = arena_new(parser->arena, Expr);
    expr->kind = kind;
    expr->loc = loc;
    expr->start = first ? first->start : loc;
    expr->depth = depth_above(parser, loc, deeper(depth_of(first), deepest_child));
    return expr;
}

Expr *ast_integer(Parser *parser, Loc loc, int64_t value)
{
    Expr *expr = new_expr(parser, EXPR_INT, loc, NULL, 0);
    expr->integer = value;
    return expr;
}

Expr *ast_float(Parser *parser, Loc loc, double value)
{
    Expr *expr = new_expr(parser, EXPR_FLOAT, loc, NULL, 0);
    expr->number = value;
    return expr;
}

Expr *ast_bool(Parser *parser, Loc loc, bool value)
{
    Expr *expr = new_expr(parser, EXPR_BOOL, loc, NULL, 0);
    expr->truth = value;
    return expr;
}

Expr *ast_text(Parser *parser, ExprKind kind, Name text)
{
    Expr *expr = new_expr(parser, kind, text.loc, NULL, 0);
    expr->text = text.text;
    return expr;
}

Expr *ast_items(Parser *parser, Loc loc, ExprKind kind, Exprs items)
{
    Expr *expr = new_expr(parser, kind, loc, NULL, depth_of_exprs(items));
    expr->items = items;
    return expr;
}

Expr *ast_parenthesised(Parser *parser, Loc loc, Exprs items)
{
    if (items.count > 1)
        return ast_items(parser, loc, EXPR_TUPLE, items);
    Expr *expr = items.at[0];
    expr->start = loc;
    expr->is_parenthesised = true;
    return expr;
}

Expr *ast_unary(Parser *parser, Loc loc, Operator oper, Expr *operand)
{
    Expr *expr = new_expr(parser, EXPR_UNARY, loc, NULL, operand->depth);
    expr->unary.oper = oper;
    expr->unary.operand = operand;
    return expr;
}

static bool is_comparison(Operator oper)
{
    return oper >= OPER_EQ && oper <= OPER_GE;
}

Expr *ast_binary(Parser *parser, Loc loc, Operator oper, Expr *left, Expr *right)
{
    if (is_comparison(oper) && left->kind == EXPR_BINARY && is_comparison(left->binary.oper) && !left->is_parenthesised)
        diag_error(parser->diags, loc, "comparisons do not chain; join '%s' and '%s' with '&&', or add parentheses",
                   operator_text(left->binary.oper), operator_text(oper));

    Expr *expr = new_expr(parser, EXPR_BINARY, loc, left, right->depth);
    expr->binary.oper = oper;
    expr->binary.left = left;
    expr->binary.right = right;
    return expr;
}

Expr *ast_conditional(Parser *parser, Loc loc, Expr *condition, Expr *then, Expr *otherwise)
{
    Expr *expr = new_expr(parser, EXPR_CONDITIONAL, loc, condition, deeper(then->depth, otherwise->depth));
    expr->conditional.condition = condition;
    expr->conditional.then = then;
    expr->conditional.otherwise = otherwise;
    return expr;
}

Expr *ast_call(Parser *parser, Expr *callee, Arguments args)
{
    int depth = 0;
    for (int i = 0; i < args.count; i++) {
        depth = deeper(depth, args.at[i].value->depth);
        if (i > 0 && args.at[i - 1].label.text && !args.at[i].label.text)
            diag_error(parser->diags, args.at[i].loc, "a positional argument cannot follow the labelled argument '%s'",
                       args.at[i - 1].label.text);
    }
    Expr *expr = new_expr(parser, EXPR_CALL, callee->loc, callee, depth);
    expr->call.callee = callee;
    expr->call.args = args;
    return expr;
}

Expr *ast_index(Parser *parser, Loc loc, Expr *base, Exprs subscripts)
{
    Expr *expr = new_expr(parser, EXPR_INDEX, loc, base, depth_of_exprs(subscripts));
    expr->index.base = base;
    expr->index.subscripts = subscripts;
    return expr;
}

Expr *ast_field(Parser *parser, Expr *base, Name name)
{
    Expr *expr = new_expr(parser, EXPR_FIELD, name.loc, base, 0);
    expr->field.base = base;
    expr->field.name = name.text;
    return expr;
}

Expr *ast_closure(Parser *parser, Loc loc, Exprs params, Body body)
{
    Expr *expr = new_expr(parser, EXPR_CLOSURE, loc, NULL, deeper(depth_of_exprs(params), depth_of_body(body)));
    expr->closure.params = params;
    expr->closure.body = body;
    return expr;
}

Expr *ast_comprehension(Parser *parser, Loc loc, Expr *element, Clauses clauses)
{
    /* Each clause is a loop inside the one before. */
    int depth = element->depth;
    for (int i = clauses.count - 1; i >= 0; i--)
        depth = deeper(depth, depth_of_clause(clauses.at[i])) + (i > 0);

    Expr *expr = new_expr(parser, EXPR_COMPREHENSION, loc, NULL, depth);
    expr->comprehension.element = element;
    expr->comprehension.clauses = clauses;
    return expr;
}

Expr *ast_generator_call(Parser *parser, Expr *callee, Expr *element, Clauses clauses)
{
    Expr *generator = ast_comprehension(parser, element->start, element, clauses);
    generator->kind = EXPR_GENERATOR;
    Arguments args = {0};
    vec_push(parser->arena, &args, ((Argument){.value = generator, .loc = generator->start}));
    return ast_call(parser, callee, args);
}

Expr *ast_slice(Parser *parser, Loc loc, Expr *start, Expr *stop, Expr *step)
{
    Expr *expr = new_expr(parser, EXPR_SLICE, loc, start, depth_of_three(start, stop, step));
    expr->slice.start = start;
    expr->slice.stop = stop;
    expr->slice.step = step;
    return expr;
}

Expr *ast_ellipsis(Parser *parser, Loc loc)
{
    return new_expr(parser, EXPR_ELLIPSIS, loc, NULL, 0);
}

Expr *ast_range(Parser *parser, Loc loc, Expr *start, Expr *stop)
{
    Expr *expr = new_expr(parser, EXPR_RANGE, loc, start, stop->depth);
    expr->range.start = start;
    expr->range.stop = stop;
    return expr;
}

/* ---- Statements ---- */

static Stmt *new_stmt(Parser *parser, StmtKind kind, Loc loc, int deepest_child)
{
    Stmt *stmt = arena_new(parser->arena, Stmt);
    stmt->kind = kind;
    stmt->loc = loc;
    stmt->depth = depth_above(parser, loc, deepest_child);
    return stmt;
}

Stmt *ast_let(Parser *parser, Loc loc, bool is_var, Expr *pattern, Expr *type, Expr *value)
{
    Stmt *stmt = new_stmt(parser, STMT_LET, loc, depth_of_three(pattern, type, value));
    stmt->let.is_var = is_var;
    stmt->let.pattern = pattern;
    stmt->let.type = type;
    stmt->let.value = value;
    return stmt;
}

Stmt *ast_assign(Parser *parser, Loc loc, Operator oper, Expr *target, Expr *value)
{
    Stmt *stmt = new_stmt(parser, STMT_ASSIGN, loc, deeper(target->depth, value->depth));
    stmt->assign.oper = oper;
    stmt->assign.target = target;
    stmt->assign.value = value;
    return stmt;
}

static void report_unused_value(Parser *parser, const Expr *value)
{
    diag_error(parser->diags, value->start, "only a call can stand as a statement; this value is not used");
    if (value->kind == EXPR_BINARY && value->binary.oper == OPER_EQ) {
        diag_note(parser->diags, value->loc, "an assignment is written with '='");
        diag_fix(parser->diags, value->loc, 2, "=");
    } else if (value->kind == EXPR_UNARY && value->unary.oper == OPER_NEG) {
        diag_note(parser->diags, value->loc, "to continue the line before, put the '-' at its end");
    }
}

Stmt *ast_call_stmt(Parser *parser, Expr *call)
{
    if (call->kind != EXPR_CALL && !parser->has_given_up)
        report_unused_value(parser, call);
    return ast_jump(parser, call->loc, STMT_CALL, call);
}

Stmt *ast_if(Parser *parser, Loc loc, Expr *condition, Body then, Body otherwise)
{
    int depth = deeper(condition->depth, deeper(depth_of_body(then), depth_of_body(otherwise)));
    Stmt *stmt = new_stmt(parser, STMT_IF, loc, depth);
    stmt->branch.condition = condition;
    stmt->branch.then = then;
    stmt->branch.otherwise = otherwise;
    return stmt;
}

Stmt *ast_while(Parser *parser, Loc loc, Expr *condition, Body body)
{
    Stmt *stmt = new_stmt(parser, STMT_WHILE, loc, deeper(condition->depth, depth_of_body(body)));
    stmt->while_loop.condition = condition;
    stmt->while_loop.body = body;
    return stmt;
}

Stmt *ast_for(Parser *parser, Loc loc, Clause clause, Body body)
{
    Stmt *stmt = new_stmt(parser, STMT_FOR, loc, deeper(depth_of_clause(clause), depth_of_body(body)));
    stmt->for_loop.clause = clause;
    stmt->for_loop.body = body;
    return stmt;
}

Stmt *ast_on(Parser *parser, Loc loc, Name place, Expr *ordinal, Body body)
{
    if (strcmp(place.text, ordinal ? "device" : "host") != 0)
        diag_error(parser->diags, place.loc, "expected 'host' or 'device(ordinal)' after 'on'");

    Stmt *stmt = new_stmt(parser, STMT_ON, loc, deeper(depth_of(ordinal), depth_of_body(body)));
    stmt->on.ordinal = ordinal;
    stmt->on.body = body;
    return stmt;
}

Stmt *ast_jump(Parser *parser, Loc loc, StmtKind kind, Expr *value)
{
    Stmt *stmt = new_stmt(parser, kind, loc, depth_of(value));
    stmt->value = value;
    return stmt;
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
