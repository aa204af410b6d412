/* A kernel's boundary: the words and buffers by which its inputs arrive, and the values in scope. */
#include "backend/gpu/writer.h"
#include "ir/devices.h"
#include "ir/ownership.h"
#include "passes/gpu/nests.h"

enum { WORD_BUFFER = 0 }; /* if there is one, it is the first */

void note_obstacle(Writer *w, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (!w->kernel->obstacle)
        w->kernel->obstacle = arena_vprintf(w->e.arena, format, args);
    va_end(args);
}

int add_buffer(Writer *w, KernelBuffer buffer)
{
    w->target->add_buffer(w->target, buffer_is_written(buffer.role));
    vec_push(w->e.arena, &w->kernel->buffers, buffer);
    return w->kernel->buffers.count - 1;
}

Extent extent_of(Writer *w, int rank, const LLVMValueRef *sizes)
{
    Extent extent = {.rank = rank};
    for (int axis = 0; axis < rank; axis++) {
        const Quantity *quantity = map_get(&w->quantities, sizes[axis]);
        if (quantity)
            extent.sizes[axis] = *quantity;
        else if (!llvm_is_known(sizes[axis], &extent.sizes[axis].number))
            note_obstacle(w, "it needs a tensor whose size is not known before it starts");
    }
    return extent;
}

/* ---- Values ---- */

View view_of(Writer *w, const Value *value)
{
    const View *bound = map_get(&w->views, value);
    if (bound)
        return *bound;

    /* A constant, or the result of an op that was refused. */
    const Type *type = value->type;
    View view = shape_of(type->dtype, 0, NULL);
    view.scalar = gpu_constant(w, type->dtype, value_is_constant(value) && !type->rank ? value->constant : (Scalar){0});
    for (int axis = 0; axis < type->rank; axis++)
        add_axis(&view, llvm_i64(&w->e, type->sizes[axis] == UNKNOWN_SIZE ? 0 : type->sizes[axis]), NULL);
    return view;
}

LLVMValueRef register_of(Writer *w, const Value *value)
{
    return view_of(w, value).scalar;
}

void bind_view(Writer *w, const Value *value, View view)
{
    View *bound = arena_new(w->views.arena, View);
    *bound = view;
    for (int axis = 0; axis < view.rank; axis++)
        if (value->type->sizes[axis] != UNKNOWN_SIZE)
            bound->sizes[axis] = llvm_i64(&w->e, value->type->sizes[axis]);
    map_put(&w->views, value, bound);
}

void bind_scalar(Writer *w, const Value *value, LLVMValueRef scalar)
{
    bind_view(w, value, (View){.dtype = value->type->dtype, .buffer = NO_BUFFER, .scalar = scalar});
}

/* ---- Inputs ---- */

static bool has_buffer(const Kernel *kernel, int input, const bool *in_memory)
{
    return view_base(kernel->inputs.at[input])->type->rank > 0 || (in_memory && in_memory[input]);
}

static void list_words(Arena *arena, Kernel *kernel, int input, const bool *in_memory)
{
    const Value *value = kernel->inputs.at[input];
    const Type *type = value->type;
    bool in_buffer = has_buffer(kernel, input, in_memory), is_strided = view_base((Value *)value)->type->rank > 0;
    if (!in_buffer)
        vec_push(arena, &kernel->words, ((Quantity){.kind = QUANTITY_SCALAR, .input = input}));
    if (!in_buffer && dtype_bytes(type->dtype) == 8)
        vec_push(arena, &kernel->words, ((Quantity){.kind = QUANTITY_HIGH_BITS, .input = input}));
    if (is_strided && !value_is_owned(value))
        vec_push(arena, &kernel->words, ((Quantity){.kind = QUANTITY_OFFSET, .input = input}));
    for (int axis = 0; axis < type->rank; axis++)
        if (type->sizes[axis] == UNKNOWN_SIZE)
            vec_push(arena, &kernel->words, ((Quantity){.kind = QUANTITY_SIZE, .input = input, .axis = axis}));
    for (int axis = 0; is_strided && !value_is_contiguous(value) && axis < type->rank; axis++)
        vec_push(arena, &kernel->words, ((Quantity){.kind = QUANTITY_STRIDE, .input = input, .axis = axis}));
}

static LLVMValueRef read_word(Writer *w, int index)
{
    GpuTarget *t = w->target;
    return w->kernel->direct_words ? t->word(t, index) : t->load(t, WORD_BUFFER, llvm_i32(&w->e, 4 * index), w->e.i32);
}

