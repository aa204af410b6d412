/* Follows the low three bits of integers, as a set of the eight remainders. Sets start empty and grow until they hold.
 * A thread's id takes every remainder. What cannot be followed, such as a root constant or a quotient, is trusted to be
 * aligned. */
#include "backend/dxil/validate/analyses.h"

enum { MODULUS = 8, ALIGNED = 1, ZERO_OR_ONE = 3, ANY = (1 << MODULUS) - 1 };

typedef unsigned Set;

static Set set_of(const Remainders *remainders, LLVMValueRef value)
{
    if (LLVMIsAConstantInt(value))
        return 1U << LLVMConstIntGetZExtValue(value) % MODULUS;
    return LLVMIsAInstruction(value) ? (Set)map_get_int(&remainders->sets, value) : ALIGNED;
}

static unsigned apply(LLVMOpcode opcode, unsigned a, unsigned b)
{
    switch (opcode) {
    case LLVMAdd: return a + b;
    case LLVMSub: return a - b;
    case LLVMMul: return a * b;
    case LLVMAnd: return a & b;
    case LLVMOr: return a | b;
    default: return a ^ b;
    }
}

static Set combine(LLVMOpcode opcode, Set first, Set second)
{
    Set result = 0;
    for (unsigned a = 0; a < MODULUS; a++) {
        for (unsigned b = 0; b < MODULUS; b++)
            result |= (first >> a & second >> b & 1) << apply(opcode, a, b) % MODULUS;
    }
    return result;
}

static Set operand_set(const Remainders *remainders, LLVMValueRef instruction, unsigned index)
{
    return set_of(remainders, LLVMGetOperand(instruction, index));
}

static Set evaluate_shift(const Remainders *remainders, LLVMValueRef shift)
{
    LLVMValueRef count = LLVMGetOperand(shift, 1);
    if (!LLVMIsAConstantInt(count))
        return ALIGNED;
    uint64_t bits = LLVMConstIntGetZExtValue(count);
    unsigned factor = bits < 3 ? 1U << bits : 0;
    return combine(LLVMMul, operand_set(remainders, shift, 0), 1U << factor);
}

static bool is_id(DxilOp op)
{
    return op == DXIL_THREAD_ID || op == DXIL_GROUP_ID || op == DXIL_THREAD_ID_IN_GROUP || op == DXIL_FLAT_THREAD_ID ||
           op == DXIL_WAVE_LANE_INDEX;
}

static Set evaluate(const Remainders *remainders, LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    Set result = 0;
    switch (opcode) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
        return combine(opcode, operand_set(remainders, instruction, 0), operand_set(remainders, instruction, 1));
    case LLVMShl: return evaluate_shift(remainders, instruction);
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt: return operand_set(remainders, instruction, 0);
    case LLVMSelect: return operand_set(remainders, instruction, 1) | operand_set(remainders, instruction, 2);
    case LLVMPHI:
        for (unsigned i = 0; i < LLVMCountIncoming(instruction); i++)
            result |= operand_set(remainders, instruction, i);
        return result;
    default: return is_id(dxil_op_of(instruction)) ? ANY : ALIGNED;
    }
}

Remainders find_remainders(const Shader *shader)
{
    Remainders remainders = {{.arena = shader->arena}};
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH_INSTRUCTION (instruction, &shader->flow) {
            bool has_three_bits = dxil_scalar_bits(LLVMTypeOf(instruction)) >= 3;
            Set set = has_three_bits ? evaluate(&remainders, instruction) : ZERO_OR_ONE;
            changed |= set != set_of(&remainders, instruction);
            map_put_int(&remainders.sets, instruction, set);
        }
    }
    return remainders;
}

bool is_multiple(const Remainders *remainders, LLVMValueRef value, unsigned divisor)
{
    for (unsigned remainder = 0; remainder < MODULUS; remainder++)
        if (remainder % divisor != 0 && set_of(remainders, value) >> remainder & 1)
            return false;
    return true;
}
