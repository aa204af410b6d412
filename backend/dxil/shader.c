/* Small questions about a shader's LLVM values, and its errors. */
#include "backend/dxil/shader.h"

#include <string.h>

void shader_error(Shader *shader, LLVMValueRef at, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *message = arena_vprintf(shader->arena, format, args);
    va_end(args);
    diag_error(shader->diags, dxil_loc_of(shader->arena, at), "%s", message);
    shader->error_count++;
}

const char *value_name(LLVMValueRef value)
{
    size_t length;
    return LLVMGetValueName2(value, &length);
}

const char *function_attribute(Arena *arena, LLVMValueRef function, const char *key)
{
    unsigned length = (unsigned)strlen(key);
    LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, key, length);
    if (!attribute)
        return NULL;
    const char *value = LLVMGetStringAttributeValue(attribute, &length);
    return length ? arena_strndup(arena, value, length) : "";
}

bool is_pointer(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

bool has_result(LLVMValueRef instruction)
{
    return LLVMGetTypeKind(LLVMTypeOf(instruction)) != LLVMVoidTypeKind;
}

LLVMValueRef op_argument(LLVMValueRef call, int index)
{
    return LLVMGetOperand(call, (unsigned)index + 1);
}

uint64_t op_constant(LLVMValueRef call, int index)
{
    return LLVMConstIntGetZExtValue(op_argument(call, index));
}

bool is_stored_value(DxilOp op, int index)
{
    return (op == DXIL_BUFFER_STORE || op == DXIL_RAW_BUFFER_STORE) && index >= STORE_FIRST_VALUE && index < STORE_MASK;
}

bool is_in_store_mask(LLVMValueRef store, int index)
{
    return op_constant(store, STORE_MASK) >> (index - STORE_FIRST_VALUE) & 1;
}

/* ---- Memory ---- */

LLVMTypeRef variable_type(LLVMValueRef value)
{
    if (LLVMIsAGlobalVariable(value))
        return LLVMGlobalGetValueType(value);
    return LLVMIsAAllocaInst(value) ? LLVMGetAllocatedType(value) : NULL;
}

LLVMTypeRef scalar_of(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMArrayTypeKind ? scalar_of(LLVMGetElementType(type)) : type;
}

uint64_t element_count(LLVMTypeRef type)
{
    bool is_array = LLVMGetTypeKind(type) == LLVMArrayTypeKind;
    return is_array ? LLVMGetArrayLength2(type) * element_count(LLVMGetElementType(type)) : 1;
}

unsigned stored_bytes(LLVMTypeRef scalar)
{
    unsigned bits = (unsigned)dxil_scalar_bits(scalar);
    return bits == 1 ? 4 : (bits + 7) / 8;
}

int address_operand(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg: return 0;
    case LLVMStore: return 1;
    default: return -1;
    }
}

LLVMTypeRef accessed_type(LLVMValueRef access)
{
    if (LLVMIsALoadInst(access))
        return LLVMTypeOf(access);
    return LLVMTypeOf(LLVMGetOperand(access, 1 - (unsigned)address_operand(access)));
}

LLVMValueRef variable_of(LLVMValueRef address)
{
    return LLVMIsAGetElementPtrInst(address) ? LLVMGetOperand(address, 0) : address;
}

ValueList shader_symbols(const Shader *shader)
{
    ValueList symbols = {0};
    Map seen = {.arena = shader->arena};
    FOR_EACH_INSTRUCTION (instruction, &shader->flow) {
        for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
            LLVMValueRef operand = LLVMGetOperand(instruction, (unsigned)i);
            if (LLVMIsAGlobalValue(operand) && !map_get(&seen, operand)) {
                map_put(&seen, operand, operand);
                vec_push(shader->arena, &symbols, operand);
            }
        }
    }
    return symbols;
}
