/* Reads the command line. One table gives each flag its spelling, its effect and its line of -help. */
#include "driver/options.h"

#include "support/spelling.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 1024 };

typedef enum {
    FLAG_HEADING, /* no flag, but the title of those below it */
    FLAG_ACTION,
    FLAG_ON,
    FLAG_OFF,
    FLAG_STRING,
    FLAG_STRINGS,
    FLAG_PASSES,
    FLAG_THREADS,
    FLAG_DEVICE,
    FLAG_SHADER_MODEL,
    FLAG_CONTAINER,
} FlagKind;

typedef struct {
    const char *name;
    const char *value; /* as -help shows it, with what joins it to the name; NULL if the flag takes none */
    FlagKind kind;
    size_t target; /* the offset of the field that it sets, or the Action */
    const char *help;
} Flag;

#define FIELD(name) offsetof(Options, name)

static const Flag flags[] = {
    {"", NULL, FLAG_HEADING, 0, "What to make; without one of these, tfcc runs the program"},
    {"o", " FILE", FLAG_STRING, FIELD(output), "where the output goes; alone, it makes an executable"},
    {"shared", NULL, FLAG_ACTION, ACTION_SHARED, "a C library of the exported functions"},
    {"c", NULL, FLAG_ACTION, ACTION_OBJECT, "the same as an object file"},
    {"emit-header", NULL, FLAG_ACTION, ACTION_EMIT_HEADER, "that library's header, for C and C++"},
    {"emit-interface", NULL, FLAG_ACTION, ACTION_EMIT_INTERFACE, "its description in JSON, for other languages"},
    {"S", NULL, FLAG_ACTION, ACTION_EMIT_ASSEMBLY, "assembly"},
    {"check", NULL, FLAG_ACTION, ACTION_CHECK, "diagnostics only"},
    {"emit-ast", NULL, FLAG_ACTION, ACTION_EMIT_AST, "the syntax tree"},
    {"emit-ir", NULL, FLAG_ACTION, ACTION_EMIT_IR, "the IR as it leaves partitioning, or after -passes"},
    {"emit-llvm", NULL, FLAG_ACTION, ACTION_EMIT_LLVM, "LLVM IR"},
    {"emit-ptx", NULL, FLAG_ACTION, ACTION_EMIT_PTX, "the kernels of -device=cuda"},
    {"emit-dot", NULL, FLAG_ACTION, ACTION_EMIT_DOT, "a Graphviz picture of kernels, devices and transfers"},
    {"list-passes", NULL, FLAG_ACTION, ACTION_LIST_PASSES, "the names of the passes"},
    {"help", NULL, FLAG_ACTION, ACTION_HELP, "this text"},
    {"version", NULL, FLAG_ACTION, ACTION_VERSION, "the versions of tfcc and LLVM"},

    {"", NULL, FLAG_HEADING, 0, "Compiling"},
    {"O", NULL, FLAG_ON, FIELD(optimise), "optimise"},
    {"O0", NULL, FLAG_OFF, FIELD(optimise), "compile as fast as possible (the default)"},
    {"g", NULL, FLAG_ON, FIELD(debug), "DWARF lines and variables, in derivatives too"},
    {"device", "=NAME", FLAG_DEVICE, 0, "where tensor work goes: cpu (the default), dxil or cuda"},
    {"mcpu", "=NAME", FLAG_STRING, FIELD(cpu), "the processor to compile for; default: this machine's"},
    {"target", "=TRIPLE", FLAG_STRING, FIELD(triple), "another architecture, for -c, -S and -emit-llvm"},
    {"allocate-results", NULL, FLAG_ON, FIELD(allocate_results), "a library allocates every tensor that it returns"},
    {"l", " NAME", FLAG_STRINGS, FIELD(libraries), "a library for extern functions"},
    {"L", " DIR", FLAG_STRINGS, FIELD(library_folders), "a folder in which to look for libraries"},

    {"", NULL, FLAG_HEADING, 0, "Compute shaders"},
    {"emit-dxil", NULL, FLAG_ACTION, ACTION_EMIT_DXIL, "DXIL containers, in the folder that -o names"},
    {"Fo", " FILE", FLAG_CONTAINER, ACTION_EMIT_DXIL, "one DXIL container"},
    {"T", " cs_6_N", FLAG_SHADER_MODEL, 0,
     "the shader model, from cs_6_0 to cs_6_6; default: cs_6_2, or to run, the least that serves"},
    {"E", " NAME", FLAG_STRING, FIELD(entry), "only this exported function; for .ll input, the entry point"},
    {"enable-16bit-types", NULL, FLAG_ON, FIELD(dxil.native_16bit), "native 16-bit types; needs cs_6_2"},
    {"emulate-f64", NULL, FLAG_ON, FIELD(emulate_f64), "compute f64 with integers, for a device without doubles"},
    {"Vd", NULL, FLAG_OFF, FIELD(dxil.validate), "skip the validator, and leave the container unsigned"},
    {"legalize", NULL, FLAG_ON, FIELD(dxil.legalise), "rewrite what DXIL lacks in .ll input"},

    {"", NULL, FLAG_HEADING, 0, "Running"},
    {"threads", "=N", FLAG_THREADS, 0, "worker threads; default: TFCC_THREADS, or the cores that may be used"},
    {"interpret", NULL, FLAG_ON, FIELD(interpret), "run on the IR interpreter, with no LLVM"},
    {"stats", NULL, FLAG_ON, FIELD(stats), "after the run, count kernels, launches, memory and transfers"},
    {"profile", NULL, FLAG_ON, FIELD(profile), "after the run, time and speed by kernel and source line"},
    {"check-nan", NULL, FLAG_ON, FIELD(check_nan), "stop at the first operation that makes a NaN"},
    {"check-derivatives", NULL, FLAG_ON, FIELD(check_derivatives), "hold each @derivative against finite differences"},

    {"", NULL, FLAG_HEADING, 0, "Diagnostics"},
    {"Werror", NULL, FLAG_ON, FIELD(warnings_as_errors), "warnings are errors"},
    {"w", NULL, FLAG_ON, FIELD(no_warnings), "no warnings"},
    {"Rtransfers", NULL, FLAG_ON, FIELD(remark_transfers), "a remark at each copy between host and device"},

    {"", NULL, FLAG_HEADING, 0, "Working on the compiler"},
    {"passes", "=A,B", FLAG_PASSES, FIELD(passes), "run just these passes; empty for none"},
    {"print-after", "=PASS", FLAG_PASSES, FIELD(print_after), "the IR on standard error after a pass"},
    {"dump-intermediates", NULL, FLAG_ON, FIELD(dump_intermediates), "the same after each pass"},
    {"verify-each", NULL, FLAG_ON, FIELD(verify_each), "run the verifier after each pass"},
    {"time-passes", NULL, FLAG_ON, FIELD(time_passes), "the time that each step takes"},
    {"verify-diagnostics", NULL, FLAG_ON, FIELD(verify_diagnostics), "match against // expected-error {{text}}"},
    {"split-input-file", NULL, FLAG_ON, FIELD(split_input_file), "parts between // ----- lines are separate inputs"},
    {0},
};

