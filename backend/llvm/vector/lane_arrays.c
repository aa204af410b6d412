/* An array of each lane's own is stored with the lanes as its last axis, so that one element of it is one vector. LLVM
 * keeps a tiny one in registers. Nothing shares such an array, so it is always updated in place. */
#include "backend/llvm/vector/lane_arrays.h"

#include "backend/llvm/elementwise.h"
#include "backend/llvm/kernel.h"
#include "backend/llvm/layout.h"
#include "backend/llvm/ops.h"
#include "backend/llvm/placement.h"
#include "backend/llvm/vector/lanes.h"

struct LaneMemory {
    LLVMBasicBlockRef setup, loop; /* the first is left open, and goes on to the second in the end */
    Vec(Item) objects;
};

void begin_lane_arrays(Emitter *e)
{
    e->frame->lane_memory = arena_new(e->arena, LaneMemory);
    *e->frame->lane_memory = (LaneMemory){.setup = LLVMGetInsertBlock(e->builder), .loop = emit_block(e, "lanes")};
    LLVMPositionBuilderAtEnd(e->builder, e->frame->lane_memory->loop);
}

void end_lane_arrays(Emitter *e)
{
    const LaneMemory *memory = e->frame->lane_memory;
    LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
    LLVMPositionBuilderAtEnd(e->builder, memory->setup);
    LLVMBuildBr(e->builder, memory->loop);
    LLVMPositionBuilderAtEnd(e->builder, here);
    for (int k = 0; k < memory->objects.count; k++)
        emit_object_release(e, &memory->objects.at[k]);
}

/* It lasts for the whole vector loop, since both arms of a branch may run, and each would release it. */
static LLVMValueRef take_memory(Emitter *e, const Strided *array)
{
    LaneMemory *memory = e->frame->lane_memory;
    LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
    LLVMPositionBuilderAtEnd(e->builder, memory->setup);
    LLVMValueRef sizes[] = {emit_element_count(e, array), llvm_i64(e, e->frame->lanes)};
    vec_push(e->arena, &memory->objects, emit_temporary(e, array->dtype, 2, sizes));
    memory->setup = LLVMGetInsertBlock(e->builder);
    LLVMPositionBuilderAtEnd(e->builder, here);
    return vec_last(&memory->objects).tensor.data;
}

static Item new_lane_array(Emitter *e, DType dtype, int rank, const LLVMValueRef *sizes)
{
    Strided array = dense_tensor(e, dtype, rank, sizes, NULL);
    LLVMValueRef lanes = llvm_i64(e, e->frame->lanes);
    int64_t known = known_element_count(&array);
    bool is_tiny = known > 0 && known <= MOST_TINY_ELEMENTS;
    array.data = is_tiny ? emit_stack_array(e, dtype, known * e->frame->lanes) : take_memory(e, &array);
    array.dense = false;
    for (int axis = 0; axis < rank; axis++)
        array.strides[axis] = emit_mul(e, array.strides[axis], lanes);
    return (Item){.step = e->frame->lanes > 1 ? llvm_i64(e, 1) : NULL, .is_private = true, .tensor = array};
}

static Item row_of(Emitter *e, const Item *array, LLVMValueRef index)
{
    Item row = *array;
    row.tensor = tensor_row(e, &array->tensor, index);
    return row;
}

/* `from` has the shape of `to`, or is NULL where `scalar` fills it. */
static void copy_elements(Emitter *e, const Item *from, LLVMValueRef scalar, const Item *to, Combiner combiner)
{
    if (to->tensor.rank == 0) {
        emit_put_lanes(e, from ? emit_load_lanes(e, from) : scalar, to, combiner);
        return;
    }
    int64_t count = known_element_count(&to->tensor), copies = 1;
    bool unrolls = count > 0 && count <= MOST_TINY_ELEMENTS && llvm_is_known(to->tensor.sizes[0], &copies);
    CountedLoop loop = unrolls ? (CountedLoop){0} : emit_for(e, llvm_i64(e, 0), to->tensor.sizes[0], llvm_i64(e, 1));
    for (int64_t k = 0; k < copies; k++) {
        LLVMValueRef index = unrolls ? llvm_i64(e, k) : loop.index;
        Item to_row = row_of(e, to, index), from_row = from ? row_of(e, from, index) : to_row;
        copy_elements(e, from ? &from_row : NULL, scalar, &to_row, combiner);
    }
    emit_end_for(e, &loop);
}

