/* Spells kernels for LLVM's NVPTX target, and compiles them to PTX. */
#include "backend/gpu/ptx_target.h"

#include "runtime/devices/cuda.h"

#include <assert.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

enum { GLOBAL_SPACE = 1, SHARED_SPACE = 3, SHARED_ALIGNMENT = 32, MOST_SHARE_OF_FACTOR = 8 };

/* Several times the groups that a large GPU runs at once. Starting more would cost more than looping. */
enum { MOST_GROUPS = 1 << 14, MOST_WORDS = 128 };

static const char TRIPLE[] = "nvptx64-nvidia-cuda", PROCESSOR[] = "sm_80", FEATURES[] = "+ptx70";

/* The driver optimises again, and unrolls loops. */
static const char PASSES[] = "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,loop(loop-deletion),"
                             "loop-mssa(licm),early-cse<memssa>,infer-alignment,simplifycfg)";

/* A kernel's parameters are not known until it is written, so it is written with stand-ins. */
typedef struct {
    LLVMValueRef address, last_byte;
    bool is_written;
} Buffer;

typedef struct {
    GpuTarget target;
    Arena *arena;
    Map compiled; /* PTX, by the bitcode that it came from */
    Vec(const char *) texts;

    Emitter *e;
    LLVMTargetMachineRef machine;
    Vec(Buffer) buffers;
    LLVMValueRef words[MOST_WORDS];
    int word_count;
} PtxTarget;

static Emitter *emitter(GpuTarget *t)
{
    return ((PtxTarget *)t)->e;
}

static void set_metadata(Emitter *e, LLVMValueRef instruction, const char *kind, LLVMMetadataRef *parts, int count)
{
    LLVMValueRef node = LLVMMetadataAsValue(e->context, LLVMMDNodeInContext2(e->context, parts, count));
    LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(e->context, kind, strlen(kind)), node);
}

static LLVMValueRef stand_in(Emitter *e, LLVMTypeRef type)
{
    return LLVMBuildFreeze(e->builder, LLVMGetPoison(type), "");
}

static LLVMTargetMachineRef new_machine(void)
{
    return LLVMCreateTargetMachine(LLVMGetTargetFromName("nvptx64"), TRIPLE, PROCESSOR, FEATURES,
                                   LLVMCodeGenLevelDefault, LLVMRelocDefault, LLVMCodeModelDefault);
}

static void begin(GpuTarget *t, Emitter *e, int word_count, Loc loc)
{
    (void)loc;
    PtxTarget *p = (PtxTarget *)t;
    e->context = LLVMContextCreate();
    e->module = LLVMModuleCreateWithNameInContext("", e->context);
    p->machine = new_machine();
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(p->machine);
    LLVMSetTarget(e->module, TRIPLE);
    LLVMSetModuleDataLayout(e->module, layout);
    LLVMDisposeTargetData(layout);
    e->function = LLVMAddFunction(e->module, "", LLVMFunctionType(LLVMVoidTypeInContext(e->context), NULL, 0, false));
    e->builder = LLVMCreateBuilderInContext(e->context);
    LLVMPositionBuilderAtEnd(e->builder, emit_block(e, ""));
    p->e = e;
    p->buffers.count = 0;
    p->word_count = word_count;
    for (int i = 0; i < word_count; i++)
        p->words[i] = stand_in(e, LLVMInt32TypeInContext(e->context));
}

static void locate(GpuTarget *t, Loc loc)
{
    (void)t;
    (void)loc;
}

/* ---- Threads ---- */

static LLVMValueRef read_id(Emitter *e, const char *name, int limit)
{
    LLVMValueRef id = emit_intrinsic(e, name, NULL, 0);
    LLVMMetadataRef range[] = {LLVMValueAsMetadata(llvm_i32(e, 0)), LLVMValueAsMetadata(llvm_i32(e, limit))};
    set_metadata(e, id, "range", range, 2);
    return id;
}

static LLVMValueRef group_id(GpuTarget *t)
{
    return read_id(emitter(t), "llvm.nvvm.read.ptx.sreg.ctaid.x", MOST_GROUPS);
}

static LLVMValueRef thread_id(GpuTarget *t)
{
    return read_id(emitter(t), "llvm.nvvm.read.ptx.sreg.tid.x", MOST_GROUP_THREADS);
}

