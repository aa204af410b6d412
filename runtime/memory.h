/* Raw memory, aligned to 64 bytes, from a pool that each thread keeps. */
#pragma once

#include "runtime/error.h"

/* Running out is an error. Any thread may give a block back, with the size that was asked for. */
void *rt_memory_take(const RtSite *site, int64_t bytes);
void rt_memory_give(void *block, int64_t bytes);

/* This thread's own memory. It is reused, and lasts until the thread asks again.
 * Memory that the chunks of one parallel call share is an object instead. */
void *rt_scratch(const RtSite *site, int64_t bytes);
