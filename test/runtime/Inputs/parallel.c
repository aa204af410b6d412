/* Drives the thread pool from two callers at once, and then from a child process. */
#include "runtime/parallel.h"

#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_CHUNKS = 100, INNER_CHUNKS = 3 };

static void count(void *runs, int64_t chunk)
{
    ((int *)runs)[chunk]++;
}

static void nest(void *runs, int64_t chunk)
{
    rt_parallel(count, (int *)runs + chunk * INNER_CHUNKS, INNER_CHUNKS);
}

static void fail_often(void *unused, int64_t chunk)
{
    (void)unused;
    if (chunk % 7 == 6)
        rt_fail(NULL, "chunk");
}

static void run_failing(void *unused)
{
    rt_parallel(fail_often, unused, MOST_CHUNKS);
}

static void *run_jobs(void *unused)
{
    for (int job = 0; job < 2000; job++) {
        int chunks = job % MOST_CHUNKS, runs[MOST_CHUNKS * INNER_CHUNKS] = {0};

        rt_parallel(nest, runs, chunks);
        for (int i = 0; i < MOST_CHUNKS * INNER_CHUNKS; i++)
            assert(runs[i] == (i < chunks * INNER_CHUNKS));

        char *error = rt_catch(run_failing, NULL);
        assert(error && strcmp(error, "error: chunk") == 0);
        rt_error_free(error);
    }
    return unused;
}

/* Returns only if two threads take part. */
static void meet(void *arrivals, int64_t chunk)
{
    (void)chunk;
    for (++*(_Atomic int *)arrivals; *(_Atomic int *)arrivals < 2;)
        sched_yield();
}

int main(void)
{
    _Atomic int arrivals = 0;
    pthread_t other;
    int status;

    alarm(120); /* ends a hang */
    rt_set_thread_count(16);
    pthread_create(&other, NULL, run_jobs, NULL);
    run_jobs(NULL);
    pthread_join(other, NULL);

    usleep(20000); /* the workers fall asleep */
    rt_parallel(meet, (void *)&arrivals, 2);

    if (fork() == 0) {
        alarm(120);
        arrivals = 0;
        rt_parallel(meet, (void *)&arrivals, 2);
        _exit(0);
    }
    wait(&status);
    return status != 0;
}
