/* The whitelist: the instructions, types, constants and calls that the writer can spell. Anything else is an error.
 *
 * Pointers are the narrow part. Today's are opaque and DXIL's are typed, so each must have one evident pointee: it is a
 * variable, or `getelementptr [N x T], variable, 0, i`, and it is accessed as that type. */
#include "backend/dxil/shader.h"

#include <string.h>

/* Naming an instruction takes time in proportion to the function, and few errors are shown. */
enum { MAX_ERRORS = 100 };

static const char *take_message(const Shader *shader, char *message)
{
    const char *copy = arena_printf(shader->arena, "%s", message);
    LLVMDisposeMessage(message);
    return copy;
}

static const char *type_text(const Shader *shader, LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind && LLVMGetStructName(type))
        return arena_printf(shader->arena, "%%%s", LLVMGetStructName(type));
    return take_message(shader, LLVMPrintTypeToString(type));
}

/* The first `word_count` words of an instruction, after its result's name. */
static const char *instruction_words(const Shader *shader, LLVMValueRef instruction, int word_count)
{
    const char *text = take_message(shader, LLVMPrintValueToString(instruction));
    text += strspn(text, " ");
    if (has_result(instruction)) {
        const char *name_end = text[1] == '"' ? strchr(text + 2, '"') : text;
        text = strstr(name_end, " = ") + strlen(" = ");
    }
    size_t length = strcspn(text, " ,");
    while (--word_count > 0)
        length += 1 + strcspn(text + length + 1, " ,");
    return arena_strndup(shader->arena, text, length);
}

/* Each check below returns NULL, or what is wrong. */
#define complain(shader, ...) arena_printf((shader)->arena, __VA_ARGS__)

/* ---- Types and constants ---- */

static const char *check_scalar(const Shader *shader, LLVMTypeRef type)
{
    int bits = dxil_scalar_bits(type);
    if (bits == 1 || bits == 32 || bits == 64 || (bits == 16 && shader->options->native_16bit))
        return NULL;
    if (bits == 16)
        return complain(shader, "the type '%s' needs -enable-16bit-types", type_text(shader, type));
    return complain(shader, "DXIL has no values of type '%s'", type_text(shader, type));
}

static const char *check_constant(const Shader *shader, LLVMValueRef constant)
{
    if (LLVMIsPoison(constant))
        return "DXIL has no 'poison' constant";
    if (LLVMIsUndef(constant) || LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant) ||
        LLVMIsAConstantAggregateZero(constant) || LLVMIsAConstantDataArray(constant))
        return NULL;
    if (!LLVMIsAConstantArray(constant) && !LLVMIsAConstantStruct(constant))
        return complain(shader, "the constant '%s' cannot be written as DXIL",
                        take_message(shader, LLVMPrintValueToString(constant)));

    const char *problem = NULL;
    for (int i = 0; !problem && i < LLVMGetNumOperands(constant); i++)
        problem = check_constant(shader, LLVMGetOperand(constant, (unsigned)i));
    return problem;
}

/* ---- Memory ---- */

static const char *check_variable_type(const Shader *shader, LLVMTypeRef type)
{
    bool is_array = LLVMGetTypeKind(type) == LLVMArrayTypeKind;
    LLVMTypeRef element = is_array ? LLVMGetElementType(type) : type;
    if (dxil_scalar_bits(element) == 0 || (is_array && LLVMGetArrayLength2(type) - 1 >= INT32_MAX))
        return complain(shader, "a variable is a number, or an array of 1 to %d numbers, and cannot have the type '%s'",
                        INT32_MAX, type_text(shader, type));
    return check_scalar(shader, element);
}

static const char *check_global(const Shader *shader, LLVMValueRef global)
{
    unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(global));
    LLVMValueRef initialiser = LLVMGetInitializer(global);
    if (space != 0 && space != DXIL_GROUPSHARED_SPACE)
        return complain(shader, "'%s' is in address space %u; a global is private (0) or groupshared (3)",
                        value_name(global), space);
    if (space == 0 && !initialiser)
        return complain(shader, "'%s' is defined outside the shader", value_name(global));

    const char *problem = check_variable_type(shader, LLVMGlobalGetValueType(global));
    return problem || !initialiser ? problem : check_constant(shader, initialiser);
}

