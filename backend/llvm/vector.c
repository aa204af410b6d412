/* Plans and writes vector loops. The main loop is unrolled by using vectors that are wider than a register, which LLVM
 * splits. A tail of single registers under a mask, or of scalars where masks are slow, takes what is left. In a stencil,
 * the main loop keeps to the interior, and the tail takes both edges. */
#include "backend/llvm/vector.h"

#include "backend/llvm/copy.h"
#include "backend/llvm/elementwise.h"
#include "backend/llvm/interior.h"
#include "backend/llvm/lane_arrays.h"
#include "backend/llvm/lanes.h"
#include "backend/llvm/layout.h"
#include "backend/llvm/ops.h"
#include "backend/llvm/work.h"
#include "ir/ownership.h"

enum {
    MOST_UNROLLING = 4,
    MOST_UNROLLED_WORK = 16,         /* in one trip */
    MOST_UNROLLED_FOLDING_WORK = 96, /* a fold gains more, since each step waits for the last */
    MOST_UNROLLED_WAITING_WORK = 192,
    LEAST_EVEN_DIVISOR = 8, /* of the index, such that the lanes usually share a quotient */
    LEAST_LANE_BYTES = 4,
    LOOP_DOMINANCE = 4, /* how many times the work of long inner maps the body must be, to be vectorised round them */
    LEAST_STENCIL_VECTORS = 6,
};

struct VectorPlan {
    const Op *map;
    Program *program;
    Map varying;               /* the values that are computed in the loop */
    Ops before, inside, after; /* the body's ops, by where they go */
    Ops assumed;               /* the conditions that hold throughout the main loop */
    int lane_bytes;            /* of the narrowest number in the loop */
    bool has_division, has_long_latency, has_costly_op;
    bool passes_arrays; /* through a branch or a loop */
    int lanes, unrolling;
};

/* ---- Planning ---- */

static bool is_varying(const VectorPlan *plan, const Value *value)
{
    return map_get(&plan->varying, value) != NULL;
}

static bool uses_varying(const VectorPlan *plan, const Op *op)
{
    for (int k = 0; k < op->operands.count; k++)
        if (is_varying(plan, op->operands.at[k]))
            return true;
    for (int region = 0; region < 2 && op->regions[region]; region++)
        FOR_EACH_OP (inner, op->regions[region])
            if (uses_varying(plan, inner))
                return true;
    return false;
}

static void mark_varying(VectorPlan *plan, const Values *values)
{
    for (int k = 0; k < values->count; k++) {
        const Type *type = values->at[k]->type;
        map_put(&plan->varying, values->at[k], plan);
        if (type_is_scalar(type) && type->dtype != DT_BOOL && dtype_bytes(type->dtype) < plan->lane_bytes)
            plan->lane_bytes = dtype_bytes(type->dtype);
    }
}

/* Lanes may see different parts of a tensor, but not different shapes. */
static bool has_uniform_shape(const VectorPlan *plan, const Op *view)
{
    if (view->code == OP_RESHAPE && is_varying(plan, view_base(view->operands.at[0])))
        return false; /* a lane array is not row-major */
    if (view->code == OP_EXTRACT || op_has(view, UPDATES)) {
        Index index = op_index(view);
        for (int axis = 0; axis < index.count; axis++)
            if (index.at[axis].count && is_varying(plan, index.at[axis].count))
                return false;
        return true;
    }
    for (int k = 1; k < view->operands.count; k++)
        if (is_varying(plan, view->operands.at[k]))
            return false;
    return type_is_array(view->operands.at[0]->type);
}

static bool is_tiny(const Type *type)
{
    return type_element_count(type) > 0 && type_element_count(type) <= MOST_TINY_ELEMENTS;
}

static bool are_tiny(const Values *values)
{
    for (int k = 0; k < values->count; k++)
        if (!is_tiny(values->at[k]->type))
            return false;
    return true;
}

