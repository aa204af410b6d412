/* The steps of a compilation: front end, passes, and then printing, code generation or a run. */
#include "driver/compile.h"

#include "backend/llvm/codegen.h"
#include "driver/bindings.h"
#include "driver/fault.h"
#include "driver/gpu.h"
#include "driver/jit.h"
#include "driver/libraries.h"
#include "driver/link.h"
#include "driver/shader_file.h"
#include "frontend/check.h"
#include "frontend/parse.h"
#include "ir/interpret.h"
#include "ir/parse.h"
#include "ir/print.h"
#include "ir/verify.h"
#include "passes/debug/dot.h"
#include "runtime/machine.h"
#include "runtime/program.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *name;
    double seconds;
} StepTime;

typedef struct {
    const Options *options;
    Input input;
    FILE *out;
    Arena arena;
    Diagnostics *diags;
    Module *module;
    Interface interface; /* with no exports unless a library is being made or described */
    Target target;
    Accelerator *accelerator; /* NULL unless the code is for a GPU and its host */
    Status status;            /* of what `diags` does not count: a run, or a wrong target */

    const char *step; /* NULL between steps */
    double step_start;
    Vec(StepTime) times;
} Job;

Diagnostics *open_diagnostics(DiagOptions options)
{
    const char *terminal = getenv("TERM"), *no_colour = getenv("NO_COLOR");
    options.colour =
        isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0) && !(no_colour && *no_colour);
    return diag_new(stderr, options);
}

/* ---- Steps ---- */

/* Ends the current step, and starts the next, if there is one. Earlier diagnostics are out before it can crash. */
static void begin_step(Job *job, const char *name)
{
    if (job->step)
        vec_push(&job->arena, &job->times, ((StepTime){job->step, rt_seconds() - job->step_start}));
    diag_flush(job->diags);
    if (name)
        fault_set_step(name);
    job->step = name;
    job->step_start = rt_seconds();
}

static void print_times(const Job *job)
{
    double total = 0;
    for (int i = 0; i < job->times.count; i++) {
        fprintf(stderr, "%10.3f ms  %s\n", 1e3 * job->times.at[i].seconds, job->times.at[i].name);
        total += job->times.at[i].seconds;
    }
    fprintf(stderr, "%10.3f ms  total\n", 1e3 * total);
}

/* IR that the compiler made itself is wrong only through its own fault. */
static void insist_on_valid_ir(const Job *job, const char *complaint)
{
    Diagnostics *faults = open_diagnostics((DiagOptions){0});
    if (!verify_module(job->module, faults)) {
        diag_flush(faults);
        fault_report(complaint);
    }
    diag_free(faults);
}

/* ---- The front end ---- */

static void emit_ast(Job *job)
{
    begin_step(job, "parse");
    const SourceFile *source =
        parse_source(&job->arena, job->diags, job->input.name, job->input.text, job->input.length);
    if (source)
        ast_print(job->out, source);
}

static bool read_ir(Job *job)
{
    Input input = job->input;
    begin_step(job, "parse");
    diag_add_source(job->diags, input.name, input.text, input.length);
    job->module = parse_module(job->diags, (Loc){input.name, 1, 1}, input.text, input.length);
    if (!job->module)
        return false;

    begin_step(job, "verify");
    if (!verify_module(job->module, job->diags))
        return false;
    module_summarise(job->module);
    if (job->module->stage == STAGE_SOURCE || !(job->options->check_nan || job->options->check_derivatives))
        return true;
    diag_error(job->diags, (Loc){input.name, 1, 1}, "this IR is past 'autodiff', so it is too late for -%s",
               job->options->check_nan ? "check-nan" : "check-derivatives");
    return false;
}

static bool read_source(Job *job)
{
    Input input = job->input;
    begin_step(job, "check");
    Action action = job->options->action;
    CheckOptions options = {.debug = job->options->debug, .checks_nan = job->options->check_nan};
    options.output = job->options->output;
    options.is_for_gpu = job->options->device != DEVICE_CPU;
    job->interface.allocates_results = job->options->allocate_results;
    bool shows_code = action == ACTION_EMIT_LLVM || action == ACTION_EMIT_ASSEMBLY;
    if (shows_code || action == ACTION_OBJECT || action == ACTION_EMIT_DXIL || action_needs_exports(action))
        options.interface = &job->interface;
    job->module = check_program(job->diags, input.name, input.text, input.length, options);
    if (!job->module || diag_error_count(job->diags) > 0)
        return false;
    if (shows_code && (job->module->main || job->options->device != DEVICE_CPU))
        job->interface.exports.count = 0;
    if (job->interface.exports.count > 0) {
        name_symbols(&job->arena, &job->interface, job->options->stem);
        job->module->main = NULL;
    }

    begin_step(job, NULL);
    if (job->options->verify_each)
        insist_on_valid_ir(job, "it made invalid IR");
    return true;
}

