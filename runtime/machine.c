/* Asking Linux for its limits, its threads and its clock. */
#include "runtime/machine.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <time.h>

/* The first two numbers in a control group's file. They are 0 where there is no limit. */
static void read_group_limit(const char *path, int64_t numbers[2])
{
    char line[64] = "", *rest;
    FILE *file = fopen(path, "re");

    if (file) {
        if (!fgets(line, sizeof line, file))
            line[0] = '\0';
        fclose(file);
    }
    numbers[0] = strtoll(line, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

int32_t rt_machine_cores(void)
{
    cpu_set_t allowed;
    int32_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : get_nprocs();
    int64_t limit[2];

    read_group_limit("/sys/fs/cgroup/cpu.max", limit);
    int64_t quota = limit[0], period = limit[1];
    return quota > 0 && period > 0 && quota < cores * period ? (int32_t)((quota + period - 1) / period) : cores;
}

int64_t rt_machine_memory(void)
{
    struct sysinfo info;
    int64_t bytes = sysinfo(&info) == 0 ? (int64_t)((info.totalram + info.totalswap) * info.mem_unit) : INT64_MAX;
    int64_t limit[2];

    read_group_limit("/sys/fs/cgroup/memory.max", limit);
    return limit[0] > 0 && limit[0] < bytes ? limit[0] : bytes;
}

int rt_thread_start(pthread_t *thread, int32_t peers, void *(*run)(void *context), void *context)
{
    const size_t least = 1 << 20;
    size_t size = 1 << 30; /* only the pages that are used cost memory */
    size_t memory = rt_machine_memory();
    struct rlimit address_space;
    pthread_attr_t attributes;
    int status = EAGAIN;

    /* Runaway recursion on every thread at once must meet the ends of the stacks before the end of memory. */
    if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur < memory)
        memory = address_space.rlim_cur;
    while (size > least && size * peers > memory / 8)
        size /= 2;

    pthread_attr_init(&attributes);
    for (; status == EAGAIN && size >= least; size /= 4) {
        pthread_attr_setstacksize(&attributes, size);
        status = pthread_create(thread, &attributes, run, context);
    }
    pthread_attr_destroy(&attributes);
    return status;
}

void rt_call_on_deep_stack(void *(*run)(void *context), void *context)
{
    pthread_t thread;

    if (rt_thread_start(&thread, 1, run, context) == 0)
        pthread_join(thread, NULL);
    else
        run(context);
}

double rt_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
