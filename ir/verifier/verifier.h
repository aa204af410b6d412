/* What the parts of the verifier share. The first fault in a function ends its check, so each rule may rely on those
 * before it. */
#pragma once

#include "ir/verify.h"

#include <setjmp.h>

typedef struct {
    Module *module;
    Diagnostics *diags;
    Map effect_free; /* the functions that have been found to be */

    Arena arena; /* for one function, like all below */
    const Func *func;
    const Op *op; /* being checked, or NULL */
    jmp_buf abandon;

    /* Known sizes must agree only in code that is sure to run. Elsewhere a pass may have learnt sizes that a guard or
     * a branch keeps apart. */
    bool is_reached;

    Map visible;     /* the values that dominate the op */
    Map debug_types; /* a variable's id and name -> its first debug op */
    Map transfers;   /* id -> its send, and then its recv */
    int map_depth;
} Verifier;

/* Reports a fault at the current op, or else at the function. */
void verifier_report(Verifier *v, const char *format, ...) __attribute__((format(printf, 2, 3)));
_Noreturn void verifier_abandon(Verifier *v);

/* The message's arguments are evaluated only for a fault. */
#define REQUIRE(v, condition, ...) ((condition) ? (void)0 : (verifier_report((v), __VA_ARGS__), verifier_abandon(v)))

typedef Vec(const Type *) Types;

/* Equal in all but sizes. */
bool types_alike(const Type *a, const Type *b);

/* The operands, attributes, results and regions of the current op, whose regions have been checked. */
void verify_op(Verifier *v);
/* The rules of ir/devices.h and ir/ownership.h, in a module that keeps all the others. */
void verify_devices(Verifier *v);
void verify_ownership(Verifier *v);
