/* Fetches rows ahead of a map. A row-wise chain waits for memory in the few loops that first touch a row, and leaves
 * it idle in the others. So the loops with the most arithmetic fetch the rows that the next iteration will read and
 * write. */
#include "backend/llvm/prefetch.h"

#include "backend/llvm/work.h"
#include "ir/ownership.h"
#include "runtime/contract.h"

enum {
    LEAST_TENSOR_BYTES = 512 << 10, /* a smaller one is likely to be in the second-level cache */
    LEAST_ROW_BYTES = 512,          /* over shorter rows the processor runs ahead by itself */
    MOST_ROW_BYTES = 64 << 10,      /* a longer one would leave the cache before its turn */
};

typedef Vec(Strided) Rows;

/* The tensor that a value is a view of, or is stacked into, if any. */
static const Value *larger_than(const Value *part)
{
    if (part->kind != VALUE_RESULT)
        return NULL;
    if (op_is_view(part->op))
        return part->op->operands.at[0];

    const Block *block = part->op->block;
    for (int k = 0; block->parent && block->parent->code == OP_MAP && k < block->parent->results.count; k++)
        if (block->last->operands.at[k] == part && !op_folds(block->parent, k))
            return block->parent->results.at[k];
    return NULL;
}

static bool may_be_out_of_cache(const Value *tensor)
{
    while (larger_than(tensor))
        tensor = larger_than(tensor);
    int64_t count = type_element_count(tensor->type);
    return count == UNKNOWN_SIZE || count >= LEAST_TENSOR_BYTES / dtype_bytes(tensor->type->dtype);
}

/* Gives a row to the inner map of its length that has the most work to hide it behind. */
static void assign(Emitter *e, const Op *map, Strided row, const Value *length)
{
    int64_t bytes = dtype_bytes(row.dtype);
    if (!llvm_equals(row.strides[0], 1) ||
        (value_is_constant(length) &&
         (length->constant.i < LEAST_ROW_BYTES / bytes || length->constant.i > MOST_ROW_BYTES / bytes)))
        return;

    Rows *best = NULL;
    double most = 0;
    FOR_EACH_OP (op, map->regions[0]) {
        Rows *rows = map_get(&e->frame->prefetches, op);
        if (!rows || op->operands.at[0] != length)
            continue;
        double share = guess_op_work(e->program, op).guess / (rows->count + 1);
        if (share > most) {
            most = share;
            best = rows;
        }
    }
    if (best)
        vec_push(e->arena, best, row);
}

/* Whether an op is `tensor[..., i, j]`, for the indices of a map and of one just inside it, and others from outside. */
static bool reads_row(const Op *op, const Op *map)
{
    const Block *body = map->regions[0];
    if (op->code != OP_EXTRACT || !type_is_scalar(op->results.at[0]->type) || block_defines(body, op->operands.at[0]))
        return false;

    Index index = op_index(op);
    for (int axis = 0; axis < index.count - 2; axis++)
        if (block_defines(body, index.at[axis].start))
            return false;
    return index.count >= 2 && index.at[index.count - 2].start == body->args.at[0] &&
           index.at[index.count - 1].start == op->block->args.at[0];
}

static Strided row_read_at(Emitter *e, const Op *extract, LLVMValueRef at)
{
    Index index = op_index(extract);
    Strided tensor = item_of(e, extract->operands.at[0]).tensor;
    for (int axis = 0; axis < index.count - 2; axis++)
        tensor = tensor_row(e, &tensor, value_of(e, index.at[axis].start));
    return tensor_row(e, &tensor, at);
}

void plan_prefetches(Emitter *e, const Op *map, LLVMValueRef index, const Sink *sinks)
{
    if (!e->optimise || !e->frame->vectorises)
        return;
    Ops inner = {0};
    FOR_EACH_OP (op, map->regions[0])
        if (op->code == OP_MAP)
            vec_push(e->arena, &inner, op);
    if (inner.count == 0)
        return;
    for (int k = 0; k < inner.count; k++)
        map_put(&e->frame->prefetches, inner.at[k], arena_new(e->arena, Rows));

    LLVMValueRef next = emit_add(e, index, llvm_i64(e, 1));
    Map seen = {.arena = e->arena};
    for (int k = 0; k < inner.count; k++) {
        FOR_EACH_OP (op, inner.at[k]->regions[0]) {
            if (!reads_row(op, map) || !may_be_out_of_cache(op->operands.at[0]) || map_get(&seen, op->operands.at[0]))
                continue;
            map_put(&seen, op->operands.at[0], op);
            assign(e, map, row_read_at(e, op, next), inner.at[k]->operands.at[0]);
        }
    }
    for (int k = 0; k < map->results.count; k++) {
        const Op *maker = value_op(map->regions[0]->last->operands.at[k], OP_MAP);
        if (maker && !op_folds(map, k) && sinks[k].tensor.rank == 2 && may_be_out_of_cache(map->results.at[k]))
            assign(e, map, tensor_row(e, &sinks[k].tensor, next), maker->operands.at[0]);
    }
}

void forget_prefetches(Emitter *e, const Op *map)
{
    FOR_EACH_OP (op, map->regions[0])
        if (map_get(&e->frame->prefetches, op))
            map_put(&e->frame->prefetches, op, NULL);
}

void emit_prefetches(Emitter *e, const Op *map, LLVMValueRef index, int lanes)
{
    const Rows *rows = map_get(&e->frame->prefetches, map);
    for (int k = 0; rows && k < rows->count; k++) {
        const Strided *row = &rows->at[k];
        LLVMValueRef address = emit_offset(e, row->dtype, row->data, index);
        for (int offset = 0; offset < lanes * dtype_bytes(row->dtype); offset += CACHE_LINE)
            emit_prefetch(e, emit_byte_offset(e, address, offset));
    }
}
