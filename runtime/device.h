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

/* Requests take effect in order, and only `receive` and `wait` need block. An error ends the run, at `site`. */
struct RtDevice {
    RtBuffer *(*allocate)(RtDevice *device, const RtSite *site, int64_t bytes);
    void (*free)(RtDevice *device, RtBuffer *buffer);
    /* `from` may be reused at once. */
    void (*send)(RtDevice *device, RtBuffer *to, const void *from, int64_t bytes);
    void (*launch)(RtDevice *device, const RtSite *site, const RtLaunch *launch);
    /* `to` holds the bytes after the next `wait`. */
    void (*receive)(RtDevice *device, void *to, const RtBuffer *from, int64_t bytes);
    void (*wait)(RtDevice *device, const RtSite *site);
    /* After an error too, when buffers may be left. It cannot fail. */
    void (*close)(RtDevice *device);
    bool has_pointers; /* so only the count of a buffer's elements need fit in 32 bits */
};

/* Orders, for tsearch, structures whose first field is the `code` of a launch. */
int rt_by_code(const void *a, const void *b);

/* The status is a buffer of this many i64, which starts as zeros. The first kernel to fail a check sets the first to 1
 * + the check's number, and the rest to the values that its message shows. */
enum { STATUS_NUMBERS = 1 + (2 * MAX_RANK) };

typedef struct {
    RtSite site;
    const char *message;
} RtCheck;

/* A run has at most one device, and one status. `open` fails if it finds no device. */
void rt_device_begin(const RtSite *site, RtDevice *(*open)(const RtSite *site), const RtCheck *checks);
void rt_device_end(void);
RtDevice *rt_device(void);
RtBuffer *rt_device_status(void); /* for the next launch */

/* Waits for every request, and fails if a kernel has. */
void rt_device_wait(const RtSite *site);
/* The same, unless no kernel since the last wait has a check. */
void rt_device_check(const RtSite *site);

/* A tensor whose object `is_remote`: it is counted and held like any other, but its elements are in a buffer. */
RtObject *rt_remote_new(const RtSite *site, int64_t element_bytes, int32_t rank, const int64_t *sizes);
RtBuffer *rt_remote_buffer(const RtObject *remote);
/* For rt_object_free. */
void rt_remote_free_buffer(const RtObject *remote);

/* Consumes a count of a tensor, or NULL, and returns one of its copy on the other side. Only a copy to the host waits.
 */
RtObject *rt_transfer(const RtSite *site, RtObject *tensor);
