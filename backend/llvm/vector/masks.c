/* Branches and loops inside a vector loop. They run under a mask, for as long as any lane takes them. */
#include "backend/llvm/ops.h"
#include "backend/llvm/vector/lanes.h"

static Item passed_item(Emitter *e, LLVMValueRef variable, const Value *array)
{
    return variable ? (Item){.value = emit_read(e, variable)} : item_of(e, array);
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
            value = LLVMBuildSelect(e->builder, condition, value, emit_read(e, variables[k]), "");
        LLVMBuildStore(e->builder, value, variables[k]);
    }
    emit_end_if(e, &runs);
    e->frame->mask = outer;
}

/* An array that passes through a branch or a loop is updated in place, and so needs no variable. */
void emit_masked_branch(Emitter *e, const Op *op)
{
    LLVMValueRef condition = value_of(e, op->operands.at[0]);
    LLVMValueRef *variables = arena_array(e->arena, LLVMValueRef, op->results.count);
    for (int k = 0; k < op->results.count; k++) {
        const Type *type = op->results.at[k]->type;
        if (type_is_scalar(type))
            variables[k] = emit_variable_of(e, LLVMConstNull(llvm_type(e, type->dtype, e->frame->lanes)));
    }
    emit_arm(e, op->regions[1], LLVMBuildNot(e->builder, condition, ""), variables);
    emit_arm(e, op->regions[0], condition, variables);
    for (int k = 0; k < op->results.count; k++)
        bind_item(e, op->results.at[k], passed_item(e, variables[k], op->regions[0]->last->operands.at[k]));
}

/* Lanes go round together, so the trip is uniform. Where they may stop apart, one that has stopped keeps its values. */
void emit_masked_loop(Emitter *e, const Op *loop)
{
    LLVMBuilderRef b = e->builder;
    const Block *body = loop->regions[0];
    int count = loop->operands.count, lanes = e->frame->lanes;
    Item limit = item_of(e, loop->operands.at[0]);
    bool stop_together = is_uniform(&limit) && loop_is_counted(loop);
    LLVMValueRef outer = e->frame->mask, *variables = arena_array(e->arena, LLVMValueRef, count);

    LLVMValueRef trip = emit_variable_of(e, llvm_i64(e, 0));
    LLVMValueRef going = emit_variable_of(e, outer ? outer : llvm_int(llvm_type(e, DT_BOOL, lanes), 1));
    variables[0] = emit_variable_of(e, llvm_int(llvm_type(e, DT_I64, lanes), 0));
    for (int k = 1; k < count; k++)
        if (type_is_scalar(loop->operands.at[k]->type))
            variables[k] = emit_variable_of(e, lanes_of(e, loop->operands.at[k]));

    LLVMBasicBlockRef again = emit_block(e, "loop");
    LLVMBuildBr(b, again);
    LLVMPositionBuilderAtEnd(b, again);
    LLVMValueRef index = emit_read(e, trip), next = emit_add(e, index, llvm_i64(e, 1));
    LLVMValueRef runs = is_uniform(&limit)
                            ? LLVMBuildICmp(b, LLVMIntSLT, index, limit.value, "")
                            : LLVMBuildICmp(b, LLVMIntSLT, emit_splat(e, index, lanes), spelled_out(e, &limit), "");
    if (!stop_together) {
        runs = llvm_lanes(runs) > 1 ? runs : emit_splat(e, runs, lanes);
        runs = e->frame->mask = LLVMBuildAnd(b, runs, emit_read(e, going), "");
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
            value = LLVMBuildSelect(b, runs, value, emit_read(e, variables[k]), "");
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
