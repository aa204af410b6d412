/* Each launch is a call of the runtime, with a constant description of its kernel. A tensor on the device is an object
 * like any other, so its counts and views need no code here: the address of its elements is never read, and only says
 * where a view starts. */
#include "backend/llvm/launch.h"

#include "backend/llvm/ops.h"
#include "ir/launch.h"
#include "passes/uses.h"
#include "runtime/stats.h"

#include <assert.h>
#include <string.h>

typedef struct {
    Emitter *e;
    const Kernel *kernel;
    Vec(LLVMValueRef) numbers; /* the words, and then the other sizes that are not constants */
} Launch;

/* ---- Numbers ---- */

/* The stored form of a scalar, or of the one that an array repeats. */
static LLVMValueRef scalar_bits(Emitter *e, const Value *input)
{
    DType dtype = input->type->dtype;
    Item item = item_of(e, input);
    LLVMValueRef x = type_is_array(input->type) ? emit_load(e, dtype, 1, item.tensor.data, NULL) : item.value;
    if (dtype == DT_F32 || dtype == DT_F64)
        x = LLVMBuildBitCast(e->builder, x, dtype == DT_F32 ? e->i32 : e->i64, "");
    return LLVMBuildZExtOrBitCast(e->builder, x, e->i64, "");
}

static LLVMValueRef evaluate(const Launch *launch, Quantity q)
{
    Emitter *e = launch->e;
    if (q.kind == QUANTITY_NUMBER)
        return llvm_i64(e, q.number);
    if (q.kind == QUANTITY_FIRST_CHECK)
        return llvm_i64(e, e->program->checks.count);

    const Value *input = launch->kernel->inputs.at[q.input];
    Item item = item_of(e, input);
    switch (q.kind) {
    case QUANTITY_SIZE: return item.tensor.sizes[q.axis];
    case QUANTITY_STRIDE: return item.tensor.strides[q.axis];
    case QUANTITY_OFFSET: {
        LLVMTypeRef element = LLVMIntTypeInContext(e->context, 8 * dtype_bytes(input->type->dtype));
        return item.is_whole
                   ? llvm_i64(e, 0)
                   : LLVMBuildPtrDiff2(e->builder, element, item.tensor.data, emit_object_data(e, item.value), "");
    }
    case QUANTITY_HIGH_BITS: return LLVMBuildLShr(e->builder, scalar_bits(e, input), llvm_i64(e, 32), "");
    default: return scalar_bits(e, input);
    }
}

/* A size stays whole, so that the runtime can refuse one that does not fit. */
static void add_word(Launch *launch, Quantity q)
{
    Emitter *e = launch->e;
    LLVMValueRef word = evaluate(launch, q);
    if (q.kind != QUANTITY_SIZE)
        word = LLVMBuildAnd(e->builder, word, llvm_i64(e, UINT32_MAX), "");
    vec_push(e->arena, &launch->numbers, word);
}

static int64_t index_of_number(Launch *launch, LLVMValueRef number)
{
    for (int i = 0; i < launch->numbers.count; i++)
        if (launch->numbers.at[i] == number)
            return i;
    vec_push(launch->e->arena, &launch->numbers, number);
    return launch->numbers.count - 1;
}

/* ---- The description ---- */

static RtExtent describe_extent(Launch *launch, const Extent *extent)
{
    RtExtent described = {.rank = extent->rank};
    for (int axis = 0; axis < extent->rank; axis++) {
        LLVMValueRef size = evaluate(launch, extent->sizes[axis]);
        if (!llvm_is_known(size, &described.sizes[axis])) {
            described.sizes[axis] = index_of_number(launch, size);
            described.given |= 1U << axis;
        }
    }
    return described;
}

/* With a zero after them, for code that is text. */
static LLVMValueRef constant_bytes(Emitter *e, const void *bytes, size_t count)
{
    LLVMValueRef global = emit_constant_data(e, LLVMConstStringInContext2(e->context, bytes, count, false));
    LLVMSetAlignment(global, sizeof(int64_t));
    return global;
}

