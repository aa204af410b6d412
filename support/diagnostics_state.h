/* What the files that collect, show and verify diagnostics share. */
#pragma once

#include "support/diagnostics.h"
#include "support/map.h"
#include "support/vec.h"

typedef enum { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_REMARK, SEVERITY_NOTE, SEVERITY_COUNT } Severity;

typedef struct {
    Loc loc;
    int length;
    const char *replacement; /* NULL if there is no fix */
} Fix;

typedef struct {
    Severity severity;
    Loc loc;
    const char *message;
    Fix fix;
} Diagnostic;

/* A line without its line end. */
typedef struct {
    const char *start, *end;
} SourceLine;

typedef struct {
    const char *file;
    const char *text, *end;
    int line_count;
    int last_line; /* that was asked for, from which the next is seldom far */
    const char *last_start;
} SourceText;

struct Diagnostics {
    Arena arena;
    FILE *out;
    DiagOptions options;
    Vec(SourceText *) sources;
    Map source_of_file;
    Vec(Diagnostic) held;
    Map seen;
    bool is_dropping; /* the latest diagnostic was dropped, so its notes and fixes are too */
    int error_count, kept_error_count;
};

const char *severity_name(Severity severity);
SourceLine diag_line(SourceText *source, int number); /* from 1 to its line_count */
void diag_show(Diagnostics *diags, const Diagnostic *diagnostic);
