/* The ops that view, update and make tensors. A view is only a new address, sizes and strides. */
#include "backend/llvm/copy.h"
#include "backend/llvm/ops.h"
#include "backend/llvm/placement.h"
#include "backend/llvm/vector/lanes.h"

static void add_axis(Strided *tensor, LLVMValueRef size, LLVMValueRef stride)
{
    tensor->sizes[tensor->rank] = size;
    tensor->strides[tensor->rank++] = stride;
}

Item subscripted(Emitter *e, const Op *op)
{
    Item part = item_of(e, op->operands.at[0]);
    const Strided whole = part.tensor;
    Index index = op_index(op);
    LLVMValueRef offset = llvm_i64(e, 0);

    part.is_whole = false;
    part.tensor.rank = 0;
    for (int axis = 0; axis < index.count; axis++) {
        const Subscript *subscript = &index.at[axis];
        Item start = item_of(e, subscript->start);
        offset = emit_add(e, offset, offset_lanes(e, &part, &start, whole.strides[axis]));
        if (subscript->count)
            add_axis(&part.tensor, value_of(e, subscript->count),
                     emit_mul(e, whole.strides[axis], llvm_i64(e, subscript->step)));
        if (subscript->step > (axis == index.count - 1))
            part.tensor.dense = false;
    }
    for (int axis = index.count; axis < whole.rank; axis++)
        add_axis(&part.tensor, whole.sizes[axis], whole.strides[axis]);
    part.tensor.data = emit_offset(e, whole.dtype, whole.data, offset);
    return part;
}

void emit_extract(Emitter *e, const Op *op)
{
    Item part = subscripted(e, op);
    if (part.tensor.rank > 0)
        bind_item(e, op->results.at[0], part);
    else
        bind_value(e, op->results.at[0], emit_load_lanes(e, &part));
}

/* The sizes with which an op that HAS_SIZES ends. */
static void result_sizes(Emitter *e, const Op *op, LLVMValueRef sizes[MAX_RANK])
{
    const Type *type = op->results.at[0]->type;
    for (int axis = 0; axis < type->rank; axis++)
        sizes[axis] = type->sizes[axis] == UNKNOWN_SIZE
                          ? value_of(e, op->operands.at[op->operands.count - type->rank + axis])
                          : llvm_i64(e, type->sizes[axis]);
}

static Strided broadcast(Emitter *e, const Op *op, const Strided *from)
{
    Strided to = {.dtype = from->dtype, .rank = op->results.at[0]->type->rank, .data = from->data};
    to.dense = from->dense && from->rank == to.rank;
    result_sizes(e, op, to.sizes);
    for (int axis = 0; axis < to.rank; axis++)
        to.strides[axis] = llvm_i64(e, 0);
    for (int axis = 0; axis < from->rank; axis++) {
        if (op->ints.at[axis] >= 0)
            to.strides[op->ints.at[axis]] = from->strides[axis];
        to.dense &= op->ints.at[axis] == axis;
    }
    return to;
}

static Strided window(Emitter *e, const Op *op, const Strided *from)
{
    Strided to = {.dtype = from->dtype, .data = from->data};
    for (int axis = 0; axis < from->rank; axis++) {
        LLVMValueRef stride = from->strides[axis];
        if (axis == op->ints.at[0]) {
            add_axis(&to, value_of(e, op->operands.at[1]), emit_mul(e, stride, llvm_i64(e, op->ints.at[1])));
            add_axis(&to, value_of(e, op->operands.at[2]), stride);
        } else {
            add_axis(&to, from->sizes[axis], stride);
        }
    }
    return to;
}

/* A scalar as a tensor in memory, which lasts until its op runs again. */
static Item spilled_scalar(Emitter *e, DType dtype, LLVMValueRef scalar)
{
    Item item = {.tensor = {.dtype = dtype, .data = emit_stack_array(e, dtype, 1)}};
    emit_store(e, dtype, scalar, item.tensor.data, NULL);
    return item;
}

void emit_view(Emitter *e, const Op *op)
{
    const Value *operand = op->operands.at[0], *result = op->results.at[0];
    Item view = item_of(e, operand);

    if (type_is_scalar(operand->type) && !value_op(operand, OP_UNBOX))
        view = spilled_scalar(e, operand->type->dtype, view.value);
    if (op->code == OP_RESHAPE) {
        LLVMValueRef sizes[MAX_RANK];
        result_sizes(e, op, sizes);
        view.tensor = dense_tensor(e, result->type->dtype, result->type->rank, sizes, view.tensor.data);
    } else {
        view.tensor = op->code == OP_WINDOW ? window(e, op, &view.tensor) : broadcast(e, op, &view.tensor);
        view.is_whole &= view.tensor.dense;
    }
    if (type_is_scalar(result->type))
        bind_value(e, result, emit_load_lanes(e, &view));
    else
        bind_item(e, result, view);
}

