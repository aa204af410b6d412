/* Contractions at run time. The runtime plans the work and walks its blocks; the arithmetic is in a few kernels that
 * the compiler generates for the program's processor. Every stride and offset here counts bytes. */
#pragma once

#include "runtime/error.h"

#include <stdbool.h>

enum { RT_A, RT_B, RT_C, RT_TENSORS }; /* c = a * b */

/* One letter of a contraction. Its stride is 0 in a tensor that lacks it. */
typedef struct {
    int64_t size;
    int64_t strides[RT_TENSORS];
} RtAxis;

/* Each kernel takes one struct of 64-bit fields. */

enum { RT_TILE_ROWS = 6 };
enum { CACHE_LINE = 64 };

/* Where a row starts. */
typedef struct {
    int64_t a, c;
} RtRow;

/* Terms of a sum that are evenly spaced in both operands. */
typedef struct {
    int64_t a;              /* where they start */
    int64_t b_end, b_start; /* where they end, and their start from there, which is negative */
} RtRun;

/* Register tiles: c[row][column] is, or gains, the sum over k of a[row][k] * b[k][column]. Each element of `a` is
 * broadcast, so it may lie anywhere, and the columns of `b` and `c` are read as vectors. No range is empty. */
typedef struct {
    const char *a, *b;
    char *c;
    const RtRow *rows, *rows_end; /* copies of the last must follow, if it does not end a tile */
    const RtRun *runs, *runs_end;
    int64_t a_step, b_step; /* from one k to the next */
    int64_t b_vector;       /* from one vector of columns to the next */
    int64_t first, end;     /* the vectors to compute: a whole number of tiles */
    int64_t b_last, c_last; /* the final vector's offsets: it overlaps its neighbour unless the columns fill it */
    int64_t add;
} RtTiles;

/* `count` dot products of `depth` terms each, stored in `c` or added to it. */
typedef struct {
    const char *a, *b;
    char *c;
    int64_t count, a_next, b_next, c_next;
    int64_t depth, a_step, b_step;
    int64_t add;
} RtDots;

/* Copies from[k][column] to to[k][column], where it is in vectors. */
typedef struct {
    char *to;
    int64_t to_step, to_vector; /* from one k to the next, and from one vector to the next */
    const char *from;
    int64_t depth, step;
    int64_t vectors, stride; /* stride: from one column to the next */
    int64_t to_last, last;   /* the final vector's offsets */
} RtPack;

enum { RT_ONE_ROW, RT_FOUR_ROWS, RT_SIX_ROWS, RT_TILE_HEIGHTS };
enum { RT_TILE_WIDTHS = 4 };      /* in vectors, from 1 */
enum { RT_TRANSPOSE_BYTES = 16 }; /* of each column, at a time */

typedef enum {
    RT_SCALAR_DOTS,
    RT_VECTOR_DOTS,   /* both steps are one element, and `depth` fills a vector */
    RT_ADJACENT_DOTS, /* one in each lane: the products are one element apart in each tensor, and fill whole vectors */
    RT_COPY_PACK,     /* `stride` is one element */
    RT_TRANSPOSED_PACK, /* `step` is one element, and `depth` fills RT_TRANSPOSE_BYTES */
    RT_TILES,           /* the first of them: add height * RT_TILE_WIDTHS + width - 1 */
} RtKernelId;

enum { RT_KERNEL_COUNT = RT_TILES + RT_TILE_HEIGHTS * RT_TILE_WIDTHS };

typedef void RtKernel(const void *arguments);

/* The kernels for one element type. */
typedef struct {
    int64_t element_bytes, lanes;
    int64_t widest;  /* vectors in a tile of six rows, at most; four rows may always have 3, and one row 4 */
    const void *one; /* the element 1 */
    RtKernel *at[RT_KERNEL_COUNT];
} RtContractKernels;

/* `axes` holds the `kept` letters of `c`, and then the `summed` ones: up to MAX_RANK of each. `c` overlaps neither
 * itself nor an operand. The order of each sum depends on the axes and the kernels alone, never on the threads. */
void rt_contract(const RtSite *site, const RtAxis *axes, int32_t kept, int32_t summed, const void *a, const void *b,
                 void *c, bool add, const RtContractKernels *kernels);

typedef struct {
    uint32_t kernels; /* a bit for each that may be called */
    double cycles;    /* roughly, on one thread */
} RtContractNeeds;

/* What rt_contract would take for these axes, so that the compiler can choose its vectors and leave kernels out. */
RtContractNeeds rt_contract_needs(const RtAxis *axes, int32_t kept, int32_t summed, const RtContractKernels *kernels);

/* A contraction that the compiler has unrolled along all but one axis of `c`, for a range of that axis. */
typedef void RtContractLoop(const void *a, const void *b, void *c, int64_t start, int64_t end);

/* Runs `loop` over 0..count, on several threads if that pays at so many `cycles` for each index. */
void rt_contract_loop(RtContractLoop *loop, const void *a, const void *b, void *c, int64_t count, int64_t cycles);
