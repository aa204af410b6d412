/* Requests become commands on one compute queue. They are recorded in a ring of batches, each with its own descriptors
 * and staging memory. A batch is submitted when it is full, so the host runs ahead of the device by at most the ring.
 */
#include "runtime/devices/d3d12.h"

#include "runtime/devices/d3d12_pipeline.h"
#include "runtime/stats.h"

enum { BATCHES = 4, BATCH_COMMANDS = 64, BATCH_DESCRIPTORS = 4096, BATCH_BYTES = 4 << 20 };

/* A resource is a whole number of pages, from 1 to MOST_PAGES, times a power of two. */
enum { PAGE_BYTES = D3D12_DEFAULT_RESOURCE_PLACEMENT_ALIGNMENT, MOST_PAGES = 8, SIZE_CLASSES = 16 * MOST_PAGES };

struct RtBuffer {
    ID3D12Resource *resource;
    uint32_t words; /* that its views cover */
    int size_class;
    RtBuffer *next_free;
    D3D12_RESOURCE_STATES state; /* in this batch alone, since a buffer decays to the common state after each: */
    uint64_t batch;
};

/* Bytes that go from a batch's readback memory to the host when it has run. */
typedef struct {
    char *to;
    int64_t offset, bytes;
} Receipt;

typedef struct {
    ID3D12CommandAllocator *allocator;
    ID3D12DescriptorHeap *heap;
    D3d12Descriptor first_descriptor;
    ID3D12Resource *upload, *readback;
    char *upload_bytes;

    int commands, descriptors, receipt_count;
    int64_t staged; /* bytes, either way */
    Receipt receipts[BATCH_COMMANDS];
} Batch;

typedef struct {
    RtDevice device;
    D3d12System system;
    ID3D12CommandQueue *queue;
    ID3D12GraphicsCommandList *list; /* always open, for batch number `submitted` */
    ID3D12Fence *fence;              /* counts the batches that have run */
    uint32_t descriptor_bytes;
    Batch batches[BATCHES];
    uint64_t submitted, retired;
    HRESULT failure; /* the first. Nothing is recorded after it, and the next request with a site reports it. */
    void *pipelines;
    RtBuffer *free_buffers[SIZE_CLASSES];
} Direct3D;

static bool succeeds(Direct3D *d, HRESULT result)
{
    if (SUCCEEDED(d->failure))
        d->failure = result;
    return SUCCEEDED(d->failure);
}

static void report_failure(const Direct3D *d, const RtSite *site)
{
    if (FAILED(d->failure))
        rt_d3d12_fail(d->system.device, site, d->failure, "run its commands");
}

/* ---- Batches ---- */

static Batch *open_batch(Direct3D *d)
{
    return &d->batches[d->submitted % BATCHES];
}

static void deliver(Direct3D *d, const Batch *batch)
{
    char *bytes;

    if (!succeeds(d, ID3D12Resource_Map(batch->readback, 0, (&(D3D12_RANGE){0, batch->staged}), (void **)&bytes)))
        return;
    for (int i = 0; i < batch->receipt_count; i++)
        memcpy(batch->receipts[i].to, bytes + batch->receipts[i].offset, batch->receipts[i].bytes);
    ID3D12Resource_Unmap(batch->readback, 0, &(D3D12_RANGE){0});
}

/* Waits for the oldest batch. Without an event, SetEventOnCompletion blocks; it also returns if the device is removed.
 */
static void retire(Direct3D *d)
{
    Batch *batch = &d->batches[d->retired++ % BATCHES];

    if (SUCCEEDED(d->failure) && succeeds(d, ID3D12Fence_SetEventOnCompletion(d->fence, d->retired, NULL)) &&
        succeeds(d, ID3D12Device_GetDeviceRemovedReason(d->system.device)) && batch->receipt_count > 0)
        deliver(d, batch);
    batch->commands = batch->descriptors = batch->receipt_count = 0;
    batch->staged = 0;
}

