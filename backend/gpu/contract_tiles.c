/* A contraction in tiles. A group makes one tile of the result, and each of its threads keeps a block of that in
 * registers. Each step multiplies some terms of both operands, from shared memory, while the next are being fetched. */
#include "backend/gpu/contract.h"
#include "backend/llvm/elementwise.h"
#include "ir/scalar.h"

#include <math.h>

enum {
    SIDE = SQUARE, /* a group is SIDE by SIDE threads, so a block also counts its tile's squares */
    MOST_BLOCK = 8,
    MOST_SUMS = MOST_BLOCK * MOST_BLOCK,
    RUN = 4,            /* of a thread's lines are neighbours, so that it can load them at once */
    FETCHED_BYTES = 32, /* by a thread, from one operand, in one step */
    MOST_FETCHED = FETCHED_BYTES / 4,
    MOST_DEPTH = 64,     /* terms in a step */
    CHUNK = 256,         /* terms that are summed before they join the total */
    ENOUGH_GROUPS = 128, /* to occupy a large GPU */
    WARP_ROWS = 2,       /* on tensor cores, a group is this many warps by WARP_COLUMNS */
    WARP_COLUMNS = SIDE * SIDE / WARP_THREADS / WARP_ROWS,
};
_Static_assert(MOST_GROUP_THREADS == SIDE * SIDE, "a target allows for these groups");

/* One operand's part in a tile. */
typedef struct {
    int block;                  /* lines for each thread; the tile has SIDE times as many */
    int line_pitch, term_pitch; /* in shared memory */
    LLVMValueRef shared, first_line;
    LLVMValueRef line, term;            /* the first that this thread fetches; the others are multiples of SIDE on */
    View lines[MOST_BLOCK];             /* where those lines start */
    LLVMValueRef fetched[MOST_FETCHED]; /* variables */
} Side;

typedef struct {
    Writer *w;
    const Contraction *c;
    bool uses_squares;
    int depth, sum_count;
    Side sides[2];
    LLVMValueRef sums[MOST_SUMS]; /* variables */
} Tiling;

static LLVMValueRef plus(Writer *w, LLVMValueRef x, int64_t number)
{
    return emit_add(&w->e, x, llvm_i64(&w->e, number));
}

static LLVMValueRef times(Writer *w, LLVMValueRef x, int64_t number)
{
    return emit_mul(&w->e, x, llvm_i64(&w->e, number));
}

/* A digit of the thread's id. */
static LLVMValueRef digit(Writer *w, int worth, int base)
{
    LLVMValueRef rest = LLVMBuildUDiv(w->e.builder, w->thread, llvm_i64(&w->e, worth), "");
    return LLVMBuildURem(w->e.builder, rest, llvm_i64(&w->e, base), "");
}

/* Whether a position is among the axes, given that it is in a piece of this length that starts there. */
static LLVMValueRef is_within(Writer *w, LLVMValueRef position, const Axes *axes, int piece)
{
    if (known_count(w, axes) % piece == 0)
        return llvm_int(w->e.i1, 1);
    return LLVMBuildICmp(w->e.builder, LLVMIntSLT, position, count_of(w, axes), "");
}

/* A fetch beyond an edge reads the first line or term again, so that it needs no branch. */
static View moved_within(Writer *w, View view, const Axes *axes, int part, LLVMValueRef position, int piece)
{
    LLVMValueRef within = is_within(w, position, axes, piece);
    return moved(w, view, &axes->in[part], LLVMBuildSelect(w->e.builder, within, position, llvm_i64(&w->e, 0), ""));
}

/* ---- Sizes ---- */

static double known_groups(const Tiling *t)
{
    double groups = (double)known_count(t->w, &t->c->batch);
    for (int part = LEFT; part <= RIGHT; part++)
        groups *= ceil((double)known_count(t->w, &t->c->lines[part]) / (SIDE * t->sides[part].block));
    return groups;
}

