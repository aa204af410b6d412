/* Makes arrays of arrays flat, and turns fills and copies into loops over elements. The rule for pointers then mends
 * the addresses. */
#include "backend/dxil/legalise/rewriter.h"

#include <string.h>

/* ---- Flat arrays ---- */

static bool is_nested_array(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMArrayTypeKind && LLVMGetElementType(type) != scalar_of(type);
}

static void list_scalars(Rewriter *r, ValueList *scalars, LLVMValueRef constant)
{
    if (LLVMGetTypeKind(LLVMTypeOf(constant)) != LLVMArrayTypeKind) {
        vec_push(r->arena, scalars, constant);
        return;
    }
    for (unsigned i = 0; i < LLVMGetArrayLength2(LLVMTypeOf(constant)); i++)
        list_scalars(r, scalars, LLVMGetAggregateElement(constant, i));
}

static LLVMValueRef flat_constant(Rewriter *r, LLVMValueRef constant, LLVMTypeRef flat)
{
    if (LLVMIsUndef(constant) || LLVMIsNull(constant))
        return LLVMIsNull(constant) ? LLVMConstNull(flat) : LLVMGetUndef(flat);
    ValueList scalars = {0};
    list_scalars(r, &scalars, constant);
    return LLVMConstArray2(scalar_of(flat), scalars.at, (uint64_t)scalars.count);
}

static void flatten_global(Rewriter *r, LLVMValueRef global)
{
    LLVMTypeRef type = LLVMGlobalGetValueType(global), flat = LLVMArrayType2(scalar_of(type), element_count(type));
    const char *name = arena_printf(r->arena, "%s", value_name(global));
    LLVMSetValueName2(global, "", 0);
    LLVMValueRef copy =
        LLVMAddGlobalInAddressSpace(r->shader->module, flat, name, LLVMGetPointerAddressSpace(LLVMTypeOf(global)));
    LLVMSetGlobalConstant(copy, LLVMIsGlobalConstant(global));
    if (LLVMGetInitializer(global))
        LLVMSetInitializer(copy, flat_constant(r, LLVMGetInitializer(global), flat));
    LLVMReplaceAllUsesWith(global, copy);
}

static void flatten_alloca(Rewriter *r, LLVMValueRef alloca)
{
    LLVMTypeRef type = LLVMGetAllocatedType(alloca);
    LLVMValueRef count = LLVMGetOperand(alloca, 0);
    if (!LLVMIsAConstantInt(count) || LLVMGetPointerAddressSpace(LLVMTypeOf(alloca)) != 0 ||
        (!is_nested_array(type) && LLVMConstIntGetZExtValue(count) == 1))
        return;
    LLVMTypeRef flat = LLVMArrayType2(scalar_of(type), element_count(type) * LLVMConstIntGetZExtValue(count));
    rewrite_before(r, alloca);
    rewrite_replace(alloca, LLVMBuildAlloca(r->llvm, flat, ""));
}

void legalise_nested_arrays(Rewriter *r)
{
    for (LLVMValueRef global = LLVMGetFirstGlobal(r->shader->module); global; global = LLVMGetNextGlobal(global)) {
        LLVMValueRef initialiser = LLVMGetInitializer(global);
        if (is_nested_array(LLVMGlobalGetValueType(global)))
            flatten_global(r, global);
        else if (initialiser && LLVMIsPoison(initialiser))
            LLVMSetInitializer(global, LLVMGetUndef(LLVMTypeOf(initialiser)));
    }
    FOR_EACH_INSTRUCTION (instruction, &r->flow) {
        if (LLVMIsAAllocaInst(instruction))
            flatten_alloca(r, instruction);
    }
}

/* ---- Fills and copies ---- */

/* Whether a length in bytes is sure to be a whole number of elements. */
static bool is_whole(LLVMValueRef length, uint64_t bytes, int depth)
{
    if (LLVMIsAConstantInt(length))
        return LLVMConstIntGetZExtValue(length) % bytes == 0;
    if (depth == 0)
        return false;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(length);
    if (opcode == LLVMZExt || opcode == LLVMSExt || opcode == LLVMTrunc)
        return is_whole(LLVMGetOperand(length, 0), bytes, depth - 1);
    if (opcode == LLVMShl && LLVMIsAConstantInt(LLVMGetOperand(length, 1)))
        return LLVMConstIntGetZExtValue(LLVMGetOperand(length, 1)) >= (uint64_t)__builtin_ctzll(bytes);
    if (opcode != LLVMMul && opcode != LLVMAnd && opcode != LLVMAdd)
        return false;
    int multiples =
        is_whole(LLVMGetOperand(length, 0), bytes, depth - 1) + is_whole(LLVMGetOperand(length, 1), bytes, depth - 1);
    return multiples >= (opcode == LLVMAdd ? 2 : 1);
}

