/* Running a whole program: the one way in for the JIT, the interpreter and executables. */
#pragma once

#include "runtime/error.h"

#include <stdbool.h>

typedef struct {
    int32_t arg_count;
    char *const *args; /* what args() gives: no program name */
    int32_t threads;   /* 0 for the default */
    bool stats;        /* report the counters of runtime/stats.h after the run */
} RtRunOptions;

/* Calls `body`, which initialises the globals and calls main, on a stack that suits deep recursion. Then flushes the
 * output and frees the named variables. Returns the exit status: 0, or 1 after printing a run-time error. */
int rt_run(void (*body)(void *context), void *context, const RtRunOptions *options);

/* The same as an executable's `main`, with that function's own argc and argv. */
int rt_main(void (*entry)(void), int argc, char **argv, int32_t threads, bool stats);

/* Has the run call `finish` after `body`, unless that fails. There is room for one. */
void rt_at_success(void (*finish)(void));
