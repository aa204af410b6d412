/* CSV and TSV: a matrix of numbers, under any titles and headers. libcsv finds the cells. */
#include "runtime/files/formats.h"

#include "runtime/number.h"

#include <csv.h>
#include <stdio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { MOST_QUOTED_BYTES = 80, CELL_GROWTH_BYTES = 64 << 10 };

/* The first cell of a row that gives no element. It is only an error once the row proves to be data. */
typedef struct {
    int64_t column; /* or 0 */
    NumberStatus status;
    bool has_separator; /* one that the last row would have chosen, had it had any */
    char text[MOST_QUOTED_BYTES + sizeof "..."];
} Flaw;

typedef struct {
    int64_t cells, width; /* so far, and up to the last that is not empty */
    bool has_number;
    Flaw flaw;
} Row;

typedef struct {
    const File *file;
    struct csv_parser parser;
    DType dtype;
    bool decimal_comma;

    RtObject *elements;
    int64_t rows, columns, first_data_line;

    int64_t line; /* counts rows from 1, the skipped ones too */
    Row row;
    Flaw title; /* of the last row that was skipped for its text */
    bool after_return;
} Table;

static void table_free(void *context)
{
    Table *table = context;

    csv_free(&table->parser);
    rt_release(table->elements);
}

static char find_separator(const char *text, int64_t length)
{
    int64_t last = length; /* becomes the end of the last cell that is not empty */

    while (last > 0 && strchr(" \t,;\"\r\n", text[last - 1]))
        last--;

    int64_t begin = last, end = last;
    while (begin > 0 && text[begin - 1] != '\n' && text[begin - 1] != '\r')
        begin--;
    while (end < length && text[end] != '\n' && text[end] != '\r')
        end++;
    if (memchr(text + begin, ';', end - begin))
        return ';';
    return memchr(text + begin, '\t', end - begin) ? '\t' : ',';
}

/* Keeps a cell's text fit for a one-line message. */
static void quote_cell(Flaw *flaw, const char *text, int64_t length)
{
    int kept = length < MOST_QUOTED_BYTES ? (int)length : MOST_QUOTED_BYTES;

    while (kept > 0 && kept < length && (text[kept] & 0xc0) == 0x80)
        kept--;
    for (int i = 0; i < kept; i++)
        flaw->text[i] = (char)((unsigned char)text[i] < ' ' ? '?' : text[i]);
    snprintf(flaw->text + kept, sizeof flaw->text - kept, "%s", kept < length ? "..." : "");
}

/* Whether a line of a cell is numbers with separators between them, as no title is. Such a cell has thousands marks or
 * another separator than the last row's, or a stray quote has made it swallow rows. To skip it would lose data. */
static bool hides_numbers(const char *text, int64_t length)
{
    int numbers = 0, others = 0;

    for (int64_t begin = 0, end = 0; end <= length; end++) {
        Scalar value;

        if (end < length && !strchr(",;\t\r\n", text[end]))
            continue;
        bool is_number = rt_number_parse(text + begin, end - begin, false, DT_F64, &value) == NUMBER_OK;
        numbers += is_number;
        others += !is_number && end > begin;
        if (end == length || text[end] == '\r' || text[end] == '\n') {
            if (numbers > 1 && others == 0)
                return true;
            numbers = others = 0;
        }
        begin = end + 1;
    }
    return false;
}

static void end_cell(void *bytes, size_t size, void *context)
{
    Table *table = context;
    Row *row = &table->row;
    const char *text = bytes;
    int64_t length = (int64_t)size;
    Scalar value;

    row->cells++;
    rt_trim_spaces(&text, &length);
    if (length)
        row->width = row->cells;

    NumberStatus status =
        length ? rt_number_parse(text, length, table->decimal_comma, table->dtype, &value) : NUMBER_INVALID;
    row->has_number |= status != NUMBER_INVALID || hides_numbers(text, length);
    if (status == NUMBER_OK) {
        int64_t count = table->elements->length;

        if (count == table->elements->capacity)
            table->elements =
                rt_list_reserve(table->file->site, table->elements, count + 1, table->elements->stride, false);
        scalar_store(table->dtype, table->elements->data, table->elements->length++, value);
    } else if (!row->flaw.column) {
        row->flaw.column = row->cells;
        row->flaw.status = status;
        row->flaw.has_separator = !table->decimal_comma && (memchr(text, ';', length) || memchr(text, '\t', length));
        quote_cell(&row->flaw, text, length);
    }
}

