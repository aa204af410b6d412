/* Avoids forms that are valid DXIL, but that vkd3d-proton 3.0 translates wrongly. */
#include "backend/dxil/legalise/rewriter.h"

#include <string.h>

/* It would test all the bits. */
static void mask_low_bit(Rewriter *r, LLVMValueRef truncation)
{
    LLVMValueRef number = LLVMGetOperand(truncation, 0);
    LLVMValueRef low_bit = LLVMBuildAnd(r->llvm, number, constant_like(number, 1), "");
    rewrite_replace(truncation, LLVMBuildIsNotNull(r->llvm, low_bit, ""));
}

/* It would take `4x | c` and `4x ^ c` for 4x + c, and `c - 4x` for 4x - c. It does not look behind a sum. */
static void hide_offset(Rewriter *r, LLVMValueRef call)
{
    const char *letters = dxil_op_info(dxil_op_of(call))->arguments, *coordinates = strstr(letters, "iu");
    if (!coordinates)
        return;
    unsigned operand = 1 + (unsigned)(coordinates - letters); /* the opcode comes first */
    LLVMValueRef offset = LLVMGetOperand(call, operand);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(offset);
    if (opcode == LLVMOr || opcode == LLVMXor || opcode == LLVMSub)
        LLVMSetOperand(call, operand, LLVMBuildAdd(r->llvm, offset, rewrite_word(r, 0), ""));
}

void legalise_misread_forms(Rewriter *r)
{
    FOR_EACH_INSTRUCTION (instruction, &r->flow) {
        rewrite_before(r, instruction);
        if (LLVMIsATruncInst(instruction) && dxil_scalar_bits(LLVMTypeOf(instruction)) == 1)
            mask_low_bit(r, instruction);
        else if (dxil_is_well_typed(instruction))
            hide_offset(r, instruction);
    }
}
