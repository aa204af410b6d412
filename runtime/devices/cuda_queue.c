/* Launches are held back until something needs their results, and then go as a batch. A batch whose kernels keep coming
 * in the same order is a graph, in which only the launches whose arguments have changed are set again. */
#include "runtime/devices/cuda_queue.h"

#include "runtime/devices/cuda.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHORTEST_GRAPH = 4,     /* launches */
    PLAIN_RUNS = 2,         /* of a sequence, before it is worth a graph */
    LONG_BATCH = 64,        /* ends where its first kernel comes again, so that the batches of a loop are alike */
    MOST_LAUNCHES = 1024,   /* in a batch */
    MOST_NUMBERS = 1 << 14, /* of all their parameters */
    REMEMBERED = 251,       /* sequences */
};

typedef struct {
    CudaFunction function;
    unsigned threads, groups;
    int first, count; /* of its parameters, among the batch's numbers */
} Entry;

typedef struct {
    Entry *entries;
    uint64_t *numbers;
    int count, number_count;
} Batch;

typedef struct {
    CudaGraph graph; /* outlives the executable, whose nodes it names */
    CudaExecutable executable;
    CudaNode *nodes;
    Batch batch; /* what the nodes hold */
} Replay;

/* A step that makes its state anew swaps two sets of buffers, so odd and even runs each have a graph. */
typedef struct {
    uint64_t hash, runs;
    Replay replays[2];
} Sequence;

struct CudaQueue {
    CudaDriver *driver;
    Batch batch;
    Entry entries[MOST_LAUNCHES];
    uint64_t numbers[MOST_NUMBERS];
    Sequence sequences[REMEMBERED]; /* by hash */
};

/* `pointers` has room for the parameters. The driver copies what they point at. */
static CudaLaunch launch_of(const Batch *batch, int index, void **pointers)
{
    const Entry *entry = &batch->entries[index];
    for (int i = 0; i < entry->count; i++)
        pointers[i] = &batch->numbers[entry->first + i];
    return (CudaLaunch){.function = entry->function,
                        .groups = {entry->groups, 1, 1},
                        .threads = {entry->threads, 1, 1},
                        .parameters = pointers};
}

static void launch_each(CudaDriver *driver, const Batch *batch)
{
    void *pointers[RT_CUDA_MOST_PARAMETERS];
    for (int i = 0; i < batch->count; i++) {
        CudaLaunch l = launch_of(batch, i, pointers);
        (void)CUDA_CALL(driver, launch, l.function, l.groups[0], 1, 1, l.threads[0], 1, 1, 0, driver->stream, pointers,
                        NULL);
    }
}

/* ---- Graphs ---- */

/* The driver lets a run that has been queued finish. */
static void forget(const CudaDriver *driver, Replay *replay)
{
    if (replay->executable)
        driver->destroy_executable(replay->executable);
    if (replay->graph)
        driver->destroy_graph(replay->graph);
    free(replay->nodes);
    free(replay->batch.entries);
    free(replay->batch.numbers);
    *replay = (Replay){0};
}

/* False if the host or the device has no memory for it. */
static bool record(CudaDriver *driver, Replay *replay, const Batch *batch)
{
    forget(driver, replay);
    replay->nodes = calloc(batch->count, sizeof(CudaNode));
    replay->batch.entries = calloc(batch->count, sizeof(Entry));
    replay->batch.numbers = calloc(batch->number_count + 1, sizeof(uint64_t));
    if (!replay->nodes || !replay->batch.entries || !replay->batch.numbers)
        return false;

    void *pointers[RT_CUDA_MOST_PARAMETERS];
    (void)CUDA_CALL(driver, create_graph, &replay->graph, 0);
    for (int i = 0; i < batch->count; i++) {
        CudaLaunch launch = launch_of(batch, i, pointers);
        const CudaNode *previous = i > 0 ? &replay->nodes[i - 1] : NULL;
        (void)CUDA_CALL(driver, add_node, &replay->nodes[i], replay->graph, previous, i > 0, (void *)&launch);
    }
    return CUDA_TRY(driver, DRIVER_OUT_OF_MEMORY, instantiate, &replay->executable, replay->graph, 0);
}

