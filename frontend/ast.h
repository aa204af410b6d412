/* The syntax tree of one TL file. Types, assignment targets and patterns are expressions, which the checker gives
 * their meaning. Parentheses leave no node. The parser limits the tree's depth, so a walk may recurse. */
#pragma once

#include "support/location.h"
#include "support/vec.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef struct Expr Expr;
typedef struct Stmt Stmt;

typedef Vec(Expr *) Exprs;
typedef Vec(Stmt *) Stmts;

/* An identifier as it was written. Where one is optional and absent, `text` is NULL. */
typedef struct {
    const char *text;
    Loc loc;
} Name;

/* `{ ... }` */
typedef struct {
    Stmts stmts;
    Loc open, close;
} Body;

/* ---- Expressions ---- */

typedef enum {
    OPER_NONE, /* of a plain assignment */
    OPER_LOGICAL_OR,
    OPER_LOGICAL_AND,
    OPER_EQ,
    OPER_NE,
    OPER_LT,
    OPER_LE,
    OPER_GT,
    OPER_GE,
    OPER_OR,
    OPER_XOR,
    OPER_AND,
    OPER_SHL,
    OPER_SHR,
    OPER_ADD,
    OPER_SUB,
    OPER_MUL,
    OPER_DIV,
    OPER_MOD,
    OPER_MATMUL,
    OPER_POW,
    OPER_NEG,
    OPER_NOT,
    OPER_COUNT
} Operator;

const char *operator_text(Operator oper);

/* `value`, `label: value`, `&value` or `label: &value`. No positional argument follows a labelled one. */
typedef struct {
    Name label;
    Expr *value;
    bool is_inout;
    Loc loc; /* of its first token */
} Argument;
typedef Vec(Argument) Arguments;

/* `for pattern in source`, in a comprehension. A pattern is an EXPR_NAME, `_` included, or an EXPR_TUPLE of
 * patterns: the parser accepts nothing else. */
typedef struct {
    Expr *pattern;
    Expr *source; /* may be an EXPR_RANGE */
} Clause;
typedef Vec(Clause) Clauses;

/* Each with the members that it uses. */
typedef enum {
    EXPR_INT,           /* integer; never negative, except that `-9223372036854775808` is one literal */
    EXPR_FLOAT,         /* number */
    EXPR_BOOL,          /* truth */
    EXPR_STRING,        /* text, with its escapes resolved; it holds no NUL */
    EXPR_NAME,          /* text; `_`, `self`, `newaxis`, `pi` and the element types are names too */
    EXPR_TUPLE,         /* (items) */
    EXPR_TENSOR,        /* [items] */
    EXPR_UNARY,         /* oper operand */
    EXPR_BINARY,        /* left oper right */
    EXPR_CONDITIONAL,   /* condition ? then : otherwise */
    EXPR_CALL,          /* callee(args) */
    EXPR_INDEX,         /* base[items], and types such as `f32[n, 3]` and `list[str]` */
    EXPR_FIELD,         /* base.text */
    EXPR_CLOSURE,       /* |items| body; the items are patterns, and `|x| e` has the body `{ return e }` */
    EXPR_COMPREHENSION, /* [element for clauses] */
    EXPR_GENERATOR,     /* element for clauses: only as the sole argument of a call */
    EXPR_SLICE,         /* from:to:step, each of which may be NULL: only as a subscript */
    EXPR_ELLIPSIS,      /* `...`: only as a subscript */
    EXPR_RANGE,         /* from..to: only as a clause's source */
} ExprKind;

enum { MOST_OPERANDS = 3 };

/* What a kind does not use is zero, so a walk can treat all kinds alike. */
struct Expr {
    ExprKind kind;
    Operator oper;
    Loc loc;   /* where a caret goes: an operator, an index's `[`, a field's name, a callee's `loc`; else `start` */
    Loc start; /* of its first token */
    int depth; /* of the tree below it */
    bool is_parenthesised;
    uint8_t visits; /* the checker's count of the first few */
    union {
        Expr *operands[MOST_OPERANDS];
        Expr *operand, *callee, *base, *element;
        struct {
            Expr *left, *right;
        };
        struct {
            Expr *condition, *then, *otherwise;
        };
        struct {
            Expr *from, *to, *step;
        };
    };
    Exprs items;
    union { /* only the kind says which of these is there */
        int64_t integer;
        double number;
        bool truth;
        const char *text;
        Arguments args;
        Clauses clauses; /* at least one */
        const Body *body;
    };
};

static inline bool is_name(const Expr *expr, const char *name)
{
    return expr->kind == EXPR_NAME && strcmp(expr->text, name) == 0;
}

static inline bool has_clauses(const Expr *expr)
{
    return expr->kind == EXPR_COMPREHENSION || expr->kind == EXPR_GENERATOR;
}

/* ---- Statements ---- */

typedef enum {
    STMT_LET,    /* let pattern: type = value, or `var` if is_var; the type may be NULL */
    STMT_ASSIGN, /* target oper= value; the target is any expression, and plain `=` has OPER_NONE */
    STMT_CALL,   /* value, an EXPR_CALL */
    STMT_IF,     /* if value body else otherwise; `otherwise` may be empty, and is one STMT_IF for `else if` */
    STMT_WHILE,  /* while value body */
    STMT_FOR,    /* for pattern in value body */
    STMT_ON,     /* on device(value) body; the value is NULL for `on host` */
    STMT_RETURN, /* return value, which may be NULL */
    STMT_BREAK,  /* the parser does not check that these two are in a loop */
    STMT_CONTINUE,
} StmtKind;

/* What a kind does not use is zero. */
struct Stmt {
    StmtKind kind;
    Operator oper;
    Loc loc;   /* of its keyword, an assignment's operator, or the call */
    int depth; /* of the tree below it */
    bool is_var;
    Expr *pattern, *target, *type, *value;
    Body body, otherwise;
};

/* ---- Declarations ---- */

/* A function's parameter or a struct's field. The parser does not look for repeated names. */
typedef struct {
    Name name;
    Expr *type;            /* or NULL */
    Expr *fallback;        /* the default, or NULL */
    bool is_inout;         /* of a parameter */
    bool is_no_derivative; /* of a field */
} Param;
typedef Vec(Param) Params;

/* An attribute where it has no meaning, such as `@pure` on anything but an extern, is the parser's error. */
typedef struct {
    Name name;
    Params params; /* a method's `self` is written out, and is an ordinary parameter here */
    Expr *result;  /* or NULL */
    Body body;     /* empty for an extern */
    bool is_extern, is_exported;
    bool is_pure, is_checkpoint, is_differentiable;
    Expr *derivative_of; /* the `f` of `@derivative(of: f)`, or NULL */
} FuncDecl;
typedef Vec(FuncDecl *) FuncDecls;

typedef struct {
    Name name;
    Params fields;
    FuncDecls methods;
} StructDecl;

/* `import name`, or `import "name"` if `is_path`. */
typedef struct {
    Name name;
    bool is_path;
} Import;

/* Each list is in source order. */
typedef struct {
    const char *file;
    Vec(Import) imports;
    Vec(StructDecl *) structs;
    FuncDecls funcs;
    Stmts globals; /* STMT_LETs */
} SourceFile;

/* Writes what -emit-ast shows. */
void ast_print(FILE *out, const SourceFile *source);
