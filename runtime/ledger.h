/* The objects that one call into a library has made and not freed, so that an error can free them all. */
#pragma once

#include "runtime/object.h"

enum { RT_LEDGER_PAGES = 16 };

/* The threads that work for a call write on different pages, so they seldom wait for each other. */
typedef struct RtLedgerPage {
    alignas(64) atomic_bool is_locked;
    RtObject *first;
} RtLedgerPage;

/* A zeroed one is empty. */
typedef struct {
    RtLedgerPage pages[RT_LEDGER_PAGES];
} RtLedger;

/* Where this thread's new objects are entered; NULL outside a library. */
extern _Thread_local RtLedger *rt_ledger;

void rt_ledger_add(RtObject *object);
/* Does nothing to an object that is in no ledger. */
void rt_ledger_remove(RtObject *object);
/* Frees every object in it, whatever its count. No thread may be working for the call. */
void rt_ledger_clear(RtLedger *ledger);