static bool is_lane_array(const VectorPlan *plan, Value *value)
{
    return type_is_array(value->type) && is_varying(plan, view_base(value)) && value_is_owned(view_base(value));
}

/* The array that a chain of updates began with. Branches and loops must have been admitted. */
static const Value *origin_of(const Value *array)
{
    for (; array->kind == VALUE_RESULT;) {
        const Op *op = array->op;
        if (op->code == OP_IF)
            array = op->regions[0]->last->operands.at[array->index];
        else if (op->code == OP_LOOP || op->code == OP_UNIQUE || op_has(op, UPDATES))
            array = op->operands.at[op->code == OP_LOOP ? array->index : 0];
        else
            break;
    }
    return array;
}

/* Whether the results of a branch or loop are scalars, and lane arrays that it only updates. */
static bool passes_in_place(VectorPlan *plan, const Op *op)
{
    for (int k = 0; k < op->results.count; k++) {
        if (type_is_scalar(op->results.at[k]->type))
            continue;
        const Block *first = op->regions[0];
        Value *entering = op->code == OP_LOOP ? op->operands.at[k] : op->regions[1]->last->operands.at[k];
        const Value *expected = op->code == OP_LOOP ? first->args.at[k] : origin_of(entering);
        if (!is_lane_array(plan, entering) || origin_of(first->last->operands.at[k]) != expected)
            return false;
        plan->passes_arrays = true;
    }
    return true;
}

static bool has_uniform_operands(const VectorPlan *plan, const Op *op)
{
    for (int k = 0; k < op->operands.count; k++)
        if (is_varying(plan, op->operands.at[k]))
            return false;
    return true;
}

/* No processor divides vectors of integers. Shifts and some divisions of the index need not. */
static bool is_slow_division(const Op *op)
{
    if ((op->code != OP_DIV && op->code != OP_MOD) || op->results.at[0]->type->dtype != DT_I64)
        return false;
    int64_t divisor = value_is_constant(op->operands.at[1]) ? op->operands.at[1]->constant.i : 0;
    bool stays_linear = divisor % LEAST_EVEN_DIVISOR == 0 && op->operands.at[0]->kind == VALUE_ARGUMENT;
    return divisor <= 0 || ((divisor & (divisor - 1)) != 0 && !stays_linear);
}

static bool admit(VectorPlan *plan, const Op *op);

static bool admit_regions(VectorPlan *plan, const Op *op)
{
    for (int region = 0; region < 2 && op->regions[region]; region++) {
        const Block *block = op->regions[region];
        mark_varying(plan, &block->args);
        for (const Op *inner = block->first; inner != block->last; inner = inner->next)
            if (!admit(plan, inner))
                return false;
    }
    return true;
}

/* Whether an op can stand in a vector loop. */
static bool admit(VectorPlan *plan, const Op *op)
{
    mark_varying(plan, &op->results);
    plan->has_division |= is_slow_division(op);
    plan->has_long_latency |= op->code == OP_DIV || op->code == OP_SQRT || op->code == OP_RSQRT;
    plan->has_costly_op |= op_has(op, COSTLY);
    switch (op->code) {
    case OP_IF:
    case OP_LOOP: return admit_regions(plan, op) && passes_in_place(plan, op);
    case OP_MAP: return has_uniform_operands(plan, op) && admit_regions(plan, op);
    case OP_EMPTY: return has_uniform_operands(plan, op);
    case OP_TENSOR: return is_tiny(op->results.at[0]->type);
    case OP_RETAIN: return type_is_array(op->results.at[0]->type) && !value_is_none(op->operands.at[0]);
    case OP_INSERT:
    case OP_ACCUMULATE: return is_lane_array(plan, op->operands.at[0]) && has_uniform_shape(plan, op);
    case OP_UNIQUE:
    case OP_RELEASE: return is_lane_array(plan, op->operands.at[0]);
    case OP_GUARD:
    case OP_DIM:
    case OP_DEBUG: return true;
    default: return op_has(op, IS_VIEW) ? has_uniform_shape(plan, op) : op_is_elementwise(op);
    }
}

