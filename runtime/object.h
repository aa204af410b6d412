/* Reference-counted objects: the one heap layout behind tensors, strings, lists, records and variables. */
#pragma once

#include "runtime/dtype.h"
#include "runtime/error.h"

#include <stdalign.h>
#include <stdatomic.h>

/* An array of `length` cells of `stride` bytes.
 *   tensor, string: plain elements. A string's bytes are followed by a zero.
 *   list:           plain elements if they are scalars, else an RtCell each.
 *   variable:       a list of one cell, which is written in place although it is shared.
 *   record:         an RtCell for each field; a scalar field has no object, and its element lies in `sizes`.
 * NULL stands for the IR's `none`: an empty string or list, and an absent tensor or record. */
typedef struct RtObject {
    _Atomic int64_t count;
    int64_t length, capacity; /* in cells */
    int32_t stride;
    bool nested;                   /* each cell starts with an object or NULL, of which it holds one count */
    bool is_marked;                /* see runtime/state.c */
    _Atomic bool is_taped;         /* -stats counts it among the tapes */
    bool is_remote;                /* see runtime/device.h */
    struct RtObject *next_waiting; /* links objects while they are freed or marked */
    struct RtLedgerPage *page;     /* NULL, or where runtime/ledger.c lists it, by the next two */
    struct RtObject *next, **link;
    alignas(64) char data[];
} RtObject;

typedef struct {
    RtObject *object;
    int64_t sizes[]; /* one for each axis of a tensor */
} RtCell;

/* One count of a new object. Nested cells are zeroed, and plain ones are not. Memory comes from a pool. */
RtObject *rt_object_new(const RtSite *site, int64_t length, int32_t stride, bool nested);

/* The same for a tensor. A negative size, or a product that overflows, is an error. */
RtObject *rt_tensor_new(const RtSite *site, int32_t element_bytes, int32_t rank, const int64_t *sizes);

/* The product of the sizes, or -1 for those errors. */
int64_t rt_element_count(int32_t rank, const int64_t *sizes);
_Noreturn void rt_fail_for_shape(const RtSite *site, int32_t rank, const int64_t *sizes);

/* Writes `[2, 3]`, and returns `text`. */
enum { SHAPE_TEXT_BYTES = 24 * MAX_RANK };
char *rt_shape_text(char text[SHAPE_TEXT_BYTES], int32_t rank, const int64_t *sizes);

RtObject *rt_string_new(const RtSite *site, const char *text, int64_t length);

static inline int64_t rt_length(const RtObject *object)
{
    return object ? object->length : 0;
}

static inline const char *rt_string_text(const RtObject *string)
{
    return string ? string->data : "";
}

/* Of a nested object. */
static inline RtObject *rt_cell_object(const RtObject *object, int64_t index)
{
    return ((const RtCell *)(object->data + index * object->stride))->object;
}

/* Frees an object whatever its count, and leaves those in its cells alone. */
void rt_object_free(RtObject *object);

/* Both accept NULL. rt_retain returns its argument. */
RtObject *rt_retain(RtObject *object);
void rt_release(RtObject *object);

/* Consumes a count, and returns the only count of an object with the same contents. */
RtObject *rt_unique(const RtSite *site, RtObject *object);

/* Consumes a list, which may be NULL or shared, and returns an unshared one of `length` cells. New cells are zeroed,
 * dropped ones are released, and growth is geometric. */
RtObject *rt_list_resize(const RtSite *site, RtObject *list, int64_t length, int32_t stride, bool nested);

/* The same with its length and cells unchanged, and room for `capacity` cells. */
RtObject *rt_list_reserve(const RtSite *site, RtObject *list, int64_t capacity, int32_t stride, bool nested);

/* The variable of this name, made with a zeroed cell by the first call. The runtime holds it: no count is returned. */
RtObject *rt_variable_named(const RtSite *site, const char *name, int32_t stride, bool nested);
void rt_variables_visit(void (*visit)(RtObject *variable, void *context), void *context);
/* Releases every named variable. Nothing may be running. */
void rt_variables_free(void);
