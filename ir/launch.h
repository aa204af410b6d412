/* What a host must know to launch the kernel that a GPU back end has made of an op. */
#pragma once

#include "ir/ir.h"
#include "runtime/device.h"

/* A number that the host knows at the launch. */
typedef struct {
    enum {
        QUANTITY_NUMBER,
        QUANTITY_SCALAR,    /* the input, or the scalar that it repeats; as a word, the low bits of its stored form */
        QUANTITY_HIGH_BITS, /* the rest of those */
        QUANTITY_OFFSET,    /* of a view in its buffer; this and a stride count elements */
        QUANTITY_SIZE,
        QUANTITY_STRIDE,
    } kind;
    int input, axis;
    int64_t number;
} Quantity;

typedef struct {
    int rank;
    Quantity sizes[MAX_RANK];
} Extent;

typedef enum {
    BUFFER_INPUT,   /* holds input `index` */
    BUFFER_UPDATED, /* likewise, and then the op's result */
    BUFFER_RESULT,  /* new, for result `index`, even if that is a scalar */
    BUFFER_SCRATCH, /* new, with `copies` times its extent for each group; or once, if that is 0 */
    BUFFER_WORDS,   /* new, and filled with the words, where they are too many to be passed directly */
    BUFFER_STATUS,  /* STATUS_NUMBERS i64, zeroed. The first becomes 1 + the check that failed, and the rest its values
                     */
} BufferRole;

static inline bool buffer_is_written(BufferRole role)
{
    return role != BUFFER_INPUT && role != BUFFER_WORDS;
}

enum { STATUS_NUMBERS = 1 + (2 * MAX_RANK) };

typedef struct {
    BufferRole role;
    int index, copies;
    DType dtype;
    Extent extent; /* of a new buffer */
} KernelBuffer;

/* One factor of the number of groups: the elements of `extent` over `per_group`, rounded up. */
typedef struct {
    Extent extent;
    int per_group;
} GridFactor;

typedef struct {
    Loc loc;
    const char *message; /* with a {} for each value */
} KernelCheck;

typedef struct {
    const char *obstacle; /* why the op has no kernel; else NULL */
    const uint8_t *code;
    size_t code_bytes;
    Values inputs; /* kernel_inputs of the op */
    Vec(Quantity) words;
    int direct_words; /* all of them, or none */
    Vec(KernelBuffer) buffers;
    Vec(GridFactor) grid;
    int most_groups; /* launch no more than these: they then share the work */
    Vec(KernelCheck) checks;
} Kernel;

/* Whether an op of a lowered and partitioned module may need a kernel, unless it is inside one. */
bool op_is_launch(const Op *op);
/* The operands and captures of an op, each once, without constants. */
Values kernel_inputs(Arena *arena, const Op *op);

/* A device, and the source of its kernels. */
typedef struct Accelerator {
    RtDevice *device;
    const Kernel *(*compile)(struct Accelerator *accelerator, const RtSite *site, const Op *op);
} Accelerator;
