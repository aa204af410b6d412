/* A libFuzzer target that writes each input to a file and loads that: data ... -ignore_remaining_args=1 FILE.
 * The extension picks the format. */
#include "runtime/service.h"
#include "test/fuzz/fuzzer.h"

#include <assert.h>
#include <endian.h>
#include <stdio.h>
#include <zlib.h>

enum { MOST_RANK = 3 };

static const char *path;

typedef struct {
    RtValue handle, path, key, tensor;
    Scalar descriptor, element;
} Load;

static void start(int argc, char **argv)
{
    assert(argc == 2);
    path = argv[1];
}

/* Few changes to a PNG would get past the checksums of its chunks: a length, a type, data, and a CRC of those two. */
static void mend_checksums(uint8_t *png, size_t length)
{
    enum { SIGNATURE_BYTES = 8, FIELD_BYTES = 4, FRAME_BYTES = 3 * FIELD_BYTES };
    for (size_t at = SIGNATURE_BYTES; at + FRAME_BYTES <= length;) {
        uint32_t field;
        memcpy(&field, png + at, FIELD_BYTES);
        size_t data_bytes = be32toh(field), end = at + FRAME_BYTES + data_bytes;
        if (end > length)
            return;
        field = htobe32(crc32(0, png + at + FIELD_BYTES, FIELD_BYTES + data_bytes));
        memcpy(png + end - FIELD_BYTES, &field, FIELD_BYTES);
        at = end;
    }
}

static void write_file(const uint8_t *bytes, size_t length)
{
    uint8_t *copy = malloc(length + 1);
    FILE *file = fopen(path, "wb");
    assert(copy && file);
    memcpy(copy, bytes, length);
    if (strstr(path, ".png"))
        mend_checksums(copy, length);
    fwrite(copy, 1, length, file);
    fclose(file);
    free(copy);
}

static void load(void *context)
{
    Load *l = context;
    l->handle.data = &l->descriptor;
    l->tensor.data = &l->element;
    l->path.object = rt_string_new(NULL, path, (int64_t)strlen(path));
    rt_file_open(NULL, &l->path, 1, &l->handle);
    rt_file_read(NULL, (RtValue[]){l->handle, l->key}, 2, &l->tensor);
    rt_file_close(NULL, &l->handle, 1, NULL);
}

static void try_input(const uint8_t *bytes, size_t length)
{
    write_file(bytes, length);
    for (int32_t rank = 0; rank <= MOST_RANK; rank++) {
        Load l = {.tensor = {.dtype = (DType)(crc32(0, bytes, length) % DT_COUNT), .rank = rank}};
        rt_error_free(rt_catch(load, &l));
        rt_release(l.path.object);
        rt_release(l.tensor.object);
    }
}
