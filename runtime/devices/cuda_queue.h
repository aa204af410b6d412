/* Launches that have yet to go to the stream, and the graphs of sequences that have gone before. */
#pragma once

#include "runtime/devices/cuda_driver.h"

typedef struct CudaQueue CudaQueue;

/* NULL if the host is out of memory. */
CudaQueue *rt_cuda_queue_new(CudaDriver *driver);
/* Drops the launches that it still has. The stream must be idle. */
void rt_cuda_queue_free(CudaQueue *queue);

/* A parameter of 32 bits lies in the low half of its number. */
void rt_cuda_enqueue(CudaQueue *queue, CudaFunction function, int threads, uint32_t groups, const uint64_t *parameters,
                     int count);
void rt_cuda_flush(CudaQueue *queue);
