/* Drives the memory pool. The linker routes its requests to the system through the wrappers here. */
#include "runtime/object.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static int requests;

// NOLINTBEGIN(bugprone-reserved-identifier,misc-use-internal-linkage): the linker dictates these names
int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes)
{
    requests++;
    *block = aligned_alloc(alignment, bytes);
    return *block == NULL;
}

int __wrap_madvise(void)
{
    requests++;
    return 0;
}
// NOLINTEND(bugprone-reserved-identifier,misc-use-internal-linkage)

/* Objects of many sizes, whose lives overlap. */
static void step(void)
{
    RtObject *live[7] = {NULL};

    for (int i = 0; i < 200; i++) {
        rt_release(live[i * i % 7]);
        live[i * i % 7] = rt_object_new(NULL, (int64_t)(1 + i % 5) << (i * 5 % 22), 1, false);
    }
    for (int i = 0; i < 7; i++)
        rt_release(live[i]);
}

/* The sizes add up to 16 times the last. */
static void grow(int64_t most)
{
    for (int64_t bytes = 1000; bytes < most; bytes += bytes / 15) {
        RtObject *object = rt_object_new(NULL, bytes, 1, false);

        memset(object->data, 1, bytes);
        rt_release(object);
    }
}

static void release_chain(int depth)
{
    RtObject *chain = NULL;

    for (int i = 0; i < depth; i++) {
        RtObject *link = rt_object_new(NULL, 1, sizeof(RtCell), true);

        ((RtCell *)link->data)->object = chain;
        chain = link;
    }
    rt_release(chain);
}

static void run(void *unused)
{
    const int64_t most = 32 << 20;
    struct rusage usage;

    (void)unused;
    grow(most);
    getrusage(RUSAGE_SELF, &usage);
    printf("growth is bounded: %d\n", usage.ru_maxrss * 1024 < 2 * most);

    for (int i = 0; i < 5; i++) {
        requests = 0;
        step();
        printf("step %d: %d requests\n", i, requests);
    }
    release_chain(1000000);
    puts("chain released");
}

int main(void)
{
    return rt_catch(run, NULL) != NULL; /* on the usual small stack */
}
