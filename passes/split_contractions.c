/* Turns a large contraction into a map over its result's leading axis, where each slice is still a matrix product worth
 * tiling. Fusion then merges it with the row-wise work round it, so that one batch item, or one attention head, goes
 * through a whole chain of ops on one core while it is in that core's cache. */
#include "passes/passes.h"
#include "passes/uses.h"

#include "ir/ownership.h"

#include <string.h>

enum {
    LEAST_SLICES = 4,
    LEAST_PRODUCTS = 1 << 16, /* in a slice */
    LEAST_REUSE = 96,         /* rows of a slice, over which the packing of a shared operand is spread */
    MOST_SHARED = 1 << 17,    /* elements of a shared operand, which must stay in cache from one slice to the next */
};

static Shape without_axis(Shape shape, int axis)
{
    shape.rank--;
    for (int k = axis; k < shape.rank; k++)
        shape.sizes[k] = shape.sizes[k + 1];
    return shape;
}

static Value *slice_axis(Builder *b, Value *x, int axis, Value *i);

static Value *slice_broadcast(Builder *b, const Op *op, int axis, Value *i)
{
    Value *x = op->operands.at[0];
    int64_t axes[MAX_RANK] = {0};
    for (int k = 0, kept = 0; k < op->ints.count; k++) {
        if (op->ints.at[k] == axis)
            x = slice_axis(b, x, k, i);
        else
            axes[kept++] = op->ints.at[k] - (op->ints.at[k] > axis);
    }
    Shape shape = without_axis(build_shape(b, op->results.at[0]), axis);
    return build_broadcast(b, x, axes, &shape);
}

static Value *slice_extract(Builder *b, const Op *op, int axis, Value *i)
{
    Index index = op_index(op), rest = {0};
    int source = -1;
    for (int k = 0; k < index.count; k++) {
        if (source < 0 && index.at[k].count && axis-- == 0) {
            source = k;
            i = build_binary(b, OP_MUL, i, const_i64(b->module, index.at[k].step));
            i = build_binary(b, OP_ADD, i, index.at[k].start);
        } else {
            rest.at[rest.count++] = index.at[k];
        }
    }
    return build_extract(b, slice_axis(b, op->operands.at[0], source < 0 ? index.count + axis : source, i), &rest);
}

/* x with index `i` on one axis. The index is applied below any views, where fusion looks for it. */
static Value *slice_axis(Builder *b, Value *x, int axis, Value *i)
{
    const Op *op = x->kind == VALUE_RESULT && op_is_view(x->op) ? x->op : NULL;
    if (op && (op->code == OP_BROADCAST || op->code == OP_TRANSPOSE))
        return slice_broadcast(b, op, axis, i);
    if (op && op->code == OP_EXTRACT)
        return slice_extract(b, op, axis, i);
    if (op && op->code == OP_WINDOW && axis < op->ints.at[0])
        return build_window(b, slice_axis(b, op->operands.at[0], axis, i), (int)op->ints.at[0] - 1, op->operands.at[1],
                            op->operands.at[2], op->ints.at[1]);
    if (op && op->code == OP_RESHAPE && axis == 0 && op->operands.at[0]->type->sizes[0] == x->type->sizes[0]) {
        Shape shape = without_axis(build_shape(b, x), 0);
        return build_reshape(b, slice_axis(b, op->operands.at[0], 0, i), &shape);
    }
    Index index = {.count = axis + 1};
    for (int k = 0; k < axis; k++)
        index.at[k] = (Subscript){const_i64(b->module, 0), build_dim(b, x, k), 1};
    index.at[axis].start = i;
    return build_extract(b, x, &index);
}

/* The product of an operand's sizes, but for the letter `split` and those that the other operand has. */
static int64_t own_extent(const Letters *letters, const Op *op, int side, char split)
{
    int64_t extent = 1;
    for (int axis = 0; letters->parts[side][axis]; axis++)
        if (letters->parts[side][axis] != split && !strchr(letters->parts[1 - side], letters->parts[side][axis]))
            extent *= op->operands.at[side]->type->sizes[axis];
    return extent;
}

static bool is_worth_splitting(const Op *op)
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

static Value *split(Builder *b, const Op *op)
{
    Letters letters = contract_letters(op);
    char letter = letters.parts[2][0];
    Shape shape = build_shape(b, op->results.at[0]), slice = without_axis(shape, 0);
    Op *map = build_map(b, shape.sizes[0]);
    Builder inside = builder_inside(b, map->regions[0]);
    Value *operands[2];
    for (int side = 0; side < 2; side++) {
        const char *found = strchr(letters.parts[side], letter);
        operands[side] = op->operands.at[side];
        if (found)
            operands[side] =
                slice_axis(&inside, operands[side], (int)(found - letters.parts[side]), inside.block->args.at[0]);
    }

    char text[sizeof letters + 3] = "", *end = text;
    for (const char *c = op->text; *c; c++)
        if (*c != letter)
            *end++ = *c;
    return map_add_result(b->module, map, COMBINE_STACK, build_contract(&inside, text, operands[0], operands[1]),
                          &slice);
}

static void split_block(Module *module, Block *block, Map *replaced)
{
    FOR_EACH_OP (op, block) {
        replace_operands(replaced, op);
        Block *regions[2] = {op->regions[0], op->regions[1]};
        if (op->code == OP_CONTRACT && is_worth_splitting(op)) {
            Builder b = builder_before(module, op);
            Value *stacked = split(&b, op);
            regions[0] = stacked->op->regions[0];
            replace_op(replaced, op, &stacked);
        }
        for (int r = 0; r < 2 && regions[r]; r++)
            split_block(module, regions[r], replaced);
    }
}

void pass_split_contractions(PassContext *context)
{
    Module *module = context->module;
    Map replaced = {.arena = context->scratch};
    for (int i = 0; i < module->funcs.count && !module->is_lowered && !module->is_owned; i++)
        split_block(module, module->funcs.at[i]->body, &replaced);
    if (replaced.count)
        pass_simplify(context);
}