static const char *const device_names[] = {[DEVICE_CPU] = "cpu", [DEVICE_DXIL] = "dxil", [DEVICE_CUDA] = "cuda"};

void options_print_help(FILE *out)
{
    fputs("usage: tfcc FILE [FLAGS] [-- ARGUMENTS]\n\n"
          "FILE is TL source (.tl), the IR's text (.tir), a shader in LLVM IR (.ll), or - for TL on standard input.\n"
          "Flags take one dash or two. The program gets ARGUMENTS from args().\n",
          out);
    for (const Flag *flag = flags; flag->name; flag++) {
        if (flag->kind == FLAG_HEADING) {
            fprintf(out, "\n%s:\n", flag->help);
        } else {
            int padding = 20 - (int)strlen(flag->name);
            fprintf(out, "  -%s%-*s%s\n", flag->name, padding, flag->value ? flag->value : "", flag->help);
        }
    }
}

bool action_needs_input(Action action)
{
    return action < ACTION_HELP;
}

bool action_needs_exports(Action action)
{
    return action == ACTION_SHARED || action == ACTION_EMIT_HEADER || action == ACTION_EMIT_INTERFACE;
}

bool action_makes_code(Action action)
{
    return action == ACTION_RUN || action >= ACTION_EMIT_LLVM;
}