Sink update_sink(Emitter *e, const Op *update)
{
    return (Sink){subscripted(e, update).tensor, update->code == OP_INSERT ? COMBINE_STACK : COMBINE_SUM, 1};
}

void emit_update(Emitter *e, const Op *op)
{
    const Value *value = op->operands.at[1];
    if (!map_get(&e->frame->absorbed, op)) {
        Sink sink = update_sink(e, op);
        Item item = item_of(e, value);
        emit_transfer(e, value->type, &item, &sink);
    }
    bind_item(e, op->results.at[0], item_of(e, op->operands.at[0]));
}

/* The elements of a `tensor` op as constant data, or NULL unless they are all constants. */
static LLVMValueRef constant_elements(Emitter *e, const Op *op)
{
    DType dtype = op->results.at[0]->type->dtype;
    size_t bytes = (size_t)op->operands.count * dtype_bytes(dtype);
    for (int k = 0; k < op->operands.count; k++)
        if (!value_is_constant(op->operands.at[k]))
            return NULL;

    char *elements = arena_alloc(e->arena, bytes);
    for (int k = 0; k < op->operands.count; k++)
        scalar_store(dtype, elements, k, op->operands.at[k]->constant);
    LLVMValueRef data = emit_constant_data(e, LLVMConstStringInContext2(e->context, elements, bytes, true));
    LLVMSetAlignment(data, dtype_bytes(dtype));
    return data;
}

void emit_tensor(Emitter *e, const Op *op)
{
    enum { MOST_STORED_CONSTANTS = 4 };
    const Value *result = op->results.at[0];
    const Type *type = result->type;
    LLVMValueRef sizes[MAX_RANK];
    for (int axis = 0; axis < type->rank; axis++)
        sizes[axis] = llvm_i64(e, type->sizes[axis]);

    Sink sink = place_result(e, result, sizes);
    LLVMValueRef data = op->operands.count > MOST_STORED_CONSTANTS ? constant_elements(e, op) : NULL;
    if (data) {
        Strided constants = dense_tensor(e, type->dtype, type->rank, sizes, data);
        emit_copy(e, &constants, &sink);
        return;
    }
    for (int k = 0; k < op->operands.count; k++)
        emit_put(e, value_of(e, op->operands.at[k]), &sink, tensor_element(e, &sink.tensor, k));
}

void emit_empty(Emitter *e, const Op *op)
{
    LLVMValueRef sizes[MAX_RANK];
    result_sizes(e, op, sizes);
    place_result(e, op->results.at[0], sizes);
}

LLVMValueRef emit_is_whole_object(Emitter *e, const Item *view)
{
    LLVMBuilderRef b = e->builder;
    LLVMValueRef count = emit_element_count(e, &view->tensor), first = emit_object_data(e, view->value);
    LLVMValueRef starts = LLVMBuildICmp(b, LLVMIntEQ, first, view->tensor.data, "");
    LLVMValueRef fills = LLVMBuildICmp(b, LLVMIntEQ, emit_object_length(e, view->value), count, "");
    LLVMValueRef is_none = LLVMBuildIsNull(b, view->value, "");
    return LLVMBuildOr(b, LLVMBuildAnd(b, starts, fills, ""), is_none, "");
}

/* A borrowed parameter may be all of its object, or `none`, or only a part. */
static void share_or_copy(Emitter *e, const Item *view, const Value *result)
{
    LLVMBuilderRef b = e->builder;
    LLVMValueRef object = emit_variable(e, e->ptr);

    Conditional is_whole = emit_if(e, emit_is_whole_object(e, view));
    emit_object_retain(e, view);
    LLVMBuildStore(b, view->value, object);
    emit_else(e, &is_whole);
    Item copy = object_item(e, result->type, emit_tensor_object(e, &view->tensor), view->tensor.sizes);
    emit_copy(e, &view->tensor, &(Sink){.tensor = copy.tensor});
    LLVMBuildStore(b, copy.value, object);
    emit_end_if(e, &is_whole);
    bind_item(e, result, object_item(e, result->type, emit_read(e, object), view->tensor.sizes));
}

void emit_retain(Emitter *e, const Op *op)
{
    const Value *operand = op->operands.at[0], *result = op->results.at[0];
    Item item = item_of(e, operand);
    bool may_share = item.value && !map_get(&e->frame->sinks, result);

    if (!type_is_array(operand->type) || (may_share && item.is_whole)) {
        emit_object_retain(e, &item);
        bind_item(e, result, item);
    } else if (may_share && item.tensor.dense && !value_op(operand, OP_EXTRACT)) {
        share_or_copy(e, &item, result);
    } else {
        Sink sink = place_result(e, result, item.tensor.sizes);
        emit_copy(e, &item.tensor, &sink);
    }
}
