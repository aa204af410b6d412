/* The rules of a module that `is_owned`. The ownership pass establishes them, the verifier checks them, and the
 * interpreter and the back ends rely on them.
 *
 * Scalars and constants are trivial. Any other value is owned or borrowed. An owned value holds one count of an object,
 * and is consumed exactly once on every path; an owned tensor is row-major and starts at its object's first element.
 * A borrowed value holds no count, and is only used while the value that it views is alive and unchanged. It is a
 * `borrowed` parameter, or the result of a view op, which has strides and copies nothing.
 *
 * `retain` makes an owned value from any other: one more count of a whole object, or a copy of a partial view.
 * `insert` and `accumulate` write in place, into an operand that is provably unshared or comes from `unique`.
 * The list ops test for sharing themselves. */
#pragma once

#include "ir/ir.h"

bool value_is_trivial(const Value *value);
bool value_is_owned(const Value *value);

/* Whether an op's result is a borrowed view of its operand 0. An extract that gathers, or gives a scalar, is not. */
bool op_is_view(const Op *op);
/* The value that is not a view, at the end of a chain of views. */
Value *view_base(Value *value);
/* Whether a tensor is known to be row-major. Only such a one is reshaped, or passed to a function or service. */
bool value_is_contiguous(const Value *value);

/* Whether an op takes over the count of an operand that is not trivial, which must then be owned. The yield of a map
 * is the exception: it copies or folds what it is given, and then releases those that the map's region owns. */
bool op_consumes(const Op *op, int operand);
