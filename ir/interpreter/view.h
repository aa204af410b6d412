/* Strided arrays, and all the arithmetic that the interpreter does on them. */
#pragma once

#include "ir/op.h"
#include "runtime/object.h"

/* `dtype` is how the elements are stored, so a widened Scalar is an array of rank 0 of f64 or i64. */
typedef struct {
    char *data;
    DType dtype;
    int rank;
    int64_t sizes[MAX_RANK], strides[MAX_RANK]; /* strides are in bytes */
} View;

static inline DType widened(DType dtype)
{
    return dtype_is_float(dtype) ? DT_F64 : DT_I64;
}

void view_add_axis(View *view, int64_t size, int64_t stride);
void view_lay_out(View *view, void *data, int element_bytes); /* row-major */
bool view_is_row_major(const View *view);
int64_t view_count(const View *view);
/* Without the first axis, at `index` along it. */
View view_at(const View *view, int64_t index);

/* In the functions below, each source has the target's shape or rank 0. */

/* Between two float types, or two of the others. */
void view_copy(const View *target, const View *source);
/* An elementwise op, with the `dtype` of ir/scalar.h. The target may be one of the sources. */
void view_apply(const RtSite *site, Opcode code, DType dtype, const View *target, const View *sources);
void apply_to_scalars(const RtSite *site, Opcode code, DType dtype, const Scalar *operands, Scalar *result);

/* Running results of a combiner, which are widened, and compensated if they are sums. */
typedef struct {
    Combiner combiner;
    RtObject *memory;
    View totals;
} Fold;

/* One result for each element of `like`. */
Fold fold_begin(const RtSite *site, Combiner combiner, DType dtype, const View *like);
/* The axes of `source` that are not among the bits of `removed` are those of the results. */
void fold_add(const Fold *fold, const View *source, unsigned removed);
void fold_end(const Fold *fold, const View *target);
