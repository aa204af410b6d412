/* Follows the low three bits of integers, as a set of the eight remainders. Sets start empty and grow until they hold.
 */
#include "backend/dxil/validate/analyses.h"

enum { MODULUS = 8, ANY = (1 << MODULUS) - 1 };

typedef unsigned Set;

static Set set_of(const Remainders *remainders, LLVMValueRef value)
{
    if (LLVMIsAConstantInt(value))
        return 1U << LLVMConstIntGetZExtValue(value) % MODULUS;
    return LLVMIsAInstruction(value) ? (Set)map_get_int(&remainders->sets, value) : ANY;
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
        return ANY;
    uint64_t bits = LLVMConstIntGetZExtValue(count);
    unsigned factor = bits < 3 ? 1U << bits : 0;
    return combine(LLVMMul, operand_set(remainders, shift, 0), 1U << factor);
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
    default: return ANY;
    }
}

Remainders find_remainders(const Shader *shader)
{
    Remainders remainders = {{.arena = shader->arena}};
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH_INSTRUCTION (instruction, &shader->flow) {
            bool has_three_bits = dxil_scalar_bits(LLVMTypeOf(instruction)) >= 3;
            Set set = has_three_bits ? evaluate(&remainders, instruction) : ANY;
            changed |= set != set_of(&remainders, instruction);
            map_put_int(&remainders.sets, instruction, set);
        }
    }
    return remainders;
}

bool may_be_multiple(const Remainders *remainders, LLVMValueRef value, unsigned divisor)
{
    for (unsigned multiple = 0; multiple < MODULUS; multiple += divisor) {
        if (set_of(remainders, value) >> multiple & 1)
            return true;
    }
    return false;
}
