/* What libFuzzer calls. A target includes this, and defines the two static functions. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Gets the words after -ignore_remaining_args=1, as `main` would. */
static void start(int argc, char **argv);
static void try_input(const uint8_t *bytes, size_t length);

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    int own = 0;
    while (own + 1 < *argc && strcmp((*argv)[own], "-ignore_remaining_args=1") != 0)
        own++;
    start(*argc - own, *argv + own);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    try_input(bytes, length);
    return 0;
}
