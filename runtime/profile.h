/* -profile: the time of a run, by kernel and source line. Only code that was compiled with the flag calls these. */
#pragma once

#include "runtime/error.h"

typedef struct RtProfileRow RtProfileRow;

/* Both on the thread that runs the program, which is the one that is timed. The report goes to standard error. */
void rt_profile_start(void);
void rt_profile_report(void);

/* Time goes to this kernel until rt_profile_leave gets the result. `row` is the caller's to keep, and starts as NULL.
 * The kernels that a loop runs take their time from it; those that another kernel runs do not. */
RtProfileRow *rt_profile_enter(RtProfileRow **row, const RtSite *site, const char *kind, bool in_derivative,
                               bool is_loop, double flops, int64_t bytes);
void rt_profile_leave(RtProfileRow *outer);
