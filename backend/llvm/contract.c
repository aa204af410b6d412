/* Emits one contraction. A tiny one of known sizes becomes straight-line code. Any other is a table of its axes and a
 * call of rt_contract, which plans it when it runs, so known and unknown sizes are equally quick. */
#include "backend/llvm/contract.h"

#include "backend/llvm/contract_kernels.h"
#include "runtime/contract.h"

#include <string.h>

/* Beyond so many instructions, inline code takes long to compile and saves little of the call's time. */
enum { MAX_INLINE_STEPS = 128 };

typedef struct {
    LLVMValueRef size, strides[RT_TENSORS];
} Axis;

/* The result's axes come first, in order, and then the summed ones. */
typedef struct {
    DType dtype;
    bool add;
    int kept, count;
    Axis axes[2 * MAX_RANK];
    LLVMValueRef data[RT_TENSORS];
} Contraction;

/* ---- From letters to axes ---- */

/* Gives a tensor's axes to its letters. `seen` holds the letter of each axis so far. */
static void add_letters(Emitter *e, Contraction *c, char *seen, const char *letters, const Strided *tensor, int role)
{
    c->data[role] = tensor->data;
    for (int i = 0; i < tensor->rank; i++) {
        const char *found = memchr(seen, letters[i], c->count);
        Axis *axis = &c->axes[found ? found - seen : c->count];

        if (!found) {
            seen[c->count++] = letters[i];
            *axis = (Axis){tensor->sizes[i], {llvm_i64(e, 0), llvm_i64(e, 0), llvm_i64(e, 0)}};
        }
        if (LLVMIsAConstantInt(tensor->sizes[i]))
            axis->size = tensor->sizes[i];
        axis->strides[role] = tensor->strides[i];
    }
}

/* ---- Inline code ---- */

/* The sums of the result's last axis are the lanes of one vector. */
typedef struct {
    const Contraction *contraction;
    int lanes;
    Axis across; /* that axis, or one of size 1 */
} Unrolled;

static int64_t known_size(const Axis *axis)
{
    int64_t size = 0;
    return llvm_is_known(axis->size, &size) ? size : UNKNOWN_SIZE;
}

static bool is_tiny(const Emitter *e, const Contraction *c)
{
    int64_t steps = 1;

    for (int i = 0; i < c->count; i++) {
        const Axis *axis = &c->axes[i];
        int64_t size = known_size(axis);
        if (size < 1 || size > MAX_INLINE_STEPS)
            return false;

        bool is_vector = i == c->kept - 1;
        for (int role = 0; role < RT_TENSORS; role++)
            is_vector &= llvm_equals(axis->strides[role], 0) || llvm_equals(axis->strides[role], 1);
        steps *= is_vector ? 1 + (size * dtype_bytes(c->dtype) - 1) / e->target->vector_bytes : size;
        if (steps > MAX_INLINE_STEPS)
            return false;
    }
    return true;
}

static LLVMValueRef step_along(Emitter *e, DType dtype, LLVMValueRef address, LLVMValueRef stride, int64_t count)
{
    return emit_offset(e, dtype, address, emit_mul(e, stride, llvm_i64(e, count)));
}

static LLVMValueRef load_across(Emitter *e, const Unrolled *u, const LLVMValueRef *addresses, int role)
{
    DType dtype = u->contraction->dtype;
    LLVMValueRef stride = u->across.strides[role];

    if (u->lanes == 1 || llvm_equals(stride, 1))
        return emit_load(e, dtype, u->lanes, addresses[role], NULL);
    if (llvm_equals(stride, 0))
        return emit_splat(e, emit_load(e, dtype, 1, addresses[role], NULL), u->lanes);

    LLVMValueRef vector = LLVMGetPoison(llvm_type(e, dtype, u->lanes));
    for (int lane = 0; lane < u->lanes; lane++) {
        LLVMValueRef element = emit_load(e, dtype, 1, step_along(e, dtype, addresses[role], stride, lane), NULL);
        vector = LLVMBuildInsertElement(e->builder, vector, element, llvm_i32(e, lane), "");
    }
    return vector;
}

static void store_across(Emitter *e, const Unrolled *u, LLVMValueRef vector, LLVMValueRef address)
{
    DType dtype = u->contraction->dtype;
    LLVMValueRef stride = u->across.strides[RT_C];

    if (u->lanes == 1 || llvm_equals(stride, 1)) {
        emit_store(e, dtype, vector, address, NULL);
        return;
    }
    for (int lane = 0; lane < u->lanes; lane++) {
        LLVMValueRef element = LLVMBuildExtractElement(e->builder, vector, llvm_i32(e, lane), "");
        emit_store(e, dtype, element, step_along(e, dtype, address, stride, lane), NULL);
    }
}

static void move_along(Emitter *e, const Contraction *c, int axis, int64_t count, const LLVMValueRef *from,
                       LLVMValueRef *to)
{
    for (int role = 0; role < RT_TENSORS; role++)
        to[role] = step_along(e, c->dtype, from[role], c->axes[axis].strides[role], count);
}

