/* One element of a tensor op's result, as scalar code. Lowering and scalarisation are both built on this. */
#pragma once

#include "passes/uses.h"

/* Where the elements of operands come from. */
typedef struct Source Source;
struct Source {
    /* `once` is false if the same element may be asked for many times. */
    Value *(*element)(Source *source, Builder *b, Value *x, Value *const *indices, bool once);
};

/* Whether build_element knows the op: an elementwise one, `iota`, a wholesale update, a concatenation that is nearly
 * all one part, or a view that is cheap to see through. */
bool op_has_element_rule(const Op *op);
Value *build_element(Source *source, Builder *b, const Op *op, Value *const *indices, bool once);

/* The indices in the indexed tensor of the element `indices` of what `index` selects. Returns how many of `indices` the
 * subscripts used. */
int locate_element(Source *source, Builder *b, const Index *index, Value *const *indices, Value **located);

/* x with index `i` on one axis. The index is applied below any views, where fusion looks for it. */
Value *slice_axis(Builder *b, Value *x, int axis, Value *i);
Shape without_axis(Shape shape, int axis);
Shape with_leading_axis(Shape shape, Value *size);

/* Replaces a map by copies of its body, if its count and its results' sizes are known, and at most `most` (16 or less).
 */
void unroll_map(Module *module, Op *map, int64_t most, Map *replaced);

/* Cuts each map over rows into the blocks of a map that it shares them with, if there is one. */
void strip_mine_block(Module *module, Block *block, Map *replaced);

/* Cuts a loop that only adds to totals into parts for threads, if that pays. Their order of addition changes. */
void split_scatter(Module *module, Op *whole, Map *replaced);

/* Whether a later loop computes some of what an earlier one does; and if it can stand there, their merger. */
bool loop_is_rerun(Arena *arena, const Op *first, const Op *second);
void merge_loops(Module *module, Arena *arena, Op *first, Op *second);

/* Computes in f32 where an op does arithmetic on 16-bit floats, and in i32 where it contracts bytes. */
void widen_arithmetic(Module *module, Func *func);
/* For a GPU, makes a contraction with a small result and a long sum a batch of shorter ones, and a reduction. */
void split_long_sums(Module *module, Func *func, Arena *scratch);
