/* Reads a DXIL container that backend/dxil has written, and so trusts it. */
#pragma once

#include <stdint.h>
#include <string.h>

static inline uint32_t container_word(const char *bytes, int index)
{
    uint32_t word;
    memcpy(&word, bytes + (index * sizeof word), sizeof word);
    return word;
}

/* The payload of a part that it has. */
static inline const char *container_part(const char *container, const char *name)
{
    enum { FIRST_OFFSET = 8, NAME_BYTES = 4, PART_HEADER_BYTES = 8 };
    int index = FIRST_OFFSET;

    while (memcmp(container + container_word(container, index), name, NAME_BYTES) != 0)
        index++;
    return container + container_word(container, index) + PART_HEADER_BYTES;
}
