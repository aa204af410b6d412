/* Safetensors: the length of a header, then that header, a JSON object such as
 * {"w": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}}, and then the bytes that its offsets count. */
#include "runtime/files/formats.h"

#include "runtime/memory.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define LONE_KEY "value"
#define METADATA_KEY "__metadata__"
#define ELEMENT_MARK "list element"

enum {
    LENGTH_BYTES = 8,
    MOST_HEADER_BYTES = 100000000, /* the format's own limit */
    ALIGNMENT = 8,
};

typedef struct {
    const char *key; /* in the header, which owns it */
    json_t *fields;
    int64_t begin, end;
    RtObject *elements; /* a copy, until it is written */
} Entry;

static Entry *entries_of(const Safetensors *table)
{
    return table->entries ? (Entry *)table->entries->data : NULL;
}

static Entry *add_entry(Safetensors *table, const File *file)
{
    int64_t count = rt_length(table->entries);

    table->entries = rt_list_resize(file->site, table->entries, count + 1, sizeof(Entry), false);
    return &entries_of(table)[count];
}

void rt_safetensors_free(Safetensors *table)
{
    for (int64_t i = 0; i < rt_length(table->entries); i++)
        rt_release(entries_of(table)[i].elements);
    rt_release(table->entries);
    json_decref(table->header);
    json_decref(table->metadata);
}

/* ---- Reading ---- */

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const Entry *)a)->key, ((const Entry *)b)->key);
}

static int compare_offsets(const void *a, const void *b)
{
    int64_t first = ((const Entry *)a)->begin, second = ((const Entry *)b)->begin;

    return (first > second) - (first < second);
}

static void sort_entries(Safetensors *table, int (*compare)(const void *, const void *))
{
    if (table->entries)
        qsort(table->entries->data, table->entries->length, sizeof(Entry), compare);
}

static _Noreturn void fail_for_entry(const File *file, const char *key)
{
    rt_file_fail(file, "its header's entry for the key '%s' is damaged", key);
}

