/* Hash maps in an arena, keyed by pointers or by bytes. They cannot be iterated, so no output depends on addresses. */
#pragma once

#include "support/arena.h"

#include <stdint.h>

typedef struct MapEntry MapEntry;

/* Start one as `(Map){.arena = arena}`, and keep to one kind of key. A missing key has the value NULL. */
typedef struct {
    Arena *arena;
    MapEntry *entries;
    uint32_t count, capacity;
} Map;

void *map_get(const Map *map, const void *key);
void map_put(Map *map, const void *key, const void *value);

/* Small integers as values; a missing key has the value 0. */
int64_t map_get_int(const Map *map, const void *key);
void map_put_int(Map *map, const void *key, int64_t value);

/* Keys that are compared by content. The map keeps its own copy. */
void *map_get_bytes(const Map *map, const void *key, size_t bytes);
void map_put_bytes(Map *map, const void *key, size_t bytes, const void *value);
void *map_get_string(const Map *map, const char *key);
void map_put_string(Map *map, const char *key, const void *value);
