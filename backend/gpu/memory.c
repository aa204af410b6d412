/* Where a kernel's values lie: in variables, temporaries, and buffers that are laid out as on the host. */
#include "backend/gpu/writer.h"
#include "backend/llvm/elementwise.h"

enum { WORD_BYTES = 4 };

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

static LLVMTypeRef variable_type(Writer *w, DType dtype)
{
    return register_type(w, dtype == DT_BOOL ? DT_I32 : dtype);
}

LLVMValueRef new_variable(Writer *w, DType dtype)
{
    return emit_variable(&w->e, variable_type(w, dtype));
}

LLVMValueRef read_variable(Writer *w, DType dtype, LLVMValueRef variable)
{
    LLVMValueRef x = LLVMBuildLoad2(w->e.builder, variable_type(w, dtype), variable, "");
    return dtype == DT_BOOL ? LLVMBuildIsNotNull(w->e.builder, x, "") : x;
}

void write_variable(Writer *w, LLVMValueRef variable, LLVMValueRef x)
{
    LLVMBuildStore(w->e.builder, LLVMTypeOf(x) == w->e.i1 ? LLVMBuildZExt(w->e.builder, x, w->e.i32, "") : x, variable);
}

/* ---- Temporaries. Small ones are arrays of variables, a thread's own or shared; the rest lie in scratch buffers. ----
 */

static LLVMValueRef array_of(const Writer *w, int buffer)
{
    return buffer < NO_BUFFER ? w->arrays.at[NO_BUFFER - 1 - buffer] : NULL;
}

static LLVMTypeRef array_type(LLVMValueRef array)
{
    return LLVMIsAAllocaInst(array) ? LLVMGetAllocatedType(array) : LLVMGlobalGetValueType(array);
}

/* As harmless out of bounds as a buffer. */
static LLVMValueRef array_element(Writer *w, View view)
{
    LLVMValueRef array = array_of(w, view.buffer), index = LLVMBuildTrunc(w->e.builder, view.offset, w->e.i32, "");
    LLVMValueRef last = llvm_i32(&w->e, (int)LLVMGetArrayLength2(array_type(array)) - 1);
    return shared_element(w, array, emit_intrinsic(&w->e, "llvm.umin", ARGS(index, last)));
}

static int add_array(Writer *w, Scope owner, DType dtype, int64_t count)
{
    LLVMTypeRef element = variable_type(w, dtype);
    LLVMValueRef array = owner == SCOPE_THREAD ? emit_variable(&w->e, LLVMArrayType2(element, count))
                                               : w->target->shared_array(w->target, element, (int)count);
    w->array_bytes[owner] += count * (dtype_bytes(dtype) > WORD_BYTES ? dtype_bytes(dtype) : WORD_BYTES);
    vec_push(w->views.arena, &w->arrays, array);
    return NO_BUFFER - w->arrays.count;
}

View new_temporary(Writer *w, View shape)
{
    /* Both leave room for many groups on a multiprocessor. Fewer groups bound the scratch buffers. */
    static const struct {
        int64_t longest_array, array_bytes;
        int most_groups;
    } limits[] = {[SCOPE_GROUP] = {1024, 4096, 2048}, [SCOPE_THREAD] = {64, 1024, 256}};

    Emitter *e = &w->e;
    int64_t count;
    if (llvm_is_known(shape_count(w, &shape), &count) && count > 0 && count <= limits[w->scope].longest_array &&
        w->array_bytes[w->scope] < limits[w->scope].array_bytes)
        return laid_out(w, shape, add_array(w, w->scope, shape.dtype, count));

    int copies = w->scope == SCOPE_THREAD ? GROUP_THREADS : 1;
    KernelBuffer scratch = {BUFFER_SCRATCH, 0, copies, shape.dtype, extent_of(w, shape.rank, shape.sizes)};
    View view = laid_out(w, shape, add_buffer(w, scratch));
    LLVMValueRef owner = copies == 1 ? w->group : emit_add(e, emit_mul(e, w->group, llvm_i64(e, copies)), w->thread);
    view.offset = emit_mul(e, owner, shape_count(w, &shape));
    if (w->kernel->most_groups > limits[w->scope].most_groups)
        w->kernel->most_groups = limits[w->scope].most_groups;
    return view;
}

int new_twin(Writer *w, const View *view)
{
    LLVMValueRef array = array_of(w, view->buffer);
    if (array)
        return add_array(w, LLVMIsAAllocaInst(array) ? SCOPE_THREAD : SCOPE_GROUP, view->dtype,
                         (int64_t)LLVMGetArrayLength2(array_type(array)));
    KernelBuffer twin = w->kernel->buffers.at[view->buffer];
    twin.role = BUFFER_SCRATCH;
    return add_buffer(w, twin);
}

/* ---- Elements ---- */

static LLVMValueRef byte_offset(Writer *w, const View *view)
{
    LLVMValueRef offset = LLVMBuildTrunc(w->e.builder, view->offset, w->target->has_pointers ? w->e.i64 : w->e.i32, "");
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
    if (array_of(w, view.buffer))
        return read_variable(w, view.dtype, array_element(w, view));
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
    LLVMValueRef array = array_of(w, to.view.buffer);
    if (to.view.buffer == NO_BUFFER) {
        note_obstacle(w, "it updates a tensor that has no memory");
    } else if (!array && dtype_bytes(dtype) < WORD_BYTES && !stands_alone(w, dtype)) {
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
        if (!array && dtype_bytes(dtype) < WORD_BYTES)
            x = LLVMBuildTrunc(w->e.builder, to_bits(w, dtype, x), bits_type(w, dtype), "");
        if (array)
            write_variable(w, array_element(w, to.view), x);
        else
            w->target->store(w->target, to.view.buffer, byte_offset(w, &to.view), x);
    }
}

/* Zeros are many, and would only contend. */
void add_atomically(Writer *w, View view, LLVMValueRef x)
{
    Conditional counts = emit_if(&w->e, emit_convert(&w->e, x, view.dtype, DT_BOOL));
    if (w->target->atomic_add)
        w->target->atomic_add(w->target, view.buffer, byte_offset(w, &view), x);
    else
        update_word(w, (Destination){.view = view, .combiner = COMBINE_SUM}, x);
    emit_end_if(&w->e, &counts);
}

LLVMValueRef shared_element(Writer *w, LLVMValueRef array, LLVMValueRef index)
{
    LLVMValueRef path[] = {llvm_i32(&w->e, 0), LLVMBuildTrunc(w->e.builder, index, w->e.i32, "")};
    return LLVMBuildInBoundsGEP2(w->e.builder, array_type(array), array, path, 2, "");
}