static void submit(Direct3D *d)
{
    if (FAILED(d->failure) || !succeeds(d, ID3D12GraphicsCommandList_Close(d->list)))
        return;
    ID3D12CommandQueue_ExecuteCommandLists(d->queue, 1, &(ID3D12CommandList *){(ID3D12CommandList *)d->list});
    succeeds(d, ID3D12CommandQueue_Signal(d->queue, d->fence, ++d->submitted));
    if (d->submitted - d->retired == BATCHES)
        retire(d);

    ID3D12CommandAllocator *allocator = open_batch(d)->allocator;
    if (SUCCEEDED(d->failure) && succeeds(d, ID3D12CommandAllocator_Reset(allocator)))
        succeeds(d, ID3D12GraphicsCommandList_Reset(d->list, allocator, NULL));
}

/* A batch with room for one more command, or NULL after a failure. */
static Batch *add_command(Direct3D *d, int descriptors, int64_t staged)
{
    const Batch *batch = open_batch(d);

    if (batch->commands == BATCH_COMMANDS || batch->descriptors + descriptors > BATCH_DESCRIPTORS ||
        batch->staged + staged > BATCH_BYTES)
        submit(d);
    if (FAILED(d->failure))
        return NULL;
    open_batch(d)->commands++;
    return open_batch(d);
}

static void wait_for_all(RtDevice *device, const RtSite *site)
{
    Direct3D *d = (Direct3D *)device;

    if (open_batch(d)->commands > 0)
        submit(d);
    while (d->retired < d->submitted)
        retire(d);
    report_failure(d, site);
}

/* Orders the next command after those that have used the buffer. Reads need no order, and Direct3D orders copies. */
static void use(Direct3D *d, RtBuffer *buffer, D3D12_RESOURCE_STATES state)
{
    D3D12_RESOURCE_STATES before = buffer->batch == d->submitted ? buffer->state : D3D12_RESOURCE_STATE_COMMON;
    D3D12_RESOURCE_BARRIER transition = {.Type = D3D12_RESOURCE_BARRIER_TYPE_TRANSITION,
                                         .Transition = {buffer->resource, 0, before, state}};
    D3D12_RESOURCE_BARRIER between_writes = {.Type = D3D12_RESOURCE_BARRIER_TYPE_UAV, .UAV = {buffer->resource}};

    if (before != state || state == D3D12_RESOURCE_STATE_UNORDERED_ACCESS)
        ID3D12GraphicsCommandList_ResourceBarrier(d->list, 1, before != state ? &transition : &between_writes);
    buffer->state = state;
    buffer->batch = d->submitted;
}

/* ---- Memory ---- */

static HRESULT create_resource(Direct3D *d, D3D12_HEAP_TYPE heap, int64_t bytes, ID3D12Resource **resource)
{
    static const D3D12_RESOURCE_STATES first_state[] = {[D3D12_HEAP_TYPE_DEFAULT] = D3D12_RESOURCE_STATE_COMMON,
                                                        [D3D12_HEAP_TYPE_UPLOAD] = D3D12_RESOURCE_STATE_GENERIC_READ,
                                                        [D3D12_HEAP_TYPE_READBACK] = D3D12_RESOURCE_STATE_COPY_DEST};
    D3D12_RESOURCE_DESC description = {
        .Dimension = D3D12_RESOURCE_DIMENSION_BUFFER,
        .Width = bytes,
        .Height = 1,
        .DepthOrArraySize = 1,
        .MipLevels = 1,
        .SampleDesc.Count = 1,
        .Layout = D3D12_TEXTURE_LAYOUT_ROW_MAJOR,
        .Flags =
            heap == D3D12_HEAP_TYPE_DEFAULT ? D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS : D3D12_RESOURCE_FLAG_NONE,
    };
    return ID3D12Device_CreateCommittedResource(d->system.device, &(D3D12_HEAP_PROPERTIES){.Type = heap},
                                                D3D12_HEAP_FLAG_NONE, &description, first_state[heap], NULL,
                                                &IID_ID3D12Resource, (void **)resource);
}

/* No command that is still to run may use them. */
static void release_free_buffers(Direct3D *d)
{
    for (int size_class = 0; size_class < SIZE_CLASSES; size_class++) {
        for (RtBuffer *buffer; (buffer = d->free_buffers[size_class]);) {
            d->free_buffers[size_class] = buffer->next_free;
            rt_d3d12_release(buffer->resource);
            free(buffer);
        }
    }
}

