/* Reads a container's bitcode with LLVM, and replaces each dx.op call by plain instructions. */
#include "backend/executor/translate.h"

#include "backend/dxil/op.h"
#include "runtime/devices/container.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <string.h>

enum { ROW_BYTES = 16 };

/* ---- Operations. A handle holds its register in place of a pointer. ---- */

typedef struct {
    LLVMModuleRef module;
    LLVMBuilderRef b;
    LLVMTypeRef i8, i64, ptr;
    LLVMValueRef invocation, call;
    bool has_barrier;
} Translator;

static LLVMValueRef argument(const Translator *t, unsigned index)
{
    return LLVMGetOperand(t->call, index);
}

static LLVMValueRef number(const Translator *t, uint64_t value)
{
    return LLVMConstInt(t->i64, value, false);
}

static LLVMValueRef beyond(const Translator *t, LLVMValueRef address, LLVMValueRef bytes)
{
    return LLVMBuildGEP2(t->b, t->i8, address, &bytes, 1, "");
}

static LLVMValueRef field(const Translator *t, LLVMValueRef address, size_t offset, LLVMTypeRef type)
{
    return LLVMBuildLoad2(t->b, type, beyond(t, address, number(t, offset)), "");
}

#define STATE(t, name, type) field(t, (t)->invocation, offsetof(Invocation, name), (t)->type)

static size_t bytes_of(LLVMTypeRef type)
{
    return (size_t)dxil_scalar_bits(type) / 8;
}

static LLVMValueRef buffer_address(const Translator *t, size_t bytes, LLVMValueRef outside)
{
    LLVMValueRef index = LLVMBuildPtrToInt(t->b, LLVMBuildExtractValue(t->b, argument(t, 1), 0, ""), t->i64, "");
    LLVMValueRef buffer = beyond(t, STATE(t, buffers, ptr), LLVMBuildMul(t->b, index, number(t, sizeof(RtBuffer)), ""));
    LLVMValueRef offset = LLVMBuildZExt(t->b, argument(t, 2), t->i64, "");
    LLVMValueRef end = LLVMBuildAdd(t->b, offset, number(t, bytes), "");
    LLVMValueRef fits = LLVMBuildICmp(t->b, LLVMIntULE, end, field(t, buffer, offsetof(RtBuffer, bytes), t->i64), "");
    return LLVMBuildSelect(t->b, fits, beyond(t, field(t, buffer, offsetof(RtBuffer, data), t->ptr), offset), outside,
                           "");
}

/* How many of a load's four values are used. */
static unsigned used_fields(LLVMValueRef call)
{
    unsigned count = 1;
    for (LLVMUseRef use = LLVMGetFirstUse(call); use; use = LLVMGetNextUse(use)) {
        unsigned index = LLVMGetIndices(LLVMGetUser(use))[0];
        count = index >= count ? index + 1 : count;
    }
    return count;
}

static LLVMValueRef load_fields(const Translator *t, DxilOp op)
{
    LLVMValueRef result = LLVMGetUndef(LLVMTypeOf(t->call)), address;
    LLVMTypeRef type = LLVMStructGetTypeAtIndex(LLVMTypeOf(t->call), 0);
    unsigned count = used_fields(t->call);
    if (op == DXIL_CBUFFER_LOAD) {
        LLVMValueRef row = LLVMBuildZExt(t->b, argument(t, 2), t->i64, "");
        address = beyond(t, STATE(t, words, ptr), LLVMBuildMul(t->b, row, number(t, ROW_BYTES), ""));
    } else {
        address = buffer_address(t, count * bytes_of(type), STATE(t, zeros, ptr));
    }
    for (unsigned i = 0; i < count; i++)
        result = LLVMBuildInsertValue(t->b, result, field(t, address, i * bytes_of(type), type), i, "");
    return result;
}

static LLVMValueRef store_fields(const Translator *t)
{
    enum { FIRST_VALUE = 4, MASK = 8 };
    size_t bytes = bytes_of(LLVMTypeOf(argument(t, FIRST_VALUE)));
    unsigned count = (unsigned)__builtin_popcountll(LLVMConstIntGetZExtValue(argument(t, MASK)));
    LLVMValueRef address = buffer_address(t, count * bytes, STATE(t, discard, ptr));
    for (unsigned i = 0; i < count; i++)
        LLVMBuildStore(t->b, argument(t, FIRST_VALUE + i), beyond(t, address, number(t, i * bytes)));
    return t->call;
}

