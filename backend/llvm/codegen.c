/* Runs LLVM on the program's modules, side by side. The code arrives vectorised, so few passes are needed. */
#include "backend/llvm/program.h"

#include "backend/llvm/debug/debug.h"
#include "runtime/machine.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COMPILER_STACK_BYTES = 64 << 20 };

static const char PASSES[] = "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(licm))";

typedef struct {
    const CodegenOptions *options;
    Unit **units; /* the slowest first */
    LLVMMemoryBufferRef *outputs;
    int count;
    atomic_int next;
} Jobs;

static LLVMMemoryBufferRef write_unit(LLVMTargetMachineRef machine, LLVMModuleRef module, CodeFormat format)
{
    LLVMMemoryBufferRef output;
    char *text;
    if (format == CODE_LLVM_IR) {
        text = LLVMPrintModuleToString(module);
        output = LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "");
        LLVMDisposeMessage(text);
    } else if (LLVMTargetMachineEmitToMemoryBuffer(
                   machine, module, format == CODE_ASSEMBLY ? LLVMAssemblyFile : LLVMObjectFile, &text, &output)) {
        fprintf(stderr, "%s\n", text);
        abort();
    }
    return output;
}

static LLVMMemoryBufferRef compile_unit(const CodegenOptions *options, LLVMTargetMachineRef machine, const Unit *unit)
{
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
    LLVMSetModuleDataLayout(unit->module, layout);
    LLVMDisposeTargetData(layout);
    if (options->verify)
        LLVMVerifyModule(unit->module, LLVMAbortProcessAction, NULL);
    if (unit->optimise) {
        LLVMPassBuilderOptionsRef pass_options = LLVMCreatePassBuilderOptions();
        if (LLVMRunPasses(unit->module, PASSES, machine, pass_options))
            abort(); /* only a misspelt pass fails */
        LLVMDisposePassBuilderOptions(pass_options);
    }
    LLVMMemoryBufferRef output = write_unit(machine, unit->module, options->format);
    LLVMContextDispose(unit->context);
    return output;
}

static void *compile_units(void *argument)
{
    Jobs *jobs = argument;
    LLVMTargetMachineRef machines[2] = {0};
    for (int k; (k = atomic_fetch_add(&jobs->next, 1)) < jobs->count;) {
        const Unit *unit = jobs->units[k];
        if (!machines[unit->optimise])
            machines[unit->optimise] = target_new_machine(jobs->options->target, unit->optimise);
        jobs->outputs[k] = compile_unit(jobs->options, machines[unit->optimise], unit);
    }
    for (int k = 0; k < 2; k++)
        if (machines[k])
            LLVMDisposeTargetMachine(machines[k]);
    return NULL;
}

static int64_t compile_time(const Unit *unit)
{
    enum { OPTIMISING_SLOWDOWN = 8 };
    return unit->instructions * (unit->optimise ? OPTIMISING_SLOWDOWN : 1);
}

static int slowest_first(const void *x, const void *y)
{
    const Unit *a = *(Unit *const *)x, *b = *(Unit *const *)y;
    if (compile_time(a) != compile_time(b))
        return compile_time(a) > compile_time(b) ? -1 : 1;
    return a->number - b->number;
}

/* If the system refuses a thread, the others do its share. */
static void run_jobs(Arena *arena, Jobs *jobs, int threads)
{
    int helpers = (threads < jobs->count ? threads : jobs->count) - 1, started = 0;
    pthread_t *ids = arena_array(arena, pthread_t, helpers);
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, COMPILER_STACK_BYTES);
    while (started < helpers && pthread_create(&ids[started], &attributes, compile_units, jobs) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    compile_units(jobs);
    while (started > 0)
        pthread_join(ids[--started], NULL);
}

static void compile_batch(Program *program)
{
    for (int k = 0; k < program->units.count; k++)
        debug_finish_unit(program->units.at[k]);

    Jobs jobs = {.options = program->options, .units = program->units.at, .count = program->units.count};
    jobs.outputs = arena_array(&program->arena, LLVMMemoryBufferRef, jobs.count);
    qsort((void *)jobs.units, jobs.count, sizeof(Unit *), slowest_first);
    run_jobs(&program->arena, &jobs, program->options->threads ? program->options->threads : rt_machine_cores());

    for (int k = 0; k < jobs.count; k++) {
        size_t length = LLVMGetBufferSize(jobs.outputs[k]);
        const char *bytes = arena_strndup(program->lasting, LLVMGetBufferStart(jobs.outputs[k]), length);
        vec_push(program->lasting, &program->code, ((CodeFile){bytes, length}));
        LLVMDisposeMemoryBuffer(jobs.outputs[k]);
    }
    arena_free(&program->arena);
}

static void begin_batch(Program *program)
{
    program->units.count = program->units.capacity = 0;
    program->open_units[0] = program->open_units[1] = NULL;
    program->instructions = 0;
    program->kernels = program->users = program->function_work = (Map){.arena = &program->arena};
    program->declarations = program->device_code = (Map){.arena = &program->arena};
}

void compile_if_full(Program *program)
{
    enum { BATCH_INSTRUCTIONS = 200000 };
    const CodegenOptions *options = program->options;
    if (options->format != CODE_OBJECTS || options->accelerator || program->instructions < BATCH_INSTRUCTIONS)
        return;
    compile_batch(program);
    begin_batch(program);
}

Code codegen(Arena *arena, Module *module, const CodegenOptions *options)
{
    Program program = {.options = options, .module = module, .lasting = arena, .shared.arena = arena};
    begin_batch(&program);
    emit_program(&program);
    compile_batch(&program);
    return program.code;
}