/* The largest blocks that the sizes fill, and that leave enough groups. Wide elements and compensated totals take more
 * registers, and a size that is not known may well be small. */
static void choose_sizes(Tiling *t)
{
    const Contraction *c = t->c;
    int64_t terms = known_count(t->w, &c->terms);
    int least = t->uses_squares ? WARP_COLUMNS : 1, *left = &t->sides[LEFT].block, *right = &t->sides[RIGHT].block;
    for (int part = LEFT; part <= RIGHT; part++) {
        int64_t lines = known_count(t->w, &c->lines[part]);
        bool is_light = dtype_bytes(c->dtype) <= 4 && terms <= (int64_t)CHUNK * CHUNK && lines < INT64_MAX;
        int *block = &t->sides[part].block;
        for (*block = is_light ? MOST_BLOCK : MOST_BLOCK / 2; *block > least && SIDE * *block / 2 >= lines;)
            *block /= 2;
    }
    while (known_groups(t) < ENOUGH_GROUPS && (*left > least || *right > least))
        *(*left >= *right ? left : right) /= 2;
    t->sum_count = *left * *right;

    int bytes = (dtype_bytes(c->dtype) > 4 ? 8 : 4) * (*left > *right ? *left : *right);
    for (t->depth = SIDE; t->depth < MOST_DEPTH && t->depth < terms && terms < INT64_MAX &&
                          2 * t->depth / SIDE * bytes <= FETCHED_BYTES;)
        t->depth *= 2;
}

/* ---- From the operands to shared memory ---- */

static int fetch_count(const Tiling *t, int part)
{
    return t->sides[part].block * t->depth / SIDE;
}

/* Neighbouring threads fetch neighbouring elements. Padding spreads their stores over the banks. */
static void begin_side(Tiling *t, int part, LLVMValueRef item, LLVMValueRef tile)
{
    Writer *w = t->w;
    const Contraction *c = t->c;
    Side *side = &t->sides[part];
    int width = SIDE * side->block, padding = t->uses_squares ? SQUARE : RUN;
    bool along_terms = c->runs_along_terms[part], is_by_line = t->uses_squares && along_terms;
    side->line_pitch = is_by_line ? t->depth + padding : 1;
    side->term_pitch = is_by_line ? 1 : width + padding;
    LLVMTypeRef type = t->uses_squares ? llvm_type(&w->e, c->factor_dtype, 1) : register_type(w, c->dtype);
    side->shared =
        w->target->shared_array(w->target, type, is_by_line ? width * side->line_pitch : t->depth * side->term_pitch);

    side->first_line = times(w, tile, width);
    side->line = digit(w, along_terms ? SIDE : 1, SIDE);
    side->term = digit(w, along_terms ? 1 : SIDE, SIDE);
    View start = moved(w, c->parts[part], &c->batch.in[part], item);
    for (int i = 0; i < side->block; i++) {
        LLVMValueRef line = plus(w, emit_add(&w->e, side->first_line, side->line), (int64_t)i * SIDE);
        side->lines[i] = moved_within(w, start, &c->lines[part], part, line, width);
    }
    for (int i = 0; i < fetch_count(t, part); i++)
        side->fetched[i] = new_variable(w, c->dtype);
}

static LLVMValueRef in_shared(Writer *w, const Side *side, LLVMValueRef line, LLVMValueRef term)
{
    LLVMValueRef row = times(w, line, side->line_pitch);
    return shared_element(w, side->shared, emit_add(&w->e, row, times(w, term, side->term_pitch)));
}

