/* An assertion for the callers in this folder. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static inline void expect(int holds, const char *condition, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d: expected %s\n", line, condition);
    abort();
}
