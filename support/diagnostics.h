/* Errors, warnings, remarks and notes in clang's form, with the source line and a caret. */
#pragma once

#include "support/location.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct Diagnostics Diagnostics;

/* Errors after this many are counted, but not shown. */
enum { MAX_SHOWN_ERRORS = 20 };

typedef struct {
    bool no_warnings;        /* -w */
    bool warnings_as_errors; /* -Werror */
    bool colour;
    bool verify; /* -verify-diagnostics: keep them all for diag_verify, and show none */
} DiagOptions;

/* Diagnostics are held back until diag_flush writes them to `out`. */
Diagnostics *diag_new(FILE *out, DiagOptions options);
void diag_flush(Diagnostics *diags);
void diag_free(Diagnostics *diags);

/* Keeps a copy of a file's text, so that its lines can be shown. Columns count bytes, after any byte-order mark. */
void diag_add_source(Diagnostics *diags, const char *file, const char *text, size_t length);

/* A note belongs to the diagnostic before it. A diagnostic that repeats an earlier one is dropped, with its notes. */
void diag_error(Diagnostics *diags, Loc loc, const char *format, ...) __attribute__((format(printf, 3, 4)));
void diag_warning(Diagnostics *diags, Loc loc, const char *format, ...) __attribute__((format(printf, 3, 4)));
void diag_remark(Diagnostics *diags, Loc loc, const char *format, ...) __attribute__((format(printf, 3, 4)));
void diag_note(Diagnostics *diags, Loc loc, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Offers `replacement` for the `length` bytes at `loc`, under the diagnostic before it. */
void diag_fix(Diagnostics *diags, Loc loc, int length, const char *replacement);

/* Dropped repeats count too, so a step has failed exactly if it has raised this number. */
int diag_error_count(const Diagnostics *diags);

/* Matches the diagnostics against the `// expected-error {{text}}` comments of every source, and writes an error for
 * each that is unexpected or missing. Returns whether there was none. */
bool diag_verify(Diagnostics *diags);
