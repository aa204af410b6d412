/* The grammar's actions. They make nodes, limit the tree's depth, and report what parses but is never legal. */
#pragma once

#include "frontend/ast.h"

typedef struct Parser Parser;

Expr *ast_integer(Parser *parser, Loc loc, int64_t value);
Expr *ast_float(Parser *parser, Loc loc, double value);
Expr *ast_bool(Parser *parser, Loc loc, bool value);
Expr *ast_text(Parser *parser, ExprKind kind, Name text);
Expr *ast_items(Parser *parser, Loc loc, ExprKind kind, Exprs items);
Expr *ast_parenthesised(Parser *parser, Loc loc, Exprs items); /* a tuple, unless there is one item */
Expr *ast_unary(Parser *parser, Loc loc, Operator oper, Expr *operand);
Expr *ast_binary(Parser *parser, Loc loc, Operator oper, Expr *left, Expr *right);
Expr *ast_conditional(Parser *parser, Loc loc, Expr *condition, Expr *then, Expr *otherwise);
Expr *ast_call(Parser *parser, Expr *callee, Arguments args);
Expr *ast_index(Parser *parser, Loc loc, Expr *base, Exprs subscripts);
Expr *ast_field(Parser *parser, Expr *base, Name name);
Expr *ast_closure(Parser *parser, Loc loc, Exprs params, Body body);
Expr *ast_comprehension(Parser *parser, Loc loc, Expr *element, Clauses clauses);
Expr *ast_generator_call(Parser *parser, Expr *callee, Expr *element, Clauses clauses);
Expr *ast_slice(Parser *parser, Loc loc, Expr *start, Expr *stop, Expr *step);
Expr *ast_ellipsis(Parser *parser, Loc loc);
Expr *ast_range(Parser *parser, Loc loc, Expr *start, Expr *stop);

Stmt *ast_let(Parser *parser, Loc loc, bool is_var, Expr *pattern, Expr *type, Expr *value);
Stmt *ast_assign(Parser *parser, Loc loc, Operator oper, Expr *target, Expr *value);
Stmt *ast_call_stmt(Parser *parser, Expr *call);
Stmt *ast_if(Parser *parser, Loc loc, Expr *condition, Body then, Body otherwise);
Stmt *ast_while(Parser *parser, Loc loc, Expr *condition, Body body);
Stmt *ast_for(Parser *parser, Loc loc, Clause clause, Body body);
Stmt *ast_on(Parser *parser, Loc loc, Name place, Expr *ordinal, Body body);
Stmt *ast_jump(Parser *parser, Loc loc, StmtKind kind, Expr *value);
Body ast_body_of(Parser *parser, Stmt *stmt);

typedef enum {
    ATTRIBUTE_CHECKPOINT,
    ATTRIBUTE_DERIVATIVE,
    ATTRIBUTE_DIFFERENTIABLE,
    ATTRIBUTE_NO_DERIVATIVE,
    ATTRIBUTE_PURE,
    ATTRIBUTE_COUNT
} AttributeKind;

typedef struct {
    AttributeKind kind;
    Loc loc;
    Expr *of;
} Attribute;
typedef Vec(Attribute) Attributes;

/* These give a declaration its attributes. */
FuncDecl *ast_function(Parser *parser, Attributes attributes, FuncDecl *func);
FuncDecl *ast_extern(Parser *parser, Attributes attributes, FuncDecl *func);
Param ast_struct_field(Parser *parser, Attributes attributes, Param field);
