/* Named variables: a hash table that only grows, so that threads can search it without a lock. */
#include "runtime/ledger.h"

#include <stdlib.h>
#include <string.h>

typedef struct Entry {
    struct Entry *next;
    RtObject *variable;
    char name[];
} Entry;

enum { BUCKET_COUNT = 1024 };

static Entry *_Atomic buckets[BUCKET_COUNT];

static Entry *_Atomic *bucket_of(const char *name)
{
    uint32_t hash = 0;

    for (; *name; name++)
        hash = hash * 31 + (unsigned char)*name;
    return &buckets[hash % BUCKET_COUNT];
}

static Entry *entry_new(const RtSite *site, const char *name, int32_t stride, bool nested)
{
    RtObject *variable = rt_list_resize(site, NULL, 1, stride, nested);
    size_t name_bytes = strlen(name) + 1;
    Entry *entry = malloc(sizeof *entry + name_bytes);

    if (!entry) {
        rt_release(variable);
        rt_fail(site, "out of memory");
    }
    rt_ledger_remove(variable); /* it outlasts the call that makes it */
    entry->variable = variable;
    memcpy(entry->name, name, name_bytes);
    return entry;
}

static void entry_free(Entry *entry)
{
    rt_release(entry->variable);
    free(entry);
}

RtObject *rt_variable_named(const RtSite *site, const char *name, int32_t stride, bool nested)
{
    Entry *_Atomic *bucket = bucket_of(name);

    for (;;) {
        Entry *first = *bucket, *entry = first;

        while (entry && strcmp(entry->name, name) != 0)
            entry = entry->next;
        if (entry && (entry->variable->stride != stride || entry->variable->nested != nested))
            rt_fail(site, "the variable named '%s' already exists, with another type", name);
        if (entry)
            return entry->variable;

        entry = entry_new(site, name, stride, nested);
        entry->next = first;
        if (!atomic_compare_exchange_strong(bucket, &first, entry))
            entry_free(entry);
    }
}

void rt_variables_visit(void (*visit)(RtObject *variable, void *context), void *context)
{
    for (int i = 0; i < BUCKET_COUNT; i++)
        for (const Entry *entry = buckets[i]; entry; entry = entry->next)
            visit(entry->variable, context);
}

void rt_variables_free(void)
{
    for (int i = 0; i < BUCKET_COUNT; i++) {
        for (Entry *entry; (entry = buckets[i]);) {
            buckets[i] = entry->next;
            entry_free(entry);
        }
    }
}
