/* A map is a loop over blocks, and in each a vector loop or else a plain one. A float sum is made block by block, and
 * the blocks are about as long as they are many, so its error grows only as the root of its length. */
#include "backend/llvm/map.h"

#include "backend/llvm/copy.h"
#include "backend/llvm/elementwise.h"
#include "backend/llvm/layout.h"
#include "backend/llvm/ops.h"
#include "backend/llvm/placement.h"
#include "backend/llvm/prefetch.h"
#include "backend/llvm/vector/loop.h"

enum {
    LEAST_BLOCK_BITS = 8,
    MOST_UNBLOCKED_TERMS = 1024,
    LEAST_TERMS_WORTH_A_PARTIAL = 16, /* of a tensor, which takes two more passes */
};

static int64_t greatest_common_divisor(int64_t x, int64_t y)
{
    return y == 0 ? x : greatest_common_divisor(y, x % y);
}

Range whole_range(Emitter *e, LLVMValueRef count)
{
    int64_t known;
    if (llvm_is_known(count, &known) && known > 0)
        return (Range){llvm_i64(e, 0), count, known, known, 0};
    return (Range){llvm_i64(e, 0), count, INT64_MAX, 1, 0};
}

Range part_of_range(Emitter *e, const Range *range, LLVMValueRef offset, LLVMValueRef size, int64_t size_multiple)
{
    Range part = {.start = emit_add(e, range->start, offset), .most = range->most};
    int64_t known;
    if (llvm_is_known(size, &known)) {
        part.most = known < part.most ? known : part.most;
        size_multiple = known;
    }
    part.alignment = greatest_common_divisor(range->alignment, size_multiple);
    part.multiple = greatest_common_divisor(range->multiple, size_multiple);
    part.length =
        part.multiple == part.most ? llvm_i64(e, part.most) : emit_min(e, size, emit_sub(e, range->length, offset));
    return part;
}

static Combiner combiner_of(const Op *map, int result)
{
    return (Combiner)map->ints.at[result];
}

static bool is_float_sum(const Op *map, int result)
{
    return combiner_of(map, result) == COMBINE_SUM && dtype_is_float(map->results.at[result]->type->dtype);
}

/* Whether a plain loop folds a result by itself before it joins the sink. That also keeps a scalar in a register, and
 * lets a tensor take the order that suits the loops inside. */
static bool needs_partial(const Op *map, int result, const Range *range, const Sink *sink)
{
    if (combiner_of(map, result) == COMBINE_STACK)
        return false;
    bool is_long_sum = is_float_sum(map, result) && range->most > MOST_UNBLOCKED_TERMS / sink->terms;
    bool is_reordered = best_output_axis(map->regions[0]->last->operands.at[result]) >= 0 && sink->tensor.dense;
    return sink->tensor.rank == 0 || (range->most >= LEAST_TERMS_WORTH_A_PARTIAL && (is_long_sum || is_reordered));
}

static int64_t terms_after(int64_t terms, const Range *range)
{
    return range->most < MOST_UNBLOCKED_TERMS && terms < MOST_UNBLOCKED_TERMS ? terms * range->most
                                                                              : MOST_UNBLOCKED_TERMS;
}

static void fill_with_identity(Emitter *e, const Strided *tensor, Combiner combiner)
{
    emit_fill(e, llvm_identity(e, combiner, tensor->dtype), &(Sink){.tensor = *tensor});
}

static void emit_plain_loop(Emitter *e, const Op *map, const Range *range, const Sink *sinks, const bool *has_partial)
{
    int count = map->results.count;
    Item *partials = arena_array(e->arena, Item, count);
    Sink *steps = arena_array(e->arena, Sink, count);
    const Sink **yields = arena_array(e->arena, const Sink *, count);

    for (int k = 0; k < count; k++) {
        const Strided *total = &sinks[k].tensor;
        steps[k] = sinks[k];
        yields[k] = &steps[k];
        if (has_partial[k]) {
            partials[k] = emit_temporary(e, total->dtype, total->rank, total->sizes);
            fill_with_identity(e, &partials[k].tensor, combiner_of(map, k));
            int axis = best_output_axis(map->regions[0]->last->operands.at[k]);
            if (axis >= 0)
                partials[k].tensor = with_fastest_axis(e, &partials[k].tensor, axis);
            steps[k] = (Sink){partials[k].tensor, combiner_of(map, k), 1};
        }
        if (combiner_of(map, k) != COMBINE_STACK)
            steps[k].terms = terms_after(steps[k].terms, range);
    }

    bool repeated = e->frame->repeats;
    CountedLoop loop = emit_for(e, llvm_i64(e, 0), range->length, llvm_i64(e, 1));
    LLVMValueRef index = emit_add(e, range->start, loop.index);
    bind_value(e, map->regions[0]->args.at[0], index);
    for (int k = 0; k < count; k++)
        if (combiner_of(map, k) == COMBINE_STACK)
            steps[k].tensor = tensor_row(e, &sinks[k].tensor, index);
    e->frame->repeats |= range->most > 1;
    plan_prefetches(e, map, index, sinks);
    emit_ops_into(e, map->regions[0], yields);
    forget_prefetches(e, map);
    e->frame->repeats = repeated;
    emit_end_for(e, &loop);

    for (int k = 0; k < count; k++) {
        if (has_partial[k]) {
            emit_copy(e, &partials[k].tensor, &sinks[k]);
            emit_object_release(e, &partials[k]);
        }
    }
}

