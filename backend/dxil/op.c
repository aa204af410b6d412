/* Derives the names, types and attributes of dx.op operations from the rows of ops.def. */
#include "backend/dxil/op.h"

#include <assert.h>
#include <llvm-c/Core.h>
#include <string.h>

static const DxilOpInfo op_info[] = {
#define DXIL_OP(id, opcode, class, result, arguments, overloads, effect, first, last)                                  \
    [opcode] = {class, result, arguments, overloads, DXIL_EFFECT_##effect, first, last},
#include "backend/dxil/ops.def"
#undef DXIL_OP
};

static const char PREFIX[] = "dx.op.";

const DxilOpInfo *dxil_op_info(int64_t opcode)
{
    bool is_known = opcode >= 0 && opcode < (int64_t)(sizeof op_info / sizeof *op_info) && op_info[opcode].class;
    return is_known ? &op_info[opcode] : NULL;
}

/* ---- Types ---- */

int dxil_scalar_bits(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMHalfTypeKind: return 16;
    case LLVMFloatTypeKind: return 32;
    case LLVMDoubleTypeKind: return 64;
    case LLVMIntegerTypeKind: return (int)LLVMGetIntTypeWidth(type);
    default: return 0;
    }
}

/* The name `stem`, or `stem.f32` and so on. */
static void overloaded_name(char name[DXIL_MAX_OP_NAME], const char *prefix, const char *stem, LLVMTypeRef overload)
{
    int length = snprintf(name, DXIL_MAX_OP_NAME, "%s%s", prefix, stem);
    if (overload)
        snprintf(name + length, (size_t)(DXIL_MAX_OP_NAME - length), ".%c%d",
                 LLVMGetTypeKind(overload) == LLVMIntegerTypeKind ? 'i' : 'f', dxil_scalar_bits(overload));
}

static LLVMTypeRef named_struct(LLVMContextRef context, const char *stem, const char *letters, LLVMTypeRef overload)
{
    char name[DXIL_MAX_OP_NAME];
    overloaded_name(name, "dx.types.", stem, overload);
    unsigned count = (unsigned)strlen(letters);
    if (count == 8) /* a row of 16-bit values, which would otherwise have the name of a row of four */
        snprintf(name + strlen(name), sizeof name - strlen(name), ".8");

    LLVMTypeRef type = LLVMGetTypeByName2(context, name), fields[8];
    bool is_declared = type && !LLVMIsPackedStruct(type) && LLVMCountStructElementTypes(type) == count;
    for (unsigned i = 0; i < count; i++) {
        fields[i] = dxil_letter_type(context, letters[i], overload);
        is_declared = is_declared && LLVMStructGetTypeAtIndex(type, i) == fields[i];
    }
    if (is_declared)
        return type;
    type = LLVMStructCreateNamed(context, name);
    LLVMStructSetBody(type, fields, count, false);
    return type;
}

/* As many values as fill 16 bytes. */
static const char *row_of(LLVMTypeRef overload)
{
    int bits = dxil_scalar_bits(overload);
    return bits == 16 ? "TTTTTTTT" : bits == 32 ? "TTTT" : "TT";
}

LLVMTypeRef dxil_letter_type(LLVMContextRef context, char letter, LLVMTypeRef overload)
{
    switch (letter) {
    case 'v': return LLVMVoidTypeInContext(context);
    case 'b': return LLVMInt1TypeInContext(context);
    case 'c': return LLVMInt8TypeInContext(context);
    case 'w': return LLVMInt16TypeInContext(context);
    case 'l': return LLVMInt64TypeInContext(context);
    case 'h': return LLVMHalfTypeInContext(context);
    case 'f': return LLVMFloatTypeInContext(context);
    case 'd': return LLVMDoubleTypeInContext(context);
    case 'p': return LLVMPointerTypeInContext(context, 0);
    case 'T': return overload;
    case 'H': return named_struct(context, "Handle", "p", NULL);
    case 'R': return named_struct(context, "ResRet", "TTTTi", overload);
    case 'C': return named_struct(context, "CBufRet", row_of(overload), overload);
    case 'S': return named_struct(context, "splitdouble", "ii", NULL);
    case 'B': return named_struct(context, "ResBind", "iiic", NULL);
    case 'P': return named_struct(context, "ResourceProperties", "ii", NULL);
    default: return LLVMInt32TypeInContext(context);
    }
}