static void parse_header(Safetensors *table, const Input *input)
{
    const File *file = &input->file;
    uint64_t length;
    json_error_t error;

    rt_input_require(input, 0, LENGTH_BYTES, "a safetensors header");
    rt_input_read(input, 0, LENGTH_BYTES, &length);
    if (length > MOST_HEADER_BYTES)
        rt_file_fail(file, "it is not a safetensors file: it claims a header of %llu bytes",
                     (unsigned long long)length);
    rt_input_require(input, LENGTH_BYTES, (int64_t)length, "its header");

    char *text = rt_scratch(file->site, (int64_t)length);
    rt_input_read(input, LENGTH_BYTES, (int64_t)length, text);
    table->data_offset = LENGTH_BYTES + (int64_t)length;
    table->header = json_loadb(text, length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    if (!json_is_object(table->header))
        rt_file_fail(file, "its header is damaged: %s", table->header ? "it is not a JSON object" : error.text);
}

/* Damage to any tensor is damage to the file, whether or not that one is asked for. */
static void check_offsets(Safetensors *table, const Input *input)
{
    const Entry *previous = NULL;
    int64_t data_bytes = input->size - table->data_offset;

    sort_entries(table, compare_offsets);
    for (int64_t i = 0; i < rt_length(table->entries); i++) {
        const Entry *entry = &entries_of(table)[i];

        if (entry->end > data_bytes)
            rt_file_fail(&input->file, "it is cut short: it has %lld bytes of data, but the key '%s' ends at %lld",
                         (long long)data_bytes, entry->key, (long long)entry->end);
        if (entry->begin == entry->end)
            continue;
        if (previous && entry->begin < previous->end)
            rt_file_fail(&input->file, "it is damaged: the keys '%s' and '%s' overlap", previous->key, entry->key);
        previous = entry;
    }
    rt_input_require_end(input, table->data_offset + (previous ? previous->end : 0));
}

void rt_safetensors_open(Safetensors *table, Input *input)
{
    parse_header(table, input);
    table->metadata = json_incref(json_object_get(table->header, METADATA_KEY));
    json_object_del(table->header, METADATA_KEY);
    for (void *at = json_object_iter(table->header); at; at = json_object_iter_next(table->header, at)) {
        const char *key = json_object_iter_key(at);
        json_t *fields = json_object_iter_value(at);
        json_int_t begin, end;

        if (json_unpack(fields, "{s:[II!]}", "data_offsets", &begin, &end) != 0 || begin < 0 || end < begin)
            fail_for_entry(&input->file, key);
        *add_entry(table, &input->file) = (Entry){key, fields, begin, end, NULL};
    }
    check_offsets(table, input);
    sort_entries(table, compare_keys);
}

static const Entry *search(const Safetensors *table, const char *key, int (*compare)(const void *, const void *))
{
    if (!table->entries)
        return NULL;
    return bsearch(&(Entry){.key = key}, table->entries->data, table->entries->length, sizeof(Entry), compare);
}

/* Equal if the second key starts with the first and a dot. */
static int compare_prefix(const void *a, const void *b)
{
    const char *prefix = ((const Entry *)a)->key, *key = ((const Entry *)b)->key;
    int order = strncmp(prefix, key, strlen(prefix));

    return order ? order : '.' - (unsigned char)key[strlen(prefix)];
}

/* Equal if the second key lies in the list that the first is an element of. */
static int compare_list(const void *a, const void *b)
{
    const char *element = ((const Entry *)a)->key, *dot = strrchr(element, '.');

    return strncmp(element, ((const Entry *)b)->key, dot ? (size_t)(dot + 1 - element) : 0);
}

/* A list ends at its first missing element, which must not be a gap. */
static void check_end_of_list(const Safetensors *table, const File *file, const char *key)
{
    const Entry wanted = {.key = key}, *entry = search(table, key, compare_list), *first = entries_of(table);
    const char *dot = strrchr(key, '.'), *index = dot ? dot + 1 : key;

    while (entry && entry > first && compare_list(&wanted, entry - 1) == 0)
        entry--;
    for (; entry && entry < first + table->entries->length && compare_list(&wanted, entry) == 0; entry++) {
        char *end;
        bool is_later = strtoll(entry->key + (index - key), &end, 10) > strtoll(index, NULL, 10);

        if (is_later && (*end == '.' || *end == '\0'))
            rt_file_fail(file, "it has no key '%s', though its list goes on to '%s'", key, entry->key);
    }
}

bool rt_safetensors_has(const Safetensors *table, const File *file, const char *key)
{
    const char *mark = json_string_value(json_object_get(table->metadata, key));
    bool has = search(table, key, compare_keys) || search(table, key, compare_prefix) ||
               (mark && strcmp(mark, ELEMENT_MARK) == 0);

    if (!has)
        check_end_of_list(table, file, key);
    return has;
}

/* The hint is the key that starts most like the missing one. */
static _Noreturn void fail_for_key(const Safetensors *table, const File *file, const char *key)
{
    const char *nearest = NULL;
    size_t most_shared = 0;

    for (int64_t i = 0; i < rt_length(table->entries); i++) {
        const char *other = entries_of(table)[i].key;
        size_t shared = 0;

        while (key[shared] && key[shared] == other[shared])
            shared++;
        if (!nearest || shared > most_shared) {
            nearest = other;
            most_shared = shared;
        }
    }
    if (!nearest)
        rt_file_fail(file, "it has no key '%s', nor any other", key);
    rt_file_fail(file, "it has no key '%s' (its keys include '%s')", key, nearest);
}

static Array describe(const Safetensors *table, const File *file, const Entry *entry)
{
    Array array = {.offset = table->data_offset + entry->begin, .key = entry->key};
    const char *type;
    json_t *shape;

    if (json_unpack(entry->fields, "{s:s, s:o}", "dtype", &type, "shape", &shape) != 0 || !json_is_array(shape))
        fail_for_entry(file, entry->key);
    while (array.type < ST_COUNT && strcmp(type, rt_stored_types[array.type].safetensors) != 0)
        array.type++;
    if (array.type == ST_COUNT)
        rt_file_fail(file, "its key '%s' has the type %s, which TL cannot read", entry->key, type);

    for (size_t axis = 0; axis < json_array_size(shape); axis++) {
        json_t *size = json_array_get(shape, axis);

        if (!json_is_integer(size))
            fail_for_entry(file, entry->key);
        rt_array_add_axis(file, &array, json_integer_value(size));
    }
    int64_t bytes = rt_array_bytes(file, &array);
    if (bytes != entry->end - entry->begin)
        rt_file_fail(file, "it is damaged: the key '%s' has %lld bytes, but its type and shape need %lld", entry->key,
                     (long long)(entry->end - entry->begin), (long long)bytes);
    return array;
}

void rt_safetensors_read(const Safetensors *table, Input *input, const char *key, RtValue *result)
{
    if (!*key)
        key = rt_length(table->entries) == 1 ? entries_of(table)->key : LONE_KEY;

    const Entry *entry = search(table, key, compare_keys);
    if (!entry)
        fail_for_key(table, &input->file, key);
    Array array = describe(table, &input->file, entry);
    rt_array_load(input, &array, result);
}

/* ---- Writing ---- */

void rt_safetensors_add(Safetensors *table, const File *file, const char *key, const RtValue *tensor)
{
    json_t *shape = json_array();

    for (int32_t axis = 0; axis < tensor->rank; axis++)
        json_array_append_new(shape, json_integer(tensor->sizes[axis]));

    json_t *fields = json_pack("{s:s, s:o}", "dtype", rt_stored_types[tensor->dtype].safetensors, "shape", shape);
    if (!table->header)
        table->header = json_object();
    if (json_object_set_new(table->header, *key ? key : LONE_KEY, fields) != 0 || strcmp(key, METADATA_KEY) == 0)
        rt_file_fail(file, "'%s' cannot be a key", key);

    Entry *entry = add_entry(table, file);
    entry->fields = fields;
    entry->elements = rt_tensor_new(file->site, dtype_bytes(tensor->dtype), tensor->rank, tensor->sizes);
    if (entry->elements->length)
        memcpy(entry->elements->data, tensor->data, tensor_bytes(tensor));
}

void rt_safetensors_mark(Safetensors *table, const File *file, const char *key)
{
    if (!table->metadata)
        table->metadata = json_object();
    if (json_object_set_new(table->metadata, key, json_string(ELEMENT_MARK)) != 0)
        rt_file_fail(file, "'%s' cannot be a key", key);
}

static int compare_widths(const void *a, const void *b)
{
    const Entry *first = a, *second = b;
    int order = second->elements->stride - first->elements->stride;

    return order ? order : compare_offsets(a, b);
}

/* The widest elements go first, which aligns every tensor with no gaps between them. */
static void lay_out(Safetensors *table, const File *file)
{
    Entry *entries = entries_of(table);

    for (int64_t i = 0; i < rt_length(table->entries); i++)
        entries[i].begin = i; /* keeps the sort stable */
    sort_entries(table, compare_widths);
    for (int64_t i = 0; i < rt_length(table->entries); i++) {
        Entry *entry = &entries[i];

        entry->begin = i ? entries[i - 1].end : 0;
        entry->end = entry->begin + entry->elements->length * entry->elements->stride;
        json_t *offsets = json_pack("[II]", (json_int_t)entry->begin, (json_int_t)entry->end);
        if (json_object_set_new(entry->fields, "data_offsets", offsets) != 0)
            rt_file_fail(file, "out of memory");
    }
}

void rt_safetensors_write(Safetensors *table, Output *output)
{
    const File *file = &output->file;

    if (!table->header)
        table->header = json_object();
    if (table->metadata && json_object_set(table->header, METADATA_KEY, table->metadata) != 0)
        rt_file_fail(file, "out of memory");
    lay_out(table, file);

    int64_t used = (int64_t)json_dumpb(table->header, NULL, 0, JSON_COMPACT);
    int64_t length = (used + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (used == 0 || length > MOST_HEADER_BYTES)
        rt_file_fail(file, "it has more keys than a safetensors header can hold");

    char *text = memset(rt_scratch(file->site, length), ' ', length);
    json_dumpb(table->header, text, used, JSON_COMPACT);
    rt_output_write(output, &length, LENGTH_BYTES);
    rt_output_write(output, text, length);
    for (int64_t i = 0; i < rt_length(table->entries); i++) {
        const Entry *entry = &entries_of(table)[i];

        rt_output_write(output, entry->elements->data, entry->end - entry->begin);
    }
}
