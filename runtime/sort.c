/* `argsort`: a stable radix sort, from the most significant digit, of keys that order as the elements do. */
#include "runtime/parallel.h"
#include "runtime/service.h"

#include <math.h>
#include <string.h>

enum { MOST_DIGIT_BITS = 10, MOST_FOR_INSERTION = 24, CHUNK_ELEMENTS = 4096 };

typedef struct {
    uint64_t key;
    int64_t index;
} Item;

static uint64_t key_of(DType dtype, Scalar value)
{
    const uint64_t sign = 1ULL << 63;

    if (!dtype_is_float(dtype))
        return (uint64_t)value.i ^ sign;
    if (isnan(value.f))
        return UINT64_MAX;
    return value.i < 0 ? -(uint64_t)value.i : value.i | sign; /* both zeros get one key */
}

static void insertion_sort(Item *items, int64_t count)
{
    for (int64_t i = 1; i < count; i++) {
        Item item = items[i];
        int64_t at = i;

        for (; at > 0 && items[at - 1].key > item.key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static int bit_length(uint64_t value)
{
    return 64 - __builtin_clzll(value);
}

/* A digit divides the range that the keys really span, into about as many buckets as there are items. */
static void sort_items(Item *items, Item *spare, int64_t count)
{
    if (count <= MOST_FOR_INSERTION) {
        insertion_sort(items, count);
        return;
    }

    uint64_t least = UINT64_MAX, most = 0;
    for (int64_t i = 0; i < count; i++) {
        least = items[i].key < least ? items[i].key : least;
        most = items[i].key > most ? items[i].key : most;
    }
    if (least == most)
        return;

    int digit_bits = bit_length(count) < MOST_DIGIT_BITS ? bit_length(count) : MOST_DIGIT_BITS;
    int shift = bit_length(most - least) > digit_bits ? bit_length(most - least) - digit_bits : 0;
    int64_t buckets = (int64_t)((most - least) >> shift) + 1;
    int64_t next[(1 << MOST_DIGIT_BITS) + 1]; /* where a bucket's next item goes */

    memset(next, 0, (buckets + 1) * sizeof *next);
    for (int64_t i = 0; i < count; i++)
        next[((items[i].key - least) >> shift) + 1]++;
    for (int64_t bucket = 1; bucket < buckets; bucket++)
        next[bucket] += next[bucket - 1];
    for (int64_t i = 0; i < count; i++)
        spare[next[(items[i].key - least) >> shift]++] = items[i];
    memcpy(items, spare, count * sizeof *items);

    for (int64_t bucket = 0, start = 0; shift > 0 && bucket < buckets; start = next[bucket++])
        if (next[bucket] - start > 1)
            sort_items(items + start, spare, next[bucket] - start);
}

typedef struct {
    const RtSite *site;
    const RtValue *input;
    int64_t *order;
    int64_t elements, row_length, chunk_length; /* a chunk is whole rows */
} Sort;

static void sort_rows(void *context, int64_t chunk)
{
    const Sort *sort = context;
    DType dtype = sort->input->dtype;
    int64_t length = sort->row_length, start = chunk * sort->chunk_length, end = start + sort->chunk_length;
    RtObject *room = rt_object_new(sort->site, 2 * length, sizeof(Item), false);
    Item *items = (Item *)room->data;

    for (int64_t row = start; row < end && row < sort->elements; row += length) {
        for (int64_t i = 0; i < length; i++)
            items[i] = (Item){key_of(dtype, scalar_load(dtype, sort->input->data, row + i)), i};
        sort_items(items, items + length, length);
        for (int64_t i = 0; i < length; i++)
            sort->order[row + i] = items[i].index;
    }
    rt_release(room);
}

RT_SERVICE(rt_argsort)
{
    const RtValue *input = &operands[0];
    int64_t elements = rt_element_count(input->rank, input->sizes);
    int64_t length = input->rank ? input->sizes[input->rank - 1] : 1;

    memcpy(result->sizes, input->sizes, input->rank * sizeof *input->sizes);
    int64_t *order = rt_result_elements(site, result);
    if (elements == 0)
        return;

    Sort sort = {site, input, order, elements, length, (CHUNK_ELEMENTS + length - 1) / length * length};
    rt_parallel(sort_rows, &sort, (elements + sort.chunk_length - 1) / sort.chunk_length);
}
