/* Hash maps. Open addressing with linear probing, at most half full. */
#include "support/map.h"

#include <stdbool.h>
#include <string.h>

typedef struct {
    const void *data; /* NULL in a free entry */
    uint32_t hash;
    uint32_t bytes; /* BY_ADDRESS if the pointer itself is the key */
} Key;

struct MapEntry {
    Key key;
    union {
        const void *pointer;
        int64_t number;
    };
};

#define BY_ADDRESS UINT32_MAX
#define GOLDEN_RATIO 0x9e3779b97f4a7c15U

static Key address_key(const void *pointer)
{
    return (Key){pointer, (uint32_t)((uintptr_t)pointer * GOLDEN_RATIO >> 32), BY_ADDRESS};
}

static Key content_key(const void *data, size_t bytes)
{
    uint64_t hash = bytes;
    for (size_t at = 0; at < bytes; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)data + at, bytes - at < sizeof word ? bytes - at : sizeof word);
        hash = ((hash << 29 | hash >> 35) ^ word) * GOLDEN_RATIO;
    }
    return (Key){data, (uint32_t)(hash >> 32), (uint32_t)bytes};
}

static bool same_key(Key a, Key b)
{
    if (a.bytes == BY_ADDRESS)
        return a.data == b.data;
    return a.hash == b.hash && a.bytes == b.bytes && memcmp(a.data, b.data, a.bytes) == 0;
}

/* The key's entry, or the free one where it belongs. */
static MapEntry *probe(const Map *map, Key key)
{
    for (uint32_t i = key.hash;; i++) {
        MapEntry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key.data || same_key(entry->key, key))
            return entry;
    }
}

static MapEntry lookup(const Map *map, Key key)
{
    return map->count ? *probe(map, key) : (MapEntry){0};
}

static void grow(Map *map)
{
    Map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 8;
    map->entries = arena_array(map->arena, MapEntry, map->capacity);
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key.data)
            *probe(map, old.entries[i].key) = old.entries[i];
}

static MapEntry *claim(Map *map, Key key)
{
    if (2 * map->count >= map->capacity)
        grow(map);
    MapEntry *entry = probe(map, key);
    if (!entry->key.data) {
        if (key.bytes != BY_ADDRESS)
            key.data = arena_strndup(map->arena, key.data, key.bytes);
        entry->key = key;
        map->count++;
    }
    return entry;
}

void *map_get(const Map *map, const void *key)
{
    return (void *)lookup(map, address_key(key)).pointer;
}

void map_put(Map *map, const void *key, const void *value)
{
    claim(map, address_key(key))->pointer = value;
}

int64_t map_get_int(const Map *map, const void *key)
{
    return lookup(map, address_key(key)).number;
}

void map_put_int(Map *map, const void *key, int64_t value)
{
    claim(map, address_key(key))->number = value;
}

void *map_get_bytes(const Map *map, const void *key, size_t bytes)
{
    return (void *)lookup(map, content_key(key, bytes)).pointer;
}

void map_put_bytes(Map *map, const void *key, size_t bytes, const void *value)
{
    claim(map, content_key(key, bytes))->pointer = value;
}

void *map_get_string(const Map *map, const char *key)
{
    return map_get_bytes(map, key, strlen(key));
}

void map_put_string(Map *map, const char *key, const void *value)
{
    map_put_bytes(map, key, strlen(key), value);
}
