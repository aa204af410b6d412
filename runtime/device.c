/* Tensors in a device's memory, and the copies between that and the host's. */
#include "runtime/device.h"

#include "runtime/stats.h"

/* What a remote object holds in place of elements. */
typedef struct {
    RtDevice *device;
    RtBuffer *buffer;
    int32_t element_bytes;
} Remote;

static const Remote *remote_of(const RtObject *object)
{
    return (const Remote *)object->data;
}

static int64_t bytes_of(const RtObject *remote)
{
    return remote->length * remote_of(remote)->element_bytes;
}

static void count_transfer(int64_t bytes)
{
    rt_stat_add(RT_STAT_TRANSFERS, 1);
    rt_stat_add(RT_STAT_TRANSFER_BYTES, bytes);
}

RtObject *rt_remote_new(RtDevice *device, const RtSite *site, int32_t element_bytes, int32_t rank, const int64_t *sizes)
{
    int64_t count = rt_element_count(rank, sizes);
    char shape[SHAPE_TEXT_BYTES];

    if (count < 0)
        rt_tensor_new(site, element_bytes, rank, sizes); /* which fails, and says why */
    if (count > RT_MOST_BUFFER_BYTES / element_bytes)
        rt_fail(site, "out of memory: the shape %s exceeds the 2 GiB that a device's buffer holds",
                rt_shape_text(shape, rank, sizes));

    RtObject *object = rt_object_new(site, 1, sizeof(Remote), false);
    *(Remote *)object->data = (Remote){device, device->allocate(device, site, count * element_bytes), element_bytes};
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
    RtDevice *device = remote_of(remote)->device;

    device->free(device, rt_remote_buffer(remote));
    rt_stat_add(RT_STAT_LIVE_BYTES, -bytes_of(remote));
}

RtObject *rt_send(RtDevice *device, const RtSite *site, const RtObject *tensor)
{
    RtObject *remote = rt_remote_new(device, site, tensor->stride, 1, &tensor->length);

    device->send(device, rt_remote_buffer(remote), tensor->data, bytes_of(remote));
    count_transfer(bytes_of(remote));
    return remote;
}

void rt_receive_bytes(const RtSite *site, void *to, const RtObject *remote, int64_t offset, int64_t bytes)
{
    RtDevice *device = remote_of(remote)->device;

    device->receive(device, to, rt_remote_buffer(remote), offset, bytes);
    device->wait(device, site);
    count_transfer(bytes);
}

RtObject *rt_receive(const RtSite *site, const RtObject *remote)
{
    RtObject *tensor = rt_object_new(site, remote->length, remote_of(remote)->element_bytes, false);

    rt_receive_bytes(site, tensor->data, remote, 0, bytes_of(remote));
    return tensor;
}