static void fetch(const Tiling *t, LLVMValueRef first_term)
{
    Writer *w = t->w;
    Conditional any =
        emit_if(&w->e, LLVMBuildICmp(w->e.builder, LLVMIntSLT, first_term, count_of(w, &t->c->terms), ""));
    for (int part = LEFT; part <= RIGHT; part++) {
        const Side *side = &t->sides[part];
        for (int i = 0; i < fetch_count(t, part); i++) {
            LLVMValueRef term = plus(w, emit_add(&w->e, first_term, side->term), (int64_t)(i / side->block) * SIDE);
            View element = moved_within(w, side->lines[i % side->block], &t->c->terms, part, term, t->depth);
            write_variable(w, side->fetched[i], load_element(w, element));
        }
    }
    emit_end_if(&w->e, &any);
}

/* Terms beyond the last become zeros. */
static void share(const Tiling *t, LLVMValueRef first_term)
{
    Writer *w = t->w;
    LLVMBuilderRef b = w->e.builder;
    for (int part = LEFT; part <= RIGHT; part++) {
        const Side *side = &t->sides[part];
        for (int i = 0; i < fetch_count(t, part); i++) {
            LLVMValueRef line = plus(w, side->line, (int64_t)(i % side->block) * SIDE);
            LLVMValueRef term = plus(w, side->term, (int64_t)(i / side->block) * SIDE);
            LLVMValueRef within = is_within(w, emit_add(&w->e, first_term, term), &t->c->terms, t->depth);
            LLVMValueRef x = read_variable(w, t->c->dtype, side->fetched[i]);
            x = LLVMBuildSelect(b, within, x, LLVMConstNull(LLVMTypeOf(x)), "");
            if (t->uses_squares)
                x = emit_convert(&w->e, x, DT_F32, t->c->factor_dtype);
            LLVMBuildStore(b, x, in_shared(w, side, line, term));
        }
    }
}

/* ---- Products in each thread's registers ---- */

/* Of the tile, for place `i` in the thread's block. */
static LLVMValueRef block_line(const Tiling *t, int part, int i)
{
    int run = t->sides[part].block < RUN ? t->sides[part].block : RUN;
    LLVMValueRef own = digit(t->w, part == t->c->inner_side ? 1 : SIDE, SIDE);
    return plus(t->w, times(t->w, own, run), (i / run * SIDE * run) + (i % run));
}

static LLVMValueRef multiply_add(Writer *w, DType dtype, LLVMValueRef x, LLVMValueRef y, LLVMValueRef sum)
{
    if (dtype_is_float(dtype))
        return emit_intrinsic(&w->e, "llvm.fmuladd", ARGS(x, y, sum));
    return gpu_combine(w, COMBINE_SUM, dtype, sum, gpu_combine(w, COMBINE_PROD, dtype, x, y));
}

static void multiply_blocks(const Tiling *t)
{
    Writer *w = t->w;
    Emitter *e = &w->e;
    DType dtype = t->c->dtype;
    CountedLoop term = emit_for(e, llvm_i64(e, 0), llvm_i64(e, t->depth), llvm_i64(e, 1));
    LLVMValueRef factors[2][MOST_BLOCK] = {0};
    for (int part = LEFT; part <= RIGHT; part++) {
        for (int i = 0; i < t->sides[part].block; i++) {
            LLVMValueRef place = in_shared(w, &t->sides[part], block_line(t, part, i), term.index);
            factors[part][i] = LLVMBuildLoad2(e->builder, register_type(w, dtype), place, "");
        }
    }
    for (int i = 0, columns = t->sides[RIGHT].block; i < t->sum_count; i++) {
        LLVMValueRef sum = read_variable(w, dtype, t->sums[i]);
        sum = multiply_add(w, dtype, factors[LEFT][i / columns], factors[RIGHT][i % columns], sum);
        write_variable(w, t->sums[i], sum);
    }
    emit_end_for(e, &term);
}

/* ---- Products on tensor cores. Each run of SQUARE_SHARE sums is a thread's share of one of its warp's squares. ----
 */