static RtBuffer *new_buffer(Direct3D *d, const RtSite *site, int64_t bytes)
{
    ID3D12Resource *resource = NULL;
    HRESULT result = create_resource(d, D3D12_HEAP_TYPE_DEFAULT, bytes, &resource);

    if (result == E_OUTOFMEMORY) {
        wait_for_all(&d->device, site);
        release_free_buffers(d);
        result = create_resource(d, D3D12_HEAP_TYPE_DEFAULT, bytes, &resource);
    }
    if (FAILED(result) && result != E_OUTOFMEMORY)
        rt_d3d12_fail(d->system.device, site, result, "make a buffer");
    RtBuffer *buffer = SUCCEEDED(result) ? malloc(sizeof *buffer) : NULL;
    if (!buffer) {
        rt_d3d12_release(resource);
        rt_fail(site, "out of memory: %lld bytes are needed on the device", (long long)bytes);
    }
    *buffer = (RtBuffer){.resource = resource, .state = D3D12_RESOURCE_STATE_COMMON};
    return buffer;
}

static RtBuffer *allocate(RtDevice *device, const RtSite *site, int64_t bytes)
{
    Direct3D *d = (Direct3D *)device;
    int pages = bytes > 0 ? (int)((bytes + PAGE_BYTES - 1) / PAGE_BYTES) : 1, doublings = 0;

    for (; pages > MOST_PAGES; doublings++)
        pages = (pages + 1) / 2;
    int size_class = (doublings * MOST_PAGES) + pages - 1;
    RtBuffer *buffer = d->free_buffers[size_class];
    if (!buffer)
        buffer = new_buffer(d, site, (int64_t)pages * PAGE_BYTES << doublings);
    d->free_buffers[size_class] = buffer->next_free;
    buffer->size_class = size_class;
    buffer->words = (uint32_t)((bytes + 3) / 4);
    return buffer;
}

/* It may be reused at once, since it keeps its state: barriers order its next user after its last. */
static void free_buffer(RtDevice *device, RtBuffer *buffer)
{
    RtBuffer **first = &((Direct3D *)device)->free_buffers[buffer->size_class];

    buffer->next_free = *first;
    *first = buffer;
}

/* ---- Copies, in pieces that a batch can stage ---- */

static int64_t next_piece(int64_t bytes_left)
{
    return bytes_left < BATCH_BYTES ? bytes_left : BATCH_BYTES;
}

static void send_bytes(RtDevice *device, RtBuffer *to, const void *from, int64_t bytes)
{
    Direct3D *d = (Direct3D *)device;
    Batch *batch;

    for (int64_t done = 0, piece; (piece = next_piece(bytes - done)) && (batch = add_command(d, 0, piece));
         done += piece) {
        memcpy(batch->upload_bytes + batch->staged, (const char *)from + done, piece);
        use(d, to, D3D12_RESOURCE_STATE_COPY_DEST);
        ID3D12GraphicsCommandList_CopyBufferRegion(d->list, to->resource, done, batch->upload, batch->staged, piece);
        batch->staged += piece;
    }
}

static void receive_bytes(RtDevice *device, void *to, const RtBuffer *from, int64_t bytes)
{
    Direct3D *d = (Direct3D *)device;
    Batch *batch;

    for (int64_t done = 0, piece; (piece = next_piece(bytes - done)) && (batch = add_command(d, 0, piece));
         done += piece) {
        use(d, (RtBuffer *)from, D3D12_RESOURCE_STATE_COPY_SOURCE);
        ID3D12GraphicsCommandList_CopyBufferRegion(d->list, batch->readback, batch->staged, from->resource, done,
                                                   piece);
        batch->receipts[batch->receipt_count++] = (Receipt){(char *)to + done, batch->staged, piece};
        batch->staged += piece;
    }
}

/* ---- Launches ---- */

static D3d12Descriptor next_descriptor(const Direct3D *d, const Batch *batch)
{
    uint64_t offset = (uint64_t)batch->descriptors * d->descriptor_bytes;
    return (D3d12Descriptor){{batch->first_descriptor.cpu.ptr + offset}, {batch->first_descriptor.gpu.ptr + offset}};
}

