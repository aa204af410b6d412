/* Walks strided arrays a run of elements at a time, and computes on each run as widened scalars. */
#include "ir/interpreter/view.h"

#include "ir/scalar.h"

#include <math.h>
#include <string.h>

enum { MAX_SOURCES = 3, RUN_LENGTH = 256 };

void view_add_axis(View *view, int64_t size, int64_t stride)
{
    view->sizes[view->rank] = size;
    view->strides[view->rank++] = stride;
}

/* Unsigned, because the strides of an empty array may overflow harmlessly. */
static int64_t times(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

void view_lay_out(View *view, void *data, int element_bytes)
{
    view->data = data;
    int64_t stride = element_bytes;
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        view->strides[axis] = stride;
        stride = times(stride, view->sizes[axis]);
    }
}

bool view_is_row_major(const View *view)
{
    int64_t stride = dtype_bytes(view->dtype);
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        if (view->sizes[axis] > 1 && view->strides[axis] != stride)
            return false;
        stride = times(stride, view->sizes[axis]);
    }
    return true;
}

int64_t view_count(const View *view)
{
    return rt_element_count(view->rank, view->sizes);
}

View view_at(const View *view, int64_t index)
{
    View part = {.data = view->data + (index * view->strides[0]), .dtype = view->dtype};
    for (int axis = 1; axis < view->rank; axis++)
        view_add_axis(&part, view->sizes[axis], view->strides[axis]);
    return part;
}

/* ---- Walking ---- */

typedef struct {
    char *data;
    int64_t stride;
    DType dtype;
} Run;

/* Several arrays in step, in row-major order. Axis 0 here is the innermost. */
typedef struct {
    int count, rank;
    int64_t sizes[MAX_RANK], position[MAX_RANK], strides[MAX_RANK][1 + MAX_SOURCES];
    Run runs[1 + MAX_SOURCES];
    int64_t length; /* of the current runs; 0 at the end */
} Walk;

static void measure_runs(Walk *w)
{
    int64_t left = w->sizes[0] - w->position[0];
    w->length = left < RUN_LENGTH ? left : RUN_LENGTH;
}

/* Axes that follow one another in every array become one. */
static void add_walked_axis(Walk *w, int64_t size, const int64_t *strides)
{
    int inner = w->rank - 1;
    bool follows = inner >= 0;
    for (int k = 0; k < w->count && follows; k++)
        follows = strides[k] == times(w->strides[inner][k], w->sizes[inner]);
    if (follows) {
        w->sizes[inner] *= size;
        return;
    }
    w->sizes[w->rank] = size;
    w->position[w->rank] = 0;
    memcpy(w->strides[w->rank++], strides, sizeof w->strides[0]);
}

static void walk_begin(Walk *w, const View *target, const View *sources, int source_count)
{
    w->count = 1 + source_count;
    w->rank = 0;
    int64_t strides[1 + MAX_SOURCES] = {0};
    bool is_empty = false;
    for (int axis = target->rank - 1; axis >= 0; axis--) {
        strides[0] = target->strides[axis];
        for (int k = 0; k < source_count; k++)
            strides[1 + k] = sources[k].rank > 0 ? sources[k].strides[axis] : 0;
        is_empty |= target->sizes[axis] == 0;
        if (target->sizes[axis] > 1)
            add_walked_axis(w, target->sizes[axis], strides);
    }
    if (w->rank == 0)
        add_walked_axis(w, 1, strides);
    for (int k = 0; k < w->count; k++) {
        const View *view = k == 0 ? target : &sources[k - 1];
        w->runs[k] = (Run){view->data, w->strides[0][k], view->dtype};
    }
    measure_runs(w);
    if (is_empty)
        w->length = 0;
}

static void walk_on(Walk *w)
{
    for (int axis = 0; axis < w->rank; axis++) {
        int64_t step = axis == 0 ? w->length : 1;
        bool wraps = w->position[axis] + step == w->sizes[axis];
        if (wraps)
            step = -w->position[axis];
        w->position[axis] += step;
        for (int k = 0; k < w->count; k++)
            w->runs[k].data += step * w->strides[axis][k];
        if (!wraps) {
            measure_runs(w);
            return;
        }
    }
    w->length = 0;
}

