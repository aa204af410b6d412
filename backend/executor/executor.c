/* The executor's memory and launches. Groups run in turn, and a group's threads are coroutines that switch at barriers.
 */
#undef _FORTIFY_SOURCE /* whose longjmp refuses to change stacks */
#include "backend/executor/executor.h"

#include "backend/dxil/dxil.h"
#include "backend/executor/translate.h"
#include "backend/llvm/target.h"
#include "runtime/devices/d3d12.h"
#include "runtime/memory.h"
#include "runtime/stats.h"
#include "support/map.h"

#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { STACK_BYTES = 256 << 10, UNWRITTEN = 0xff };

typedef struct {
    void (*run)(void);
    int threads;
    bool has_barrier;
} Program;

typedef struct {
    jmp_buf resume;
    char *stack; /* NULL until it has started */
    bool has_ended;
} Coroutine;

typedef struct {
    RtDevice device;
    Arena arena;
    Target target;
    LLVMTargetMachineRef machine;
    LLVMOrcLLJITRef jit;
    Map programs; /* by the address of their code */
    int program_count;

    Invocation invocation;
    const Program *running;
    jmp_buf scheduler;
    Coroutine coroutines[DXIL_MAX_THREADS];
    int64_t zeros[4], discard[4];
} Executor;

/* ---- Memory ---- */

static RtBuffer *allocate(RtDevice *device, const RtSite *site, int64_t bytes)
{
    (void)device;
    int64_t padded = (bytes + 3) / 4 * 4;
    RtBuffer *buffer = rt_memory_take(site, (int64_t)sizeof *buffer + padded);
    *buffer = (RtBuffer){padded, memset(buffer + 1, UNWRITTEN, padded)};
    return buffer;
}

static void free_buffer(RtDevice *device, RtBuffer *buffer)
{
    (void)device;
    rt_memory_give(buffer, (int64_t)sizeof *buffer + buffer->bytes);
}

static void send_bytes(RtDevice *device, RtBuffer *to, const void *from, int64_t bytes)
{
    (void)device;
    memcpy(to->data, from, bytes);
}

static void receive_bytes(RtDevice *device, void *to, const RtBuffer *from, int64_t bytes)
{
    (void)device;
    memcpy(to, from->data, bytes);
}

/* Every request is carried out at once. */
static void wait_for_all(RtDevice *device, const RtSite *site)
{
    (void)device;
    (void)site;
}

/* ---- Loading ---- */

static const char *describe(Executor *x, LLVMErrorRef error)
{
    char *message = LLVMGetErrorMessage(error);
    const char *copy = arena_printf(&x->arena, "%s", message);
    LLVMDisposeErrorMessage(message);
    return copy;
}

static const char *link_module(Executor *x, LLVMModuleRef module, const char *entry, Program *program)
{
    LLVMSetTarget(module, x->target.triple);
    LLVMSetDataLayout(module, LLVMOrcLLJITGetDataLayoutStr(x->jit));
    LLVMMemoryBufferRef object;
    char *message;
    if (LLVMTargetMachineEmitToMemoryBuffer(x->machine, module, LLVMObjectFile, &message, &object)) {
        LLVMDisposeMessage(message);
        return "LLVM cannot compile it";
    }
    LLVMOrcExecutorAddress address = 0;
    LLVMErrorRef error = LLVMOrcLLJITAddObjectFile(x->jit, LLVMOrcLLJITGetMainJITDylib(x->jit), object);
    error = error ? error : LLVMOrcLLJITLookup(x->jit, &address, entry);
    program->run = (void (*)(void))address; // NOLINT(performance-no-int-to-ptr): ORC gives addresses as integers
    return error ? describe(x, error) : NULL;
}

static const Program *load_program(Executor *x, const RtSite *site, const RtLaunch *launch)
{
    Program *program = map_get(&x->programs, launch->code);
    if (program)
        return program;

    program = arena_new(&x->arena, Program);
    const char *entry = arena_printf(&x->arena, "shader.%d", x->program_count++);
    LLVMContextRef context = LLVMContextCreate();
    Translation shader = {0};
    const char *problem = translate_container(&shader, context, launch->code, entry, &x->invocation);
    problem = problem ? problem : link_module(x, shader.module, entry, program);
    LLVMContextDispose(context);
    if (problem)
        rt_fail(site, "cannot run a shader: %s", problem);
    program->threads = shader.threads;
    program->has_barrier = shader.has_barrier;
    map_put(&x->programs, launch->code, program);
    return program;
}

