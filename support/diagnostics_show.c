/* Writes one diagnostic: its heading, the source line, a caret, and any fix. */
#include "support/diagnostics_state.h"
#include "support/utf8.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

enum { TAB_STOP = 8 };
enum { CONTEXT_BYTES = 120 }; /* of a long line, this much is shown on each side of the caret */

static const char BOLD[] = "\033[1m", GREEN[] = "\033[1;32m", PLAIN[] = "\033[0m";

static const struct {
    const char *name, *colour;
} severities[SEVERITY_COUNT] = {
    [SEVERITY_ERROR] = {"error", "\033[1;31m"},
    [SEVERITY_WARNING] = {"warning", "\033[1;35m"},
    [SEVERITY_REMARK] = {"remark", "\033[1;34m"},
    [SEVERITY_NOTE] = {"note", "\033[1;36m"},
};

const char *severity_name(Severity severity)
{
    return severities[severity].name;
}

static void set_colour(const Diagnostics *diags, const char *colour)
{
    if (diags->options.colour)
        fputs(colour, diags->out);
}

static int repeat(FILE *out, char c, int count)
{
    for (int i = 0; i < count; i++)
        fputc(c, out);
    return count;
}

/* Control characters could command the terminal, and the marks of direction could reorder the line. */
static bool is_unsafe(uint32_t code)
{
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x202A && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* Writes text from screen column `column` on, spelling out what is not printable. Returns the column after it. */
static int write_text(FILE *out, const char *text, const char *end, int column)
{
    while (text < end) {
        uint32_t code;
        int length = utf8_decode(text, end, &code);
        if (length == 0) {
            column += fprintf(out, "<%02X>", (unsigned char)*text);
            length = 1;
        } else if (code == '\t') {
            column += repeat(out, ' ', TAB_STOP - (column % TAB_STOP));
        } else if (code != '\n' && is_unsafe(code)) {
            column += fprintf(out, "<U+%04X>", code);
        } else {
            int width = wcwidth((wchar_t)code);
            column += width < 0 ? 1 : width;
            fwrite(text, 1, (size_t)length, out);
        }
        text += length;
    }
    return column;
}

static void write_string(FILE *out, const char *text)
{
    write_text(out, text, text + strlen(text), 0);
}

/* The start of the character nearest to `offset` bytes into a line. */
static const char *place_in_line(SourceLine line, ptrdiff_t offset)
{
    if (offset >= line.end - line.start)
        return line.end;
    const char *place = line.start + (offset < 0 ? 0 : offset);
    for (int back = 0; back < 4 && place - back >= line.start; back++) {
        uint32_t code;
        if (utf8_decode(place - back, line.end, &code) > back)
            return place - back;
    }
    return place;
}

/* The places in a line that get a mark under them. */
enum { MARK_CARET, MARK_FIX_START, MARK_FIX_END, MARK_COUNT };

/* Writes the part of a line that lies round the caret, and finds the screen column of each mark. */
static void write_line(FILE *out, SourceLine line, const int offsets[MARK_COUNT], int columns[MARK_COUNT])
{
    const char *first = place_in_line(line, offsets[MARK_CARET] - CONTEXT_BYTES);
    const char *last = place_in_line(line, (ptrdiff_t)offsets[MARK_CARET] + CONTEXT_BYTES);
    int column = first > line.start ? fprintf(out, "...") : 0;

    for (const char *at = first;;) {
        for (int mark = 0; mark < MARK_COUNT; mark++) {
            if (at == first || at - line.start <= offsets[mark])
                columns[mark] = column;
        }
        if (at >= last)
            break;
        uint32_t code;
        int length = utf8_decode(at, last, &code);
        const char *next = at + (length > 0 ? length : 1);
        column = write_text(out, at, next, column);
        at = next;
    }
    fputs(last < line.end ? "...\n" : "\n", out);
}

/* Shows the line of `loc`, with a fix for that same line, or NULL. */
static void show_source(Diagnostics *diags, Loc loc, const Fix *fix)
{
    SourceText *source = map_get_string(&diags->source_of_file, loc.file);
    if (!source || loc.line < 1 || loc.line > source->line_count)
        return;

    int offsets[MARK_COUNT] = {[MARK_CARET] = loc.column - 1};
    if (fix) {
        offsets[MARK_FIX_START] = fix->loc.column - 1;
        offsets[MARK_FIX_END] = fix->loc.column - 1 + fix->length;
    }
    int columns[MARK_COUNT];
    write_line(diags->out, diag_line(source, loc.line), offsets, columns);

    set_colour(diags, GREEN);
    for (int column = 0; column <= columns[MARK_CARET] || column < columns[MARK_FIX_END]; column++) {
        char mark = column >= columns[MARK_FIX_START] && column < columns[MARK_FIX_END] ? '~' : ' ';
        fputc(column == columns[MARK_CARET] ? '^' : mark, diags->out);
    }
    if (fix && *fix->replacement) {
        fputc('\n', diags->out);
        repeat(diags->out, ' ', columns[MARK_FIX_START]);
        write_string(diags->out, fix->replacement);
    }
    set_colour(diags, PLAIN);
    fputc('\n', diags->out);
}

static void show_heading(const Diagnostics *diags, const Diagnostic *diagnostic)
{
    Loc loc = diagnostic->loc;
    set_colour(diags, BOLD);
    write_string(diags->out, loc.file ? loc.file : "tfcc");
    if (loc.line > 0)
        fprintf(diags->out, ":%d:%d", loc.line, loc.column);
    fputs(": ", diags->out);

    set_colour(diags, severities[diagnostic->severity].colour);
    fprintf(diags->out, "%s: ", severity_name(diagnostic->severity));
    set_colour(diags, PLAIN);

    if (diagnostic->severity != SEVERITY_NOTE)
        set_colour(diags, BOLD);
    write_string(diags->out, diagnostic->message);
    set_colour(diags, PLAIN);
    fputc('\n', diags->out);
}

void diag_show(Diagnostics *diags, const Diagnostic *diagnostic)
{
    /* Source text is UTF-8 in any locale, and wcwidth has to be told so. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);

    Loc loc = diagnostic->loc;
    const Fix *fix = diagnostic->fix.replacement ? &diagnostic->fix : NULL;
    bool fixes_this_line = fix && loc.file && fix->loc.line == loc.line && strcmp(fix->loc.file, loc.file) == 0;
    show_heading(diags, diagnostic);
    if (loc.file)
        show_source(diags, loc, fixes_this_line ? fix : NULL);
    if (fix && !fixes_this_line)
        show_source(diags, fix->loc, fix);

    uselocale(previous);
    if (utf8)
        freelocale(utf8);
}