static void op_name(DxilOp op, LLVMTypeRef overload, char name[DXIL_MAX_OP_NAME])
{
    overloaded_name(name, PREFIX, op_info[op].class, overload);
}

static LLVMTypeRef op_type(LLVMContextRef context, DxilOp op, LLVMTypeRef overload)
{
    LLVMTypeRef parameters[DXIL_MAX_ARGUMENTS] = {LLVMInt32TypeInContext(context)};
    unsigned count = 1;
    for (const char *letter = op_info[op].arguments; *letter; letter++)
        parameters[count++] = dxil_letter_type(context, *letter, overload);
    return LLVMFunctionType(dxil_letter_type(context, op_info[op].result, overload), parameters, count, false);
}

bool dxil_op_has_overload(DxilOp op, LLVMTypeRef type, int model)
{
    int first_model_of_64_bits = op == DXIL_RAW_BUFFER_LOAD || op == DXIL_RAW_BUFFER_STORE ? 3
                                 : op == DXIL_ATOMIC || op == DXIL_COMPARE_EXCHANGE        ? 6
                                                                                           : 0;
    for (const char *letter = op_info[op].overloads; *letter; letter++) {
        if (dxil_letter_type(LLVMGetTypeContext(type), *letter, NULL) == type)
            return dxil_scalar_bits(type) < 64 || model >= first_model_of_64_bits;
    }
    return false;
}

LLVMValueRef dxil_properties(LLVMContextRef context, const DxilBindings *bindings, DxilClass class)
{
    static const unsigned kinds[] = {[DXIL_SRV] = DXIL_KIND_RAW_BUFFER,
                                     [DXIL_UAV] = DXIL_KIND_RAW_BUFFER | DXIL_KIND_IS_UAV,
                                     [DXIL_CBV] = DXIL_KIND_CBUFFER};
    LLVMTypeRef i32 = LLVMInt32TypeInContext(context);
    unsigned bytes = class == DXIL_CBV ? 4 * (unsigned)bindings->constant_count : 0;
    LLVMValueRef fields[] = {LLVMConstInt(i32, kinds[class], false), LLVMConstInt(i32, bytes, false)};
    return LLVMConstNamedStruct(dxil_letter_type(context, 'P', NULL), fields, 2);
}

/* ---- Recognising calls ---- */

static const char *callee_name(LLVMValueRef call)
{
    size_t length;
    LLVMValueRef callee = LLVMGetCalledValue(call);
    return LLVMIsAFunction(callee) ? LLVMGetValueName2(callee, &length) : "";
}

DxilOp dxil_op_of(LLVMValueRef value)
{
    if (!LLVMIsACallInst(value) || strncmp(callee_name(value), PREFIX, strlen(PREFIX)) != 0)
        return DXIL_NO_OP;
    LLVMValueRef first = LLVMGetOperand(value, 0);
    if (!LLVMIsAConstantInt(first) || LLVMGetIntTypeWidth(LLVMTypeOf(first)) != 32)
        return DXIL_NO_OP;
    int64_t opcode = LLVMConstIntGetSExtValue(first);
    return dxil_op_info(opcode) ? (DxilOp)opcode : DXIL_NO_OP;
}

LLVMTypeRef dxil_overload_of(LLVMValueRef call)
{
    DxilOp op = dxil_op_of(call);
    if (op == DXIL_NO_OP)
        return NULL;
    for (const char *letter = op_info[op].overloads; *letter; letter++) {
        LLVMTypeRef type = dxil_letter_type(LLVMGetTypeContext(LLVMTypeOf(call)), *letter, NULL);
        char name[DXIL_MAX_OP_NAME];
        op_name(op, type, name);
        if (strcmp(name, callee_name(call)) == 0)
            return type;
    }
    return NULL;
}

