/* Checking a stored array against what is wanted, and reading it, in parallel and straight into its tensor. */
#include "runtime/files/array.h"

#include "runtime/parallel.h"

#include <assert.h>
#include <string.h>

const StoredType rt_stored_types[ST_COUNT] = {
    [DT_BOOL] = {"bool", 'b', 1, "b1", "BOOL", -1}, [DT_U8] = {"u8", 'u', 1, "u1", "U8", 0x08},
    [DT_I32] = {"i32", 'i', 4, "i4", "I32", 0x0c},  [DT_I64] = {"i64", 'i', 8, "i8", "I64", -1},
    [DT_F16] = {"f16", 'f', 2, "f2", "F16", -1},    [DT_BF16] = {"bf16", 'f', 2, "", "BF16", -1},
    [DT_F32] = {"f32", 'f', 4, "f4", "F32", 0x0d},  [DT_F64] = {"f64", 'f', 8, "f8", "F64", 0x0e},
    [ST_I8] = {"i8", 'i', 1, "i1", "I8", 0x09},     [ST_I16] = {"i16", 'i', 2, "i2", "I16", 0x0b},
    [ST_U16] = {"u16", 'u', 2, "u2", "U16", -1},    [ST_U32] = {"u32", 'u', 4, "u4", "U32", -1},
};

enum { CHUNK_ELEMENTS = 64 << 10 };

/* ---- Checking ---- */

void rt_array_add_axis(const File *file, Array *array, int64_t size)
{
    if (array->rank == MAX_RANK)
        rt_file_fail(file, "it holds a tensor of more than %d axes", MAX_RANK);
    array->sizes[array->rank++] = size;
}

int64_t rt_array_bytes(const File *file, const Array *array)
{
    int64_t count = rt_element_count(array->rank, array->sizes), bytes;
    char shape[SHAPE_TEXT_BYTES];

    if (count < 0 || __builtin_mul_overflow(count, rt_stored_types[array->type].bytes, &bytes))
        rt_file_fail(file, "it is damaged: it claims the shape %s", rt_shape_text(shape, array->rank, array->sizes));
    return bytes;
}

static bool converts(const StoredType *from, const StoredType *to)
{
    if (from == to || from->kind == 'b' || to->kind == 'b')
        return from == to;
    return to->kind == 'f' || (from->kind != 'f' && to->kind == 'i' && to->bytes > from->bytes);
}

/* `f32[_, 3]`, or `f32` alone. */
enum { TYPE_TEXT_BYTES = SHAPE_TEXT_BYTES + 8 };
static char *type_text(char text[TYPE_TEXT_BYTES], int type, int32_t rank, const int64_t *sizes)
{
    char *end = stpcpy(text, rt_stored_types[type].name), size[SCALAR_TEXT_BYTES];

    for (int32_t axis = 0; axis < rank; axis++) {
        end = stpcpy(end, axis ? ", " : "[");
        end = stpcpy(end, sizes[axis] == -1 ? "_" : scalar_text(size, DT_I64, (Scalar){.i = sizes[axis]}));
    }
    stpcpy(end, rank ? "]" : "");
    return text;
}

void rt_array_match(const File *file, const Array *array, RtValue *result)
{
    bool matches =
        array->rank == result->rank && converts(&rt_stored_types[array->type], &rt_stored_types[result->dtype]);

    for (int32_t axis = 0; matches && axis < array->rank; axis++)
        matches = result->sizes[axis] == -1 || result->sizes[axis] == array->sizes[axis];
    if (!matches) {
        char found[TYPE_TEXT_BYTES], wanted[TYPE_TEXT_BYTES];

        type_text(found, array->type, array->rank, array->sizes);
        type_text(wanted, result->dtype, result->rank, result->sizes);
        if (array->key)
            rt_file_fail(file, "its key '%s' holds %s, but %s is wanted", array->key, found, wanted);
        rt_file_fail(file, "it holds %s, but %s is wanted", found, wanted);
    }
    memcpy(result->sizes, array->sizes, array->rank * sizeof *array->sizes);
}

/* ---- Reading ---- */

static void reverse_bytes(char *elements, int64_t count, int bytes)
{
    for (char *element = elements; element < elements + count * bytes; element += bytes) {
        for (int low = 0, high = bytes - 1; low < high; low++, high--) {
            char byte = element[low];

            element[low] = element[high];
            element[high] = byte;
        }
    }
}

