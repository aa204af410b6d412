/* The part of NVIDIA's driver API that we use, declared here so that building needs no CUDA toolkit. */
#pragma once

#include "runtime/error.h"

#include <stddef.h>

enum { DRIVER_OK = 0, DRIVER_OUT_OF_MEMORY = 2, DRIVER_NOT_READY = 600 };
enum { DRIVER_CAPABILITY_MAJOR = 75, DRIVER_STREAM_NON_BLOCKING = 1, DRIVER_EVENT_WITHOUT_TIMING = 2 };

typedef unsigned long long CudaAddress;
typedef struct CUctx_st *CudaContext;
typedef struct CUstream_st *CudaStream;
typedef struct CUevent_st *CudaEvent;
typedef struct CUmod_st *CudaModule;
typedef struct CUfunc_st *CudaFunction;
typedef struct CUgraph_st *CudaGraph;
typedef struct CUgraphNode_st *CudaNode;
typedef struct CUgraphExec_st *CudaExecutable;
typedef struct CUDA_KERNEL_NODE_PARAMS_v2_st CudaNodeParameters; /* laid out as a CudaLaunch */
typedef unsigned CudaResult, CudaAttribute;

typedef struct {
    CudaFunction function;
    unsigned groups[3], threads[3], shared_bytes;
    void **parameters, **extra;
    void *kernel, *context; /* not read, since there is a function */
} CudaLaunch;

/* Our name, the library's, and the parameters. All are in CUDA 12.0 and later. */
#define CUDA_CALLS(X)                                                                                                  \
    X(describe, cuGetErrorString, CudaResult, const char **)                                                           \
    X(init, cuInit, unsigned)                                                                                          \
    X(get_gpu, cuDeviceGet, int *, int)                                                                                \
    X(get_attribute, cuDeviceGetAttribute, int *, CudaAttribute, int)                                                  \
    X(retain_context, cuDevicePrimaryCtxRetain, CudaContext *, int)                                                    \
    X(release_context, cuDevicePrimaryCtxRelease_v2, int)                                                              \
    X(set_context, cuCtxSetCurrent, CudaContext)                                                                       \
    X(create_stream, cuStreamCreate, CudaStream *, unsigned)                                                           \
    X(destroy_stream, cuStreamDestroy_v2, CudaStream)                                                                  \
    X(synchronise, cuStreamSynchronize, CudaStream)                                                                    \
    X(create_event, cuEventCreate, CudaEvent *, unsigned)                                                              \
    X(destroy_event, cuEventDestroy_v2, CudaEvent)                                                                     \
    X(record_event, cuEventRecord, CudaEvent, CudaStream)                                                              \
    X(query_event, cuEventQuery, CudaEvent)                                                                            \
    X(await_event, cuEventSynchronize, CudaEvent)                                                                      \
    X(allocate, cuMemAlloc_v2, CudaAddress *, size_t)                                                                  \
    X(free, cuMemFree_v2, CudaAddress)                                                                                 \
    X(allocate_pinned, cuMemAllocHost_v2, void **, size_t)                                                             \
    X(free_pinned, cuMemFreeHost, void *)                                                                              \
    X(send, cuMemcpyHtoDAsync_v2, CudaAddress, const void *, size_t, CudaStream)                                       \
    X(receive, cuMemcpyDtoHAsync_v2, void *, CudaAddress, size_t, CudaStream)                                          \
    X(load_module, cuModuleLoadData, CudaModule *, const void *)                                                       \
    X(unload_module, cuModuleUnload, CudaModule)                                                                       \
    X(get_function, cuModuleGetFunction, CudaFunction *, CudaModule, const char *)                                     \
    X(launch, cuLaunchKernel, CudaFunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,      \
      CudaStream, void **, void **)                                                                                    \
    X(create_graph, cuGraphCreate, CudaGraph *, unsigned)                                                              \
    X(destroy_graph, cuGraphDestroy, CudaGraph)                                                                        \
    X(add_node, cuGraphAddKernelNode_v2, CudaNode *, CudaGraph, const CudaNode *, size_t, const CudaNodeParameters *)  \
    X(instantiate, cuGraphInstantiateWithFlags, CudaExecutable *, CudaGraph, unsigned long long)                       \
    X(destroy_executable, cuGraphExecDestroy, CudaExecutable)                                                          \
    X(update_node, cuGraphExecKernelNodeSetParams_v2, CudaExecutable, CudaNode, const CudaNodeParameters *)            \
    X(launch_graph, cuGraphLaunch, CudaExecutable, CudaStream)

typedef struct {
#define CUDA_FIELD(name, symbol, ...)                                                                                  \
    CudaResult (*name)(__VA_ARGS__);                                                                                   \
    const char *name##_symbol;
    CUDA_CALLS(CUDA_FIELD)
#undef CUDA_FIELD
    int gpu;
    CudaContext context;
    CudaStream stream;   /* all work goes through this one, so freed memory can be used again at once */
    CudaResult failure;  /* the first; the GPU is not used after it */
    const char *culprit; /* the call that gave it */
} CudaDriver;

/* Makes a call, unless one has failed, and says whether it succeeded. Any result but `harmless` is a failure, which
 * waits for rt_cuda_report, since not every request has a site. */
#define CUDA_TRY(driver, harmless, name, ...)                                                                          \
    (!(driver)->failure && rt_cuda_succeeds(driver, (driver)->name##_symbol, (driver)->name(__VA_ARGS__), harmless))
#define CUDA_CALL(driver, ...) CUDA_TRY(driver, DRIVER_OK, __VA_ARGS__)
bool rt_cuda_succeeds(CudaDriver *driver, const char *call, CudaResult result, CudaResult harmless);

/* Loads the library and finds a GPU, or fails. It takes nothing that must be given back. */
CudaDriver rt_cuda_driver(const RtSite *site);
/* Fails if a call has. */
void rt_cuda_report(const CudaDriver *driver, const RtSite *site);
