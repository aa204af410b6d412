/* What the parts of the simplifier share. */
#pragma once

#include "ir/ownership.h"
#include "passes/uses.h"

/* One sweep over one function. Ops are visited in order, so their operands are already as simple as they get. */
typedef struct {
    Module *module;
    Arena *arena;
    bool changed;
    Map replaced;  /* value to value */
    Map open;      /* the blocks that enclose the current op, to their Scope */
    Map facts;     /* value to Fact: what it equals past a guard, or in an arm of an `if` */
    Map available; /* an op's key to an equal op, which serves if its block is open */
    Map ranges;    /* integer to Range */
    Map updated;   /* the values that may have been written in place by now */

    /* Reads of a variable are equal within an era, which any other access ends. An element that is taken from one read
     * and stored through the next is then seen to be the same, and is updated in place. */
    int64_t era, eras, accesses;
} Simplifier;

/* Whether to read a tensor here, or the one that it is a view of, would make an earlier update copy it. */
static inline bool was_updated(const Simplifier *s, Value *value)
{
    return map_get(&s->updated, value) || map_get(&s->updated, view_base(value));
}

/* The value as it is now known, at the current op. */
Value *simplified(const Simplifier *s, Value *value);

/* Both ends are included. */
typedef struct {
    int64_t low, high;
} Range;

/* ranges.c: what is known of i64 scalars. */
void range_record(Simplifier *s, const Value *value);
Range range_of(const Simplifier *s, const Value *value);
Value *simplify_integer(Simplifier *s, Builder *b, const Op *op);

/* rules.c: a simpler value for the one result of an op without regions, or NULL. */
Value *simplify_value(Simplifier *s, Builder *b, Op *op);

/* powers.c: x to a constant scalar power, or NULL if `pow` is better. */
Value *expand_power(Builder *b, Value *x, const Value *exponent);

/* views.c: the cases of that for these ops. */
Value *simplify_broadcast(Simplifier *s, Builder *b, const Op *op);
Value *simplify_reshape(Simplifier *s, Builder *b, const Op *op);
Value *simplify_extract(Simplifier *s, Builder *b, const Op *op);
Value *simplify_update(const Simplifier *s, Builder *b, const Op *op);
Shape stated_shape(const Op *op); /* the sizes among the operands of an op that HAS_SIZES */

/* regions.c: the first runs before an op's regions are visited, and says whether it has dissolved the op. */
bool dissolve_region(Simplifier *s, Op *op);
void simplify_region_results(Simplifier *s, Op *op);
/* Text that is built just before an `if`, for one arm alone, moves into that arm: an assert's message, above all. */
void sink_text(Arena *arena, Func *func);
