/* A bump allocator over a list of chunks. */
#include "support/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* AddressSanitizer is told which bytes have been handed out, and gets a gap after each allocation. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define GAP_BYTES 16
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes)
#define GAP_BYTES 0
#endif

enum { CHUNK_BYTES = 64 * 1024 };

struct ArenaChunk {
    ArenaChunk *next;
    alignas(max_align_t) char data[];
};

static char *add_chunk(Arena *arena, size_t bytes)
{
    ArenaChunk *chunk = calloc(1, sizeof *chunk + bytes);
    if (!chunk) {
        fputs("tfcc: error: out of memory\n", stderr);
        exit(1);
    }
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    return chunk->data;
}

void *arena_alloc(Arena *arena, size_t bytes)
{
    if (bytes > CHUNK_BYTES / 4)
        return add_chunk(arena, bytes);
    size_t room = (bytes + GAP_BYTES + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->next || room > (size_t)(arena->end - arena->next)) {
        arena->next = add_chunk(arena, CHUNK_BYTES);
        arena->end = arena->next + CHUNK_BYTES;
        ASAN_POISON_MEMORY_REGION(arena->next, CHUNK_BYTES);
    }
    ASAN_UNPOISON_MEMORY_REGION(arena->next, bytes);
    arena->next += room;
    return arena->next - room;
}

void arena_free(Arena *arena)
{
    while (arena->chunks) {
        ArenaChunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        free(chunk);
    }
    *arena = (Arena){0};
}

char *arena_strndup(Arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_vprintf(Arena *arena, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);

    char *text = arena_alloc(arena, bytes);
    vsnprintf(text, bytes, format, args);
    return text;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}
