/* A Graphviz picture of a module: its ops grouped by device, the values between them, and the transfers. */
#pragma once

#include "ir/ir.h"

#include <stdio.h>

void print_dot(FILE *out, const Module *module);
