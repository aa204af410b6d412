/* The memory pool: for each thread and size class, a stack of idle blocks, so that the warmest is used first.
 *
 * A steady loop should never reach the system, and yet blocks of sizes that are no longer wanted should not pile up.
 * So a pool that has to grow first returns its idle blocks, except in the classes where it has regretted doing that. */
#include "runtime/memory.h"

#include "runtime/machine.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

/* AddressSanitizer must see each block come and go, at its exact size. */
#ifdef __SANITIZE_ADDRESS__
#define POOLED false
#else
#define POOLED true
#endif

enum {
    LINE = 64,
    PAGE = 64 << 10, /* a multiple of any system's */
    HUGE_PAGE = 2 << 20,
    MOST_BYTES_LOG = 47,
    STEPS_LOG = 2, /* classes for each doubling */
    STEPS = 1 << STEPS_LOG,
    CLASS_COUNT = STEPS * MOST_BYTES_LOG,
    GROWTH_BETWEEN_TRIMS = 1 << 20,
    IDLE_ALLOWANCE = 64 << 20,
};

typedef struct Block {
    struct Block *next;
} Block;

typedef struct {
    Block *idle;
    int64_t lent; /* taken and not given back; no more are accepted, or a consumer would hoard a producer's blocks */
    bool trimmed, regretted;
} SizeClass;

typedef struct {
    SizeClass classes[CLASS_COUNT];
    int64_t held;      /* bytes, idle or lent */
    int64_t growth;    /* bytes from the system since the last trim */
    int64_t peak_lent; /* in bytes, as seen by trims */
    void *scratch;
    int64_t scratch_bytes;
} Pool;

static _Thread_local Pool pool;

static pthread_once_t started = PTHREAD_ONCE_INIT;
static pthread_key_t thread_exit;
static int64_t machine_bytes;
static _Atomic int64_t system_bytes; /* that all pools hold */

/* Classes count the lines after the first, since an object is often a header and a power of two. Their sizes are those
 * of a float with STEPS_LOG bits of fraction. */
static int class_of(int64_t bytes)
{
    uint64_t last = bytes > LINE ? (uint64_t)(bytes - LINE - 1) / LINE : 0;

    if (last / STEPS < 2) /* counting zeros is slow enough to show */
        return (int)last;
    int shift = 63 - __builtin_clzll(last) - STEPS_LOG;
    return shift * STEPS + (int)(last >> shift);
}

static int64_t class_bytes(int index)
{
    int shift = index < STEPS ? 0 : index / STEPS - 1;

    return LINE + ((int64_t)(index - shift * STEPS + 1) << shift) * LINE;
}

static size_t round_up(size_t value, size_t unit)
{
    return (value + unit - 1) / unit * unit;
}

/* Huge pages make the first touch several times cheaper, and spare the TLB. They need an aligned address. */
static void *map_huge(size_t bytes)
{
    char *start = mmap(NULL, bytes + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (start == MAP_FAILED)
        return NULL;
    size_t before = round_up((uintptr_t)start, HUGE_PAGE) - (uintptr_t)start;
    if (before)
        munmap(start, before);
    munmap(start + before + bytes, HUGE_PAGE - before);
    madvise(start + before, bytes, MADV_HUGEPAGE);
    return start + before;
}

/* The kernel would promise more than it has, and kill the process later, so this counts for itself. */
static void *system_take(int64_t bytes)
{
    void *block = NULL;

    if (bytes > machine_bytes - system_bytes)
        return NULL;
    if (POOLED && bytes >= HUGE_PAGE)
        block = map_huge(round_up(bytes, PAGE));
    else if (posix_memalign(&block, LINE, bytes) != 0)
        return NULL;
    if (block)
        system_bytes += bytes;
    return block;
}

static void system_give(void *block, int64_t bytes)
{
    system_bytes -= bytes;
    if (POOLED && bytes >= HUGE_PAGE)
        munmap(block, round_up(bytes, PAGE));
    else
        free(block);
}

static void return_idle_blocks(bool even_regretted)
{
    for (int index = 0; index < CLASS_COUNT; index++) {
        SizeClass *class = &pool.classes[index];

        while (class->idle && (even_regretted || !class->regretted)) {
            Block *block = class->idle;

            class->idle = block->next;
            class->trimmed = true;
            pool.held -= class_bytes(index);
            system_give(block, class_bytes(index));
        }
    }
}

/* Idle memory stays within a small multiple of the most that was ever in use. */
static void trim(void)
{
    int64_t lent = 0;

    for (int index = 0; index < CLASS_COUNT; index++)
        lent += pool.classes[index].lent * class_bytes(index);
    if (lent > pool.peak_lent)
        pool.peak_lent = lent;
    return_idle_blocks(pool.held > 3 * pool.peak_lent + IDLE_ALLOWANCE);
    pool.growth = 0;
}

static void end_thread(void *unused)
{
    (void)unused;
    if (pool.scratch)
        rt_memory_give(pool.scratch, pool.scratch_bytes);
    pool.scratch = NULL;
    return_idle_blocks(true);
}

static void start(void)
{
    machine_bytes = rt_machine_memory();
    pthread_key_create(&thread_exit, end_thread);
}

static _Noreturn void fail_for_memory(const RtSite *site, int64_t bytes)
{
    rt_fail(site, "out of memory: %lld bytes are needed, and %lld are in use", (long long)bytes,
            (long long)system_bytes);
}

/* Kept out of line, so that the usual path saves no registers. */
static __attribute__((noinline)) void *take_new(const RtSite *site, int64_t bytes)
{
    int index = class_of(bytes);
    SizeClass *class = &pool.classes[index];
    int64_t size = POOLED ? class_bytes(index) : bytes;

    pthread_once(&started, start);
    pthread_setspecific(thread_exit, &pool);
    class->regretted = class->trimmed;
    pool.growth += size;
    if (pool.growth >= GROWTH_BETWEEN_TRIMS)
        trim();

    void *block = system_take(size);
    if (!block) {
        return_idle_blocks(true);
        block = system_take(size);
    }
    if (!block)
        fail_for_memory(site, bytes);
    pool.held += size;
    class->lent++;
    return block;
}

void *rt_memory_take(const RtSite *site, int64_t bytes)
{
    if ((uint64_t)bytes >> MOST_BYTES_LOG)
        fail_for_memory(site, bytes);

    SizeClass *class = &pool.classes[class_of(bytes)];
    Block *block = class->idle;
    if (!block)
        return take_new(site, bytes);
    class->idle = block->next;
    class->lent++;
    return block;
}

void rt_memory_give(void *block, int64_t bytes)
{
    int index = class_of(bytes);
    SizeClass *class = &pool.classes[index];

    if (!POOLED || class->lent == 0) {
        system_give(block, POOLED ? class_bytes(index) : bytes);
        return;
    }
    class->lent--;
    ((Block *)block)->next = class->idle;
    class->idle = block;
}

void *rt_scratch(const RtSite *site, int64_t bytes)
{
    if (!pool.scratch || bytes > pool.scratch_bytes) {
        void *larger = rt_memory_take(site, bytes);

        if (pool.scratch)
            rt_memory_give(pool.scratch, pool.scratch_bytes);
        pool.scratch = larger;
        pool.scratch_bytes = bytes;
    }
    return pool.scratch;
}