static bool consumes_anything(const Op *op)
{
    for (int k = 0; k < op->operands.count; k++)
        if (!value_is_trivial(op->operands.at[k]) && op_consumes(op, k))
            return true;
    for (int region = 0; region < 2 && op->regions[region]; region++)
        FOR_EACH_OP (inner, op->regions[region])
            if (consumes_anything(inner))
                return true;
    return false;
}

/* Whether an op gives an array that is then updated or yielded, so that each iteration needs its own. */
static bool gives_consumed_array(const VectorPlan *plan, const Op *op)
{
    for (int k = 0; k < op->results.count; k++) {
        const Ops *users = value_is_owned(op->results.at[k]) ? map_get(&plan->program->users, op->results.at[k]) : NULL;
        for (int use = 0; users && use < users->count; use++)
            for (int i = 0; i < users->at[use]->operands.count; i++)
                if (users->at[use]->operands.at[i] == op->results.at[k] && users->at[use]->code != OP_RELEASE &&
                    op_consumes(users->at[use], i))
                    return true;
    }
    return false;
}

/* The work that is spent on whole arrays, which is better vectorised along them. */
static double array_work(Program *program, const Op *op)
{
    if (op->code == OP_MAP && !(is_short_map(op) && are_tiny(&op->results)))
        return guess_op_work(program, op).guess;
    const Value *copied = op->code == OP_RETAIN ? op->operands.at[0] : op_has(op, UPDATES) ? op->operands.at[1] : NULL;
    if (copied)
        return is_tiny(copied->type) ? 0 : guess_element_count(program, copied).guess;
    double work = 0, all = 0;
    for (int region = 0; region < 2 && op->regions[region]; region++) {
        all += guess_work(program, op->regions[region]).guess;
        FOR_EACH_OP (inner, op->regions[region])
            work += array_work(program, inner);
    }
    return work > 0 ? work / all * guess_op_work(program, op).guess : 0;
}

/* Lanes are worth having round long arrays only for the sake of a loop. */
static bool is_mostly_sequential(const VectorPlan *plan)
{
    double arrays = 0, loops = 0;
    for (int k = 0; k < plan->inside.count; k++) {
        const Op *op = plan->inside.at[k];
        arrays += array_work(plan->program, op);
        loops += op->code == OP_LOOP ? guess_op_work(plan->program, op).guess : 0;
    }
    const Values *yielded = &plan->map->regions[0]->last->operands;
    for (int k = 0; k < yielded->count; k++)
        arrays += is_tiny(yielded->at[k]->type) ? 0 : 1 + guess_element_count(plan->program, yielded->at[k]).guess;
    return LOOP_DOMINANCE * arrays <= loops;
}

static bool relies_on_nothing(const Op *op)
{
    return op_is_elementwise(op) || op_is_view(op) || op->code == OP_DIM;
}

/* What all iterations share is done once, before the loop, unless it may rely on a check inside. */
static bool sort_ops(Emitter *e, VectorPlan *plan)
{
    const Block *body = plan->map->regions[0];
    bool is_checked = false;
    mark_varying(plan, &body->args);
    for (const Op *op = body->first; op != body->last; op = op->next) {
        bool varies = uses_varying(plan, op) || gives_consumed_array(plan, op);
        if (op->code == OP_RELEASE && !varies) {
            vec_push(e->arena, &plan->after, op);
        } else if (!varies && !consumes_anything(op) && (!is_checked || relies_on_nothing(op))) {
            vec_push(e->arena, &plan->before, op);
        } else if (admit(plan, op)) {
            vec_push(e->arena, &plan->inside, op);
            is_checked |= op_has(op, MAY_FAIL);
        } else {
            return false;
        }
    }
    return true;
}

