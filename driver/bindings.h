/* What other languages are told of a library: its C names, its header, and a description in JSON. */
#pragma once

#include "ir/interface.h"
#include "support/diagnostics.h"

/* Gives the library and its exports names that C and C++ accept, after the name of its source file. */
void name_symbols(Arena *arena, Interface *interface, const char *file_stem);

void print_header(FILE *out, Arena *arena, const Interface *interface);
void print_interface(FILE *out, Diagnostics *diags, const Interface *interface);