/* The first unit that launches some code defines it for all. */
static LLVMValueRef shared_code(Emitter *e, const Kernel *kernel)
{
    Program *program = e->program;
    const char *name = map_get_bytes(&program->device_code, kernel->code, kernel->code_bytes);
    if (name) {
        LLVMValueRef global = LLVMGetNamedGlobal(e->module, name);
        return global ? global : LLVMAddGlobal(e->module, e->i8, name);
    }
    name = arena_printf(e->arena, "tl.device.code.%d", program->device_code.count);
    map_put_bytes(&program->device_code, kernel->code, kernel->code_bytes, name);
    LLVMValueRef global = constant_bytes(e, kernel->code, kernel->code_bytes);
    LLVMSetValueName2(global, name, strlen(name));
    LLVMSetLinkage(global, program->options->format == CODE_OBJECTS ? LLVMExternalLinkage : LLVMInternalLinkage);
    return global;
}

/* An RtLaunchPlan. */
static LLVMValueRef describe_kernel(Launch *launch)
{
    Emitter *e = launch->e;
    const Kernel *kernel = launch->kernel;
    RtBufferPlan *buffers = arena_array(e->arena, RtBufferPlan, kernel->buffers.count);
    RtGridFactor *grid = arena_array(e->arena, RtGridFactor, kernel->grid.count);

    for (int i = 0; i < kernel->buffers.count; i++) {
        const KernelBuffer *buffer = &kernel->buffers.at[i];
        buffers[i] = (RtBufferPlan){buffer->role, buffer->copies, dtype_bytes(buffer->dtype),
                                    describe_extent(launch, &buffer->extent)};
    }
    for (int i = 0; i < kernel->grid.count; i++)
        grid[i] = (RtGridFactor){describe_extent(launch, &kernel->grid.at[i].extent), kernel->grid.at[i].per_group};

    LLVMValueRef fields[] = {
        shared_code(e, kernel),
        constant_bytes(e, buffers, kernel->buffers.count * sizeof *buffers),
        constant_bytes(e, grid, kernel->grid.count * sizeof *grid),
        llvm_i64(e, (int64_t)kernel->code_bytes),
        llvm_i64(e, kernel->buffers.count),
        llvm_i64(e, kernel->grid.count),
        llvm_i64(e, kernel->words.count),
        llvm_i64(e, kernel->direct_words),
        llvm_i64(e, kernel->most_groups),
    };
    static_assert(sizeof(RtLaunchPlan) == sizeof fields, "each field is eight bytes");
    return emit_constant_data(e, LLVMConstStructInContext(e->context, fields, sizeof fields / sizeof *fields, false));
}

/* ---- Launches ---- */

/* Whether the elements that it reads decide how long a kernel runs. After a failed check, those may be anything. */
static bool may_run_on(const Op *op)
{
    if (op->regions[0])
        FOR_EACH_NESTED_OP (inner, op->regions[0])
            if (op_repeats(inner) && (block_defines(op->regions[0], inner->operands.at[0]) ||
                                      (inner->code == OP_LOOP && !loop_is_counted(inner))))
                return true;
    return false;
}

static LLVMValueRef object_slot(Emitter *e, LLVMValueRef objects, int buffer)
{
    return emit_byte_offset(e, objects, buffer * (int64_t)sizeof(RtObject *));
}

/* The item of a scalar is the object that holds it, which the `tensor` op that follows takes over. */
static void bind_result(const Launch *launch, const KernelBuffer *buffer, LLVMValueRef slot)
{
    Emitter *e = launch->e;
    const Value *result = e->op->results.at[buffer->index];
    LLVMValueRef sizes[MAX_RANK];
    for (int axis = 0; axis < buffer->extent.rank; axis++)
        sizes[axis] = evaluate(launch, buffer->extent.sizes[axis]);
    bind_item(e, result, object_item(e, result->type, LLVMBuildLoad2(e->builder, e->ptr, slot, ""), sizes));
}

