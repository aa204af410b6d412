/* The thread pool. The caller is thread 0. It deals each thread a share of the chunks, which that thread takes from
 * the front while others, once they have finished their own, steal from the back.
 *
 * A share is one word, and taking a chunk from it is the only way to join a job. The job cannot end before that chunk
 * does, so a worker may arrive at any time, and the caller never waits for one that has taken nothing.
 *
 * Sharing a short job costs more than it saves, since its data must go to other cores and come back. So the caller has
 * a head start in which to finish alone, except soon after a long job, which has left the data spread out already. */
#include "runtime/parallel.h"

#include "runtime/ledger.h"
#include "runtime/machine.h"

#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_THREADS = 1024,
    MOST_CHUNKS = INT32_MAX, /* in one job */
    APART = 128,             /* bytes between words that different threads write: processors fetch lines in pairs */
    FAN_OUT = 4,             /* threads that each one wakes */
    PAUSES_PER_ROUND = 64,
    JOBS_AFTER_LONG = 8, /* have no head start */
};

/* A waiting thread spins, then offers its core to others between spins, and at last sleeps. */
static const double SECONDS_BEFORE_YIELD = 10e-6, SECONDS_BEFORE_SLEEP = 1e-3;
static const double HEAD_START_SECONDS = 16e-6, LONG_JOB_SECONDS = 64e-6; /* the latter on one thread */

typedef struct {
    uint32_t begin, end;
} __attribute__((aligned(8))) Share;

typedef struct {
    alignas(APART) _Atomic Share share;
    alignas(APART) _Atomic int32_t asleep; /* a futex */
} Thread;

static struct {
    alignas(APART) atomic_bool busy;
    int32_t started;   /* workers */
    int32_t open_jobs; /* how many more will have no head start */

    /* The job. */
    alignas(APART) RtChunk *run;
    void *context;
    RtLedger *ledger;
    int64_t first_chunk;
    _Atomic int32_t team; /* threads that have a share */
    _Atomic double opens; /* when workers may join */
    char *_Atomic error;
    alignas(APART) _Atomic int64_t unfinished;

    Thread threads[MOST_THREADS];
} pool;

static _Atomic int32_t thread_count; /* or 0, until it is needed */

/* ---- Waiting ---- */

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static bool spin_until(bool (*ready)(Thread *), Thread *self)
{
    for (double start = 0;;) {
        for (int i = 0; i < PAUSES_PER_ROUND; i++) {
            if (ready(self))
                return true;
            relax();
        }
        double now = rt_seconds();
        if (start == 0)
            start = now;
        if (now - start > SECONDS_BEFORE_SLEEP)
            return false;
        if (now - start > SECONDS_BEFORE_YIELD)
            sched_yield();
    }
}

/* May return early. */
static void wait_until(bool (*ready)(Thread *), Thread *self)
{
    if (spin_until(ready, self))
        return;
    self->asleep = true;
    if (!ready(self))
        syscall(SYS_futex, &self->asleep, FUTEX_WAIT_PRIVATE, true, NULL, NULL, 0);
    self->asleep = false;
}

