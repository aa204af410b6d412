/* Turns the ops that lowering would leave whole (contractions and concatenations) into maps over their leading axis, or
 * over blocks of it. Fusion then merges them with the row-wise work round them, so that one batch item, attention head
 * or block of rows goes through a whole chain of ops on one core while it is in that core's cache. */
#include "passes/lower/element.h"
#include "passes/passes.h"

#include <string.h>

enum {
    LEAST_SLICES = 4,
    LEAST_ROW = 24,           /* elements */
    LEAST_PRODUCTS = 1 << 16, /* in a slice */
    LEAST_REUSE = 96,         /* rows of a slice, over which the packing of a shared operand is spread */
    MOST_SHARED = 1 << 17,    /* elements of a shared operand, which must stay in cache from one slice to the next */

    /* For blocks of a matrix's rows. */
    LEAST_BLOCK = 6,
    MOST_BLOCK = 96,
    MOST_WEIGHTS = 1 << 15,       /* elements of the matrix that all blocks share, or add into */
    FEW_WEIGHTS = 256,            /* so few that a sum for each block costs nothing */
    LEAST_SUMMED_ROWS = 1 << 10,  /* to spread the cost of more weights */
    LEAST_BLOCKED_WORK = 1 << 15, /* elements of the rows that are read and written */
};

/* The product of an operand's sizes, but for the letter `split` and those that the other operand has. */
static int64_t own_extent(const Letters *letters, const Op *op, int side, char split)
{
    int64_t extent = 1;
    for (int axis = 0; letters->parts[side][axis]; axis++)
        if (letters->parts[side][axis] != split && !strchr(letters->parts[1 - side], letters->parts[side][axis]))
            extent *= op->operands.at[side]->type->sizes[axis];
    return extent;
}

/* Each slice must still be a matrix product that is worth tiling. */
static bool contraction_splits(const Op *op)
{
    Letters letters = contract_letters(op);
    char split = letters.parts[2][0];
    int64_t counts[2], slices = split ? op->results.at[0]->type->sizes[0] : 0;
    for (int side = 0; side < 2; side++) {
        counts[side] = type_element_count(op->operands.at[side]->type);
        if (counts[side] <= 0 || counts[side] > INT32_MAX || slices < LEAST_SLICES)
            return false;
    }
    int side = strchr(letters.parts[0], split) ? 0 : 1;
    if (counts[side] / slices * own_extent(&letters, op, 1 - side, split) < LEAST_PRODUCTS)
        return false;
    if (strchr(letters.parts[1 - side], split))
        return true;
    return letters.parts[side][0] == split && op->operands.at[side]->type->rank > 2 &&
           op->results.at[0]->type->rank > 2 && counts[1 - side] <= MOST_SHARED &&
           own_extent(&letters, op, side, split) >= LEAST_REUSE;
}

static Value *contraction_row(Builder *b, const Op *op, Value *i)
{
    Letters letters = contract_letters(op);
    char letter = letters.parts[2][0];
    Value *operands[2];
    for (int side = 0; side < 2; side++) {
        const char *found = strchr(letters.parts[side], letter);
        operands[side] = op->operands.at[side];
        if (found)
            operands[side] = slice_axis(b, operands[side], (int)(found - letters.parts[side]), i);
    }

    char text[sizeof letters + 3] = "", *end = text;
    for (const char *c = op->text; *c; c++)
        if (*c != letter)
            *end++ = *c;
    return build_contract(b, text, operands[0], operands[1]);
}

static bool splits(const Op *op)
{
    if (op->code != OP_CONCAT)
        return op->code == OP_CONTRACT && contraction_splits(op);
    const Type *type = op->results.at[0]->type;
    return op->ints.at[0] > 0 && !op_has_element_rule(op) && type->sizes[0] >= LEAST_SLICES &&
           type_element_count(type) / type->sizes[0] >= LEAST_ROW;
}

static Value *build_row(Builder *b, const Op *op, Value *i)
{
    if (op->code == OP_CONTRACT)
        return contraction_row(b, op, i);
    Value **parts = arena_array(&b->module->arena, Value *, op->operands.count);
    for (int k = 0; k < op->operands.count; k++)
        parts[k] = slice_axis(b, op->operands.at[k], 0, i);
    return build_concat(b, parts, op->operands.count, (int)op->ints.at[0] - 1);
}

