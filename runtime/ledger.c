/* Lists the objects that a call has made. Each page of a ledger is a doubly linked list through the objects'
 * headers, behind a spin lock. */
#include "runtime/ledger.h"

#include <sched.h>

_Thread_local RtLedger *rt_ledger;

static void lock(RtLedgerPage *page)
{
    while (atomic_exchange_explicit(&page->is_locked, true, memory_order_acquire))
        sched_yield();
}

static void unlock(RtLedgerPage *page)
{
    atomic_store_explicit(&page->is_locked, false, memory_order_release);
}

static RtLedgerPage *own_page(void)
{
    static _Atomic uint32_t threads;
    static _Thread_local uint32_t number;

    if (!number)
        number = ++threads;
    return &rt_ledger->pages[number % RT_LEDGER_PAGES];
}

void rt_ledger_add(RtObject *object)
{
    RtLedgerPage *page = own_page();

    lock(page);
    object->page = page;
    object->next = page->first;
    object->link = &page->first;
    if (page->first)
        page->first->link = &object->next;
    page->first = object;
    unlock(page);
}

void rt_ledger_remove(RtObject *object)
{
    RtLedgerPage *page = object->page;

    if (!page)
        return;
    lock(page);
    *object->link = object->next;
    if (object->next)
        object->next->link = object->link;
    unlock(page);
    object->page = NULL;
}

void rt_ledger_clear(RtLedger *ledger)
{
    for (int i = 0; i < RT_LEDGER_PAGES; i++)
        while (ledger->pages[i].first)
            rt_object_free(ledger->pages[i].first);
}
