/* Decides, for each operand of a kernel, between loading its elements and computing them in place. */
#pragma once

#include "passes/lower/element.h"

typedef struct {
    Source source;
    Map consumers; /* value to the one op, or elementwise expression, that uses it */
    Map times;     /* ops in program order, two apart */
    Map barriers;  /* how many visible effects precede an op */
    Map updates;   /* when a value may last be updated */

    /* The kernel under construction. */
    const Op *root;
    int64_t time;
    bool is_serial; /* so that slow arithmetic is better done apart, in vectors and on all threads */
    int budget;     /* of producers, which bounds the depth of a chain */
    Map elements;   /* those that it has already */
} Producers;

/* Surveys a function before any of it is lowered. */
Producers producers_of(Arena *arena, const Func *func);
/* Starts the kernel for `root`, which runs just before that op, or if it is a scatter, while it updates its operand. */
void producers_begin(Producers *producers, const Op *root, bool is_scatter);
