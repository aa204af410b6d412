/* Builds entry points, handles, and accesses to buffers. */
#include "backend/dxil/builder.h"

#include <llvm-c/Core.h>

enum { WORDS_IN_ROW = 4, FIRST_MODEL_WITH_RAW_ACCESS = 2, FIRST_MODEL_WITH_BINDINGS = 6 };

static LLVMValueRef constant(const DxilBuilder *b, char letter, uint64_t value)
{
    return LLVMConstInt(dxil_letter_type(b->context, letter, NULL), value, false);
}

/* ---- The entry point ---- */

void dxil_begin(DxilBuilder *b, LLVMContextRef context, const DxilOptions *options, const char *name, Loc loc,
                const int threads[3])
{
    *b = (DxilBuilder){.options = options, .context = context};
    b->module = LLVMModuleCreateWithNameInContext(name, context);
    LLVMSetDataLayout(b->module, DXIL_PASS_LAYOUT); /* from which each access gets its alignment */
    b->entry = LLVMAddFunction(b->module, name, LLVMFunctionType(LLVMVoidTypeInContext(context), NULL, 0, false));
    b->llvm = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(b->llvm, LLVMAppendBasicBlockInContext(context, b->entry, ""));

    char sizes[48];
    snprintf(sizes, sizeof sizes, "%d,%d,%d", threads[0], threads[1], threads[2]);
    LLVMAddTargetDependentFunctionAttr(b->entry, "hlsl.shader", "compute");
    LLVMAddTargetDependentFunctionAttr(b->entry, "hlsl.numthreads", sizes);

    b->lines = dxil_lines_begin(b->module);
    dxil_locate_function(&b->lines, b->entry, loc);
    dxil_set_loc(b, loc);
}

LLVMModuleRef dxil_end(DxilBuilder *b)
{
    dxil_lines_end(&b->lines);
    LLVMDisposeBuilder(b->llvm);
    return b->module;
}

void dxil_set_loc(DxilBuilder *b, Loc loc)
{
    LLVMSetCurrentDebugLocation2(b->llvm, dxil_debug_location(&b->lines, b->entry, loc));
}

/* ---- Groupshared memory ---- */

LLVMValueRef dxil_groupshared(DxilBuilder *b, LLVMTypeRef element, unsigned count, const char *name)
{
    LLVMTypeRef type = LLVMArrayType2(element, count);
    LLVMValueRef global = LLVMAddGlobalInAddressSpace(b->module, type, name, DXIL_GROUPSHARED_SPACE);
    LLVMSetInitializer(global, LLVMGetUndef(type));
    return global;
}

/* ---- Handles ---- */

static LLVMValueRef create_handle(DxilBuilder *b, DxilBuffer resource, int id)
{
    LLVMValueRef class = constant(b, 'c', resource.class), index = constant(b, 'i', resource.index);
    LLVMValueRef is_non_uniform = constant(b, 'b', false);
    if (b->options->model < FIRST_MODEL_WITH_BINDINGS)
        return DXIL_CALL(b->llvm, DXIL_CREATE_HANDLE, NULL, class, constant(b, 'i', (uint64_t)id), index,
                         is_non_uniform);

    LLVMValueRef range[] = {index, index, constant(b, 'i', resource.space), class};
    LLVMValueRef binding = LLVMConstNamedStruct(dxil_letter_type(b->context, 'B', NULL), range, 4);
    LLVMValueRef handle = DXIL_CALL(b->llvm, DXIL_BIND_HANDLE, NULL, binding, index, is_non_uniform);
    return DXIL_CALL(b->llvm, DXIL_ANNOTATE_HANDLE, NULL, handle,
                     dxil_properties(b->context, &b->options->bindings, resource.class));
}

LLVMValueRef dxil_buffer_handle(DxilBuilder *b, int buffer)
{
    const DxilBuffer *buffers = b->options->bindings.buffers;
    int id = 0;
    for (int i = 0; i < buffer; i++)
        id += buffers[i].class == buffers[buffer].class;
    return create_handle(b, buffers[buffer], id);
}

LLVMValueRef dxil_root_constant(DxilBuilder *b, int word)
{
    LLVMValueRef handle = create_handle(b, (DxilBuffer){.class = DXIL_CBV}, 0);
    LLVMValueRef row = DXIL_CALL(b->llvm, DXIL_CBUFFER_LOAD, LLVMInt32TypeInContext(b->context), handle,
                                 constant(b, 'i', (uint64_t)word / WORDS_IN_ROW));
    return LLVMBuildExtractValue(b->llvm, row, (unsigned)word % WORDS_IN_ROW, "");
}

