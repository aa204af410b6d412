/* Turns the ops that lowering would leave whole (contractions and concatenations) into maps over their leading axis, or
 * over blocks of it. Fusion then merges them with the row-wise work round them, so that one batch item, attention head
 * or block of rows goes through a whole chain of ops on one core while it is in that core's cache. */
#include "passes/fuse/steps.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

enum {
    LEAST_SLICES = 4,
    LEAST_ROW = 24,           /* elements */
    LEAST_PRODUCTS = 1 << 16, /* in a slice */
    LEAST_REUSE = 96,         /* rows of a slice, over which the packing of a shared operand is spread */
    MOST_SHARED = 1 << 17,    /* elements of a shared operand, which must stay in cache from one slice to the next */
};

/* Each slice must still be a matrix product that is worth tiling. */
static bool contraction_splits(const Op *op)
{
    Letters letters = contract_letters(op);
    const Type *result = op->results.at[0]->type;
    if (!result->rank || result->sizes[0] < LEAST_SLICES ||
        contract_products(op) / (double)result->sizes[0] < LEAST_PRODUCTS)
        return false;
    char split = letters.parts[2][0];
    int side = letters_axis(&letters, 0, split) < 0;
    if (letters_axis(&letters, 1 - side, split) >= 0)
        return true;
    int64_t shared = type_element_count(op->operands.at[1 - side]->type);
    return letters.parts[side][0] == split && op->operands.at[side]->type->rank > 2 && result->rank > 2 &&
           shared <= MOST_SHARED && contract_products(op) / (double)result->sizes[0] >= (double)(LEAST_REUSE * shared);
}

static Value *contraction_row(Builder *b, const Op *op, Value *i)
{
    Letters letters = contract_letters(op);
    char letter = letters.parts[2][0];
    Value *operands[2];
    for (int side = 0; side < 2; side++) {
        int axis = letters_axis(&letters, side, letter);
        operands[side] = axis < 0 ? op->operands.at[side] : slice_axis(b, op->operands.at[side], axis, i);
    }
    letters_remove(&letters, letter);
    return build_contract(b, letters_text(&b->module->arena, &letters), operands[0], operands[1]);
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

static bool is_in_map(const Op *op)
{
    return op->block->parent && (op->block->parent->code == OP_MAP || is_in_map(op->block->parent));
}

static void split_block(PassContext *context, Block *block, Map *replaced)
{
    FOR_EACH_OP (op, block) {
        replace_operands(replaced, op);
        Block *regions[2] = {op->regions[0], op->regions[1]};
        Builder b = builder_before(context->module, op);
        Value *joined = op->code == OP_CONTRACT && !is_in_map(op) ? split_into_blocks(&b, op) : NULL;
        if (joined) {
            replace_op(replaced, op, &joined);
        } else if (splits(op)) {
            Value *stacked = split(&b, op);
            regions[0] = op->code == OP_CONTRACT ? stacked->op->regions[0] : NULL;
            replace_op(replaced, op, &stacked);
        }
        for (int r = 0; r < 2 && regions[r]; r++)
            split_block(context, regions[r], replaced);
    }
}

void pass_split_rows(PassContext *context)
{
    rewrite_functions(context, split_block);
}
