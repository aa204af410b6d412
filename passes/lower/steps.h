/* What lowering does to a function before and after its walk. */
#pragma once

#include "passes/lower/element.h"

/* Computes in f32 where an op does arithmetic on 16-bit floats, and in i32 where it contracts bytes. */
void widen_arithmetic(Module *module, Func *func);
/* For a GPU, makes a contraction with a small result and a long sum a batch of shorter ones, and a reduction. */
void split_long_sums(Module *module, Func *func, Arena *scratch);
/* Cuts a loop that only adds to totals into parts for threads, if that pays. Their order of addition changes. */
void split_scatter(Module *module, Op *whole, Map *replaced);
