/* Admits a map's ops to a vector loop, one by one, and chooses its width. */
#include "backend/llvm/vector/plan.h"

#include "backend/llvm/kernel.h"
#include "backend/llvm/layout.h"
#include "backend/llvm/vector/interior.h"
#include "backend/llvm/vector/lanes.h"
#include "backend/llvm/work.h"
#include "ir/ownership.h"

enum {
    MOST_UNROLLING = 4,
    MOST_UNROLLED_WORK = 16,         /* in one trip */
    MOST_UNROLLED_FOLDING_WORK = 96, /* a fold gains more, since each step waits for the last */
    MOST_WAITING_WORK = 96,          /* in one iteration that waits for slow ops */
    LEAST_LONG_ROW = 256,
    MOST_SPELLED_OUT_WORK = 40, /* in all the trips of a short row */
    LEAST_EVEN_DIVISOR = 8,     /* of the index, such that the lanes usually share a quotient */
    LEAST_LANE_BYTES = 4,
    MOST_LANE_ELEMENTS = 1 << 15, /* in an array of which each lane has its own */
    LOOP_DOMINANCE = 4, /* how many times the work of long inner maps the body must be, to be vectorised round them */
    LEAST_STENCIL_VECTORS = 6,
};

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
    while (array->kind == VALUE_RESULT) {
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

static bool is_bounded(const Type *type)
{
    return type_element_count(type) != UNKNOWN_SIZE && type_element_count(type) <= MOST_LANE_ELEMENTS;
}

/* For a map or an `empty`, whose operands are all sizes. */
static bool admit_sizes(VectorPlan *plan, const Op *op)
{
    for (int k = 0; k < op->results.count; k++)
        if (type_element_count(op->results.at[k]->type) > MOST_LANE_ELEMENTS)
            return false;
    bool is_open = false;
    FOR_EACH (size, op->operands) {
        if (block_defines(plan->map->regions[0], size))
            return false;
        is_open |= !value_is_constant(size);
    }
    if (is_open)
        vec_push(&plan->program->arena, &plan->open_makers, op);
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
    case OP_MAP: return admit_sizes(plan, op) && admit_regions(plan, op);
    case OP_EMPTY: return admit_sizes(plan, op);
    case OP_TENSOR: return is_tiny(op->results.at[0]->type);
    case OP_RETAIN:
        return type_is_array(op->results.at[0]->type) && is_bounded(op->results.at[0]->type) &&
               !value_is_none(op->operands.at[0]);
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
    FOR_EACH (op, plan->inside) {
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

int elements_in_registers(const Op *map, int result)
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
        int elements = elements_in_registers(map, k);
        folds += map->ints.at[k] == COMBINE_STACK ? 0 : elements;
        widest = elements > widest ? elements : widest;
    }
    double work = guess_work(e->program, map->regions[0]).guess;
    for (int unrolling = MOST_UNROLLING; unrolling > 1; unrolling /= 2) {
        int wide = unrolling * plan->lanes;
        int most_work = folds || wide == range->most ? MOST_UNROLLED_FOLDING_WORK : MOST_UNROLLED_WORK;
        bool waits = plan->has_long_latency || plan->has_costly_op || plan->assumed.count;
        if (unrolling == 2 ? waits : plan->has_costly_op && range->most >= LEAST_LONG_ROW && range->most < INT64_MAX)
            most_work = MOST_WAITING_WORK * unrolling;
        bool adds_tail = range->multiple % plan->lanes == 0 && range->multiple % wide != 0;
        bool fits = wide <= range->most && range->alignment % wide == 0 && wide * widest <= MOST_SHUFFLED_LANES &&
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
    *plan = (VectorPlan){.map = map, .program = e->program, .varying.arena = e->arena, .lane_bytes = sizeof(int64_t)};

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
    if (e->optimise)
        plan->most_spelled_out = plan->lanes * (int64_t)(MOST_SPELLED_OUT_WORK / guess_work(e->program, body).guess);
    plan->unrolling = choose_unrolling(e, plan, range);
    return plan;
}

/* At most one more than a lane may have. Its op may never run, so a size may be anything, even negative. */
static LLVMValueRef capped_element_count(Emitter *e, const Op *maker, int result)
{
    LLVMValueRef sizes[MAX_RANK], count = llvm_i64(e, 1), cap = llvm_i64(e, MOST_LANE_ELEMENTS + 1);
    if (maker->code == OP_MAP)
        kernel_result_sizes(e, maker, result, sizes);
    for (int axis = 0; axis < maker->results.at[result]->type->rank; axis++) {
        LLVMValueRef size = maker->code == OP_MAP ? sizes[axis] : value_of(e, maker->operands.at[axis]);
        count = emit_min(e, emit_mul(e, count, emit_intrinsic(e, "llvm.umin", ARGS(size, cap))), cap);
    }
    return count;
}

LLVMValueRef emit_vector_loop_suits(Emitter *e, const VectorPlan *plan, const Range *range)
{
    if (!plan->open_makers.count)
        return NULL;
    LLVMValueRef largest = llvm_i64(e, 0), half_full = llvm_i64(e, plan->lanes / 2);
    FOR_EACH (maker, plan->open_makers)
        for (int k = 0; k < maker->results.count; k++)
            largest = emit_max(e, largest, capped_element_count(e, maker, k));
    LLVMValueRef fits = LLVMBuildICmp(e->builder, LLVMIntSLE, largest, llvm_i64(e, MOST_LANE_ELEMENTS), "");
    return LLVMBuildAnd(e->builder, fits, LLVMBuildICmp(e->builder, LLVMIntSLE, half_full, range->length, ""), "");
}

int vector_loop_lanes(const VectorPlan *plan)
{
    return plan->lanes * plan->unrolling;
}