static LLVMValueRef word(GpuTarget *t, int index)
{
    return ((PtxTarget *)t)->words[index];
}

/* As text, since the intrinsic has another name in each version of LLVM. */
static void barrier(GpuTarget *t)
{
    static const char text[] = "bar.sync 0;", clobbers[] = "~{memory}";
    Emitter *e = emitter(t);
    LLVMTypeRef type = LLVMFunctionType(e->void_type, NULL, 0, false);
    LLVMValueRef code =
        LLVMGetInlineAsm(type, text, strlen(text), clobbers, strlen(clobbers), true, false, LLVMInlineAsmDialectATT, 0);
    add_attribute(e, LLVMBuildCall2(e->builder, type, code, NULL, 0, ""), LLVMAttributeFunctionIndex, "convergent");
}

/* ---- Memory ---- */

static void add_buffer(GpuTarget *t, bool is_written)
{
    PtxTarget *p = (PtxTarget *)t;
    LLVMValueRef address = stand_in(p->e, LLVMPointerTypeInContext(p->e->context, GLOBAL_SPACE));
    LLVMValueRef last_byte = stand_in(p->e, LLVMInt64TypeInContext(p->e->context));
    vec_push(p->arena, &p->buffers, ((Buffer){address, last_byte, is_written}));
}

/* An access beyond a buffer goes to its start. The test folds away in a kernel that cannot stray. */
static LLVMValueRef address_of(GpuTarget *t, int index, LLVMValueRef offset)
{
    const Buffer *buffer = &((PtxTarget *)t)->buffers.at[index];
    Emitter *e = emitter(t);
    offset = LLVMBuildZExt(e->builder, offset, e->i64, "");
    LLVMValueRef is_within = LLVMBuildICmp(e->builder, LLVMIntULE, offset, buffer->last_byte, "");
    offset = LLVMBuildSelect(e->builder, is_within, offset, llvm_i64(e, 0), "");
    return LLVMBuildGEP2(e->builder, LLVMInt8TypeInContext(e->context), buffer->address, &offset, 1, "");
}

/* A subscript is wrong only after a failed check: its own, or that of an earlier kernel, whose integers it reads. */
static bool may_stray(const Kernel *kernel)
{
    for (int i = 0; i < kernel->buffers.count; i++) {
        const KernelBuffer *buffer = &kernel->buffers.at[i];
        if ((buffer->role == BUFFER_INPUT || buffer->role == BUFFER_UPDATED) && buffer->dtype != DT_BOOL &&
            !dtype_is_float(buffer->dtype))
            return true;
    }
    return kernel->checks.count > 0;
}

static LLVMValueRef load(GpuTarget *t, int buffer, LLVMValueRef offset, LLVMTypeRef type)
{
    LLVMValueRef value = LLVMBuildLoad2(emitter(t)->builder, type, address_of(t, buffer, offset), "");
    if (!((PtxTarget *)t)->buffers.at[buffer].is_written)
        set_metadata(emitter(t), value, "invariant.load", NULL, 0);
    return value;
}

static void store(GpuTarget *t, int buffer, LLVMValueRef offset, LLVMValueRef value)
{
    LLVMBuildStore(emitter(t)->builder, value, address_of(t, buffer, offset));
}

static LLVMValueRef compare_exchange(GpuTarget *t, int buffer, LLVMValueRef offset, LLVMValueRef expected,
                                     LLVMValueRef desired)
{
    LLVMBuilderRef b = emitter(t)->builder;
    LLVMAtomicOrdering order = LLVMAtomicOrderingMonotonic;
    LLVMValueRef pair = LLVMBuildAtomicCmpXchg(b, address_of(t, buffer, offset), expected, desired, order, order, 0);
    return LLVMBuildExtractValue(b, pair, 0, "");
}

static void atomic_add(GpuTarget *t, int buffer, LLVMValueRef offset, LLVMValueRef value)
{
    bool is_integer = LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMIntegerTypeKind;
    LLVMBuildAtomicRMW(emitter(t)->builder, is_integer ? LLVMAtomicRMWBinOpAdd : LLVMAtomicRMWBinOpFAdd,
                       address_of(t, buffer, offset), value, LLVMAtomicOrderingMonotonic, false);
}

