/* Generates the kernels of contractions: register tiles, dot products and packing. None has a masked or a scalar edge.
 * Where the elements do not fill the last vector, it moves back to overlap the one before. */
#include "backend/llvm/contract/kernels.h"

#include "backend/llvm/elementwise.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum {
    MAX_LANES = 16,
    ROWS_AHEAD = 8,  /* the processor does not prefetch from one page to the next, so packing does */
    ROWS_COPIED = 4, /* at a time */
    DOT_CHAINS = 4,  /* independent sums, which hide the latency of an addition */
};

typedef struct {
    DType dtype;
    int lanes;
    int rows, vectors; /* of a tile */
    bool along_sum;    /* of dot products: the lanes hold the terms of one, and not a term of each */
} Kernel;

/* ---- Pieces ---- */

LLVMValueRef emit_multiply_add(Emitter *e, DType dtype, LLVMValueRef x, LLVMValueRef y, LLVMValueRef sum)
{
    if (dtype_is_float(dtype))
        return emit_intrinsic(e, "llvm.fmuladd", ARGS(x, y, sum));
    return LLVMBuildAdd(e->builder, LLVMBuildMul(e->builder, x, y, ""), sum, "");
}

LLVMValueRef emit_sum_of_lanes(Emitter *e, DType dtype, LLVMValueRef x)
{
    if (!dtype_is_float(dtype))
        return emit_intrinsic(e, "llvm.vector.reduce.add", ARGS(x));

    LLVMTypeRef type = LLVMTypeOf(x);
    LLVMValueRef nothing = llvm_float(llvm_type(e, dtype, 1), -0.0);
    LLVMValueRef sum = emit_overloaded(e, "llvm.vector.reduce.fadd", &type, 1, ARGS(nothing, x));
    LLVMSetFastMathFlags(sum, LLVMFastMathAllowReassoc);
    return sum;
}

static LLVMValueRef at_byte(Emitter *e, LLVMValueRef address, LLVMValueRef offset)
{
    return emit_offset(e, DT_U8, address, offset);
}

static LLVMValueRef times(Emitter *e, LLVMValueRef x, int64_t factor)
{
    return emit_mul(e, x, llvm_i64(e, factor));
}

/* address + index * stride */
static LLVMValueRef at_index(Emitter *e, LLVMValueRef address, LLVMValueRef index, LLVMValueRef stride)
{
    return at_byte(e, address, emit_mul(e, index, stride));
}

static LLVMValueRef load_member(Emitter *e, LLVMTypeRef type, LLVMValueRef address, size_t offset)
{
    return LLVMBuildLoad2(e->builder, type, at_byte(e, address, llvm_i64(e, (int64_t)offset)), "");
}

#define MEMBER(Struct, array, index, field)                                                                            \
    load_member(e, e->i64, (array), (index) * sizeof(Struct) + offsetof(Struct, field))

/* A field of the struct that the kernel takes. */
#define NUMBER(Struct, field) load_member(e, e->i64, LLVMGetParam(e->function, 0), offsetof(Struct, field))
#define POINTER(Struct, field) load_member(e, e->ptr, LLVMGetParam(e->function, 0), offsetof(Struct, field))

static LLVMValueRef load(Emitter *e, const Kernel *kernel, LLVMValueRef address)
{
    return emit_load(e, kernel->dtype, kernel->lanes, address, NULL);
}

static LLVMValueRef vector_bytes(const Emitter *e, const Kernel *kernel)
{
    return llvm_i64(e, (int64_t)kernel->lanes * dtype_bytes(kernel->dtype));
}

static LLVMValueRef is_set(Emitter *e, LLVMValueRef flag)
{
    return LLVMBuildICmp(e->builder, LLVMIntNE, flag, llvm_i64(e, 0), "");
}

static LLVMValueRef new_sum(Emitter *e, const Kernel *kernel)
{
    return emit_variable_of(e, LLVMConstNull(llvm_type(e, kernel->dtype, kernel->lanes)));
}

static void add_product(Emitter *e, const Kernel *kernel, LLVMValueRef sum, LLVMValueRef x, LLVMValueRef y)
{
    LLVMBuildStore(e->builder, emit_multiply_add(e, kernel->dtype, x, y, emit_read(e, sum)), sum);
}

