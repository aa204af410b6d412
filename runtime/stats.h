/* The counters that -stats reports. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The runtime counts allocations, bytes and tapes; whoever executes the program counts the rest. */
typedef enum {
    RT_STAT_KERNELS,
    RT_STAT_LAUNCHES,
    RT_STAT_ALLOCATIONS,
    RT_STAT_PEAK_BYTES,
    RT_STAT_LIVE_BYTES,
    RT_STAT_TAPE_BYTES,
    RT_STAT_TRANSFERS,
    RT_STAT_TRANSFER_BYTES,
    RT_STAT_LIVE_TAPE_BYTES, /* not reported: RT_STAT_TAPE_BYTES is its peak */
    RT_STAT_COUNT
} RtStat;

extern bool rt_stats_enabled;

/* From any thread. It does nothing unless the counters are enabled. */
void rt_stat_add(RtStat stat, int64_t amount);

/* Names what runs the kernels, for a line `stat device_NAME 1`. */
void rt_stats_set_device(const char *name);

/* Zeroes the counters, and turns them on or off. */
void rt_stats_start(bool enabled);
/* Writes `stat NAME VALUE` lines to standard error, if the counters are enabled. */
void rt_stats_report(void);
