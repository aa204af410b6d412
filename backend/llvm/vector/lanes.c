/* Ops in vector loops. Index arithmetic stays scalar while it is linear, since that is what makes a load contiguous.
 * Branches and loops run under masks. */
#include "backend/llvm/vector/lanes.h"

#include "backend/llvm/copy.h"
#include "backend/llvm/elementwise.h"
#include "backend/llvm/ops.h"
#include "backend/llvm/vector/lane_arrays.h"

enum {
    MOST_SHUFFLED_STRIDE = 4,
    SMALL_NUMBER = 1 << 30, /* an index can take on several without wrapping */
};

static bool is_vector(const Item *item)
{
    return llvm_lanes(item->value) > 1;
}

static bool is_uniform(const Item *item)
{
    return !item->step && !is_vector(item);
}

static LLVMValueRef emit_ramp(Emitter *e, LLVMValueRef step)
{
    int lanes = e->frame->lanes;
    return LLVMBuildMul(e->builder, emit_splat(e, step, lanes), llvm_series(e->i64, 0, 1, lanes), "");
}

static LLVMValueRef spelled_out(Emitter *e, const Item *item)
{
    if (is_vector(item))
        return item->value;
    LLVMValueRef first = emit_splat(e, item->value, e->frame->lanes);
    return item->step ? LLVMBuildAdd(e->builder, first, emit_ramp(e, item->step), "") : first;
}

static LLVMValueRef lanes_of(Emitter *e, const Value *value)
{
    Item item = item_of(e, value);
    return spelled_out(e, &item);
}

/* ---- Memory ---- */

LLVMValueRef offset_lanes(Emitter *e, Item *view, const Item *index, LLVMValueRef stride)
{
    if (is_vector(index)) {
        LLVMValueRef spread = index->value;
        if (!llvm_equals(stride, 1))
            spread = LLVMBuildMul(e->builder, spread, emit_splat(e, stride, llvm_lanes(spread)), "");
        view->spread = view->spread ? LLVMBuildAdd(e->builder, view->spread, spread, "") : spread;
        return llvm_i64(e, 0);
    }
    if (index->step) {
        LLVMValueRef step = emit_mul(e, index->step, stride);
        view->step = view->step ? emit_add(e, view->step, step) : step;
    }
    return emit_mul(e, index->value, stride);
}

static LLVMValueRef shuffle(Emitter *e, LLVMValueRef x, LLVMValueRef y, LLVMValueRef picks)
{
    return LLVMBuildShuffleVector(e->builder, x, y ? y : LLVMGetPoison(LLVMTypeOf(x)), picks, "");
}

/* Vectors of one type, end to end, and padded to a power of two of them. It overwrites `parts`. */
static LLVMValueRef concatenate(Emitter *e, LLVMValueRef *parts, int count)
{
    for (; count > 1; count = (count + 1) / 2) {
        LLVMValueRef both = llvm_series(e->i32, 0, 1, 2 * llvm_lanes(parts[0]));
        for (int k = 0; k < count; k += 2)
            parts[k / 2] = shuffle(e, parts[k], k + 1 < count ? parts[k + 1] : NULL, both);
    }
    return parts[0];
}

/* Loads all that lies between the lanes' elements. The last vector is moved back, so as not to pass the last element.
 */
static LLVMValueRef load_and_shuffle(Emitter *e, const Strided *view, int stride)
{
    int lanes = e->frame->lanes, last_start = (stride - 1) * lanes;
    LLVMValueRef parts[MOST_SHUFFLED_STRIDE], picks[MOST_SHUFFLED_LANES];
    for (int k = 0; k < stride; k++) {
        int start = k < stride - 1 ? k * lanes : last_start - (stride - 1);
        parts[k] = emit_load(e, view->dtype, lanes, emit_offset(e, view->dtype, view->data, llvm_i64(e, start)), NULL);
    }
    for (int lane = 0; lane < lanes; lane++)
        picks[lane] = llvm_i32(e, lane * stride < last_start ? lane * stride : lane * stride + stride - 1);
    return shuffle(e, concatenate(e, parts, stride), NULL, LLVMConstVector(picks, lanes));
}