/* The elements of a result that are held in registers: none unless it is tiny. */
static int yielded_count(const Op *map, int result)
{
    const Type *type = map->regions[0]->last->operands.at[result]->type;
    return is_tiny(type) ? (int)type_element_count(type) : 0;
}

/* Unrolling hides the loop's own cost in a short body, and in a longer one the waits of folds and slow ops. */
static int choose_unrolling(Emitter *e, const VectorPlan *plan, const Range *range)
{
    const Op *map = plan->map;
    int folds = 0, widest = 1;
    for (int k = 0; k < map->results.count; k++) {
        int elements = yielded_count(map, k);
        folds += map->ints.at[k] == COMBINE_STACK ? 0 : elements;
        widest = elements > widest ? elements : widest;
    }
    double work = guess_work(e->program, map->regions[0]).guess;
    for (int unrolling = MOST_UNROLLING; unrolling > 1; unrolling /= 2) {
        int wide = unrolling * plan->lanes;
        int most_work = folds || wide == range->most ? MOST_UNROLLED_FOLDING_WORK : MOST_UNROLLED_WORK;
        if (unrolling == 2 && (plan->has_long_latency || plan->has_costly_op || plan->assumed.count))
            most_work = MOST_UNROLLED_WAITING_WORK;
        bool adds_tail = range->multiple % plan->lanes == 0 && range->multiple % wide != 0;
        bool fits = wide <= range->most && wide * widest <= MOST_SHUFFLED_LANES &&
                    unrolling * folds <= e->target->vector_registers / 2;
        if (unrolling * work <= most_work && fits && !adds_tail)
            return unrolling;
    }
    return 1;
}

VectorPlan *plan_vector_loop(Emitter *e, const Op *map, const Range *range)
{
    const Block *body = map->regions[0];
    VectorPlan *plan = arena_new(e->arena, VectorPlan);
    *plan =
        (VectorPlan){.map = map, .program = e->program, .varying.arena = e->arena, .lane_bytes = sizeof(int64_t)};

    for (int k = 0; k < map->results.count; k++) {
        const Value *yielded = body->last->operands.at[k];
        if (type_is_array(yielded->type) && value_is_none(yielded))
            return NULL;
        if (dtype_bytes(yielded->type->dtype) < plan->lane_bytes && yielded->type->dtype != DT_BOOL)
            plan->lane_bytes = dtype_bytes(yielded->type->dtype);
    }
    if (!sort_ops(e, plan) || !is_mostly_sequential(plan))
        return NULL;

    plan->lanes = e->target->vector_bytes / (plan->lane_bytes > LEAST_LANE_BYTES ? plan->lane_bytes : LEAST_LANE_BYTES);
    while (plan->lanes / 2 >= range->most)
        plan->lanes /= 2;
    if (plan->lanes < 2 || (plan->has_division && !plan->has_costly_op))
        return NULL;
    if (e->optimise && range->most >= LEAST_STENCIL_VECTORS * plan->lanes)
        plan->assumed = interior_conditions(e->arena, map);
    plan->unrolling = choose_unrolling(e, plan, range);
    return plan;
}

bool vector_loop_folds_at_once(const VectorPlan *plan, int result)
{
    return yielded_count(plan->map, result) > 0;
}

int vector_loop_lanes(const VectorPlan *plan)
{
    return plan->lanes * plan->unrolling;
}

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

static LLVMValueRef load_total(Emitter *e, const Fold *fold)
{
    return LLVMBuildLoad2(e->builder, LLVMGetAllocatedType(fold->total), fold->total, "");
}

static void restart_total(Emitter *e, Fold *fold, LLVMValueRef total)
{
    fold->total = emit_variable(e, LLVMTypeOf(total));
    LLVMBuildStore(e->builder, total, fold->total);
}