/* ---- Passes ---- */

static bool prints_after(const Options *options, const Pass *pass)
{
    for (int i = 0; i < options->print_after.count; i++) {
        if (options->print_after.at[i] == pass)
            return true;
    }
    return options->dump_intermediates;
}

static void before_pass(void *data, const Pass *pass)
{
    begin_step(data, pass->name);
}

static bool after_pass(void *data, const Pass *pass)
{
    Job *job = data;
    begin_step(job, NULL);
    if (diag_error_count(job->diags) > 0)
        return false;

    if (prints_after(job->options, pass)) {
        fprintf(stderr, "// IR after %s\n", pass->name);
        print_module(stderr, job->module, job->options->debug);
    }
    if (job->options->verify_each)
        insist_on_valid_ir(job, "it left invalid IR");
    return true;
}

static Goal goal_of(const Options *options)
{
    if (!action_makes_code(options->action))
        return GOAL_PARTITIONED;
    return options->interpret ? GOAL_INTERPRET : GOAL_CODE;
}

static bool run_passes(Job *job)
{
    const Options *options = job->options;
    if (options->action == ACTION_EMIT_HEADER || options->action == ACTION_EMIT_INTERFACE)
        return true;
    /* The exports of a manifest have no host. */
    Goal goal = goal_of(options);
    if (goal == GOAL_CODE && job->interface.exports.count == 0)
        job->accelerator = accelerator_new(&job->arena, job->diags, options, job->module);

    Arena scratch = {0};
    PassHooks hooks = {before_pass, after_pass, job};
    PassContext context = {.module = job->module,
                           .diags = job->diags,
                           .scratch = &scratch,
                           .device = options->device,
                           .accelerator = job->accelerator,
                           .optimise = options->optimise,
                           .debug = options->debug,
                           .count_stats = options->stats,
                           .remark_transfers = options->remark_transfers,
                           .check_nan = options->check_nan,
                           .check_derivatives = options->check_derivatives};

    bool succeeded = true;
    for (int i = 0; succeeded && i < options->passes.count; i++)
        succeeded = pass_run(&context, options->passes.at[i], &hooks);
    /* -passes replaces the standard order, except for what code or a run cannot do without. */
    if (succeeded && (!options->has_passes || goal != GOAL_PARTITIONED))
        succeeded = pipeline_run(&context, goal, &hooks);
    arena_free(&scratch);

    if (succeeded && !options->verify_each) {
        begin_step(job, "verify");
        insist_on_valid_ir(job, "an earlier step made invalid IR; -verify-each names it");
    }
    return succeeded;
}

/* ---- Running and making code ---- */

static void run(Job *job, void (*body)(void *context), void *context)
{
    const Options *options = job->options;
    begin_step(job, "run");
    RtRunOptions run_options = {options->program_arg_count, options->program_args, options->threads, options->stats};
    job->status = rt_run(body, context, &run_options) == 0 ? STATUS_OK : STATUS_ERROR;
}

static void interpret_body(void *interpreter)
{
    interpreter_run(interpreter);
}

static void interpret(Job *job)
{
    begin_step(job, "load");
    Map externs = {.arena = &job->arena};
    if (!find_externs(&externs, job->diags, job->options, job->module))
        return;
    Interpreter *interpreter = interpreter_new(job->module, job->diags, &externs);
    if (!interpreter)
        return;
    run(job, interpret_body, interpreter);
    interpreter_free(interpreter);
}

static bool generate(Job *job, CodeFormat format, Code *code)
{
    const Options *options = job->options;
    begin_step(job, "codegen");
    const char *problem = target_describe(&job->target, &job->arena, options->triple, options->cpu);
    if (problem) {
        diag_error(job->diags, (Loc){0}, "%s", problem);
        job->status = STATUS_USAGE;
        return false;
    }
    CodegenOptions codegen_options = {.target = &job->target,
                                      .format = format,
                                      .optimise = options->optimise,
                                      .debug = options->debug,
                                      .profile = options->profile,
                                      .count_stats = options->stats,
                                      .define_main = options->action == ACTION_EXECUTABLE,
                                      .threads = options->threads,
                                      .interface = job->interface.exports.count ? &job->interface : NULL,
                                      .verify = options->verify_each,
                                      .accelerator = job->accelerator};
    *code = codegen(&job->arena, job->module, &codegen_options);
    return diag_error_count(job->diags) == 0;
}

