/* Zeroed memory that is released in bulk. Running out of it ends the compiler with a message. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

typedef struct ArenaChunk ArenaChunk;

/* A zeroed Arena is empty and ready for use. */
typedef struct {
    ArenaChunk *chunks;
    char *next, *end;
} Arena;

void *arena_alloc(Arena *arena, size_t bytes) __attribute__((returns_nonnull));
void arena_free(Arena *arena);

#define arena_new(arena, T) ((T *)arena_alloc((arena), sizeof(T)))
#define arena_array(arena, T, count) ((T *)arena_alloc((arena), sizeof(T) * (size_t)(count)))

/* A copy of `length` bytes, with a terminating zero. */
char *arena_strndup(Arena *arena, const char *text, size_t length);
char *arena_printf(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *arena_vprintf(Arena *arena, const char *format, va_list args) __attribute__((format(printf, 2, 0)));