static void wake(Thread *thread)
{
    if (thread->asleep && atomic_exchange(&thread->asleep, false))
        syscall(SYS_futex, &thread->asleep, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static bool has_share(Thread *thread)
{
    Share share = thread->share;

    return share.begin < share.end;
}

static bool job_is_finished(Thread *caller)
{
    (void)caller;
    return pool.unfinished == 0;
}

/* ---- Working ---- */

typedef struct {
    Thread *owner;
    bool stealing;
    int64_t taken;
} Visit;

static void run_share(void *context)
{
    Visit *visit = context;

    for (Share share = visit->owner->share; share.begin < share.end;) {
        Share rest = share;
        uint32_t chunk = visit->stealing ? --rest.end : rest.begin++;

        if (!atomic_compare_exchange_weak(&visit->owner->share, &share, rest))
            continue;
        visit->taken++;
        rt_ledger = pool.ledger;
        if (!pool.error)
            pool.run(pool.context, pool.first_chunk + chunk);
        share = rest;
    }
}

/* This and `work` return how many chunks they ran. */
static int64_t empty_share(Thread *owner, bool stealing)
{
    Visit visit = {owner, stealing, 0};

    for (char *error; (error = rt_catch(run_share, &visit));) {
        char *none = NULL;

        if (!atomic_compare_exchange_strong(&pool.error, &none, error))
            rt_error_free(error);
    }
    if (visit.taken && atomic_fetch_sub(&pool.unfinished, visit.taken) == visit.taken)
        wake(&pool.threads[0]);
    return visit.taken;
}

static int64_t work(int32_t self)
{
    int32_t team = pool.team;

    if (self >= team)
        return 0;
    /* A tree of wake-ups, since each is a system call. */
    for (int32_t child = self * FAN_OUT + 1; child <= (self + 1) * FAN_OUT && child < team; child++)
        wake(&pool.threads[child]);

    int64_t taken = empty_share(&pool.threads[self], false);
    for (int32_t step = 1; step < team && pool.unfinished && !has_share(&pool.threads[self]); step++) {
        Thread *victim = &pool.threads[(self + step) % team];

        if (has_share(victim))
            taken += empty_share(victim, true);
    }
    return taken;
}

static _Noreturn void *serve(void *context)
{
    Thread *self = context;

    for (;;) {
        wait_until(has_share, self);

        double opens = pool.opens;
        if (rt_seconds() >= opens)
            work((int32_t)(self - pool.threads));
        while (rt_seconds() < opens)
            relax();
    }
}

/* ---- Starting ---- */

/* A child process has none of the workers. */
static void forget_workers(void)
{
    memset(pool.threads, 0, (pool.started + 1) * sizeof(Thread));
    pool.started = 0;
    pool.error = NULL;
    pool.busy = false;
}

static void watch_for_fork(void)
{
    pthread_atfork(NULL, NULL, forget_workers);
}

/* Returns how many threads there are, up to `wanted`. If the system refuses one, the pool stays smaller. */
static int32_t gather_team(int32_t wanted)
{
    if (pool.started + 1 >= wanted)
        return wanted;

    sigset_t all, before; /* signals are for the threads of whoever embeds us, but for a thread's own faults */
    pthread_t thread;

    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGBUS);
    sigdelset(&all, SIGILL);
    sigdelset(&all, SIGFPE);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (; pool.started + 1 < wanted; pool.started++) {
        if (rt_thread_start(&thread, thread_count, serve, &pool.threads[pool.started + 1]) != 0)
            break;
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (pool.started + 1 < wanted)
        thread_count = pool.started + 1;
    return pool.started + 1;
}

void rt_set_thread_count(int32_t count)
{
    thread_count = count < MOST_THREADS ? count : MOST_THREADS;
}

static int32_t default_thread_count(void)
{
    const char *text = getenv("TFCC_THREADS");
    char *end;

    if (!text || !*text)
        return rt_machine_cores();
    long count = strtol(text, &end, 10);
    if (*end || count < 1 || count > MOST_THREADS)
        rt_fail(NULL, "TFCC_THREADS is '%s', and must be a number from 1 to %d", text, MOST_THREADS);
    return (int32_t)count;
}

int32_t rt_thread_count(void)
{
    if (!thread_count)
        rt_set_thread_count(default_thread_count());
    return thread_count;
}

int32_t rt_free_threads(void)
{
    return pool.busy ? 1 : rt_thread_count();
}

/* ---- Calling ---- */

static bool claim_pool(void)
{
    static pthread_once_t watching = PTHREAD_ONCE_INIT;

    pthread_once(&watching, watch_for_fork);
    return !pool.busy && !atomic_exchange(&pool.busy, true);
}

static void run_job(int64_t chunks)
{
    int32_t threads = thread_count, team = gather_team(chunks < threads ? (int32_t)chunks : threads);
    double start = rt_seconds();

    atomic_store_explicit(&pool.opens, pool.open_jobs ? 0 : start + HEAD_START_SECONDS, memory_order_relaxed);
    atomic_store_explicit(&pool.team, team, memory_order_relaxed);
    atomic_store_explicit(&pool.unfinished, chunks, memory_order_relaxed);
    /* From the last, so that a thread's children have their shares before it wakes them. */
    for (int32_t i = team - 1; i > 0; i--) {
        Share share = {chunks * i / team, chunks * (i + 1) / team};

        atomic_store_explicit(&pool.threads[i].share, share, memory_order_release);
    }
    pool.threads[0].share = (Share){0, chunks / team}; /* also a fence, between dealing and looking for sleepers */

    int64_t taken = work(0);
    if ((rt_seconds() - start) * (double)chunks > LONG_JOB_SECONDS * (double)taken)
        pool.open_jobs = JOBS_AFTER_LONG;
    else if (pool.open_jobs > 0)
        pool.open_jobs--;
    while (pool.unfinished)
        wait_until(job_is_finished, &pool.threads[0]);
}

void rt_parallel(RtChunk *run, void *context, int64_t chunks)
{
    if (chunks <= 1 || rt_thread_count() == 1 || !claim_pool()) {
        for (int64_t chunk = 0; chunk < chunks; chunk++)
            run(context, chunk);
        return;
    }

    pool.run = run;
    pool.context = context;
    pool.ledger = rt_ledger;
    for (int64_t left = chunks; left > 0 && !pool.error; left -= MOST_CHUNKS) {
        pool.first_chunk = chunks - left;
        run_job(left < MOST_CHUNKS ? left : MOST_CHUNKS);
    }

    char *error = pool.error;
    if (error)
        pool.error = NULL;
    atomic_store_explicit(&pool.busy, false, memory_order_release);
    if (error)
        rt_rethrow(error);
}