/* The commonest types go without a call for each element. */
static inline Scalar load(Run run, int64_t i)
{
    const char *element = run.data + (i * run.stride);
    if (run.dtype == DT_F32)
        return (Scalar){.f = *(const float *)element};
    return run.dtype == DT_F64 ? (Scalar){.f = *(const double *)element} : scalar_load(run.dtype, element, 0);
}

static inline void store(Run run, int64_t i, Scalar value)
{
    char *element = run.data + (i * run.stride);
    if (run.dtype == DT_F32)
        *(float *)element = (float)value.f;
    else if (run.dtype == DT_F64)
        *(double *)element = value.f;
    else
        scalar_store(run.dtype, element, 0, value);
}

/* ---- Elementwise ---- */

void view_copy(const View *target, const View *source)
{
    Walk w;
    for (walk_begin(&w, target, source, 1); w.length > 0; walk_on(&w)) {
        Run to = w.runs[0], from = w.runs[1];
        for (int64_t i = 0, length = w.length; i < length; i++)
            store(to, i, load(from, i));
    }
}

void apply_to_scalars(const RtSite *site, Opcode code, DType dtype, const Scalar *operands, Scalar *result)
{
    const char *fault = scalar_evaluate(code, dtype, operands, result);
    if (fault)
        rt_fail_with(site, fault, (const int64_t[]){operands[0].i, operands[1].i});
}

void view_apply(const RtSite *site, Opcode code, DType dtype, const View *target, const View *sources)
{
    int count = op_info[code].arity;
    Scalar operands[RUN_LENGTH][MAX_SOURCES];
    Walk w;
    for (walk_begin(&w, target, sources, count); w.length > 0; walk_on(&w)) {
        int64_t length = w.length;
        for (int k = 0; k < count; k++) {
            Run from = w.runs[1 + k];
            for (int64_t i = 0; i < length; i++)
                operands[i][k] = load(from, i);
        }
        Run to = w.runs[0];
        for (int64_t i = 0; i < length; i++) {
            Scalar result;
            if (code == OP_CONVERT)
                result = scalar_convert(operands[i][0], dtype, to.dtype);
            else
                apply_to_scalars(site, code, dtype, operands[i], &result);
            store(to, i, result);
        }
    }
}

/* ---- Folds ---- */

typedef struct {
    Scalar value;
    double lost; /* what rounding has taken from a float sum */
} Total;

Fold fold_begin(const RtSite *site, Combiner combiner, DType dtype, const View *like)
{
    Fold fold = {combiner, rt_tensor_new(site, sizeof(Total), like->rank, like->sizes), *like};
    view_lay_out(&fold.totals, fold.memory->data, sizeof(Total));
    Total *totals = (Total *)fold.memory->data, identity = {combiner_identity(combiner, dtype), 0};
    for (int64_t i = 0; i < fold.memory->length; i++)
        totals[i] = identity;
    fold.totals.dtype = widened(dtype);
    return fold;
}

/* Knuth's two-sum. */
static void add_exactly(Total *total, double term)
{
    double sum = total->value.f + term, taken = sum - total->value.f;
    total->lost += (total->value.f - (sum - taken)) + (term - taken);
    total->value.f = sum;
}

void fold_add(const Fold *fold, const View *source, unsigned removed)
{
    View spread = {.data = fold->totals.data};
    for (int axis = 0, kept = 0; axis < source->rank; axis++)
        view_add_axis(&spread, source->sizes[axis], removed >> axis & 1 ? 0 : fold->totals.strides[kept++]);

    DType dtype = fold->totals.dtype;
    Opcode code = combiner_opcode(fold->combiner);
    Walk w;
    for (walk_begin(&w, &spread, source, 1); w.length > 0; walk_on(&w)) {
        Run to = w.runs[0], from = w.runs[1];
        for (int64_t i = 0, length = w.length; i < length; i++) {
            Total *total = (Total *)(to.data + (i * to.stride));
            if (code == OP_ADD && dtype == DT_F64)
                add_exactly(total, load(from, i).f);
            else
                scalar_evaluate(code, dtype, (const Scalar[]){total->value, load(from, i)}, &total->value);
        }
    }
}

void fold_end(const Fold *fold, const View *target)
{
    Total *totals = (Total *)fold->memory->data;
    for (int64_t i = 0; i < fold->memory->length; i++) {
        if (totals[i].lost != 0 && isfinite(totals[i].lost))
            totals[i].value.f += totals[i].lost;
    }
    view_copy(target, &fold->totals);
    rt_release(fold->memory);
}