static void add_element(Emitter *e, const Kernel *kernel, LLVMValueRef sum, LLVMValueRef address)
{
    LLVMValueRef old = load(e, kernel, address);
    LLVMBuildStore(e->builder, emit_elementwise(e, OP_ADD, kernel->dtype, old, emit_read(e, sum)), sum);
}

static CountedLoop repeat(Emitter *e, LLVMValueRef count)
{
    return emit_for(e, llvm_i64(e, 0), count, llvm_i64(e, 1));
}

/* A loop that runs at least once. Its variable is an address or a number. */
typedef struct {
    LLVMValueRef variable, value;
    LLVMBasicBlockRef body;
} DoLoop;

static DoLoop begin_do(Emitter *e, LLVMValueRef start)
{
    DoLoop loop = {.variable = emit_variable_of(e, start), .body = emit_block(e, "do")};

    LLVMBuildBr(e->builder, loop.body);
    LLVMPositionBuilderAtEnd(e->builder, loop.body);
    loop.value = emit_read(e, loop.variable);
    return loop;
}

/* Goes on with `next` while that compares so with `end`. Returns the branch. */
static LLVMValueRef end_do(Emitter *e, const DoLoop *loop, LLVMValueRef next, LLVMIntPredicate compares,
                           LLVMValueRef end)
{
    LLVMBasicBlockRef exit = emit_block(e, "do.end");

    LLVMBuildStore(e->builder, next, loop->variable);
    LLVMValueRef branch =
        LLVMBuildCondBr(e->builder, LLVMBuildICmp(e->builder, compares, next, end, ""), loop->body, exit);
    LLVMPositionBuilderAtEnd(e->builder, exit);
    return branch;
}

/* Starts the loop that a branch closes on a cache line. LLVM wants a loop's description to begin with itself. */
static void align_loop(Emitter *e, LLVMValueRef branch)
{
    LLVMMetadataRef hint[] = {LLVMMDStringInContext2(e->context, "llvm.loop.align", strlen("llvm.loop.align")),
                              LLVMValueAsMetadata(llvm_i32(e, CACHE_LINE))};
    LLVMMetadataRef parts[] = {LLVMTemporaryMDNode(e->context, NULL, 0), LLVMMDNodeInContext2(e->context, hint, 2)};
    LLVMMetadataRef loop = LLVMMDNodeInContext2(e->context, parts, 2);

    LLVMMetadataReplaceAllUsesWith(parts[0], loop);
    LLVMSetMetadata(branch, LLVMGetMDKindIDInContext(e->context, "llvm.loop", strlen("llvm.loop")),
                    LLVMMetadataAsValue(e->context, loop));
}

/* The lanes of x, and then those of y. */
static LLVMValueRef join(Emitter *e, LLVMValueRef x, LLVMValueRef y)
{
    return LLVMBuildShuffleVector(e->builder, x, y, llvm_series(e->i32, 0, 1, 2 * llvm_lanes(x)), "");
}

/* ---- Register tiles ---- */

typedef struct {
    LLVMValueRef at[RT_TILE_ROWS][RT_TILE_WIDTHS];
} Tile;

/* The offset of one vector of a tile that starts at vector `first`. Only a tile's last one can be the final vector. */
static LLVMValueRef column_offset(Emitter *e, const Kernel *kernel, LLVMValueRef first, int vector, LLVMValueRef stride,
                                  LLVMValueRef last)
{
    LLVMValueRef offset = emit_mul(e, emit_add(e, first, llvm_i64(e, vector)), stride);
    return vector + 1 == kernel->vectors ? emit_min(e, offset, last) : offset;
}

/* On a core that runs two threads, fetching the inner loop's instructions bounds its speed. So the loop is aligned,
 * which gains a tenth on Zen 3, and its counter is the offset in `b`, which runs up to 0. */
