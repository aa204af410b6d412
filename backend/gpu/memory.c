/* Elements in buffers, which are laid out as on the host; temporaries; and the record of a failed check. */
#include "backend/gpu/writer.h"

enum { WORD_BYTES = 4, MOST_GROUPS_WITH_SCRATCH = 256 };

/* ---- Views ---- */

void add_axis(View *view, LLVMValueRef size, LLVMValueRef stride)
{
    view->sizes[view->rank] = size;
    view->strides[view->rank++] = stride;
}

View shape_of(DType dtype, int rank, const LLVMValueRef *sizes)
{
    View shape = {.dtype = dtype, .buffer = NO_BUFFER};
    for (int axis = 0; axis < rank; axis++)
        add_axis(&shape, sizes[axis], NULL);
    return shape;
}

View laid_out(Writer *w, View shape, int buffer)
{
    LLVMValueRef stride = llvm_i64(&w->e, 1);
    for (int axis = shape.rank - 1; axis >= 0; axis--) {
        shape.strides[axis] = stride;
        stride = emit_mul(&w->e, stride, shape.sizes[axis]);
    }
    shape.buffer = buffer;
    shape.offset = llvm_i64(&w->e, 0);
    return shape;
}

View new_temporary(Writer *w, View shape)
{
    Emitter *e = &w->e;
    int copies = w->scope == SCOPE_THREAD ? GROUP_THREADS : 1;
    KernelBuffer scratch = {BUFFER_SCRATCH, 0, copies, shape.dtype, extent_of(w, shape.rank, shape.sizes)};
    View view = laid_out(w, shape, add_buffer(w, scratch));
    LLVMValueRef owner = copies == 1 ? w->group : emit_add(e, emit_mul(e, w->group, llvm_i64(e, copies)), w->thread);
    view.offset = emit_mul(e, owner, shape_count(w, &shape));
    w->kernel->most_groups = MOST_GROUPS_WITH_SCRATCH;
    return view;
}

View subview(Writer *w, View view, const LLVMValueRef *indices, int count)
{
    View part = view;
    part.rank = 0;
    for (int axis = 0; axis < view.rank; axis++) {
        if (axis >= count)
            add_axis(&part, view.sizes[axis], view.strides[axis]);
        else if (view.buffer != NO_BUFFER)
            part.offset = emit_add(&w->e, part.offset, emit_mul(&w->e, indices[axis], view.strides[axis]));
    }
    return part;
}

/* ---- Variables. A bool is a word there, since LLVM would otherwise make it a byte. ---- */

LLVMValueRef new_variable(Writer *w, DType dtype)
{
    return emit_variable(&w->e, register_type(w, dtype == DT_BOOL ? DT_I32 : dtype));
}

LLVMValueRef read_variable(Writer *w, DType dtype, LLVMValueRef variable)
{
    LLVMValueRef x = LLVMBuildLoad2(w->e.builder, LLVMGetAllocatedType(variable), variable, "");
    return dtype == DT_BOOL ? LLVMBuildIsNotNull(w->e.builder, x, "") : x;
}

void write_variable(Writer *w, LLVMValueRef variable, LLVMValueRef x)
{
    LLVMBuildStore(w->e.builder, LLVMBuildZExtOrBitCast(w->e.builder, x, LLVMGetAllocatedType(variable), ""), variable);
}

/* ---- Elements ---- */

static LLVMValueRef byte_offset(Writer *w, const View *view)
{
    LLVMValueRef offset = LLVMBuildTrunc(w->e.builder, view->offset, w->e.i32, "");
    if (w->target->has_pointers)
        offset = LLVMBuildZExt(w->e.builder, offset, w->e.i64, "");
    return LLVMBuildMul(w->e.builder, offset, llvm_int(LLVMTypeOf(offset), dtype_bytes(view->dtype)), "");
}

/* Where an element of at most 32 bits lies. */
typedef struct {
    LLVMValueRef offset, shift;
} WordPart;

static WordPart word_part(Writer *w, const View *view)
{
    LLVMBuilderRef b = w->e.builder;
    LLVMValueRef offset = byte_offset(w, view);
    LLVMValueRef within = LLVMBuildAnd(b, offset, llvm_i32(&w->e, WORD_BYTES - 1), "");
    LLVMValueRef start = LLVMBuildAnd(b, offset, llvm_i32(&w->e, -WORD_BYTES), "");
    return (WordPart){start, LLVMBuildMul(b, within, llvm_i32(&w->e, 8), "")};
}

/* Whether the target can access an element of a narrow type without the rest of its word. */
static bool stands_alone(const Writer *w, DType dtype)
{
    return w->target->has_pointers || (dtype_is_half(dtype) && w->target->has_16bit_access);
}

static LLVMTypeRef bits_type(const Writer *w, DType dtype)
{
    return LLVMIntTypeInContext(w->e.context, 8 * dtype_bytes(dtype));
}

LLVMValueRef load_element(Writer *w, View view)
{
    Emitter *e = &w->e;
    GpuTarget *t = w->target;
    if (view.buffer == NO_BUFFER)
        return view.scalar;
    if (dtype_bytes(view.dtype) >= WORD_BYTES)
        return t->load(t, view.buffer, byte_offset(w, &view), register_type(w, view.dtype));
    if (stands_alone(w, view.dtype)) {
        LLVMValueRef bits = t->load(t, view.buffer, byte_offset(w, &view), bits_type(w, view.dtype));
        return from_bits(w, view.dtype, LLVMBuildZExt(e->builder, bits, e->i32, ""));
    }
    WordPart part = word_part(w, &view);
    LLVMValueRef word = t->load(t, view.buffer, part.offset, e->i32);
    return from_bits(w, view.dtype, LLVMBuildLShr(e->builder, word, part.shift, ""));
}

