/* Loads NVIDIA's driver, and words its errors. */
#include "runtime/devices/cuda_driver.h"

#include <dlfcn.h>

enum { LEAST_CAPABILITY = 8 }; /* of sm_80, which the kernels are written for */

static const char *describe(const CudaDriver *driver)
{
    const char *text = NULL;
    driver->describe(driver->failure, &text);
    return text ? text : "an unknown error";
}

bool rt_cuda_succeeds(CudaDriver *driver, const char *call, CudaResult result, CudaResult harmless)
{
    driver->failure = result == harmless ? DRIVER_OK : result;
    driver->culprit = call;
    return result == DRIVER_OK;
}

void rt_cuda_report(const CudaDriver *driver, const RtSite *site)
{
    if (driver->failure)
        rt_fail(site, "the CUDA driver failed in '%s': %s (%u)", driver->culprit, describe(driver), driver->failure);
}

static void *find(void *library, const RtSite *site, const char *symbol)
{
    void *function = dlsym(library, symbol);
    if (!function)
        rt_fail(site, "the CUDA driver is too old: it has no %s, which came with CUDA 12 or before", symbol);
    return function;
}

CudaDriver rt_cuda_driver(const RtSite *site)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW); /* never closed, since it starts threads */
    if (!library)
        rt_fail(site, "there is no CUDA driver: %s", dlerror());
    CudaDriver driver = {0};
#define FIND(name, symbol, ...) driver.name = find(library, site, driver.name##_symbol = #symbol);
    CUDA_CALLS(FIND)
#undef FIND

    int capability = 0;
    if (!CUDA_CALL(&driver, init, 0) || !CUDA_CALL(&driver, get_gpu, &driver.gpu, 0) ||
        !CUDA_CALL(&driver, get_attribute, &capability, DRIVER_CAPABILITY_MAJOR, driver.gpu))
        rt_fail(site, "there is no GPU for CUDA: %s (%u)", describe(&driver), driver.failure);
    if (capability < LEAST_CAPABILITY)
        rt_fail(site, "the GPU has compute capability %d, and CUDA kernels need %d", capability, LEAST_CAPABILITY);
    return driver;
}
