/* A device that runs DXIL containers on Direct3D 12: WSL 2's, or vkd3d-proton. */
#pragma once

#include "runtime/device.h"

/* NULL if the executor is to run them instead: TFCC_DXIL_DEVICE chooses it, or is not set and the system has no device.
 */
RtDevice *rt_d3d12_find(const RtSite *site);
/* For an executable, which has no executor: that is an error. */
RtDevice *rt_d3d12_open(const RtSite *site);
