/* The thread pool. */
#pragma once

#include "runtime/memory.h"

typedef void RtChunk(void *context, int64_t chunk);

/* Calls `run` once for each chunk in 0..chunks, on any threads and in any order, and returns when all have finished.
 * A caller's result must be the same for any thread count, so the chunks of a sum never depend on it. Each thread
 * starts on the same share of the range every time, so neighbouring chunks should touch neighbouring memory.
 * A call from inside a chunk, or while another thread has the pool, runs serially. If a chunk fails, so does this. */
void rt_parallel(RtChunk *run, void *context, int64_t chunks);

/* The caller included. The default is TFCC_THREADS, or else the cores that the process may use. */
int32_t rt_thread_count(void);
/* How many of them rt_parallel would use now: 1 while the pool is taken. */
int32_t rt_free_threads(void);
/* Before any parallel work; 0 asks for the default. */
void rt_set_thread_count(int32_t count);
