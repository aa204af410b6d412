/* ORC serves only as a linker: the back end has compiled its modules already, side by side. */
#include "driver/jit.h"

#include <dlfcn.h>
#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/LLJITUtils.h>

struct Jit {
    LLVMOrcLLJITRef orc;
    LLVMOrcExecutorAddress entry;
};

bool jit_finds_externs(const Module *module, Diagnostics *diags)
{
    bool finds_all = true;
    for (int i = 0; i < module->funcs.count; i++) {
        const Func *func = module->funcs.at[i];
        if (func->is_extern && !dlsym(RTLD_DEFAULT, func->name)) {
            diag_error(diags, func->loc, "cannot find the C function '%s'; name its library with -l", func->name);
            finds_all = false;
        }
    }
    return finds_all;
}

static LLVMErrorRef link_objects(Jit *jit, const Target *target, const Code *code, bool debug)
{
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(
        builder, LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(target_new_machine(target, false)));
    LLVMErrorRef error = LLVMOrcCreateLLJIT(&jit->orc, builder);
    if (!error && debug)
        error = LLVMOrcLLJITEnableDebugSupport(jit->orc);

    for (int i = 0; !error && i < code->count; i++) {
        LLVMMemoryBufferRef object =
            LLVMCreateMemoryBufferWithMemoryRange(code->at[i].bytes, code->at[i].length, "", 0);
        error = LLVMOrcLLJITAddObjectFile(jit->orc, LLVMOrcLLJITGetMainJITDylib(jit->orc), object);
    }
    return error ? error : LLVMOrcLLJITLookup(jit->orc, &jit->entry, CODEGEN_ENTRY);
}

Jit *jit_load(Arena *arena, Diagnostics *diags, const Target *target, const Code *code, bool debug)
{
    Jit *jit = arena_new(arena, Jit);
    LLVMErrorRef error = link_objects(jit, target, code, debug);
    if (!error)
        return jit;

    char *message = LLVMGetErrorMessage(error);
    diag_error(diags, (Loc){0}, "cannot load the compiled program: %s", message);
    LLVMDisposeErrorMessage(message);
    jit_free(jit);
    return NULL;
}

void jit_run(void *jit)
{
    ((void (*)(void))((Jit *)jit)->entry)(); // NOLINT(performance-no-int-to-ptr): ORC gives addresses as integers
}

void jit_free(Jit *jit)
{
    if (jit->orc)
        LLVMConsumeError(LLVMOrcDisposeLLJIT(jit->orc));
}
