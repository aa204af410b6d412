/* The elementwise ops, on scalars and on vectors alike. */
#pragma once

#include "backend/llvm/frame.h"

/* A binary op on operands of one type, or a unary one, which ignores `y`. */
LLVMValueRef emit_elementwise(Emitter *e, Opcode code, DType dtype, LLVMValueRef x, LLVMValueRef y);
LLVMValueRef emit_convert(Emitter *e, LLVMValueRef x, DType from, DType to);

/* One step of a fold. `total` comes second in it, where the step's latency is least. */
LLVMValueRef emit_combine(Emitter *e, Combiner combiner, DType dtype, LLVMValueRef total, LLVMValueRef x);
LLVMValueRef llvm_identity(const Emitter *e, Combiner combiner, DType dtype);

/* An elementwise op or a guard, on these values of its operands. */
LLVMValueRef emit_scalar_op(Emitter *e, const Op *op, const LLVMValueRef *operands);
