/* run_manifest FOLDER FUNCTION ARGUMENTS: runs an export from its manifest and containers alone, as an engine would.
 * ARGUMENTS is a JSON object of numbers, and of {"shape": [...], "data": [...]} for tensors. */
#include "backend/executor/executor.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BUFFERS = 256, MOST_BYTES = 1 << 20 };

typedef struct {
    const char *folder;
    RtDevice *device;
    json_t *names;   /* what each name in an expression stands for */
    json_t *numbers; /* of the buffers, by name */
    RtBuffer *buffers[MOST_BUFFERS];
} Runner;

static const RtSite site = {"run_manifest", 1, 1};

static const char *text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static int64_t evaluate(const Runner *r, const json_t *expression)
{
    if (json_is_string(expression))
        return json_integer_value(json_object_get(r->names, json_string_value(expression)));
    if (!json_is_array(expression))
        return json_integer_value(expression);
    const char *name = json_string_value(json_array_get(expression, 0));
    int64_t x = evaluate(r, json_array_get(expression, 1)), y = evaluate(r, json_array_get(expression, 2));
    int64_t quotient = y ? (x / y) - (x % y != 0 && (x < 0) != (y < 0)) : 0;
    const struct {
        const char *name;
        int64_t value;
    } results[] = {
        {"add", x + y},         {"sub", x - y},
        {"mul", x * y},         {"div", quotient},
        {"and", x & y},         {"mod", x - (quotient * y)},
        {"or", x | y},          {"xor", x ^ y},
        {"eq", x == y},         {"ne", x != y},
        {"lt", x < y},          {"le", x <= y},
        {"min", x < y ? x : y}, {"max", x > y ? x : y},
        {"shr", x >> (y & 63)}, {"select", x ? y : evaluate(r, json_array_get(expression, 3))},
    };
    for (size_t i = 0; i < sizeof results / sizeof *results; i++)
        if (strcmp(results[i].name, name) == 0)
            return results[i].value;
    rt_fail(&site, "unknown operator %s", name);
}

static RtBuffer *buffer_of(const Runner *r, const json_t *object)
{
    return r->buffers[json_integer_value(json_object_get(r->numbers, text(object, "buffer")))];
}

static DType type_of(const json_t *tensor)
{
    DType dtype = 0;
    while (strcmp(dtype_name(dtype), text(tensor, "type")) != 0)
        dtype++;
    return dtype;
}

static void store_number(DType dtype, void *array, size_t index, const json_t *number)
{
    scalar_store(dtype, array, (int64_t)index, scalar_convert((Scalar){.f = json_number_value(number)}, DT_F64, dtype));
}

static _Noreturn void fail(const json_t *error, const int64_t *values)
{
    RtSite place = {text(error, "file"), (int32_t)json_integer_value(json_object_get(error, "line")),
                    (int32_t)json_integer_value(json_object_get(error, "column"))};
    rt_fail_with(&place, text(error, "message"), values);
}

static void name_arguments(Runner *r, const json_t *function, const json_t *arguments)
{
    size_t i, axis;
    const json_t *parameter, *size;
    json_array_foreach (json_object_get(function, "parameters"), i, parameter) {
        const json_t *argument = json_object_get(arguments, text(parameter, "name"));
        int64_t bits = 0;
        store_number(type_of(parameter), &bits, 0, argument);
        json_object_set_new(r->names, text(parameter, "name"), json_integer(bits));
        json_array_foreach (json_object_get(parameter, "shape"), axis, size) {
            if (json_is_string(size))
                json_object_set(r->names, json_string_value(size),
                                json_array_get(json_object_get(argument, "shape"), axis));
        }
    }
}

static void prepare(Runner *r, const json_t *function, const json_t *arguments)
{
    static char bytes[MOST_BYTES];
    size_t i, k;
    const json_t *entry, *item;
    json_array_foreach (json_object_get(function, "requires"), i, entry) {
        int64_t values[2 * MAX_RANK] = {0};
        json_array_foreach (json_object_get(entry, "values"), k, item)
            values[k] = evaluate(r, item);
        if (!evaluate(r, json_object_get(entry, "condition")))
            fail(entry, values);
    }
    json_array_foreach (json_object_get(function, "buffers"), i, entry) {
        json_object_set_new(r->numbers, text(entry, "name"), json_integer((json_int_t)i));
        r->buffers[i] = r->device->allocate(r->device, &site, evaluate(r, json_object_get(entry, "bytes")));
    }
    json_array_foreach (json_object_get(function, "parameters"), i, entry) {
        const json_t *data = json_object_get(json_object_get(arguments, text(entry, "name")), "data");
        json_array_foreach (data, k, item)
            store_number(type_of(entry), bytes, k, item);
        if (data)
            r->device->send(r->device, buffer_of(r, entry), bytes, (int64_t)k * dtype_bytes(type_of(entry)));
    }
}

