/* An accelerator with memory of its own, and the tensors that lie there. */
#pragma once

#include "runtime/object.h"

#include <stddef.h>

typedef struct RtDevice RtDevice;
typedef struct RtBuffer RtBuffer; /* the device's own */

/* A buffer's offsets have 32 bits. */
#define RT_MOST_BUFFER_BYTES (INT64_C(1) << 31)

typedef struct {
    const void *code; /* stays at this address for as long as the device lives */
    size_t code_bytes;
    const uint32_t *words;
    int word_count;
    RtBuffer *const *buffers; /* NULL for an empty one */
    int buffer_count;
    uint32_t groups;
} RtLaunch;

/* Requests take effect in order, and only `wait` need block. An error ends the run, at `site`. */
struct RtDevice {
    RtBuffer *(*allocate)(RtDevice *device, const RtSite *site, int64_t bytes);
    void (*free)(RtDevice *device, RtBuffer *buffer);
    /* `from` may be reused at once. */
    void (*send)(RtDevice *device, RtBuffer *to, const void *from, int64_t bytes);
    void (*launch)(RtDevice *device, const RtSite *site, const RtLaunch *launch);
    /* `to` holds the bytes after the next `wait`. */
    void (*receive)(RtDevice *device, void *to, const RtBuffer *from, int64_t offset, int64_t bytes);
    void (*wait)(RtDevice *device, const RtSite *site);
};

/* A tensor whose object `is_remote`: it is counted and held like any other, but its elements are in a buffer. */
RtObject *rt_remote_new(RtDevice *device, const RtSite *site, int32_t element_bytes, int32_t rank,
                        const int64_t *sizes);
RtBuffer *rt_remote_buffer(const RtObject *remote);
/* For rt_object_free. */
void rt_remote_free_buffer(const RtObject *remote);

/* These three count as transfers. The first two return one count of a copy on the other side. */
RtObject *rt_send(RtDevice *device, const RtSite *site, const RtObject *tensor);
RtObject *rt_receive(const RtSite *site, const RtObject *remote);
void rt_receive_bytes(const RtSite *site, void *to, const RtObject *remote, int64_t offset, int64_t bytes);
