/* Sizes a kernel's grid, makes its buffers, and queues it. */
#include "runtime/launch.h"

#include "runtime/stats.h"

enum { MOST_SCRATCH_BYTES = 1 << 30 };

typedef struct {
    const RtSite *site;
    const int64_t *numbers;
} Arguments;

/* Returns their product. A size is negative only for code that never runs, or that fails its own check of it. */
static int64_t find_sizes(const Arguments *arguments, const RtExtent *extent, int64_t sizes[MAX_RANK])
{
    for (int axis = 0; axis < extent->rank; axis++) {
        int64_t size = extent->given >> axis & 1 ? arguments->numbers[extent->sizes[axis]] : extent->sizes[axis];

        sizes[axis] = size < 0 ? 0 : size;
    }

    int64_t count = rt_element_count(extent->rank, sizes);
    if (count < 0)
        rt_fail_for_shape(arguments->site, extent->rank, sizes);
    return count;
}

static uint32_t group_count(const Arguments *arguments, const RtLaunchPlan *kernel)
{
    int64_t groups = 1, most = kernel->most_groups, sizes[MAX_RANK];

    for (int i = 0; i < kernel->grid_count; i++) {
        int64_t count = find_sizes(arguments, &kernel->grid[i].extent, sizes), per_group = kernel->grid[i].per_group;
        int64_t factor = (count / per_group) + (count % per_group > 0);

        groups *= factor < most ? factor : most;
        groups = groups < most ? groups : most;
    }
    /* A kernel covers its grid with however few groups, and each has its own copies of the scratch buffers. */
    for (int i = 0; i < kernel->buffer_count; i++) {
        const RtBufferPlan *buffer = &kernel->buffers[i];
        int64_t count = buffer->copies ? find_sizes(arguments, &buffer->extent, sizes) : 0;
        int64_t fit = count ? MOST_SCRATCH_BYTES / buffer->element_bytes / buffer->copies / count : groups;

        if (groups > 1 && fit < groups)
            groups = fit > 1 ? fit : 1;
    }
    return (uint32_t)groups;
}

static RtObject *new_buffer(const Arguments *arguments, const RtBufferPlan *buffer, int64_t groups)
{
    int64_t sizes[MAX_RANK], count = find_sizes(arguments, &buffer->extent, sizes);

    if (buffer->copies)
        return rt_remote_new(arguments->site, buffer->element_bytes, 2, (int64_t[]){groups * buffer->copies, count});
    return rt_remote_new(arguments->site, buffer->element_bytes, buffer->extent.rank, sizes);
}

static bool is_temporary(BufferRole role)
{
    return role == BUFFER_SCRATCH || role == BUFFER_WORDS;
}

void rt_launch(const RtSite *site, const RtLaunchPlan *kernel, const int64_t *numbers, RtObject **objects)
{
    Arguments arguments = {site, numbers};
    RtDevice *device = rt_device();
    uint32_t words[kernel->word_count + 1], groups = group_count(&arguments, kernel);
    RtBuffer *buffers[kernel->buffer_count + 1];

    for (int i = 0; i < kernel->word_count; i++) {
        if (numbers[i] > UINT32_MAX)
            rt_fail(site, "the size %lld is more than the 32 bits that a device allows", (long long)numbers[i]);
        words[i] = (uint32_t)numbers[i];
    }
    for (int i = 0; i < kernel->buffer_count; i++) {
        BufferRole role = kernel->buffers[i].role;

        if (role == BUFFER_RESULT || is_temporary(role))
            objects[i] = new_buffer(&arguments, &kernel->buffers[i], groups);
        buffers[i] = role == BUFFER_STATUS ? rt_device_status() : rt_remote_buffer(objects[i]);
        if (role == BUFFER_WORDS)
            device->send(device, buffers[i], words, kernel->word_count * (int64_t)sizeof *words);
    }

    RtLaunch launch = {kernel->code, kernel->code_bytes,        words, (int)kernel->direct_words,
                       buffers,      (int)kernel->buffer_count, groups};
    device->launch(device, site, &launch);
    rt_stat_add(RT_STAT_LAUNCHES, 1);

    for (int i = 0; i < kernel->buffer_count; i++)
        if (is_temporary(kernel->buffers[i].role))
            rt_release(objects[i]);
}
