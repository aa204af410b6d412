/* Writes vector loops. The main loop is unrolled by using vectors that are wider than a register, which LLVM
 * splits. A tail of single registers under a mask, or of scalars where masks are slow, takes what is left. In a
 * stencil, the main loop keeps to the interior, and the tail takes both edges. */
#include "backend/llvm/vector/loop.h"

#include "backend/llvm/copy.h"
#include "backend/llvm/elementwise.h"
#include "backend/llvm/ops.h"
#include "backend/llvm/prefetch.h"
#include "backend/llvm/vector/interior.h"
#include "backend/llvm/vector/lane_arrays.h"
#include "backend/llvm/vector/lanes.h"

/* ---- Folds ---- */

/* One element of a result that is folded. */
typedef struct {
    int result, element;
    Combiner combiner;
    DType dtype;
    const Value *term;
    LLVMValueRef total; /* a variable, with a total for each lane */
} Fold;

typedef Vec(Fold) Folds;

static Folds begin_folds(Emitter *e, const Op *map, int lanes)
{
    Folds folds = {0};
    for (int k = 0; k < map->results.count; k++) {
        const Value *term = map->regions[0]->last->operands.at[k];
        for (int element = 0; map->ints.at[k] != COMBINE_STACK && element < elements_in_registers(map, k); element++) {
            Fold fold = {k, element, (Combiner)map->ints.at[k], term->type->dtype, term, NULL};
            fold.total = emit_variable_of(e, emit_splat(e, llvm_identity(e, fold.combiner, fold.dtype), lanes));
            vec_push(e->arena, &folds, fold);
        }
    }
    return folds;
}

static void add_terms(Emitter *e, const Folds *folds)
{
    for (int k = 0; k < folds->count; k++) {
        const Fold *fold = &folds->at[k];
        LLVMValueRef total = emit_read(e, fold->total);
        LLVMValueRef next =
            emit_combine(e, fold->combiner, fold->dtype, total, lanes_of_element(e, fold->term, fold->element));
        if (e->frame->mask)
            next = LLVMBuildSelect(e->builder, e->frame->mask, next, total, "");
        LLVMBuildStore(e->builder, next, fold->total);
    }
}

static void narrow_folds(Emitter *e, Folds *folds, int lanes)
{
    for (int k = 0; k < folds->count; k++) {
        Fold *fold = &folds->at[k];
        fold->total =
            emit_variable_of(e, emit_fold_lanes(e, emit_read(e, fold->total), fold->combiner, fold->dtype, lanes));
    }
}

/* ---- Loops ---- */

static void emit_all(Emitter *e, const Ops *ops)
{
    for (int k = 0; k < ops->count; k++)
        emit_op(e, ops->at[k]);
}

/* A scalar version of the map may emit these ops again, and must not find the sinks that they offered. */
static void emit_hoisted(Emitter *e, const Ops *ops)
{
    Map sinks = e->frame->sinks;
    bool was_hoisting = e->frame->is_hoisting;
    e->frame->sinks = (Map){.arena = e->arena};
    e->frame->is_hoisting = true;
    emit_all(e, ops);
    e->frame->sinks = sinks;
    e->frame->is_hoisting = was_hoisting;
}

/* One vector loop, while it is written. */
typedef struct {
    const VectorPlan *plan;
    const Range *range;
    const Sink *sinks;
    Folds folds;
} VectorLoop;

typedef enum { TRIPS_MAIN, TRIPS_WHOLE, TRIPS_MASKED } Trips;

static bool is_assumed(const VectorPlan *plan, const Op *op)
{
    for (int k = 0; k < plan->assumed.count; k++)
        if (plan->assumed.at[k] == op)
            return true;
    return false;
}

/* A tail is short, but the edge of a stencil may be as long as its map. */
static LLVMValueRef emit_lanes_left(Emitter *e, const VectorPlan *plan, LLVMValueRef left, int lanes)
{
    return emit_first_lanes(e, plan->assumed.count ? emit_min(e, left, llvm_i64(e, lanes)) : left, lanes);
}

static void emit_loop_of_trips(Emitter *e, const VectorLoop *v, LLVMValueRef from, LLVMValueRef to, int lanes,
                               Trips trips)
{
    const VectorPlan *plan = v->plan;
    const Block *body = plan->map->regions[0];
    CountedLoop loop = emit_for(e, from, to, llvm_i64(e, lanes));
    LLVMValueRef index = emit_add(e, v->range->start, loop.index);

    if (trips == TRIPS_MAIN)
        emit_prefetches(e, plan->map, index, lanes);
    e->frame->lanes = lanes;
    e->frame->mask = trips == TRIPS_MASKED ? emit_lanes_left(e, plan, emit_sub(e, to, loop.index), lanes) : NULL;
    bind_item(e, body->args.at[0], (Item){.value = index, .step = lanes > 1 ? llvm_i64(e, 1) : NULL});
    FOR_EACH (op, plan->inside) {
        if (trips == TRIPS_MAIN && is_assumed(plan, op))
            bind_value(e, op->results.at[0], llvm_int(e->i1, 1));
        else
            emit_op(e, op);
    }
    for (int k = 0; k < plan->map->results.count; k++) {
        const Value *yielded = body->last->operands.at[k];
        if (plan->map->ints.at[k] == COMBINE_STACK)
            emit_store_lanes(e, yielded, &v->sinks[k], index);
        else if (!elements_in_registers(plan->map, k))
            emit_copy_lanes(e, yielded, &(Item){.tensor = v->sinks[k].tensor}, v->sinks[k].combiner);
    }
    add_terms(e, &v->folds);
    e->frame->lanes = 0;
    e->frame->mask = NULL;
    emit_end_for(e, &loop);
}

