/* Standard output, and the progress bar that may share a terminal with it. */
#pragma once

#include "runtime/error.h"

/* Fails if anything that was written to standard output has been lost. */
void rt_console_flush(const RtSite *site);

/* Leaves both streams ready for other text. */
void rt_console_end(void);