static LLVMValueRef load_reversed(Emitter *e, const Strided *view)
{
    int lanes = e->frame->lanes;
    LLVMValueRef backwards = llvm_series(e->i32, lanes - 1, -1, lanes);
    LLVMValueRef mask = e->frame->mask ? shuffle(e, e->frame->mask, NULL, backwards) : NULL;
    LLVMValueRef last = emit_offset(e, view->dtype, view->data, llvm_i64(e, 1 - lanes));
    return shuffle(e, emit_load(e, view->dtype, lanes, last, mask), NULL, backwards);
}

static LLVMValueRef load_one_by_one(Emitter *e, const Strided *view, LLVMValueRef step)
{
    LLVMValueRef vector = LLVMGetPoison(llvm_type(e, view->dtype, e->frame->lanes));
    for (int lane = 0; lane < e->frame->lanes; lane++) {
        LLVMValueRef address = emit_offset(e, view->dtype, view->data, emit_mul(e, step, llvm_i64(e, lane)));
        LLVMValueRef element = emit_load(e, view->dtype, 1, address, NULL);
        vector = LLVMBuildInsertElement(e->builder, vector, element, llvm_i32(e, lane), "");
    }
    return vector;
}

static LLVMValueRef lane_addresses(Emitter *e, const Item *view)
{
    LLVMValueRef offsets = view->spread;
    if (view->step)
        offsets = offsets ? LLVMBuildAdd(e->builder, offsets, emit_ramp(e, view->step), "") : emit_ramp(e, view->step);
    return emit_offset(e, view->tensor.dtype, view->tensor.data, offsets);
}

/* Lanes that are not in use read a constant, which needs no branch for each. */
static LLVMValueRef gather(Emitter *e, const Item *view)
{
    LLVMValueRef addresses = lane_addresses(e, view);
    if (e->frame->mask) {
        LLVMValueRef harmless = emit_splat(e, emit_constant_data(e, llvm_i64(e, 0)), e->frame->lanes);
        addresses = LLVMBuildSelect(e->builder, e->frame->mask, addresses, harmless, "");
    }
    return emit_gather(e, view->tensor.dtype, addresses);
}

static bool can_mask(const Emitter *e, DType dtype)
{
    return e->target->has_masks && dtype_bytes(dtype) >= (int)sizeof(int32_t);
}

static bool is_private_vector(const Item *view)
{
    return view->is_private && !view->spread && (!view->step || llvm_equals(view->step, 1));
}

LLVMValueRef emit_load_lanes(Emitter *e, const Item *view)
{
    const Strided *tensor = &view->tensor;
    LLVMValueRef mask = e->frame->mask;
    if (is_private_vector(view))
        return emit_load(e, tensor->dtype, e->frame->lanes, tensor->data, NULL);
    int64_t step = 0;
    bool is_known = !view->spread && (!view->step || llvm_is_known(view->step, &step));

    if (is_known && step == 0)
        return emit_load(e, tensor->dtype, 1, tensor->data, NULL);
    bool is_contiguous = is_known && (step == 1 || step == -1);
    e->frame->masks_cost |= !is_contiguous || !can_mask(e, tensor->dtype);
    if (is_contiguous && (!mask || can_mask(e, tensor->dtype)))
        return step == 1 ? emit_load(e, tensor->dtype, e->frame->lanes, tensor->data, mask) : load_reversed(e, tensor);
    if (mask || view->spread)
        return gather(e, view);
    if (is_known && step > 1 && step <= MOST_SHUFFLED_STRIDE)
        return load_and_shuffle(e, tensor, (int)step);
    return load_one_by_one(e, tensor, view->step);
}

LLVMValueRef lanes_of_element(Emitter *e, const Value *value, int element)
{
    Item item = item_of(e, value);
    if (type_is_array(value->type)) {
        item.tensor.data = tensor_element(e, &item.tensor, element);
        item = (Item){.value = emit_load_lanes(e, &item)};
    }
    return spelled_out(e, &item);
}

static void store_interleaved(Emitter *e, const Value *value, const Sink *sink, LLVMValueRef address)
{
    int lanes = e->frame->lanes, count = (int)type_element_count(value->type);
    LLVMValueRef *parts = arena_array(e->arena, LLVMValueRef, count), mask = e->frame->mask;
    LLVMValueRef picks[MOST_SHUFFLED_LANES], owners[MOST_SHUFFLED_LANES];
    for (int k = 0; k < count; k++)
        parts[k] = lanes_of_element(e, value, k);
    for (int k = 0; k < lanes * count; k++) {
        picks[k] = llvm_i32(e, k % count * lanes + k / count);
        owners[k] = llvm_i32(e, k / count);
    }
    if (mask)
        e->frame->mask = shuffle(e, mask, NULL, LLVMConstVector(owners, lanes * count));
    emit_put(e, shuffle(e, concatenate(e, parts, count), NULL, LLVMConstVector(picks, lanes * count)), sink, address);
    e->frame->mask = mask;
}