/* It does not disturb a run that has been queued. */
static void update(CudaDriver *driver, const Replay *replay, const Batch *batch)
{
    void *pointers[RT_CUDA_MOST_PARAMETERS];
    for (int i = 0; i < batch->count; i++) {
        const Entry *now = &batch->entries[i];
        if (now->groups == replay->batch.entries[i].groups &&
            memcmp(batch->numbers + now->first, replay->batch.numbers + now->first, now->count * sizeof(uint64_t)) == 0)
            continue;
        CudaLaunch launch = launch_of(batch, i, pointers);
        (void)CUDA_CALL(driver, update_node, replay->executable, replay->nodes[i], (void *)&launch);
    }
}

static bool has_same_kernels(const Batch *a, const Batch *b)
{
    for (int i = 0; a->count == b->count && i < a->count; i++)
        if (a->entries[i].function != b->entries[i].function)
            return false;
    return a->count == b->count;
}

static bool run_graph(CudaDriver *driver, Replay *replay, const Batch *batch)
{
    if (has_same_kernels(&replay->batch, batch))
        update(driver, replay, batch);
    else if (!record(driver, replay, batch))
        return false;
    replay->batch.count = batch->count;
    memcpy(replay->batch.entries, batch->entries, batch->count * sizeof(Entry));
    memcpy(replay->batch.numbers, batch->numbers, batch->number_count * sizeof(uint64_t));
    return CUDA_CALL(driver, launch_graph, replay->executable, driver->stream);
}

/* Counts a run of the batch's sequence. NULL if it has not come often enough. */
static Replay *replay_for(CudaQueue *queue)
{
    uint64_t hash = 0;
    for (int i = 0; i < queue->batch.count; i++)
        hash = (hash * 1000003) + (uintptr_t)queue->entries[i].function;
    Sequence *sequence = &queue->sequences[hash % REMEMBERED];
    sequence->runs = sequence->hash == hash ? sequence->runs + 1 : 1;
    sequence->hash = hash;
    return sequence->runs > PLAIN_RUNS ? &sequence->replays[sequence->runs % 2] : NULL;
}

/* ---- The queue ---- */

void rt_cuda_flush(CudaQueue *queue)
{
    Replay *replay = queue->batch.count >= SHORTEST_GRAPH ? replay_for(queue) : NULL;
    if (!replay || !run_graph(queue->driver, replay, &queue->batch))
        launch_each(queue->driver, &queue->batch);
    queue->batch.count = queue->batch.number_count = 0;
}

void rt_cuda_enqueue(CudaQueue *queue, CudaFunction function, int threads, uint32_t groups, const uint64_t *parameters,
                     int count)
{
    Batch *batch = &queue->batch;
    if (batch->count == MOST_LAUNCHES || batch->number_count + count > MOST_NUMBERS ||
        (batch->count >= LONG_BATCH && function == batch->entries[0].function))
        rt_cuda_flush(queue);
    batch->entries[batch->count++] = (Entry){function, threads, groups, batch->number_count, count};
    memcpy(batch->numbers + batch->number_count, parameters, count * sizeof *parameters);
    batch->number_count += count;
}

CudaQueue *rt_cuda_queue_new(CudaDriver *driver)
{
    CudaQueue *queue = calloc(1, sizeof *queue);
    if (queue) {
        queue->driver = driver;
        queue->batch = (Batch){.entries = queue->entries, .numbers = queue->numbers};
    }
    return queue;
}

void rt_cuda_queue_free(CudaQueue *queue)
{
    for (int i = 0; i < 2 * REMEMBERED; i++)
        forget(queue->driver, &queue->sequences[i / 2].replays[i % 2]);
    free(queue);
}
