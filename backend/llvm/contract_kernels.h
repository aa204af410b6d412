/* The kernels that runtime/contract.h describes, generated for the target's vectors and registers. */
#pragma once

#include "backend/llvm/emitter.h"

/* The address of a constant RtContractKernels. The program holds each kernel once. */
LLVMValueRef emit_contract_kernels(Emitter *e, DType dtype);

/* x * y + sum, for floats or integers. */
LLVMValueRef emit_multiply_add(Emitter *e, DType dtype, LLVMValueRef x, LLVMValueRef y, LLVMValueRef sum);
/* x + y, likewise. */
LLVMValueRef emit_plus(Emitter *e, DType dtype, LLVMValueRef x, LLVMValueRef y);
