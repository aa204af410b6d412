/* Keeping and reporting the profile. At any moment one row is being charged, so the rows add up to the whole run. */
#include "runtime/profile.h"

#include "runtime/console.h"
#include "runtime/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct RtProfileRow {
    RtSite site;
    const char *kind;
    bool in_derivative, is_loop;
    int64_t calls;
    double seconds, flops, bytes;
    RtProfileRow *next;
};

static RtProfileRow *rows, elsewhere;
static _Thread_local RtProfileRow *charged; /* NULL on a thread that is not timed */
static double started, charged_since;

static void switch_to(RtProfileRow *row)
{
    double now = rt_seconds();

    charged->seconds += now - charged_since;
    charged_since = now;
    charged = row;
}

void rt_profile_start(void)
{
    elsewhere = (RtProfileRow){.is_loop = true};
    charged = &elsewhere;
    started = charged_since = rt_seconds();
}

static const char *file_of(const RtSite *site)
{
    return site->file ? site->file : "<built-in>";
}

/* The copies that inlining makes of one kernel share a row. */
static RtProfileRow *find_row(RtProfileRow wanted)
{
    for (RtProfileRow *row = rows; row; row = row->next)
        if (row->site.line == wanted.site.line && row->site.column == wanted.site.column &&
            row->in_derivative == wanted.in_derivative && strcmp(row->kind, wanted.kind) == 0 &&
            strcmp(file_of(&row->site), file_of(&wanted.site)) == 0)
            return row;

    RtProfileRow *row = malloc(sizeof *row);
    if (!row)
        rt_fail(&wanted.site, "out of memory");
    *row = wanted;
    row->next = rows;
    return rows = row;
}

RtProfileRow *rt_profile_enter(RtProfileRow **row, const RtSite *site, const char *kind, bool in_derivative,
                               bool is_loop, double flops, int64_t bytes)
{
    RtProfileRow *outer = charged;

    if (!outer || !outer->is_loop)
        return NULL;
    if (!*row)
        *row =
            find_row((RtProfileRow){.site = *site, .kind = kind, .in_derivative = in_derivative, .is_loop = is_loop});
    (*row)->calls++;
    (*row)->flops += flops;
    (*row)->bytes += (double)bytes;
    switch_to(*row);
    return outer;
}

void rt_profile_leave(RtProfileRow *outer)
{
    if (outer)
        switch_to(outer);
}

static RtProfileRow *take_slowest(void)
{
    RtProfileRow **slowest = &rows;

    for (RtProfileRow **link = &rows; *link; link = &(*link)->next)
        if ((*link)->seconds > (*slowest)->seconds)
            slowest = link;
    RtProfileRow *row = *slowest;
    *slowest = row->next;
    return row;
}

static void print_time(double seconds)
{
    double total = charged_since - started;

    fprintf(stderr, "%10.3f %5.1f%%", 1e3 * seconds, total > 0 ? 100 * seconds / total : 0);
}

static void print_rate(double amount, double seconds)
{
    if (amount > 0 && seconds > 0)
        fprintf(stderr, " %8.2f", 1e-9 * amount / seconds);
    else
        fprintf(stderr, " %8s", "-");
}

void rt_profile_report(void)
{
    switch_to(NULL);
    rt_console_flush(NULL);
    rt_console_end();
    fprintf(stderr, "%10s %6s %9s %8s %8s  %-8s  %-10s  %s\n", "ms", "share", "calls", "GFLOP/s", "GB/s", "kernel",
            "part", "source");
    while (rows) {
        RtProfileRow *row = take_slowest();

        print_time(row->seconds);
        fprintf(stderr, " %9lld", (long long)row->calls);
        print_rate(row->flops, row->seconds);
        print_rate(row->bytes, row->seconds);
        fprintf(stderr, "  %-8s  %-10s  %s:%d:%d\n", row->kind, row->in_derivative ? "derivative" : "forward",
                file_of(&row->site), row->site.line, row->site.column);
        free(row);
    }
    print_time(elsewhere.seconds);
    fprintf(stderr, "%30s%s\n", "", "outside kernels");
    print_time(charged_since - started);
    fprintf(stderr, "%30s%s\n", "", "total");
}