LLVMValueRef emit_fold_lanes(Emitter *e, LLVMValueRef vector, Combiner combiner, DType dtype, int lanes)
{
    for (int half = llvm_lanes(vector) / 2; half >= lanes; half /= 2) {
        LLVMValueRef halves[2];
        for (int k = 0; k < 2; k++)
            halves[k] = half == 1 ? LLVMBuildExtractElement(e->builder, vector, llvm_i32(e, k), "")
                                  : shuffle(e, vector, NULL, llvm_series(e->i32, (int64_t)k * half, 1, half));
        vector = emit_combine(e, combiner, dtype, halves[0], halves[1]);
    }
    return vector;
}

void emit_put_lanes(Emitter *e, LLVMValueRef value, const Item *place, Combiner combiner)
{
    DType dtype = place->tensor.dtype;
    LLVMValueRef mask = e->frame->mask, address = place->tensor.data;
    int lanes = e->frame->lanes;
    bool is_shared = !place->step && !place->spread;
    if (llvm_lanes(value) < lanes)
        value = emit_splat(e, value, lanes);
    if (is_shared && mask)
        value = LLVMBuildSelect(e->builder, mask, value, emit_splat(e, llvm_identity(e, combiner, dtype), lanes), "");
    if (is_shared)
        value = emit_fold_lanes(e, value, combiner, dtype, 1);
    if (combiner != COMBINE_STACK)
        value = emit_combine(e, combiner, dtype, emit_load_lanes(e, place), value);

    if (is_shared || is_private_vector(place)) {
        if (!is_shared && mask && !place->is_new)
            value = LLVMBuildSelect(e->builder, mask, value, emit_load_lanes(e, place), "");
        emit_store(e, dtype, value, address, NULL);
    } else if (!place->spread && llvm_equals(place->step, 1)) {
        e->frame->masks_cost |= !can_mask(e, dtype);
        emit_store(e, dtype, value, address, mask);
    } else {
        e->frame->masks_cost = true;
        emit_scatter(e, dtype, value, lane_addresses(e, place), mask);
    }
}

void emit_store_lanes(Emitter *e, const Value *value, const Sink *sink, LLVMValueRef index)
{
    Item row = {.step = e->frame->lanes > 1 ? sink->tensor.strides[0] : NULL,
                .tensor = tensor_row(e, &sink->tensor, index)};
    int64_t count = type_element_count(value->type);
    if (row.step && row.tensor.dense && count > 1 && count <= MOST_TINY_ELEMENTS && llvm_equals(row.step, count)) {
        e->frame->masks_cost = true;
        store_interleaved(e, value, sink, row.tensor.data);
    } else {
        emit_copy_lanes(e, value, &row, sink->combiner);
    }
}

/* ---- Arithmetic ---- */

static bool is_small_constant(const Value *value)
{
    return value_is_constant(value) && value->constant.i > -SMALL_NUMBER && value->constant.i < SMALL_NUMBER;
}

/* The loop's index, whose first lane is a multiple of the number of lanes. */
static bool is_index(const Value *value, const Item *item)
{
    return item->step && value->kind == VALUE_ARGUMENT;
}

/* Whether a value counts up from lane to lane, and is too near the index to wrap round. */
static bool counts_up(const Value *value, const Item *item)
{
    if (!item->step || !llvm_equals(item->step, 1))
        return false;
    if (!value_op(value, OP_ADD) && !value_op(value, OP_SUB))
        return is_index(value, item);
    return value->op->operands.at[0]->kind == VALUE_ARGUMENT && is_small_constant(value->op->operands.at[1]);
}

/* The lanes of `x`, which counts up, that are below the uniform `limit`, or with `or_equal` not above it. This spares
 * a comparison of i64 vectors. */
static LLVMValueRef lanes_below(Emitter *e, LLVMValueRef x, LLVMValueRef limit, bool or_equal)
{
    LLVMBuilderRef b = e->builder;
    LLVMValueRef lanes = llvm_i64(e, e->frame->lanes);
    if (or_equal)
        x = emit_sub(e, x, llvm_i64(e, 1));
    LLVMValueRef count = emit_intrinsic(e, "llvm.umin", ARGS(LLVMBuildSub(b, emit_max(e, limit, x), x, ""), lanes));
    return emit_first_lanes(e, count, e->frame->lanes);
}

