/* The syntax tree of one TL file. Types, assignment targets and patterns are expressions, which the checker gives
 * their meaning. Parentheses leave no node. The parser limits the tree's depth, so a walk may recurse. */
#pragma once

#include "support/location.h"
#include "support/vec.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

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

/* `for pattern in source`, in a loop or a comprehension. A pattern is an EXPR_NAME, `_` included, or an EXPR_TUPLE of
 * patterns: the parser accepts nothing else. */
typedef struct {
    Expr *pattern;
    Expr *source; /* may be an EXPR_RANGE */
} Clause;
typedef Vec(Clause) Clauses;

typedef enum {
    EXPR_INT,           /* integer; never negative, except that `-9223372036854775808` is one literal */
    EXPR_FLOAT,         /* number */
    EXPR_BOOL,          /* truth */
    EXPR_STRING,        /* text, with its escapes resolved; it holds no NUL */
    EXPR_NAME,          /* text; `_`, `self`, `newaxis`, `pi` and the element types are names too */
    EXPR_TUPLE,         /* items: `()`, `(a,)`, `(a, b)` */
    EXPR_TENSOR,        /* items: `[]`, `[a, b]` */
    EXPR_UNARY,         /* unary */
    EXPR_BINARY,        /* binary */
    EXPR_CONDITIONAL,   /* conditional: `c ? a : b` */
    EXPR_CALL,          /* call */
    EXPR_INDEX,         /* index: `base[a, b]`, and types such as `f32[n, 3]` and `list[str]` */
    EXPR_FIELD,         /* field: `base.name` */
    EXPR_CLOSURE,       /* closure */
    EXPR_COMPREHENSION, /* comprehension: `[element for ...]` */
    EXPR_GENERATOR,     /* comprehension: only as the sole argument of a call, as in `list(element for ...)` */
    EXPR_SLICE,         /* slice: only as a subscript */
    EXPR_ELLIPSIS,      /* `...`: only as a subscript */
    EXPR_RANGE,         /* range: `start..stop`, only as a clause's source */
} ExprKind;

struct Expr {
    ExprKind kind;
    Loc loc;   /* where a caret goes: an operator, an index's `[`, a field's name, a callee's `loc`; else `start` */
    Loc start; /* of its first token */
    int depth; /* of the tree below it */
    bool is_parenthesised;
    union {
        int64_t integer;
        double number;
        bool truth;
        const char *text;
        Exprs items;
        struct {
            Operator oper;
            Expr *operand;
        } unary;
        struct {
            Operator oper;
            Expr *left, *right;
        } binary;
        struct {
            Expr *condition, *then, *otherwise;
        } conditional;
        struct {
            Expr *callee;
            Arguments args;
        } call;
        struct {
            Expr *base;
            Exprs subscripts; /* none in `f32[]` */
        } index;
        struct {
            Expr *base;
            const char *name;
        } field;
        struct {
            Exprs params; /* patterns */
            Body body;    /* `|x| e` has the body `{ return e }` */
        } closure;
        struct {
            Expr *element;
            Clauses clauses; /* at least one */
        } comprehension;
        struct {
            Expr *start, *stop, *step; /* each may be NULL */
        } slice;
        struct {
            Expr *start, *stop;
        } range;
    };
};

/* ---- Statements ---- */

typedef enum {
    STMT_LET,    /* let, which stands for `var` too */
    STMT_ASSIGN, /* assign */
    STMT_CALL,   /* value, an EXPR_CALL */
    STMT_IF,     /* branch */
    STMT_WHILE,  /* while_loop */
    STMT_FOR,    /* for_loop */
    STMT_ON,     /* on */
    STMT_RETURN, /* value, or NULL */
    STMT_BREAK,  /* the parser does not check that these two are in a loop */
    STMT_CONTINUE,
} StmtKind;

struct Stmt {
    StmtKind kind;
    Loc loc;   /* of its keyword, an assignment's operator, or the call */
    int depth; /* of the tree below it */
    union {
        Expr *value;
        struct {
            bool is_var;
            Expr *pattern;
            Expr *type; /* or NULL */
            Expr *value;
        } let;
        struct {
            Operator oper; /* OPER_NONE for `=`, OPER_ADD for `+=`, and so on */
            Expr *target;  /* any expression */
            Expr *value;
        } assign;
        struct {
            Expr *condition;
            Body then, otherwise; /* `otherwise` is empty without an `else`, and holds one STMT_IF for `else if` */
        } branch;
        struct {
            Expr *condition;
            Body body;
        } while_loop;
        struct {
            Clause clause;
            Body body;
        } for_loop;
        struct {
            Expr *ordinal; /* of `on device(ordinal)`; NULL for `on host` */
            Body body;
        } on;
    };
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