static LLVMValueRef shared_array(GpuTarget *t, LLVMTypeRef element, int count)
{
    LLVMTypeRef type = LLVMArrayType2(element, count);
    LLVMValueRef array = LLVMAddGlobalInAddressSpace(emitter(t)->module, type, "shared", SHARED_SPACE);
    LLVMSetInitializer(array, LLVMGetUndef(type));
    LLVMSetLinkage(array, LLVMInternalLinkage);
    LLVMSetAlignment(array, SHARED_ALIGNMENT);
    return array;
}

/* ---- Arithmetic ---- */

static LLVMValueRef maths(GpuTarget *t, Opcode code, DType dtype, LLVMValueRef x)
{
    return ptx_maths(emitter(t), code, dtype, x);
}

static const char *layout_of(Square square)
{
    return square.is_row_major ? "row" : "col";
}

/* Gives the number of fields. */
static int take_apart(Emitter *e, LLVMValueRef aggregate, LLVMValueRef *fields)
{
    int count = (int)LLVMCountStructElementTypes(LLVMTypeOf(aggregate));
    for (int i = 0; i < count; i++)
        fields[i] = LLVMBuildExtractValue(e->builder, aggregate, i, "");
    return count;
}

static int load_factor(Emitter *e, char name, DType dtype, Square square, LLVMValueRef *share)
{
    const char *intrinsic = arena_printf(e->arena, "llvm.nvvm.wmma.m16n16k16.load.%c.%s.stride.%s", name,
                                         layout_of(square), dtype_name(dtype));
    return take_apart(e, emit_intrinsic(e, intrinsic, ARGS(square.start, llvm_i32(e, square.pitch))), share);
}

static void add_square_product(GpuTarget *t, DType dtype, Square left, Square right, LLVMValueRef *sums)
{
    Emitter *e = emitter(t);
    LLVMValueRef args[(2 * MOST_SHARE_OF_FACTOR) + SQUARE_SHARE];
    int count = load_factor(e, 'a', dtype, left, args);
    count += load_factor(e, 'b', dtype, right, args + count);
    memcpy(args + count, sums, SQUARE_SHARE * sizeof *sums);
    const char *intrinsic = arena_printf(e->arena, "llvm.nvvm.wmma.m16n16k16.mma.%s.%s.%s", layout_of(left),
                                         layout_of(right), dtype == DT_F16 ? "f32.f32" : "bf16");
    take_apart(e, emit_intrinsic(e, intrinsic, args, count + SQUARE_SHARE), sums);
}

static void store_square(GpuTarget *t, Square to, const LLVMValueRef *sums)
{
    Emitter *e = emitter(t);
    LLVMValueRef args[SQUARE_SHARE + 2] = {to.start, [SQUARE_SHARE + 1] = llvm_i32(e, to.pitch)};
    memcpy(args + 1, sums, SQUARE_SHARE * sizeof *sums);
    emit_intrinsic(e, arena_printf(e->arena, "llvm.nvvm.wmma.m16n16k16.store.d.%s.stride.f32", layout_of(to)), args,
                   SQUARE_SHARE + 2);
}

/* ---- Compiling ---- */

static void replace(LLVMValueRef stand_in, LLVMValueRef value)
{
    LLVMReplaceAllUsesWith(stand_in, value);
    LLVMInstructionEraseFromParent(stand_in);
}

/* Moves the code into a function that has the parameters. */
static void make_entry(PtxTarget *p, const Kernel *kernel, int threads)
{
    Emitter *e = p->e;
    int first_word = 2 * p->buffers.count, count = first_word + p->word_count;
    LLVMTypeRef *types = arena_array(p->arena, LLVMTypeRef, count);
    for (int i = 0; i < count; i++)
        types[i] = i >= first_word ? e->i32 : i % 2 ? e->i64 : LLVMPointerTypeInContext(e->context, GLOBAL_SPACE);
    LLVMValueRef draft = e->function;
    e->function = LLVMAddFunction(e->module, "", LLVMFunctionType(e->void_type, types, count, false));
    for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(draft));) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(e->function, block);
    }
    LLVMDeleteFunction(draft);

    for (int i = 0; i < p->buffers.count; i++) {
        LLVMValueRef address = LLVMGetParam(e->function, 2 * i);
        LLVMSetParamAlignment(address, RT_CUDA_ALIGNMENT);
        replace(p->buffers.at[i].address, address);
        replace(p->buffers.at[i].last_byte, may_stray(kernel) ? LLVMGetNextParam(address) : llvm_i64(e, -1));
    }
    for (int i = 0; i < p->word_count; i++)
        replace(p->words[i], LLVMGetParam(e->function, first_word + i));
    LLVMSetFunctionCallConv(e->function, LLVMPTXKernelCallConv);
    add_attribute(e, e->function, LLVMAttributeFunctionIndex, "convergent");
    LLVMAddTargetDependentFunctionAttr(e->function, "nvvm.reqntid", arena_printf(p->arena, "%d", threads));
}

