/* What the files that write arithmetic on bits say on most lines. */
#pragma once

#include "backend/llvm/emitter.h"

static inline LLVMValueRef with(Emitter *e, LLVMOpcode how, LLVMValueRef x, int64_t number)
{
    return LLVMBuildBinOp(e->builder, how, x, llvm_int(LLVMTypeOf(x), number), "");
}

static inline LLVMValueRef choose(Emitter *e, LLVMValueRef condition, LLVMValueRef x, LLVMValueRef y)
{
    return LLVMBuildSelect(e->builder, condition, x, y, "");
}
