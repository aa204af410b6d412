/* Keeping and reporting the counters. */
#include "runtime/stats.h"

#include <stdatomic.h>
#include <stdio.h>

bool rt_stats_enabled;

static _Atomic int64_t counters[RT_STAT_COUNT];
static const char *device_name;

void rt_stat_add(RtStat stat, int64_t amount)
{
    if (!rt_stats_enabled)
        return;

    int64_t total = atomic_fetch_add(&counters[stat], amount) + amount;
    if (stat != RT_STAT_LIVE_BYTES && stat != RT_STAT_LIVE_TAPE_BYTES)
        return;
    _Atomic int64_t *most = &counters[stat == RT_STAT_LIVE_BYTES ? RT_STAT_PEAK_BYTES : RT_STAT_TAPE_BYTES];
    int64_t peak = *most;
    while (total > peak && !atomic_compare_exchange_weak(most, &peak, total))
        continue;
}

void rt_stats_set_device(const char *name)
{
    device_name = name;
}

void rt_stats_start(bool enabled)
{
    rt_stats_enabled = enabled;
    for (int stat = 0; stat < RT_STAT_COUNT; stat++)
        counters[stat] = 0;
}

void rt_stats_report(void)
{
    static const char *const names[RT_STAT_COUNT] = {
        [RT_STAT_KERNELS] = "kernels",         [RT_STAT_LAUNCHES] = "launches",
        [RT_STAT_ALLOCATIONS] = "allocations", [RT_STAT_PEAK_BYTES] = "peak_bytes",
        [RT_STAT_LIVE_BYTES] = "live_bytes",   [RT_STAT_TAPE_BYTES] = "tape_bytes",
        [RT_STAT_TRANSFERS] = "transfers",     [RT_STAT_TRANSFER_BYTES] = "transfer_bytes",
    };

    for (int stat = 0; rt_stats_enabled && names[stat]; stat++)
        fprintf(stderr, "stat %s %lld\n", names[stat], (long long)counters[stat]);
    if (rt_stats_enabled && device_name)
        fprintf(stderr, "stat device_%s 1\n", device_name);
}
