/* NumPy's .npy: a magic string, a version, the length of a header, and then that header, a Python dictionary such as
 * {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }. The elements follow. */
#include "runtime/files/formats.h"

#include "runtime/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

enum {
    MAGIC_BYTES = sizeof MAGIC - 1,
    LENGTH_OFFSET = MAGIC_BYTES + 2,
    MOST_HEADER_BYTES = 1 << 20,
    ALIGNMENT = 64,
    WORD_BYTES = 32,
};

typedef struct {
    const File *file;
    const char *at;
} Parser;

static _Noreturn void fail_for_header(const Parser *parser)
{
    rt_file_fail(parser->file, "its .npy header is damaged");
}

static bool accept(Parser *parser, const char *token)
{
    while (isspace((unsigned char)*parser->at))
        parser->at++;
    if (strncmp(parser->at, token, strlen(token)) != 0)
        return false;
    parser->at += strlen(token);
    return true;
}

static void expect(Parser *parser, const char *token)
{
    if (!accept(parser, token))
        fail_for_header(parser);
}

/* After an item of a sequence: passes any comma, and returns whether `closer` came next. */
static bool accept_end(Parser *parser, const char *closer)
{
    if (accept(parser, ","))
        return accept(parser, closer);
    expect(parser, closer);
    return true;
}

static void parse_string(Parser *parser, char word[WORD_BYTES])
{
    if (!accept(parser, "\""))
        expect(parser, "'");

    const char *end = strchr(parser->at, parser->at[-1]);
    if (!end)
        fail_for_header(parser);
    snprintf(word, WORD_BYTES, "%.*s", (int)(end - parser->at), parser->at);
    parser->at = end + 1;
}

static void parse_type(Parser *parser, Array *array)
{
    char word[WORD_BYTES];

    if (accept(parser, "["))
        rt_file_fail(parser->file, "it holds a structured array, which TL cannot read");
    parse_string(parser, word);
    array->big_endian = word[0] == '>';

    const char *name = word + strspn(word, "<>|=");
    if (*name == 'O')
        rt_file_fail(parser->file, "it holds Python objects, and not numbers");
    for (array->type = 0; array->type < ST_COUNT; array->type++)
        if (*name && strcmp(name, rt_stored_types[array->type].numpy) == 0)
            return;
    rt_file_fail(parser->file, "it holds NumPy's type '%s'%s, which TL cannot read", word,
                 strcmp(name, "u8") ? "" : " (u64)");
}

static void parse_order(Parser *parser, Array *array)
{
    array->column_major = accept(parser, "True");
    if (!array->column_major)
        expect(parser, "False");
}

static void parse_shape(Parser *parser, Array *array)
{
    expect(parser, "(");
    for (bool ended = accept(parser, ")"); !ended; ended = accept_end(parser, ")")) {
        char *end;
        int64_t size = strtoll(parser->at, &end, 10);

        if (end == parser->at || size == INT64_MAX)
            fail_for_header(parser);
        rt_array_add_axis(parser->file, array, size);
        parser->at = end;
        accept(parser, "L"); /* Python 2 wrote this */
    }
}

static void parse_header(Parser *parser, Array *array)
{
    static const struct {
        const char *key;
        void (*parse)(Parser *parser, Array *array);
    } fields[] = {{"descr", parse_type}, {"fortran_order", parse_order}, {"shape", parse_shape}};
    enum { FIELD_COUNT = sizeof fields / sizeof *fields };
    bool seen[FIELD_COUNT] = {false};

    expect(parser, "{");
    for (int count = 1; count <= FIELD_COUNT; count++) {
        char key[WORD_BYTES];
        int field = 0;

        parse_string(parser, key);
        while (field < FIELD_COUNT && strcmp(key, fields[field].key) != 0)
            field++;
        if (field == FIELD_COUNT || seen[field])
            fail_for_header(parser);
        seen[field] = true;
        expect(parser, ":");
        fields[field].parse(parser, array);
        if (accept_end(parser, "}") != (count == FIELD_COUNT))
            fail_for_header(parser);
    }
}

/* Returns the major version. */
static int read_magic(const Input *input)
{
    unsigned char start[LENGTH_OFFSET];

    rt_input_require(input, 0, sizeof start, "a .npy header");
    rt_input_read(input, 0, sizeof start, start);
    if (memcmp(start, "PK", 2) == 0)
        rt_file_fail(&input->file, "it is a zip archive, as numpy.savez writes, and not a .npy file");
    if (memcmp(start, MAGIC, MAGIC_BYTES) != 0)
        rt_file_fail(&input->file, "it is not a .npy file");
    if (start[MAGIC_BYTES] < 1 || start[MAGIC_BYTES] > 3)
        rt_file_fail(&input->file, "it has the unknown .npy version %d", start[MAGIC_BYTES]);
    return start[MAGIC_BYTES];
}

void rt_npy_read(Input *input, RtValue *result)
{
    int64_t length_bytes = read_magic(input) == 1 ? 2 : 4, offset = LENGTH_OFFSET + length_bytes, length = 0;
    Parser parser = {&input->file, NULL};

    rt_input_require(input, LENGTH_OFFSET, length_bytes, "its header");
    rt_input_read(input, LENGTH_OFFSET, length_bytes, &length);
    rt_input_require(input, offset, length, "its header");
    if (length > MOST_HEADER_BYTES)
        fail_for_header(&parser);

    char *header = rt_scratch(input->file.site, length + 1);
    Array array = {.offset = offset + length};

    rt_input_read(input, offset, length, header);
    header[length] = '\0';
    parser.at = header;
    parse_header(&parser, &array);
    rt_array_load(input, &array, result);
}

static void write_header(Output *output, DType dtype, int32_t rank, const int64_t *sizes)
{
    char shape[SHAPE_TEXT_BYTES], header[2 * SHAPE_TEXT_BYTES];

    rt_shape_text(shape, rank, sizes);
    int used = snprintf(header, sizeof header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (%.*s%s), }",
                        dtype_bytes(dtype) == 1 ? '|' : '<', rt_stored_types[dtype].numpy, (int)strlen(shape) - 2,
                        shape + 1, rank == 1 ? "," : "");
    uint16_t length;
    int padding = ALIGNMENT - (int)(LENGTH_OFFSET + sizeof length + used) % ALIGNMENT;

    length = used + snprintf(header + used, sizeof header - used, "%*s", padding, "\n");
    rt_output_write(output, MAGIC "\1\0", LENGTH_OFFSET);
    rt_output_write(output, &length, sizeof length);
    rt_output_write(output, header, length);
}

void rt_npy_write(Output *output, const RtValue *tensor)
{
    if (tensor->dtype != DT_BF16) {
        write_header(output, tensor->dtype, tensor->rank, tensor->sizes);
        rt_output_write(output, tensor->data, tensor_bytes(tensor));
        return;
    }

    /* NumPy has no bf16, and f32 holds each exactly. */
    write_header(output, DT_F32, tensor->rank, tensor->sizes);
    for (int64_t i = 0, count = rt_element_count(tensor->rank, tensor->sizes); i < count; i++) {
        float element = (float)scalar_load(DT_BF16, tensor->data, i).f;

        rt_output_write(output, &element, sizeof element);
    }
}
