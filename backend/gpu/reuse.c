/* Lets the dispatches of an export share buffers whose uses do not overlap. */
#include "backend/gpu/manifest.h"

#include <string.h>

typedef struct Buffer {
    json_t *entry;
    size_t last_use;     /* a dispatch */
    struct Buffer *home; /* whose memory it has, from its first use on */
} Buffer;

typedef Vec(Buffer *) Buffers;

static Buffer *buffer_of(const Map *buffers, const json_t *user)
{
    const char *name = json_string_value(json_object_get(user, "buffer"));
    return name ? map_get_bytes(buffers, name, strlen(name)) : NULL;
}

/* What the engine fills or reads is never shared. */
static void reserve(const Map *buffers, const json_t *user)
{
    Buffer *buffer = buffer_of(buffers, user);
    if (buffer)
        buffer->home = buffer;
}

/* The idle one that wastes least. Sizes that are not numbers must be the same expression. */
static Buffer *find_home(const Buffers *homes, const Buffer *buffer, size_t dispatch)
{
    Buffer *best = NULL;
    json_int_t least_waste = 0;
    const json_t *needed = json_object_get(buffer->entry, "bytes");
    for (int i = 0; i < homes->count; i++) {
        const json_t *bytes = json_object_get(homes->at[i]->entry, "bytes");
        json_int_t waste = json_integer_value(bytes) - json_integer_value(needed);
        if (homes->at[i]->last_use >= dispatch || (best && waste >= least_waste))
            continue;
        if (json_is_integer(bytes) && json_is_integer(needed) ? waste >= 0 : json_equal(bytes, needed)) {
            best = homes->at[i];
            least_waste = waste;
        }
    }
    return best;
}

void reuse_buffers(Arena *arena, json_t *function)
{
    json_t *declared = json_object_get(function, "buffers"), *dispatches = json_object_get(function, "dispatches");
    json_t *item, *binding, *kept = json_array();
    Buffer *all = arena_array(arena, Buffer, json_array_size(declared));
    Map buffers = {.arena = arena};
    size_t i, k;
    json_array_foreach (declared, i, item) {
        const char *name = json_string_value(json_object_get(item, "name"));
        all[i].entry = item;
        map_put_bytes(&buffers, name, strlen(name), &all[i]);
    }
    json_array_foreach (json_object_get(function, "parameters"), i, item)
        reserve(&buffers, item);
    json_array_foreach (json_object_get(function, "results"), i, item)
        reserve(&buffers, item);
    json_array_foreach (dispatches, i, item) {
        reserve(&buffers, json_object_get(item, "status"));
        reserve(&buffers, json_object_get(item, "constants_in"));
        json_array_foreach (json_object_get(item, "bindings"), k, binding)
            if (buffer_of(&buffers, binding))
                buffer_of(&buffers, binding)->last_use = i;
    }

    Buffers homes = {0};
    json_array_foreach (dispatches, i, item) {
        json_array_foreach (json_object_get(item, "bindings"), k, binding) {
            Buffer *buffer = buffer_of(&buffers, binding);
            if (buffer && !buffer->home) {
                Buffer *idle = find_home(&homes, buffer, i);
                if (!idle)
                    vec_push(arena, &homes, buffer);
                buffer->home = idle ? idle : buffer;
                buffer->home->last_use = buffer->last_use;
            }
            if (buffer)
                json_object_set(binding, "buffer", json_object_get(buffer->home->entry, "name"));
        }
    }
    json_array_foreach (declared, i, item)
        if (all[i].home == &all[i])
            json_array_append(kept, item);
    json_object_set_new(function, "buffers", kept);
}