static void call_runtime(Launch *launch)
{
    Emitter *e = launch->e;
    const Kernel *kernel = launch->kernel;
    for (int i = 0; i < kernel->words.count; i++)
        add_word(launch, kernel->words.at[i]);
    LLVMValueRef description = describe_kernel(launch);

    int count = launch->numbers.count;
    emit_scratch(e, (count + kernel->buffers.count) * (int64_t)sizeof(int64_t));
    LLVMValueRef numbers = emit_i64_array(e, launch->numbers.at, count);
    LLVMValueRef objects = emit_offset(e, DT_I64, numbers, llvm_i64(e, count));
    for (int i = 0; i < kernel->buffers.count; i++) {
        const KernelBuffer *buffer = &kernel->buffers.at[i];
        if (buffer->role == BUFFER_INPUT || buffer->role == BUFFER_UPDATED)
            LLVMBuildStore(e->builder, value_of(e, kernel->inputs.at[buffer->index]), object_slot(e, objects, i));
    }
    emit_runtime_call(e, "rt_launch", e->void_type, ARGS(emit_site(e), description, numbers, objects));
    for (int i = 0; i < kernel->buffers.count; i++)
        if (kernel->buffers.at[i].role == BUFFER_RESULT)
            bind_result(launch, &kernel->buffers.at[i], object_slot(e, objects, i));
}

static void emit_launch(Emitter *e, const Op *op)
{
    Program *program = e->program;
    Accelerator *accelerator = program->options->accelerator;
    const Kernel *kernel = accelerator->compile(accelerator, op);
    if (!kernel->code) { /* an error, after which any stand-in will do */
        for (int k = 0; k < op->results.count; k++)
            bind_item(e, op->results.at[k], item_of(e, const_none(program->module, op->results.at[k]->type)));
        return;
    }
    if (may_run_on(op))
        emit_runtime_call(e, "rt_device_check", e->void_type, ARGS(emit_site(e)));
    call_runtime(&(Launch){e, kernel, {0}});
    if (op_has(op, UPDATES))
        bind_item(e, op->results.at[0], item_of(e, op->operands.at[0]));

    for (int i = 0; i < kernel->checks.count; i++) {
        KernelCheck check = kernel->checks.at[i];
        vec_push(e->arena, &program->checks, ((KernelCheck){check.loc.line ? check.loc : op->loc, check.message}));
    }
}

/* A `retain` or `unique`, which launches a copy unless the object will do as it is. */
static void keep_or_copy(Emitter *e, const Op *op, LLVMValueRef keeps)
{
    const Value *result = op->results.at[0];
    Item item = item_of(e, op->operands.at[0]);
    LLVMValueRef object = emit_variable(e, e->ptr);

    Conditional choice = emit_if(e, keeps);
    if (op->code == OP_RETAIN)
        emit_object_retain(e, &item);
    LLVMBuildStore(e->builder, item.value, object);
    emit_else(e, &choice);
    emit_launch(e, op);
    LLVMBuildStore(e->builder, value_of(e, result), object);
    if (op->code == OP_UNIQUE)
        emit_object_release(e, &item);
    emit_end_if(e, &choice);
    bind_item(e, result,
              object_item(e, result->type, LLVMBuildLoad2(e->builder, e->ptr, object, ""), item.tensor.sizes));
}

static void emit_launch_if_needed(Emitter *e, const Op *op)
{
    const Value *operand = op->operands.at[0];
    Item item = item_of(e, operand);
    if (op->code == OP_UNIQUE) {
        LLVMValueRef is_none = LLVMBuildIsNull(e->builder, item.value, "");
        keep_or_copy(e, op, LLVMBuildOr(e->builder, is_none, emit_is_unshared(e, item.value), ""));
    } else if (op->code == OP_RETAIN && item.is_whole) {
        emit_retain(e, op);
    } else if (op->code == OP_RETAIN && item.tensor.dense && !value_op(operand, OP_EXTRACT)) {
        keep_or_copy(e, op, emit_is_whole_object(e, &item));
    } else {
        emit_launch(e, op);
    }
}

/* ---- Other ops ---- */

