/* A device that runs DXIL containers on the CPU, from their own bytes and with memory apart from the host's. It is for
 * testing what they mean, not for speed. It takes the shaders that backend/gpu makes: groups along X alone, and
 * register N for buffer N. */
#pragma once

#include "runtime/device.h"

/* NULL if LLVM cannot compile for this machine. */
RtDevice *executor_new(void);

/* Opens the device of -device=dxil for code that runs inside tfcc, which finds it by its name. */
RtDevice *rt_dxil_open(const RtSite *site);
