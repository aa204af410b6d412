/* Stands in for WSL's libd3d12.so and libdxcore.so. It carries out copies, as late as it may, and runs no shader. It
 * aborts if a command finds a buffer in the wrong state or lacks a barrier, or if something is reused or released
 * before the commands that need it have run. These variables give it limits: LACKS   "doubles", "i64", "16-bit", or
 * "device" for there to be none MODEL   its highest shader model, such as 0x60 MEMORY  how many bytes its buffers may
 * have HANG    if set, the first dispatch removes it */
#include "runtime/devices/d3d12_system.h"

#include <assert.h>

/* A method has the parameters that Direct3D gives it. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,misc-use-internal-linkage,readability-inconsistent-declaration-parameter-name)

/* Every interface is one of these. */
typedef struct {
    const void *methods;
    char *bytes;
    uint64_t size;
    bool is_device_memory, has_unordered_write;
    D3D12_RESOURCE_STATES state;
    int users; /* commands that are still to run */
} Object;

typedef struct {
    Object *buffer;
    D3D12_RESOURCE_STATES state;
    bool is_in_use;
} View;

typedef struct {
    enum { TRANSITION, UAV_BARRIER, COPY, ACCESS, DISPATCH, END_OF_LIST } kind;
    Object *to, *from;
    uint64_t to_offset, from_offset, bytes;
    D3D12_RESOURCE_STATES before, after;
    View *view;
} Command;

static Command commands[1 << 20];
static int recorded, submitted, executed, list_start;
static uint64_t lists_submitted, lists_executed, memory_in_use;
static View *table, *last_view;
static Object *allocator;
static HRESULT removal;

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 0) : otherwise;
}

static HRESULT create(const void *methods, uint64_t size, void **result)
{
    Object *object = malloc(sizeof *object);
    assert(object);
    *object = (Object){.methods = methods, .bytes = calloc(size + 1, 1), .size = size};
    *result = object;
    return S_OK;
}

static ULONG release(Object *object)
{
    assert(object->users == 0 || FAILED(removal));
    memory_in_use -= object->is_device_memory ? object->size : 0;
    free(object->bytes);
    free(object);
    return 0;
}

static HRESULT nothing(void)
{
    return S_OK;
}

/* ---- Running commands ---- */

static void execute(const Command *c)
{
    switch (c->kind) {
    case TRANSITION:
        assert(c->to->state == c->before && c->before != c->after);
        c->to->state = c->after;
        c->to->has_unordered_write = false;
        break;
    case UAV_BARRIER: c->to->has_unordered_write = false; break;
    case COPY:
        assert(c->to->state == D3D12_RESOURCE_STATE_COPY_DEST && (c->from->state & D3D12_RESOURCE_STATE_COPY_SOURCE));
        assert(c->to_offset + c->bytes <= c->to->size && c->from_offset + c->bytes <= c->from->size);
        memcpy(c->to->bytes + c->to_offset, c->from->bytes + c->from_offset, c->bytes);
        break;
    case ACCESS:
        c->view->is_in_use = false;
        if (!c->to)
            break;
        assert(c->to->state == c->view->state && !c->to->has_unordered_write);
        c->to->has_unordered_write = c->view->state == D3D12_RESOURCE_STATE_UNORDERED_ACCESS;
        break;
    case DISPATCH: removal = getenv("HANG") ? DXGI_ERROR_DEVICE_HUNG : S_OK; break;
    case END_OF_LIST:
        for (; list_start < executed; list_start++) {
            Object *buffer = commands[list_start].to;
            if (buffer && buffer->is_device_memory) {
                buffer->state = D3D12_RESOURCE_STATE_COMMON;
                buffer->has_unordered_write = false;
            }
        }
        lists_executed++;
        break;
    }
    if (c->to)
        c->to->users--;
}

static HRESULT wait_for(Object *fence, UINT64 value, HANDLE event)
{
    assert(value <= lists_submitted && !event);
    while (lists_executed < value && SUCCEEDED(removal))
        execute(&commands[executed++]);
    return S_OK;
}

static void submit(void)
{
    commands[recorded++] = (Command){END_OF_LIST, .to = allocator};
    for (; submitted < recorded; submitted++) {
        if (commands[submitted].to)
            commands[submitted].to->users++;
    }
    lists_submitted++;
}

/* ---- Recording them ---- */

static HRESULT reset_allocator(Object *self)
{
    assert(self->users == 0);
    return S_OK;
}

static HRESULT reset_list(Object *list, Object *its_allocator)
{
    allocator = its_allocator;
    return S_OK;
}

