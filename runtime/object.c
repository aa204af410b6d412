/* Making, sharing, growing and freeing objects. */
#include "runtime/object.h"

#include "runtime/device.h"
#include "runtime/ledger.h"
#include "runtime/memory.h"
#include "runtime/stats.h"

#include <stdio.h>
#include <string.h>

/* The cells are left as they are found. */
static inline RtObject *allocate(const RtSite *site, int64_t length, int64_t capacity, int32_t stride, bool nested)
{
    int64_t bytes;

    if (__builtin_mul_overflow(capacity, stride, &bytes) || (uint64_t)bytes > INT64_MAX - sizeof(RtObject))
        rt_fail(site, "out of memory: %lld elements are needed", (long long)capacity);

    RtObject *object = rt_memory_take(site, (int64_t)sizeof(RtObject) + bytes);
    atomic_init(&object->count, 1);
    object->length = length;
    object->capacity = capacity;
    object->stride = stride;
    object->nested = nested;
    object->is_marked = object->is_remote = false;
    object->page = NULL;
    if (rt_ledger)
        rt_ledger_add(object);
    if (rt_stats_enabled) {
        atomic_init(&object->is_taped, false);
        rt_stat_add(RT_STAT_ALLOCATIONS, 1);
        rt_stat_add(RT_STAT_LIVE_BYTES, bytes);
    }
    return object;
}

void rt_object_free(RtObject *object)
{
    int64_t bytes = object->capacity * object->stride;

    if (object->is_remote)
        rt_remote_free_buffer(object);
    if (object->page)
        rt_ledger_remove(object);
    if (rt_stats_enabled)
        rt_stat_add(RT_STAT_LIVE_BYTES, -bytes);
    if (rt_stats_enabled && object->is_taped)
        rt_stat_add(RT_STAT_LIVE_TAPE_BYTES, -bytes);
    rt_memory_give(object, (int64_t)sizeof(RtObject) + bytes);
}

RtObject *rt_object_new(const RtSite *site, int64_t length, int32_t stride, bool nested)
{
    RtObject *object = allocate(site, length, length, stride, nested);

    if (nested)
        memset(object->data, 0, length * stride);
    return object;
}

char *rt_shape_text(char text[SHAPE_TEXT_BYTES], int32_t rank, const int64_t *sizes)
{
    int at = snprintf(text, SHAPE_TEXT_BYTES, "[");

    for (int32_t axis = 0; axis < rank && axis < MAX_RANK; axis++)
        at += snprintf(text + at, SHAPE_TEXT_BYTES - at, "%s%lld", axis ? ", " : "", (long long)sizes[axis]);
    snprintf(text + at, SHAPE_TEXT_BYTES - at, "]");
    return text;
}

int64_t rt_element_count(int32_t rank, const int64_t *sizes)
{
    int64_t product = 1;
    bool empty = false;

    /* Zeros are left out, so that every partial product fits too. */
    for (int32_t axis = 0; axis < rank; axis++) {
        if (sizes[axis] == 0)
            empty = true;
        else if (sizes[axis] < 0 || __builtin_mul_overflow(product, sizes[axis], &product))
            return -1;
    }
    return empty ? 0 : product;
}

__attribute__((noinline)) void rt_fail_for_shape(const RtSite *site, int32_t rank, const int64_t *sizes)
{
    char shape[SHAPE_TEXT_BYTES];

    rt_shape_text(shape, rank, sizes);
    for (int32_t axis = 0; axis < rank; axis++)
        if (sizes[axis] < 0)
            rt_fail(site, "the shape %s has a negative size", shape);
    rt_fail(site, "out of memory: the shape %s has too many elements", shape);
}

RtObject *rt_tensor_new(const RtSite *site, int32_t element_bytes, int32_t rank, const int64_t *sizes)
{
    int64_t count = rt_element_count(rank, sizes);

    if (count < 0)
        rt_fail_for_shape(site, rank, sizes);
    return allocate(site, count, count, element_bytes, false);
}

RtObject *rt_string_new(const RtSite *site, const char *text, int64_t length)
{
    RtObject *string = allocate(site, length, length + 1, 1, false);

    if (length)
        memcpy(string->data, text, length);
    string->data[length] = '\0';
    return string;
}

RtObject *rt_retain(RtObject *object)
{
    if (object)
        atomic_fetch_add_explicit(&object->count, 1, memory_order_relaxed);
    return object;
}

static bool is_unique(const RtObject *object)
{
    return atomic_load_explicit(&object->count, memory_order_acquire) == 1;
}

/* Returns whether the count was the last. The only owner needs no atomic update. */
static bool drop_count(RtObject *object)
{
    return object && (is_unique(object) || atomic_fetch_sub_explicit(&object->count, 1, memory_order_acq_rel) == 1);
}

/* Records nest as deeply as the recursion that made them, so the dead wait in a list and not on the stack. */
static __attribute__((noinline)) void free_nested(RtObject *dead)
{
    dead->next_waiting = NULL;
    while (dead) {
        RtObject *object = dead;

        dead = object->next_waiting;
        for (int64_t i = 0; object->nested && i < object->length; i++) {
            RtObject *child = rt_cell_object(object, i);

            if (drop_count(child)) {
                child->next_waiting = dead;
                dead = child;
            }
        }
        rt_object_free(object);
    }
}

void rt_release(RtObject *object)
{
    if (!drop_count(object))
        return;
    if (object->nested)
        free_nested(object);
    else
        rt_object_free(object);
}

/* Consumes a count of `old`, and returns a new object with its first `length` cells. */
static RtObject *relocate(const RtSite *site, RtObject *old, int64_t length, int64_t capacity)
{
    RtObject *object = allocate(site, length, capacity, old->stride, old->nested);

    memcpy(object->data, old->data, length * old->stride);
    if (is_unique(old) && length == old->length) {
        rt_object_free(old); /* its cells' counts have moved */
        return object;
    }
    for (int64_t i = 0; object->nested && i < length; i++)
        rt_retain(rt_cell_object(object, i));
    rt_release(old);
    return object;
}

RtObject *rt_unique(const RtSite *site, RtObject *object)
{
    return !object || is_unique(object) ? object : relocate(site, object, object->length, object->length);
}

RtObject *rt_list_reserve(const RtSite *site, RtObject *list, int64_t capacity, int32_t stride, bool nested)
{
    const int64_t least = 4;

    if (!list)
        return allocate(site, 0, capacity > least ? capacity : least, stride, nested);
    if (capacity <= list->capacity && is_unique(list))
        return list;
    if (capacity <= list->length)
        return relocate(site, list, list->length, list->length);
    return relocate(site, list, list->length, capacity > 2 * list->length ? capacity : 2 * list->length);
}

RtObject *rt_list_resize(const RtSite *site, RtObject *list, int64_t length, int32_t stride, bool nested)
{
    if (length < rt_length(list) && !is_unique(list))
        return relocate(site, list, length, length);

    list = rt_list_reserve(site, list, length, stride, nested);
    if (length > list->length)
        memset(list->data + list->length * stride, 0, (length - list->length) * stride);
    for (int64_t i = length; nested && i < list->length; i++)
        rt_release(rt_cell_object(list, i));
    list->length = length;
    return list;
}
