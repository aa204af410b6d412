/* Runs passes, in the standard order or in one that the user names. */
#pragma once

#include "passes/passes.h"

typedef struct {
    const char *name;
    void (*run)(PassContext *context);
    unsigned refuses; /* the kinds of module that it leaves as they are; see pipeline.c */
    const char *summary;
} Pass;

extern const Pass all_passes[]; /* ends in an entry without a name */
const Pass *pass_find(const char *name);

/* How far the standard order goes. It starts from wherever the module says that it is. */
typedef enum {
    GOAL_PARTITIONED, /* what -emit-ir prints */
    GOAL_INTERPRET,   /* owned, but not lowered, so that the interpreter is a reference for lowering too */
    GOAL_CODE,        /* lowered and owned, for a back end */
} Goal;

/* Called round each pass, to time, print or verify. `after` returns false to stop. Either may be NULL. */
typedef struct {
    void (*before)(void *data, const Pass *pass);
    bool (*after)(void *data, const Pass *pass);
    void *data;
} PassHooks;

/* Both return false once there is an error, or a hook has stopped them. The first warns if the pass cannot apply. */
bool pass_run(PassContext *context, const Pass *pass, const PassHooks *hooks);
bool pipeline_run(PassContext *context, Goal goal, const PassHooks *hooks);
