/* What the parts of reverse mode share.
 *
 * The function is copied, as f.vjp, and walked backwards to build f.pullback. The rules use forward values freely, as
 * if they were in scope. When a reverse block is complete, `bring_primals` makes that true of the values that its
 * forward block defines, by computing them again or by extending the forward code to save them. */
#pragma once

#include "passes/autodiff/autodiff.h"

typedef struct {
    Autodiff *ad;
    Module *module;
    Arena *arena;
    bool is_masked, is_root;
    Map active;
    Map adjoints;  /* so far; a value without one has the adjoint zero */
    Map detached;  /* list elements that keep adjoints of their own for now */
    Map outliving; /* by op, the elements that are detached until it has been reversed */
    Map compared;  /* the values whose very bits the reverse relies on, which are never computed again */
} Reverser;

/* ---- adjoints.c ----
 * A tensor or list that was read from a list has no adjoint of its own. Its place is that element of the list's. */

bool is_active(const Reverser *r, const Value *value);
/* The value whose adjoint holds this one's. */
Value *adjoint_holder(const Reverser *r, Value *value);
void adjoint_add(Reverser *r, Builder *b, Value *value, Value *contribution);
/* The adjoint so far, made explicit, so that a part of it can be updated and the whole be put back. */
Value *adjoint_get(Reverser *r, Builder *b, Value *value);
void adjoint_put(Reverser *r, Builder *b, Value *value, Value *adjoint); /* NULL for zero */
/* A list has no adjoint before the op that changes it has been reversed, and to make one for an element's sake would
 * take time in proportion to its index. So an element that was read before such an op is detached until then. */
void detach_outliving_elements(Reverser *r, const Block *body);
void reattach_elements(Reverser *r, Builder *b, const Op *reversed);

/* ---- The rules ---- */

void reverse_op(Reverser *r, Builder *b, const Op *op); /* rules.c: ops without regions or callees */
void reverse_call(Reverser *r, Builder *b, Op *call);   /* calls.c */
void reverse_map(Reverser *r, Builder *b, Op *map);     /* maps.c */
/* Turns into loops, which tape what they read, the maps that read a little of a tensor that cannot be kept whole. */
void serialise_sparse_maps(const Autodiff *ad, Block *block, bool is_root);
/* slices.c: has calls pass whole tensors and subscripts, in place of slices that the callee reads little of. */
void unslice_calls(Autodiff *ad, Block *block);
/* views.c: makes views again in the branches and loops that use them, and of the rows that a nested map reads. */
void sink_views(Autodiff *ad, Block *block);
void narrow_nested_reads(Autodiff *ad, Block *block);
/* Makes a function give the fields of its last result, a record, instead, if they are few and in sight. */
bool open_record(Module *module, Func *vjp);

/* reverse.c: the ops from `last` back to just after `stop`, which may be NULL. */
void reverse_ops(Reverser *r, Builder *b, Op *last, const Op *stop);

/* The adjoints that a region op's reverse updates, and a reverse loop that carries them. */
Values threaded_values(const Reverser *r, const Op *op);
void thread_into_loop(Reverser *r, Builder *b, Op *loop, const Values *threaded);
void thread_out_of_loop(Reverser *r, Builder *body, Op *loop, const Values *threaded);

/* ---- tape.c ---- */

/* Keeping a tensor costs a copy if it is updated later. That must not be more than the function has spent on it. */
bool may_keep_whole(Value *value, bool is_root);

/* Fills in `compared`. */
void find_compared_values(Reverser *r, const Block *body);

/* `trip` is the forward trip that a loop's reverse body undoes. A function's values go from `pack` to `unpack`. */
typedef struct {
    Block *forward, *reverse;
    Value *trip;
    Op *pack, *unpack;
} BlockPair;

void bring_primals(const Reverser *r, const BlockPair *pair);