static const char *check_alloca(const Shader *shader, LLVMValueRef alloca)
{
    LLVMValueRef count = LLVMGetOperand(alloca, 0);
    if (count != LLVMConstInt(LLVMTypeOf(count), 1, false) || LLVMGetPointerAddressSpace(LLVMTypeOf(alloca)) != 0)
        return "an 'alloca' makes one private variable, and takes no count or address space";
    return check_variable_type(shader, LLVMGetAllocatedType(alloca));
}

static const char *check_element_address(const Shader *shader, LLVMValueRef address)
{
    LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
    if (type == variable_type(LLVMGetOperand(address, 0)) && LLVMGetNumOperands(address) == 3 &&
        LLVMIsNull(LLVMGetOperand(address, 1)))
        return NULL;
    return complain(shader, "a 'getelementptr' must index a variable's own array type as '0, i'; this one is over '%s'",
                    type_text(shader, type));
}

static const char *check_access(const Shader *shader, LLVMValueRef access)
{
    LLVMValueRef address = LLVMGetOperand(access, (unsigned)address_operand(access));
    LLVMTypeRef type = accessed_type(access), variable = variable_type(variable_of(address));
    bool is_element = LLVMIsAGetElementPtrInst(address);
    if (dxil_scalar_bits(type) == 0)
        return complain(shader, "only numbers can be loaded and stored, not '%s'", type_text(shader, type));
    if (!variable || (is_element && check_element_address(shader, address)))
        return NULL; /* the address has an error of its own */

    LLVMTypeRef pointee = is_element ? scalar_of(variable) : variable;
    if (type != pointee)
        return complain(shader, "this '%s' takes a pointer to '%s' for one to '%s'",
                        instruction_words(shader, access, 1), type_text(shader, pointee), type_text(shader, type));

    bool is_plain = LLVMIsALoadInst(access) || LLVMIsAStoreInst(access);
    bool is_known =
        is_plain ? LLVMGetOrdering(access) == LLVMAtomicOrderingNotAtomic
                 : LLVMIsAAtomicCmpXchgInst(access) || (LLVMGetAtomicRMWBinOp(access) <= LLVMAtomicRMWBinOpUMin &&
                                                        LLVMGetAtomicRMWBinOp(access) != LLVMAtomicRMWBinOpNand &&
                                                        LLVMGetTypeKind(type) == LLVMIntegerTypeKind);
    if (!is_known)
        return complain(shader, "DXIL has no '%s' of '%s'", instruction_words(shader, access, 2),
                        type_text(shader, type));
    return NULL;
}

/* ---- Calls ---- */

static const char *check_arguments(const Shader *shader, LLVMValueRef call, const char *name)
{
    const char *letters = dxil_op_info(dxil_op_of(call))->arguments;
    for (int i = 0; letters[i]; i++) {
        LLVMValueRef argument = op_argument(call, i);
        const char *problem = LLVMIsConstant(argument) ? check_constant(shader, argument) : NULL;
        if (problem)
            return problem;
        if (strchr("kbcBP", letters[i]) && !dxil_is_literal(argument))
            return complain(shader, "argument %d of '%s' must be a constant", i + 2, name);
    }
    return NULL;
}

static const char *check_call(const Shader *shader, LLVMValueRef call)
{
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (!LLVMIsAFunction(callee))
        return "DXIL has no indirect 'call'";
    if (LLVMGetNumOperandBundles(call) > 0)
        return "DXIL has no operand bundles";

    const char *name = value_name(callee);
    DxilOp op = dxil_op_of(call);
    if (!LLVMIsDeclaration(callee))
        return complain(shader, "the call of '%s' %s", name,
                        shader->options->legalise ? "cannot be inlined: DXIL has no recursion" : "must be inlined");
    if (LLVMGetIntrinsicID(callee))
        return complain(shader, "DXIL has no intrinsic '%s'", name);
    if (op == DXIL_NO_OP)
        return complain(shader, "a shader cannot call '%s', which is %s", name,
                        strstr(name, "dx.op.") == name ? "not given a known opcode" : "not a dx.op operation");

    const DxilOpInfo *info = dxil_op_info(op);
    LLVMTypeRef overload = dxil_overload_of(call);
    if (!dxil_is_well_typed(call))
        return complain(shader, "'%s' is not a name and type of operation %d, of the class '%s'", name, op,
                        info->class);

    int model = shader->options->model;
    if (model < info->first_model || model > info->last_model ||
        (overload && !dxil_op_has_overload(op, overload, model)))
        return complain(shader, "shader model 6.%d has no '%s'", model, name);
    const char *problem = overload ? check_scalar(shader, overload) : NULL;
    return problem ? problem : check_arguments(shader, call, name);
}

