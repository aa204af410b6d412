/* Describes a library to other languages. A header names its parameters in comments alone, where no keyword or macro
 * of the includer can meet them. */
#include "driver/bindings.h"

#include "support/utf8.h"

#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>
#include <string.h>

/* ---- Names ---- */

/* Outside ASCII, compilers disagree on what a name may hold, so a character becomes `u` and its code. */
static const char *c_spelling(Arena *arena, const char *text)
{
    enum { MOST_GROWTH = 3 }; /* of two bytes into `u03b8` */
    const char *end = text + strlen(text);
    char *spelling = arena_alloc(arena, MOST_GROWTH * (size_t)(end - text) + 1), *next = spelling;
    while (text < end) {
        uint32_t code;
        int length = utf8_decode(text, end, &code);
        if (length > 1)
            next += sprintf(next, "u%04" PRIx32, code);
        else
            *next++ = length && isalnum((unsigned char)*text) ? *text : (char)'_';
        text += length ? length : 1;
    }
    return spelling;
}

/* Keywords with an underscore, what the runtime calls in libc, what the common standard headers declare, and the forms
 * of their types and macros. */
static bool is_reserved(Arena *arena, const char *name)
{
    static const char names[] = " and_eq co_await co_return co_yield const_cast contract_assert dynamic_cast not_eq "
                                "or_eq reinterpret_cast static_assert static_cast thread_local typeof_unqual xor_eq "
                                "clock_gettime get_nprocs open_memstream posix_memalign sched_getaffinity sched_yield "
                                "aligned_alloc at_quick_exit quick_exit timespec_get jmp_buf va_arg va_copy va_end "
                                "va_list va_start ";
    size_t length = strlen(name);
    return strstr(names, arena_printf(arena, " %s ", name)) || strcmp(name + length - 2, "_t") == 0 ||
           (!strpbrk(name, "abcdefghijklmnopqrstuvwxyz") && name[length - 1] != '_');
}

static const char *claim_symbol(Arena *arena, Map *taken, const char *prefix, const char *name)
{
    const char *symbol = arena_printf(arena, "%s_%s", prefix, c_spelling(arena, name));
    while (map_get_string(taken, symbol) || is_reserved(arena, symbol))
        symbol = arena_printf(arena, "%s_", symbol);
    map_put_string(taken, symbol, symbol);
    return symbol;
}

/* The runtime and the libraries that it calls have these first words: `csv_free` would take the place of libcsv's. */
static bool starts_like_runtime(Arena *arena, const char *stem)
{
    static const char first_words[] = " csv dtype json png pthread rt scalar ";
    return strstr(first_words, arena_printf(arena, " %.*s ", (int)strcspn(stem, "_"), stem));
}

void name_symbols(Arena *arena, Interface *interface, const char *file_stem)
{
    const char *stem = c_spelling(arena, file_stem);
    bool is_usable = isalpha((unsigned char)*stem) && !starts_like_runtime(arena, stem);
    interface->prefix = is_usable ? stem : arena_printf(arena, "lib%s", stem);

    Map taken = {.arena = arena};
    interface->last_error = claim_symbol(arena, &taken, interface->prefix, "last_error");
    interface->free = claim_symbol(arena, &taken, interface->prefix, "free");
    for (int i = 0; i < interface->exports.count; i++)
        interface->exports.at[i]->symbol =
            claim_symbol(arena, &taken, interface->prefix, interface->exports.at[i]->name);
}

/* ---- The header ---- */

static const char *size_text(Arena *arena, const Size *size, bool is_operand)
{
    if (size->kind == SIZE_CONSTANT)
        return arena_printf(arena, "%" PRId64, size->number);
    if (size->kind == SIZE_ARGUMENT)
        return size->source->name;
    const char *left = size_text(arena, size->left, true), *right = size_text(arena, size->right, true);
    return arena_printf(arena, is_operand ? "(%s %c %s)" : "%s %c %s", left, size->oper, right);
}

static const char *tl_type(Arena *arena, const CArgument *argument)
{
    if (argument->type->kind == TYPE_STRING)
        return "str";
    const char *text = dtype_name(argument->type->dtype);
    for (int axis = 0; axis < argument->type->rank; axis++)
        text = arena_printf(arena, "%s%s%s", text, axis ? ", " : "[", size_text(arena, argument->sizes[axis], false));
    return argument->type->rank ? arena_printf(arena, "%s]", text) : text;
}

static const char *c_type(Arena *arena, const CArgument *argument)
{
    static const char *const elements[DT_COUNT] = {
        [DT_BOOL] = "bool",    [DT_U8] = "uint8_t",    [DT_I32] = "int32_t", [DT_I64] = "int64_t",
        [DT_F16] = "uint16_t", [DT_BF16] = "uint16_t", [DT_F32] = "float",   [DT_F64] = "double",
    };
    const char *element = argument->type->kind == TYPE_STRING ? "char" : elements[argument->type->dtype];
    if (argument->passing == PASS_IN)
        return type_is_scalar(argument->type) ? element : arena_printf(arena, "const %s *", element);
    return arena_printf(arena, "%s %s", element, argument->passing == PASS_ALLOCATED ? "**" : "*");
}