static Scalar stored_element(int type, const void *elements, int64_t index)
{
    switch (type) {
    case ST_I8: return (Scalar){.i = ((const int8_t *)elements)[index]};
    case ST_I16: return (Scalar){.i = ((const int16_t *)elements)[index]};
    case ST_U16: return (Scalar){.i = ((const uint16_t *)elements)[index]};
    case ST_U32: return (Scalar){.i = ((const uint32_t *)elements)[index]};
    default: return scalar_load(type, elements, index);
    }
}

static void convert(int type, const void *stored, DType dtype, void *converted, int64_t count)
{
    bool becomes_float = rt_stored_types[type].kind != 'f' && dtype_is_float(dtype);

    for (int64_t i = 0; i < count; i++) {
        Scalar value = stored_element(type, stored, i);

        if (type == DT_I64) /* the one type that a double cannot hold */
            value = scalar_convert(value, DT_I64, dtype);
        else if (becomes_float)
            value.f = (double)value.i;
        scalar_store(dtype, converted, i, value);
    }
}

typedef struct {
    const Input *input;
    const Array *array;
    DType dtype;
    char *elements;
    int64_t count;
} Load;

static void load_chunk(void *context, int64_t chunk)
{
    const Load *load = context;
    int type = load->array->type, bytes = rt_stored_types[type].bytes;
    int64_t first = chunk * CHUNK_ELEMENTS;
    int64_t count = load->count - first < CHUNK_ELEMENTS ? load->count - first : CHUNK_ELEMENTS;
    char *elements = load->elements + first * dtype_bytes(load->dtype);
    bool is_ready = type == (int)load->dtype && type != DT_BOOL; /* a stored `true` need not be 1 */
    char *stored = is_ready ? elements : rt_scratch(load->input->file.site, count * bytes);

    rt_input_read(load->input, load->array->offset + first * bytes, count * bytes, stored);
    if (load->array->big_endian && bytes > 1)
        reverse_bytes(stored, count, bytes);
    if (!is_ready)
        convert(type, stored, load->dtype, elements, count);
}

static void make_row_major(const RtSite *site, RtValue *tensor)
{
    int32_t rank = tensor->rank;
    RtObject *columns = tensor->object;
    char *rows = rt_result_elements(site, tensor);
    int64_t bytes = columns->stride, indices[MAX_RANK] = {0}, strides[MAX_RANK] = {1}, from = 0;

    assert(rank > 1 && rank <= MAX_RANK);
    for (int32_t axis = 1; axis < rank; axis++)
        strides[axis] = strides[axis - 1] * tensor->sizes[axis - 1];
    for (int64_t to = 0; to < columns->length; to++) {
        memcpy(rows + to * bytes, columns->data + from * bytes, bytes);
        for (int32_t axis = rank - 1; axis >= 0; axis--) {
            from += strides[axis];
            if (++indices[axis] < tensor->sizes[axis])
                break;
            from -= indices[axis] * strides[axis];
            indices[axis] = 0;
        }
    }
    rt_release(columns);
}

/* Images that had to be decompressed become their tensor where they lie, which halves the memory needed. */
static void adopt_contents(Input *input, int64_t offset, int64_t bytes, RtValue *result)
{
    result->object = input->contents;
    input->contents = NULL;
    input->size = 0;
    memmove(result->object->data, result->object->data + offset, bytes);
    result->object->length = bytes;
}

void rt_array_load(Input *input, const Array *array, RtValue *result)
{
    const File *file = &input->file;
    int64_t bytes = rt_array_bytes(file, array);

    rt_input_require(input, array->offset, bytes, "the tensor that its header describes");
    if (!array->key)
        rt_input_require_end(input, array->offset + bytes);
    rt_array_match(file, array, result);

    if (input->contents && !array->key && result->dtype == DT_U8 && result->rank > 0) {
        adopt_contents(input, array->offset, bytes, result);
    } else {
        Load load = {input, array, result->dtype, rt_result_elements(file->site, result),
                     rt_element_count(array->rank, array->sizes)};

        rt_parallel(load_chunk, &load, (load.count + CHUNK_ELEMENTS - 1) / CHUNK_ELEMENTS);
    }
    if (array->column_major && array->rank > 1 && bytes > 0)
        make_row_major(file->site, result);
}