static const char *compile(PtxTarget *p, int threads)
{
    Emitter *e = p->e;
    /* All the names of all kernels differ, so that they can be printed as one module. */
    const char *name = arena_printf(p->arena, RT_CUDA_KERNEL_NAME, p->texts.count);
    LLVMSetValueName2(e->function, name, strlen(name));
    for (LLVMValueRef global = LLVMGetFirstGlobal(e->module); global; global = LLVMGetNextGlobal(global)) {
        const char *own = arena_printf(p->arena, "%s_%s", name, LLVMGetValueName2(global, &(size_t){0}));
        LLVMSetValueName2(global, own, strlen(own));
    }

    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMMemoryBufferRef assembly = NULL;
    char *message;
    bool has_failed = LLVMRunPasses(e->module, PASSES, p->machine, options) ||
                      LLVMTargetMachineEmitToMemoryBuffer(p->machine, e->module, LLVMAssemblyFile, &message, &assembly);
    assert(!has_failed);
    (void)has_failed;
    const char *text = arena_printf(p->arena, RT_CUDA_HEADING "%.*s", p->texts.count, threads,
                                    (int)LLVMGetBufferSize(assembly), LLVMGetBufferStart(assembly));
    LLVMDisposeMemoryBuffer(assembly);
    LLVMDisposePassBuilderOptions(options);
    vec_push(p->arena, &p->texts, text);
    return text;
}

static void finish(GpuTarget *t, Kernel *kernel, int threads)
{
    PtxTarget *p = (PtxTarget *)t;
    LLVMDisposeBuilder(p->e->builder);
    if ((2 * p->buffers.count) + p->word_count > RT_CUDA_MOST_PARAMETERS)
        kernel->obstacle = "it uses more tensors than a kernel can be given";
    if (!kernel->obstacle) {
        make_entry(p, kernel, threads);
        LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(p->e->module);
        const char *key = LLVMGetBufferStart(bitcode),
                   *text = map_get_bytes(&p->compiled, key, LLVMGetBufferSize(bitcode));
        if (!text)
            map_put_bytes(&p->compiled, key, LLVMGetBufferSize(bitcode), text = compile(p, threads));
        LLVMDisposeMemoryBuffer(bitcode);
        kernel->code = (const uint8_t *)text;
        kernel->code_bytes = strlen(text) + 1;
    }
    LLVMContextDispose(p->e->context);
    LLVMDisposeTargetMachine(p->machine);
}

GpuTarget *ptx_target_new(Arena *arena)
{
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    PtxTarget *p = arena_new(arena, PtxTarget);
    *p = (PtxTarget){.arena = arena, .compiled.arena = arena};
    p->target = (GpuTarget){
        .most_words = MOST_WORDS,
        .most_groups = MOST_GROUPS,
        .doubles = DOUBLES_CERTAIN,
        .has_pointers = true,
        .is_exact = true,
        .begin = begin,
        .finish = finish,
        .locate = locate,
        .group_id = group_id,
        .thread_id = thread_id,
        .word = word,
        .add_buffer = add_buffer,
        .load = load,
        .store = store,
        .compare_exchange = compare_exchange,
        .atomic_add = atomic_add,
        .shared_array = shared_array,
        .barrier = barrier,
        .maths = maths,
        .add_square_product = add_square_product,
        .store_square = store_square,
    };
    return &p->target;
}

void ptx_target_print(const GpuTarget *target, FILE *out)
{
    static const char addresses[] = ".address_size 64\n"; /* ends the directives that open a module */
    const PtxTarget *p = (const PtxTarget *)target;
    fprintf(out, ".version 7.0\n.target %s\n%s", PROCESSOR, addresses);
    FOR_EACH (text, p->texts)
        fprintf(out, "\n%.*s%s", (int)strcspn(text, "\n"), text, strstr(text, addresses) + strlen(addresses));
}