static void sum_run(Emitter *e, const Kernel *kernel, const Tile *sums, const LLVMValueRef *a, const LLVMValueRef *b,
                    LLVMValueRef run)
{
    LLVMValueRef a_step = NUMBER(RtTiles, a_step);
    LLVMValueRef b_step = NUMBER(RtTiles, b_step);
    LLVMValueRef a_offset = emit_variable_of(e, MEMBER(RtRun, run, 0, a));
    LLVMValueRef b_end = MEMBER(RtRun, run, 0, b_end);
    LLVMValueRef ends[RT_TILE_WIDTHS], columns[RT_TILE_WIDTHS];

    for (int vector = 0; vector < kernel->vectors; vector++)
        ends[vector] = at_byte(e, b[vector], b_end);

    DoLoop b_offset = begin_do(e, MEMBER(RtRun, run, 0, b_start));
    for (int vector = 0; vector < kernel->vectors; vector++)
        columns[vector] = load(e, kernel, at_byte(e, ends[vector], b_offset.value));
    for (int row = 0; row < kernel->rows; row++) {
        LLVMValueRef element = emit_load(e, kernel->dtype, 1, at_byte(e, a[row], emit_read(e, a_offset)), NULL);
        LLVMValueRef factor = emit_splat(e, element, kernel->lanes);
        for (int vector = 0; vector < kernel->vectors; vector++)
            add_product(e, kernel, sums->at[row][vector], factor, columns[vector]);
    }
    LLVMBuildStore(e->builder, emit_add(e, emit_read(e, a_offset), a_step), a_offset);
    align_loop(e, end_do(e, &b_offset, emit_add(e, b_offset.value, b_step), LLVMIntNE, llvm_i64(e, 0)));
}

static Tile sum_tile(Emitter *e, const Kernel *kernel, const LLVMValueRef *a, LLVMValueRef first)
{
    LLVMValueRef b_vector = NUMBER(RtTiles, b_vector);
    LLVMValueRef b_last = NUMBER(RtTiles, b_last);
    LLVMValueRef b[RT_TILE_WIDTHS];
    Tile sums;

    for (int vector = 0; vector < kernel->vectors; vector++) {
        LLVMValueRef offset = column_offset(e, kernel, first, vector, b_vector, b_last);
        b[vector] = at_byte(e, POINTER(RtTiles, b), offset);
        for (int row = 0; row < kernel->rows; row++)
            sums.at[row][vector] = new_sum(e, kernel);
    }

    DoLoop run = begin_do(e, POINTER(RtTiles, runs));
    sum_run(e, kernel, &sums, a, b, run.value);
    LLVMValueRef next = at_byte(e, run.value, llvm_i64(e, sizeof(RtRun)));
    end_do(e, &run, next, LLVMIntNE, POINTER(RtTiles, runs_end));
    return sums;
}

/* Every load of `c` precedes every store, so a repeated row or an overlapping vector is just written twice. */
static void store_tile(Emitter *e, const Kernel *kernel, const Tile *sums, LLVMValueRef rows, LLVMValueRef first)
{
    LLVMValueRef c[RT_TILE_WIDTHS], last = NUMBER(RtTiles, c_last);

    for (int vector = 0; vector < kernel->vectors; vector++) {
        LLVMValueRef offset = column_offset(e, kernel, first, vector, vector_bytes(e, kernel), last);
        c[vector] = at_byte(e, POINTER(RtTiles, c), offset);
    }

    Conditional adding = emit_if(e, is_set(e, NUMBER(RtTiles, add)));
    for (int row = 0; row < kernel->rows; row++) {
        LLVMValueRef offset = MEMBER(RtRow, rows, row, c);
        for (int vector = 0; vector < kernel->vectors; vector++)
            add_element(e, kernel, sums->at[row][vector], at_byte(e, c[vector], offset));
    }
    emit_end_if(e, &adding);

    for (int row = 0; row < kernel->rows; row++) {
        LLVMValueRef offset = MEMBER(RtRow, rows, row, c);
        for (int vector = 0; vector < kernel->vectors; vector++)
            emit_store(e, kernel->dtype, emit_read(e, sums->at[row][vector]), at_byte(e, c[vector], offset), NULL);
    }
}

