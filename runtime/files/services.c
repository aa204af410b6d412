/* The file services. A name picks its format, and a handle is the address of a Handle, which an error closes too. */
#include "runtime/files/formats.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *extension;
    TensorReader *read; /* NULL for safetensors */
    TensorWriter *write;
} Format;

static const Format formats[] = {
    {".safetensors", NULL, NULL},        {".npy", rt_npy_read, rt_npy_write}, {".csv", rt_csv_read, rt_csv_write},
    {".tsv", rt_csv_read, rt_tsv_write}, {".png", rt_png_read, rt_png_write}, {"", rt_idx_read, NULL},
};

typedef struct {
    RtCleanup cleanup;
    const Format *format;
    bool is_output, has_tensor;
    union {
        File file;
        Input input;
        Output output;
    };
    Safetensors table;
    char path[];
} Handle;

static bool ends_with(const char *text, size_t length, const char *end)
{
    return length >= strlen(end) && strncasecmp(text + length - strlen(end), end, strlen(end)) == 0;
}

static bool is_named_gz(const char *path)
{
    return ends_with(path, strlen(path), ".gz");
}

static const Format *format_of(const char *path)
{
    size_t length = strlen(path) - (is_named_gz(path) ? strlen(".gz") : 0);
    const Format *format = formats;

    while (!ends_with(path, length, format->extension))
        format++;
    return format;
}

static bool has_keys(const Format *format)
{
    return !format->read;
}

static void handle_free(void *context)
{
    Handle *handle = context;

    rt_safetensors_free(&handle->table);
    if (handle->is_output)
        rt_output_close(&handle->output);
    else
        rt_input_close(&handle->input);
    free(handle);
}

static Handle *handle_new(const RtSite *site, const char *path, bool is_output, RtValue *result)
{
    size_t path_bytes = strlen(path) + 1;
    Handle *handle = calloc(1, sizeof *handle + path_bytes);

    if (!handle)
        rt_fail(site, "out of memory");
    memcpy(handle->path, path, path_bytes);
    handle->format = format_of(path);
    handle->is_output = is_output;
    handle->file = (File){site, is_output ? "save" : "load", handle->path};
    rt_cleanup_add(&handle->cleanup, handle_free, handle);
    *(void **)result->data = handle;
    return handle;
}

static Handle *handle_of(const RtSite *site, const RtValue *operand)
{
    Handle *handle = *(void **)operand->data;

    handle->file.site = site;
    return handle;
}

static const char *key_of(const Handle *handle, const RtValue *operand)
{
    const char *key = rt_string_text(operand->object);

    if (*key && !has_keys(handle->format))
        rt_file_fail(&handle->file,
                     "its format holds one tensor, and no key such as '%s': structs, tuples, lists and names need a "
                     ".safetensors file",
                     key);
    return key;
}

RT_SERVICE(rt_file_open)
{
    Handle *handle = handle_new(site, rt_string_text(operands[0].object), false, result);

    rt_input_open(&handle->input);
    if (has_keys(handle->format))
        rt_safetensors_open(&handle->table, &handle->input);
}

RT_SERVICE(rt_file_has)
{
    Handle *handle = handle_of(site, &operands[0]);
    const char *key = key_of(handle, &operands[1]);

    *(bool *)result->data = !*key || rt_safetensors_has(&handle->table, &handle->file, key);
}

RT_SERVICE(rt_file_read)
{
    Handle *handle = handle_of(site, &operands[0]);
    const char *key = key_of(handle, &operands[1]);

    for (int32_t axis = 0; axis < result->rank; axis++)
        result->sizes[axis] = 2 + axis < count ? rt_integer(&operands[2 + axis]) : -1;
    if (has_keys(handle->format))
        rt_safetensors_read(&handle->table, &handle->input, key, result);
    else
        handle->format->read(&handle->input, result);
}

RT_SERVICE(rt_file_create)
{
    const char *path = rt_string_text(operands[0].object);
    const Format *format = format_of(path);

    if (!format->write && !has_keys(format))
        rt_file_fail(&(File){site, "save", path}, "the name must end in .npy, .safetensors, .csv, .tsv or .png");
    rt_output_open(&handle_new(site, path, true, result)->output, is_named_gz(path));
}

RT_SERVICE(rt_file_add)
{
    Handle *handle = handle_of(site, &operands[0]);
    const char *key = key_of(handle, &operands[1]);

    if (has_keys(handle->format))
        rt_safetensors_add(&handle->table, &handle->file, key, &operands[2]);
    else
        handle->format->write(&handle->output, &operands[2]);
    handle->has_tensor = true;
}

RT_SERVICE(rt_file_mark)
{
    Handle *handle = handle_of(site, &operands[0]);

    rt_safetensors_mark(&handle->table, &handle->file, key_of(handle, &operands[1]));
}

RT_SERVICE(rt_file_close)
{
    Handle *handle = handle_of(site, &operands[0]);

    if (handle->is_output) {
        if (has_keys(handle->format))
            rt_safetensors_write(&handle->table, &handle->output);
        else if (!handle->has_tensor)
            rt_file_fail(&handle->file, "its format holds one tensor, and the value has none");
        rt_output_commit(&handle->output);
    }
    rt_cleanup_run(&handle->cleanup);
}