static LLVMValueRef wide_word(Writer *w, int index)
{
    return LLVMBuildZExt(w->e.builder, read_word(w, index), w->e.i64, "");
}

static LLVMValueRef read_scalar(Writer *w, DType dtype, int word)
{
    LLVMBuilderRef b = w->e.builder;
    if (dtype_bytes(dtype) < 8)
        return from_bits(w, dtype, read_word(w, word));
    LLVMValueRef high = LLVMBuildShl(b, wide_word(w, word + 1), llvm_i64(&w->e, 32), "");
    return LLVMBuildBitCast(b, LLVMBuildOr(b, wide_word(w, word), high, ""), register_type(w, dtype), "");
}

static void bind_input(Writer *w, const Op *op, int input, const bool *in_memory)
{
    const Kernel *kernel = w->kernel;
    const Value *value = kernel->inputs.at[input];
    const Type *type = value->type;
    View view = shape_of(type->dtype, 0, NULL), given = view;
    for (int axis = 0; axis < type->rank; axis++)
        add_axis(&view, llvm_i64(&w->e, type->sizes[axis]), NULL);

    for (int i = 0; i < kernel->words.count; i++) {
        const Quantity *word = &kernel->words.at[i];
        if (word->input != input || word->kind == QUANTITY_HIGH_BITS)
            continue;
        LLVMValueRef number = word->kind == QUANTITY_SCALAR ? read_scalar(w, type->dtype, i) : wide_word(w, i);
        map_put(&w->quantities, number, word);
        switch (word->kind) {
        case QUANTITY_SCALAR: view.scalar = number; break;
        case QUANTITY_OFFSET: given.offset = number; break;
        case QUANTITY_SIZE: view.sizes[word->axis] = number; break;
        default: given.strides[word->axis] = number;
        }
    }
    if (has_buffer(kernel, input, in_memory)) {
        BufferRole role = op_has(op, UPDATES) && value == op->operands.at[0] ? BUFFER_UPDATED : BUFFER_INPUT;
        view = laid_out(w, view, add_buffer(w, (KernelBuffer){.role = role, .index = input, .dtype = type->dtype}));
        view.offset = given.offset ? given.offset : view.offset;
        for (int axis = 0; axis < type->rank && given.strides[axis]; axis++)
            view.strides[axis] = given.strides[axis];
    }
    if (view.buffer != NO_BUFFER && (type->rank == 0 || view_base((Value *)value)->type->rank == 0)) {
        view.scalar = load_element(w, view);
        view.buffer = NO_BUFFER;
    }
    bind_view(w, value, view);
}

/* ---- The kernel ---- */

Destination destination_of(Writer *w, const Value *result, View shape)
{
    const Destination *given = map_get(&w->destinations, result);
    Destination destination = given ? *given : replacing(new_temporary(w, shape));
    bind_view(w, result, destination.view);
    return destination;
}

static View result_shape(Writer *w, const Op *op, int index)
{
    const Type *type = op->results.at[index]->type;
    if (op->code == OP_MAP)
        return map_result_shape(w, op, index);
    if (op->code == OP_CONTRACT)
        return contract_result_shape(w, op);
    if (op->code == OP_RETAIN || op->code == OP_UNIQUE || op->code == OP_LOOP)
        return view_of(w, op->operands.at[index]);
    View shape = shape_of(type->dtype, 0, NULL);
    for (int axis = 0; axis < type->rank; axis++)
        add_axis(&shape, llvm_i64(&w->e, type->sizes[axis]), NULL);
    return shape;
}

static void add_result(Writer *w, const Op *op, int index)
{
    View shape = result_shape(w, op, index);
    KernelBuffer buffer = {BUFFER_RESULT, index, 0, shape.dtype, extent_of(w, shape.rank, shape.sizes)};
    Destination *destination = arena_new(w->views.arena, Destination);
    *destination = replacing(laid_out(w, shape, add_buffer(w, buffer)));
    map_put(&w->destinations, op->results.at[index], destination);
}

/* A fold that `split-folds` has left outermost is short. */
static bool spreads_over_grid(const Op *op)
{
    if (op->code == OP_MAP)
        return map_stack_count(op) == op->results.count;
    return op->code == OP_CONTRACT || op->code == OP_RETAIN || op->code == OP_UNIQUE || op_has(op, UPDATES);
}