static void write_tiles(Emitter *e, const void *argument)
{
    const Kernel *kernel = argument;
    LLVMValueRef a[RT_TILE_ROWS];

    DoLoop rows = begin_do(e, POINTER(RtTiles, rows));
    for (int row = 0; row < kernel->rows; row++) {
        LLVMValueRef offset = MEMBER(RtRow, rows.value, row, a);
        a[row] = at_byte(e, POINTER(RtTiles, a), offset);
    }

    DoLoop vector = begin_do(e, NUMBER(RtTiles, first));
    Tile sums = sum_tile(e, kernel, a, vector.value);
    store_tile(e, kernel, &sums, rows.value, vector.value);
    LLVMValueRef next = emit_add(e, vector.value, llvm_i64(e, kernel->vectors));
    end_do(e, &vector, next, LLVMIntNE, NUMBER(RtTiles, end));

    next = at_byte(e, rows.value, llvm_i64(e, kernel->rows * (int64_t)sizeof(RtRow)));
    end_do(e, &rows, next, LLVMIntULT, POINTER(RtTiles, rows_end));
    LLVMBuildRetVoid(e->builder);
}

/* ---- Dot products ---- */

typedef struct {
    LLVMValueRef a, b, a_step, b_step, depth;
} Dot;

/* Adds the terms from `start` on, `chains` vectors or scalars at a time, as far as they go. Returns where it stopped.
 */
static LLVMValueRef sum_terms(Emitter *e, const Kernel *kernel, const Dot *dot, LLVMValueRef start,
                              const LLVMValueRef *sums, int chains)
{
    int64_t terms = kernel->along_sum ? kernel->lanes : 1, step = chains * terms;
    LLVMValueRef end = LLVMBuildAnd(e->builder, dot->depth, llvm_i64(e, -step), "");

    CountedLoop k = emit_for(e, start, end, llvm_i64(e, step));
    for (int chain = 0; chain < chains; chain++) {
        LLVMValueRef term = emit_add(e, k.index, llvm_i64(e, chain * terms));
        LLVMValueRef x = load(e, kernel, at_index(e, dot->a, term, dot->a_step));
        LLVMValueRef y = load(e, kernel, at_index(e, dot->b, term, dot->b_step));
        add_product(e, kernel, sums[chain], x, y);
    }
    emit_end_for(e, &k);
    return end;
}

/* Adds the terms from `start` on, which are too few for a vector: they are the last lanes of the last one. */
static void sum_last_lanes(Emitter *e, const Kernel *kernel, const Dot *dot, LLVMValueRef start, LLVMValueRef sum)
{
    LLVMValueRef term = emit_sub(e, dot->depth, llvm_i64(e, kernel->lanes));
    LLVMValueRef counted = emit_first_lanes(e, emit_sub(e, start, term), kernel->lanes);
    LLVMValueRef x = load(e, kernel, at_index(e, dot->a, term, dot->a_step));
    LLVMValueRef y = load(e, kernel, at_index(e, dot->b, term, dot->b_step));
    LLVMValueRef before = emit_read(e, sum);
    LLVMValueRef after = emit_multiply_add(e, kernel->dtype, x, y, before);

    LLVMBuildStore(e->builder, LLVMBuildSelect(e->builder, counted, before, after, ""), sum);
}

static LLVMValueRef sum_dot(Emitter *e, const Kernel *kernel, const Dot *dot)
{
    LLVMValueRef sums[DOT_CHAINS];

    for (int chain = 0; chain < DOT_CHAINS; chain++)
        sums[chain] = new_sum(e, kernel);
    LLVMValueRef done = sum_terms(e, kernel, dot, llvm_i64(e, 0), sums, DOT_CHAINS);
    done = sum_terms(e, kernel, dot, done, sums, 1);
    if (kernel->along_sum)
        sum_last_lanes(e, kernel, dot, done, sums[1]);

    for (int chain = 0; chain < DOT_CHAINS; chain++)
        sums[chain] = emit_read(e, sums[chain]);
    for (int half = DOT_CHAINS / 2; half >= 1; half /= 2) {
        for (int chain = 0; chain < half; chain++)
            sums[chain] = emit_elementwise(e, OP_ADD, kernel->dtype, sums[chain], sums[chain + half]);
    }
    return kernel->along_sum ? emit_sum_of_lanes(e, kernel->dtype, sums[0]) : sums[0];
}

