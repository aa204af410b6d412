/* The growth step that every Vec shares. */
#include "support/vec.h"

#include <string.h>

void *vec_make_room(Arena *arena, void *items, int count, int *capacity, size_t item_bytes)
{
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 2;
    void *grown = arena_alloc(arena, (size_t)*capacity * item_bytes);
    return count ? memcpy(grown, items, (size_t)count * item_bytes) : grown;
}
