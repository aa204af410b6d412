/* The CUDA device's requests: a pool of memory, sends from pinned memory, and kernels that load when first used. */
#include "runtime/devices/cuda.h"

#include "runtime/devices/cuda_queue.h"
#include "runtime/machine.h"
#include "runtime/stats.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_BYTES = 4 << 20 };
enum { STEP_BITS = 2, SIZE_CLASSES = 64 << STEP_BITS }; /* four sizes for each power of two */

struct RtBuffer {
    CudaAddress address;
    int size_class;
    bool is_free;
    RtBuffer *left, *right; /* while it is free */
    RtBuffer *older;
};

typedef struct {
    const void *code;
    CudaModule module;
    CudaFunction function;
    int threads;
    const CudaDriver *driver;
} LoadedKernel;

/* Pinned memory, which holds what is sent until the stream has copied it. */
typedef struct Block {
    struct Block *next; /* in a ring, from the oldest on */
    char *bytes;
    CudaEvent copied; /* follows the last copy from it, once it is full */
} Block;

typedef struct {
    RtDevice device;
    CudaDriver driver;
    CudaQueue *queue;
    void *kernels; /* a tree, by the address of their code */
    RtBuffer *newest, *pool[SIZE_CLASSES];
    RtBuffer *empty; /* stands for a buffer that is NULL */
    Block *block;    /* that is being filled */
    int64_t block_used, spare_blocks;
} Cuda;

static void wait_for_all(RtDevice *device, const RtSite *site)
{
    Cuda *c = (Cuda *)device;
    rt_cuda_flush(c->queue);
    (void)CUDA_CALL(&c->driver, synchronise, c->driver.stream);
    rt_cuda_report(&c->driver, site);
}

/* ---- Memory. The free buffers of a size are a skew heap. Taking the lowest address, and not the latest, makes each
 * step of a loop use the buffers that the one before did, so that its graph need not change. ---- */

static int64_t class_bytes(int size_class)
{
    int64_t steps = (1 << STEP_BITS) + (size_class & ((1 << STEP_BITS) - 1));
    return (steps * RT_CUDA_ALIGNMENT) << (size_class >> STEP_BITS);
}

static RtBuffer *merged(RtBuffer *a, RtBuffer *b)
{
    RtBuffer *root, **link = &root;
    while (a && b) {
        RtBuffer *least = a->address < b->address ? a : b;
        b = least == a ? b : a;
        a = least->right;
        least->right = least->left;
        *link = least;
        link = &least->left;
    }
    *link = a ? a : b;
    return root;
}

static RtBuffer *take(Cuda *c, int size_class)
{
    RtBuffer *buffer = c->pool[size_class];
    c->pool[size_class] = merged(buffer->left, buffer->right);
    buffer->is_free = false;
    return buffer;
}

static void free_buffer(RtDevice *device, RtBuffer *buffer)
{
    RtBuffer **heap = &((Cuda *)device)->pool[buffer->size_class];
    buffer->is_free = true;
    buffer->left = buffer->right = NULL;
    *heap = merged(*heap, buffer);
}

/* Gives the driver back the free buffers, or all. The stream must be idle. */
static void give_back(Cuda *c, bool all)
{
    memset(c->pool, 0, sizeof c->pool);
    for (RtBuffer **link = &c->newest, *buffer; (buffer = *link);) {
        if (all || buffer->is_free) {
            *link = buffer->older;
            c->driver.free(buffer->address);
            free(buffer);
        } else {
            link = &buffer->older;
        }
    }
}

static void empty_pool(Cuda *c, const RtSite *site)
{
    wait_for_all(&c->device, site);
    give_back(c, false);
}

/* False if the device is full. */
static bool reserve(CudaDriver *driver, const RtSite *site, RtBuffer *buffer)
{
    bool fits = CUDA_TRY(driver, DRIVER_OUT_OF_MEMORY, allocate, &buffer->address, class_bytes(buffer->size_class));
    rt_cuda_report(driver, site);
    return fits;
}

