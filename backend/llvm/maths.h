/* The elementary functions, as inline code that gives the same bits in a scalar and in any lane of any vector.
 * Sequential loops call libm for two of them. */
#pragma once

#include "backend/llvm/emitter.h"

/* A COSTLY op, or OP_POW or OP_MOD, on f32 or f64. The operands are all scalars, or all vectors of one width. Lanes
 * that the program does not use may hold any number. */
LLVMValueRef emit_maths(Emitter *e, Opcode code, DType dtype, const LLVMValueRef *operands);
