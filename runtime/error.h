/* Run-time errors. */
#pragma once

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