/* `sum` plus the products over the summed axes from `axis` on. */
static LLVMValueRef unroll_sum(Emitter *e, const Unrolled *u, int axis, const LLVMValueRef *addresses, LLVMValueRef sum)
{
    const Contraction *c = u->contraction;

    if (axis == c->count) {
        LLVMValueRef x = load_across(e, u, addresses, RT_A);
        LLVMValueRef y = load_across(e, u, addresses, RT_B);
        return emit_multiply_add(e, c->dtype, x, y, sum);
    }
    for (int64_t i = 0; i < known_size(&c->axes[axis]); i++) {
        LLVMValueRef moved[RT_TENSORS];
        move_along(e, c, axis, i, addresses, moved);
        sum = unroll_sum(e, u, axis + 1, moved, sum);
    }
    return sum;
}

static void unroll_result(Emitter *e, const Unrolled *u, int axis, const LLVMValueRef *addresses)
{
    const Contraction *c = u->contraction;

    if (axis >= c->kept - 1) {
        LLVMValueRef sum = unroll_sum(e, u, c->kept, addresses, LLVMConstNull(llvm_type(e, c->dtype, u->lanes)));
        if (c->add)
            sum = emit_plus(e, c->dtype, load_across(e, u, addresses, RT_C), sum);
        store_across(e, u, sum, addresses[RT_C]);
        return;
    }
    for (int64_t i = 0; i < known_size(&c->axes[axis]); i++) {
        LLVMValueRef moved[RT_TENSORS];
        move_along(e, c, axis, i, addresses, moved);
        unroll_result(e, u, axis + 1, moved);
    }
}

static void emit_unrolled(Emitter *e, const Contraction *c)
{
    Unrolled u = {.contraction = c, .lanes = 1};

    if (c->kept > 0) {
        u.across = c->axes[c->kept - 1];
        u.lanes = (int)known_size(&u.across);
    }
    unroll_result(e, &u, 0, c->data);
}

/* ---- The call ---- */

/* The address of an RtAxis for each axis. */
static LLVMValueRef emit_axes(Emitter *e, const Contraction *c)
{
    LLVMValueRef numbers[2 * MAX_RANK * (1 + RT_TENSORS)];
    int count = 0;
    bool all_known = true;

    for (const Axis *axis = c->axes; axis < c->axes + c->count; axis++) {
        numbers[count++] = axis->size;
        for (int role = 0; role < RT_TENSORS; role++)
            numbers[count++] = emit_mul(e, axis->strides[role], llvm_i64(e, dtype_bytes(c->dtype)));
    }
    for (int i = 0; i < count; i++)
        all_known &= LLVMIsAConstantInt(numbers[i]) != NULL;
    if (all_known)
        return emit_constant_data(e, LLVMConstArray2(e->i64, numbers, count));

    LLVMValueRef table = emit_stack_array(e, DT_I64, count);
    for (int i = 0; i < count; i++)
        emit_store(e, DT_I64, numbers[i], emit_offset(e, DT_I64, table, llvm_i64(e, i)), NULL);
    return table;
}

enum { ENTRY_PARAMETERS = 8 }; /* those of rt_contract, but for the kernels */

/* rt_contract with one element type's kernels, so that the program has their table once. */
static void write_entry(Emitter *e, const void *argument)
{
    LLVMValueRef args[ENTRY_PARAMETERS + 1];

    LLVMGetParams(e->function, args);
    args[ENTRY_PARAMETERS] = emit_contract_kernels(e, *(const DType *)argument);
    emit_runtime_call(e, "rt_contract", e->void_type, args, ENTRY_PARAMETERS + 1);
    LLVMBuildRetVoid(e->builder);
}

static void emit_entry_call(Emitter *e, const Contraction *c)
{
    LLVMTypeRef parameters[ENTRY_PARAMETERS] = {e->ptr, e->ptr, e->i32, e->i32, e->ptr, e->ptr, e->ptr, e->i1};
    LLVMTypeRef type = LLVMFunctionType(e->void_type, parameters, ENTRY_PARAMETERS, false);
    const char *name = arena_printf(e->arena, "contract.%s", dtype_name(c->dtype));
    LLVMValueRef entry = emit_shared_function(e, name, type, write_entry, &c->dtype);
    LLVMValueRef site = emit_site(e);
    LLVMValueRef axes = emit_axes(e, c);

    emit_call(e, entry,
              ARGS(site, axes, llvm_i32(e, c->kept), llvm_i32(e, c->count - c->kept), c->data[RT_A], c->data[RT_B],
                   c->data[RT_C], llvm_int(e->i1, c->add)));
}

void emit_contract(Emitter *e, const char *letters, const Strided *a, const Strided *b, const Strided *result, bool add)
{
    Contraction c = {.dtype = result->dtype, .add = add, .kept = result->rank};
    char seen[2 * MAX_RANK];

    add_letters(e, &c, seen, strchr(letters, '>') + 1, result, RT_C);
    add_letters(e, &c, seen, letters, a, RT_A);
    add_letters(e, &c, seen, strchr(letters, ',') + 1, b, RT_B);
    if (e->optimise && is_tiny(e, &c))
        emit_unrolled(e, &c);
    else
        emit_entry_call(e, &c);
}
