/* The checker: from TL source to IR. */
#pragma once

#include "ir/interface.h"
#include "support/diagnostics.h"

#include <stddef.h>

typedef struct {
    bool debug;           /* emit a `debug` op wherever a variable is bound or assigned */
    bool checks_nan;      /* see Module */
    bool is_for_gpu;      /* std/ may then choose a parallel algorithm */
    const char *output;   /* unless NULL, a file that is to be written, and so cannot be imported */
    Interface *interface; /* unless NULL, to be filled in, in the module's arena */
} CheckOptions;

/* Parses and checks a program and its imports, which are found relative to `path`. Returns NULL after an error. */
Module *check_program(Diagnostics *diags, const char *path, const char *text, size_t length, CheckOptions options);
