/* What the printer and the parser of `.tir` must agree on. */
#pragma once

#include "ir/ir.h"

extern const char *const stage_names[STAGE_COUNT];

/* How an op's `ints` are written, as in `axis=0 step=2`. A list takes all that are left. */
typedef struct {
    const char *name;
    bool is_list;
} IntLabel;

/* For the int at `position`, counting those that have a label. */
IntLabel syntax_int_label(Opcode code, int position);

/* The types that an op gives to bare numbers. Its constant operands play no part in them. */
typedef struct {
    DType whole, real;
} LiteralTypes;

LiteralTypes syntax_literal_types(const Op *op);

/* A name of digits alone numbers a value that has no name. */
bool syntax_is_number(const char *name);