static void barrier(Object *list, UINT count, const D3D12_RESOURCE_BARRIER *barriers)
{
    for (const D3D12_RESOURCE_BARRIER *b = barriers; b < barriers + count; b++) {
        commands[recorded++] = b->Type == D3D12_RESOURCE_BARRIER_TYPE_UAV
                                   ? (Command){UAV_BARRIER, .to = (Object *)b->UAV.pResource}
                                   : (Command){TRANSITION, .to = (Object *)b->Transition.pResource,
                                               .before = b->Transition.StateBefore, .after = b->Transition.StateAfter};
    }
}

static void copy(Object *list, Object *to, UINT64 to_offset, Object *from, UINT64 from_offset, UINT64 bytes)
{
    commands[recorded++] = (Command){COPY, to, from, to_offset, from_offset, .bytes = bytes};
}

static void set_table(Object *list, UINT parameter, View *first)
{
    table = first;
}

/* The table is taken to end at the view that was made last. */
static void dispatch(void)
{
    for (View *view = table; view <= last_view; view++) {
        view->is_in_use = true;
        commands[recorded++] = (Command){ACCESS, .to = view->buffer, .view = view};
    }
    commands[recorded++] = (Command){.kind = DISPATCH};
}

/* ---- Memory. A descriptor's handle is the address of a View. ---- */

static void put_view(View *view, Object *buffer, D3D12_RESOURCE_STATES state)
{
    assert(!view->is_in_use && view->state != D3D12_RESOURCE_STATE_RENDER_TARGET);
    *view = (View){buffer, state, false};
    last_view = view;
}

static void create_srv(Object *device, Object *buffer, const void *description, View *view)
{
    put_view(view, buffer, D3D12_RESOURCE_STATE_NON_PIXEL_SHADER_RESOURCE);
}

static void create_uav(Object *device, Object *buffer, Object *counter, const void *description, View *view)
{
    put_view(view, buffer, D3D12_RESOURCE_STATE_UNORDERED_ACCESS);
}

static UINT view_bytes(void)
{
    return sizeof(View);
}

static char *heap_start(const Object *heap)
{
    return heap->bytes;
}

static HRESULT map(Object *buffer, UINT subresource, const D3D12_RANGE *range, void **bytes)
{
    assert(!buffer->is_device_memory);
    *bytes = buffer->bytes;
    return S_OK;
}

/* ---- Objects. A method leaves out the last parameters if it does not read them. ---- */

#define AS(method, function) .method = (void *)(function)

static const IUnknownVtbl plain = {AS(Release, release)};
static const ID3D12ResourceVtbl resource = {AS(Release, release), AS(Map, map), AS(Unmap, nothing)};
static const ID3D12FenceVtbl fence = {AS(Release, release), AS(SetEventOnCompletion, wait_for)};
static const ID3D12CommandAllocatorVtbl command_allocator = {AS(Release, release), AS(Reset, reset_allocator)};
static const ID3D12CommandQueueVtbl queue = {AS(Release, release), AS(ExecuteCommandLists, submit),
                                             AS(Signal, nothing)};
static const ID3D12DescriptorHeapVtbl heap = {AS(Release, release), AS(GetCPUDescriptorHandleForHeapStart, heap_start),
                                              AS(GetGPUDescriptorHandleForHeapStart, heap_start)};
static const ID3D12GraphicsCommandListVtbl list = {
    AS(Release, release),
    AS(Close, nothing),
    AS(Reset, reset_list),
    AS(ResourceBarrier, barrier),
    AS(CopyBufferRegion, copy),
    AS(SetDescriptorHeaps, nothing),
    AS(SetPipelineState, nothing),
    AS(SetComputeRootSignature, nothing),
    AS(SetComputeRoot32BitConstants, nothing),
    AS(SetComputeRootDescriptorTable, set_table),
    AS(Dispatch, dispatch),
};

static HRESULT create_resource(Object *device, const D3D12_HEAP_PROPERTIES *memory, int flags,
                               const D3D12_RESOURCE_DESC *description, int state, void *clear, REFIID iid,
                               Object **made)
{
    bool is_device_memory = memory->Type == D3D12_HEAP_TYPE_DEFAULT;
    if (is_device_memory && memory_in_use + description->Width > setting("MEMORY", UINT64_MAX))
        return E_OUTOFMEMORY;
    memory_in_use += is_device_memory ? description->Width : 0;
    create(&resource, description->Width, (void **)made);
    (*made)->is_device_memory = is_device_memory;
    (*made)->state = state;
    return S_OK;
}

