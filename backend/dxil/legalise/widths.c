/* Computes integers of widths that DXIL lacks, such as i8 and i33, in an i32 or an i64 whose spare bits are zero. The
 * old instructions are left dead. */
#include "backend/dxil/legalise/rewriter.h"

typedef struct {
    Rewriter *r;
    LLVMBuilderRef llvm;
    Map wide; /* the stand-in of each odd instruction */
} Widener;

static bool is_odd(const Widener *w, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    int bits = LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? dxil_scalar_bits(type) : 0;
    return bits > 1 && bits < 64 && bits != 32 && !(bits == 16 && w->r->shader->options->native_16bit);
}

static unsigned bits_of(LLVMValueRef value)
{
    return LLVMGetIntTypeWidth(LLVMTypeOf(value));
}

static LLVMTypeRef wide_type(const Widener *w, LLVMValueRef value)
{
    if (!is_odd(w, value))
        return LLVMTypeOf(value);
    return LLVMIntTypeInContext(w->r->shader->context, bits_of(value) < 32 ? 32 : 64);
}

static LLVMValueRef zero_extended(const Widener *w, LLVMValueRef value)
{
    if (!is_odd(w, value))
        return value;
    if (LLVMIsUndef(value))
        return LLVMConstNull(wide_type(w, value));
    if (LLVMIsAConstantInt(value))
        return LLVMConstInt(wide_type(w, value), LLVMConstIntGetZExtValue(value), false);
    LLVMValueRef wide = map_get(&w->wide, value);
    return wide ? wide : LLVMBuildZExt(w->llvm, value, wide_type(w, value), "");
}

static LLVMValueRef operand(Widener *w, LLVMValueRef instruction, unsigned index, bool is_signed)
{
    LLVMValueRef value = LLVMGetOperand(instruction, index), wide = zero_extended(w, value);
    if (!is_signed || wide == value)
        return wide;
    LLVMValueRef spare = constant_like(wide, bits_of(wide) - bits_of(value));
    return LLVMBuildAShr(w->llvm, LLVMBuildShl(w->llvm, wide, spare, ""), spare, "");
}

static LLVMValueRef clear_spare_bits(const Widener *w, LLVMValueRef old, LLVMValueRef wide)
{
    return is_odd(w, old) ? LLVMBuildAnd(w->llvm, wide, constant_like(wide, (1ULL << bits_of(old)) - 1), "") : wide;
}

static LLVMValueRef widen_binary(Widener *w, LLVMValueRef old, LLVMOpcode opcode)
{
    bool divides_signed = opcode == LLVMSDiv || opcode == LLVMSRem;
    LLVMValueRef x = operand(w, old, 0, divides_signed || opcode == LLVMAShr), y = operand(w, old, 1, divides_signed);
    LLVMValueRef result = LLVMBuildBinOp(w->llvm, opcode, x, y, "");
    bool stays_clear = opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor || opcode == LLVMLShr ||
                       opcode == LLVMUDiv || opcode == LLVMURem;
    return stays_clear ? result : clear_spare_bits(w, old, result);
}

static LLVMValueRef widen_comparison(Widener *w, LLVMValueRef old)
{
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(old);
    bool is_signed = predicate >= LLVMIntSGT;
    LLVMValueRef x = operand(w, old, 0, is_signed), y = operand(w, old, 1, is_signed);
    return LLVMBuildICmp(w->llvm, predicate, x, y, "");
}

static LLVMValueRef widen_cast(Widener *w, LLVMValueRef old, LLVMOpcode opcode)
{
    LLVMValueRef x = operand(w, old, 0, opcode == LLVMSExt || opcode == LLVMSIToFP);
    LLVMValueRef result = opcode == LLVMTrunc || opcode == LLVMZExt || opcode == LLVMSExt
                              ? LLVMBuildIntCast2(w->llvm, x, wide_type(w, old), opcode == LLVMSExt, "")
                              : LLVMBuildCast(w->llvm, opcode, x, wide_type(w, old), "");
    return opcode == LLVMZExt ? result : clear_spare_bits(w, old, result);
}

/* NULL if the instruction is not one that computes with integers. It then keeps its odd types. */
static LLVMValueRef widen(Widener *w, LLVMValueRef old)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(old);
    if (LLVMGetTypeKind(LLVMTypeOf(old)) == LLVMVectorTypeKind)
        return NULL;
    switch (opcode) {
    case LLVMPHI: return LLVMBuildPhi(w->llvm, wide_type(w, old), "");
    case LLVMSelect: {
        LLVMValueRef if_true = operand(w, old, 1, false);
        return LLVMBuildSelect(w->llvm, LLVMGetOperand(old, 0), if_true, operand(w, old, 2, false), "");
    }
    case LLVMICmp: return widen_comparison(w, old);
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
    case LLVMFPToUI:
    case LLVMFPToSI:
    case LLVMUIToFP:
    case LLVMSIToFP: return widen_cast(w, old, opcode);
    default: return LLVMIsABinaryOperator(old) ? widen_binary(w, old, opcode) : NULL;
    }
}

static bool involves_odd(const Widener *w, LLVMValueRef instruction)
{
    return is_odd(w, instruction) || (LLVMGetNumOperands(instruction) > 0 && is_odd(w, LLVMGetOperand(instruction, 0)));
}

void legalise_widths(Rewriter *r)
{
    Widener w = {r, r->llvm, {.arena = r->arena}};
    FOR_EACH_INSTRUCTION (old, &r->flow) {
        rewrite_before(r, old);
        LLVMValueRef wide = involves_odd(&w, old) ? widen(&w, old) : NULL;
        if (wide && is_odd(&w, old))
            map_put(&w.wide, old, wide);
        else if (wide)
            LLVMReplaceAllUsesWith(old, wide);
    }
    FOR_EACH_INSTRUCTION (old, &r->flow) {
        if (!LLVMIsAPHINode(old) || !is_odd(&w, old))
            continue;
        for (unsigned i = 0; i < LLVMCountIncoming(old); i++) {
            LLVMBasicBlockRef from = LLVMGetIncomingBlock(old, i);
            rewrite_before(r, LLVMGetBasicBlockTerminator(from));
            LLVMValueRef value = zero_extended(&w, LLVMGetIncomingValue(old, i));
            LLVMAddIncoming(map_get(&w.wide, old), &value, &from, 1);
        }
    }
}