static void check_row(const Table *table)
{
    const Row *row = &table->row;
    const Flaw *flaw = &row->flaw;
    long long line = table->line, column = flaw->column;

    if (flaw->column && flaw->status == NUMBER_UNFIT)
        rt_file_fail(table->file, "row %lld, column %lld holds '%s', which %s cannot hold", line, column, flaw->text,
                     dtype_name(table->dtype));
    if (flaw->column && flaw->text[0])
        rt_file_fail(table->file, "row %lld, column %lld holds '%s', which is not a number%s", line, column, flaw->text,
                     flaw->status == NUMBER_MISSPELT ? ": its minus or point is not ASCII's"
                     : flaw->has_separator ? "; the last row, which decides the separator, has no semicolon or tab"
                                           : "");
    if (flaw->column && (flaw->column < row->width || flaw->column <= table->columns))
        rt_file_fail(table->file, "row %lld, column %lld is empty", line, column);
    if (row->width == table->columns)
        return;

    bool is_short = row->width < table->columns;
    long long first = table->first_data_line, narrower = is_short ? row->width : table->columns;
    rt_file_fail(table->file, "row %lld, column %lld is missing, though row %lld has %lld columns",
                 is_short ? line : first, narrower + 1, is_short ? first : line,
                 (long long)(is_short ? table->columns : row->width));
}

static void end_row(int terminator, void *context)
{
    Table *table = context;
    const Row *row = &table->row;
    bool ends_crlf = terminator == '\n' && table->after_return && row->cells == 0;

    table->after_return = terminator == '\r';
    if (ends_crlf)
        return;

    if (table->rows == 0 && row->width > 0)
        table->title = row->flaw;
    if (table->rows == 0 && row->has_number) {
        table->columns = row->width;
        table->first_data_line = table->line;
    }
    if (row->width > 0 && table->columns > 0) {
        check_row(table);
        table->rows++;
    }
    table->line++;
    table->row = (Row){0};
}

static void parse_table(Table *table, const char *text, int64_t length)
{
    char separator = find_separator(text, length);
    struct csv_parser *parser = &table->parser;

    table->decimal_comma = separator != ',';
    csv_set_delim(parser, separator);
    csv_set_blk_size(parser, CELL_GROWTH_BYTES);
    if (csv_parse(parser, text, length, end_cell, end_row, table) != (size_t)length)
        rt_file_fail(table->file, "%s", csv_strerror(csv_error(parser)));

    /* A title may hold a stray quote, but one that is still open means that the file is cut short. */
    csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(parser, end_cell, end_row, table) != 0)
        rt_file_fail(table->file, "row %lld, column %lld opens a quote that never closes", (long long)table->line,
                     (long long)table->row.cells + 1);
    if (table->rows == 0 && table->title.column)
        rt_file_fail(table->file, "it holds no numbers: its last row starts with '%s'", table->title.text);
}

/* The table as the rank and sizes that are wanted, where it can be. */
static Array table_shape(const Table *table, const RtValue *wanted)
{
    Array array = {.type = table->dtype, .rank = 2, .sizes = {table->rows, table->columns}};

    if (wanted->rank == 1 && (table->rows <= 1 || table->columns == 1))
        return (Array){.type = table->dtype, .rank = 1, .sizes = {table->elements->length}};
    if (wanted->rank == 2 && table->rows == 0 && wanted->sizes[1] > 0)
        array.sizes[1] = wanted->sizes[1];
    return array;
}

void rt_csv_read(Input *input, RtValue *result)
{
    const char *text = rt_input_contents(input);
    int64_t length = input->size, mark_bytes = strlen(BYTE_ORDER_MARK);
    Table table = {.file = &input->file, .dtype = result->dtype, .line = 1};
    RtCleanup cleanup;

    if (memchr(text, '\0', length))
        rt_file_fail(&input->file, "it is not UTF-8 text: it has zero bytes, as UTF-16 and binary files do");
    if (length >= mark_bytes && memcmp(text, BYTE_ORDER_MARK, mark_bytes) == 0) {
        text += mark_bytes;
        length -= mark_bytes;
    }

    csv_init(&table.parser, CSV_REPALL_NL);
    rt_cleanup_add(&cleanup, table_free, &table);
    table.elements = rt_list_reserve(input->file.site, NULL, 0, dtype_bytes(table.dtype), false);
    parse_table(&table, text, length);

    Array array = table_shape(&table, result);
    rt_array_match(&input->file, &array, result);
    result->object = rt_retain(table.elements);
    rt_cleanup_run(&cleanup);
}

/* A vector is a column, and a bool is 0 or 1. No number needs quotes. */
static void write_table(Output *output, const RtValue *tensor, char separator)
{
    if (tensor->rank > 2)
        rt_file_fail(&output->file, "a table has at most 2 axes, and this tensor has %d", tensor->rank);

    int64_t count = rt_element_count(tensor->rank, tensor->sizes), columns = tensor->rank == 2 ? tensor->sizes[1] : 1;
    for (int64_t i = 0; i < count; i++) {
        char cell[SCALAR_TEXT_BYTES];
        Scalar value = scalar_load(tensor->dtype, tensor->data, i);
        size_t length = strlen(scalar_text(cell, tensor->dtype == DT_BOOL ? DT_U8 : tensor->dtype, value));

        cell[length] = (char)((i + 1) % columns ? separator : '\n');
        rt_output_write(output, cell, (int64_t)length + 1);
    }
    if (count == 0)
        rt_output_write(output, "\n", 1); /* a file of no bytes would count as damaged */
}

void rt_csv_write(Output *output, const RtValue *tensor)
{
    write_table(output, tensor, ',');
}

void rt_tsv_write(Output *output, const RtValue *tensor)
{
    write_table(output, tensor, '\t');
}
