/* Arithmetic in vector loops. An index stays scalar while it is linear, since that is what makes a load contiguous. */
#include "backend/llvm/vector/lanes.h"

#include "backend/llvm/elementwise.h"
#include "backend/llvm/ops.h"
#include "backend/llvm/vector/lane_arrays.h"

enum { SMALL_NUMBER = 1 << 30 }; /* an index can take on several without wrapping */

bool is_vector(const Item *item)
{
    return llvm_lanes(item->value) > 1;
}

bool is_uniform(const Item *item)
{
    return !item->step && !is_vector(item);
}

LLVMValueRef emit_ramp(Emitter *e, LLVMValueRef step)
{
    int lanes = e->frame->lanes;
    return LLVMBuildMul(e->builder, emit_splat(e, step, lanes), llvm_series(e->i64, 0, 1, lanes), "");
}

LLVMValueRef spelled_out(Emitter *e, const Item *item)
{
    if (is_vector(item))
        return item->value;
    LLVMValueRef first = emit_splat(e, item->value, e->frame->lanes);
    return item->step ? LLVMBuildAdd(e->builder, first, emit_ramp(e, item->step), "") : first;
}

LLVMValueRef lanes_of(Emitter *e, const Value *value)
{
    Item item = item_of(e, value);
    return spelled_out(e, &item);
}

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
