/* A stand-in for libcuda.so.1, which aborts at any call that breaks the driver's rules. Work is put off until the host
 * waits for it, as late as a GPU could do it. It runs no PTX: see `run`.
 *
 * STAND_IN_FAILS names a call that fails, STAND_IN_BYTES is the size of the memory, STAND_IN_PINNED how much the host
 * can pin, and STAND_IN_CAPABILITY the GPU's. */
#include "runtime/devices/cuda_driver.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FAILURE = 999, MOST_PARAMETERS = 512 };

#define DECLARE(name, symbol, ...) CudaResult symbol(__VA_ARGS__);
CUDA_CALLS(DECLARE) // NOLINT(misc-use-internal-linkage): dlsym finds them

typedef struct Block {
    struct Block *next;
    char *start;
    size_t bytes;
} Block;

struct CUfunc_st {
    char *code;
    int count, bytes[MOST_PARAMETERS]; /* of its parameters */
};

/* A launch, or without a function a copy. */
typedef struct CUgraphNode_st {
    struct CUgraphNode_st *next;
    CudaFunction function;
    unsigned groups, threads;
    uint64_t *parameters;
    void *to;
    const void *from;
    size_t bytes;
    int place;       /* in its graph */
    CudaGraph graph; /* or NULL */
} Work;

typedef struct CUgraph_st {
    Work *first, *last;
    int count;
} Chain;

struct CUgraphExec_st {
    CudaGraph graph;
    Chain nodes;
};

struct CUevent_st {
    int place; /* how much work the stream had been given */
};

static int work_done;
static Block *on_device, *pinned;
static size_t used_bytes, pinned_bytes;
static Chain stream;
static bool is_initialised;
static _Thread_local CudaContext current;
static int objects, allocations, modules, launches, graphs, graph_runs, updates, waits;

static bool fails(const char *call)
{
    const char *chosen = getenv("STAND_IN_FAILS");
    return chosen && strcmp(chosen, call) == 0;
}

#define MAY_FAIL()                                                                                                     \
    if (fails(__func__))                                                                                               \
    return FAILURE
#define IN_CONTEXT()                                                                                                   \
    assert(current);                                                                                                   \
    MAY_FAIL()

/* ---- The context ---- */

CudaResult cuGetErrorString(CudaResult error, const char **text)
{
    *text = error == FAILURE ? "as the test asked" : NULL;
    return DRIVER_OK;
}

CudaResult cuInit(unsigned flags)
{
    MAY_FAIL();
    is_initialised = flags == 0;
    return DRIVER_OK;
}

CudaResult cuDeviceGet(int *gpu, int ordinal)
{
    assert(is_initialised);
    MAY_FAIL();
    *gpu = ordinal;
    return DRIVER_OK;
}

CudaResult cuDeviceGetAttribute(int *value, CudaAttribute attribute, int gpu)
{
    assert(attribute == DRIVER_CAPABILITY_MAJOR && gpu == 0);
    MAY_FAIL();
    const char *capability = getenv("STAND_IN_CAPABILITY");
    *value = capability ? (int)strtol(capability, NULL, 10) : 9;
    return DRIVER_OK;
}

CudaResult cuDevicePrimaryCtxRetain(CudaContext *context, int gpu)
{
    assert(is_initialised && gpu == 0);
    MAY_FAIL();
    *context = (CudaContext)&is_initialised;
    return DRIVER_OK;
}

CudaResult cuDevicePrimaryCtxRelease_v2(int gpu)
{
    assert(gpu == 0 && objects == 0 && !on_device && !pinned && !stream.first);
    fprintf(stderr, "driver: pinned MiB %zu, allocations %d, modules %d, launches %d, ", pinned_bytes >> 20,
            allocations, modules, launches);
    fprintf(stderr, "graphs %d, graph runs %d, updates %d, waits %d\n", graphs, graph_runs, updates, waits);
    return DRIVER_OK;
}

CudaResult cuCtxSetCurrent(CudaContext context)
{
    current = context;
    return DRIVER_OK;
}

/* ---- Memory ---- */

static char *add_block(Block **list, size_t bytes)
{
    Block *block = malloc(sizeof *block);
    assert(block && bytes > 0);
    *block = (Block){*list, memset(aligned_alloc(256, bytes), 0x7f, bytes), bytes};
    *list = block;
    return block->start;
}

static size_t remove_block(Block **list, const void *start)
{
    assert(current && !stream.first);
    while (assert(*list), (*list)->start != start)
        list = &(*list)->next;
    Block *block = *list;
    size_t bytes = block->bytes;
    *list = block->next;
    free(block->start);
    free(block);
    return bytes;
}

static bool holds(const Block *list, const char *start, size_t bytes)
{
    for (; list; list = list->next)
        if (start >= list->start && start + bytes <= list->start + list->bytes)
            return true;
    return false;
}

static void *pointer(CudaAddress address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): the driver's addresses are integers
}

