/* Signals, which must neither take the place of an error nor leave a temporary file behind. */
#pragma once

#include <stdbool.h>

/* For a process that is ours: a library leaves signals to its host. A closed pipe or a limit on the size of files then
 * makes a write fail, and Ctrl-C and its like can be held. */
void rt_signals_take_over(void);

/* Between these two, such a signal waits, and the last release lets it end the process. */
void rt_signals_hold(void);
void rt_signals_release(void);
/* Long work should then give up. */
bool rt_signal_is_waiting(void);
