/* Contractions, as a batch of dot products between widened copies of the operands. */
#include "ir/interpreter/machine.h"

#include <string.h>

enum { LEFT, RIGHT, RESULT, PART_COUNT };

/* The parts that a letter is in, as bits. */
enum {
    BATCH = 1 << LEFT | 1 << RIGHT | 1 << RESULT,
    ROW = 1 << LEFT | 1 << RESULT,
    COLUMN = 1 << RIGHT | 1 << RESULT,
    SUMMED = 1 << LEFT | 1 << RIGHT,
};

enum { BLOCK_LENGTH = 256, LANES = 8 };

typedef struct {
    Letters letters;
    int roles[UINT8_MAX + 1];
    int64_t sizes[UINT8_MAX + 1];
} Contraction;

/* One part with its axes in the order of their roles, and a row-major widened array of that shape. */
typedef struct {
    View original, wide;
    RtObject *memory;
    int64_t counts[3]; /* of the elements along each role */
} Arranged;

static Arranged arrange(const Machine *m, const Contraction *c, int part, const View *view, const int roles[3])
{
    Arranged a = {.original = {.data = view->data, .dtype = view->dtype}, .counts = {1, 1, 1}};
    const char *own = c->letters.parts[part];
    for (int k = 0; k < 3; k++) {
        /* The parts must agree on the order within a role. */
        for (const char *letter = c->letters.parts[roles[k] == COLUMN ? RIGHT : LEFT]; *letter; letter++) {
            if (c->roles[(uint8_t)*letter] != roles[k])
                continue;
            long axis = strchr(own, *letter) - own;
            expect(m, view->sizes[axis] == c->sizes[(uint8_t)*letter], "has operands whose sizes differ");
            view_add_axis(&a.original, view->sizes[axis], view->strides[axis]);
            a.counts[k] *= view->sizes[axis];
        }
    }
    a.memory = rt_tensor_new(m->site, sizeof(Scalar), a.original.rank, a.original.sizes);
    a.wide = a.original;
    a.wide.dtype = widened(view->dtype);
    view_lay_out(&a.wide, a.memory->data, sizeof(Scalar));
    return a;
}

/* Halving keeps the error of a long sum small. */
static double float_dot(const Scalar *x, const Scalar *y, int64_t length)
{
    if (length > BLOCK_LENGTH) {
        int64_t half = length / 2;
        return float_dot(x, y, half) + float_dot(x + half, y + half, length - half);
    }
    double lanes[LANES] = {0}, sum = 0;
    int64_t i = 0;
    for (; i + LANES <= length; i += LANES) {
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++)
            lanes[lane] += x[i + lane].f * y[i + lane].f;
    }
    for (; i < length; i++)
        sum += x[i].f * y[i].f;
    for (int lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

static Scalar dot(DType dtype, const Scalar *x, const Scalar *y, int64_t length)
{
    if (dtype == DT_F64)
        return (Scalar){.f = float_dot(x, y, length)};
    uint64_t sum = 0;
    for (int64_t i = 0; i < length; i++)
        sum += (uint64_t)x[i].i * (uint64_t)y[i].i;
    return (Scalar){.i = (int64_t)sum};
}

static void multiply(const Arranged *left, const Arranged *right, const Arranged *product)
{
    int64_t rows = left->counts[1], columns = right->counts[1], depth = left->counts[2];
    const Scalar *x = (const Scalar *)left->wide.data, *y = (const Scalar *)right->wide.data;
    Scalar *z = (Scalar *)product->wide.data;
    for (int64_t row = 0; columns > 0 && row < left->counts[0] * rows; row++) {
        const Scalar *matrix = y + (row / rows * columns * depth);
        for (int64_t column = 0; column < columns; column++)
            *z++ = dot(product->wide.dtype, x + (row * depth), matrix + (column * depth), depth);
    }
}

void run_contract(const Machine *m)
{
    Contraction c = {.letters = contract_letters(m->op)};
    View views[PART_COUNT];
    int64_t sizes[MAX_RANK] = {0};
    for (int part = 0; part < PART_COUNT; part++) {
        if (part != RESULT)
            views[part] = elements_of(m, operand(m, part), operand_type(m, part));
        for (int axis = 0; c.letters.parts[part][axis]; axis++) {
            uint8_t letter = c.letters.parts[part][axis];
            c.roles[letter] |= 1 << part;
            if (part == RESULT)
                sizes[axis] = c.sizes[letter];
            else
                c.sizes[letter] = views[part].sizes[axis];
        }
    }
    views[RESULT] = new_result(m, 0, sizes);

    Arranged left = arrange(m, &c, LEFT, &views[LEFT], (const int[]){BATCH, ROW, SUMMED});
    Arranged right = arrange(m, &c, RIGHT, &views[RIGHT], (const int[]){BATCH, COLUMN, SUMMED});
    Arranged product = arrange(m, &c, RESULT, &views[RESULT], (const int[]){BATCH, ROW, COLUMN});
    view_copy(&left.wide, &left.original);
    view_copy(&right.wide, &right.original);
    multiply(&left, &right, &product);
    view_copy(&product.original, &product.wide);
    finish_result(m, 0);
    rt_release(left.memory);
    rt_release(right.memory);
    rt_release(product.memory);
}
