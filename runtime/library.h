/* Calls from C into a library's exported functions. Each library has a runtime of its own. */
#pragma once

#include "runtime/object.h"

/* What an export does with variables, the random stream and collectives. One that changes them runs alone. */
typedef enum { RT_IGNORES_STATE, RT_READS_STATE, RT_CHANGES_STATE } RtAccess;

/* Calls `body`, after `start` if no call of that has succeeded yet. Returns 0, or 1 after an error, which leaves the
 * variables as they were. Either way it frees every object that `body` made, but for those that it has given away. */
int32_t rt_library_call(void (*start)(void), RtAccess access, void (*body)(void *arguments), void *arguments);

/* The error of this thread's latest call, or "". */
const char *rt_library_last_error(void);

/* Fails unless `address` could hold the tensor. A string or a scalar has rank 0. */
void rt_library_check(const RtSite *site, const char *name, const void *address, int32_t element_bytes, int32_t rank,
                      const int64_t *sizes);

/* What a borrowed tensor has for an object when it lies in the caller's memory. */
RtObject *rt_library_foreign(void);
RtObject *rt_library_string(const RtSite *site, const char *text);

/* These two consume a result, which may be NULL, and return one that nothing shares. */
RtObject *rt_library_own_tensor(const RtSite *site, RtObject *tensor);
RtObject *rt_library_own_string(const RtSite *site, RtObject *string);
/* Makes such an object the caller's, and returns its elements, which go to rt_library_free. It cannot fail. */
void *rt_library_give(RtObject *object);
void rt_library_free(void *elements);