static bool emit_index_comparison(Emitter *e, const Op *op, const Item *x, const Item *y, Item *result)
{
    if (counts_up(op->operands.at[0], x) && is_uniform(y))
        result->value = lanes_below(e, x->value, y->value, op->code == OP_LE);
    else if (is_uniform(x) && counts_up(op->operands.at[1], y))
        result->value = LLVMBuildNot(e->builder, lanes_below(e, y->value, x->value, op->code == OP_LT), "");
    return result->value != NULL;
}

static bool emit_index_equality(Emitter *e, const Op *op, const Item *x, const Item *y, Item *result)
{
    LLVMBuilderRef b = e->builder;
    int lanes = e->frame->lanes;
    bool is_first = counts_up(op->operands.at[0], x) && is_uniform(y);
    if (!is_first && !(is_uniform(x) && counts_up(op->operands.at[1], y)))
        return false;
    LLVMValueRef distance = is_first ? emit_sub(e, y->value, x->value) : emit_sub(e, x->value, y->value);
    LLVMValueRef lane =
        LLVMBuildTrunc(b, emit_intrinsic(e, "llvm.umin", ARGS(distance, llvm_i64(e, lanes))), e->i32, "");
    result->value = emit_elementwise(e, op->code, DT_I32, emit_splat(e, lane, lanes), llvm_series(e->i32, 0, 1, lanes));
    return true;
}

/* All lanes are in range if the first and last are, so the check of each is rarely needed. */
static void emit_linear_bound(Emitter *e, const Item *index, LLVMValueRef size)
{
    LLVMBuilderRef b = e->builder;
    int64_t step;
    bool has_shortcut = llvm_is_known(index->step, &step) && step > -SMALL_NUMBER && step < SMALL_NUMBER;
    Conditional is_doubtful;
    if (has_shortcut) {
        LLVMValueRef last = emit_add(e, index->value, llvm_i64(e, step * (e->frame->lanes - 1)));
        LLVMValueRef first_is_out = LLVMBuildICmp(b, LLVMIntUGE, index->value, size, "");
        is_doubtful = emit_if_rarely(e, LLVMBuildOr(b, first_is_out, LLVMBuildICmp(b, LLVMIntUGE, last, size, ""), ""));
    }
    emit_elementwise(e, OP_BOUND, DT_I64, spelled_out(e, index), emit_splat(e, size, e->frame->lanes));
    if (has_shortcut)
        emit_end_if(e, &is_doubtful);
}

/* Does a binary op on i64 without spelling out its operands' lanes, if that can be done. */
static bool emit_linear(Emitter *e, const Op *op, const Item *x, const Item *y, Item *result)
{
    LLVMValueRef zero = llvm_i64(e, 0), x_step = x->step ? x->step : zero, y_step = y->step ? y->step : zero;
    int64_t constant = 0;
    bool has_constant = !y->step && llvm_is_known(y->value, &constant);
    switch (op->code) {
    case OP_ADD: result->step = emit_add(e, x_step, y_step); break;
    case OP_SUB: result->step = emit_sub(e, x_step, y_step); break;
    case OP_MUL:
        if (x->step && y->step)
            return false;
        result->step = x->step ? emit_mul(e, x->step, y->value) : emit_mul(e, x->value, y->step);
        break;
    case OP_DIV:
    case OP_MOD: /* all lanes lie between two multiples of such a divisor */
        if (!is_index(op->operands.at[0], x) || !has_constant || constant <= 0 || constant % e->frame->lanes != 0)
            return false;
        result->step = op->code == OP_MOD ? x->step : NULL;
        break;
    case OP_BOUND:
        if (y->step)
            return false;
        emit_linear_bound(e, x, y->value);
        *result = *x;
        return true;
    case OP_EQ:
    case OP_NE: return emit_index_equality(e, op, x, y, result);
    case OP_LT:
    case OP_LE: return emit_index_comparison(e, op, x, y, result);
    default: return false;
    }
    result->value = emit_elementwise(e, op->code, DT_I64, x->value, y->value);
    return true;
}

