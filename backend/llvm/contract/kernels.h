/* The kernels that runtime/contract.h describes, generated for the target's vectors and registers. */
#pragma once

#include "backend/llvm/emitter.h"
#include "runtime/contract.h"

/* The sizes of the kernels for this type and width of vectors, without the kernels. */
RtContractKernels contract_kernel_sizes(const Target *target, DType dtype, int vector_bytes);

/* The address of a constant RtContractKernels that has a kernel for each bit of `needs`. The program holds each once.
 */
LLVMValueRef emit_contract_kernels(Emitter *e, DType dtype, const RtContractKernels *sizes, uint32_t needs);

/* x * y + sum, for floats or integers. */
LLVMValueRef emit_multiply_add(Emitter *e, DType dtype, LLVMValueRef x, LLVMValueRef y, LLVMValueRef sum);
/* The sum of a vector's lanes, as a tree. */
LLVMValueRef emit_sum_of_lanes(Emitter *e, DType dtype, LLVMValueRef x);