/* The first of the tile's lines that the warp's square `k` has. */
static LLVMValueRef square_line(const Tiling *t, int part, int k)
{
    int across = t->sides[RIGHT].block / WARP_COLUMNS, down = t->sides[LEFT].block / WARP_ROWS;
    LLVMValueRef warp =
        part == LEFT ? digit(t->w, WARP_THREADS * WARP_COLUMNS, WARP_ROWS) : digit(t->w, WARP_THREADS, WARP_COLUMNS);
    LLVMValueRef square =
        plus(t->w, times(t->w, warp, part == LEFT ? down : across), part == LEFT ? k / across : k % across);
    return times(t->w, square, SQUARE);
}

static Square factor_square(const Tiling *t, int part, int k, int term)
{
    const Side *side = &t->sides[part];
    bool is_by_line = side->term_pitch == 1;
    return (Square){in_shared(t->w, side, square_line(t, part, k), llvm_i64(&t->w->e, term)),
                    is_by_line ? side->line_pitch : side->term_pitch, is_by_line == (part == LEFT)};
}

static void multiply_squares(const Tiling *t)
{
    Writer *w = t->w;
    LLVMValueRef sums[MOST_SUMS];
    for (int i = 0; i < t->sum_count; i++)
        sums[i] = read_variable(w, DT_F32, t->sums[i]);
    for (int term = 0; term < t->depth; term += SQUARE) {
        for (int i = 0; i < t->sum_count; i += SQUARE_SHARE) {
            Square left = factor_square(t, LEFT, i / SQUARE_SHARE, term);
            Square right = factor_square(t, RIGHT, i / SQUARE_SHARE, term);
            w->target->add_square_product(w->target, t->c->factor_dtype, left, right, sums + i);
        }
    }
    for (int i = 0; i < t->sum_count; i++)
        write_variable(w, t->sums[i], sums[i]);
}

/* Passes each square through shared memory, after which a thread has the elements that result_line says. */
static void sort_squares(const Tiling *t, LLVMValueRef *sums)
{
    Writer *w = t->w;
    LLVMValueRef squares = w->target->shared_array(w->target, w->e.f32, SIDE * SIDE * SQUARE_SHARE);
    LLVMValueRef start = times(w, digit(w, WARP_THREADS, WARP_ROWS * WARP_COLUMNS), (int64_t)SQUARE * SQUARE);
    LLVMValueRef own = emit_add(&w->e, start, digit(w, 1, WARP_THREADS));
    for (int i = 0; i < t->sum_count; i += SQUARE_SHARE) {
        Square square = {shared_element(w, squares, start), SQUARE, t->c->inner_side == RIGHT};
        w->target->store_square(w->target, square, sums + i);
        w->target->barrier(w->target);
        for (int j = 0; j < SQUARE_SHARE; j++) {
            LLVMValueRef place = shared_element(w, squares, plus(w, own, (int64_t)j * WARP_THREADS));
            sums[i + j] = LLVMBuildLoad2(w->e.builder, w->e.f32, place, "");
        }
        w->target->barrier(w->target);
    }
}

/* ---- A tile ---- */

/* Of the tile, for the thread's sum `i`. */
static LLVMValueRef result_line(const Tiling *t, int part, int i)
{
    enum { LINES_AT_ONCE = WARP_THREADS / SQUARE };
    Writer *w = t->w;
    if (!t->uses_squares)
        return block_line(t, part, part == LEFT ? i / t->sides[RIGHT].block : i % t->sides[RIGHT].block);
    LLVMValueRef line = part == t->c->inner_side
                            ? digit(w, 1, SQUARE)
                            : plus(w, digit(w, SQUARE, LINES_AT_ONCE), (int64_t)(i % SQUARE_SHARE) * LINES_AT_ONCE);
    return emit_add(&w->e, square_line(t, part, i / SQUARE_SHARE), line);
}