static bool fits(size_t bytes, const char *setting)
{
    const char *size = getenv(setting);
    return bytes <= (size ? strtoull(size, NULL, 10) : 1U << 30);
}

CudaResult cuMemAlloc_v2(CudaAddress *address, size_t bytes)
{
    IN_CONTEXT();
    if (!fits(used_bytes + bytes, "STAND_IN_BYTES"))
        return DRIVER_OUT_OF_MEMORY;
    used_bytes += bytes;
    allocations++;
    *address = (uintptr_t)add_block(&on_device, bytes);
    return DRIVER_OK;
}

CudaResult cuMemFree_v2(CudaAddress address)
{
    used_bytes -= remove_block(&on_device, pointer(address));
    return DRIVER_OK;
}

CudaResult cuMemAllocHost_v2(void **start, size_t bytes)
{
    IN_CONTEXT();
    if (!fits(pinned_bytes + bytes, "STAND_IN_PINNED"))
        return DRIVER_OUT_OF_MEMORY;
    pinned_bytes += bytes;
    *start = add_block(&pinned, bytes);
    return DRIVER_OK;
}

CudaResult cuMemFreeHost(void *start)
{
    remove_block(&pinned, start);
    return DRIVER_OK;
}

/* ---- Kernels ---- */

CudaResult cuModuleLoadData(CudaModule *module, const void *code)
{
    IN_CONTEXT();
    const char *most = getenv("STAND_IN_LOADS_BELOW");
    if (most && used_bytes >= strtoul(most, NULL, 10))
        return DRIVER_OUT_OF_MEMORY;
    CudaFunction function = calloc(1, sizeof *function);
    assert(function);
    function->code = strdup(code);
    for (const char *at = code; (at = strstr(at, "\t.param .u")); at++)
        function->bytes[function->count++] = (int)strtol(at + strlen("\t.param .u"), NULL, 10) / 8;
    *module = (CudaModule)function;
    modules++;
    objects++;
    return DRIVER_OK;
}

CudaResult cuModuleUnload(CudaModule module)
{
    assert(current && !stream.first);
    free(((CudaFunction)module)->code);
    free(module);
    objects--;
    return DRIVER_OK;
}

CudaResult cuModuleGetFunction(CudaFunction *function, CudaModule module, const char *name)
{
    IN_CONTEXT();
    *function = (CudaFunction)module;
    char entry[64];
    snprintf(entry, sizeof entry, ".entry %s(", name);
    assert(strstr((*function)->code, entry));
    return DRIVER_OK;
}

/* A kernel whose code says "mix" changes a number in its first buffer by its last parameter, and its grid, in a way
 * that shows their order. Any other does nothing. */
static void run(const Work *launch)
{
    if (!strstr(launch->function->code, "mix"))
        return;
    uint32_t *state = pointer(launch->parameters[0]);
    assert(holds(on_device, (char *)state, launch->parameters[1] + 1));
    *state = (*state * 31) + launch->parameters[launch->function->count - 1] + (launch->groups * launch->threads);
}

static Work launch_of(const CudaLaunch *launch)
{
    assert(launch->groups[0] > 0 && launch->groups[1] == 1 && launch->groups[2] == 1 && launch->shared_bytes == 0);
    assert(launch->threads[0] > 0 && launch->threads[1] == 1 && launch->threads[2] == 1 && !launch->extra);
    static uint64_t parameters[MOST_PARAMETERS];
    for (int i = 0; i < launch->function->count; i++) {
        parameters[i] = 0;
        memcpy(&parameters[i], launch->parameters[i], launch->function->bytes[i]);
    }
    return (Work){.function = launch->function,
                  .groups = launch->groups[0],
                  .threads = launch->threads[0],
                  .parameters = parameters};
}

/* ---- The stream ---- */

/* Copies the parameters too. */
static Work *append(Chain *chain, Work work)
{
    size_t bytes = work.function ? work.function->count * sizeof(uint64_t) : 0;
    Work *copy = malloc(sizeof work + bytes);
    assert(copy);
    *copy = work;
    copy->parameters = bytes ? memcpy(copy + 1, work.parameters, bytes) : NULL;
    copy->next = NULL;
    copy->place = chain->count++;
    copy->graph = chain;
    *(chain->first ? &chain->last->next : &chain->first) = copy;
    return chain->last = copy;
}

static void clear(Chain *chain)
{
    for (Work *work = chain->first, *next; work; work = next) {
        next = work->next;
        free(work);
    }
    *chain = (Chain){0};
}

CudaResult cuStreamCreate(CudaStream *handle, unsigned flags)
{
    assert(flags == DRIVER_STREAM_NON_BLOCKING);
    IN_CONTEXT();
    *handle = (CudaStream)&stream;
    objects++;
    return DRIVER_OK;
}

CudaResult cuStreamDestroy_v2(CudaStream handle)
{
    assert(current && handle == (CudaStream)&stream);
    objects--;
    return DRIVER_OK;
}