/* ---- One flag ---- */

typedef struct {
    Options *options;
    Arena *arena;
    Diagnostics *diags;
    char **next, **end;    /* the words that are left */
    const Flag *action;    /* the flag that chose it, if any did */
    const char *container; /* the file that -Fo names */
} Reader;

#define refuse(reader, ...) diag_error((reader)->diags, (Loc){0}, __VA_ARGS__)

static const char *suggestion(const Reader *reader, const Spelling *spelling, const char *dash, const char *list_flag)
{
    if (spelling->best)
        return arena_printf(reader->arena, "did you mean '%s%s'?", dash, spelling->best);
    return arena_printf(reader->arena, "%s lists them", list_flag);
}

static void read_passes(Reader *reader, Passes *passes, const char *list)
{
    char *names = arena_printf(reader->arena, "%s", list), *rest;
    for (const char *name = strtok_r(names, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
        const Pass *pass = pass_find(name);
        if (pass) {
            vec_push(reader->arena, passes, pass);
            continue;
        }
        Spelling spelling = {.written = name};
        for (pass = all_passes; pass->name; pass++)
            spelling_offer(&spelling, pass->name);
        refuse(reader, "unknown pass '%s'; %s", name, suggestion(reader, &spelling, "", "-list-passes"));
    }
}

static void read_threads(Reader *reader, const char *text)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count < 1 || count > MAX_THREADS)
        refuse(reader, "-threads takes a number from 1 to %d, not '%s'", MAX_THREADS, text);
    else
        reader->options->threads = (int)count;
}

static void read_device(Reader *reader, const char *name)
{
    for (DeviceKind device = DEVICE_CPU; device < sizeof device_names / sizeof *device_names; device++) {
        if (strcmp(name, device_names[device]) == 0) {
            reader->options->device = device;
            return;
        }
    }
    refuse(reader, "unknown device '%s'; the devices are cpu, dxil and cuda", name);
}

static void read_shader_model(Reader *reader, const char *name)
{
    for (int model = 0; model <= DXIL_LAST_MODEL; model++) {
        if (strcmp(name, arena_printf(reader->arena, "cs_6_%d", model)) == 0) {
            reader->options->dxil.model = model;
            return;
        }
    }
    refuse(reader, "-T takes a shader model from cs_6_0 to cs_6_%d, not '%s'", DXIL_LAST_MODEL, name);
}

static void choose_action(Reader *reader, const Flag *flag)
{
    /* A question about tfcc itself is answered whatever else was asked. */
    if (!action_needs_input(reader->options->action))
        return;
    if (reader->action && reader->action->target != flag->target && action_needs_input((Action)flag->target))
        refuse(reader, "-%s and -%s cannot be used together", reader->action->name, flag->name);
    reader->action = flag;
    reader->options->action = (Action)flag->target;
}

static void apply(Reader *reader, const Flag *flag, const char *value)
{
    void *field = (char *)reader->options + flag->target;
    switch (flag->kind) {
    case FLAG_HEADING: break;
    case FLAG_ACTION: choose_action(reader, flag); break;
    case FLAG_ON:
    case FLAG_OFF: *(bool *)field = flag->kind == FLAG_ON; break;
    case FLAG_STRING: *(const char **)field = value; break;
    case FLAG_STRINGS: vec_push(reader->arena, (Strings *)field, value); break;
    case FLAG_PASSES:
        reader->options->has_passes |= flag->target == FIELD(passes);
        read_passes(reader, field, value);
        break;
    case FLAG_THREADS: read_threads(reader, value); break;
    case FLAG_DEVICE: read_device(reader, value); break;
    case FLAG_SHADER_MODEL: read_shader_model(reader, value); break;
    case FLAG_CONTAINER:
        choose_action(reader, flag);
        reader->container = value;
        break;
    }
}

/* As linkers spell -lm, and dxc -Emain. A longer name that is misspelt, such as -legalise, is not taken for one. */
static bool takes_joined_value(const Flag *flag, const char *closest)
{
    bool is_misspelt = closest && strncasecmp(closest, flag->name, 1) == 0 && strlen(closest) > strlen(flag->name);
    return flag->value && (flag->kind == FLAG_STRINGS || isupper((unsigned char)flag->name[0])) && !is_misspelt;
}