/* Threads take turns, and only at barriers. */
static LLVMValueRef compare_exchange(const Translator *t)
{
    LLVMValueRef address = buffer_address(t, bytes_of(LLVMTypeOf(t->call)), STATE(t, discard, ptr));
    LLVMValueRef old = LLVMBuildLoad2(t->b, LLVMTypeOf(t->call), address, "");
    LLVMValueRef matches = LLVMBuildICmp(t->b, LLVMIntEQ, old, argument(t, 5), "");
    LLVMBuildStore(t->b, LLVMBuildSelect(t->b, matches, argument(t, 6), old, ""), address);
    return old;
}

static LLVMValueRef make_double(const Translator *t)
{
    LLVMValueRef high = LLVMBuildShl(t->b, LLVMBuildZExt(t->b, argument(t, 2), t->i64, ""), number(t, 32), "");
    LLVMValueRef bits = LLVMBuildOr(t->b, LLVMBuildZExt(t->b, argument(t, 1), t->i64, ""), high, "");
    return LLVMBuildBitCast(t->b, bits, LLVMTypeOf(t->call), "");
}

static LLVMValueRef split_double(const Translator *t)
{
    LLVMValueRef bits = LLVMBuildBitCast(t->b, argument(t, 1), t->i64, ""), pair = LLVMGetUndef(LLVMTypeOf(t->call));
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef half = LLVMBuildLShr(t->b, bits, number(t, 32ULL * i), "");
        pair = LLVMBuildInsertValue(t->b, pair, LLVMBuildTrunc(t->b, half, LLVMTypeOf(argument(t, 0)), ""), i, "");
    }
    return pair;
}

static const char *const intrinsics[] = {
    [DXIL_FABS] = "llvm.fabs",       [DXIL_COS] = "llvm.cos",     [DXIL_SIN] = "llvm.sin",
    [DXIL_TAN] = "llvm.tan",         [DXIL_ACOS] = "llvm.acos",   [DXIL_ASIN] = "llvm.asin",
    [DXIL_ATAN] = "llvm.atan",       [DXIL_COSH] = "llvm.cosh",   [DXIL_SINH] = "llvm.sinh",
    [DXIL_SQRT] = "llvm.sqrt",       [DXIL_FLOOR] = "llvm.floor", [DXIL_CEIL] = "llvm.ceil",
    [DXIL_ROUND_EVEN] = "llvm.rint", [DXIL_TRUNC] = "llvm.trunc", [DXIL_FMAX] = "llvm.maxnum",
    [DXIL_FMIN] = "llvm.minnum",     [DXIL_SMAX] = "llvm.smax",   [DXIL_SMIN] = "llvm.smin",
    [DXIL_UMAX] = "llvm.umax",       [DXIL_UMIN] = "llvm.umin",   [DXIL_MAD] = "llvm.fmuladd",
    [DXIL_FMA] = "llvm.fma",
};

static LLVMValueRef call_intrinsic(const Translator *t, DxilOp op)
{
    const char *name = (size_t)op < sizeof intrinsics / sizeof *intrinsics ? intrinsics[op] : NULL;
    if (!name)
        return NULL;
    LLVMTypeRef type = LLVMTypeOf(t->call);
    LLVMValueRef function = LLVMGetIntrinsicDeclaration(t->module, LLVMLookupIntrinsicID(name, strlen(name)), &type, 1);
    LLVMValueRef args[3];
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        args[i] = argument(t, 1 + i);
    return LLVMBuildCall2(t->b, LLVMGlobalGetValueType(function), function, args, LLVMCountParams(function), "");
}

