/* The meaning of the elementwise ops on single elements, for constant folding and the interpreter. */
#pragma once

#include "ir/op.h"
#include "runtime/dtype.h"

/* `dtype` is that of the last operand; `convert` is scalar_convert instead. Returns NULL, or the message of the error,
 * in which each {} stands for the next operand. */
const char *scalar_evaluate(Opcode code, DType dtype, const Scalar *operands, Scalar *result);

/* What a combiner gives for no elements. */
Scalar combiner_identity(Combiner combiner, DType dtype);
