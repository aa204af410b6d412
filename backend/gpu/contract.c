/* Contractions of strided operands, convolutions among them: in tiles if they are kernels of their own and both sides
 * are wide, and otherwise an element at a time. */
#include "backend/gpu/contract.h"
#include "ir/ownership.h"

#include <string.h>

enum { NARROWEST_TILED = 8, SHORTEST_SHARED_SUM = 128 };

static LLVMValueRef size_of(Writer *w, const Op *op, const Letters *letters, char letter)
{
    int part = strchr(letters->parts[LEFT], letter) ? LEFT : RIGHT;
    return view_of(w, op->operands.at[part]).sizes[strchr(letters->parts[part], letter) - letters->parts[part]];
}

View contract_result_shape(Writer *w, const Op *op)
{
    Letters letters = contract_letters(op);
    View shape = shape_of(op->results.at[0]->type->dtype, 0, NULL);
    for (const char *letter = letters.parts[RESULT]; *letter; letter++)
        add_axis(&shape, size_of(w, op, &letters, *letter), NULL);
    return shape;
}

/* The letters that every part but `absent` has. */
static Axes axes_of(Writer *w, const Op *op, const View *parts, int absent)
{
    Letters letters = contract_letters(op);
    Axes axes = {0};
    for (const char *letter = letters.parts[absent == LEFT ? RIGHT : LEFT]; *letter; letter++) {
        bool belongs = true;
        for (int part = 0; part < PARTS; part++)
            belongs &= (strchr(letters.parts[part], *letter) == NULL) == (part == absent);
        for (int part = 0; part < PARTS && belongs; part++) {
            const char *found = strchr(letters.parts[part], *letter);
            LLVMValueRef stride = found ? parts[part].strides[found - letters.parts[part]] : llvm_i64(&w->e, 0);
            add_axis(&axes.in[part], size_of(w, op, &letters, *letter), stride);
        }
    }
    return axes;
}

LLVMValueRef count_of(Writer *w, const Axes *axes)
{
    return shape_count(w, &axes->in[LEFT]);
}

int64_t known_count(Writer *w, const Axes *axes)
{
    int64_t count;
    return llvm_is_known(count_of(w, axes), &count) ? count : INT64_MAX;
}

View moved(Writer *w, View view, const View *axes, LLVMValueRef position)
{
    LLVMValueRef indices[MAX_RANK];
    unflatten(w, axes, position, indices);
    for (int axis = 0; axis < axes->rank && view.buffer != NO_BUFFER; axis++)
        view.offset = emit_add(&w->e, view.offset, emit_mul(&w->e, indices[axis], axes->strides[axis]));
    return view;
}

/* ---- An element at a time ---- */

/* The sum for the result's element at `indices`. */
static LLVMValueRef sum_of_products(Writer *w, const Op *op, const Contraction *c, const LLVMValueRef *indices)
{
    Emitter *e = &w->e;
    Letters letters = contract_letters(op);
    View at[] = {c->parts[LEFT], c->parts[RIGHT]};
    for (int part = LEFT; part <= RIGHT; part++) {
        for (int axis = 0; axis < at[part].rank && at[part].buffer != NO_BUFFER; axis++) {
            const char *kept = strchr(letters.parts[RESULT], letters.parts[part][axis]);
            LLVMValueRef index = kept ? indices[kept - letters.parts[RESULT]] : llvm_i64(e, 0);
            at[part].offset = emit_add(e, at[part].offset, emit_mul(e, index, at[part].strides[axis]));
        }
    }
    Total total = total_begin(w, COMBINE_SUM, c->dtype, count_of(w, &c->terms));
    Sweep terms = begin_sweep(w, &c->terms.in[LEFT]);
    LLVMValueRef x = load_element(w, moved(w, at[LEFT], &c->terms.in[LEFT], terms.loop.index));
    LLVMValueRef y = load_element(w, moved(w, at[RIGHT], &c->terms.in[RIGHT], terms.loop.index));
    total_add(w, &total, gpu_combine(w, COMBINE_PROD, c->dtype, x, y));
    end_sweep(w, &terms);
    LLVMValueRef sum = total_end(w, &total);
    return w->scope == SCOPE_GROUP ? fold_over_group(w, COMBINE_SUM, c->dtype, sum) : sum;
}

