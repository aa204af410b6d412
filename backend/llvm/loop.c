/* Loops. One whose time goes to scalar code gets a function of its own, so that it alone need be optimised. */
#include "backend/llvm/closure.h"
#include "backend/llvm/debug/debug.h"
#include "backend/llvm/ops.h"
#include "backend/llvm/profile.h"
#include "backend/llvm/work.h"

static void emit_loop(Emitter *e, const Op *loop)
{
    const Block *body = loop->regions[0];
    int count = loop->operands.count;
    LLVMValueRef *cells = arena_array(e->arena, LLVMValueRef, count);
    LLVMValueRef limit = value_of(e, loop->operands.at[0]), zero = llvm_i64(e, 0);
    bool repeated = e->frame->repeats;

    for (int k = 0; k < count; k++) {
        cells[k] = emit_cell(e, body->args.at[k]->type);
        store_value(e, k == 0 ? const_i64(e->program->module, 0) : loop->operands.at[k], cells[k]);
    }
    Conditional runs = emit_if(e, LLVMBuildICmp(e->builder, LLVMIntSLT, zero, limit, ""));
    LLVMBasicBlockRef again = emit_block(e, "loop");
    LLVMBuildBr(e->builder, again);
    LLVMPositionBuilderAtEnd(e->builder, again);
    for (int k = 0; k < count; k++)
        load_value(e, body->args.at[k], cells[k]);

    e->frame->repeats = true;
    emit_ops(e, body);
    e->frame->repeats = repeated;

    Item trips = {.value = LLVMBuildNSWAdd(e->builder, value_of(e, body->args.at[0]), llvm_i64(e, 1), "")};
    store_cell(e, body->args.at[0]->type, &trips, cells[0]);
    for (int k = 1; k < count; k++)
        store_value(e, body->last->operands.at[k], cells[k]);
    LLVMValueRef goes_on = LLVMBuildICmp(e->builder, LLVMIntSLT, trips.value, limit, "");
    if (!loop_is_counted(loop))
        goes_on = LLVMBuildAnd(e->builder, goes_on, value_of(e, body->last->operands.at[0]), "");
    LLVMBuildCondBr(e->builder, goes_on, again, runs.exit);
    emit_end_if(e, &runs);
    for (int k = 0; k < count; k++)
        load_value(e, loop->results.at[k], cells[k]);
}

/* The loop runs in an optimised function of its own, which leaves its results in the caller's cells. */
static void outline_loop(Emitter *e, const Op *loop)
{
    int count = loop->results.count;
    const char *name = arena_printf(e->arena, "loop.%d", ++e->program->symbol_count);
    LLVMValueRef *ours = arena_array(e->arena, LLVMValueRef, count),
                 *theirs = arena_array(e->arena, LLVMValueRef, count);
    Closure closure = {0};

    closure_add_inputs(e, &closure, loop);
    for (int k = 0; k < count; k++) {
        ours[k] = theirs[k] = emit_cell(e, loop->results.at[k]->type);
        closure_add(e, &closure, &theirs[k]);
    }
    emit_call(e, declare_function(e, name, closure_function_type(e)), ARGS(closure_pack(e, &closure), llvm_i64(e, 0)));
    for (int k = 0; k < count; k++)
        load_value(e, loop->results.at[k], ours[k]);

    Emitter inner = emitter_new(e->program, true);
    begin_function(&inner, name, closure_function_type(&inner));
    frame_begin(&inner, e->frame->repeats);
    debug_begin_function(&inner, name, loop->loc);
    closure_open(&inner, &closure, LLVMGetParam(inner.function, 0));
    inner.op = loop;
    emit_loop(&inner, loop);
    for (int k = 0; k < count; k++)
        store_value(&inner, loop->results.at[k], theirs[k]);
    LLVMBuildRetVoid(inner.builder);
    end_function(&inner);
}

void emit_loop_op(Emitter *e, const Op *loop)
{
    const Block *body = loop->regions[0];
    enum { LONG_WORK = 1 << 15 }; /* beside which reading the clock costs nothing */
    bool is_timed = e->program->options->profile && !e->frame->in_kernel &&
                    (!e->optimise || !loop->block->parent || guess_op_work(e->program, loop).guess >= LONG_WORK);
    LLVMValueRef entered = is_timed ? profile_enter(e, loop, NULL) : NULL;
    bool could_gain = e->program->options->optimise && !e->optimise && !e->frame->in_kernel;
    if (could_gain && is_scalar_bound(e->program, body) && is_optimisable(body) &&
        !is_negligible(estimate_work(e, loop), e->frame->repeats))
        outline_loop(e, loop);
    else
        emit_loop(e, loop);
    profile_leave(e, entered);
}
