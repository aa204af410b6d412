/* Emits one contraction. A small one becomes inline code for its sizes. Any other is a table of its axes and a call of
 * rt_contract, which plans it when it runs, so known and unknown sizes are equally quick. */
#include "backend/llvm/contract.h"

#include "backend/llvm/contract_kernels.h"

#include <string.h>

/* A step is about one vector multiply-add. */
enum {
    MAX_UNROLLED_STEPS = 80, /* more take long to compile */
    MAX_LOOPED_STEPS = 1024, /* more outweigh the planning of a call, whose tiles are quicker */
    NO_AXIS = -1,
};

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

/* One axis lies across the lanes of a vector, the result's first may be a loop, and the others are unrolled. */
typedef struct {
    const Contraction *contraction;
    int across, looped; /* axes, or NO_AXIS */
    int lanes;
    int64_t steps; /* in the unrolled code */
} Unrolled;

/* Sizes that cannot be unrolled count as just too large. */
static int64_t unrolled_size(const Axis *axis)
{
    int64_t size = 0;
    return llvm_is_known(axis->size, &size) && size >= 1 && size <= MAX_LOOPED_STEPS ? size : MAX_LOOPED_STEPS + 1;
}

static int64_t count_steps(const Emitter *e, const Unrolled *u)
{
    const Contraction *c = u->contraction;
    int64_t steps = 1;

    if (u->across != NO_AXIS) {
        steps = 1 + (u->lanes * dtype_bytes(c->dtype) - 1) / e->target->vector_bytes;
        for (int role = RT_A; role <= RT_B; role++) {
            LLVMValueRef stride = c->axes[u->across].strides[role];
            if (!llvm_equals(stride, 0) && !llvm_equals(stride, 1))
                steps += u->lanes;
        }
        if (u->across >= c->kept)
            steps += 3; /* to add up the lanes */
    }
    for (int axis = 0; axis < c->count && steps <= MAX_UNROLLED_STEPS; axis++) {
        if (axis != u->across && axis != u->looped)
            steps *= unrolled_size(&c->axes[axis]);
    }
    return steps;
}

/* The lanes go along the last axis of the result or of the sum, whichever makes less code. */
static Unrolled plan_unrolled(const Emitter *e, const Contraction *c, int looped)
{
    const int choices[] = {c->kept - 1, c->count - 1};
    Unrolled best = {.contraction = c, .across = NO_AXIS, .looped = looped, .lanes = 1};

    best.steps = count_steps(e, &best);
    for (int i = 0; i < 2; i++) {
        Unrolled u = best;
        u.across = choices[i];
        if (u.across < 0 || u.across == looped)
            continue;
        u.lanes = (int)unrolled_size(&c->axes[u.across]);
        u.steps = count_steps(e, &u);
        if (u.lanes > 1 && u.lanes <= MAX_UNROLLED_STEPS && u.steps <= best.steps)
            best = u;
    }
    return best;
}

/* A long loop pays only where tiles would not: for a batch of small products, or rows that do not fill a vector. */
static bool loop_pays(const Emitter *e, const Unrolled *u)
{
    const Contraction *c = u->contraction;
    const Axis *axis = &c->axes[u->looped];
    bool is_batch = !llvm_equals(axis->strides[RT_A], 0) && !llvm_equals(axis->strides[RT_B], 0);
    bool is_narrow = u->across != NO_AXIS && u->lanes * dtype_bytes(c->dtype) < e->target->vector_bytes;

    return is_batch || is_narrow || unrolled_size(axis) * u->steps <= MAX_LOOPED_STEPS;
}

static LLVMValueRef step_along(Emitter *e, DType dtype, LLVMValueRef address, LLVMValueRef stride, int64_t count)
{
    return emit_offset(e, dtype, address, emit_mul(e, stride, llvm_i64(e, count)));
}