void emit_copy_lanes(Emitter *e, const Value *value, const Item *to, Combiner combiner)
{
    Item from = item_of(e, value);
    if (type_is_scalar(value->type))
        copy_elements(e, NULL, lanes_of_element(e, value, 0), to, combiner);
    else
        copy_elements(e, &from, NULL, to, combiner);
}

/* Lanes that are not in use may write to a new array too. */
static void initialise(Emitter *e, const Value *value, const Item *to, Combiner combiner)
{
    Item unmasked = *to;
    unmasked.is_new = true;
    emit_copy_lanes(e, value, &unmasked, combiner);
}

static void emit_iteration(Emitter *e, const Op *map, LLVMValueRef index, const Item *results)
{
    const Block *body = map->regions[0];
    bind_value(e, body->args.at[0], index);
    emit_ops(e, body);
    for (int k = 0; k < map->results.count; k++) {
        Combiner combiner = (Combiner)map->ints.at[k];
        Item place = combiner == COMBINE_STACK ? row_of(e, &results[k], index) : results[k];
        initialise(e, body->last->operands.at[k], &place, llvm_equals(index, 0) ? COMBINE_STACK : combiner);
    }
}

/* Its index is the same in all lanes. */
static void emit_inner_map(Emitter *e, const Op *map)
{
    Item *results = arena_array(e->arena, Item, map->results.count);
    for (int k = 0; k < map->results.count; k++) {
        const Type *type = map->results.at[k]->type;
        LLVMValueRef sizes[MAX_RANK];
        kernel_result_sizes(e, map, k, sizes);
        results[k] = new_lane_array(e, type->dtype, type->rank, sizes);
        results[k].is_new = true;
        if (map->ints.at[k] != COMBINE_STACK && !is_short_map(map))
            copy_elements(e, NULL, llvm_identity(e, (Combiner)map->ints.at[k], type->dtype), &results[k],
                          COMBINE_STACK);
        results[k].is_new = false;
    }
    if (is_short_map(map)) {
        for (int64_t i = 0; i < map->operands.at[0]->constant.i; i++)
            emit_iteration(e, map, llvm_i64(e, i), results);
    } else {
        CountedLoop loop = emit_for(e, llvm_i64(e, 0), value_of(e, map->operands.at[0]), llvm_i64(e, 1));
        emit_iteration(e, map, loop.index, results);
        emit_end_for(e, &loop);
    }
    for (int k = 0; k < map->results.count; k++) {
        bool is_scalar = type_is_scalar(map->results.at[k]->type);
        bind_item(e, map->results.at[k], is_scalar ? (Item){.value = emit_load_lanes(e, &results[k])} : results[k]);
    }
}

static Item new_result(Emitter *e, const Op *op)
{
    const Type *type = op->results.at[0]->type;
    LLVMValueRef sizes[MAX_RANK];
    for (int axis = 0; axis < type->rank; axis++) /* only an `empty` may have others */
        sizes[axis] =
            type->sizes[axis] == UNKNOWN_SIZE ? value_of(e, op->operands.at[axis]) : llvm_i64(e, type->sizes[axis]);
    Item array = new_lane_array(e, type->dtype, type->rank, sizes);
    if (op->code == OP_RETAIN)
        initialise(e, op->operands.at[0], &array, COMBINE_STACK);
    for (int k = 0; op->code == OP_TENSOR && k < op->operands.count; k++) {
        Item element = array;
        element.tensor = (Strided){.dtype = type->dtype, .data = tensor_element(e, &array.tensor, k)};
        initialise(e, op->operands.at[k], &element, COMBINE_STACK);
    }
    return array;
}

void emit_lane_array_op(Emitter *e, const Op *op)
{
    if (op->code == OP_MAP) {
        emit_inner_map(e, op);
    } else if (op_has(op, UPDATES)) {
        Item part = subscripted(e, op);
        emit_copy_lanes(e, op->operands.at[1], &part, op->code == OP_INSERT ? COMBINE_STACK : COMBINE_SUM);
        bind_item(e, op->results.at[0], item_of(e, op->operands.at[0]));
    } else {
        bind_item(e, op->results.at[0], op->code == OP_UNIQUE ? item_of(e, op->operands.at[0]) : new_result(e, op));
    }
}
