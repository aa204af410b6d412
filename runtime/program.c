/* The start and end of a run, and the services that give a program its surroundings. */
#include "runtime/program.h"

#include "runtime/console.h"
#include "runtime/device.h"
#include "runtime/machine.h"
#include "runtime/parallel.h"
#include "runtime/service.h"
#include "runtime/signals.h"
#include "runtime/stats.h"

#include <stdio.h>
#include <string.h>

static RtRunOptions run_options;
static void (*at_success)(void);
static _Atomic int64_t random_state;

typedef struct {
    void (*body)(void *context);
    void *context;
    char *error;
} Run;

static void run_body(void *context)
{
    Run *run = context;

    rt_thread_count(); /* a wrong setting is refused before the program starts */
    run->body(run->context);
    rt_console_flush(NULL);
    if (at_success)
        at_success();
}

static void *run_thread(void *context)
{
    Run *run = context;

    run->error = rt_catch(run_body, run);
    rt_variables_free();
    rt_device_end();
    return NULL;
}

int rt_run(void (*body)(void *context), void *context, const RtRunOptions *options)
{
    Run run = {body, context, NULL};

    rt_signals_take_over();
    run_options = *options;
    random_state = 0;
    rt_set_thread_count(options->threads);
    rt_stats_start(options->stats);
    rt_call_on_deep_stack(run_thread, &run);

    rt_console_end();
    if (run.error)
        fprintf(stderr, "%s\n", run.error);
    rt_stats_report();

    int status = run.error ? 1 : 0;
    rt_error_free(run.error);
    return status;
}

static void run_entry(void *entry)
{
    (*(void (**)(void))entry)();
}

int rt_main(void (*entry)(void), int argc, char **argv, int32_t threads, bool stats)
{
    RtRunOptions options = {argc > 0 ? argc - 1 : 0, argv + 1, threads, stats};

    return rt_run(run_entry, (void *)&entry, &options);
}

void rt_at_success(void (*finish)(void))
{
    at_success = finish;
}

RT_SERVICE(rt_args)
{
    result->object = rt_object_new(site, run_options.arg_count, sizeof(RtCell), true);

    RtObject **strings = (RtObject **)result->object->data;
    for (int32_t i = 0; i < run_options.arg_count; i++)
        strings[i] = rt_string_new(site, run_options.args[i], (int64_t)strlen(run_options.args[i]));
}

RT_SERVICE(rt_clock)
{
    *(double *)result->data = rt_seconds();
}

RT_SERVICE(rt_random_get)
{
    *(int64_t *)result->data = atomic_load_explicit(&random_state, memory_order_relaxed);
}

RT_SERVICE(rt_random_set)
{
    atomic_store_explicit(&random_state, rt_integer(&operands[0]), memory_order_relaxed);
}

RT_SERVICE(rt_fail_assert)
{
    rt_fail(site, "%s", rt_string_text(operands[0].object));
}