/* An empty buffer gets a null view, which reads zeros and drops writes. */
static void bind(Direct3D *d, Batch *batch, RtBuffer *buffer, bool is_written)
{
    uint32_t words = buffer ? buffer->words : 0;
    ID3D12Resource *resource = words ? buffer->resource : NULL;
    D3D12_CPU_DESCRIPTOR_HANDLE place = next_descriptor(d, batch).cpu;

    if (is_written) {
        D3D12_UNORDERED_ACCESS_VIEW_DESC view = {.Format = DXGI_FORMAT_R32_TYPELESS,
                                                 .ViewDimension = D3D12_UAV_DIMENSION_BUFFER,
                                                 .Buffer = {.NumElements = words, .Flags = D3D12_BUFFER_UAV_FLAG_RAW}};
        ID3D12Device_CreateUnorderedAccessView(d->system.device, resource, NULL, &view, place);
    } else {
        D3D12_SHADER_RESOURCE_VIEW_DESC view = {.Format = DXGI_FORMAT_R32_TYPELESS,
                                                .ViewDimension = D3D12_SRV_DIMENSION_BUFFER,
                                                .Shader4ComponentMapping = D3D12_DEFAULT_SHADER_4_COMPONENT_MAPPING,
                                                .Buffer = {.NumElements = words, .Flags = D3D12_BUFFER_SRV_FLAG_RAW}};
        ID3D12Device_CreateShaderResourceView(d->system.device, resource, &view, place);
    }
    if (resource)
        use(d, buffer,
            is_written ? D3D12_RESOURCE_STATE_UNORDERED_ACCESS : D3D12_RESOURCE_STATE_NON_PIXEL_SHADER_RESOURCE);
    batch->descriptors++;
}

static void launch_shader(RtDevice *device, const RtSite *site, const RtLaunch *launch)
{
    Direct3D *d = (Direct3D *)device;

    if (launch->groups == 0)
        return;
    if (launch->buffer_count > BATCH_DESCRIPTORS)
        rt_fail(site, "this kernel has %d buffers, and Direct3D 12 is given at most %d", launch->buffer_count,
                BATCH_DESCRIPTORS);
    const D3d12Pipeline *pipeline = rt_d3d12_pipeline(&d->pipelines, d->system.device, site, launch);
    Batch *batch = add_command(d, launch->buffer_count, 0);
    report_failure(d, site);

    if (batch->descriptors == 0)
        ID3D12GraphicsCommandList_SetDescriptorHeaps(d->list, 1, &batch->heap);
    D3D12_GPU_DESCRIPTOR_HANDLE table = next_descriptor(d, batch).gpu;
    for (int i = 0; i < launch->buffer_count; i++)
        bind(d, batch, launch->buffers[i], pipeline->is_written[i]);
    ID3D12GraphicsCommandList_SetComputeRootSignature(d->list, pipeline->signature);
    ID3D12GraphicsCommandList_SetPipelineState(d->list, pipeline->state);
    if (launch->word_count > 0)
        ID3D12GraphicsCommandList_SetComputeRoot32BitConstants(d->list, 0, launch->word_count, launch->words, 0);
    if (launch->buffer_count > 0)
        ID3D12GraphicsCommandList_SetComputeRootDescriptorTable(d->list, launch->word_count > 0, table);
    ID3D12GraphicsCommandList_Dispatch(d->list, launch->groups, 1, 1);
}

/* ---- The device ---- */

static bool create_batch(Direct3D *d, Batch *batch)
{
    D3D12_DESCRIPTOR_HEAP_DESC heap = {D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, BATCH_DESCRIPTORS,
                                       D3D12_DESCRIPTOR_HEAP_FLAG_SHADER_VISIBLE, 0};
    ID3D12Device *device = d->system.device;

    if (!succeeds(d,
                  ID3D12Device_CreateDescriptorHeap(device, &heap, &IID_ID3D12DescriptorHeap, (void **)&batch->heap)))
        return false;
    batch->first_descriptor = rt_d3d12_heap_start(&d->system, batch->heap);
    return succeeds(d, ID3D12Device_CreateCommandAllocator(device, D3D12_COMMAND_LIST_TYPE_COMPUTE,
                                                           &IID_ID3D12CommandAllocator, (void **)&batch->allocator)) &&
           succeeds(d, create_resource(d, D3D12_HEAP_TYPE_READBACK, BATCH_BYTES, &batch->readback)) &&
           succeeds(d, create_resource(d, D3D12_HEAP_TYPE_UPLOAD, BATCH_BYTES, &batch->upload)) &&
           succeeds(d, ID3D12Resource_Map(batch->upload, 0, &(D3D12_RANGE){0}, (void **)&batch->upload_bytes));
}

