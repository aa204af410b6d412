/* Contractions of strided operands, convolutions among them: in shared tiles if they are kernels of their own and both
 * sides are wide, and otherwise an element at a time. */
#include "backend/gpu/writer.h"

#include <string.h>

enum { LEFT, RIGHT, RESULT, PARTS };
enum { TILE = 16, SIDE = 8, BLOCK = TILE / SIDE }; /* SIDE by SIDE threads each hold BLOCK by BLOCK sums */

/* The letters that are in the same parts, as one flat index. Each part sees them with its own strides. */
typedef struct {
    View in[PARTS];
} Axes;

typedef struct {
    DType dtype;
    View parts[PARTS];
    Destination to;
    Axes batch, rows, columns, terms;
} Contraction;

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

static LLVMValueRef count_of(Writer *w, const Axes *axes)
{
    return shape_count(w, &axes->in[LEFT]);
}

/* Moves a part to a position among some of its axes. */
static View moved(Writer *w, View view, const View *axes, LLVMValueRef position)
{
    LLVMValueRef indices[MAX_RANK];
    unflatten(w, axes, position, indices);
    for (int axis = 0; axis < axes->rank && view.buffer != NO_BUFFER; axis++)
        view.offset = emit_add(&w->e, view.offset, emit_mul(&w->e, indices[axis], axes->strides[axis]));
    return view;
}

static LLVMValueRef product(Writer *w, DType dtype, LLVMValueRef x, LLVMValueRef y)
{
    return gpu_combine(w, COMBINE_PROD, dtype, x, y);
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
    total_add(w, &total, product(w, c->dtype, x, y));
    end_sweep(w, &terms);
    LLVMValueRef sum = total_end(w, &total);
    return w->scope == SCOPE_GROUP ? fold_over_group(w, COMBINE_SUM, c->dtype, sum) : sum;
}

static void write_elements(Writer *w, const Op *op, const Contraction *c)
{
    const View *result = &c->parts[RESULT];
    Sweep sweep = w->scope == SCOPE_GRID && result->rank == 0 ? begin_group_sweep(w, result) : begin_sweep(w, result);
    View sum = shape_of(c->dtype, 0, NULL);
    sum.scalar = sum_of_products(w, op, c, sweep.indices);
    copy_to(w, (Destination){subview(w, *result, sweep.indices, result->rank), c->to.combiner, c->to.lost}, sum);
    end_sweep(w, &sweep);
}

/* ---- Tiles ---- */

static LLVMValueRef tile_count(Writer *w, const Axes *axes)
{
    LLVMValueRef padded = emit_add(&w->e, count_of(w, axes), llvm_i64(&w->e, TILE - 1));
    return LLVMBuildUDiv(w->e.builder, padded, llvm_i64(&w->e, TILE), "");
}

static Conditional if_within(Writer *w, LLVMValueRef i, const Axes *first, LLVMValueRef j, const Axes *second)
{
    LLVMBuilderRef b = w->e.builder;
    LLVMValueRef has_first = LLVMBuildICmp(b, LLVMIntSLT, i, count_of(w, first), "");
    return emit_if(&w->e, LLVMBuildAnd(b, has_first, LLVMBuildICmp(b, LLVMIntSLT, j, count_of(w, second), ""), ""));
}

static LLVMValueRef in_tile(Writer *w, LLVMValueRef tile, LLVMValueRef term, LLVMValueRef line)
{
    return shared_element(w, tile, emit_add(&w->e, emit_mul(&w->e, term, llvm_i64(&w->e, TILE)), line));
}

/* Copies both operands' next terms to their tiles, with zeros beyond the edges. */
static void fill_tiles(Writer *w, const Contraction *c, const View *parts, const LLVMValueRef *tiles,
                       const LLVMValueRef *corner, LLVMValueRef first_term)
{
    Emitter *e = &w->e;
    View square = shape_of(c->dtype, 2, (LLVMValueRef[]){llvm_i64(e, TILE), llvm_i64(e, TILE)});
    Sweep sweep = begin_sweep(w, &square);
    LLVMValueRef term = emit_add(e, first_term, sweep.indices[0]);
    for (int part = LEFT; part <= RIGHT; part++) {
        const Axes *lines = part == LEFT ? &c->rows : &c->columns;
        LLVMValueRef line = emit_add(e, corner[part], sweep.indices[1]);
        LLVMValueRef place = in_tile(w, tiles[part], sweep.indices[0], sweep.indices[1]);
        LLVMBuildStore(e->builder, LLVMConstNull(register_type(w, c->dtype)), place);
        Conditional within = if_within(w, line, lines, term, &c->terms);
        View element = moved(w, moved(w, parts[part], &lines->in[part], line), &c->terms.in[part], term);
        LLVMBuildStore(e->builder, load_element(w, element), place);
        emit_end_if(e, &within);
    }
    end_sweep(w, &sweep);
}

