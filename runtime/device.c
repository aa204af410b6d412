/* The run's device: waiting for it, the tensors in its memory, and the copies between that and the host's. */
#include "runtime/device.h"

#include "runtime/stats.h"

/* Only the program's own thread drives the device. */
static struct {
    RtDevice *device;
    const RtCheck *checks;
    RtBuffer *status;
    bool may_have_failed; /* a kernel has had the status since it was last read */
} run;

void rt_device_begin(const RtSite *site, RtDevice *(*open)(const RtSite *site), const RtCheck *checks)
{
    const int64_t zeros[STATUS_NUMBERS] = {0};

    run.device = open(site);
    run.checks = checks;
    run.may_have_failed = false;
    run.status = run.device->allocate(run.device, site, sizeof zeros);
    run.device->send(run.device, run.status, zeros, sizeof zeros);
}

void rt_device_end(void)
{
    if (run.status)
        run.device->free(run.device, run.status);
    if (run.device)
        run.device->close(run.device);
    run.status = NULL;
    run.device = NULL;
}

RtDevice *rt_device(void)
{
    return run.device;
}

RtBuffer *rt_device_status(void)
{
    run.may_have_failed = true;
    return run.status;
}

void rt_device_wait(const RtSite *site)
{
    int64_t status[STATUS_NUMBERS] = {0};

    if (run.may_have_failed)
        run.device->receive(run.device, status, run.status, sizeof status);
    run.device->wait(run.device, site);
    run.may_have_failed = false;
    if (status[0])
        rt_fail_with(&run.checks[status[0] - 1].site, run.checks[status[0] - 1].message, status + 1);
}

void rt_device_check(const RtSite *site)
{
    if (run.may_have_failed)
        rt_device_wait(site);
}

int rt_by_code(const void *a, const void *b)
{
    uintptr_t x = (uintptr_t)*(const void *const *)a, y = (uintptr_t)*(const void *const *)b;
    return (x > y) - (x < y);
}

/* ---- Tensors ---- */

/* What a remote object holds in place of elements. */
typedef struct {
    RtBuffer *buffer;
    int64_t element_bytes;
} Remote;

static const Remote *remote_of(const RtObject *object)
{
    return (const Remote *)object->data;
}

static int64_t bytes_of(const RtObject *remote)
{
    return remote->length * remote_of(remote)->element_bytes;
}

RtObject *rt_remote_new(const RtSite *site, int64_t element_bytes, int32_t rank, const int64_t *sizes)
{
    int64_t count = rt_element_count(rank, sizes);
    char shape[SHAPE_TEXT_BYTES];

    if (count < 0)
        rt_fail_for_shape(site, rank, sizes);
    if (count > (run.device->has_pointers ? UINT32_MAX : RT_MOST_BUFFER_BYTES / element_bytes))
        rt_fail(site, "out of memory: the shape %s exceeds the %s that a device's buffer holds",
                rt_shape_text(shape, rank, sizes), run.device->has_pointers ? "2**32 - 1 elements" : "2 GiB");

    RtObject *object = rt_object_new(site, 1, sizeof(Remote), false);
    *(Remote *)object->data = (Remote){run.device->allocate(run.device, site, count * element_bytes), element_bytes};
    object->length = count;
    object->is_remote = true;
    rt_stat_add(RT_STAT_LIVE_BYTES, bytes_of(object));
    return object;
}

RtBuffer *rt_remote_buffer(const RtObject *remote)
{
    return remote ? remote_of(remote)->buffer : NULL;
}

void rt_remote_free_buffer(const RtObject *remote)
{
    run.device->free(run.device, rt_remote_buffer(remote));
    rt_stat_add(RT_STAT_LIVE_BYTES, -bytes_of(remote));
}

RtObject *rt_transfer(const RtSite *site, RtObject *tensor)
{
    if (!tensor)
        return NULL;

    RtObject *copy;
    if (tensor->is_remote) {
        copy = rt_object_new(site, tensor->length, (int32_t)remote_of(tensor)->element_bytes, false);
        run.device->receive(run.device, copy->data, rt_remote_buffer(tensor), bytes_of(tensor));
        rt_device_wait(site);
    } else {
        copy = rt_remote_new(site, tensor->stride, 1, &tensor->length);
        run.device->send(run.device, rt_remote_buffer(copy), tensor->data, bytes_of(copy));
    }
    rt_stat_add(RT_STAT_TRANSFERS, 1);
    rt_stat_add(RT_STAT_TRANSFER_BYTES, bytes_of(copy->is_remote ? copy : tensor));
    rt_release(tensor);
    return copy;
}
