/* Collects diagnostics and source texts, and decides which diagnostics are worth showing. */
#include "support/diagnostics_state.h"
#include "support/utf8.h"

#include <string.h>

Diagnostics *diag_new(FILE *out, DiagOptions options)
{
    Arena arena = {0};
    Diagnostics *diags = arena_new(&arena, Diagnostics);
    *diags = (Diagnostics){.arena = arena, .out = out, .options = options};
    diags->source_of_file.arena = &diags->arena;
    diags->seen.arena = &diags->arena;
    return diags;
}

void diag_free(Diagnostics *diags)
{
    Arena arena = diags->arena;
    arena_free(&arena);
}

void diag_flush(Diagnostics *diags)
{
    if (diags->options.verify)
        return;
    for (int i = 0; i < diags->held.count; i++)
        diag_show(diags, &diags->held.at[i]);
    diags->held.count = 0;
    fflush(diags->out);
}

/* ---- Sources ---- */

void diag_add_source(Diagnostics *diags, const char *file, const char *text, size_t length)
{
    if (map_get_string(&diags->source_of_file, file))
        return;
    const char *copy = arena_strndup(&diags->arena, text, length);
    SourceText *source = arena_new(&diags->arena, SourceText);
    source->file = arena_printf(&diags->arena, "%s", file);
    source->text = copy + utf8_mark_length(copy, length);
    source->end = copy + length;
    source->last_start = source->text;
    source->last_line = source->line_count = 1;
    for (const char *at = source->text; at < source->end; at++)
        source->line_count += *at == '\n';
    vec_push(&diags->arena, &diags->sources, source);
    map_put_string(&diags->source_of_file, file, source);
}

SourceLine diag_line(SourceText *source, int number)
{
    const char *start = source->last_start;
    for (; source->last_line < number; source->last_line++)
        start = (const char *)memchr(start, '\n', (size_t)(source->end - start)) + 1;
    for (; source->last_line > number; source->last_line--) {
        const char *before = memrchr(source->text, '\n', (size_t)(start - 1 - source->text));
        start = before ? before + 1 : source->text;
    }
    source->last_start = start;
    const char *newline = memchr(start, '\n', (size_t)(source->end - start)), *end = newline ? newline : source->end;
    return (SourceLine){start, end > start && end[-1] == '\r' ? end - 1 : end};
}

/* ---- Reporting ---- */

static void hold(Diagnostics *diags, Severity severity, Loc loc, const char *message)
{
    /* The name may belong to something that is freed before the next flush. */
    if (loc.file)
        loc.file = arena_printf(&diags->arena, "%s", loc.file);
    vec_push(&diags->arena, &diags->held, ((Diagnostic){.severity = severity, .loc = loc, .message = message}));
}

static bool is_first_of_its_kind(Diagnostics *diags, Severity severity, Loc loc, const char *message)
{
    const char *key = arena_printf(&diags->arena, "%s:%d:%d:%d:%s", loc.file ? loc.file : "", loc.line, loc.column,
                                   severity, message);
    if (map_get_string(&diags->seen, key))
        return false;
    map_put_string(&diags->seen, key, key);
    return true;
}

__attribute__((format(printf, 4, 0))) static void report(Diagnostics *diags, Severity severity, Loc loc,
                                                         const char *format, va_list args)
{
    diags->is_dropping = true;
    if (severity == SEVERITY_WARNING && diags->options.no_warnings)
        return;
    if (severity == SEVERITY_WARNING && diags->options.warnings_as_errors)
        severity = SEVERITY_ERROR;
    diags->error_count += severity == SEVERITY_ERROR;
    if (diags->kept_error_count > MAX_SHOWN_ERRORS)
        return;

    const char *message = arena_vprintf(&diags->arena, format, args);
    if (!is_first_of_its_kind(diags, severity, loc, message))
        return;
    if (severity == SEVERITY_ERROR && !diags->options.verify && ++diags->kept_error_count > MAX_SHOWN_ERRORS) {
        hold(diags, SEVERITY_ERROR, (Loc){0}, "too many errors; the rest are not shown");
        return;
    }
    diags->is_dropping = false;
    hold(diags, severity, loc, message);
}

void diag_error(Diagnostics *diags, Loc loc, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    report(diags, SEVERITY_ERROR, loc, format, args);
    va_end(args);
}

void diag_warning(Diagnostics *diags, Loc loc, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    report(diags, SEVERITY_WARNING, loc, format, args);
    va_end(args);
}

void diag_remark(Diagnostics *diags, Loc loc, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    report(diags, SEVERITY_REMARK, loc, format, args);
    va_end(args);
}

void diag_note(Diagnostics *diags, Loc loc, const char *format, ...)
{
    if (diags->is_dropping)
        return;
    va_list args;
    va_start(args, format);
    hold(diags, SEVERITY_NOTE, loc, arena_vprintf(&diags->arena, format, args));
    va_end(args);
}

void diag_fix(Diagnostics *diags, Loc loc, int length, const char *replacement)
{
    if (diags->is_dropping || diags->held.count == 0 || !loc.file)
        return;
    loc.file = arena_printf(&diags->arena, "%s", loc.file);
    vec_last(&diags->held).fix = (Fix){loc, length, arena_printf(&diags->arena, "%s", replacement)};
}

int diag_error_count(const Diagnostics *diags)
{
    return diags->error_count;
}
