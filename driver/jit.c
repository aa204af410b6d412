/* Links compiled code into this process. ORC serves only as a linker: the back end has compiled its modules already,
 * side by side. */
#include "driver/jit.h"

#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/LLJITUtils.h>

struct Jit {
    LLVMOrcLLJITRef orc;
    LLVMOrcExecutorAddress entry;
};

/* Left to itself, ORC would prefer a function of the C library, or of tfcc, to one of the same name from -l. */
static LLVMErrorRef define_extern(const Jit *jit, const char *name, const void *address)
{
    LLVMOrcCSymbolMapPair symbol = {LLVMOrcLLJITMangleAndIntern(jit->orc, name),
                                    {(uintptr_t)address, {LLVMJITSymbolGenericFlagsExported, 0}}};
    return LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit->orc), LLVMOrcAbsoluteSymbols(&symbol, 1));
}

static LLVMErrorRef link_objects(Jit *jit, const JitInput *input)
{
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(
        builder, LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(target_new_machine(input->target, false)));
    LLVMErrorRef error = LLVMOrcCreateLLJIT(&jit->orc, builder);
    if (!error && input->debug)
        error = LLVMOrcLLJITEnableDebugSupport(jit->orc);

    for (int i = 0; !error && i < input->module->funcs.count; i++) {
        const Func *func = input->module->funcs.at[i];
        if (func->is_extern)
            error = define_extern(jit, func->name, map_get_string(input->externs, func->name));
    }
    for (int i = 0; !error && i < input->code->count; i++) {
        LLVMMemoryBufferRef object =
            LLVMCreateMemoryBufferWithMemoryRange(input->code->at[i].bytes, input->code->at[i].length, "", 0);
        error = LLVMOrcLLJITAddObjectFile(jit->orc, LLVMOrcLLJITGetMainJITDylib(jit->orc), object);
    }
    return error ? error : LLVMOrcLLJITLookup(jit->orc, &jit->entry, CODEGEN_ENTRY);
}

Jit *jit_load(Arena *arena, Diagnostics *diags, const JitInput *input)
{
    Jit *jit = arena_new(arena, Jit);
    LLVMErrorRef error = link_objects(jit, input);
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