static void print_declaration(FILE *out, Arena *arena, const Interface *interface, const Export *export)
{
    static const char *const passings[] = {
        [PASS_IN] = "", [PASS_INOUT] = "inout ", [PASS_OUT] = "out ", [PASS_ALLOCATED] = "out "};
    int count = export->arguments.count;
    fprintf(out, "\nint %s(%s\n", export->symbol, count ? "" : "void);");
    for (int i = 0; i < count; i++) {
        const CArgument *argument = export->arguments.at[i];
        const char *type = arena_printf(arena, "%s%s", c_type(arena, argument), i + 1 < count ? "," : ");");
        fprintf(out, "    %-18s /* %s%s: %s", type, passings[argument->passing], argument->name,
                tl_type(arena, argument));
        if (argument->passing == PASS_ALLOCATED)
            fprintf(out, ", for %s", interface->free);
        fputs(" */\n", out);
    }
}

void print_header(FILE *out, Arena *arena, const Interface *interface)
{
    fprintf(out,
            "/* Made by tfcc. Each function returns 0, or else 1 and leaves its out and inout arguments as they were.\n"
            " * Tensors are contiguous and row-major, f16 and bf16 pass as their bits, and text is UTF-8.\n"
            " * Any number of threads may call at once. */\n"
            "#ifndef TFCC_%1$s_H\n#define TFCC_%1$s_H\n\n"
            "#include <stdbool.h>\n#include <stdint.h>\n\n"
            "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n"
            "/* Why this thread's latest call failed, or \"\". The text lasts until its next call. */\n"
            "const char *%2$s(void);\n\n"
            "/* Releases a result that the library has allocated. NULL is ignored. */\n"
            "void %3$s(void *);\n",
            interface->prefix, interface->last_error, interface->free);
    for (int i = 0; i < interface->exports.count; i++)
        print_declaration(out, arena, interface, interface->exports.at[i]);
    fputs("\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n", out);
}

/* ---- JSON ---- */

static json_t *size_json(const Size *size)
{
    if (size->kind == SIZE_CONSTANT)
        return json_integer(size->number);
    if (size->kind == SIZE_ARGUMENT)
        return json_pack("{s:i}", "argument", size->source->position);
    return json_pack("{s:s#, s:o, s:o}", "operator", &size->oper, 1, "left", size_json(size->left), "right",
                     size_json(size->right));
}

static json_t *argument_json(const CArgument *argument)
{
    static const char *const passings[] = {
        [PASS_IN] = "in", [PASS_INOUT] = "inout", [PASS_OUT] = "out", [PASS_ALLOCATED] = "allocated"};
    bool is_string = argument->type->kind == TYPE_STRING;
    json_t *shape = json_array();
    for (int axis = 0; !is_string && axis < argument->type->rank; axis++)
        json_array_append_new(shape, size_json(argument->sizes[axis]));
    return json_pack("{s:s, s:s, s:s, s:o}", "name", argument->name, "passing", passings[argument->passing], "type",
                     is_string ? "str" : dtype_name(argument->type->dtype), "shape", shape);
}

static json_t *part_json(const Part *part)
{
    if (part->leaf)
        return json_pack("{s:s*, s:i}", "name", part->name, "argument", part->leaf->position);
    json_t *parts = json_array();
    for (int i = 0; i < part->parts.count; i++)
        json_array_append_new(parts, part_json(part->parts.at[i]));
    return json_pack("{s:s*, s:s*, s:o}", "name", part->name, "struct", part->structure, "parts", parts);
}

/* NULL if a file's name is not UTF-8. */
static json_t *export_json(const Export *export)
{
    json_t *arguments = json_array(), *parameters = json_array();
    for (int i = 0; i < export->arguments.count; i++)
        json_array_append_new(arguments, argument_json(export->arguments.at[i]));
    for (int i = 0; i < export->parameters.parts.count; i++)
        json_array_append_new(parameters, part_json(export->parameters.parts.at[i]));
    return json_pack("{s:s, s:s, s:s, s:i, s:i, s:o, s:o, s:o}", "name", export->name, "symbol", export->symbol, "file",
                     export->loc.file, "line", export->loc.line, "column", export->loc.column, "arguments", arguments,
                     "parameters", parameters, "result", part_json(export->result));
}

void print_interface(FILE *out, Diagnostics *diags, const Interface *interface)
{
    json_t *sources = json_array(), *exports = json_array();
    for (int i = 0; i < interface->sources.count; i++)
        if (json_array_append_new(sources, json_string(interface->sources.at[i])) != 0)
            diag_error(diags, (Loc){0}, "JSON cannot hold the name '%s', which is not UTF-8", interface->sources.at[i]);
    for (int i = 0; i < interface->exports.count; i++)
        json_array_append_new(exports, export_json(interface->exports.at[i]));

    json_t *whole = json_pack("{s:i, s:o, s:s, s:s, s:o}", "version", 1, "sources", sources, "last_error",
                              interface->last_error, "free", interface->free, "exports", exports);
    if (diag_error_count(diags) == 0 && json_dumpf(whole, out, JSON_INDENT(2)) == 0)
        fputc('\n', out);
    json_decref(whole);
}
