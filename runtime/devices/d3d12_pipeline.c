/* Reads what a container needs, holds the device to that, and makes its pipeline. */
#include "runtime/devices/d3d12_pipeline.h"

#include "runtime/devices/container.h"

#include <search.h>

void rt_d3d12_fail(ID3D12Device *device, const RtSite *site, HRESULT result, const char *action)
{
    HRESULT reason = ID3D12Device_GetDeviceRemovedReason(device);

    if (FAILED(reason))
        rt_fail(site, "the Direct3D 12 device was removed%s (0x%08x)",
                reason == DXGI_ERROR_DEVICE_HUNG ? ", since a kernel ran for too long" : "", (unsigned)reason);
    if (result == E_OUTOFMEMORY)
        rt_fail(site, "out of memory: the Direct3D 12 device cannot %s", action);
    rt_fail(site, "the Direct3D 12 device cannot %s (0x%08x)", action, (unsigned)result);
}

/* The root signature's table has a range for each buffer. */
static bool is_written(const RtLaunch *launch, int buffer)
{
    enum { PARAMETERS = 2, PARAMETER_WORDS = 3, BODY = 2, RANGES = 1, RANGE_WORDS = 6 };
    const char *root = container_part(launch->code, "RTS0");
    const char *parameters = root + container_word(root, PARAMETERS);
    const char *table = root + container_word(parameters, (launch->word_count ? PARAMETER_WORDS : 0) + BODY);

    return container_word(root + container_word(table, RANGES), buffer * RANGE_WORDS) ==
           D3D12_DESCRIPTOR_RANGE_TYPE_UAV;
}

/* ---- What the device can do. A question that it does not know leaves the answer zero. ---- */

#define ASK(device, feature, answer) ID3D12Device_CheckFeatureSupport(device, feature, answer, sizeof *(answer))

static void check_features(ID3D12Device *device, const RtSite *site, const char *container)
{
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): its tiers are not read
    D3D12_FEATURE_DATA_D3D12_OPTIONS options = {0};
    D3D12_FEATURE_DATA_D3D12_OPTIONS1 options1 = {0};
    D3D12_FEATURE_DATA_D3D12_OPTIONS4 options4 = {0};
    ASK(device, D3D12_FEATURE_D3D12_OPTIONS, &options);
    ASK(device, D3D12_FEATURE_D3D12_OPTIONS1, &options1);
    ASK(device, D3D12_FEATURE_D3D12_OPTIONS4, &options4);

    const struct {
        uint32_t flag;
        bool is_present;
        const char *name, *remedy;
    } features[] = {
        {D3D_SHADER_FEATURE_DOUBLES, options.DoublePrecisionFloatShaderOps, "doubles", "compile with -emulate-f64"},
        {D3D_SHADER_FEATURE_INT64_OPS, options1.Int64ShaderOps, "i64", "TFCC_DXIL_DEVICE=executor runs it on the CPU"},
        {D3D_SHADER_FEATURE_NATIVE_16BIT_OPS, options4.Native16BitShaderOpsSupported, "16-bit types",
         "compile without -enable-16bit-types"},
    };
    uint32_t needed = container_word(container_part(container, "SFI0"), 0);
    for (size_t i = 0; i < sizeof features / sizeof *features; i++) {
        if ((needed & features[i].flag) && !features[i].is_present)
            rt_fail(site, "this kernel needs %s, which the Direct3D 12 device lacks; %s", features[i].name,
                    features[i].remedy);
    }
}

static void check_model(ID3D12Device *device, const RtSite *site, const char *container)
{
    unsigned needed =
        container_word(container_part(container, "DXIL"), 0) & 0xff; /* 0x62 is 6.2, here and in D3D_SHADER_MODEL */
    D3D12_FEATURE_DATA_SHADER_MODEL model = {needed};

    while (FAILED(ASK(device, D3D12_FEATURE_SHADER_MODEL, &model)) && model.HighestShaderModel >= D3D_SHADER_MODEL_6_0)
        model.HighestShaderModel--;
    if (model.HighestShaderModel < D3D_SHADER_MODEL_6_0)
        rt_fail(site, "the Direct3D 12 device lacks shader model 6, and so cannot run DXIL");
    if (model.HighestShaderModel < needed)
        rt_fail(site,
                "this kernel needs shader model 6.%u, which the Direct3D 12 device lacks; compile with -T cs_6_%u",
                needed % 16, model.HighestShaderModel % 16);
}

/* ---- Pipelines ---- */

static void free_pipeline(void *entry)
{
    D3d12Pipeline *pipeline = entry;

    rt_d3d12_release(pipeline->state);
    rt_d3d12_release(pipeline->signature);
    free(pipeline);
}

static HRESULT compile(D3d12Pipeline *pipeline, ID3D12Device *device, const RtLaunch *launch)
{
    pipeline->code = launch->code;
    for (int i = 0; i < launch->buffer_count; i++)
        pipeline->is_written[i] = is_written(launch, i);

    HRESULT result = ID3D12Device_CreateRootSignature(device, 0, launch->code, launch->code_bytes,
                                                      &IID_ID3D12RootSignature, (void **)&pipeline->signature);
    if (FAILED(result))
        return result;
    D3D12_COMPUTE_PIPELINE_STATE_DESC description = {.pRootSignature = pipeline->signature,
                                                     .CS = {launch->code, launch->code_bytes}};
    return ID3D12Device_CreateComputePipelineState(device, &description, &IID_ID3D12PipelineState,
                                                   (void **)&pipeline->state);
}

const D3d12Pipeline *rt_d3d12_pipeline(void **cache, ID3D12Device *device, const RtSite *site, const RtLaunch *launch)
{
    D3d12Pipeline **known = tfind(&(D3d12Pipeline){.code = launch->code}, cache, rt_by_code);
    if (known)
        return *known;

    check_features(device, site, launch->code);
    check_model(device, site, launch->code);
    D3d12Pipeline *pipeline = calloc(1, sizeof *pipeline + launch->buffer_count);
    HRESULT result = pipeline ? compile(pipeline, device, launch) : E_OUTOFMEMORY;
    if (SUCCEEDED(result) && tsearch(pipeline, cache, rt_by_code))
        return pipeline;
    if (pipeline)
        free_pipeline(pipeline);
    rt_d3d12_fail(device, site, FAILED(result) ? result : E_OUTOFMEMORY, "compile this kernel");
}

void rt_d3d12_pipelines_free(void *cache)
{
    tdestroy(cache, free_pipeline);
}
