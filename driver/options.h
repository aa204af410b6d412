/* The command line. docs/cli.md describes it for users. */
#pragma once

#include "backend/dxil/dxil.h"
#include "passes/pipeline.h"

typedef enum { STATUS_OK = 0, STATUS_ERROR = 1, STATUS_USAGE = 2, STATUS_FAULT = 70 } Status;

typedef enum {
    ACTION_RUN,
    ACTION_CHECK,
    ACTION_EMIT_AST,
    ACTION_EMIT_HEADER,
    ACTION_EMIT_INTERFACE,
    ACTION_EMIT_IR,
    ACTION_EMIT_DOT,
    /* These generate code. */
    ACTION_EMIT_LLVM,
    ACTION_EMIT_ASSEMBLY,
    ACTION_EMIT_DXIL,
    ACTION_EMIT_PTX,
    /* And these three, as binary files. */
    ACTION_OBJECT,
    ACTION_SHARED,
    ACTION_EXECUTABLE,
    /* These need no input. */
    ACTION_HELP,
    ACTION_VERSION,
    ACTION_LIST_PASSES,
} Action;

typedef Vec(const char *) Strings;
typedef Vec(const Pass *) Passes;

typedef struct {
    Action action;
    const char *input;  /* "-" for standard input */
    const char *stem;   /* its name without folder or extension, or "stdin" */
    const char *output; /* NULL for standard output */
    bool input_is_ir, input_is_llvm;

    bool optimise, debug, allocate_results;
    DeviceKind device;
    const char *cpu, *triple; /* NULL for this machine's */
    Strings libraries, library_folders;

    DxilOptions dxil;  /* but for the bindings, which are each shader's own */
    const char *entry; /* NULL unless -E is given */
    bool emulate_f64;
    const char *shader_folder; /* where -emit-dxil writes; NULL for -Fo, whose one container is the output */

    bool interpret, stats, profile, check_nan, check_derivatives;
    int threads; /* 0 for the default */
    int program_arg_count;
    char **program_args;

    bool no_warnings, warnings_as_errors, remark_transfers;

    bool has_passes; /* -passes was given, though perhaps empty */
    Passes passes, print_after;
    bool dump_intermediates, verify_each, time_passes, verify_diagnostics, split_input_file;
} Options;

/* Returns false after reporting a wrong command line. */
bool options_parse(Options *options, Arena *arena, Diagnostics *diags, int argc, char **argv);
void options_print_help(FILE *out);

bool action_needs_input(Action action);
bool action_needs_exports(Action action);
bool action_makes_code(Action action);
