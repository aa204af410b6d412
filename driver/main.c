/* The tfcc command: reads the input, compiles it or each of its parts, and delivers the output. */
#include "driver/compile.h"
#include "driver/fault.h"
#include "driver/output.h"
#include "runtime/machine.h"
#include "runtime/signals.h"
#include "support/file.h"

#include <errno.h>
#include <llvm/Config/llvm-config.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char VERSION[] = "0.1.0";
static const char PART_SEPARATOR[] = "// -----";

typedef struct {
    Arena arena;
    Diagnostics *diags; /* for what concerns the command, and not the program */
    Options options;
    Status status;
} Command;

static void answer(Action question)
{
    if (question == ACTION_HELP) {
        options_print_help(stdout);
    } else if (question == ACTION_VERSION) {
        printf("tfcc %s (LLVM %s)\n", VERSION, LLVM_VERSION_STRING);
    } else {
        for (const Pass *pass = all_passes; pass->name; pass++)
            printf("%-20s %s\n", pass->name, pass->summary);
    }
}

/* ---- Input ---- */

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static Status read_input(Command *command, Input *input)
{
    const Options *options = &command->options;
    bool is_stdin = strcmp(options->input, "-") == 0;
    if (options->output && is_same_file(is_stdin ? "/dev/stdin" : options->input, options->output)) {
        diag_error(command->diags, (Loc){0}, "the output '%s' would replace the input", options->output);
        return STATUS_USAGE;
    }

    input->name = is_stdin ? "<stdin>" : options->input;
    input->text = is_stdin ? file_read_stream(&command->arena, stdin, &input->length)
                           : file_read(&command->arena, options->input, &input->length);
    if (input->text)
        return STATUS_OK;
    if (errno == EFBIG) {
        diag_error(command->diags, (Loc){input->name, 1, 1}, "a source file may have at most %d MiB",
                   MAX_SOURCE_BYTES >> 20);
        return STATUS_ERROR;
    }
    diag_error(command->diags, (Loc){0}, "cannot read '%s': %s", input->name, strerror(errno));
    return STATUS_USAGE;
}

static bool is_separator(const char *line, const char *end)
{
    while (end > line && (end[-1] == '\n' || end[-1] == '\r' || end[-1] == ' '))
        end--;
    return (size_t)(end - line) == strlen(PART_SEPARATOR) && memcmp(line, PART_SEPARATOR, (size_t)(end - line)) == 0;
}

/* Empty lines stand for the parts before this one, so that its lines keep their numbers. */
static Status compile_part(const Options *options, Input part, size_t lines_before, FILE *out)
{
    Arena arena = {0};
    char *text = memset(arena_alloc(&arena, lines_before + part.length + 1), '\n', lines_before);
    memcpy(text + lines_before, part.text, part.length);
    Status status = compile(options, (Input){part.name, text, lines_before + part.length}, out);
    arena_free(&arena);
    return status;
}

static Status compile_parts(const Options *options, Input input, FILE *out)
{
    const char *part = input.text, *end = input.text + input.length;
    size_t lines = 0, lines_before_part = 0;
    Status worst = STATUS_OK;

    for (const char *line = part;;) {
        const char *newline = memchr(line, '\n', (size_t)(end - line)), *next = newline ? newline + 1 : end;
        lines++;
        if (line == end || is_separator(line, next)) {
            Input text = {input.name, part, (size_t)(line - part)};
            Status status = compile_part(options, text, lines_before_part, out);
            worst = status > worst ? status : worst;
            if (line == end)
                return worst;
            if (options->action != ACTION_CHECK)
                fprintf(out, "%s\n", PART_SEPARATOR);
            part = next;
            lines_before_part = lines;
        }
        line = next;
    }
}

/* ---- Output ---- */

static Status compile_input(const Options *options, Input input, FILE *out)
{
    return options->split_input_file ? compile_parts(options, input, out) : compile(options, input, out);
}

/* The output is gathered in memory, so that a failure leaves no part of it behind. */
static Status compile_to_file(Command *command, Input input)
{
    const Options *options = &command->options;
    char *bytes = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&bytes, &length);
    Status status = out ? compile_input(options, input, out) : STATUS_ERROR;

    if (!out || (ferror(out) | fclose(out)) != 0) {
        diag_error(command->diags, (Loc){0}, "out of memory");
        status = STATUS_ERROR;
    }
    bool is_executable = options->action == ACTION_EXECUTABLE || options->action == ACTION_SHARED;
    OutputFile file = {options->output, bytes, length, is_executable};
    bool is_made = status == STATUS_OK && (length > 0 || !options->verify_diagnostics); /* errors may be expected */
    if (is_made && !output_write(&command->arena, command->diags, file))
        status = STATUS_ERROR;
    free(bytes);
    return status;
}

static Status flush_standard_output(const Command *command)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return STATUS_OK;
    /* A reader that has gone, such as `head`, wants no more. */
    if (errno != EPIPE)
        diag_error(command->diags, (Loc){0}, "cannot write to standard output: %s", strerror(errno));
    return STATUS_ERROR;
}

/* ---- The command ---- */

static Status obey(Command *command)
{
    const Options *options = &command->options;
    if (!action_needs_input(options->action)) {
        answer(options->action);
        return flush_standard_output(command);
    }

    Input input;
    Status status = read_input(command, &input);
    if (status == STATUS_OK)
        status = options->output ? compile_to_file(command, input) : compile_input(options, input, stdout);
    return status == STATUS_OK ? flush_standard_output(command) : status;
}

static void *compiler_thread(void *context)
{
    Command *command = context;
    fault_guard_stack(&command->arena);
    command->status = obey(command);
    return NULL;
}

int main(int argc, char **argv)
{
    rt_signals_take_over();
    setvbuf(stderr, NULL, _IOLBF, 0);

    Command command = {.diags = open_diagnostics((DiagOptions){0}), .status = STATUS_USAGE};
    fault_install(argv);
    if (options_parse(&command.options, &command.arena, command.diags, argc, argv))
        rt_call_on_deep_stack(compiler_thread, &command); /* the compiler recurses over syntax and regions */
    diag_flush(command.diags);
    diag_free(command.diags);
    return (int)command.status;
}
