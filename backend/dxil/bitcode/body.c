/* Encodes the entry point's instructions. Blocks go in reverse post-order, so that only a phi refers forwards.
 *
 * Flags that promise something of an integer (nuw, nsw, exact and the newer ones) are left out: with `freeze` gone,
 * nothing would contain the poison that breaking such a promise makes. */
#include "backend/dxil/bitcode/writer.h"

#include <llvm/Config/llvm-config.h>

enum {
    CODE_BLOCK_COUNT = 1,
    CODE_BINARY = 2,
    CODE_CAST = 3,
    CODE_RETURN = 10,
    CODE_BRANCH = 11,
    CODE_SWITCH = 12,
    CODE_PHI = 16,
    CODE_ALLOCA = 19,
    CODE_LOAD = 20,
    CODE_EXTRACT = 26,
    CODE_COMPARE = 28,
    CODE_SELECT = 29,
    CODE_CALL = 34,
    CODE_ATOMIC = 38,
    CODE_ELEMENT_ADDRESS = 43,
    CODE_STORE = 44,
    CODE_COMPARE_EXCHANGE = 46,
};

enum { ALL_FAST_MATH = 31, CALL_HAS_TYPE = 1 << 15, ALLOCA_HAS_TYPE = 1 << 6 };
enum { SEQUENTIALLY_CONSISTENT = 6, ACROSS_THREADS = 1 };

/* The operation of a binary or a cast record. */
static const unsigned operation_of[] = {
    [LLVMAdd] = 0,    [LLVMSub] = 1,   [LLVMMul] = 2,     [LLVMUDiv] = 3,     [LLVMSDiv] = 4,   [LLVMURem] = 5,
    [LLVMSRem] = 6,   [LLVMShl] = 7,   [LLVMLShr] = 8,    [LLVMAShr] = 9,     [LLVMAnd] = 10,   [LLVMOr] = 11,
    [LLVMXor] = 12,   [LLVMFAdd] = 0,  [LLVMFSub] = 1,    [LLVMFMul] = 2,     [LLVMFDiv] = 4,   [LLVMFRem] = 6,
    [LLVMTrunc] = 0,  [LLVMZExt] = 1,  [LLVMSExt] = 2,    [LLVMFPToUI] = 3,   [LLVMFPToSI] = 4, [LLVMUIToFP] = 5,
    [LLVMSIToFP] = 6, [LLVMFPExt] = 8, [LLVMFPTrunc] = 7, [LLVMBitCast] = 11,
};

typedef struct {
    Writer *w;
    LLVMValueRef instruction;
    unsigned next_id;
    Record record;
} Encoder;

static void put(Encoder *e, uint64_t operand)
{
    record_add(e->w->arena, &e->record, operand);
}

static void put_type(Encoder *e, LLVMTypeRef type)
{
    put(e, type_id(e->w, type));
}

static void put_block(Encoder *e, LLVMBasicBlockRef block)
{
    put(e, (uint64_t)flow_number(&e->w->shader->flow, block));
}

static void put_value(Encoder *e, LLVMValueRef value)
{
    put(e, e->next_id - value_id(e->w, value));
}

static void put_operand(Encoder *e, unsigned index)
{
    put_value(e, LLVMGetOperand(e->instruction, index));
}

static void put_operands(Encoder *e, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        put_operand(e, i);
}

/* DXIL has all the fast-math flags, or none. */
static bool is_fast(LLVMValueRef instruction)
{
    return LLVMCanValueUseFastMathFlags(instruction) && LLVMGetFastMathFlags(instruction) == LLVMFastMathAll;
}

/* ---- Control ---- */

static LLVMValueRef case_value(LLVMValueRef instruction, unsigned successor)
{
#if LLVM_VERSION_MAJOR >= 22
    return LLVMGetSwitchCaseValue(instruction, successor);
#else
    return LLVMGetOperand(instruction, 2 * successor);
#endif
}

static unsigned encode_branch(Encoder *e)
{
    for (unsigned i = 0; i < LLVMGetNumSuccessors(e->instruction); i++)
        put_block(e, LLVMGetSuccessor(e->instruction, i));
    if (LLVMGetNumSuccessors(e->instruction) > 1)
        put_value(e, LLVMGetCondition(e->instruction));
    return CODE_BRANCH;
}

static unsigned encode_switch(Encoder *e)
{
    put_type(e, LLVMTypeOf(LLVMGetOperand(e->instruction, 0)));
    put_operand(e, 0);
    put_block(e, LLVMGetSwitchDefaultDest(e->instruction));
    for (unsigned i = 1; i < LLVMGetNumSuccessors(e->instruction); i++) {
        put(e, value_id(e->w, case_value(e->instruction, i)));
        put_block(e, LLVMGetSuccessor(e->instruction, i));
    }
    return CODE_SWITCH;
}

static unsigned encode_phi(Encoder *e)
{
    put_type(e, LLVMTypeOf(e->instruction));
    for (unsigned i = 0; i < LLVMCountIncoming(e->instruction); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(e->instruction, i);
        if (flow_number(&e->w->shader->flow, from) == FLOW_NONE)
            continue;
        put(e, signed_operand((int64_t)e->next_id - value_id(e->w, LLVMGetIncomingValue(e->instruction, i))));
        put_block(e, from);
    }
    return CODE_PHI;
}

static unsigned encode_call(Encoder *e)
{
    put(e, op_attributes_id(e->w, dxil_op_of(e->instruction)));
    put(e, CALL_HAS_TYPE);
    put_type(e, LLVMGetCalledFunctionType(e->instruction));
    put_value(e, LLVMGetCalledValue(e->instruction));
    put_operands(e, LLVMGetNumArgOperands(e->instruction));
    return CODE_CALL;
}

