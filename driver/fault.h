/* Faults in the compiler itself. Each ends with status 70, the step that failed, and the command to reproduce it. */
#pragma once

#include "support/arena.h"

/* Turns crashes and failed assertions into such reports. */
void fault_install(char **argv);
/* Lets the calling thread report an overflow of its own stack too. `arena` must last as long as the thread. */
void fault_guard_stack(Arena *arena);

/* Names the pass or other step that is about to run. The text must last. */
void fault_set_step(const char *step);

_Noreturn void fault_report(const char *what);
