/* Turns a product of a tall matrix with small weights, or the sum of such weights' adjoint, into a map over blocks of
 * the rows. strip_mine.c then cuts the maps round it into the same blocks. */
#include "passes/fuse/steps.h"
#include "passes/rewrite.h"

enum {
    LEAST_BLOCK = 6, /* rows */
    MOST_BLOCK = 96,
    MOST_WEIGHTS = 1 << 15,       /* elements of the matrix that all blocks share, or add into */
    FEW_WEIGHTS = 256,            /* so few that a sum for each block costs nothing */
    LEAST_SUMMED_ROWS = 1 << 10,  /* to spread the cost of more weights */
    LEAST_BLOCKED_WORK = 1 << 15, /* elements of the rows that are read and written */
};

/* It depends on the rows alone, so that the maps of one batch agree. Two cores want an even number. It may be 0. */
static int64_t count_blocks(int64_t rows)
{
    int64_t least = rows >= 8 * LEAST_BLOCK ? 4 : 2;
    for (int64_t block = MOST_BLOCK; block >= LEAST_BLOCK && block * 16 >= (rows < 512 ? rows : 512); block--)
        if (rows % (2 * block) == 0 && rows / block >= least)
            return rows / block;
    return 0;
}

/* Whether a contraction takes a tall matrix through small weights, or sums two into such weights' adjoint. If so, this
 * gives the letter of the rows, and else 0. */
static char tall_letter(const Op *op)
{
    Letters letters = contract_letters(op);
    const Type *types[] = {op->operands.at[0]->type, op->operands.at[1]->type, op->results.at[0]->type};
    for (int part = 0; part < 3; part++)
        if (types[part]->rank != 2 || type_element_count(types[part]) <= 0 ||
            type_element_count(types[part]) > INT32_MAX)
            return 0;
    int choices = dtype_is_half(types[0]->dtype) ? 2 : 3; /* each part of a sum would be rounded to 16 bits */
    for (int weights = 0; weights < choices; weights++) {
        int first = (weights + 1) % 3, second = (weights + 2) % 3;
        char letter = letters.parts[first][0];
        int64_t rows = types[first]->sizes[0], count = type_element_count(types[weights]);
        if (letters.parts[second][0] != letter || letters_axis(&letters, weights, letter) >= 0 ||
            count > MOST_WEIGHTS || !count_blocks(rows))
            continue;
        int64_t elements = type_element_count(types[first]) + type_element_count(types[second]);
        if (elements >= LEAST_BLOCKED_WORK && (count <= MOST_WEIGHTS / 4 || rows >= LEAST_SUMMED_ROWS) &&
            (weights < 2 || count <= FEW_WEIGHTS || rows >= LEAST_SUMMED_ROWS))
            return letter;
    }
    return 0;
}

Value *split_into_blocks(Builder *b, const Op *op)
{
    char letter = tall_letter(op);
    if (!letter)
        return NULL;
    Letters letters = contract_letters(op);
    Value *operands[] = {op->operands.at[0], op->operands.at[1]};
    int64_t rows = operands[letters.parts[0][0] != letter]->type->sizes[0];
    Op *map = build_map(b, const_i64(b->module, count_blocks(rows)));
    for (int side = 0; side < 2; side++)
        if (letters.parts[side][0] == letter)
            operands[side] = block_for_iteration(b->module, map, operands[side], 0);
    Builder inside = builder_inside(b, map->regions[0]);
    Value *part = build_contract(&inside, op->text, operands[0], operands[1]);
    Shape shape = build_shape(b, part), whole = build_shape(b, op->results.at[0]);
    Combiner combiner = letters.parts[2][0] == letter ? COMBINE_STACK : COMBINE_SUM;
    return build_reshape(b, map_add_result(b->module, map, combiner, part, &shape), &whole);
}
