/* How C calls a module's exported functions. The checker works it out from their annotations alone, and the header, the
 * description for other languages and the library's entry points all follow it. docs/deployment.md has the rules. */
#pragma once

#include "ir/ir.h"

/* A size, in terms of a call's C arguments. */
typedef struct Size {
    enum { SIZE_CONSTANT, SIZE_ARGUMENT, SIZE_ARITHMETIC } kind;
    int64_t number;           /* of a constant */
    struct CArgument *source; /* an i64 scalar, or a size that the call reports */
    char oper;                /* + - *, or / by a positive constant */
    const struct Size *left, *right;
} Size;

typedef enum {
    PASS_IN,
    PASS_INOUT,
    PASS_OUT,       /* the caller provides the memory */
    PASS_ALLOCATED, /* the library does, and the caller frees it */
} Passing;

/* A size, or a leaf of a parameter or of the result. */
typedef struct CArgument {
    const char *name; /* as TL would write it: `n`, `net.out.w`, `result[0]`, `x.shape[1]` */
    Passing passing;
    const Type *type; /* a tensor or a string; `sizes` has the sizes */
    const Size *sizes[MAX_RANK];
    int position;  /* among the C arguments */
    int parameter; /* among the Func's parameters and results, or -1. An inout leaf that cannot change is no result */
    int result;
} CArgument;

typedef Vec(CArgument *) CArguments;

/* A TL value: a leaf, a tuple or a struct. */
typedef struct Part {
    const char *name;      /* of a parameter or a field; else NULL */
    const char *structure; /* `Net` or `Net.Tangent`; NULL unless it is a struct */
    CArgument *leaf;
    Vec(struct Part *) parts;
} Part;

typedef struct {
    const char *name, *symbol; /* in TL, which is its Func's; in C */
    Loc loc;
    CArguments arguments;
    Part parameters, *result;
} Export;

typedef struct {
    bool allocates_results; /* -allocate-results, which whoever asks for the interface sets */
    Vec(Export *) exports;
    Vec(const char *) sources; /* every file of the program */

    /* The C names, which the driver chooses. */
    const char *prefix, *last_error, *free;
} Interface;