static LLVMValueRef repeat_byte(const Rewriter *r, LLVMValueRef byte, LLVMTypeRef element)
{
    LLVMTypeRef type = LLVMIntTypeInContext(r->shader->context, (unsigned)dxil_scalar_bits(element));
    LLVMValueRef wide = LLVMBuildIntCast2(r->llvm, byte, type, false, "");
    LLVMValueRef repeated = LLVMBuildMul(r->llvm, wide, constant_like(wide, UINT64_MAX / 0xff), "");
    return LLVMBuildBitCast(r->llvm, repeated, element, "");
}

/* An access is no better aligned than the call says of that argument. */
static void align_as(LLVMValueRef access, LLVMValueRef call, unsigned argument)
{
    unsigned kind = LLVMGetEnumAttributeKindForName("align", strlen("align"));
    LLVMAttributeRef stated = LLVMGetCallSiteEnumAttribute(call, argument + 1, kind);
    uint64_t bytes = stated ? LLVMGetEnumAttributeValue(stated) : 1;
    if (bytes < LLVMGetAlignment(access))
        LLVMSetAlignment(access, (unsigned)bytes);
}

static void expand_fill_or_copy(Rewriter *r, LLVMValueRef call)
{
    enum { MOST_DEPTH = 12 };
    LLVMValueRef to = LLVMGetOperand(call, 0), from = LLVMGetOperand(call, 1), length = LLVMGetOperand(call, 2);
    ValueList variables = variables_behind(r->arena, to);
    LLVMTypeRef element = variables.count > 0 ? scalar_of(variable_type(variables.at[0])) : NULL;
    if (!element || !is_whole(length, stored_bytes(element), MOST_DEPTH))
        return;

    rewrite_split_before(r, call);
    length = LLVMBuildIntCast2(r->llvm, length, r->i32, false, "");
    LLVMValueRef count = LLVMBuildUDiv(r->llvm, length, rewrite_word(r, stored_bytes(element)), "");
    LLVMValueRef value = is_pointer(from) ? NULL : repeat_byte(r, from, element);
    LLVMBasicBlockRef before = LLVMGetInsertBlock(r->llvm), after = LLVMGetInstructionParent(call);
    LLVMBasicBlockRef test = rewrite_new_block(r, call), body = rewrite_new_block(r, call);
    LLVMBuildBr(r->llvm, test);

    LLVMPositionBuilderAtEnd(r->llvm, test);
    LLVMValueRef index = LLVMBuildPhi(r->llvm, r->i32, "");
    LLVMBuildCondBr(r->llvm, LLVMBuildICmp(r->llvm, LLVMIntULT, index, count, ""), body, after);

    LLVMPositionBuilderAtEnd(r->llvm, body);
    if (!value) {
        value = LLVMBuildLoad2(r->llvm, element, LLVMBuildGEP2(r->llvm, element, from, &index, 1, ""), "");
        align_as(value, call, 1);
    }
    align_as(LLVMBuildStore(r->llvm, value, LLVMBuildGEP2(r->llvm, element, to, &index, 1, "")), call, 0);
    LLVMValueRef next = LLVMBuildAdd(r->llvm, index, rewrite_word(r, 1), "");
    LLVMBuildBr(r->llvm, test);
    LLVMAddIncoming(index, (LLVMValueRef[]){rewrite_word(r, 0), next}, (LLVMBasicBlockRef[]){before, body}, 2);
    rewrite_replace(call, NULL);
}

void legalise_fills_and_copies(Rewriter *r)
{
    FOR_EACH_INSTRUCTION (instruction, &r->flow) {
        if (calls_intrinsic(instruction, "memset") || calls_intrinsic(instruction, "memcpy"))
            expand_fill_or_copy(r, instruction);
    }
}
