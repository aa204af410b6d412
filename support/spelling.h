/* Finds what a misspelt name was meant to be. */
#pragma once

/* Start one as `(Spelling){.written = name}`, and offer it each candidate. Of equally close ones, the first wins. */
typedef struct {
    const char *written;
    const char *best; /* NULL while nothing is close */
    int distance;
} Spelling;

void spelling_offer(Spelling *spelling, const char *candidate);