/* Few processors convert i64 vectors. No loop runs long enough to pass what an f64 holds exactly. */
static LLVMValueRef convert_index(Emitter *e, LLVMValueRef first, DType to)
{
    LLVMBuilderRef b = e->builder;
    int lanes = e->frame->lanes;
    LLVMValueRef steps = LLVMBuildSIToFP(b, llvm_series(e->i32, 0, 1, lanes), llvm_type(e, DT_F64, lanes), "");
    LLVMValueRef exact = LLVMBuildFAdd(b, emit_splat(e, LLVMBuildSIToFP(b, first, e->f64, ""), lanes), steps, "");
    return emit_convert(e, exact, DT_F64, to);
}

static void emit_arithmetic(Emitter *e, const Op *op)
{
    Item x = item_of(e, op->operands.at[0]), result = {0};
    DType dtype = op->results.at[0]->type->dtype;
    if (op->code == OP_CONVERT && dtype_is_float(dtype) && counts_up(op->operands.at[0], &x)) {
        bind_value(e, op->results.at[0], convert_index(e, x.value, dtype));
        return;
    }
    if (op->code != OP_GUARD && op->operands.count == 2) {
        Item y = item_of(e, op->operands.at[1]);
        if (!is_vector(&x) && !is_vector(&y) && emit_linear(e, op, &x, &y, &result)) {
            bind_item(e, op->results.at[0], result);
            return;
        }
    }
    LLVMValueRef *operands = arena_array(e->arena, LLVMValueRef, op->operands.count);
    for (int k = 0; k < op->operands.count; k++)
        operands[k] = lanes_of(e, op->operands.at[k]);
    result.value = emit_scalar_op(e, op, operands);
    bind_item(e, op->results.at[0], op->code == OP_GUARD ? x : result);
}

/* ---- Control flow ---- */

static LLVMValueRef load_variable(Emitter *e, LLVMValueRef variable)
{
    return LLVMBuildLoad2(e->builder, LLVMGetAllocatedType(variable), variable, "");
}

static LLVMValueRef new_variable(Emitter *e, LLVMValueRef initial)
{
    LLVMValueRef variable = emit_variable(e, LLVMTypeOf(initial));
    LLVMBuildStore(e->builder, initial, variable);
    return variable;
}

static Item passed_item(Emitter *e, LLVMValueRef variable, const Value *array)
{
    return variable ? (Item){.value = load_variable(e, variable)} : item_of(e, array);
}

static LLVMValueRef within_mask(Emitter *e, LLVMValueRef lanes)
{
    return e->frame->mask ? LLVMBuildAnd(e->builder, e->frame->mask, lanes, "") : lanes;
}

/* Runs one arm of a branch if any lane takes it, and gives those lanes of the variables what it yields. */
static void emit_arm(Emitter *e, const Block *arm, LLVMValueRef condition, const LLVMValueRef *variables)
{
    const Values *yielded = &arm->last->operands;
    LLVMValueRef outer = e->frame->mask, is_taken = condition;
    bool diverges = llvm_lanes(condition) > 1, is_first = arm == arm->parent->regions[1];
    if (diverges)
        is_taken = e->frame->mask = within_mask(e, condition);
    Conditional runs = emit_if(e, is_first && arm->first == arm->last ? llvm_int(e->i1, 1) : emit_any(e, is_taken));
    emit_ops(e, arm);
    for (int k = 0; k < yielded->count; k++) {
        if (!variables[k])
            continue;
        LLVMValueRef value = lanes_of(e, yielded->at[k]);
        if (diverges && !is_first)
            value = LLVMBuildSelect(e->builder, condition, value, load_variable(e, variables[k]), "");
        LLVMBuildStore(e->builder, value, variables[k]);
    }
    emit_end_if(e, &runs);
    e->frame->mask = outer;
}

/* An array that passes through a branch or a loop is updated in place, and so needs no variable. */
static void emit_masked_branch(Emitter *e, const Op *op)
{
    LLVMValueRef condition = value_of(e, op->operands.at[0]);
    LLVMValueRef *variables = arena_array(e->arena, LLVMValueRef, op->results.count);
    for (int k = 0; k < op->results.count; k++) {
        const Type *type = op->results.at[k]->type;
        if (type_is_scalar(type))
            variables[k] = new_variable(e, LLVMConstNull(llvm_type(e, type->dtype, e->frame->lanes)));
    }
    emit_arm(e, op->regions[1], LLVMBuildNot(e->builder, condition, ""), variables);
    emit_arm(e, op->regions[0], condition, variables);
    for (int k = 0; k < op->results.count; k++)
        bind_item(e, op->results.at[k], passed_item(e, variables[k], op->regions[0]->last->operands.at[k]));
}