/* Whether a group should share each sum: neighbouring threads then read neighbouring terms of the larger operand. */
static bool shares_sums(Writer *w, const Contraction *c)
{
    int larger = known_count(w, &c->lines[LEFT]) >= known_count(w, &c->lines[RIGHT]) ? LEFT : RIGHT;
    return w->scope == SCOPE_GRID && c->runs_along_terms[larger] && known_count(w, &c->terms) >= SHORTEST_SHARED_SUM;
}

static void write_elements(Writer *w, const Op *op, const Contraction *c)
{
    const View *result = &c->parts[RESULT];
    Sweep sweep = shares_sums(w, c) ? begin_group_sweep(w, result) : begin_sweep(w, result);
    View sum = shape_of(c->dtype, 0, NULL);
    sum.scalar = sum_of_products(w, op, c, sweep.indices);
    copy_to(w, (Destination){subview(w, *result, sweep.indices, result->rank), c->to.combiner, c->to.lost}, sum);
    end_sweep(w, &sweep);
}

/* ---- Choosing ---- */

/* The letter along which a part's elements are likely to be neighbours. A view's strides are seldom known, but
 * transpositions have been folded into the letters. */
static char inner_letter(const Op *op, int part)
{
    Letters letters = contract_letters(op);
    const Type *type = (part == RESULT ? op->results.at[0] : op->operands.at[part])->type;
    int axis = type->rank - 1;
    while (axis > 0 && type->sizes[axis] == 1)
        axis--;
    return axis < 0 ? '\0' : letters.parts[part][axis];
}

/* The 16-bit type that every element was widened from, if there is one; else the value's own. */
static DType source_dtype(const Value *value)
{
    while (value->kind == VALUE_RESULT) {
        const Op *op = value->op;
        if (op->code == OP_CONVERT && dtype_is_half(op->operands.at[0]->type->dtype))
            return value->type->dtype == DT_F32 ? op->operands.at[0]->type->dtype : value->type->dtype;
        if (op->code == OP_MAP && op->ints.at[value->index] == COMBINE_STACK)
            value = op->regions[0]->last->operands.at[value->index];
        else if (op_is_view(op) || op->code == OP_RETAIN)
            value = op->operands.at[0];
        else
            break;
    }
    return value->type->dtype;
}

static Contraction describe(Writer *w, const Op *op, Destination to)
{
    Letters letters = contract_letters(op);
    Contraction c = {.dtype = op->results.at[0]->type->dtype, .to = to};
    c.parts[RESULT] = to.view;
    for (int part = LEFT; part <= RIGHT; part++) {
        c.parts[part] = view_of(w, op->operands.at[part]);
        c.runs_along_terms[part] = !strchr(letters.parts[RESULT], inner_letter(op, part));
    }
    c.batch = axes_of(w, op, c.parts, PARTS);
    c.lines[LEFT] = axes_of(w, op, c.parts, RIGHT);
    c.lines[RIGHT] = axes_of(w, op, c.parts, LEFT);
    c.terms = axes_of(w, op, c.parts, RESULT);
    c.inner_side = strchr(letters.parts[RIGHT], inner_letter(op, RESULT)) ? RIGHT : LEFT;
    DType source = source_dtype(op->operands.at[LEFT]);
    c.factor_dtype = source == source_dtype(op->operands.at[RIGHT]) ? source : c.dtype;
    if (op->ints.count)
        c.factor_dtype = (DType)op->ints.at[0];
    return c;
}

void write_contract(Writer *w, const Op *op)
{
    const Value *result = op->results.at[0];
    bool is_stored = result->type->rank > 0 || w->scope == SCOPE_GRID;
    Contraction c =
        describe(w, op, is_stored ? destination_of(w, result, contract_result_shape(w, op)) : (Destination){0});
    if (!is_stored)
        bind_scalar(w, result, sum_of_products(w, op, &c, (LLVMValueRef[MAX_RANK]){0}));
    else if (w->scope == SCOPE_GRID && !is_emulated(w, c.dtype) && known_count(w, &c.lines[LEFT]) >= NARROWEST_TILED &&
             known_count(w, &c.lines[RIGHT]) >= NARROWEST_TILED)
        write_tiles(w, &c);
    else
        write_elements(w, op, &c);
}