static void wait_until(int place)
{
    for (Work *work; work_done < place; work_done++) {
        work = stream.first;
        stream.first = work->next;
        if (work->function)
            run(work);
        else
            memcpy(work->to, work->from, work->bytes);
        free(work);
    }
    waits++;
}

CudaResult cuStreamSynchronize(CudaStream handle)
{
    assert(current && handle == (CudaStream)&stream);
    wait_until(stream.count);
    return fails(__func__) ? FAILURE : DRIVER_OK;
}

CudaResult cuEventCreate(CudaEvent *event, unsigned flags)
{
    assert(flags == DRIVER_EVENT_WITHOUT_TIMING);
    IN_CONTEXT();
    *event = calloc(1, sizeof **event);
    objects++;
    return DRIVER_OK;
}

CudaResult cuEventDestroy_v2(CudaEvent event)
{
    free(event);
    objects--;
    return DRIVER_OK;
}

CudaResult cuEventRecord(CudaEvent event, CudaStream handle)
{
    IN_CONTEXT();
    event->place = ((Chain *)handle)->count;
    return DRIVER_OK;
}

CudaResult cuEventQuery(CudaEvent event)
{
    IN_CONTEXT();
    return work_done < event->place ? DRIVER_NOT_READY : DRIVER_OK;
}

CudaResult cuEventSynchronize(CudaEvent event)
{
    IN_CONTEXT();
    wait_until(event->place);
    return DRIVER_OK;
}

CudaResult cuMemcpyHtoDAsync_v2(CudaAddress to, const void *from, size_t bytes, CudaStream handle)
{
    IN_CONTEXT();
    assert(holds(on_device, pointer(to), bytes) && holds(pinned, from, bytes));
    append((Chain *)handle, (Work){.to = pointer(to), .from = from, .bytes = bytes});
    return DRIVER_OK;
}

CudaResult cuMemcpyDtoHAsync_v2(void *to, CudaAddress from, size_t bytes, CudaStream handle)
{
    IN_CONTEXT();
    assert(holds(on_device, pointer(from), bytes));
    append((Chain *)handle, (Work){.to = to, .from = pointer(from), .bytes = bytes});
    return DRIVER_OK;
}

CudaResult cuLaunchKernel(CudaFunction function, unsigned x, unsigned y, unsigned z, unsigned threads_x,
                          unsigned threads_y, unsigned threads_z, unsigned shared_bytes, CudaStream handle,
                          void **parameters, void **extra)
{
    IN_CONTEXT();
    CudaLaunch launch = {function, {x, y, z}, {threads_x, threads_y, threads_z}, shared_bytes, parameters, extra, 0, 0};
    append((Chain *)handle, launch_of(&launch));
    launches++;
    return DRIVER_OK;
}

/* ---- Graphs, in which each node must follow the one before ---- */

CudaResult cuGraphCreate(CudaGraph *graph, unsigned flags)
{
    assert(flags == 0);
    IN_CONTEXT();
    *graph = calloc(1, sizeof **graph);
    objects++;
    return DRIVER_OK;
}

CudaResult cuGraphDestroy(CudaGraph graph)
{
    clear(graph);
    free(graph);
    objects--;
    return DRIVER_OK;
}

CudaResult cuGraphAddKernelNode_v2(CudaNode *node, CudaGraph graph, const CudaNode *after, size_t count,
                                   const CudaNodeParameters *launch)
{
    IN_CONTEXT();
    assert(graph->first ? count == 1 && *after == graph->last : count == 0 && !after);
    *node = append(graph, launch_of((const CudaLaunch *)launch));
    return DRIVER_OK;
}

CudaResult cuGraphInstantiateWithFlags(CudaExecutable *executable, CudaGraph graph, unsigned long long flags)
{
    assert(flags == 0);
    IN_CONTEXT();
    *executable = calloc(1, sizeof **executable);
    assert(*executable);
    (*executable)->graph = graph;
    for (const Work *node = graph->first; node; node = node->next)
        append(&(*executable)->nodes, *node);
    graphs++;
    objects++;
    return DRIVER_OK;
}

CudaResult cuGraphExecDestroy(CudaExecutable executable)
{
    clear(&executable->nodes);
    free(executable);
    objects--;
    return DRIVER_OK;
}

CudaResult cuGraphExecKernelNodeSetParams_v2(CudaExecutable executable, CudaNode node, const CudaNodeParameters *launch)
{
    IN_CONTEXT();
    Work *own = executable->nodes.first, new = launch_of((const CudaLaunch *)launch);
    while (own->place != node->place)
        own = own->next;
    assert(node->graph == executable->graph && own->function == new.function);
    memcpy(own->parameters, new.parameters, new.function->count * sizeof(uint64_t));
    own->groups = new.groups;
    updates++;
    return DRIVER_OK;
}

CudaResult cuGraphLaunch(CudaExecutable executable, CudaStream handle)
{
    IN_CONTEXT();
    for (const Work *node = executable->nodes.first; node; node = node->next)
        append((Chain *)handle, *node);
    graph_runs++;
    return DRIVER_OK;
}
