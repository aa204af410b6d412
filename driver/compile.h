/* Takes one input from its text to whatever the command line asks for. */
#pragma once

#include "driver/options.h"

typedef struct {
    const char *name;
    const char *text;
    size_t length;
} Input;

/* Writes its own diagnostics. What is made goes to `out`, an object file or an executable too. */
Status compile(const Options *options, Input input, FILE *out);

/* Diagnostics for standard error, in colour if that is a terminal which wants it. */
Diagnostics *open_diagnostics(DiagOptions options);