/* ---- Buffers ---- */

/* Where a model has no access of some type, the value travels as one or two i32 words. */
static LLVMTypeRef carrier_of(const DxilBuilder *b, LLVMTypeRef type)
{
    int model = b->options->model;
    bool is_direct = model >= FIRST_MODEL_WITH_RAW_ACCESS && dxil_op_has_overload(DXIL_RAW_BUFFER_LOAD, type, model);
    return is_direct ? type : LLVMInt32TypeInContext(b->context);
}

static LLVMValueRef join_words(DxilBuilder *b, LLVMTypeRef type, LLVMValueRef low, LLVMValueRef high)
{
    if (LLVMGetTypeKind(type) == LLVMDoubleTypeKind)
        return DXIL_CALL(b->llvm, DXIL_MAKE_DOUBLE, type, low, high);
    low = LLVMBuildZExt(b->llvm, low, type, "");
    high = LLVMBuildShl(b->llvm, LLVMBuildZExt(b->llvm, high, type, ""), constant(b, 'l', 32), "");
    return LLVMBuildOr(b->llvm, low, high, "");
}

static void split_words(DxilBuilder *b, LLVMValueRef value, LLVMValueRef words[2])
{
    LLVMTypeRef type = LLVMTypeOf(value), i32 = LLVMInt32TypeInContext(b->context);
    if (LLVMGetTypeKind(type) == LLVMDoubleTypeKind) {
        LLVMValueRef pair = DXIL_CALL(b->llvm, DXIL_SPLIT_DOUBLE, type, value);
        words[0] = LLVMBuildExtractValue(b->llvm, pair, 0, "");
        words[1] = LLVMBuildExtractValue(b->llvm, pair, 1, "");
    } else {
        words[0] = LLVMBuildTrunc(b->llvm, value, i32, "");
        words[1] = LLVMBuildTrunc(b->llvm, LLVMBuildLShr(b->llvm, value, constant(b, 'l', 32), ""), i32, "");
    }
}

LLVMValueRef dxil_load(DxilBuilder *b, LLVMTypeRef type, LLVMValueRef handle, LLVMValueRef offset)
{
    LLVMTypeRef carrier = carrier_of(b, type);
    int bits = dxil_scalar_bits(type);
    bool is_pair = bits > dxil_scalar_bits(carrier);

    DxilOp op = b->options->model >= FIRST_MODEL_WITH_RAW_ACCESS ? DXIL_RAW_BUFFER_LOAD : DXIL_BUFFER_LOAD;
    LLVMValueRef mask = constant(b, 'c', is_pair ? 3 : 1), alignment = constant(b, 'i', (uint64_t)bits / 8);
    LLVMValueRef result = DXIL_CALL(b->llvm, op, carrier, handle, offset, mask, alignment);
    LLVMValueRef first = LLVMBuildExtractValue(b->llvm, result, 0, "");
    if (is_pair)
        return join_words(b, type, first, LLVMBuildExtractValue(b->llvm, result, 1, ""));
    return LLVMBuildBitCast(b->llvm, first, type, "");
}

void dxil_store(DxilBuilder *b, LLVMValueRef value, LLVMValueRef handle, LLVMValueRef offset)
{
    LLVMTypeRef carrier = carrier_of(b, LLVMTypeOf(value));
    int bits = dxil_scalar_bits(LLVMTypeOf(value));
    bool is_pair = bits > dxil_scalar_bits(carrier);

    LLVMValueRef unused = LLVMGetUndef(carrier), parts[2] = {unused, unused};
    if (is_pair)
        split_words(b, value, parts);
    else
        parts[0] = LLVMBuildBitCast(b->llvm, value, carrier, "");

    DxilOp op = b->options->model >= FIRST_MODEL_WITH_RAW_ACCESS ? DXIL_RAW_BUFFER_STORE : DXIL_BUFFER_STORE;
    LLVMValueRef mask = constant(b, 'c', is_pair ? 3 : 1), alignment = constant(b, 'i', (uint64_t)bits / 8);
    DXIL_CALL(b->llvm, op, carrier, handle, offset, parts[0], parts[1], unused, unused, mask, alignment);
}
