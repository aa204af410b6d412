/* Unrolls a small contraction, or a loop over many small ones, into a function that equal sites share. */
#include "backend/llvm/contract/small.h"

#include "backend/llvm/contract/kernels.h"
#include "backend/llvm/elementwise.h"

#include <assert.h>
#include <inttypes.h>

/* A step is about one vector multiply-add. */
enum {
    MAX_UNROLLED_STEPS = 128, /* more take long to compile */
    MAX_LOOPED_STEPS = 1024,  /* more outweigh the planning of rt_contract, whose tiles are quicker */
    NO_AXIS = -1,
};

/* One axis lies across the lanes of a vector, the result's first may be a loop, and the others are unrolled. */
typedef struct {
    const KnownContraction *contraction;
    int across, looped; /* axes, or NO_AXIS */
    int lanes;
    int64_t steps; /* in the unrolled code */
} Unrolled;

/* ---- Choosing ---- */

/* A size that cannot be unrolled counts as just too large. */
static int64_t unrolled_size(const RtAxis *axis)
{
    return axis->size >= 1 && axis->size <= MAX_LOOPED_STEPS ? axis->size : MAX_LOOPED_STEPS + 1;
}

static int64_t copies_along(const Unrolled *u, int axis)
{
    return axis == u->across || axis == u->looped ? 1 : unrolled_size(&u->contraction->axes[axis]);
}

static int64_t count_steps(const Target *target, const Unrolled *u)
{
    const KnownContraction *c = u->contraction;
    int64_t element = dtype_bytes(c->dtype), steps = 1 + (u->lanes * element - 1) / target->vector_bytes;

    if (u->across >= c->kept)
        steps += 3; /* to add up the lanes */
    for (int axis = 0; axis < c->count && steps <= MAX_UNROLLED_STEPS; axis++)
        steps *= copies_along(u, axis);
    return steps;
}

/* Whether each tensor holds the axis's elements side by side, or has just one. To gather them would save no steps. */
static bool fills_lanes(const KnownContraction *c, int axis)
{
    for (int tensor = 0; tensor < RT_TENSORS; tensor++)
        if (c->axes[axis].strides[tensor] != 0 && c->axes[axis].strides[tensor] != dtype_bytes(c->dtype))
            return false;
    return true;
}

/* The lanes go along the last axis of the result or of the sum, if either makes for less code. */
static Unrolled plan_unrolling(const Target *target, const KnownContraction *c, int looped)
{
    const int choices[] = {c->kept - 1, c->count - 1};
    Unrolled best = {.contraction = c, .across = NO_AXIS, .looped = looped, .lanes = 1};

    best.steps = count_steps(target, &best);
    for (int i = 0; i < 2; i++) {
        Unrolled u = best;
        u.across = choices[i];
        if (u.across < 0 || u.across == looped)
            continue;
        assert(u.across < 2 * MAX_RANK);
        u.lanes = (int)unrolled_size(&c->axes[u.across]);
        u.steps = count_steps(target, &u);
        if (fills_lanes(c, u.across) && u.lanes > 1 && u.lanes <= MAX_UNROLLED_STEPS && u.steps <= best.steps)
            best = u;
    }
    return best;
}

static bool is_short_loop(const Unrolled *u)
{
    return unrolled_size(&u->contraction->axes[u->looped]) * u->steps <= MAX_LOOPED_STEPS;
}

/* A long loop beats tiles only on a batch of small products, or on short sums whose results do not fill a vector. */
static bool loop_pays(const Target *target, const Unrolled *u)
{
    const KnownContraction *c = u->contraction;
    const int64_t *strides = c->axes[u->looped].strides;
    bool is_narrow =
        c->kept == 1 || unrolled_size(&c->axes[c->kept - 1]) * dtype_bytes(c->dtype) < target->vector_bytes;
    bool is_tall = strides[RT_A] + strides[RT_B] > dtype_bytes(c->dtype);

    if (u->steps > MAX_UNROLLED_STEPS)
        return false;
    return is_short_loop(u) || (strides[RT_A] > 0 && strides[RT_B] > 0 && u->steps > 1) ||
           (is_narrow && is_tall && u->steps <= 16);
}

/* ---- Unrolling ---- */

/* An address in each tensor. */
typedef struct {
    LLVMValueRef in[RT_TENSORS];
} Place;

static Place move_along(Emitter *e, const Unrolled *u, Place place, int axis, LLVMValueRef count)
{
    for (int tensor = 0; tensor < RT_TENSORS; tensor++) {
        LLVMValueRef bytes = emit_mul(e, count, llvm_i64(e, u->contraction->axes[axis].strides[tensor]));
        place.in[tensor] = emit_offset(e, DT_U8, place.in[tensor], bytes);
    }
    return place;
}

