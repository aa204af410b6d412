/* The text of the modules under std/, which the build embeds in the compiler. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name; /* the path below std/, without ".tl": "nn", "builtins/reduce" */
    const char *text; /* followed by a zero */
    size_t length;
} StdModule;

/* In order of name. The last entry is zeroed. */
extern const StdModule std_modules[];
