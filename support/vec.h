/* Growable arrays in an arena. A zeroed one is empty. */
#pragma once

#include "support/arena.h"

#define Vec(T)                                                                                                         \
    struct {                                                                                                           \
        T *at;                                                                                                         \
        int count, capacity;                                                                                           \
    }

/* Evaluates `vec` several times, and `item` once, before the array grows. */
#define vec_push(arena, vec, item)                                                                                     \
    do {                                                                                                               \
        __typeof__(*(vec)->at) pushed_ = (item);                                                                       \
        (vec)->at = (__typeof__((vec)->at))vec_make_room((arena), (void *)(vec)->at, (vec)->count, &(vec)->capacity,   \
                                                         sizeof pushed_);                                              \
        (vec)->at[(vec)->count++] = pushed_;                                                                           \
    } while (0)

#define vec_last(vec) ((vec)->at[(vec)->count - 1])

/* Declares `item`, and makes it a copy of each element in turn, those that the loop pushes included. The comma
 * drops a `const`. */
#define FOR_EACH(item, vec)                                                                                            \
    for (int item##_next = 0; item##_next == 0; item##_next = -1)                                                      \
        for (__typeof__((void)0, *(vec).at) item; item##_next < (vec).count && (item = (vec).at[item##_next], 1);      \
             item##_next++)

/* Returns `items`, or a larger copy if there is no room for one more. */
void *vec_make_room(Arena *arena, void *items, int count, int *capacity, size_t item_bytes)
    __attribute__((returns_nonnull));
