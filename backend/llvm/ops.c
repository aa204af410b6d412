/* Sends each op to its emitter, and emits blocks and branches. */
#include "backend/llvm/ops.h"

#include "backend/llvm/copy.h"
#include "backend/llvm/debug/debug.h"
#include "backend/llvm/elementwise.h"
#include "backend/llvm/kernel.h"
#include "backend/llvm/launch.h"
#include "backend/llvm/placement.h"
#include "backend/llvm/vector/lanes.h"
#include "ir/ownership.h"

void emit_ops(Emitter *e, const Block *block)
{
    for (const Op *op = block->first; op != block->last; op = op->next)
        if (!map_get(&e->frame->emitted_early, op))
            emit_op(e, op);
}

/* Whether a yield gives up a count that no earlier operand of it has. A map takes one count of what it yields twice. */
static bool releases_operand(const Op *yield, int index)
{
    const Value *value = yield->operands.at[index];
    for (int earlier = 0; earlier < index; earlier++)
        if (yield->operands.at[earlier] == value)
            return false;
    return !value_is_trivial(value) && op_consumes(yield, index);
}

void emit_ops_into(Emitter *e, const Block *block, const Sink *const *sinks)
{
    const Values *yielded = &block->last->operands;
    bool *is_in_place = arena_array(e->arena, bool, yielded->count);

    for (int k = 0; k < yielded->count; k++)
        is_in_place[k] = sinks[k] && offer_sink(e, block->last, yielded->at[k], sinks[k]);
    emit_ops(e, block);
    for (int k = 0; k < yielded->count; k++) {
        if (!sinks[k] || is_in_place[k] || (type_is_array(yielded->at[k]->type) && value_is_none(yielded->at[k])))
            continue;
        Item item = item_of(e, yielded->at[k]);
        emit_transfer(e, yielded->at[k]->type, &item, sinks[k]);
    }
    for (int k = 0; k < yielded->count; k++) {
        if (sinks[k] && type_is_array(yielded->at[k]->type) && releases_operand(block->last, k)) {
            Item item = item_of(e, yielded->at[k]);
            emit_object_release(e, &item);
        }
    }
}

/* A branch that only prints is taken now and then. */
static bool is_report(const Op *branch)
{
    return branch->results.count == 0 && op_effects(branch) & FX_OUTPUT;
}

/* Each result passes through a cell, unless it has a sink, which both arms then fill. */
static void emit_branch(Emitter *e, const Op *op)
{
    int count = op->results.count;
    LLVMValueRef *cells = arena_array(e->arena, LLVMValueRef, count);
    const Sink **sinks = arena_array(e->arena, const Sink *, count);

    for (int k = 0; k < count; k++) {
        sinks[k] = map_get(&e->frame->sinks, op->results.at[k]);
        cells[k] = sinks[k] ? NULL : emit_cell(e, op->results.at[k]->type);
    }
    bool repeated = e->frame->repeats;
    e->frame->repeats &= !is_report(op);
    Conditional conditional = emit_if(e, value_of(e, op->operands.at[0]));
    for (int arm = 0; arm < 2; arm++) {
        if (arm == 1)
            emit_else(e, &conditional);
        emit_ops_into(e, op->regions[arm], sinks);
        for (int k = 0; k < count; k++)
            if (cells[k])
                store_value(e, op->regions[arm]->last->operands.at[k], cells[k]);
    }
    emit_end_if(e, &conditional);
    e->frame->repeats = repeated;
    for (int k = 0; k < count; k++) {
        if (cells[k])
            load_value(e, op->results.at[k], cells[k]);
        else
            bind_item(e, op->results.at[k], (Item){.tensor = sinks[k]->tensor});
    }
}

static void emit_on_scalars(Emitter *e, const Op *op)
{
    LLVMValueRef *operands = arena_array(e->arena, LLVMValueRef, op->operands.count);
    for (int k = 0; k < op->operands.count; k++)
        operands[k] = value_of(e, op->operands.at[k]);
    bind_value(e, op->results.at[0], emit_scalar_op(e, op, operands));
}

static void emit_release(Emitter *e, const Op *op)
{
    Item item = item_of(e, op->operands.at[0]);
    emit_object_release(e, &item);
}

static void dispatch(Emitter *e, const Op *op)
{
    switch (op->code) {
    case OP_GUARD: emit_on_scalars(e, op); break;
    case OP_DIM: bind_value(e, op->results.at[0], item_of(e, op->operands.at[0]).tensor.sizes[op->ints.at[0]]); break;
    case OP_TENSOR: emit_tensor(e, op); break;
    case OP_EMPTY: emit_empty(e, op); break;
    case OP_BROADCAST:
    case OP_TRANSPOSE:
    case OP_RESHAPE:
    case OP_WINDOW: emit_view(e, op); break;
    case OP_EXTRACT: emit_extract(e, op); break;
    case OP_INSERT:
    case OP_ACCUMULATE: emit_update(e, op); break;
    case OP_MAP:
    case OP_CONTRACT: emit_kernel_op(e, op); break;
    case OP_IF: emit_branch(e, op); break;
    case OP_LOOP: emit_loop_op(e, op); break;
    case OP_CALL: emit_function_call(e, op); break;
    case OP_RETAIN: emit_retain(e, op); break;
    case OP_RELEASE: emit_release(e, op); break;
    case OP_UNIQUE: emit_unique(e, op); break;
    case OP_DEBUG: break;
    default:
        if (op_is_elementwise(op))
            emit_on_scalars(e, op);
        else if (op_has(op, IS_SERVICE))
            emit_service(e, op);
        else
            emit_object_op(e, op);
    }
}

void emit_op(Emitter *e, const Op *op)
{
    const Op *outer = e->op;
    e->op = op;
    debug_begin_op(e);
    if (e->frame->lanes && needs_lanes(e, op))
        emit_in_lanes(e, op);
    else if (!emit_device_op(e, op))
        dispatch(e, op);
    debug_end_op(e, outer);
    e->op = outer;
}