/* Finds the flag that `name`, a word without its dashes, starts with, and any value that is joined to it. */
static const Flag *find_flag(const char *name, const char *closest, const char **value)
{
    const Flag *prefix = NULL;
    for (const Flag *flag = flags; flag->name; flag++) {
        size_t length = strlen(flag->name);
        if (flag->kind == FLAG_HEADING || strncmp(name, flag->name, length) != 0)
            continue;
        if (name[length] == '\0' || name[length] == '=') {
            *value = name[length] ? name + length + 1 : NULL;
            return flag;
        }
        if (takes_joined_value(flag, closest)) {
            prefix = flag;
            *value = name + length;
        }
    }
    return prefix;
}

static void read_flag(Reader *reader, const char *word)
{
    const char *name = word + (word[1] == '-' ? 2 : 1), *value = NULL;
    Spelling spelling = {.written = arena_strndup(reader->arena, name, strcspn(name, "="))};
    for (const Flag *flag = flags; flag->name; flag++) {
        if (flag->kind != FLAG_HEADING)
            spelling_offer(&spelling, flag->name);
    }
    const Flag *flag = find_flag(strcmp(name, "h") == 0 ? "help" : name, spelling.best, &value);
    if (!flag) {
        refuse(reader, "unknown flag '%s'; %s", word, suggestion(reader, &spelling, "-", "-help"));
        return;
    }
    if (!flag->value) {
        if (value)
            refuse(reader, "-%s takes no value", flag->name);
        else
            apply(reader, flag, "");
        return;
    }

    if (!value && reader->next < reader->end)
        value = *reader->next++;
    if (!value || (!*value && flag->target != FIELD(passes)))
        refuse(reader, "-%s needs a value, as in -%s%s", flag->name, flag->name, flag->value);
    else
        apply(reader, flag, value);
}

/* ---- The whole line ---- */

static void settle_input(Reader *reader)
{
    Options *options = reader->options;
    const char *file = strcmp(options->input, "-") == 0 ? "stdin.tl" : basename(options->input);
    const char *extension = strrchr(file, '.') ? strrchr(file, '.') : strchr(file, '\0');
    options->stem = arena_strndup(reader->arena, file, (size_t)(extension - file));
    options->input_is_ir = strcmp(extension, ".tir") == 0;
    options->input_is_llvm = strcmp(extension, ".ll") == 0;
    if (!options->input_is_ir && !options->input_is_llvm && strcmp(extension, ".tl") != 0)
        refuse(reader, "'%s' is not a .tl, .tir or .ll file", options->input);
    else if (options->input_is_ir && (options->action == ACTION_EMIT_AST || action_needs_exports(options->action)))
        refuse(reader, "-%s needs TL source, and '%s' is IR", reader->action->name, options->input);
}

/* Kernels that are asked for imply their device. */
static void settle_device(Reader *reader)
{
    Options *options = reader->options;
    if (options->action != ACTION_EMIT_DXIL && options->action != ACTION_EMIT_PTX)
        return;
    DeviceKind implied = options->action == ACTION_EMIT_DXIL ? DEVICE_DXIL : DEVICE_CUDA;
    if (options->device != DEVICE_CPU && options->device != implied)
        refuse(reader, "-%s and -device=%s cannot be used together", reader->action->name,
               device_names[options->device]);
    options->device = implied;
}

static void settle_shaders(Reader *reader)
{
    Options *options = reader->options;
    options->dxil.optimise = options->optimise;
    options->dxil.legalise |= !options->input_is_llvm;
    /* A program's own shaders ask no more of its device than they must. */
    bool is_run = options->action != ACTION_EMIT_DXIL && !options->input_is_llvm;
    if (options->dxil.model < 0)
        options->dxil.model = is_run && !options->dxil.native_16bit ? 0 : DXIL_DEFAULT_MODEL;
    if (options->dxil.native_16bit && options->dxil.model < 2)
        refuse(reader, "-enable-16bit-types needs -T cs_6_2 or later");
    if (options->action != ACTION_EMIT_DXIL)
        return;

    if (reader->container && options->output)
        refuse(reader, "-Fo and -o cannot be used together");
    else if (!reader->container && (!options->output || strcmp(options->output, "-") == 0))
        refuse(reader, "-emit-dxil needs -o FOLDER, or -Fo FILE for one container");
    options->shader_folder = options->output;
    options->output = reader->container;
}

