/* Small forms of IR that several passes look for. */
#pragma once

#include "ir/builder.h"

/* Whether a reshape of known sizes makes one axis of the first two, and keeps the others. */
bool joins_leading_axes(const Type *from, const Type *to);

/* The scalar that a tensor repeats, or NULL. */
Value *filled_with(const Value *value);

/* Whether an op reads `x[index]`, or a part of that, and the subscripts that pick the part. */
bool op_reads_row(const Op *op, const Value *index);
Index index_within_row(const Op *extract);

/* Whether the next op stores a map's result in a slice, so that a back end can write it there directly. */
bool map_feeds_update(const Op *map);

bool holds_loop(const Op *map); /* directly in its body */