/* ---- Instructions ---- */

static bool is_listed(LLVMOpcode opcode)
{
    static const LLVMOpcode listed[] = {
        LLVMRet,          LLVMBr,     LLVMSwitch,  LLVMPHI,           LLVMSelect, LLVMCall,   LLVMExtractValue,
        LLVMAdd,          LLVMSub,    LLVMMul,     LLVMUDiv,          LLVMSDiv,   LLVMURem,   LLVMSRem,
        LLVMShl,          LLVMLShr,   LLVMAShr,    LLVMAnd,           LLVMOr,     LLVMXor,    LLVMICmp,
        LLVMFAdd,         LLVMFSub,   LLVMFMul,    LLVMFDiv,          LLVMFRem,   LLVMFCmp,   LLVMBitCast,
        LLVMTrunc,        LLVMZExt,   LLVMSExt,    LLVMFPToUI,        LLVMFPToSI, LLVMUIToFP, LLVMSIToFP,
        LLVMFPExt,        LLVMAlloca, LLVMFPTrunc, LLVMGetElementPtr, LLVMLoad,   LLVMStore,  LLVMAtomicRMW,
        LLVMAtomicCmpXchg};
    for (size_t i = 0; i < sizeof listed / sizeof *listed; i++) {
        if (listed[i] == opcode)
            return true;
    }
    return false;
}

/* The legaliser mends only the addresses of accesses. For another, the error that helps is its user's. */
static bool is_for_unlisted(const Shader *shader, LLVMValueRef address)
{
    LLVMUseRef use = LLVMGetFirstUse(address);
    return use && !is_listed(LLVMGetInstructionOpcode(LLVMGetUser(use))) &&
           flow_block_of(&shader->flow, LLVMGetUser(use)) != FLOW_NONE;
}

static const char *check_operand(const Shader *shader, LLVMValueRef instruction, int index)
{
    LLVMValueRef operand = LLVMGetOperand(instruction, (unsigned)index);
    bool is_address = index == (LLVMIsAGetElementPtrInst(instruction) ? 0 : address_operand(instruction));
    if (LLVMValueIsBasicBlock(operand))
        return NULL;
    if (LLVMIsAExtractValueInst(instruction))
        return LLVMIsConstant(operand) ? "an 'extractvalue' cannot take a constant" : NULL;

    if (!is_address) {
        const char *problem = check_scalar(shader, LLVMTypeOf(operand));
        return problem || !LLVMIsConstant(operand) ? problem : check_constant(shader, operand);
    }
    if (LLVMIsAGlobalVariable(operand))
        return check_global(shader, operand);
    if (LLVMIsUndef(operand))
        return "an address cannot be 'undef' or 'poison'";
    return LLVMIsConstant(operand) ? check_constant(shader, operand) : NULL;
}

static const char *check_instruction(const Shader *shader, LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if (!is_listed(opcode))
        return complain(shader, "DXIL has no '%s' instruction", instruction_words(shader, instruction, 1));
    if (opcode == LLVMCall)
        return check_call(shader, instruction);
    if (opcode == LLVMAlloca)
        return check_alloca(shader, instruction);
    if ((opcode == LLVMPHI || opcode == LLVMSelect) && dxil_scalar_bits(type) == 0)
        return complain(shader, "DXIL has no '%s' of '%s'", instruction_words(shader, instruction, 1),
                        type_text(shader, type));

    const char *problem = NULL;
    if (opcode == LLVMGetElementPtr && !is_for_unlisted(shader, instruction))
        problem = check_element_address(shader, instruction);
    else if (address_operand(instruction) >= 0)
        problem = check_access(shader, instruction);
    if (!problem && has_result(instruction) && opcode != LLVMGetElementPtr && opcode != LLVMAtomicCmpXchg)
        problem = check_scalar(shader, type);

    for (int i = 0; !problem && i < LLVMGetNumOperands(instruction); i++)
        problem = check_operand(shader, instruction, i);
    return problem;
}

void dxil_check_subset(Shader *shader)
{
    FOR_EACH_INSTRUCTION (instruction, &shader->flow) {
        const char *problem = check_instruction(shader, instruction);
        if (problem)
            shader_error(shader, instruction, "%s", problem);
        if (shader->error_count == MAX_ERRORS)
            return;
    }
}