static void write_dots(Emitter *e, const void *argument)
{
    const Kernel *kernel = argument;
    const Kernel result = {.dtype = kernel->dtype, .lanes = kernel->along_sum ? 1 : kernel->lanes};
    LLVMValueRef a = POINTER(RtDots, a), a_next = NUMBER(RtDots, a_next);
    LLVMValueRef b = POINTER(RtDots, b), b_next = NUMBER(RtDots, b_next);
    LLVMValueRef c = POINTER(RtDots, c), c_next = NUMBER(RtDots, c_next);
    LLVMValueRef add = is_set(e, NUMBER(RtDots, add));
    Dot dot = {.depth = NUMBER(RtDots, depth)};

    dot.a_step = kernel->along_sum ? vector_bytes(e, &result) : NUMBER(RtDots, a_step);
    dot.b_step = kernel->along_sum ? vector_bytes(e, &result) : NUMBER(RtDots, b_step);

    CountedLoop item = emit_for(e, llvm_i64(e, 0), NUMBER(RtDots, count), llvm_i64(e, result.lanes));
    dot.a = at_index(e, a, item.index, a_next);
    dot.b = at_index(e, b, item.index, b_next);
    LLVMValueRef sum = emit_variable_of(e, sum_dot(e, kernel, &dot));
    LLVMValueRef address = at_index(e, c, item.index, c_next);
    Conditional adding = emit_if(e, add);
    add_element(e, &result, sum, address);
    emit_end_if(e, &adding);
    emit_store(e, kernel->dtype, emit_read(e, sum), address, NULL);
    emit_end_for(e, &item);
    LLVMBuildRetVoid(e->builder);
}

/* ---- Packing ---- */

typedef struct {
    LLVMValueRef to, to_step, to_vector, from, depth, step, vectors, stride, to_last, last;
} Pack;

static Pack load_pack(Emitter *e)
{
    Pack pack;

    pack.to = POINTER(RtPack, to);
    pack.to_step = NUMBER(RtPack, to_step);
    pack.to_vector = NUMBER(RtPack, to_vector);
    pack.from = POINTER(RtPack, from);
    pack.depth = NUMBER(RtPack, depth);
    pack.step = NUMBER(RtPack, step);
    pack.vectors = NUMBER(RtPack, vectors);
    pack.stride = NUMBER(RtPack, stride);
    pack.to_last = NUMBER(RtPack, to_last);
    pack.last = NUMBER(RtPack, last);
    return pack;
}

/* It reads a few rows at a time, in the order of memory. Where they run out, it repeats the last. */
static void write_copy_pack(Emitter *e, const void *argument)
{
    const Kernel *kernel = argument;
    Pack pack = load_pack(e);
    LLVMValueRef from[ROWS_COPIED], to[ROWS_COPIED];

    CountedLoop k = emit_for(e, llvm_i64(e, 0), pack.depth, llvm_i64(e, ROWS_COPIED));
    for (int i = 0; i < ROWS_COPIED; i++) {
        LLVMValueRef term = emit_add(e, k.index, llvm_i64(e, i));
        term = emit_min(e, term, emit_sub(e, pack.depth, llvm_i64(e, 1)));
        from[i] = at_index(e, pack.from, term, pack.step);
        to[i] = at_index(e, pack.to, term, pack.to_step);
    }
    CountedLoop vector = repeat(e, pack.vectors);
    LLVMValueRef offset = emit_min(e, emit_mul(e, vector.index, vector_bytes(e, kernel)), pack.last);
    LLVMValueRef ahead = emit_add(e, offset, times(e, pack.step, ROWS_AHEAD));
    LLVMValueRef panel = emit_mul(e, vector.index, pack.to_vector);
    for (int i = 0; i < ROWS_COPIED; i++) {
        LLVMValueRef columns = load(e, kernel, at_byte(e, from[i], offset));
        emit_prefetch(e, at_byte(e, from[i], ahead));
        emit_store(e, kernel->dtype, columns, at_byte(e, to[i], panel), NULL);
    }
    emit_end_for(e, &vector);
    emit_end_for(e, &k);
    LLVMBuildRetVoid(e->builder);
}