static bool create_queue(Direct3D *d)
{
    D3D12_COMMAND_QUEUE_DESC queue = {.Type = D3D12_COMMAND_LIST_TYPE_COMPUTE};
    ID3D12Device *device = d->system.device;

    d->descriptor_bytes = ID3D12Device_GetDescriptorHandleIncrementSize(device, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV);
    for (int i = 0; i < BATCHES; i++) {
        if (!create_batch(d, &d->batches[i]))
            return false;
    }
    return succeeds(d, ID3D12Device_CreateCommandQueue(device, &queue, &IID_ID3D12CommandQueue, (void **)&d->queue)) &&
           succeeds(d,
                    ID3D12Device_CreateFence(device, 0, D3D12_FENCE_FLAG_NONE, &IID_ID3D12Fence, (void **)&d->fence)) &&
           succeeds(d, ID3D12Device_CreateCommandList(device, 0, queue.Type, open_batch(d)->allocator, NULL,
                                                      &IID_ID3D12GraphicsCommandList, (void **)&d->list));
}

/* What has been submitted must end before its resources go. Nothing is delivered: nobody waits for it. */
static void close_device(RtDevice *device)
{
    Direct3D *d = (Direct3D *)device;

    if (SUCCEEDED(d->failure))
        ID3D12Fence_SetEventOnCompletion(d->fence, d->submitted, NULL);
    rt_d3d12_release(d->list);
    release_free_buffers(d);
    rt_d3d12_pipelines_free(d->pipelines);
    for (Batch *batch = d->batches; batch < d->batches + BATCHES; batch++) {
        rt_d3d12_release(batch->allocator);
        rt_d3d12_release(batch->heap);
        rt_d3d12_release(batch->upload);
        rt_d3d12_release(batch->readback);
    }
    rt_d3d12_release(d->fence);
    rt_d3d12_release(d->queue);
    rt_d3d12_release(d->system.device);
    free(d);
}

RtDevice *rt_d3d12_find(const RtSite *site)
{
    const char *choice = getenv("TFCC_DXIL_DEVICE");
    bool is_chosen = choice && *choice;

    if (is_chosen && strcmp(choice, "executor") == 0)
        return NULL;
    if (is_chosen && strcmp(choice, "d3d12") != 0)
        rt_fail(site, "TFCC_DXIL_DEVICE is '%s', and must be 'd3d12' or 'executor'", choice);
    D3d12System system = rt_d3d12_system();
    if (!system.device && is_chosen)
        rt_fail(site,
                "there is no Direct3D 12 device: neither WSL 2's libd3d12.so nor libvkd3d-proton-d3d12.so gives one");
    if (!system.device)
        return NULL;

    Direct3D *d = calloc(1, sizeof *d);
    if (!d)
        rt_d3d12_fail(system.device, site, E_OUTOFMEMORY, "start");
    d->device =
        (RtDevice){allocate, free_buffer, send_bytes, launch_shader, receive_bytes, wait_for_all, close_device, false};
    d->system = system;
    rt_stats_set_device("d3d12");
    if (create_queue(d))
        return &d->device;
    HRESULT failure = d->failure;
    close_device(&d->device);
    rt_fail(site, "the Direct3D 12 device cannot start (0x%08x)", (unsigned)failure);
}

RtDevice *rt_d3d12_open(const RtSite *site)
{
    RtDevice *device = rt_d3d12_find(site);

    if (!device)
        rt_fail(site,
                "this program needs a Direct3D 12 device, and has none; only tfcc itself runs shaders on the CPU");
    return device;
}