static HRESULT create_heap(Object *device, const D3D12_DESCRIPTOR_HEAP_DESC *description, REFIID iid, Object **made)
{
    create(&heap, (description->NumDescriptors + 1) * sizeof(View), (void **)made);
    ((View *)(*made)->bytes)[description->NumDescriptors].state = D3D12_RESOURCE_STATE_RENDER_TARGET; /* the end */
    return S_OK;
}

static HRESULT create_allocator(Object *device, int type, REFIID iid, void **made)
{
    return create(&command_allocator, 0, made);
}

static HRESULT create_list(Object *device, UINT node, int type, Object *first, void *state, REFIID iid, void **made)
{
    allocator = first;
    return create(&list, 0, made);
}

static HRESULT create_queue(Object *device, const void *description, REFIID iid, void **made)
{
    return create(&queue, 0, made);
}

static HRESULT create_fence(Object *device, UINT64 value, int flags, REFIID iid, void **made)
{
    return create(&fence, 0, made);
}

static HRESULT create_signature(Object *device, UINT node, const void *code, SIZE_T bytes, REFIID iid, void **made)
{
    return create(&plain, 0, made);
}

static HRESULT create_plain(Object *self, const void *description, REFIID iid, void **made)
{
    return create(&plain, 0, made);
}

static bool has(const char *feature)
{
    const char *lacked = getenv("LACKS");
    return !lacked || strcmp(lacked, feature) != 0;
}

static HRESULT check_feature(Object *device, D3D12_FEATURE feature, void *answer)
{
    if (feature == D3D12_FEATURE_D3D12_OPTIONS)
        ((D3D12_FEATURE_DATA_D3D12_OPTIONS *)answer)->DoublePrecisionFloatShaderOps = has("doubles");
    if (feature == D3D12_FEATURE_D3D12_OPTIONS1)
        ((D3D12_FEATURE_DATA_D3D12_OPTIONS1 *)answer)->Int64ShaderOps = has("i64");
    if (feature == D3D12_FEATURE_D3D12_OPTIONS4)
        ((D3D12_FEATURE_DATA_D3D12_OPTIONS4 *)answer)->Native16BitShaderOpsSupported = has("16-bit");
    /* As an old runtime does, it refuses a question about a model that it does not know. */
    if (feature == D3D12_FEATURE_SHADER_MODEL && *(D3D_SHADER_MODEL *)answer > setting("MODEL", D3D_SHADER_MODEL_6_6))
        return E_INVALIDARG;
    return S_OK;
}

static HRESULT removed_reason(void)
{
    return removal;
}

static bool is_sorted;
static uint32_t last_adapter;

HRESULT D3D12CreateDevice(IUnknown *adapter, D3D_FEATURE_LEVEL level, REFIID iid, void **made)
{
    static const ID3D12DeviceVtbl device = {
        AS(Release, release),
        AS(CheckFeatureSupport, check_feature),
        AS(GetDeviceRemovedReason, removed_reason),
        AS(GetDescriptorHandleIncrementSize, view_bytes),
        AS(CreateCommittedResource, create_resource),
        AS(CreateDescriptorHeap, create_heap),
        AS(CreateShaderResourceView, create_srv),
        AS(CreateUnorderedAccessView, create_uav),
        AS(CreateCommandAllocator, create_allocator),
        AS(CreateCommandList, create_list),
        AS(CreateCommandQueue, create_queue),
        AS(CreateFence, create_fence),
        AS(CreateRootSignature, create_signature),
        AS(CreateComputePipelineState, create_plain),
    };
    return adapter && last_adapter == 1 && has("device") ? create(&device, 0, made) : E_FAIL;
}

/* There are two adapters, and only the second makes devices. */
static HRESULT get_adapter(Object *list, uint32_t index, REFIID iid, void **made)
{
    assert(is_sorted);
    last_adapter = index;
    return index < 2 ? create(&plain, 0, made) : E_INVALIDARG;
}

static HRESULT sort_adapters(Object *list, uint32_t count, const uint32_t *preferences)
{
    is_sorted = count == 2 && preferences[0] == 0 && preferences[1] == 2;
    return S_OK;
}

/* DXCore's methods follow IUnknown's three. */
static HRESULT create_adapter_list(Object *factory, uint32_t count, const GUID *attributes, REFIID iid, void **made)
{
    static const void *const adapters[] = {NULL, NULL, release, get_adapter, NULL, NULL, NULL, sort_adapters};
    return create(adapters, 0, made);
}

HRESULT DXCoreCreateAdapterFactory(REFIID iid, void **made)
{
    static const void *const factory[] = {NULL, NULL, release, create_adapter_list};
    return create(factory, 0, made);
}
// NOLINTEND(misc-unused-parameters,misc-use-internal-linkage,readability-inconsistent-declaration-parameter-name)
