/* A device that runs PTX on an NVIDIA GPU, through the driver alone. */
#pragma once

#include "runtime/device.h"

/* A kernel's code is a string. It opens with this comment, whose first number is that in the kernel's name. */
#define RT_CUDA_KERNEL_NAME "kernel_%d"
#define RT_CUDA_HEADING "// " RT_CUDA_KERNEL_NAME ", in groups of %d threads\n"

/* Its parameters are two u64 for each buffer, the address and the offset of the last byte that it may touch, and then a
 * u32 for each word. The driver allows them 4 KiB. */
enum { RT_CUDA_MOST_PARAMETERS = 512, RT_CUDA_ALIGNMENT = 256 };

/* The first GPU, for the calling thread. It is an error if there is none. */
RtDevice *rt_cuda_open(const RtSite *site);