/* Lanes go round together, so the trip is uniform. Where they may stop apart, one that has stopped keeps its values. */
static void emit_masked_loop(Emitter *e, const Op *loop)
{
    LLVMBuilderRef b = e->builder;
    const Block *body = loop->regions[0];
    int count = loop->operands.count, lanes = e->frame->lanes;
    Item limit = item_of(e, loop->operands.at[0]);
    bool stop_together = is_uniform(&limit) && loop_is_counted(loop);
    LLVMValueRef outer = e->frame->mask, *variables = arena_array(e->arena, LLVMValueRef, count);

    LLVMValueRef trip = new_variable(e, llvm_i64(e, 0));
    LLVMValueRef going = new_variable(e, outer ? outer : llvm_int(llvm_type(e, DT_BOOL, lanes), 1));
    variables[0] = new_variable(e, llvm_int(llvm_type(e, DT_I64, lanes), 0));
    for (int k = 1; k < count; k++)
        if (type_is_scalar(loop->operands.at[k]->type))
            variables[k] = new_variable(e, lanes_of(e, loop->operands.at[k]));

    LLVMBasicBlockRef again = emit_block(e, "loop");
    LLVMBuildBr(b, again);
    LLVMPositionBuilderAtEnd(b, again);
    LLVMValueRef index = load_variable(e, trip), next = emit_add(e, index, llvm_i64(e, 1));
    LLVMValueRef runs = is_uniform(&limit)
                            ? LLVMBuildICmp(b, LLVMIntSLT, index, limit.value, "")
                            : LLVMBuildICmp(b, LLVMIntSLT, emit_splat(e, index, lanes), spelled_out(e, &limit), "");
    if (!stop_together) {
        runs = llvm_lanes(runs) > 1 ? runs : emit_splat(e, runs, lanes);
        runs = e->frame->mask = LLVMBuildAnd(b, runs, load_variable(e, going), "");
    }
    Conditional goes_round = emit_if(e, emit_any(e, runs));
    for (int k = 0; k < count; k++)
        bind_item(e, body->args.at[k], k ? passed_item(e, variables[k], loop->operands.at[k]) : (Item){.value = index});
    emit_ops(e, body);
    for (int k = 0; k < count; k++) {
        if (!variables[k])
            continue;
        LLVMValueRef value = k ? lanes_of(e, body->last->operands.at[k]) : emit_splat(e, next, lanes);
        if (!stop_together)
            value = LLVMBuildSelect(b, runs, value, load_variable(e, variables[k]), "");
        LLVMBuildStore(b, value, variables[k]);
    }
    if (!stop_together)
        LLVMBuildStore(b, LLVMBuildAnd(b, runs, lanes_of(e, body->last->operands.at[0]), ""), going);
    LLVMBuildStore(b, next, trip);
    LLVMBuildBr(b, again);
    emit_end_if(e, &goes_round);

    e->frame->mask = outer;
    for (int k = 0; k < count; k++)
        bind_item(e, loop->results.at[k], passed_item(e, variables[k], loop->operands.at[k]));
}

/* ---- Dispatch ---- */

static bool makes_lane_array(const Op *op)
{
    return op->code == OP_MAP || op->code == OP_TENSOR || op->code == OP_EMPTY || op->code == OP_RETAIN ||
           op->code == OP_UNIQUE || op_has(op, UPDATES);
}

bool needs_lanes(Emitter *e, const Op *op)
{
    if (!op_is_elementwise(op) && op->code != OP_GUARD)
        return makes_lane_array(op) || (op_has(op, HAS_REGIONS) && e->frame->lanes > 1);
    for (int k = 0; k < op->operands.count; k++) {
        Item operand = item_of(e, op->operands.at[k]);
        if (!is_uniform(&operand))
            return true;
    }
    return false;
}

void emit_in_lanes(Emitter *e, const Op *op)
{
    if (op->code == OP_IF)
        emit_masked_branch(e, op);
    else if (op->code == OP_LOOP)
        emit_masked_loop(e, op);
    else if (makes_lane_array(op))
        emit_lane_array_op(e, op);
    else
        emit_arithmetic(e, op);
}
