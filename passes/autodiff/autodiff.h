/* What the parts of autodiff share. docs/autodiff.md explains the method. */
#pragma once

#include "passes/passes.h"
#include "passes/uses.h"

/* One round, in which the innermost derivatives are generated. */
typedef struct {
    Module *module;
    Diagnostics *diags;
    Arena *arena;
    bool check_derivatives;
    Map summaries;                       /* activity, by function and varied parameters */
    Map edges;                           /* the pairs of summaries of which one calls the other */
    Map variants;                        /* generated functions, by Request */
    Map slicers, originals, copy_counts; /* of the functions that slices.c copies */
    Vec(const Op *) trail;               /* the derivative and the calls under analysis, for notes */
} Autodiff;

enum { FLAG_VARIED = 1, FLAG_ACCUMULATES = 2 };

/* Which derivative of a function is wanted. */
typedef struct {
    Func *func;
    /* For each parameter and then each result. The pullback is handed the adjoint so far of a parameter that
     * accumulates, and adds to it, so that reading one element of it costs one element. */
    const int64_t *flags;
    bool is_masked; /* the call graph has an active `where`, so zero times anything must be zero */
    bool is_root;   /* the user called for it: it runs once for each `grad`, and its lists have no gaps */
} Request;

static inline const int64_t *result_flags(const Request *request)
{
    return request->flags + request->func->body->args.count;
}

/* The memo of generated functions. `kind` tells the modes apart. */
void *variant_find(const Autodiff *ad, const Request *request, Opcode kind);
void variant_remember(Autodiff *ad, const Request *request, Opcode kind, void *variant);

/* A `vjp` op, in no block, for all of a function's parameters and results that can have derivatives. */
const Op *whole_derivative(const Autodiff *ad, Func *func);

/* ---- activity.c ---- */

/* Reports what cannot be differentiated below a derivative op, and returns whether it needs masking. */
bool activity_check(Autodiff *ad, const Op *derivative);
/* The values of `copy`, a clone of the requested function, that depend on a varied parameter and affect a result. */
Map activity_find(Autodiff *ad, const Request *request, const Func *copy);
bool has_active_result(const Map *active, const Op *op);

/* ---- partials.c: each elementwise derivative, once for both modes ---- */

/* `d` times the derivative of the op's result in one operand, or NULL for zero. */
Value *build_partial(Builder *b, const Op *op, int operand, Value *d, bool is_masked);
/* The derivative of a max or min reduction, which its ties share equally. */
Value *build_share(Builder *b, const Op *reduce, Value *d, bool is_reverse);
/* Repeats a value of a reduce's result shape along the axes that it removed. */
Value *build_unreduce(Builder *b, const Op *reduce, Value *x);

/* ---- tangent.c ----
 * Inside a derivative, the tangent of a list may have gaps, which stand for zeros: so a zero costs nothing to make,
 * and one element costs one element. That of a record is a list of records to be summed, whose fields may be gaps. */

const Type *tangent_type(Module *module, const Type *type);
Value *tangent_zero(Builder *b, Value *like);
Value *tangent_add(Builder *b, const Type *type, Value *x, Value *y);
Value *tangent_add_to_gap(Builder *b, const Type *type, Value *maybe_gap, Value *y);
Value *tangent_or_zero(Builder *b, Value *maybe_gap, Value *like);
/* What an `extract` would read from the tangent of its tensor, at no more cost if that is a gap. */
Value *tangent_extract(Builder *b, Value *maybe_gap, const Op *extract);
Value *tangent_without_gaps(Builder *b, Value *tangent, Value *like);
/* Both take a record's fields, and a tangent for each, which is NULL where there is none. */
Value *tangent_pack(Builder *b, const Values *fields, Value *const *tangents);
void tangent_unpack(Builder *b, Value *tangent, const Values *fields, Value **tangents);

/* ---- maps.c ---- */

/* Makes a loop of each map that differentiates a call whose custom derivative has effects. Those can neither stand in
 * a map nor wait for its reverse to run it again. */
void serialise_maps_with_effects(Autodiff *ad, const Request *request, Func *copy);

/* ---- finite_differences.c ---- */

void check_custom_derivative(Autodiff *ad, Op *call, const Map *active);

/* ---- The two modes ---- */

/* f.jvp takes the parameters and then the flagged ones' tangents, and gives the results and then theirs. */
Func *generate_jvp(Autodiff *ad, const Request *request);

/* f.vjp takes the parameters, and gives the results and a record, or else that record's few fields. f.pullback takes
 * the record, the flagged results' adjoints and the accumulators, and gives the flagged parameters' adjoints. */
typedef struct {
    Func *vjp, *pullback;
    bool gives_fields;
} Reverse;

const Reverse *generate_reverse(Autodiff *ad, const Request *request);
