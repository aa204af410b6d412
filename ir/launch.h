/* What a host must know to launch the kernel that a GPU back end has made of an op. */
#pragma once

#include "ir/ir.h"
#include "runtime/launch.h"

/* A number that the host knows at the launch. */
typedef struct {
    enum {
        QUANTITY_NUMBER,
        QUANTITY_SCALAR,    /* the input, or the scalar that it repeats; as a word, the low bits of its stored form */
        QUANTITY_HIGH_BITS, /* the rest of those */
        QUANTITY_OFFSET,    /* of a view in its buffer; this and a stride count elements */
        QUANTITY_SIZE,
        QUANTITY_STRIDE,
        QUANTITY_FIRST_CHECK, /* the number that the status is to give its first check */
    } kind;
    int input, axis;
    int64_t number;
} Quantity;

typedef struct {
    int rank;
    Quantity sizes[MAX_RANK];
} Extent;

static inline bool buffer_is_written(BufferRole role)
{
    return role != BUFFER_INPUT && role != BUFFER_WORDS;
}

typedef struct {
    BufferRole role;
    int index, copies; /* `index` is among the inputs or the results */
    DType dtype;
    Extent extent; /* of a new buffer */
} KernelBuffer;

/* One factor of the number of groups: the elements of `extent` over `per_group`, rounded up. */
typedef struct {
    Extent extent;
    int per_group;
} GridFactor;

typedef struct KernelCheck {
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
/* Whether it is the `tensor` that names the memory in which a launch has left a scalar. */
bool op_is_box(const Op *op);
/* The operands and captures of an op, each once, without constants. */
Values kernel_inputs(Arena *arena, const Op *op);

/* The back end of a GPU, as partitioning and the host's code see it. Ops are of a lowered and owned module. */
typedef struct Accelerator {
    const char *opener; /* the symbol of the function for rt_device_begin */
    /* Why the op has no kernel; else NULL. */
    const char *(*obstacle)(struct Accelerator *accelerator, const Op *op);
    /* Its code is NULL after an error. */
    const Kernel *(*compile)(struct Accelerator *accelerator, const Op *op);
} Accelerator;
