/* Run-time errors. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The source line of an operation that can fail. */
typedef struct {
    const char *file;
    int32_t line, column;
} RtSite;

/* Ends the program's run with `FILE:LINE:COL: error: ...`, from any thread. Earlier output is kept. */
_Noreturn void rt_fail(const RtSite *site, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The same, with each `{}` in `message` replaced by the next of `values`. */
_Noreturn void rt_fail_with(const RtSite *site, const char *message, const int64_t *values);

/* Fails if this thread's stack is nearly used up. It precedes each recursive call. */
void rt_check_stack(const RtSite *site);

/* Calls `body`. Returns NULL, or the text of the error that ended it, which goes to rt_rethrow or rt_error_free.
 * Every way into compiled code passes through this. */
char *rt_catch(void (*body)(void *context), void *context);
_Noreturn void rt_rethrow(char *error);
void rt_error_free(char *error);

/* Something to undo if an error unwinds to the innermost rt_catch. The latest runs first, and may not fail. */
typedef struct RtCleanup {
    void (*run)(void *context);
    void *context;
    struct RtCleanup *next;
} RtCleanup;

void rt_cleanup_add(RtCleanup *cleanup, void (*run)(void *context), void *context);
/* Runs it now instead. */
void rt_cleanup_run(RtCleanup *cleanup);