static void store_sums(const Tiling *t, LLVMValueRef item, const LLVMValueRef *sums)
{
    Writer *w = t->w;
    const Contraction *c = t->c;
    View start = moved(w, c->parts[RESULT], &c->batch.in[RESULT], item);
    for (int i = 0; i < t->sum_count; i++) {
        View element = start;
        LLVMValueRef exists = llvm_int(w->e.i1, 1);
        for (int part = LEFT; part <= RIGHT; part++) {
            LLVMValueRef line = emit_add(&w->e, t->sides[part].first_line, result_line(t, part, i));
            LLVMValueRef within = is_within(w, line, &c->lines[part], SIDE * t->sides[part].block);
            exists = LLVMBuildAnd(w->e.builder, exists, within, "");
            element = moved(w, element, &c->lines[part].in[RESULT], line);
        }
        Conditional inside = emit_if(&w->e, exists);
        store_element(w, replacing(element), sums[i]);
        emit_end_if(&w->e, &inside);
    }
}

static LLVMValueRef piece_count(Writer *w, const Axes *axes, int piece)
{
    return LLVMBuildUDiv(w->e.builder, plus(w, count_of(w, axes), piece - 1), llvm_i64(&w->e, piece), "");
}

static void sum_terms(Tiling *t, LLVMValueRef *sums)
{
    Writer *w = t->w;
    Emitter *e = &w->e;
    DType dtype = t->c->dtype;
    LLVMValueRef terms = count_of(w, &t->c->terms);
    Total totals[MOST_SUMS];
    for (int i = 0; i < t->sum_count; i++) {
        totals[i] = total_begin(w, COMBINE_SUM, dtype, piece_count(w, &t->c->terms, CHUNK));
        t->sums[i] = new_variable(w, dtype);
    }
    fetch(t, llvm_i64(e, 0));
    CountedLoop chunk = emit_for(e, llvm_i64(e, 0), terms, llvm_i64(e, CHUNK));
    for (int i = 0; i < t->sum_count; i++)
        write_variable(w, t->sums[i], gpu_constant(w, dtype, combiner_identity(COMBINE_SUM, dtype)));

    CountedLoop step = emit_for(e, chunk.index, emit_min(e, plus(w, chunk.index, CHUNK), terms), llvm_i64(e, t->depth));
    w->target->barrier(w->target);
    share(t, step.index);
    /* Before the barrier, or a driver may put it off until after the products. */
    fetch(t, plus(w, step.index, t->depth));
    w->target->barrier(w->target);
    if (t->uses_squares)
        multiply_squares(t);
    else
        multiply_blocks(t);
    emit_end_for(e, &step);

    for (int i = 0; i < t->sum_count; i++)
        total_add(w, &totals[i], read_variable(w, dtype, t->sums[i]));
    emit_end_for(e, &chunk);
    for (int i = 0; i < t->sum_count; i++)
        sums[i] = total_end(w, &totals[i]);
}

void write_tiles(Writer *w, const Contraction *c)
{
    Tiling t = {.w = w, .c = c, .uses_squares = dtype_is_half(c->factor_dtype) && w->target->add_square_product};
    choose_sizes(&t);
    w->threads = SIDE * SIDE;
    View grid = shape_of(c->dtype, 1, (LLVMValueRef[]){count_of(w, &c->batch)});
    add_to_grid(w, &c->batch.in[LEFT], 1);
    for (int part = LEFT; part <= RIGHT; part++) {
        add_to_grid(w, &c->lines[part].in[part], SIDE * t.sides[part].block);
        add_axis(&grid, piece_count(w, &c->lines[part], SIDE * t.sides[part].block), NULL);
    }
    Sweep group = begin_groups(w, shape_count(w, &grid));
    unflatten(w, &grid, group.loop.index, group.indices);
    for (int part = LEFT; part <= RIGHT; part++)
        begin_side(&t, part, group.indices[0], group.indices[1 + part]);

    LLVMValueRef sums[MOST_SUMS];
    sum_terms(&t, sums);
    if (t.uses_squares)
        sort_squares(&t, sums);
    store_sums(&t, group.indices[0], sums);
    end_sweep(w, &group);
}
