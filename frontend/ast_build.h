/* The grammar's actions. They make nodes, limit the tree's depth, and report what parses but is never legal. */
#pragma once

#include "frontend/ast.h"

typedef struct Parser Parser;

/* For a parser in scope: EXPR(EXPR_RANGE, loc, .operands = {a, b}). Only `.operands` zeroes those left out. */
#define EXPR(what, ...) ast_expr(parser, (Expr){.kind = (what), .loc = __VA_ARGS__})
#define STMT(what, ...) ast_stmt(parser, (Stmt){.kind = (what), .loc = __VA_ARGS__})

Expr *ast_expr(Parser *parser, Expr members);
Expr *ast_parenthesised(Parser *parser, Loc loc, Exprs items); /* a tuple, unless there is one item */
Expr *ast_binary(Parser *parser, Loc loc, Operator oper, Expr *left, Expr *right);
Expr *ast_call(Parser *parser, Expr *callee, Arguments args);
Expr *ast_generator_call(Parser *parser, Expr *callee, Expr *element, Clauses clauses);
Expr *ast_closure(Parser *parser, Loc loc, Exprs params, Body body);

Stmt *ast_stmt(Parser *parser, Stmt members);
Stmt *ast_call_stmt(Parser *parser, Expr *call);
Stmt *ast_on(Parser *parser, Loc loc, Name place, Expr *ordinal, Body body);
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
