/* The effect analysis: which resources each op reads and writes, and so which ops must keep their order. It refines
 * op_effects(), which knows only the kinds of resource. docs/effects.md has the rules. */
#pragma once

#include "ir/ir.h"

typedef enum {
    RESOURCE_EVERYTHING,   /* what an unknown effect writes */
    RESOURCE_ANY_VARIABLE, /* what an unknown handle refers to */
    RESOURCE_STREAM,       /* output, files, random numbers, collectives, or the transfers of one device */
    RESOURCE_VARIABLE,
} ResourceKind;

typedef struct Resource Resource;

/* The variables that a handle may refer to. More than MAX_TARGETS count as RESOURCE_ANY_VARIABLE, which stands alone.
 */
enum { MAX_TARGETS = 8 };
typedef struct {
    int count;
    Resource *at[MAX_TARGETS];
} Targets;

struct Resource {
    ResourceKind kind;
    bool is_single;         /* it is one variable throughout a call of the function, unlike one that a loop makes */
    bool is_local;          /* the function made it, or got it fresh from a call */
    const Value *parameter; /* if it stands for what this parameter refers to... */
    Targets passed;         /* ...and what that is in the callers */
};

typedef struct {
    Resource *resource;
    bool writes;
} Access;

typedef Vec(Access) Accesses;
typedef struct Effects Effects;

/* Summarises the module too. The result lives in `arena`, and knows only the ops and values that exist now. */
Effects *effects_analyse(Module *module, Arena *arena);

/* What an op touches, with its regions and its callee. Different resources here are different things, but for the two
 * unknown kinds. A resource may appear more than once. */
Accesses effects_of(const Effects *effects, const Op *op);
/* What a handle may refer to, in the same terms. */
Targets effects_targets(const Effects *effects, const Value *handle);
/* A key that two handles in one function share only if they are certain to refer to the same variable. */
const void *effects_identity(const Effects *effects, const Value *handle);

/* ---- Order ---- */

typedef struct EffectNode EffectNode;
typedef Vec(EffectNode *) EffectNodes;

/* An op with effects, and the ops of its block that it must directly follow and precede, in program order. No edge is
 * implied by others. */
struct EffectNode {
    const Op *op;
    EffectNodes predecessors, successors;
};

/* The ops of a block that have effects, in order. Those without successors are the block's sinks. */
EffectNodes effects_order(const Effects *effects, const Block *block, Arena *arena);
