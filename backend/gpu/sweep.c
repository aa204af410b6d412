/* Shares loops among threads, and folds what they compute. */
#include "backend/gpu/writer.h"
#include "ir/scalar.h"

#include <assert.h>

enum { LONGEST_PLAIN_SUM = 256 };

LLVMValueRef shape_count(Writer *w, const View *shape)
{
    LLVMValueRef count = llvm_i64(&w->e, 1);
    for (int axis = 0; axis < shape->rank; axis++)
        count = emit_mul(&w->e, count, shape->sizes[axis]);
    return count;
}

void unflatten(Writer *w, const View *shape, LLVMValueRef position, LLVMValueRef *indices)
{
    LLVMBuilderRef b = w->e.builder;
    assert(shape->rank >= 0 && shape->rank <= MAX_RANK);
    int64_t count; /* a GPU divides 32 bits far faster than 64 */
    bool is_short =
        shape->fits_buffer || (llvm_is_known(shape_count(w, shape), &count) && (uint64_t)count <= INT32_MAX);
    LLVMTypeRef type = is_short ? w->e.i32 : w->e.i64;
    for (int axis = shape->rank - 1; axis > 0; axis--) {
        /* Nothing runs if a size is 0, but a shader may not even spell a division by it. */
        LLVMValueRef size = llvm_equals(shape->sizes[axis], 0) ? llvm_i64(&w->e, 1) : shape->sizes[axis];
        LLVMValueRef rest =
            LLVMBuildUDiv(b, LLVMBuildTrunc(b, position, type, ""), LLVMBuildTrunc(b, size, type, ""), "");
        rest = LLVMBuildZExt(b, rest, w->e.i64, "");
        indices[axis] = LLVMBuildSub(b, position, LLVMBuildMul(b, rest, size, ""), "");
        position = rest;
    }
    indices[0] = position;
}

/* ---- Sweeps ---- */

void add_to_grid(Writer *w, const View *shape, int per_group)
{
    vec_push(w->e.arena, &w->kernel->grid, ((GridFactor){extent_of(w, shape->rank, shape->sizes), per_group}));
}

Sweep begin_sweep(Writer *w, const View *shape)
{
    Emitter *e = &w->e;
    LLVMValueRef first = llvm_i64(e, 0), step = llvm_i64(e, 1), threads = llvm_i64(e, GROUP_THREADS);
    if (w->scope == SCOPE_GRID) {
        add_to_grid(w, shape, GROUP_THREADS);
        first = emit_add(e, emit_mul(e, w->group, threads), w->thread);
        step = emit_mul(e, w->group_limit, threads);
    } else if (w->scope == SCOPE_GROUP) {
        w->target->barrier(w->target);
        first = w->thread;
        step = threads;
    }
    Sweep sweep = {.outer = w->scope, .loop = emit_for(e, first, shape_count(w, shape), step)};
    unflatten(w, shape, sweep.loop.index, sweep.indices);
    if (w->scope == SCOPE_GROUP)
        w->sweep_exit = sweep.loop.exit;
    w->scope = SCOPE_THREAD;
    return sweep;
}

Sweep begin_groups(Writer *w, LLVMValueRef count)
{
    w->scope = SCOPE_GROUP;
    return (Sweep){.outer = SCOPE_GRID, .loop = emit_for(&w->e, w->group, count, w->group_limit)};
}

Sweep begin_group_sweep(Writer *w, const View *shape)
{
    Emitter *e = &w->e;
    Sweep sweep = {.outer = SCOPE_GROUP};
    if (w->scope == SCOPE_GRID) {
        add_to_grid(w, shape, 1);
        sweep = begin_groups(w, shape_count(w, shape));
    } else {
        sweep.loop = emit_for(e, llvm_i64(e, 0), shape_count(w, shape), llvm_i64(e, 1));
    }
    unflatten(w, shape, sweep.loop.index, sweep.indices);
    return sweep;
}

void end_sweep(Writer *w, const Sweep *sweep)
{
    emit_end_for(&w->e, &sweep->loop);
    if (w->scope == SCOPE_THREAD && sweep->outer == SCOPE_GROUP) {
        w->target->barrier(w->target);
        stop_after_failure(w);
    }
    w->scope = sweep->outer;
}

void copy_to(Writer *w, Destination to, View from)
{
    Sweep sweep = begin_sweep(w, &to.view);
    LLVMValueRef element = load_element(w, subview(w, from, sweep.indices, from.rank));
    to.view = subview(w, to.view, sweep.indices, to.view.rank);
    store_element(w, to, element);
    end_sweep(w, &sweep);
}

