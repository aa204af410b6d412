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

/* Whether all the arithmetic in a block is on tensors that can become scalars. */
bool computes_only_tiny(const Block *block);
/* Replaces a map by copies of its body, if its count and its results' sizes are known, and at most `most` (16 or less).
 */
void unroll_map(Module *module, Op *map, int64_t most, Map *replaced);