static Value *split(Builder *b, const Op *op)
{
    Shape shape = build_shape(b, op->results.at[0]), row = without_axis(shape, 0);
    Op *map = build_map(b, shape.sizes[0]);
    Builder inside = builder_inside(b, map->regions[0]);
    return map_add_result(b->module, map, COMBINE_STACK, build_row(&inside, op, inside.block->args.at[0]), &row);
}

/* ---- Blocks of rows ---- */

/* It depends on the rows alone, so that the maps of one batch agree. Two cores want an even number. 0 if none will do.
 */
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
    for (int weights = 0; weights < 3; weights++) {
        int first = (weights + 1) % 3, second = (weights + 2) % 3;
        char letter = letters.parts[first][0];
        int64_t rows = types[first]->sizes[0], count = type_element_count(types[weights]);
        if (letters.parts[second][0] != letter || strchr(letters.parts[weights], letter) || count > MOST_WEIGHTS ||
            !count_blocks(rows))
            continue;
        int64_t elements = type_element_count(types[first]) + type_element_count(types[second]);
        if (elements >= LEAST_BLOCKED_WORK && (count <= MOST_WEIGHTS / 4 || rows >= LEAST_SUMMED_ROWS) &&
            (weights < 2 || count <= FEW_WEIGHTS || rows >= LEAST_SUMMED_ROWS))
            return letter;
    }
    return 0;
}

static Value *split_into_blocks(Builder *b, const Op *op, char letter)
{
    Letters letters = contract_letters(op);
    Value *operands[] = {op->operands.at[0], op->operands.at[1]};
    int64_t rows = operands[letters.parts[0][0] != letter]->type->sizes[0], blocks = count_blocks(rows);
    Op *map = build_map(b, const_i64(b->module, blocks));
    Builder outside = builder_before(b->module, map), inside = builder_inside(b, map->regions[0]);
    Index block = index_of(inside.block->args.at, 1);
    for (int side = 0; side < 2; side++) {
        Shape cut = {3, {map->operands.at[0], const_i64(b->module, rows / blocks), build_dim(b, operands[side], 1)}};
        if (letters.parts[side][0] == letter)
            operands[side] = build_extract(&inside, build_reshape(&outside, operands[side], &cut), &block);
    }
    Value *part = build_contract(&inside, op->text, operands[0], operands[1]);
    Shape shape = build_shape(b, part), whole = build_shape(b, op->results.at[0]);
    Combiner combiner = letters.parts[2][0] == letter ? COMBINE_STACK : COMBINE_SUM;
    return build_reshape(b, map_add_result(b->module, map, combiner, part, &shape), &whole);
}

/* ---- The pass ---- */

static bool is_in_map(const Op *op)
{
    return op->block->parent && (op->block->parent->code == OP_MAP || is_in_map(op->block->parent));
}

static void split_block(Module *module, Block *block, Map *replaced)
{
    FOR_EACH_OP (op, block) {
        replace_operands(replaced, op);
        Block *regions[2] = {op->regions[0], op->regions[1]};
        Builder b = builder_before(module, op);
        char letter = op->code == OP_CONTRACT && !is_in_map(op) ? tall_letter(op) : 0;
        if (letter) {
            Value *joined = split_into_blocks(&b, op, letter);
            replace_op(replaced, op, &joined);
        } else if (splits(op)) {
            Value *stacked = split(&b, op);
            regions[0] = op->code == OP_CONTRACT ? stacked->op->regions[0] : NULL;
            replace_op(replaced, op, &stacked);
        }
        for (int r = 0; r < 2 && regions[r]; r++)
            split_block(module, regions[r], replaced);
    }
}

void pass_split_rows(PassContext *context)
{
    Module *module = context->module;
    Map replaced = {.arena = context->scratch};
    for (int i = 0; i < module->funcs.count && !module->is_lowered && !module->is_owned; i++)
        split_block(module, module->funcs.at[i]->body, &replaced);
    if (replaced.count)
        pass_simplify(context);
}