static void dispatch(const Runner *r, const json_t *entry)
{
    char path[FILENAME_MAX];
    snprintf(path, sizeof path, "%s/%s", r->folder, text(entry, "shader"));
    FILE *file = fopen(path, "rb");
    void *code = malloc(MOST_BYTES); /* stays for as long as the device */
    if (!file || !code)
        rt_fail(&site, "cannot read %s", path);
    uint32_t words[MOST_BUFFERS];
    RtBuffer *buffers[MOST_BUFFERS];
    RtLaunch launch = {
        .code = code, .code_bytes = fread(code, 1, MOST_BYTES, file), .words = words, .buffers = buffers};
    fclose(file);

    size_t i;
    const json_t *item, *status = json_object_get(entry, "status");
    json_array_foreach (json_object_get(entry, "constants"), i, item)
        words[launch.word_count++] = evaluate(r, item);
    json_array_foreach (json_object_get(entry, "bindings"), i, item)
        buffers[launch.buffer_count++] = buffer_of(r, item);
    const json_t *overflow = json_object_get(entry, "constants_in");
    if (overflow) {
        r->device->send(r->device, buffer_of(r, overflow), words, launch.word_count * (int64_t)sizeof *words);
        launch.word_count = 0;
    }
    launch.groups = evaluate(r, json_object_get(entry, "groups"));

    int64_t failure[2 * MAX_RANK] = {0};
    if (status)
        r->device->send(r->device, buffer_of(r, status), failure, sizeof failure);
    r->device->launch(r->device, &site, &launch);
    if (status)
        r->device->receive(r->device, failure, buffer_of(r, status), sizeof failure);
    r->device->wait(r->device, &site);
    if (failure[0])
        fail(json_array_get(json_object_get(status, "errors"), failure[0] - 1), failure + 1);
}

static void print_result(const Runner *r, const json_t *result)
{
    static int64_t elements[MOST_BYTES / sizeof(int64_t)];
    DType dtype = type_of(result);
    size_t axis;
    const json_t *size;
    int64_t count = 1;
    json_array_foreach (json_object_get(result, "shape"), axis, size)
        count *= evaluate(r, size);
    elements[0] = evaluate(r, json_object_get(result, "value"));
    if (text(result, "buffer"))
        r->device->receive(r->device, elements, buffer_of(r, result), count * dtype_bytes(dtype));
    r->device->wait(r->device, &site);
    for (int64_t i = 0; i < count; i++)
        printf("%.3f\n", scalar_convert(scalar_load(dtype, elements, i), dtype, DT_F64).f + 0);
}

static void run(void *context)
{
    char **argv = context, path[FILENAME_MAX];
    snprintf(path, sizeof path, "%s/manifest.json", argv[1]);
    const json_t *manifest = json_load_file(path, 0, NULL), *arguments = json_loads(argv[3], 0, NULL), *function, *item;
    Runner r = {.folder = argv[1], .device = executor_new(), .names = json_object(), .numbers = json_object()};
    size_t i, k;
    json_array_foreach (json_object_get(manifest, "functions"), i, function) {
        if (strcmp(text(function, "name"), argv[2]) != 0)
            continue;
        name_arguments(&r, function, arguments);
        prepare(&r, function, arguments);
        json_array_foreach (json_object_get(function, "dispatches"), k, item)
            dispatch(&r, item);
        json_array_foreach (json_object_get(function, "results"), k, item)
            print_result(&r, item);
    }
}

int main(int argc, char **argv)
{
    char *error = argc == 4 ? rt_catch(run, (void *)argv) : "usage: run_manifest FOLDER FUNCTION ARGUMENTS";
    if (error)
        fprintf(stderr, "%s\n", error);
    return error != NULL;
}
