/* The edits of which the legaliser's rules are made. */
#include "backend/dxil/legalise/rewriter.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

bool calls_intrinsic(LLVMValueRef instruction, const char *name)
{
    if (!LLVMIsAIntrinsicInst(instruction))
        return false;
    const char *called = value_name(LLVMGetCalledValue(instruction)) + strlen("llvm.");
    size_t length = strlen(name);
    return strncmp(called, name, length) == 0 && (called[length] == '\0' || called[length] == '.');
}

void rewrite_before(Rewriter *r, LLVMValueRef instruction)
{
    LLVMPositionBuilderBefore(r->llvm, instruction);
    LLVMSetCurrentDebugLocation2(r->llvm, LLVMInstructionGetDebugLoc(instruction));
}

void rewrite_replace(LLVMValueRef old, LLVMValueRef replacement)
{
    if (LLVMGetFirstUse(old))
        LLVMReplaceAllUsesWith(old, replacement);
    LLVMInstructionEraseFromParent(old);
}

LLVMBasicBlockRef rewrite_new_block(Rewriter *r, LLVMValueRef before)
{
    return LLVMInsertBasicBlockInContext(r->shader->context, LLVMGetInstructionParent(before), "");
}

/* The old block keeps its terminator, so the phis of its successors stay right. */
void rewrite_split_before(Rewriter *r, LLVMValueRef instruction)
{
    LLVMBasicBlockRef tail = LLVMGetInstructionParent(instruction), head = rewrite_new_block(r, instruction);
    for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(tail)), next; use; use = next) {
        LLVMValueRef branch = LLVMIsATerminatorInst(LLVMGetUser(use));
        next = LLVMGetNextUse(use);
        for (int i = 0; branch && i < LLVMGetNumOperands(branch); i++) {
            if (LLVMGetOperandUse(branch, (unsigned)i) == use)
                LLVMSetOperand(branch, (unsigned)i, LLVMBasicBlockAsValue(head));
        }
    }

    LLVMPositionBuilderAtEnd(r->llvm, head);
    for (LLVMValueRef moved; (moved = LLVMGetFirstInstruction(tail)) != instruction;) {
        LLVMSetCurrentDebugLocation2(r->llvm, LLVMInstructionGetDebugLoc(moved));
        LLVMInstructionRemoveFromParent(moved);
        LLVMInsertIntoBuilder(r->llvm, moved);
    }
    LLVMSetCurrentDebugLocation2(r->llvm, LLVMInstructionGetDebugLoc(instruction));
}

LLVMValueRef rewrite_word(const Rewriter *r, uint64_t value)
{
    return LLVMConstInt(r->i32, (uint32_t)value, false);
}

LLVMValueRef constant_like(LLVMValueRef like, uint64_t value)
{
    unsigned bits = LLVMGetIntTypeWidth(LLVMTypeOf(like));
    return LLVMConstInt(LLVMTypeOf(like), bits < 64 ? value & ((1ULL << bits) - 1) : value, false);
}
