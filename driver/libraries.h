/* Finds the C functions of a program that runs in this process. */
#pragma once

#include "driver/options.h"

/* Maps the name of each extern to its address in the libraries of -l, which stay loaded, or else in the process.
 * Returns false after an error. */
bool find_externs(Map *addresses, Diagnostics *diags, const Options *options, const Module *module);