/* ---- Memory ---- */

static unsigned encode_alloca(Encoder *e)
{
    LLVMTypeRef type = LLVMGetAllocatedType(e->instruction), i32 = LLVMInt32TypeInContext(e->w->shader->context);
    put_type(e, type);
    put_type(e, i32);
    put(e, value_id(e->w, LLVMConstInt(i32, 1, false)));
    put(e, alignment_operand(type) | ALLOCA_HAS_TYPE);
    return CODE_ALLOCA;
}

static unsigned encode_load_or_store(Encoder *e)
{
    bool is_load = LLVMIsALoadInst(e->instruction);
    put_operand(e, (unsigned)address_operand(e->instruction));
    if (is_load)
        put_type(e, LLVMTypeOf(e->instruction));
    else
        put_operand(e, 0);
    put(e, alignment_operand(accessed_type(e->instruction)));
    put(e, (uint64_t)LLVMGetVolatile(e->instruction));
    return is_load ? CODE_LOAD : CODE_STORE;
}

static unsigned encode_atomic(Encoder *e)
{
    bool compares = LLVMIsAAtomicCmpXchgInst(e->instruction);
    put_operands(e, compares ? 3 : 2);
    if (!compares)
        put(e, LLVMGetAtomicRMWBinOp(e->instruction)); /* the C API numbers these as bitcode does */
    put(e, false);                                     /* is volatile */
    put(e, SEQUENTIALLY_CONSISTENT);
    put(e, ACROSS_THREADS);
    if (!compares)
        return CODE_ATOMIC;
    put(e, SEQUENTIALLY_CONSISTENT); /* on failure */
    put(e, false);                   /* is weak */
    return CODE_COMPARE_EXCHANGE;
}

/* ---- Instructions ---- */

static unsigned encode_arithmetic(Encoder *e, LLVMOpcode opcode)
{
    if (LLVMIsACastInst(e->instruction)) {
        put_operand(e, 0);
        put_type(e, LLVMTypeOf(e->instruction));
        put(e, operation_of[opcode]);
        return CODE_CAST;
    }
    put_operands(e, 2);
    put(e, operation_of[opcode]);
    if (is_fast(e->instruction))
        put(e, ALL_FAST_MATH);
    return CODE_BINARY;
}

/* Puts the operands of the record, and returns its code. */
static unsigned encode_instruction(Encoder *e)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(e->instruction);
    switch (opcode) {
    case LLVMRet: return CODE_RETURN;
    case LLVMBr: return encode_branch(e);
    case LLVMSwitch: return encode_switch(e);
    case LLVMPHI: return encode_phi(e);
    case LLVMCall: return encode_call(e);
    case LLVMAlloca: return encode_alloca(e);
    case LLVMLoad:
    case LLVMStore: return encode_load_or_store(e);
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg: return encode_atomic(e);
    case LLVMGetElementPtr:
        put(e, (uint64_t)LLVMIsInBounds(e->instruction));
        put_type(e, LLVMGetGEPSourceElementType(e->instruction));
        put_operands(e, 3);
        return CODE_ELEMENT_ADDRESS;
    case LLVMExtractValue:
        put_operand(e, 0);
        put(e, LLVMGetIndices(e->instruction)[0]);
        return CODE_EXTRACT;
    case LLVMICmp:
    case LLVMFCmp:
        put_operands(e, 2);
        put(e, opcode == LLVMICmp ? (unsigned)LLVMGetICmpPredicate(e->instruction)
                                  : (unsigned)LLVMGetFCmpPredicate(e->instruction));
        return CODE_COMPARE;
    case LLVMSelect:
        put_operand(e, 1);
        put_operand(e, 2);
        put_operand(e, 0);
        return CODE_SELECT;
    default: return encode_arithmetic(e, opcode);
    }
}

/* A call cannot carry fast-math flags, and a driver takes it for fast unless it is marked. */
static bool is_precise_call(LLVMValueRef instruction)
{
    DxilOp op = dxil_op_of(instruction);
    if (op == DXIL_NO_OP || dxil_op_info(op)->effect != DXIL_EFFECT_PURE || is_fast(instruction))
        return false;
    LLVMTypeRef overload = dxil_overload_of(instruction);
    return overload && LLVMGetTypeKind(overload) != LLVMIntegerTypeKind;
}

static void encode_instructions(Writer *w)
{
    const Flow *flow = &w->shader->flow;
    unsigned first_id = (unsigned)(w->symbols.count + w->constants.entries.count), next_id = first_id;
    FOR_EACH_INSTRUCTION (instruction, flow) {
        if (has_result(instruction))
            map_put_int(&w->value_ids, instruction, next_id++);
    }

    w->body.count = w->attachments.count = 0;
    vec_push(w->arena, &w->body, RECORD(w->arena, CODE_BLOCK_COUNT, (uint64_t)flow->block_count));
    next_id = first_id;
    for (int i = 0; i < flow->instructions.count; i++) {
        Encoder e = {.w = w, .instruction = flow->instructions.at[i], .next_id = next_id};
        e.record.code = encode_instruction(&e);
        vec_push(w->arena, &w->body, e.record);
        if (is_precise_call(e.instruction))
            vec_push(w->arena, &w->attachments, precise_attachment(w, i));
        next_id += has_result(e.instruction);
    }
}

void encode_body(Writer *w)
{
    /* Results are numbered after the constants, so a first encoding serves only to find those. */
    encode_instructions(w);
    encode_instructions(w);
}