/* Joins `x` to an element of at most 32 bits, while other threads may write to the same word. */
static void update_word(Writer *w, Destination to, LLVMValueRef x)
{
    Emitter *e = &w->e;
    LLVMBuilderRef b = e->builder;
    DType dtype = to.view.dtype;
    WordPart part = word_part(w, &to.view);
    LLVMValueRef mask = llvm_int(e->i32, UINT32_MAX >> (8 * (WORD_BYTES - dtype_bytes(dtype))));
    LLVMValueRef others = LLVMBuildNot(b, LLVMBuildShl(b, mask, part.shift, ""), "");
    LLVMValueRef first = w->target->load(w->target, to.view.buffer, part.offset, e->i32);

    LLVMBasicBlockRef blocks[] = {LLVMGetInsertBlock(b), emit_block(e, "retry")}, done = emit_block(e, "updated");
    LLVMBuildBr(b, blocks[1]);
    LLVMPositionBuilderAtEnd(b, blocks[1]);
    LLVMValueRef old = LLVMBuildPhi(b, e->i32, "");
    if (to.combiner != COMBINE_STACK)
        x = gpu_combine(w, to.combiner, dtype, from_bits(w, dtype, LLVMBuildLShr(b, old, part.shift, "")), x);
    LLVMValueRef placed = LLVMBuildShl(b, to_bits(w, dtype, x), part.shift, "");
    LLVMValueRef desired = LLVMBuildOr(b, LLVMBuildAnd(b, old, others, ""), placed, "");
    LLVMValueRef found = w->target->compare_exchange(w->target, to.view.buffer, part.offset, old, desired);
    LLVMAddIncoming(old, (LLVMValueRef[]){first, found}, blocks, 2);
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntEQ, found, old, ""), done, blocks[1]);
    LLVMPositionBuilderAtEnd(b, done);
}

void store_element(Writer *w, Destination to, LLVMValueRef x)
{
    DType dtype = to.view.dtype;
    if (to.view.buffer == NO_BUFFER) {
        note_obstacle(w, "it updates a tensor that has no memory");
    } else if (dtype_bytes(dtype) < WORD_BYTES && !stands_alone(w, dtype)) {
        update_word(w, to, x);
    } else if (to.lost) {
        View errors = to.view;
        errors.buffer = to.lost;
        LLVMValueRef lost = load_element(w, errors);
        store_element(w, replacing(to.view), add_compensated(w, load_element(w, to.view), x, &lost));
        store_element(w, replacing(errors), lost);
    } else {
        if (to.combiner != COMBINE_STACK)
            x = gpu_combine(w, to.combiner, dtype, load_element(w, to.view), x);
        if (dtype_bytes(dtype) < WORD_BYTES)
            x = LLVMBuildTrunc(w->e.builder, to_bits(w, dtype, x), bits_type(w, dtype), "");
        w->target->store(w->target, to.view.buffer, byte_offset(w, &to.view), x);
    }
}

void add_atomically(Writer *w, View view, LLVMValueRef x)
{
    if (w->target->atomic_add)
        w->target->atomic_add(w->target, view.buffer, byte_offset(w, &view), x);
    else
        update_word(w, (Destination){.view = view, .combiner = COMBINE_SUM}, x);
}

LLVMValueRef shared_element(Writer *w, LLVMValueRef array, LLVMValueRef index)
{
    LLVMValueRef path[] = {llvm_i32(&w->e, 0), LLVMBuildTrunc(w->e.builder, index, w->e.i32, "")};
    return LLVMBuildInBoundsGEP2(w->e.builder, LLVMGlobalGetValueType(array), array, path, 2, "");
}

/* ---- Checks ---- */

/* The first thread to fail leaves a record. A thread that others wait for goes on, and what it computes is not used. */
void gpu_check(Emitter *e, LLVMValueRef holds, const char *message, const LLVMValueRef *shown, int count)
{
    Writer *w = (Writer *)e;
    GpuTarget *t = w->target;
    if (LLVMIsAConstantInt(holds) && !LLVMIsNull(holds))
        return;
    if (count >= STATUS_NUMBERS)
        note_obstacle(w, "one of its checks shows too many values");
    if (w->status == NO_BUFFER) {
        Extent extent = {1, {{.number = STATUS_NUMBERS}}};
        w->status = add_buffer(w, (KernelBuffer){.role = BUFFER_STATUS, .dtype = DT_I64, .extent = extent});
    }
    vec_push(e->arena, &w->kernel->checks, ((KernelCheck){w->loc, message}));

    Conditional failure = emit_if(e, LLVMBuildNot(e->builder, holds, ""));
    LLVMValueRef zero = llvm_i32(e, 0);
    LLVMValueRef earlier = t->compare_exchange(t, w->status, zero, zero, llvm_i32(e, w->kernel->checks.count));
    Conditional first = emit_if(e, LLVMBuildIsNull(e->builder, earlier, ""));
    for (int i = 0; i < count; i++)
        t->store(t, w->status, llvm_i32(e, (1 + i) * (int)sizeof(int64_t)), shown[i]);
    emit_end_if(e, &first);
    if (!w->has_groups)
        LLVMBuildRetVoid(e->builder);
    emit_end_if(e, &failure);
}
