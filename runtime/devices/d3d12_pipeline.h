/* Direct3D 12's compiled form of a container that backend/gpu has made. */
#pragma once

#include "runtime/device.h"
#include "runtime/devices/d3d12_system.h"

typedef struct {
    const void *code;
    ID3D12RootSignature *signature; /* the words, if there are any, and then one table of the buffers */
    ID3D12PipelineState *state;
    bool is_written[]; /* of each buffer */
} D3d12Pipeline;

/* From `cache`, which starts as NULL, or else made now. It is an error if the device lacks what the shader needs. */
const D3d12Pipeline *rt_d3d12_pipeline(void **cache, ID3D12Device *device, const RtSite *site, const RtLaunch *launch);
void rt_d3d12_pipelines_free(void *cache);

/* Says what the device could not do, or that it has been removed. */
_Noreturn void rt_d3d12_fail(ID3D12Device *device, const RtSite *site, HRESULT result, const char *action);
