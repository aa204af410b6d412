/* Arrays of binary numbers as files hold them, and turning them into the tensors that a program asks for. */
#pragma once

#include "runtime/files/stream.h"
#include "runtime/service.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are written as they lie in memory");

/* The language's element types, and then those that only files have. */
typedef enum { ST_I8 = DT_COUNT, ST_I16, ST_U16, ST_U32, ST_COUNT } ExtraType;

typedef struct {
    const char *name;
    char kind; /* NumPy's letter: b, i, u or f */
    int bytes;
    const char *numpy, *safetensors; /* its name in these formats, or "" */
    int idx;                         /* and its code in this one, or -1 */
} StoredType;

extern const StoredType rt_stored_types[ST_COUNT];

typedef struct {
    int type; /* a DType or an ExtraType */
    bool big_endian, column_major;
    int32_t rank;
    int64_t sizes[MAX_RANK];
    int64_t offset;  /* of its first byte */
    const char *key; /* NULL if the file holds nothing else */
} Array;

/* Appends an axis, or fails if there are too many. */
void rt_array_add_axis(const File *file, Array *array, int64_t size);
/* Fails if the count overflows. */
int64_t rt_array_bytes(const File *file, const Array *array);

/* On entry `result` holds what is wanted, with -1 for any size. These two fail unless the array is that, and fill in
 * the sizes. The first does no more. */
void rt_array_match(const File *file, const Array *array, RtValue *result);
void rt_array_load(Input *input, const Array *array, RtValue *result);

static inline int64_t tensor_bytes(const RtValue *tensor)
{
    return rt_element_count(tensor->rank, tensor->sizes) * dtype_bytes(tensor->dtype);
}