static RtBuffer *allocate(RtDevice *device, const RtSite *site, int64_t bytes)
{
    Cuda *c = (Cuda *)device;
    RtBuffer new = {0};
    while (class_bytes(new.size_class) < bytes)
        new.size_class++;
    if (c->pool[new.size_class])
        return take(c, new.size_class);

    CudaDriver *driver = &c->driver;
    if (!reserve(driver, site, &new)) {
        empty_pool(c, site);
        if (!reserve(driver, site, &new))
            rt_fail(site, "out of memory: %lld bytes are needed on the device", (long long)bytes);
    }
    RtBuffer *buffer = malloc(sizeof *buffer);
    if (!buffer) {
        driver->free(new.address);
        rt_fail(site, "out of memory");
    }
    *buffer = new;
    buffer->older = c->newest;
    return c->newest = buffer;
}

/* ---- Copies ---- */

/* Puts a new block after the current one, if memory allows. */
static bool add_block(Cuda *c)
{
    Block *block = c->spare_blocks > 0 ? calloc(1, sizeof *block) : NULL;
    if (!block || !CUDA_TRY(&c->driver, DRIVER_OUT_OF_MEMORY, allocate_pinned, (void **)&block->bytes, BLOCK_BYTES)) {
        free(block);
        return false;
    }
    (void)CUDA_CALL(&c->driver, create_event, &block->copied, DRIVER_EVENT_WITHOUT_TIMING);
    block->next = c->block ? c->block->next : block;
    if (c->block)
        c->block->next = block;
    else
        c->block = block;
    c->spare_blocks--;
    return true;
}

/* Goes on to the oldest block if the stream is done with it, and else to a new one. It waits only if there is none. */
static void change_block(Cuda *c)
{
    CudaDriver *driver = &c->driver;
    (void)CUDA_CALL(driver, record_event, c->block->copied, driver->stream);
    if (!CUDA_TRY(driver, DRIVER_NOT_READY, query_event, c->block->next->copied) && !add_block(c))
        (void)CUDA_CALL(driver, await_event, c->block->next->copied);
    c->block = c->block->next;
    c->block_used = 0;
}

static void send_bytes(RtDevice *device, RtBuffer *to, const void *from, int64_t bytes)
{
    Cuda *c = (Cuda *)device;
    rt_cuda_flush(c->queue);
    for (int64_t done = 0, part; done < bytes; done += part) {
        if (c->block_used == BLOCK_BYTES)
            change_block(c);
        if (c->driver.failure) /* the block may still be in use */
            return;
        part = bytes - done < BLOCK_BYTES - c->block_used ? bytes - done : BLOCK_BYTES - c->block_used;
        const void *staged = memcpy(c->block->bytes + c->block_used, (const char *)from + done, part);
        (void)CUDA_CALL(&c->driver, send, to->address + done, staged, part, c->driver.stream);
        c->block_used += (part + RT_CUDA_ALIGNMENT - 1) / RT_CUDA_ALIGNMENT * RT_CUDA_ALIGNMENT;
    }
}

/* `to` is not pinned, so the driver may wait here already. */
static void receive_bytes(RtDevice *device, void *to, const RtBuffer *from, int64_t bytes)
{
    Cuda *c = (Cuda *)device;
    rt_cuda_flush(c->queue);
    if (bytes > 0)
        (void)CUDA_CALL(&c->driver, receive, to, from->address, bytes, c->driver.stream);
}

static void free_blocks(const Cuda *c)
{
    for (Block *block = c->block, *next; block; block = next) {
        next = block->next == c->block ? NULL : block->next;
        if (block->copied)
            c->driver.destroy_event(block->copied);
        c->driver.free_pinned(block->bytes);
        free(block);
    }
}

/* ---- Kernels ---- */