static void emit_recv(Emitter *e, const Op *recv)
{
    const Op *send = recv->prev;
    while (send->code != OP_SEND || send->ints.at[0] != recv->ints.at[0])
        send = send->prev;
    Item sent = item_of(e, send->operands.at[0]);
    LLVMValueRef copy = emit_runtime_call(e, "rt_transfer", e->ptr, ARGS(emit_site(e), sent.value));
    bind_item(e, recv->results.at[0], object_item(e, recv->results.at[0]->type, copy, sent.tensor.sizes));
}

static void emit_remote_empty(Emitter *e, const Op *op)
{
    const Type *type = op->results.at[0]->type;
    LLVMValueRef sizes[MAX_RANK];
    for (int axis = 0; axis < type->rank; axis++)
        sizes[axis] = value_of(e, op->operands.at[axis]);
    LLVMValueRef args[] = {emit_site(e), llvm_i64(e, dtype_bytes(type->dtype)), llvm_i32(e, type->rank),
                           emit_i64_array(e, sizes, type->rank)};
    bind_item(e, op->results.at[0],
              object_item(e, type, emit_runtime_call(e, "rt_remote_new", e->ptr, args, 4), sizes));
}

static void emit_unbox(Emitter *e, const Op *op)
{
    Item box = item_of(e, op->operands.at[0]);
    box.tensor.rank = 0;
    bind_item(e, op->results.at[0], box);
}

static bool is_visible(const Op *op)
{
    bool is_own = op_has(op, IS_SERVICE) || (op->callee && op->callee->is_extern);
    return is_own && op_effects(op) & FX_VISIBLE;
}

bool emit_device_op(Emitter *e, const Op *op)
{
    if (!e->program->options->accelerator)
        return false;
    if (is_visible(op))
        emit_runtime_call(e, op->code == OP_CLOCK ? "rt_device_wait" : "rt_device_check", e->void_type,
                          ARGS(emit_site(e)));

    if (op_is_launch(op))
        (op->operands.count ? emit_launch_if_needed : emit_launch)(e, op);
    else if (op_is_box(op))
        bind_item(e, op->results.at[0], object_item(e, op->results.at[0]->type, value_of(e, op->operands.at[0]), NULL));
    else if (op->code == OP_UNBOX)
        emit_unbox(e, op);
    else if (op->code == OP_RECV)
        emit_recv(e, op);
    else if (op->code == OP_EMPTY && op->results.at[0]->device != HOST)
        emit_remote_empty(e, op);
    else
        return op->code == OP_SEND;
    return true;
}

/* ---- The run ---- */

static LLVMValueRef program_site(Emitter *e)
{
    const Func *main = e->program->module->main;
    return main ? emit_constant_data(e, llvm_site(e, main->loc)) : LLVMConstNull(e->ptr);
}

void emit_device_begin(Emitter *e)
{
    const Program *program = e->program;
    if (!program->options->accelerator)
        return;
    LLVMValueRef *checks = arena_array(e->arena, LLVMValueRef, program->checks.count);
    for (int i = 0; i < program->checks.count; i++) {
        KernelCheck check = program->checks.at[i];
        checks[i] =
            LLVMConstStructInContext(e->context, ARGS(llvm_site(e, check.loc), emit_c_string(e, check.message)), false);
    }
    LLVMValueRef table =
        emit_constant_data(e, LLVMConstStructInContext(e->context, checks, program->checks.count, false));
    LLVMValueRef open =
        declare_function(e, program->options->accelerator->opener, LLVMFunctionType(e->ptr, &e->ptr, 1, false));
    emit_runtime_call(e, "rt_device_begin", e->void_type, ARGS(program_site(e), open, table));
    emit_runtime_call(e, "rt_stat_add", e->void_type,
                      ARGS(llvm_i32(e, RT_STAT_KERNELS), llvm_i64(e, program->device_code.count)));
}

void emit_device_finish(Emitter *e)
{
    if (e->program->options->accelerator)
        emit_runtime_call(e, "rt_device_wait", e->void_type, ARGS(program_site(e)));
}
