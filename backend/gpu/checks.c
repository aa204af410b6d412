/* Checks in a kernel: the record that a failed one leaves for the host, and how its thread and group stop. */
#include "backend/gpu/writer.h"

/* The flag is cleared where the kernel starts, which is before the barrier of any sweep. */
static LLVMValueRef failure_flag(Writer *w)
{
    Emitter *e = &w->e;
    if (!w->failure) {
        LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
        LLVMMetadataRef line = LLVMGetCurrentDebugLocation2(e->builder);
        LLVMPositionBuilderBefore(e->builder, LLVMGetLastInstruction(LLVMGetEntryBasicBlock(e->function)));
        w->failure = shared_element(w, w->target->shared_array(w->target, e->i32, 1), llvm_i64(e, 0));
        write_variable(w, w->failure, llvm_i32(e, 0));
        LLVMPositionBuilderAtEnd(e->builder, here);
        LLVMSetCurrentDebugLocation2(e->builder, line);
    }
    return w->failure;
}

void stop_after_failure(Writer *w)
{
    if (w->may_have_failed) {
        Conditional failed = emit_if(&w->e, read_variable(w, DT_BOOL, w->failure));
        LLVMBuildRetVoid(w->e.builder);
        emit_end_if(&w->e, &failed);
    }
    w->may_have_failed = false;
    w->sweep_exit = NULL;
}

/* The first thread to fail leaves a record. */
void gpu_check(Emitter *e, LLVMValueRef holds, const char *message, const LLVMValueRef *shown, int count)
{
    Writer *w = (Writer *)e;
    GpuTarget *t = w->target;
    if (LLVMIsAConstantInt(holds) && !LLVMIsNull(holds))
        return;
    if (count >= STATUS_NUMBERS)
        note_obstacle(w, "one of its checks shows too many values");
    if (w->status == NO_BUFFER) {
        Extent extent = {1, {{.number = STATUS_NUMBERS}}};
        w->status = add_buffer(w, (KernelBuffer){.role = BUFFER_STATUS, .dtype = DT_I64, .extent = extent});
    }
    vec_push(e->arena, &w->kernel->checks, ((KernelCheck){w->loc, message}));

    Conditional failure = emit_if(e, LLVMBuildNot(e->builder, holds, ""));
    LLVMValueRef zero = llvm_i32(e, 0);
    LLVMValueRef number = LLVMBuildAdd(e->builder, w->first_check, llvm_i32(e, w->kernel->checks.count), "");
    LLVMValueRef earlier = t->compare_exchange(t, w->status, zero, zero, number);
    Conditional first = emit_if(e, LLVMBuildIsNull(e->builder, earlier, ""));
    for (int i = 0; i < count; i++)
        t->store(t, w->status, llvm_i32(e, (1 + i) * (int)sizeof(int64_t)), shown[i]);
    emit_end_if(e, &first);
    if (w->sweep_exit) {
        w->may_have_failed = true;
        write_variable(w, failure_flag(w), llvm_i32(e, 1));
        LLVMBuildBr(e->builder, w->sweep_exit);
    } else {
        LLVMBuildRetVoid(e->builder);
    }
    emit_end_if(e, &failure);
}
