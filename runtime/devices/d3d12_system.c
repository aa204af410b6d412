/* Finds the system's Direct3D 12, and hides how its two implementations differ. A library stays loaded, since its
 * driver's threads may outlive a device. */
#define INITGUID
#include "runtime/devices/d3d12_system.h"

#include <dlfcn.h>
#include <stdlib.h>

void rt_d3d12_release(void *object)
{
    if (object)
        IUnknown_Release((IUnknown *)object);
}

static void *load(const char *library, const char *function)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    return handle ? dlsym(handle, function) : NULL;
}

/* ---- DXCore, which lists WSL's adapters. Its header is for C++ alone, so this is the little that is needed. ---- */

typedef struct {
    const struct {
        IUnknownVtbl unknown;
        HRESULT (*create_list)(void *self, uint32_t count, const GUID *attributes, REFIID iid, void **list);
    } *methods;
} AdapterFactory;

typedef struct {
    const struct {
        IUnknownVtbl unknown;
        HRESULT (*get_adapter)(void *self, uint32_t index, REFIID iid, void **adapter);
        void *get_adapter_count, *is_stale, *get_factory;
        HRESULT (*sort)(void *self, uint32_t count, const uint32_t *preferences);
    } *methods;
} AdapterList;

static const GUID factory_id = {0x78ee5945, 0xc36e, 0x4b13, {0xa6, 0x69, 0x00, 0x5d, 0xd1, 0x1c, 0x0f, 0x06}};
static const GUID list_id = {0x526c7776, 0x40e9, 0x459b, {0xb7, 0x11, 0xf3, 0x2a, 0xd7, 0x6d, 0xfc, 0x28}};
static const GUID adapter_id = {0xf0db4c7f, 0xfe5a, 0x42a2, {0xbd, 0x62, 0xf2, 0xa6, 0xcf, 0x6f, 0xc8, 0x3e}};
static const GUID can_compute = {0x248e2800, 0xa793, 0x4724, {0xab, 0xaa, 0x23, 0xa6, 0xde, 0x1b, 0xe0, 0x90}};

/* The fastest hardware first; or NULL. */
static AdapterList *list_adapters(void)
{
    enum { HARDWARE = 0, HIGH_PERFORMANCE = 2 };
    HRESULT (*create_factory)(REFIID iid, void **factory) = load("libdxcore.so", "DXCoreCreateAdapterFactory");
    AdapterFactory *factory = NULL;
    AdapterList *list = NULL;

    if (create_factory && SUCCEEDED(create_factory(&factory_id, (void **)&factory)) &&
        SUCCEEDED(factory->methods->create_list(factory, 1, &can_compute, &list_id, (void **)&list)))
        list->methods->sort(list, 2, (const uint32_t[]){HARDWARE, HIGH_PERFORMANCE});
    rt_d3d12_release(factory);
    return list;
}

/* ---- Devices ---- */

static ID3D12Device *create_device(PFN_D3D12_CREATE_DEVICE create, IUnknown *adapter)
{
    ID3D12Device *device;
    return create && SUCCEEDED(create(adapter, D3D_FEATURE_LEVEL_11_0, &IID_ID3D12Device, (void **)&device)) ? device
                                                                                                             : NULL;
}

static ID3D12Device *wsl_device(void)
{
    AdapterList *list = list_adapters();
    ID3D12Device *device = NULL;
    IUnknown *adapter;

    for (uint32_t i = 0;
         list && !device && SUCCEEDED(list->methods->get_adapter(list, i, &adapter_id, (void **)&adapter)); i++) {
        device = create_device(load("libd3d12.so", "D3D12CreateDevice"), adapter);
        rt_d3d12_release(adapter);
    }
    rt_d3d12_release(list);
    return device;
}

static ID3D12Device *vkd3d_device(void)
{
    PFN_D3D12_CREATE_DEVICE create = load("libvkd3d-proton-d3d12.so", "D3D12CreateDevice");

    if (!create)
        return NULL;
    /* Left to itself, it logs to standard error, and leaves a cache in the working folder. */
    setenv("VKD3D_DEBUG", "none", false);
    setenv("VKD3D_SHADER_DEBUG", "none", false);
    setenv("VKD3D_SHADER_CACHE_PATH", "0", false);
    return create_device(create, NULL);
}

D3d12System rt_d3d12_system(void)
{
    ID3D12Device *device = wsl_device();
    return device ? (D3d12System){device, false} : (D3d12System){vkd3d_device(), true};
}

D3d12Descriptor rt_d3d12_heap_start(const D3d12System *system, ID3D12DescriptorHeap *heap)
{
    typedef void AnyFunction(void);
    typedef void *WindowsMethod(ID3D12DescriptorHeap * heap, void *result);
    D3d12Descriptor start;

    if (!system->has_windows_abi)
        return (D3d12Descriptor){ID3D12DescriptorHeap_GetCPUDescriptorHandleForHeapStart(heap),
                                 ID3D12DescriptorHeap_GetGPUDescriptorHandleForHeapStart(heap)};
    ((WindowsMethod *)(AnyFunction *)heap->lpVtbl->GetCPUDescriptorHandleForHeapStart)(heap, &start.cpu);
    ((WindowsMethod *)(AnyFunction *)heap->lpVtbl->GetGPUDescriptorHandleForHeapStart)(heap, &start.gpu);
    return start;
}