static LLVMValueRef load_lanes(Emitter *e, const Unrolled *u, Place place, int tensor, int lanes)
{
    DType dtype = u->contraction->dtype;

    assert(lanes == 1 || u->across >= 0);
    if (lanes == 1 || u->contraction->axes[u->across].strides[tensor] != 0)
        return emit_load(e, dtype, lanes, place.in[tensor], NULL);
    return emit_splat(e, emit_load(e, dtype, 1, place.in[tensor], NULL), lanes);
}

/* `sum` plus the products over the summed axes from `axis` on. */
static LLVMValueRef unroll_sum(Emitter *e, const Unrolled *u, int axis, Place place, LLVMValueRef sum)
{
    if (axis == u->contraction->count) {
        LLVMValueRef x = load_lanes(e, u, place, RT_A, u->lanes);
        LLVMValueRef y = load_lanes(e, u, place, RT_B, u->lanes);
        return emit_multiply_add(e, u->contraction->dtype, x, y, sum);
    }
    for (int64_t i = 0; i < copies_along(u, axis); i++)
        sum = unroll_sum(e, u, axis + 1, move_along(e, u, place, axis, llvm_i64(e, i)), sum);
    return sum;
}

static void unroll_result(Emitter *e, const Unrolled *u, int axis, Place place)
{
    const KnownContraction *c = u->contraction;

    if (axis < c->kept) {
        for (int64_t i = 0; i < copies_along(u, axis); i++)
            unroll_result(e, u, axis + 1, move_along(e, u, place, axis, llvm_i64(e, i)));
        return;
    }
    LLVMValueRef sums = unroll_sum(e, u, axis, place, LLVMConstNull(llvm_type(e, c->dtype, u->lanes)));
    if (u->across >= c->kept)
        sums = emit_sum_of_lanes(e, c->dtype, sums);
    if (c->add)
        sums = emit_elementwise(e, OP_ADD, c->dtype, load_lanes(e, u, place, RT_C, llvm_lanes(sums)), sums);
    emit_store(e, c->dtype, sums, place.in[RT_C], NULL);
}

/* An RtContractLoop, whose range means nothing unless an axis is looped. */
static void write_function(Emitter *e, const void *argument)
{
    const Unrolled *u = argument;
    Place place;

    for (int tensor = 0; tensor < RT_TENSORS; tensor++) {
        place.in[tensor] = LLVMGetParam(e->function, tensor);
        add_attribute(e, e->function, tensor + 1, "noalias");
    }
    if (u->looped == NO_AXIS) {
        unroll_result(e, u, 0, place);
    } else {
        LLVMValueRef start = LLVMGetParam(e->function, RT_TENSORS), end = LLVMGetParam(e->function, RT_TENSORS + 1);
        CountedLoop loop = emit_for(e, start, end, llvm_i64(e, 1));
        unroll_result(e, u, 0, move_along(e, u, place, u->looped, loop.index));
        emit_end_for(e, &loop);
    }
    LLVMBuildRetVoid(e->builder);
}

static LLVMValueRef shared_function(Emitter *e, const Unrolled *u)
{
    const KnownContraction *c = u->contraction;
    LLVMTypeRef parameters[] = {e->ptr, e->ptr, e->ptr, e->i64, e->i64};
    const char *name = arena_printf(e->arena, "contract.%s.%s", dtype_name(c->dtype), c->add ? "add" : "store");

    for (int i = 0; i < c->count; i++) {
        const int64_t *strides = c->axes[i].strides;
        int64_t size = i == u->looped ? 0 : c->axes[i].size;
        name = arena_printf(e->arena, "%s.%s%" PRId64 "_%" PRId64 "_%" PRId64 "_%" PRId64, name,
                            i < c->kept ? "" : "sum", size, strides[RT_A], strides[RT_B], strides[RT_C]);
    }
    return emit_shared_function(e, name, LLVMFunctionType(e->void_type, parameters, 5, false), write_function, u);
}

bool emit_small_contraction(Emitter *e, const KnownContraction *c, const LLVMValueRef *data, LLVMValueRef first_size)
{
    Unrolled u = plan_unrolling(e->target, c, NO_AXIS);

    if (u.steps > MAX_UNROLLED_STEPS) {
        if (c->kept == 0)
            return false;
        u = plan_unrolling(e->target, c, 0);
        if (!loop_pays(e->target, &u))
            return false;
    }

    LLVMValueRef function = shared_function(e, &u);
    if (u.looped == NO_AXIS || is_short_loop(&u))
        emit_call(e, function, ARGS(data[RT_A], data[RT_B], data[RT_C], llvm_i64(e, 0), first_size));
    else
        emit_runtime_call(e, "rt_contract_loop", e->void_type,
                          ARGS(function, data[RT_A], data[RT_B], data[RT_C], first_size, llvm_i64(e, u.steps)));
    return true;
}