static const LoadedKernel *load(Cuda *c, const RtSite *site, const char *code)
{
    LoadedKernel key = {.code = code, .driver = &c->driver}, **found = tfind(&key, &c->kernels, rt_by_code);
    if (found)
        return *found;

    int number;
    char name[sizeof RT_CUDA_KERNEL_NAME + sizeof "-2147483648"];
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion,cert-err34-c): the compiler wrote the numbers
    if (sscanf(code, RT_CUDA_HEADING, &number, &key.threads) != 2)
        rt_fail(site, "this kernel was not compiled for CUDA");
    snprintf(name, sizeof name, RT_CUDA_KERNEL_NAME, number);
    LoadedKernel *kernel = malloc(sizeof *kernel);
    if (!kernel || !tsearch(memcpy(kernel, &key, sizeof key), &c->kernels, rt_by_code)) {
        free(kernel);
        rt_fail(site, "out of memory");
    }
    if (!CUDA_TRY(&c->driver, DRIVER_OUT_OF_MEMORY, load_module, &kernel->module, code)) {
        empty_pool(c, site);
        (void)CUDA_CALL(&c->driver, load_module, &kernel->module, code);
    }
    (void)CUDA_CALL(&c->driver, get_function, &kernel->function, kernel->module, name);
    return kernel;
}

static void unload(void *loaded)
{
    const LoadedKernel *kernel = loaded;
    if (kernel->module)
        kernel->driver->unload_module(kernel->module);
    free(loaded);
}

static void launch_kernel(RtDevice *device, const RtSite *site, const RtLaunch *launch)
{
    if (launch->groups == 0)
        return;
    Cuda *c = (Cuda *)device;
    uint64_t parameters[RT_CUDA_MOST_PARAMETERS];
    int count = 0;
    for (int i = 0; i < launch->buffer_count; i++) {
        const RtBuffer *buffer = launch->buffers[i] ? launch->buffers[i] : c->empty;
        parameters[count++] = buffer->address;
        parameters[count++] = class_bytes(buffer->size_class) - 1;
    }
    for (int i = 0; i < launch->word_count; i++)
        parameters[count++] = launch->words[i];
    const LoadedKernel *kernel = load(c, site, launch->code);
    rt_cuda_enqueue(c->queue, kernel->function, kernel->threads, launch->groups, parameters, count);
    rt_cuda_report(&c->driver, site);
}

/* ---- The device ---- */

/* It gives back all that it can, even after a failure. */
static void close_device(RtDevice *device)
{
    Cuda *c = (Cuda *)device;
    const CudaDriver *driver = &c->driver;
    if (driver->context)
        driver->set_context(driver->context);
    if (driver->stream) {
        driver->synchronise(driver->stream);
        driver->destroy_stream(driver->stream);
    }
    rt_cuda_queue_free(c->queue);
    tdestroy(c->kernels, unload);
    give_back(c, true);
    free_blocks(c);
    if (driver->context)
        driver->release_context(driver->gpu);
    free(c);
}

static void abandon(void *device)
{
    if (*(RtDevice **)device)
        close_device(*(RtDevice **)device);
}

RtDevice *rt_cuda_open(const RtSite *site)
{
    CudaDriver found = rt_cuda_driver(site);
    Cuda *c = calloc(1, sizeof *c);
    if (!c || !(c->queue = rt_cuda_queue_new(&c->driver))) {
        free(c);
        rt_fail(site, "out of memory");
    }
    c->device =
        (RtDevice){allocate, free_buffer, send_bytes, launch_kernel, receive_bytes, wait_for_all, close_device, true};
    c->driver = found;
    int64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), allowed = rt_machine_memory();
    /* The system cannot page pinned memory out, and would kill a process rather than refuse it more. */
    c->spare_blocks = (memory < allowed ? memory : allowed) / 4 / BLOCK_BYTES;

    CudaDriver *driver = &c->driver;
    RtDevice *unfinished = &c->device;
    RtCleanup cleanup;
    rt_cleanup_add(&cleanup, abandon, &unfinished);
    (void)CUDA_CALL(driver, retain_context, &driver->context, driver->gpu);
    (void)CUDA_CALL(driver, set_context, driver->context);
    (void)CUDA_CALL(driver, create_stream, &driver->stream, DRIVER_STREAM_NON_BLOCKING);
    bool has_block = add_block(c);
    c->empty = allocate(&c->device, site, 0); /* which reports a failure of those */
    if (!has_block)
        rt_fail(site, "out of memory");
    rt_stats_set_device("cuda");
    unfinished = NULL;
    rt_cleanup_run(&cleanup);
    return &c->device;
}
