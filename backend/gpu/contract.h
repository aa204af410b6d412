/* A contraction as a batch of matrix products, for contract.c and contract_tiles.c. */
#pragma once

#include "backend/gpu/writer.h"

enum { LEFT, RIGHT, RESULT, PARTS };

/* The letters that are in the same parts, as one flat index. Each part sees them with its own strides. */
typedef struct {
    View in[PARTS];
} Axes;

typedef struct {
    DType dtype;
    DType factor_dtype; /* a 16-bit type that holds both operands exactly, or else `dtype` */
    View parts[PARTS];
    Destination to;
    Axes batch, terms, lines[2]; /* the last are each operand's own: the rows, and the columns */
    bool runs_along_terms[2];    /* in an operand's memory, and not along its lines */
    int inner_side;              /* the operand along whose lines the result's memory runs */
} Contraction;

LLVMValueRef count_of(Writer *w, const Axes *axes);
/* INT64_MAX if it is not known. */
int64_t known_count(Writer *w, const Axes *axes);
/* Moves a part to a position among some of its axes. */
View moved(Writer *w, View view, const View *axes, LLVMValueRef position);

void write_tiles(Writer *w, const Contraction *c);
