/* Contractions: matrix products, einsum and convolution. */
#pragma once

#include "backend/llvm/emitter.h"

/* Stores in `result`, or with `add` adds to it, the contraction of `a` and `b` that `letters` spells; see OP_CONTRACT.
 * All three have one element type: f32, f64, i32 or i64. The operands may have zero or overlapping strides; `result`
 * has neither, overlaps no operand, and may have rank 0. Any size may be 0. The code may run inside a parallel task. */
void emit_contract(Emitter *e, const char *letters, const Strided *a, const Strided *b, const Strided *result,
                   bool add);