/* `count` pieces of `side` elements, joined into one vector. */
static LLVMValueRef load_pieces(Emitter *e, DType dtype, int side, LLVMValueRef from, const LLVMValueRef *offsets,
                                int count)
{
    if (count == 1)
        return emit_load(e, dtype, side, at_byte(e, from, offsets[0]), NULL);

    LLVMValueRef low = load_pieces(e, dtype, side, from, offsets, count / 2);
    LLVMValueRef high = load_pieces(e, dtype, side, from, offsets + count / 2, count / 2);
    return join(e, low, high);
}

/* In each piece of `side` lanes, interleaves the low or the high halves of x and y. */
static LLVMValueRef interleave(Emitter *e, LLVMValueRef x, LLVMValueRef y, int side, bool high)
{
    LLVMValueRef mask[MAX_LANES];
    int lanes = llvm_lanes(x);

    for (int lane = 0; lane < lanes; lane++)
        mask[lane] = llvm_i32(e, lane % 2 * lanes + lane / side * side + high * side / 2 + lane % side / 2);
    return LLVMBuildShuffleVector(e->builder, x, y, LLVMConstVector(mask, lanes), "");
}

/* Transposes the squares that lie side by side in `side` vectors. */
static void transpose_squares(Emitter *e, LLVMValueRef *vectors, int side)
{
    for (int round = 1; round < side; round *= 2) {
        LLVMValueRef next[MAX_LANES];
        for (int i = 0; i < side; i++)
            next[i] = interleave(e, vectors[i / 2], vectors[i / 2 + side / 2], side, i % 2);
        for (int i = 0; i < side; i++)
            vectors[i] = next[i];
    }
}

/* The loads place the pieces, so no shuffle has to cross from one piece to another, which is slow on x86. */
static void write_transposed_pack(Emitter *e, const void *argument)
{
    const Kernel *kernel = argument;
    int element = dtype_bytes(kernel->dtype), side = RT_TRANSPOSE_BYTES / element, pieces = kernel->lanes / side;
    Pack pack = load_pack(e);
    LLVMValueRef last_term = emit_sub(e, pack.depth, llvm_i64(e, side));
    LLVMValueRef offsets[MAX_LANES] = {0}, vectors[MAX_LANES];

    CountedLoop vector = repeat(e, pack.vectors);
    LLVMValueRef offset = emit_mul(e, times(e, vector.index, kernel->lanes), pack.stride);
    LLVMValueRef from = at_byte(e, pack.from, emit_min(e, offset, pack.last));
    LLVMValueRef to = at_byte(e, pack.to, emit_min(e, emit_mul(e, vector.index, pack.to_vector), pack.to_last));

    CountedLoop k = emit_for(e, llvm_i64(e, 0), pack.depth, llvm_i64(e, side));
    LLVMValueRef term = emit_min(e, k.index, last_term);
    for (int i = 0; i < pieces; i++)
        offsets[i] = emit_add(e, times(e, term, element), times(e, pack.stride, (int64_t)i * side));
    for (int i = 0; i < side; i++)
        vectors[i] = load_pieces(e, kernel->dtype, side, at_byte(e, from, times(e, pack.stride, i)), offsets, pieces);
    for (int i = 0; i < kernel->lanes; i++) /* the next vector's columns */
        emit_prefetch(e, at_byte(e, at_byte(e, from, times(e, pack.stride, kernel->lanes + i)), offsets[0]));
    transpose_squares(e, vectors, side);
    LLVMValueRef row = at_index(e, to, term, pack.to_step);
    for (int i = 0; i < side; i++)
        emit_store(e, kernel->dtype, vectors[i], at_byte(e, row, times(e, pack.to_step, i)), NULL);
    emit_end_for(e, &k);
    emit_end_for(e, &vector);
    LLVMBuildRetVoid(e->builder);
}

/* ---- The table ---- */