/* The iterations from `from` to `to` in the range, `lanes` at a time. A few short trips are spelled out. */
static void emit_trips(Emitter *e, const VectorLoop *v, LLVMValueRef from, LLVMValueRef to, int lanes, Trips trips)
{
    int64_t first, end;
    if (!llvm_is_known(from, &first) || !llvm_is_known(to, &end) || end - first > v->plan->most_spelled_out ||
        lanes == 1) {
        emit_loop_of_trips(e, v, from, to, lanes, trips);
        return;
    }
    for (; first < end; first += lanes)
        emit_loop_of_trips(e, v, llvm_i64(e, first), llvm_i64(e, first + lanes < end ? first + lanes : end), lanes,
                           trips);
}

static LLVMValueRef round_down(Emitter *e, LLVMValueRef x, int power_of_two)
{
    return LLVMBuildAnd(e->builder, x, llvm_i64(e, -power_of_two), "");
}

static void emit_main_and_tail(Emitter *e, VectorLoop *v)
{
    const Range *range = v->range;
    int wide = vector_loop_lanes(v->plan);
    bool has_main = range->most >= wide, has_tail = range->multiple % wide != 0;
    LLVMValueRef zero = llvm_i64(e, 0), main_end = range->length;

    e->frame->masks_cost = !e->target->has_masks || !e->optimise;
    if (has_tail)
        main_end = has_main ? round_down(e, range->length, wide) : zero;
    if (has_main)
        emit_trips(e, v, zero, main_end, wide, TRIPS_MAIN);
    if (!has_tail)
        return;
    int lanes = e->frame->masks_cost && !v->plan->passes_arrays ? 1 : v->plan->lanes;
    narrow_folds(e, &v->folds, lanes);
    /* The last vector of a known count stands apart, so that its mask is a constant. */
    LLVMValueRef whole_end = LLVMIsConstant(range->length) ? round_down(e, range->length, lanes) : main_end;
    if (whole_end != main_end)
        emit_trips(e, v, main_end, whole_end, lanes, TRIPS_WHOLE);
    if (whole_end != range->length)
        emit_trips(e, v, whole_end, range->length, lanes, range->multiple % lanes ? TRIPS_MASKED : TRIPS_WHOLE);
}

static void emit_interior_and_edges(Emitter *e, VectorLoop *v)
{
    const Range *range = v->range;
    int lanes = v->plan->lanes, wide = vector_loop_lanes(v->plan);
    Interior interior = emit_interior(e, &v->plan->assumed);
    LLVMValueRef zero = llvm_i64(e, 0), begin = emit_max(e, emit_sub(e, interior.begin, range->start), zero);
    begin = emit_min(e, round_down(e, emit_add(e, begin, llvm_i64(e, lanes - 1)), lanes), range->length);
    LLVMValueRef end = emit_max(e, emit_min(e, emit_sub(e, interior.end, range->start), range->length), begin);
    end = emit_add(e, begin, round_down(e, emit_sub(e, end, begin), wide));
    emit_trips(e, v, begin, end, wide, TRIPS_MAIN);

    narrow_folds(e, &v->folds, lanes);
    CountedLoop edges = emit_for(e, zero, llvm_i64(e, 2), llvm_i64(e, 1));
    LLVMValueRef is_far = LLVMBuildIsNotNull(e->builder, edges.index, "");
    LLVMValueRef from = LLVMBuildSelect(e->builder, is_far, end, zero, "");
    LLVMValueRef to = LLVMBuildSelect(e->builder, is_far, range->length, begin, "");
    emit_trips(e, v, from, to, lanes, range->multiple % lanes ? TRIPS_MASKED : TRIPS_WHOLE);
    emit_end_for(e, &edges);
}

void emit_vector_loop(Emitter *e, const VectorPlan *plan, const Range *range, const Sink *sinks)
{
    VectorLoop v = {plan, range, sinks, begin_folds(e, plan->map, vector_loop_lanes(plan))};
    Folds *folds = &v.folds;
    LLVMValueRef *totals = arena_array(e->arena, LLVMValueRef, folds->count);
    for (int k = 0; k < folds->count; k++)
        totals[k] = emit_variable_of(e, llvm_identity(e, folds->at[k].combiner, folds->at[k].dtype));

    Conditional runs = emit_if(e, LLVMBuildICmp(e->builder, LLVMIntSLT, llvm_i64(e, 0), range->length, ""));
    emit_hoisted(e, &plan->before);
    begin_lane_arrays(e);
    if (plan->assumed.count)
        emit_interior_and_edges(e, &v);
    else
        emit_main_and_tail(e, &v);
    narrow_folds(e, folds, 1);
    for (int k = 0; k < folds->count; k++)
        LLVMBuildStore(e->builder, emit_read(e, folds->at[k].total), totals[k]);
    end_lane_arrays(e);
    emit_all(e, &plan->after);
    emit_end_if(e, &runs);

    for (int k = 0; k < folds->count; k++) {
        const Fold *fold = &folds->at[k];
        const Sink *sink = &sinks[fold->result];
        emit_put(e, emit_read(e, totals[k]), sink, tensor_element(e, &sink->tensor, fold->element));
    }
}
