/* -verify-diagnostics. A comment states what is expected of a line:
 *
 *     // expected-error {{part of the message}}      of its own line
 *     // expected-note@-2 {{...}}                    of the line two above; also @+N
 *     // expected-warning@below {{...}}              of the next line that is not just such a comment; also @above
 *
 * Each expectation is met by one diagnostic. Every error, warning and remark must be expected; a note need not be. */
#include "support/diagnostics_state.h"

#include <stdlib.h>
#include <string.h>

static const char PREFIX[] = "expected-";

typedef struct {
    Severity severity;
    Loc loc; /* of the comment */
    int line;
    const char *text;
    bool is_met;
} Expectation;

typedef struct {
    Diagnostics *diags;
    Vec(Expectation) expectations;
    bool has_failed;
} Verifier;

__attribute__((format(printf, 3, 4))) static void fail(Verifier *verifier, Loc loc, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *message = arena_vprintf(&verifier->diags->arena, format, args);
    va_end(args);
    diag_show(verifier->diags, &(Diagnostic){.severity = SEVERITY_ERROR, .loc = loc, .message = message});
    verifier->has_failed = true;
}

/* Moves past `word` and the blanks before it, if it comes next. */
static bool accept_word(const char **cursor, const char *word)
{
    const char *start = *cursor + strspn(*cursor, " \t");
    if (strncmp(start, word, strlen(word)) != 0)
        return false;
    *cursor = start + strlen(word);
    return true;
}

static int nearest_other_line(SourceText *source, int line, int step)
{
    for (line += step; line >= 1 && line <= source->line_count; line += step) {
        const char *cursor = diag_line(source, line).start;
        if (!accept_word(&cursor, "//") || !accept_word(&cursor, PREFIX))
            break;
    }
    return line;
}

/* Reads any `@...` of a comment on `line`. Returns the line that is meant, or 0 if the text makes no sense. */
static int read_line(const char **cursor, SourceText *source, int line)
{
    if (!accept_word(cursor, "@"))
        return line;
    if (accept_word(cursor, "above"))
        return nearest_other_line(source, line, -1);
    if (accept_word(cursor, "below"))
        return nearest_other_line(source, line, 1);
    if (**cursor != '+' && **cursor != '-')
        return 0;

    char *end;
    long offset = strtol(*cursor, &end, 10);
    *cursor = end;
    return offset > -line && offset <= source->line_count - line ? line + (int)offset : 0;
}

/* Reads what follows PREFIX, unless it names no severity. */
static void read_expectation(Verifier *verifier, SourceText *source, Loc loc, const char **cursor)
{
    Severity severity = SEVERITY_ERROR;
    while (!accept_word(cursor, severity_name(severity))) {
        if (++severity == SEVERITY_COUNT)
            return;
    }

    int line = read_line(cursor, source, loc.line);
    const char *end = accept_word(cursor, "{{") ? strstr(*cursor, "}}") : NULL;
    if (line == 0 || !end) {
        fail(verifier, loc, "expected '{{text}}' here, after '@above', '@below', '@+N', '@-N' or nothing");
        return;
    }
    while (end[2] == '}') /* the text may end in a brace of its own */
        end++;
    Arena *arena = &verifier->diags->arena;
    Expectation expectation = {severity, loc, line, arena_strndup(arena, *cursor, (size_t)(end - *cursor)), false};
    vec_push(arena, &verifier->expectations, expectation);
    *cursor = end;
}

static void read_expectations(Verifier *verifier, SourceText *source)
{
    for (int i = 0; i < source->line_count; i++) {
        SourceLine line = diag_line(source, i + 1);
        const char *text = arena_strndup(&verifier->diags->arena, line.start, (size_t)(line.end - line.start));
        const char *cursor = strstr(text, "//");
        while (cursor && (cursor = strstr(cursor, PREFIX))) {
            Loc loc = {source->file, i + 1, (int)(cursor - text) + 1};
            cursor += strlen(PREFIX);
            read_expectation(verifier, source, loc, &cursor);
        }
    }
}

static bool meets(const Diagnostic *diagnostic, const Expectation *expectation)
{
    return diagnostic->severity == expectation->severity && diagnostic->loc.line == expectation->line &&
           diagnostic->loc.file && strcmp(diagnostic->loc.file, expectation->loc.file) == 0 &&
           strstr(diagnostic->message, expectation->text);
}

static void match(Verifier *verifier, const Diagnostic *diagnostic)
{
    for (int i = 0; i < verifier->expectations.count; i++) {
        Expectation *expectation = &verifier->expectations.at[i];
        if (!expectation->is_met && meets(diagnostic, expectation)) {
            expectation->is_met = true;
            return;
        }
    }
    if (diagnostic->severity != SEVERITY_NOTE)
        fail(verifier, diagnostic->loc, "unexpected %s: %s", severity_name(diagnostic->severity), diagnostic->message);
}

bool diag_verify(Diagnostics *diags)
{
    Verifier verifier = {.diags = diags};
    for (int i = 0; i < diags->sources.count; i++)
        read_expectations(&verifier, diags->sources.at[i]);
    for (int i = 0; i < diags->held.count; i++)
        match(&verifier, &diags->held.at[i]);

    for (int i = 0; i < verifier.expectations.count; i++) {
        const Expectation *expectation = &verifier.expectations.at[i];
        if (!expectation->is_met)
            fail(&verifier, expectation->loc, "expected %s \"%s\" was not produced",
                 severity_name(expectation->severity), expectation->text);
    }
    fflush(diags->out);
    return !verifier.has_failed;
}