static void emit_code(Job *job, CodeFormat format)
{
    Code code;
    if (generate(job, format, &code))
        fwrite(code.at[0].bytes, 1, code.at[0].length, job->out);
}

static void emit_linked(Job *job)
{
    Code code;
    if (!generate(job, CODE_OBJECTS, &code))
        return;
    begin_step(job, "link");
    link_code(&job->arena, job->diags, job->options, &job->interface, &code, job->out);
}

static void run_natively(Job *job)
{
    Map externs = {.arena = &job->arena};
    Code code;
    if (!find_externs(&externs, job->diags, job->options, job->module) || !generate(job, CODE_OBJECTS, &code))
        return;

    begin_step(job, "load");
    Jit *jit =
        jit_load(&job->arena, job->diags, &(JitInput){job->module, &job->target, &code, &externs, job->options->debug});
    if (!jit)
        return;
    module_free(job->module);
    job->module = NULL;
    malloc_trim(0); /* the program's memory comes on top of what the compiler keeps */
    run(job, jit_run, jit);
    jit_free(jit);
}

static void compile_shader(Job *job)
{
    begin_step(job, "dxil");
    compile_shader_file(&job->arena, job->diags, job->options, job->input, job->out);
}

static void act(Job *job)
{
    const Options *options = job->options;
    switch (options->action) {
    case ACTION_EMIT_IR:
        begin_step(job, "print");
        print_module(job->out, job->module, options->debug);
        break;
    case ACTION_EMIT_DOT: print_dot(job->out, job->module); break;
    case ACTION_EMIT_LLVM: emit_code(job, CODE_LLVM_IR); break;
    case ACTION_EMIT_ASSEMBLY: emit_code(job, CODE_ASSEMBLY); break;
    case ACTION_EMIT_HEADER: print_header(job->out, &job->arena, &job->interface); break;
    case ACTION_EMIT_INTERFACE: print_interface(job->out, job->diags, &job->interface); break;
    case ACTION_EMIT_DXIL:
        begin_step(job, "dxil");
        emit_shaders(&job->arena, job->diags, options, job->module, &job->interface, job->out);
        break;
    case ACTION_EMIT_PTX:
        begin_step(job, "ptx");
        emit_ptx(&job->arena, job->diags, job->module, job->out);
        break;
    case ACTION_OBJECT:
        /* The runtime that tfcc has is for this machine alone. */
        if (job->interface.exports.count > 0 && !options->triple)
            emit_linked(job);
        else
            emit_code(job, CODE_OBJECT);
        break;
    case ACTION_SHARED:
    case ACTION_EXECUTABLE: emit_linked(job); break;
    case ACTION_RUN:
        if (options->interpret)
            interpret(job);
        else
            run_natively(job);
        break;
    default: break;
    }
}

static bool has_what_action_needs(const Job *job)
{
    Action action = job->options->action;
    if (action_needs_exports(action) && job->interface.exports.count == 0) {
        diag_error(job->diags, (Loc){job->input.name, 1, 1}, "the program has no 'export func' to make a library of");
        return false;
    }
    if (job->module->main || (action != ACTION_RUN && action != ACTION_EXECUTABLE))
        return true;
    diag_error(job->diags, (Loc){job->input.name, 1, 1}, "the program has no function 'main' to start from");
    return false;
}

Status compile(const Options *options, Input input, FILE *out)
{
    Job job = {.options = options, .input = input, .out = out};
    job.diags = open_diagnostics((DiagOptions){.no_warnings = options->no_warnings,
                                               .warnings_as_errors = options->warnings_as_errors,
                                               .verify = options->verify_diagnostics});

    if (options->input_is_llvm)
        compile_shader(&job);
    else if (options->action == ACTION_EMIT_AST)
        emit_ast(&job);
    else if ((options->input_is_ir ? read_ir(&job) : read_source(&job)) && has_what_action_needs(&job) &&
             run_passes(&job))
        act(&job);
    begin_step(&job, NULL);

    bool is_clean = options->verify_diagnostics ? diag_verify(job.diags) : diag_error_count(job.diags) == 0;
    if (options->time_passes)
        print_times(&job);
    if (job.module)
        module_free(job.module);
    diag_free(job.diags);
    arena_free(&job.arena);
    return job.status == STATUS_OK && !is_clean ? STATUS_ERROR : job.status;
}