bool dxil_is_well_typed(LLVMValueRef value)
{
    DxilOp op = dxil_op_of(value);
    if (op == DXIL_NO_OP)
        return false;
    LLVMTypeRef overload = dxil_overload_of(value);
    if (!overload && *op_info[op].overloads)
        return false;

    char name[DXIL_MAX_OP_NAME];
    op_name(op, overload, name);
    LLVMTypeRef type = op_type(LLVMGetTypeContext(LLVMTypeOf(value)), op, overload);
    return strcmp(name, callee_name(value)) == 0 && LLVMGetCalledFunctionType(value) == type &&
           LLVMGlobalGetValueType(LLVMGetCalledValue(value)) == type;
}

bool dxil_is_literal(LLVMValueRef value)
{
    if (!LLVMIsAConstantStruct(value))
        return LLVMIsAConstantInt(value) || LLVMIsAConstantAggregateZero(value);
    for (int i = 0; i < LLVMGetNumOperands(value); i++) {
        if (!LLVMIsAConstantInt(LLVMGetOperand(value, (unsigned)i)))
            return false;
    }
    return true;
}

uint64_t dxil_field(LLVMValueRef literal, unsigned index)
{
    return LLVMConstIntGetZExtValue(LLVMGetAggregateElement(literal, index));
}

/* ---- Building calls ---- */

void add_function_attribute(LLVMValueRef function, const char *name, uint64_t value)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, LLVMCreateEnumAttribute(context, kind, value));
}

void dxil_set_attributes(LLVMValueRef declaration, DxilOp op)
{
    /* `memory` has two bits, for reading and writing, for each of argument, inaccessible and other memory. Buffers are
     * inaccessible: no pointer reaches them. */
    enum { NO_MEMORY = 0, READS_BUFFERS = 1 << 2, WRITES_BUFFERS = 3 << 2 };

    DxilEffect effect = op_info[op].effect;
    add_function_attribute(declaration, "nounwind", 0);
    if (effect == DXIL_EFFECT_BARRIER)
        add_function_attribute(declaration, "noduplicate", 0);
    if (effect == DXIL_EFFECT_BARRIER || effect == DXIL_EFFECT_WAVE) {
        add_function_attribute(declaration, "convergent", 0);
        return;
    }

    /* Stores cannot change a handle, or the root constants. */
    bool is_pure = effect == DXIL_EFFECT_PURE || op == DXIL_CREATE_HANDLE || op == DXIL_CBUFFER_LOAD;
    add_function_attribute(declaration, "willreturn", 0);
    add_function_attribute(declaration, "memory",
                           is_pure                       ? NO_MEMORY
                           : effect == DXIL_EFFECT_READS ? READS_BUFFERS
                                                         : WRITES_BUFFERS);
    if (is_pure)
        add_function_attribute(declaration, "speculatable", 0);
}

static LLVMValueRef declare(LLVMModuleRef module, DxilOp op, LLVMTypeRef overload)
{
    assert(overload ? dxil_op_has_overload(op, overload, DXIL_LAST_MODEL) : !*op_info[op].overloads);
    char name[DXIL_MAX_OP_NAME];
    op_name(op, overload, name);
    LLVMValueRef function = LLVMGetNamedFunction(module, name);
    if (!function) {
        function = LLVMAddFunction(module, name, op_type(LLVMGetModuleContext(module), op, overload));
        dxil_set_attributes(function, op);
    }
    return function;
}

LLVMValueRef dxil_call(LLVMBuilderRef builder, DxilOp op, LLVMTypeRef overload, const LLVMValueRef *arguments)
{
    LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMTypeRef i32 = LLVMInt32TypeInContext(context);

    LLVMValueRef all[DXIL_MAX_ARGUMENTS] = {LLVMConstInt(i32, (uint64_t)op, false)};
    unsigned count = 1;
    for (const char *letter = op_info[op].arguments; *letter; letter++)
        all[count++] = *letter == 'u' ? LLVMGetUndef(i32) : *arguments++;
    LLVMTypeRef type = op_type(context, op, overload);
    return LLVMBuildCall2(builder, type, declare(module, op, overload), all, count, "");
}
