/* Errors, warnings, remarks and notes in clang's form, with the source line and a caret. */
#pragma once

#include "support/location.h"

typedef struct Diagnostics Diagnostics;

/* A note belongs to the diagnostic before it. A diagnostic that repeats an earlier one is dropped, with its notes. */
void diag_error(Diagnostics *diags, Loc loc, const char *format, ...) __attribute__((format(printf, 3, 4)));
void diag_warning(Diagnostics *diags, Loc loc, const char *format, ...) __attribute__((format(printf, 3, 4)));
void diag_remark(Diagnostics *diags, Loc loc, const char *format, ...) __attribute__((format(printf, 3, 4)));
void diag_note(Diagnostics *diags, Loc loc, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Offers `replacement` for the `length` bytes at `loc`, under the diagnostic before it. */
void diag_fix(Diagnostics *diags, Loc loc, int length, const char *replacement);

int diag_error_count(const Diagnostics *diags);
