/* Opcodes, and what ir/ops.def says of each. */
#pragma once

#include <stdint.h>

typedef enum {
#define OP(id, ...) OP_##id,
#include "ir/ops.def"
    OP_COUNT
} Opcode;

typedef enum {
    /* An op with any of the first three is elementwise, on those element types. */
    ON_BOOL = 1 << 0,
    ON_INTEGERS = 1 << 1,
    ON_FLOATS = 1 << 2,
    ON_BITS = ON_BOOL | ON_INTEGERS,
    ON_NUMBERS = ON_INTEGERS | ON_FLOATS,
    ON_ALL = ON_BOOL | ON_NUMBERS,
    COMMUTES = 1 << 3,
    COMPARES = 1 << 4, /* gives bool */
    COSTLY = 1 << 5,   /* worth storing rather than computing again */
    DIVIDES = 1 << 6,  /* a quotient, root or power: slower than a product, and not defined everywhere */

    HAS_SIZES = 1 << 7, /* its last operands are the result's sizes, one for each axis */
    HAS_REGIONS = 1 << 8,
    HAS_CALLEE = 1 << 9,
    HAS_TEXT = 1 << 10,
    HAS_SUBSCRIPTS = 1 << 11,
    IS_VIEW = 1 << 12,       /* a tensor result can share the elements of operand 0 */
    UPDATES = 1 << 13,       /* gives operand 0 with a change, in place once ownership allows it */
    IS_SERVICE = 1 << 14,    /* see runtime/service.h */
    IS_DERIVATIVE = 1 << 15, /* gone after autodiff */
    IS_OWNERSHIP = 1 << 16,  /* placed by the ownership pass */

    /* Effects. An op that may only fail can still be deleted when its results are unused. */
    MAY_FAIL = 1 << 17,
    FX_PINNED = 1 << 18,    /* touches nothing, yet is never deleted */
    FX_ALLOCATES = 1 << 19, /* a new identity each time, so never merged */
    FX_READS_VAR = 1 << 20,
    FX_WRITES_VAR = 1 << 21,
    FX_OUTPUT = 1 << 22,
    FX_FILES = 1 << 23,
    FX_RANDOM = 1 << 24,
    FX_COLLECTIVES = 1 << 25,
    FX_TRANSFERS = 1 << 26,
    FX_CLOCK = 1 << 27,   /* no work moves across it */
    FX_UNKNOWN = 1 << 28, /* an extern that is not @pure */
    FX_ALL = (FX_UNKNOWN << 1) - MAY_FAIL,
    FX_ORDERED = FX_ALL & ~(MAY_FAIL | FX_PINNED), /* what a program can tell the order of */
} Trait;

/* The error of `bound`, and of a guard that stands for one. */
#define OUT_OF_RANGE "index {} is out of range for size {}"

enum { MOST_INT_LABELS = 2 };

typedef struct {
    const char *name, *operands, *results;
    int arity; /* of an elementwise op */
    uint32_t traits;
    const char *labels[MOST_INT_LABELS]; /* one for each of its `ints` */
    const char *list;                    /* or one for all of them, however many */
} OpInfo;

extern const OpInfo op_info[OP_COUNT];

/* How `reduce` and `map` combine elements. On bool, max is "any" and min is "all". Sums are blocked. */
typedef enum { COMBINE_STACK, COMBINE_SUM, COMBINE_PROD, COMBINE_MAX, COMBINE_MIN, COMBINE_COUNT } Combiner;

extern const char *const combiner_names[COMBINE_COUNT];

/* The elementwise op that folds two values, for any combiner but COMBINE_STACK. */
Opcode combiner_opcode(Combiner combiner);