static Folds begin_folds(Emitter *e, const Op *map, int lanes)
{
    Folds folds = {0};
    for (int k = 0; k < map->results.count; k++) {
        const Value *term = map->regions[0]->last->operands.at[k];
        for (int element = 0; map->ints.at[k] != COMBINE_STACK && element < yielded_count(map, k); element++) {
            Fold fold = {k, element, (Combiner)map->ints.at[k], term->type->dtype, term, NULL};
            restart_total(e, &fold, emit_splat(e, llvm_identity(e, fold.combiner, fold.dtype), lanes));
            vec_push(e->arena, &folds, fold);
        }
    }
    return folds;
}

static void add_terms(Emitter *e, const Folds *folds)
{
    for (int k = 0; k < folds->count; k++) {
        const Fold *fold = &folds->at[k];
        LLVMValueRef total = load_total(e, fold);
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
        restart_total(e, fold, emit_fold_lanes(e, load_total(e, fold), fold->combiner, fold->dtype, lanes));
    }
}

/* ---- Loops ---- */

static void emit_all(Emitter *e, const Ops *ops)
{
    for (int k = 0; k < ops->count; k++)
        emit_op(e, ops->at[k]);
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

/* The iterations from `from` to `to` in the range, `lanes` at a time. */
static void emit_trips(Emitter *e, const VectorLoop *v, LLVMValueRef from, LLVMValueRef to, int lanes, Trips trips)
{
    const VectorPlan *plan = v->plan;
    const Block *body = plan->map->regions[0];
    CountedLoop loop = emit_for(e, from, to, llvm_i64(e, lanes));
    LLVMValueRef index = emit_add(e, v->range->start, loop.index);

    e->frame->lanes = lanes;
    e->frame->mask = trips == TRIPS_MASKED ? emit_first_lanes(e, emit_sub(e, to, loop.index), lanes) : NULL;
    bind_item(e, body->args.at[0], (Item){.value = index, .step = lanes > 1 ? llvm_i64(e, 1) : NULL});
    for (int k = 0; k < plan->inside.count; k++) {
        const Op *op = plan->inside.at[k];
        if (trips == TRIPS_MAIN && is_assumed(plan, op))
            bind_value(e, op->results.at[0], llvm_int(e->i1, 1));
        else
            emit_op(e, op);
    }
    for (int k = 0; k < plan->map->results.count; k++) {
        const Value *yielded = body->last->operands.at[k];
        if (plan->map->ints.at[k] == COMBINE_STACK)
            emit_store_lanes(e, yielded, &v->sinks[k], index);
        else if (!vector_loop_folds_at_once(plan, k))
            emit_copy_lanes(e, yielded, &(Item){.tensor = v->sinks[k].tensor}, v->sinks[k].combiner);
    }
    add_terms(e, &v->folds);
    emit_release_yielded(e, body);
    e->frame->lanes = 0;
    e->frame->mask = NULL;
    emit_end_for(e, &loop);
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
    for (int k = 0; k < folds->count; k++) {
        totals[k] = emit_variable(e, llvm_type(e, folds->at[k].dtype, 1));
        LLVMBuildStore(e->builder, llvm_identity(e, folds->at[k].combiner, folds->at[k].dtype), totals[k]);
    }

    Conditional runs = emit_if(e, LLVMBuildICmp(e->builder, LLVMIntSLT, llvm_i64(e, 0), range->length, ""));
    emit_all(e, &plan->before);
    if (plan->assumed.count)
        emit_interior_and_edges(e, &v);
    else
        emit_main_and_tail(e, &v);
    narrow_folds(e, folds, 1);
    for (int k = 0; k < folds->count; k++)
        LLVMBuildStore(e->builder, load_total(e, &folds->at[k]), totals[k]);
    emit_all(e, &plan->after);
    emit_end_if(e, &runs);

    for (int k = 0; k < folds->count; k++) {
        Fold *fold = &folds->at[k];
        const Sink *sink = &sinks[fold->result];
        fold->total = totals[k];
        emit_put(e, load_total(e, fold), sink, tensor_element(e, &sink->tensor, fold->element));
    }
}