/* `lines` are the thread's rows and columns within the tiles. */
static void multiply_tiles(Writer *w, DType dtype, const LLVMValueRef *tiles, LLVMValueRef lines[2][BLOCK],
                           const Total *totals)
{
    Emitter *e = &w->e;
    Total sums[BLOCK * BLOCK];
    for (int i = 0; i < BLOCK * BLOCK; i++)
        sums[i] = total_begin(w, COMBINE_SUM, dtype, llvm_i64(e, TILE));
    CountedLoop term = emit_for(e, llvm_i64(e, 0), llvm_i64(e, TILE), llvm_i64(e, 1));
    LLVMValueRef factors[2][BLOCK];
    for (int part = LEFT; part <= RIGHT; part++)
        for (int i = 0; i < BLOCK; i++)
            factors[part][i] = LLVMBuildLoad2(e->builder, register_type(w, dtype),
                                              in_tile(w, tiles[part], term.index, lines[part][i]), "");
    for (int i = 0; i < BLOCK * BLOCK; i++)
        total_add(w, &sums[i], product(w, dtype, factors[LEFT][i / BLOCK], factors[RIGHT][i % BLOCK]));
    emit_end_for(e, &term);
    for (int i = 0; i < BLOCK * BLOCK; i++)
        total_add(w, &totals[i], total_end(w, &sums[i]));
}

static void write_tiles(Writer *w, const Contraction *c)
{
    Emitter *e = &w->e;
    add_to_grid(w, &c->batch.in[LEFT], 1);
    add_to_grid(w, &c->rows.in[LEFT], TILE);
    add_to_grid(w, &c->columns.in[LEFT], TILE);
    View grid = shape_of(c->dtype, 1, (LLVMValueRef[]){count_of(w, &c->batch)});
    add_axis(&grid, tile_count(w, &c->rows), NULL);
    add_axis(&grid, tile_count(w, &c->columns), NULL);
    Sweep group = begin_groups(w, shape_count(w, &grid));
    unflatten(w, &grid, group.loop.index, group.indices);

    View parts[PARTS], threads = shape_of(c->dtype, 2, (LLVMValueRef[]){llvm_i64(e, SIDE), llvm_i64(e, SIDE)});
    LLVMValueRef tiles[2], corner[2], own[MAX_RANK], lines[2][BLOCK];
    unflatten(w, &threads, w->thread, own);
    for (int part = 0; part < PARTS; part++)
        parts[part] = moved(w, c->parts[part], &c->batch.in[part], group.indices[0]);
    for (int part = LEFT; part <= RIGHT; part++) {
        tiles[part] = w->target->shared_array(w->target, register_type(w, c->dtype), TILE * TILE);
        corner[part] = emit_mul(e, group.indices[1 + part], llvm_i64(e, TILE));
        for (int i = 0; i < BLOCK; i++)
            lines[part][i] = emit_add(e, own[part], llvm_i64(e, (int64_t)i * SIDE));
    }

    Total totals[BLOCK * BLOCK];
    for (int i = 0; i < BLOCK * BLOCK; i++)
        totals[i] = total_begin(w, COMBINE_SUM, c->dtype, tile_count(w, &c->terms));
    CountedLoop terms = emit_for(e, llvm_i64(e, 0), count_of(w, &c->terms), llvm_i64(e, TILE));
    fill_tiles(w, c, parts, tiles, corner, terms.index);
    multiply_tiles(w, c->dtype, tiles, lines, totals);
    emit_end_for(e, &terms);

    for (int i = 0; i < BLOCK * BLOCK; i++) {
        LLVMValueRef row = emit_add(e, corner[LEFT], lines[LEFT][i / BLOCK]);
        LLVMValueRef column = emit_add(e, corner[RIGHT], lines[RIGHT][i % BLOCK]);
        Conditional within = if_within(w, row, &c->rows, column, &c->columns);
        View element = moved(w, moved(w, parts[RESULT], &c->rows.in[RESULT], row), &c->columns.in[RESULT], column);
        store_element(w, replacing(element), total_end(w, &totals[i]));
        emit_end_if(e, &within);
    }
    end_sweep(w, &group);
}

static bool is_narrow(Writer *w, const Axes *axes)
{
    int64_t count;
    return llvm_is_known(count_of(w, axes), &count) && count < TILE;
}

void write_contract(Writer *w, const Op *op)
{
    const Value *result = op->results.at[0];
    bool is_stored = result->type->rank > 0 || w->scope == SCOPE_GRID;
    Destination to = is_stored ? destination_of(w, result, contract_result_shape(w, op)) : (Destination){0};
    Contraction c = {.dtype = result->type->dtype, .to = to};
    c.parts[LEFT] = view_of(w, op->operands.at[LEFT]);
    c.parts[RIGHT] = view_of(w, op->operands.at[RIGHT]);
    c.parts[RESULT] = to.view;
    c.batch = axes_of(w, op, c.parts, PARTS);
    c.rows = axes_of(w, op, c.parts, RIGHT);
    c.columns = axes_of(w, op, c.parts, LEFT);
    c.terms = axes_of(w, op, c.parts, RESULT);

    if (!is_stored)
        bind_scalar(w, result, sum_of_products(w, op, &c, (LLVMValueRef[MAX_RANK]){0}));
    else if (w->scope == SCOPE_GRID && !is_narrow(w, &c.rows) && !is_narrow(w, &c.columns))
        write_tiles(w, &c);
    else
        write_elements(w, op, &c);
}
