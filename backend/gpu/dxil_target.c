/* Spells kernels in DXIL. */
#include "backend/gpu/dxil_target.h"

#include "backend/dxil/builder.h"

enum { MOST_GROUPS = 65535 };

typedef struct {
    GpuTarget target;
    Arena *arena;
    Diagnostics *diags;
    DxilOptions options;
    Map containers; /* by their bytes */

    DxilBuilder b;
    Vec(DxilBuffer) buffers;
} DxilTarget;

static DxilBuilder *builder(GpuTarget *t)
{
    return &((DxilTarget *)t)->b;
}

static LLVMTypeRef word_type(GpuTarget *t)
{
    return LLVMInt32TypeInContext(builder(t)->context);
}

static void begin(GpuTarget *t, Emitter *e, int word_count, Loc loc)
{
    DxilTarget *d = (DxilTarget *)t;
    d->buffers.count = 0;
    /* Only the buffers of a table are bounds-checked. */
    d->options.bindings = (DxilBindings){.constant_count = word_count, .has_table = true};
    dxil_begin(&d->b, LLVMContextCreate(), &d->options, KERNEL_ENTRY, loc, (const int[]){GROUP_THREADS, 1, 1});
    e->context = d->b.context;
    e->module = d->b.module;
    e->function = d->b.entry;
    e->builder = d->b.llvm;
}

static void finish(GpuTarget *t, Kernel *kernel, int threads)
{
    DxilTarget *d = (DxilTarget *)t;
    LLVMAddTargetDependentFunctionAttr(d->b.entry, "hlsl.numthreads", arena_printf(d->arena, "%d,1,1", threads));
    LLVMModuleRef module = dxil_end(&d->b);
    DxilContainer container = {0};
    if (!kernel->obstacle)
        container = dxil_compile(d->arena, d->diags, module, KERNEL_ENTRY, &d->options);
    LLVMContextDispose(d->b.context);
    if (!container.bytes)
        return;
    if (!map_get_bytes(&d->containers, container.bytes, container.length))
        map_put_bytes(&d->containers, container.bytes, container.length, container.bytes);
    kernel->code = map_get_bytes(&d->containers, container.bytes, container.length);
    kernel->code_bytes = container.length;
}

static void locate(GpuTarget *t, Loc loc)
{
    dxil_set_loc(builder(t), loc);
}

static LLVMValueRef group_id(GpuTarget *t)
{
    return DXIL_CALL(builder(t)->llvm, DXIL_GROUP_ID, word_type(t), LLVMConstNull(word_type(t)));
}

static LLVMValueRef thread_id(GpuTarget *t)
{
    return DXIL_CALL(builder(t)->llvm, DXIL_THREAD_ID_IN_GROUP, word_type(t), LLVMConstNull(word_type(t)));
}

static LLVMValueRef word(GpuTarget *t, int index)
{
    return dxil_root_constant(builder(t), index);
}

static void add_buffer(GpuTarget *t, bool is_written)
{
    DxilTarget *d = (DxilTarget *)t;
    vec_push(d->arena, &d->buffers, ((DxilBuffer){is_written ? DXIL_UAV : DXIL_SRV, 0, (uint32_t)d->buffers.count}));
    d->options.bindings.buffers = d->buffers.at;
    d->options.bindings.buffer_count = d->buffers.count;
}

static LLVMValueRef load(GpuTarget *t, int buffer, LLVMValueRef offset, LLVMTypeRef type)
{
    return dxil_load(builder(t), type, dxil_buffer_handle(builder(t), buffer), offset);
}

static void store(GpuTarget *t, int buffer, LLVMValueRef offset, LLVMValueRef value)
{
    dxil_store(builder(t), value, dxil_buffer_handle(builder(t), buffer), offset);
}

static LLVMValueRef compare_exchange(GpuTarget *t, int buffer, LLVMValueRef offset, LLVMValueRef expected,
                                     LLVMValueRef desired)
{
    LLVMValueRef handle = dxil_buffer_handle(builder(t), buffer);
    return DXIL_CALL(builder(t)->llvm, DXIL_COMPARE_EXCHANGE, word_type(t), handle, offset, expected, desired);
}

static LLVMValueRef shared_array(GpuTarget *t, LLVMTypeRef element, int count)
{
    return dxil_groupshared(builder(t), element, (unsigned)count, "shared");
}

static void barrier(GpuTarget *t)
{
    LLVMValueRef mode = llvm_int(word_type(t), DXIL_SYNC | DXIL_FENCE_GROUP | DXIL_FENCE_GROUPSHARED);
    DXIL_CALL(builder(t)->llvm, DXIL_BARRIER, NULL, mode);
}

static DxilOp maths_op(Opcode code)
{
    switch (code) {
    case OP_FLOOR: return DXIL_FLOOR;
    case OP_CEIL: return DXIL_CEIL;
    case OP_ROUND: return DXIL_ROUND_EVEN;
    case OP_SQRT: return DXIL_SQRT;
    case OP_SIN: return DXIL_SIN;
    case OP_COS: return DXIL_COS;
    case OP_TAN: return DXIL_TAN;
    case OP_ASIN: return DXIL_ASIN;
    case OP_ACOS: return DXIL_ACOS;
    case OP_ATAN: return DXIL_ATAN;
    case OP_SINH: return DXIL_SINH;
    case OP_COSH: return DXIL_COSH;
    default: return DXIL_NO_OP;
    }
}

static LLVMValueRef maths(GpuTarget *t, Opcode code, DType dtype, LLVMValueRef x)
{
    DxilOp op = maths_op(code);
    return op == DXIL_NO_OP || dtype != DT_F32 ? NULL : DXIL_CALL(builder(t)->llvm, op, LLVMTypeOf(x), x);
}

GpuTarget *dxil_target_new(Arena *arena, Diagnostics *diags, const DxilOptions *options, Doubles doubles)
{
    DxilTarget *d = arena_new(arena, DxilTarget);
    *d = (DxilTarget){.arena = arena, .diags = diags, .options = *options, .containers.arena = arena};
    d->options.optimise = d->options.legalise = true;
    d->target = (GpuTarget){
        .most_words = DXIL_MAX_ROOT_WORDS - 1,
        .most_groups = MOST_GROUPS,
        .doubles = doubles,
        .has_16bit_access = options->native_16bit,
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
        .shared_array = shared_array,
        .barrier = barrier,
        .maths = maths,
    };
    return &d->target;
}