static void settle_output(Reader *reader)
{
    Options *options = reader->options;
    if (!reader->action && options->output)
        options->action = ACTION_EXECUTABLE;
    else if (!reader->action && !options->interpret && (options->has_passes || options->verify_diagnostics))
        options->action = ACTION_CHECK;

    if ((options->action == ACTION_OBJECT || options->action == ACTION_SHARED) && !options->output) {
        options->output =
            arena_printf(reader->arena, options->action == ACTION_OBJECT ? "%s.o" : "lib%s.so", options->stem);
    } else if (options->output && strcmp(options->output, "-") == 0) {
        if (options->action == ACTION_EXECUTABLE)
            refuse(reader, "an executable cannot be written to standard output");
        options->output = NULL;
    } else if (options->action == ACTION_CHECK) {
        options->output = NULL;
    }
}

static void refuse_conflicts(Reader *reader)
{
    const Options *options = reader->options;
    Action action = options->action;
    bool is_linked = action == ACTION_RUN || action == ACTION_SHARED || action == ACTION_EXECUTABLE;

    if (options->interpret && action_makes_code(action) && action != ACTION_RUN)
        refuse(reader, "-interpret and -%s cannot be used together", reader->action ? reader->action->name : "o");
    if (options->input_is_llvm && action != ACTION_EMIT_DXIL && action != ACTION_CHECK)
        refuse(reader, "'%s': .ll input is a shader, and needs -Fo, -emit-dxil or -check", options->input);
    if (options->split_input_file && action == ACTION_EMIT_DXIL)
        refuse(reader, "-split-input-file cannot make shaders");
    if (options->profile && options->device != DEVICE_CPU)
        refuse(reader, "-profile times the CPU alone, and not -device=%s", device_names[options->device]);
    if (options->profile && (options->interpret || action == ACTION_OBJECT || action == ACTION_SHARED))
        refuse(reader, "-profile times a compiled program, so it cannot be used with -interpret or for a library");
    if (options->triple && is_linked)
        refuse(reader, "-target needs -c, -S or -emit-llvm");
    if (options->split_input_file && action >= ACTION_OBJECT)
        refuse(reader, "-split-input-file cannot make an object file or an executable");
    if (options->program_arg_count > 0 && action != ACTION_RUN && action != ACTION_CHECK)
        refuse(reader, "the arguments after '--' are for running the program, which this command does not do");
    if (options->device != DEVICE_CPU && (action == ACTION_OBJECT || action == ACTION_SHARED))
        refuse(reader, "-%s cannot be used with -device=%s: a library runs on the CPU", reader->action->name,
               device_names[options->device]);
}

bool options_parse(Options *options, Arena *arena, Diagnostics *diags, int argc, char **argv)
{
    *options = (Options){.dxil = {.model = -1, .validate = true}};
    Reader reader = {options, arena, diags, argv + 1, argv + argc, NULL, NULL};

    while (reader.next < reader.end) {
        const char *word = *reader.next++;
        if (strcmp(word, "--") == 0) {
            options->program_args = reader.next;
            options->program_arg_count = (int)(reader.end - reader.next);
            break;
        }
        if (word[0] == '-' && word[1] != '\0')
            read_flag(&reader, word);
        else if (options->input)
            refuse(&reader, "more than one input file: '%s' and '%s'; a program's own arguments go after '--'",
                   options->input, word);
        else
            options->input = word;
    }
    if (diag_error_count(diags) > 0 || !action_needs_input(options->action))
        return diag_error_count(diags) == 0;

    if (!options->input) {
        refuse(&reader, "no input file; -help says how tfcc is used");
        return false;
    }
    settle_input(&reader);
    settle_device(&reader);
    settle_shaders(&reader);
    settle_output(&reader);
    refuse_conflicts(&reader);
    return diag_error_count(diags) == 0;
}
