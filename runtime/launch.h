/* Launching a kernel, from the constant description that compiled code has of it. The back end writes these structures
 * byte for byte, so they have no padding. */
#pragma once

#include "runtime/device.h"

typedef enum {
    BUFFER_INPUT,   /* holds an input */
    BUFFER_UPDATED, /* likewise, and then the op's result */
    BUFFER_RESULT,  /* new, for a result, even if that is a scalar */
    BUFFER_SCRATCH, /* new, with `copies` times its extent for each group; or once, if that is 0 */
    BUFFER_WORDS,   /* new, and filled with the words, where they are too many to be passed directly */
    BUFFER_STATUS,  /* see STATUS_NUMBERS */
} BufferRole;

typedef struct {
    int32_t rank;
    uint32_t given; /* a bit for each size that is not known, and is the index of one of the launch's numbers instead */
    int64_t sizes[MAX_RANK];
} RtExtent;

typedef struct {
    BufferRole role;
    int32_t copies;
    int64_t element_bytes;
    RtExtent extent;
} RtBufferPlan;

typedef struct {
    RtExtent extent;
    int64_t per_group;
} RtGridFactor;

/* ir/launch.h explains these. */
typedef struct {
    const void *code;
    const RtBufferPlan *buffers;
    const RtGridFactor *grid;
    int64_t code_bytes, buffer_count, grid_count, word_count, direct_words, most_groups;
} RtLaunchPlan;

/* `numbers` starts with the words. `objects` has an entry for each buffer: the caller fills in those of the inputs, and
 * gets one count of each result. */
void rt_launch(const RtSite *site, const RtLaunchPlan *kernel, const int64_t *numbers, RtObject **objects);