static LLVMValueRef load_across(Emitter *e, const Unrolled *u, const LLVMValueRef *addresses, int role)
{
    DType dtype = u->contraction->dtype;
    if (u->across == NO_AXIS || (role == RT_C && u->across >= u->contraction->kept))
        return emit_load(e, dtype, 1, addresses[role], NULL);

    LLVMValueRef stride = u->contraction->axes[u->across].strides[role];
    if (llvm_equals(stride, 1))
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

static void store_across(Emitter *e, const Unrolled *u, LLVMValueRef sums, LLVMValueRef address)
{
    const Contraction *c = u->contraction;

    if (llvm_lanes(sums) == 1 || llvm_equals(c->axes[u->across].strides[RT_C], 1)) {
        emit_store(e, c->dtype, sums, address, NULL);
        return;
    }
    for (int lane = 0; lane < u->lanes; lane++) {
        LLVMValueRef sum = LLVMBuildExtractElement(e->builder, sums, llvm_i32(e, lane), "");
        emit_store(e, c->dtype, sum, step_along(e, c->dtype, address, c->axes[u->across].strides[RT_C], lane), NULL);
    }
}

static void move_along(Emitter *e, const Contraction *c, int axis, LLVMValueRef count, const LLVMValueRef *from,
                       LLVMValueRef *to)
{
    for (int role = 0; role < RT_TENSORS; role++)
        to[role] = emit_offset(e, c->dtype, from[role], emit_mul(e, c->axes[axis].strides[role], count));
}

static int64_t copies_along(const Unrolled *u, int axis)
{
    return axis == u->across || axis == u->looped ? 1 : unrolled_size(&u->contraction->axes[axis]);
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
    for (int64_t i = 0; i < copies_along(u, axis); i++) {
        LLVMValueRef moved[RT_TENSORS];
        move_along(e, c, axis, llvm_i64(e, i), addresses, moved);
        sum = unroll_sum(e, u, axis + 1, moved, sum);
    }
    return sum;
}

static void unroll_result(Emitter *e, const Unrolled *u, int axis, const LLVMValueRef *addresses)
{
    const Contraction *c = u->contraction;

    if (axis == c->kept) {
        LLVMValueRef sum = unroll_sum(e, u, axis, addresses, LLVMConstNull(llvm_type(e, c->dtype, u->lanes)));
        if (u->across >= c->kept)
            sum = emit_sum_of_lanes(e, c->dtype, sum);
        if (c->add)
            sum = emit_plus(e, c->dtype, load_across(e, u, addresses, RT_C), sum);
        store_across(e, u, sum, addresses[RT_C]);
        return;
    }
    for (int64_t i = 0; i < copies_along(u, axis); i++) {
        LLVMValueRef moved[RT_TENSORS];
        move_along(e, c, axis, llvm_i64(e, i), addresses, moved);
        unroll_result(e, u, axis + 1, moved);
    }
}

/* Returns false, and emits nothing, unless the contraction is small enough. */
static bool emit_inline_contraction(Emitter *e, const Contraction *c)
{
    Unrolled u = plan_unrolled(e, c, NO_AXIS);
    if (u.steps <= MAX_UNROLLED_STEPS) {
        unroll_result(e, &u, 0, c->data);
        return true;
    }
    if (c->kept == 0)
        return false;

    u = plan_unrolled(e, c, 0);
    if (u.steps > MAX_UNROLLED_STEPS || !loop_pays(e, &u))
        return false;

    LLVMValueRef moved[RT_TENSORS];
    CountedLoop loop = emit_for(e, llvm_i64(e, 0), c->axes[0].size, llvm_i64(e, 1));
    move_along(e, c, 0, loop.index, c->data, moved);
    unroll_result(e, &u, 0, moved);
    emit_end_for(e, &loop);
    return true;
}

/* ---- The call ---- */

/* The fields of an RtAxis for each axis. Returns how many. */
static int axis_fields(Emitter *e, const Contraction *c, LLVMValueRef *fields)
{
    int count = 0;

    for (const Axis *axis = c->axes; axis < c->axes + c->count; axis++) {
        fields[count++] = axis->size;
        for (int role = 0; role < RT_TENSORS; role++)
            fields[count++] = emit_mul(e, axis->strides[role], llvm_i64(e, dtype_bytes(c->dtype)));
    }
    return count;
}

static bool read_known_axes(const Contraction *c, const LLVMValueRef *fields, RtAxis *axes)
{
    bool known = true;

    for (RtAxis *axis = axes; axis < axes + c->count; axis++) {
        known &= llvm_is_known(*fields++, &axis->size);
        for (int role = 0; role < RT_TENSORS; role++)
            known &= llvm_is_known(*fields++, &axis->strides[role]);
    }
    return known;
}

static void emit_runtime_contraction(Emitter *e, const Contraction *c)
{
    LLVMValueRef fields[2 * MAX_RANK * (1 + RT_TENSORS)], table;
    RtAxis axes[2 * MAX_RANK];
    int count = axis_fields(e, c, fields), summed = c->count - c->kept;
    uint32_t needs = (1U << RT_KERNEL_COUNT) - 1;

    if (read_known_axes(c, fields, axes)) {
        RtContractKernels sizes = contract_kernel_sizes(e->target, c->dtype);
        needs = rt_contract_needs(axes, c->kept, summed, &sizes);
        table = emit_constant_data(e, LLVMConstArray2(e->i64, fields, count));
    } else {
        table = emit_stack_array(e, DT_I64, count);
        for (int i = 0; i < count; i++)
            emit_store(e, DT_I64, fields[i], emit_offset(e, DT_I64, table, llvm_i64(e, i)), NULL);
    }

    LLVMValueRef site = emit_site(e);
    LLVMValueRef kernels = emit_contract_kernels(e, c->dtype, needs);
    emit_runtime_call(e, "rt_contract", e->void_type,
                      ARGS(site, table, llvm_i32(e, c->kept), llvm_i32(e, summed), c->data[RT_A], c->data[RT_B],
                           c->data[RT_C], llvm_int(e->i1, c->add), kernels));
}

void emit_contract(Emitter *e, const char *letters, const Strided *a, const Strided *b, const Strided *result, bool add)
{
    Contraction c = {.dtype = result->dtype, .add = add, .kept = result->rank};
    char seen[2 * MAX_RANK];

    add_letters(e, &c, seen, strchr(letters, '>') + 1, result, RT_C);
    add_letters(e, &c, seen, letters, a, RT_A);
    add_letters(e, &c, seen, strchr(letters, ',') + 1, b, RT_B);
    if (!e->optimise || !emit_inline_contraction(e, &c))
        emit_runtime_contraction(e, &c);
}