static void write_root(Writer *w, const Op *op)
{
    for (int i = 0; i < op->results.count && !op_has(op, UPDATES); i++)
        add_result(w, op, i);
    if (spreads_over_grid(op)) {
        write_op(w, op);
        return;
    }
    View once = {0};
    bool is_shared = op->regions[0] && (is_long_sweep(op) || is_row_work(op->regions[0]));
    Sweep sweep = is_shared ? begin_group_sweep(w, &once) : begin_sweep(w, &once);
    write_op(w, op);
    for (int i = 0; i < op->results.count; i++) {
        const Destination *to = map_get(&w->destinations, op->results.at[i]);
        if (view_of(w, op->results.at[i]).buffer != to->view.buffer)
            copy_to(w, *to, view_of(w, op->results.at[i]));
    }
    end_sweep(w, &sweep);
}

static void begin_kernel(Writer *w, const Op *op)
{
    Emitter *e = &w->e;
    w->target->begin(w->target, e, w->kernel->direct_words, op->loc);
    Extent words = {1, {{.number = w->kernel->words.count}}};
    if (w->kernel->direct_words < w->kernel->words.count)
        add_buffer(w, (KernelBuffer){.role = BUFFER_WORDS, .dtype = DT_I32, .extent = words});
    e->void_type = LLVMVoidTypeInContext(e->context);
    e->i1 = LLVMInt1TypeInContext(e->context);
    e->i32 = LLVMInt32TypeInContext(e->context);
    e->i64 = LLVMInt64TypeInContext(e->context);
    e->f32 = LLVMFloatTypeInContext(e->context);
    e->f64 = LLVMDoubleTypeInContext(e->context);

    LLVMBasicBlockRef start = emit_block(e, "start");
    LLVMBuildBr(e->builder, start);
    LLVMPositionBuilderAtEnd(e->builder, start);
    w->group = LLVMBuildZExt(e->builder, w->target->group_id(w->target), e->i64, "");
    w->thread = LLVMBuildZExt(e->builder, w->target->thread_id(w->target), e->i64, "");
    /* A stand-in until the scratch memory is known. */
    w->group_limit = LLVMBuildFreeze(e->builder, w->group, "");
}

static const char TRIAL[] = "it is only a trial";

static Kernel *write_kernel(Arena *arena, GpuTarget *target, const Op *op, const bool *in_memory, bool is_trial)
{
    Target scalar_machine = {.arch = ARCH_OTHER, .has_fma = target->is_exact};
    Kernel *kernel = arena_new(arena, Kernel);
    *kernel = (Kernel){.inputs = kernel_inputs(arena, op), .most_groups = target->most_groups};
    for (int i = 0; i < kernel->inputs.count; i++) {
        if (kernel->inputs.at[i]->type->kind != TYPE_TENSOR)
            kernel->obstacle = USES_HOST_DATA;
        list_words(arena, kernel, i, in_memory);
    }
    int check_word = kernel->words.count;
    if (op_effects(op) & MAY_FAIL)
        vec_push(arena, &kernel->words, ((Quantity){.kind = QUANTITY_FIRST_CHECK, .input = -1}));
    kernel->direct_words = kernel->words.count <= target->most_words ? kernel->words.count : 0;
    if (kernel->obstacle)
        return kernel;

    Arena scratch = {0};
    Writer w = {.target = target, .kernel = kernel, .status = NO_BUFFER, .threads = GROUP_THREADS};
    w.e = (Emitter){.target = &scalar_machine, .arena = arena, .optimise = true, .check = gpu_check, .libm = gpu_libm};
    w.views = w.destinations = w.quantities = (Map){.arena = &scratch};
    begin_kernel(&w, op);
    w.first_check = check_word < kernel->words.count ? read_word(&w, check_word) : NULL;
    for (int i = 0; i < kernel->inputs.count; i++)
        bind_input(&w, op, i, in_memory);
    write_root(&w, op);
    LLVMBuildRetVoid(w.e.builder);
    LLVMReplaceAllUsesWith(w.group_limit, llvm_i64(&w.e, kernel->most_groups));
    LLVMInstructionEraseFromParent(w.group_limit);
    if (is_trial && !kernel->obstacle)
        kernel->obstacle = TRIAL;
    target->finish(target, kernel, w.threads);
    arena_free(&scratch);
    return kernel;
}

Kernel *gpu_compile(Arena *arena, GpuTarget *target, const Op *op, const bool *in_memory)
{
    return write_kernel(arena, target, op, in_memory, false);
}

const char *gpu_obstacle(Arena *arena, GpuTarget *target, const Op *op)
{
    const char *obstacle = write_kernel(arena, target, op, NULL, true)->obstacle;
    return obstacle == TRIAL ? NULL : obstacle;
}
