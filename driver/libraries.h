/* Loads the libraries that -l names into this process, for a program that runs in it. */
#pragma once

#include "driver/options.h"

typedef Vec(void *) Libraries; /* handles from dlopen, which stay open */

/* Their symbols become visible to the whole process. Returns false after an error. */
bool libraries_open(Libraries *libraries, Arena *arena, Diagnostics *diags, const Options *options);
