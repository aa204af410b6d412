/* Where a program starts: the function that the runtime calls, and an executable's `main`. */
#include "backend/llvm/entry.h"

#include "backend/llvm/launch.h"
#include "backend/llvm/ops.h"
#include "backend/llvm/profile.h"
#include "runtime/stats.h"

void restrict_to_baseline(Emitter *e)
{
    if (e->target->arch != ARCH_X86_64)
        return;
    LLVMAddTargetDependentFunctionAttr(e->function, "target-cpu", "x86-64");
    LLVMAddTargetDependentFunctionAttr(e->function, "target-features", "+sse2");
}

void emit_processor_check(Emitter *e)
{
    restrict_to_baseline(e);
    if (e->target->needs)
        emit_runtime_call(e, "rt_require_features", e->void_type, ARGS(llvm_i64(e, (int64_t)e->target->needs)));
}

static Emitter begin_entry_point(Program *program, const char *name, LLVMTypeRef (*type_in)(const Emitter *))
{
    Emitter e = emitter_new(program, false);
    begin_function(&e, name, type_in(&e));
    LLVMSetLinkage(e.function, LLVMExternalLinkage);
    frame_begin(&e, false);
    return e;
}

static LLVMTypeRef entry_type(const Emitter *e)
{
    return LLVMFunctionType(e->void_type, NULL, 0, false);
}

static LLVMTypeRef main_type(const Emitter *e)
{
    return LLVMFunctionType(e->i32, (LLVMTypeRef[]){e->i32, e->ptr}, 2, false);
}

void emit_entry(Program *program)
{
    Emitter e = begin_entry_point(program, CODEGEN_ENTRY, entry_type);
    emit_processor_check(&e);
    emit_count(&e, RT_STAT_KERNELS, llvm_i64(&e, program->kernel_count));
    emit_device_begin(&e);
    profile_call(&e, "rt_profile_start");
    if (program->module->init)
        emit_call_on_items(&e, program->module->init, NULL);
    if (program->module->main)
        emit_call_on_items(&e, program->module->main, NULL);
    emit_device_finish(&e);
    profile_call(&e, "rt_profile_report");
    LLVMBuildRetVoid(e.builder);
    end_function(&e);
}

void emit_c_main(Program *program)
{
    Emitter e = begin_entry_point(program, "main", main_type);
    restrict_to_baseline(&e);
    LLVMValueRef args[] = {
        declare_function(&e, CODEGEN_ENTRY, entry_type(&e)),
        LLVMGetParam(e.function, 0),
        LLVMGetParam(e.function, 1),
        llvm_i32(&e, program->options->threads),
        llvm_int(e.i1, program->options->count_stats),
    };
    LLVMBuildRet(e.builder, emit_runtime_call(&e, "rt_main", e.i32, args, 5));
    end_function(&e);
}