/* ---- Folds ---- */

static bool needs_compensation(const Writer *w, Combiner combiner, DType dtype, LLVMValueRef terms)
{
    int64_t count;
    bool is_short = terms && llvm_is_known(terms, &count) && count <= LONGEST_PLAIN_SUM;
    return combiner == COMBINE_SUM && dtype_is_float(dtype) && !is_emulated(w, dtype) && !is_short;
}

static void fill_with_identity(Writer *w, View view, Combiner combiner)
{
    View identity = shape_of(view.dtype, 0, NULL);
    identity.scalar = gpu_constant(w, view.dtype, combiner_identity(combiner, view.dtype));
    copy_to(w, replacing(view), identity);
}

Destination begin_folding(Writer *w, Destination to, Combiner combiner, LLVMValueRef terms)
{
    if (combiner != COMBINE_STACK && to.combiner == COMBINE_STACK) {
        fill_with_identity(w, to.view, combiner);
        to.combiner = combiner;
    }
    if (!to.lost && needs_compensation(w, combiner, to.view.dtype, terms)) {
        View errors = to.view;
        to.lost = errors.buffer = new_twin(w, &to.view);
        fill_with_identity(w, errors, COMBINE_SUM);
    }
    return to;
}

Total total_begin(Writer *w, Combiner combiner, DType dtype, LLVMValueRef terms)
{
    LLVMValueRef identity = gpu_constant(w, dtype, combiner_identity(combiner, dtype));
    Total total = {combiner, dtype, new_variable(w, dtype), NULL};
    write_variable(w, total.total, identity);
    if (needs_compensation(w, combiner, dtype, terms)) {
        total.lost = new_variable(w, dtype);
        write_variable(w, total.lost, identity);
    }
    return total;
}

LLVMValueRef total_end(Writer *w, const Total *total)
{
    return read_variable(w, total->dtype, total->total);
}

void total_add(Writer *w, const Total *total, LLVMValueRef x)
{
    LLVMValueRef old = total_end(w, total);
    if (!total->lost) {
        write_variable(w, total->total, gpu_combine(w, total->combiner, total->dtype, old, x));
        return;
    }
    LLVMValueRef lost = read_variable(w, total->dtype, total->lost);
    write_variable(w, total->total, add_compensated(w, old, x, &lost));
    write_variable(w, total->lost, lost);
}

/* Folds RADIX shared values, `step` apart. */
enum { RADIX = 8 };

static LLVMValueRef fold_shared(Writer *w, Combiner combiner, DType dtype, LLVMValueRef first, int step)
{
    Emitter *e = &w->e;
    Total total = total_begin(w, combiner, dtype, llvm_i64(e, RADIX));
    CountedLoop loop = emit_for(e, llvm_i64(e, 0), llvm_i64(e, RADIX), llvm_i64(e, 1));
    LLVMValueRef index = emit_add(e, first, emit_mul(e, loop.index, llvm_i64(e, step)));
    LLVMValueRef place = shared_element(w, w->partials[dtype], index);
    total_add(w, &total, LLVMBuildLoad2(e->builder, register_type(w, dtype), place, ""));
    emit_end_for(e, &loop);
    return total_end(w, &total);
}

LLVMValueRef fold_over_group(Writer *w, Combiner combiner, DType dtype, LLVMValueRef x)
{
    _Static_assert(RADIX * RADIX == GROUP_THREADS, "the tree has two levels");
    Emitter *e = &w->e;
    if (dtype == DT_BOOL) {
        LLVMValueRef number = LLVMBuildZExt(e->builder, x, e->i32, "");
        return LLVMBuildIsNotNull(e->builder, fold_over_group(w, combiner, DT_I32, number), "");
    }
    if (!w->partials[dtype])
        w->partials[dtype] = w->target->shared_array(w->target, LLVMTypeOf(x), GROUP_THREADS);
    LLVMBuildStore(e->builder, x, shared_element(w, w->partials[dtype], w->thread));

    View leaders = shape_of(dtype, 1, (LLVMValueRef[]){llvm_i64(e, RADIX)});
    Sweep sweep = begin_sweep(w, &leaders);
    LLVMValueRef part = fold_shared(w, combiner, dtype, sweep.indices[0], RADIX);
    LLVMBuildStore(e->builder, part, shared_element(w, w->partials[dtype], sweep.indices[0]));
    end_sweep(w, &sweep);

    LLVMValueRef total = fold_shared(w, combiner, dtype, llvm_i64(e, 0), 1);
    w->target->barrier(w->target);
    return total;
}
