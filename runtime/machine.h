/* What the operating system gives this process: cores, memory, threads and time. */
#pragma once

#include <pthread.h>
#include <stdint.h>

/* These two respect a container's limits. */
int32_t rt_machine_cores(void);
int64_t rt_machine_memory(void);

/* Starts one of `peers` threads, with a stack that suits deep recursion. Returns 0, or an errno value. */
int rt_thread_start(pthread_t *thread, int32_t peers, void *(*run)(void *context), void *context);
/* Runs a function to its end on such a thread, or on this one if no other can be started. */
void rt_call_on_deep_stack(void *(*run)(void *context), void *context);

/* On a clock that never steps back. */
double rt_seconds(void);