/* ---- Coroutines. ucontext only starts them, since each of its switches is a system call. ---- */

static void yield_to_scheduler(void *executor)
{
    Executor *x = executor;
    if (!_setjmp(x->coroutines[x->invocation.thread].resume))
        _longjmp(x->scheduler, 1);
}

static void run_coroutine(Executor *x)
{
    for (;;) {
        x->running->run();
        x->coroutines[x->invocation.thread].has_ended = true;
        yield_to_scheduler(x);
    }
}

/* It never returns, so AddressSanitizer would never unmark its frame. */
__attribute__((no_sanitize_address)) static void start_coroutine(Executor *x, Coroutine *coroutine)
{
    ucontext_t context;
    getcontext(&context);
    coroutine->stack = arena_alloc(&x->arena, STACK_BYTES);
    context.uc_stack = (stack_t){.ss_sp = coroutine->stack, .ss_size = STACK_BYTES};
    context.uc_link = NULL;
    makecontext(&context, (void (*)(void))run_coroutine, 1, x); /* glibc passes pointers whole */
    setcontext(&context);
}

/* Until the current thread's next barrier, or its end. */
static void resume(Executor *x)
{
    if (_setjmp(x->scheduler))
        return;
    Coroutine *coroutine = &x->coroutines[x->invocation.thread];
    coroutine->has_ended = false;
    if (coroutine->stack)
        _longjmp(coroutine->resume, 1);
    start_coroutine(x, coroutine);
}

static void run_group(Executor *x, const RtSite *site)
{
    const Program *program = x->running;
    for (int ended = 0; ended < program->threads;) {
        if (ended > 0)
            rt_fail(site, "some threads of a shader missed a barrier");
        for (x->invocation.thread = 0; x->invocation.thread < program->threads; x->invocation.thread++) {
            if (program->has_barrier)
                resume(x);
            else
                program->run();
            ended += !program->has_barrier || x->coroutines[x->invocation.thread].has_ended;
        }
    }
}

static void launch_shader(RtDevice *device, const RtSite *site, const RtLaunch *launch)
{
    Executor *x = (Executor *)device;
    if (launch->groups == 0)
        return;
    x->running = load_program(x, site, launch);
    uint32_t words[DXIL_MAX_ROOT_WORDS] = {0};
    memcpy(words, launch->words, launch->word_count * sizeof *words);
    RtBuffer buffers[launch->buffer_count + 1];
    for (int i = 0; i < launch->buffer_count; i++)
        buffers[i] = launch->buffers[i] ? *launch->buffers[i] : (RtBuffer){0};

    x->invocation = (Invocation){0, 0, words, buffers, x->zeros, x->discard, yield_to_scheduler, x};
    for (; x->invocation.group < launch->groups; x->invocation.group++)
        run_group(x, site);
    x->invocation = (Invocation){0};
}

/* ---- The device ---- */

static void close_device(RtDevice *device)
{
    Executor *x = (Executor *)device;
    if (x->jit)
        LLVMConsumeError(LLVMOrcDisposeLLJIT(x->jit));
    if (x->machine)
        LLVMDisposeTargetMachine(x->machine);
    Arena arena = x->arena;
    arena_free(&arena);
}

RtDevice *executor_new(void)
{
    Arena arena = {0};
    Executor *x = arena_new(&arena, Executor);
    x->arena = arena;
    x->programs.arena = &x->arena;
    x->device =
        (RtDevice){allocate, free_buffer, send_bytes, launch_shader, receive_bytes, wait_for_all, close_device, false};
    if (!target_describe(&x->target, &x->arena, NULL, NULL)) {
        x->machine = target_new_machine(&x->target, false);
        LLVMConsumeError(LLVMOrcCreateLLJIT(&x->jit, NULL));
    }
    if (x->jit)
        return &x->device;
    close_device(&x->device);
    return NULL;
}

RtDevice *rt_dxil_open(const RtSite *site)
{
    RtDevice *device = rt_d3d12_find(site);
    if (device)
        return device;
    rt_stats_set_device("executor");
    device = executor_new();
    if (!device)
        rt_fail(site, "LLVM cannot run shaders on this machine");
    return device;
}