/* The iterations in a block, when each trip takes `lanes` of them: a power of two. */
static LLVMValueRef block_size(Emitter *e, const Range *range, int lanes)
{
    int lane_bits = __builtin_ctz(lanes), least = LEAST_BLOCK_BITS + lane_bits;
    if (range->most < INT64_MAX) {
        int bits = (64 - __builtin_clzll(range->most) + lane_bits) / 2;
        return llvm_i64(e, (int64_t)1 << (bits > least ? bits : least));
    }
    LLVMValueRef zeros = emit_intrinsic(e, "llvm.ctlz", ARGS(range->length, llvm_int(e->i1, 0)));
    LLVMValueRef bits = LLVMBuildLShr(e->builder, emit_sub(e, llvm_i64(e, 64 + lane_bits), zeros), llvm_i64(e, 1), "");
    return LLVMBuildShl(e->builder, llvm_i64(e, 1), emit_max(e, bits, llvm_i64(e, least)), "");
}

/* What is yielded may know more of its shape than the result does. */
static Sink with_known_sizes(Emitter *e, const Sink *given, const Type *yielded)
{
    Sink sink = *given;
    LLVMValueRef *sizes = sink.tensor.sizes + sink.tensor.rank - yielded->rank;
    for (int axis = 0; axis < yielded->rank; axis++)
        if (yielded->sizes[axis] != UNKNOWN_SIZE)
            sizes[axis] = llvm_i64(e, yielded->sizes[axis]);
    return sink;
}

/* Whether a fold is sure to have the sizes of what it yields only once a trip has passed its guards. */
static bool has_doubtful_sizes(const Op *map, int result, const Sink *given, const Sink *known)
{
    for (int axis = 0; op_folds(map, result) && axis < given->tensor.rank; axis++)
        if (given->tensor.sizes[axis] != known->tensor.sizes[axis])
            return true;
    return false;
}

static void emit_blocks(Emitter *e, const Op *map, const VectorPlan *plan, const Range *range, const Sink *given)
{
    int count = map->results.count;
    int lanes = plan ? vector_loop_lanes(plan) : 1;
    Sink *sinks = arena_array(e->arena, Sink, count);
    bool *has_partial = arena_array(e->arena, bool, count), has_blocks = false;

    for (int k = 0; k < count; k++) {
        sinks[k] = with_known_sizes(e, &given[k], map->regions[0]->last->operands.at[k]->type);
        has_partial[k] = needs_partial(map, k, range, &sinks[k]);
        has_blocks |= is_float_sum(map, k) && (plan || has_partial[k]) && range->most > lanes << LEAST_BLOCK_BITS;
    }
    /* Where a total is made in one piece, it can simply be stored. */
    bool needs_trips = false;
    for (int k = 0; k < count; k++) {
        bool is_doubtful = has_doubtful_sizes(map, k, &given[k], &sinks[k]);
        bool is_in_one_piece = !has_blocks && (plan ? elements_in_registers(map, k) > 0 : has_partial[k]);
        if (op_folds(map, k) && sinks[k].combiner == COMBINE_STACK && (is_doubtful || !is_in_one_piece)) {
            fill_with_identity(e, &given[k].tensor, combiner_of(map, k));
            sinks[k] = (Sink){sinks[k].tensor, combiner_of(map, k), 1};
        }
        needs_trips |= is_doubtful;
    }

    Conditional runs = {0};
    if (needs_trips)
        runs = emit_if(e, LLVMBuildICmp(e->builder, LLVMIntSLT, llvm_i64(e, 0), range->length, ""));
    CountedLoop blocks = {0};
    Range block = *range;
    if (has_blocks) {
        blocks = emit_for(e, llvm_i64(e, 0), range->length, block_size(e, range, lanes));
        block = part_of_range(e, range, blocks.index, blocks.step, lanes << LEAST_BLOCK_BITS);
    }
    if (plan)
        emit_vector_loop(e, plan, &block, sinks);
    else
        emit_plain_loop(e, map, &block, sinks, has_partial);
    emit_end_for(e, &blocks);
    if (needs_trips)
        emit_end_if(e, &runs);
}

/* A value that has an item is taken to be in sight, which those of a map's other version are not. */
static void forget_items(Emitter *e, const Block *block)
{
    FOR_EACH (argument, block->args)
        map_put(&e->frame->items, argument, NULL);
    FOR_EACH_OP (op, block) {
        FOR_EACH (result, op->results)
            map_put(&e->frame->items, result, NULL);
        for (int r = 0; r < 2 && op->regions[r]; r++)
            forget_items(e, op->regions[r]);
    }
}

void emit_map(Emitter *e, const Op *map, const Range *range, const Sink *sinks)
{
    VectorPlan *plan = e->frame->vectorises ? plan_vector_loop(e, map, range) : NULL;
    LLVMValueRef suits = plan ? emit_vector_loop_suits(e, plan, range) : NULL;
    if (!suits) {
        emit_blocks(e, map, plan, range, sinks);
        return;
    }
    Conditional choice = emit_if(e, suits);
    emit_blocks(e, map, plan, range, sinks);
    emit_else(e, &choice);
    forget_items(e, map->regions[0]);
    emit_blocks(e, map, NULL, range, sinks);
    emit_end_if(e, &choice);
}