/* What stands for the call's result, or NULL if the operation is not known here. */
static LLVMValueRef translate_call(Translator *t, DxilOp op)
{
    LLVMTypeRef type = LLVMTypeOf(t->call);
    switch (op) {
    case DXIL_GROUP_ID:
    case DXIL_THREAD_ID_IN_GROUP:
        if (!LLVMIsNull(argument(t, 1)))
            return LLVMConstNull(type);
        return LLVMBuildTrunc(t->b, op == DXIL_GROUP_ID ? STATE(t, group, i64) : STATE(t, thread, i64), type, "");
    case DXIL_BARRIER: {
        LLVMValueRef executor = STATE(t, executor, ptr);
        t->has_barrier = true;
        return LLVMBuildCall2(t->b, LLVMFunctionType(type, &t->ptr, 1, false), STATE(t, barrier, ptr), &executor, 1,
                              "");
    }
    case DXIL_CREATE_HANDLE:
    case DXIL_BIND_HANDLE: {
        LLVMValueRef index = LLVMBuildIntToPtr(t->b, argument(t, op == DXIL_BIND_HANDLE ? 2 : 3), t->ptr, "");
        return LLVMBuildInsertValue(t->b, LLVMGetUndef(type), index, 0, "");
    }
    case DXIL_ANNOTATE_HANDLE: return argument(t, 1);
    case DXIL_CBUFFER_LOAD:
    case DXIL_BUFFER_LOAD:
    case DXIL_RAW_BUFFER_LOAD: return load_fields(t, op);
    case DXIL_BUFFER_STORE:
    case DXIL_RAW_BUFFER_STORE: return store_fields(t);
    case DXIL_COMPARE_EXCHANGE: return compare_exchange(t);
    case DXIL_MAKE_DOUBLE: return make_double(t);
    case DXIL_SPLIT_DOUBLE: return split_double(t);
    default: return call_intrinsic(t, op);
    }
}

static bool translate_function(Translator *t, LLVMValueRef function)
{
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block)) {
        for (LLVMValueRef next = LLVMGetFirstInstruction(block); next;) {
            t->call = next;
            next = LLVMGetNextInstruction(next);
            if (!LLVMIsACallInst(t->call))
                continue;
            LLVMPositionBuilderBefore(t->b, t->call);
            LLVMValueRef result = translate_call(t, dxil_op_of(t->call));
            if (!result)
                return false;
            if (LLVMGetFirstUse(t->call))
                LLVMReplaceAllUsesWith(t->call, result);
            LLVMInstructionEraseFromParent(t->call);
        }
    }
    return true;
}

const char *translate_container(Translation *result, LLVMContextRef context, const char *container, const char *entry,
                                const Invocation *invocation)
{
    enum { BITCODE_SIZE_WORD = 5, PROGRAM_HEADER_BYTES = 24, THREADS_WORD = 10 };
    const char *program = container_part(container, "DXIL");
    LLVMMemoryBufferRef bitcode = LLVMCreateMemoryBufferWithMemoryRange(
        program + PROGRAM_HEADER_BYTES, container_word(program, BITCODE_SIZE_WORD), "", false);
    Translator t = {.i8 = LLVMInt8TypeInContext(context),
                    .i64 = LLVMInt64TypeInContext(context),
                    .ptr = LLVMPointerTypeInContext(context, 0)};
    bool is_unreadable = LLVMParseBitcodeInContext2(context, bitcode, &t.module);
    LLVMDisposeMemoryBuffer(bitcode);
    if (is_unreadable)
        return "LLVM cannot read its bitcode";
    LLVMSetDataLayout(t.module, "");
    LLVMSetTarget(t.module, "");

    for (LLVMValueRef global = LLVMGetFirstGlobal(t.module); global; global = LLVMGetNextGlobal(global)) {
        if (!LLVMGetInitializer(global))
            LLVMSetInitializer(global, LLVMConstNull(LLVMGlobalGetValueType(global)));
        LLVMSetLinkage(global, LLVMInternalLinkage);
    }
    LLVMValueRef function = LLVMGetFirstFunction(t.module);
    while (LLVMIsDeclaration(function))
        function = LLVMGetNextFunction(function);
    LLVMSetValueName2(function, entry, strlen(entry));

    t.b = LLVMCreateBuilderInContext(context);
    t.invocation = LLVMConstIntToPtr(number(&t, (uintptr_t)invocation), t.ptr);
    bool is_known = translate_function(&t, function);
    LLVMDisposeBuilder(t.b);
    *result =
        (Translation){t.module, (int)container_word(container_part(container, "PSV0"), THREADS_WORD), t.has_barrier};
    return is_known ? NULL : "it has an operation that the executor lacks";
}