static LLVMValueRef kernel_function(Emitter *e, const char *job, FunctionWriter *write, Kernel kernel)
{
    const char *name = arena_printf(e->arena, "contract.%sx%d.%s", dtype_name(kernel.dtype), kernel.lanes, job);
    LLVMTypeRef type = LLVMFunctionType(e->void_type, &e->ptr, 1, false);

    return emit_shared_function(e, name, type, write, &kernel);
}

static LLVMValueRef tile_function(Emitter *e, Kernel kernel, int height)
{
    static const int rows[RT_TILE_HEIGHTS] = {[RT_ONE_ROW] = 1, [RT_FOUR_ROWS] = 4, [RT_SIX_ROWS] = RT_TILE_ROWS};

    /* With fewer than eight sums a tile only waits for them, so the next taller one serves as well. */
    bool is_widest_row = height == RT_ONE_ROW && kernel.vectors == RT_TILE_WIDTHS;
    while (!is_widest_row && height != RT_SIX_ROWS && rows[height] * kernel.vectors < 8)
        height++;
    kernel.rows = rows[height];
    return kernel_function(e, arena_printf(e->arena, "tile%dx%d", kernel.rows, kernel.vectors), write_tiles, kernel);
}

static LLVMValueRef emit_kernel(Emitter *e, DType dtype, const RtContractKernels *sizes, int id)
{
    Kernel kernel = {.dtype = dtype, .lanes = id == RT_SCALAR_DOTS ? 1 : (int)sizes->lanes};
    int height = (id - RT_TILES) / RT_TILE_WIDTHS;

    kernel.along_sum = id == RT_VECTOR_DOTS;
    switch (id) {
    case RT_SCALAR_DOTS: return kernel_function(e, "scalar_dots", write_dots, kernel);
    case RT_VECTOR_DOTS: return kernel_function(e, "vector_dots", write_dots, kernel);
    case RT_ADJACENT_DOTS: return kernel_function(e, "adjacent_dots", write_dots, kernel);
    case RT_COPY_PACK: return kernel_function(e, "copy_pack", write_copy_pack, kernel);
    case RT_TRANSPOSED_PACK: return kernel_function(e, "transposed_pack", write_transposed_pack, kernel);
    default:
        kernel.vectors = (id - RT_TILES) % RT_TILE_WIDTHS + 1;
        if (height != RT_ONE_ROW && kernel.vectors > sizes->widest + (height == RT_FOUR_ROWS))
            return LLVMConstNull(e->ptr);
        return tile_function(e, kernel, height);
    }
}

RtContractKernels contract_kernel_sizes(const Target *target, DType dtype, int vector_bytes)
{
    return (RtContractKernels){
        .element_bytes = dtype_bytes(dtype),
        .lanes = vector_bytes / dtype_bytes(dtype),
        /* Six rows of sums, one row of `b` and an element of `a` must fit the registers. */
        .widest = target->vector_registers >= 32 ? 4 : 2,
    };
}

LLVMValueRef emit_contract_kernels(Emitter *e, DType dtype, const RtContractKernels *sizes, uint32_t needs)
{
    const char *name = arena_printf(e->arena, "contract.%sx%d.kernels.%x", dtype_name(dtype), (int)sizes->lanes, needs);
    LLVMValueRef table = LLVMGetNamedGlobal(e->module, name);
    if (table)
        return table;

    LLVMTypeRef element = llvm_type(e, dtype, 1);
    LLVMValueRef fields[sizeof *sizes / sizeof(int64_t)];
    int count = 0;

    fields[count++] = llvm_i64(e, sizes->element_bytes);
    fields[count++] = llvm_i64(e, sizes->lanes);
    fields[count++] = llvm_i64(e, sizes->widest);
    fields[count++] = emit_constant_data(e, dtype_is_float(dtype) ? llvm_float(element, 1) : llvm_int(element, 1));
    for (int id = 0; id < RT_KERNEL_COUNT; id++)
        fields[count++] = needs & 1U << id ? emit_kernel(e, dtype, sizes, id) : LLVMConstNull(e->ptr);

    table = emit_constant_data(e, LLVMConstStructInContext(e->context, fields, count, false));
    LLVMSetValueName2(table, name, strlen(name));
    return table;
}
