/* A contraction's vectors run along its result's last axis. A matrix that has that axis first is transposed by each
 * call, so where a loop or map repeats the call, this transposes it once, outside. */
#include "passes/passes.h"
#include "passes/uses.h"

#include <string.h>

enum {
    LEAST_ROWS = 4, /* below which dot products need no transpose */
    LEAST_REPEATS = 16,
    LEAST_ELEMENTS = 256,
    MOST_ELEMENTS = 1 << 20,
};

/* The outermost loop or map that repeats an op often on the same matrix, or NULL. */
static Op *outermost_repeater(const Op *op, const Value *matrix)
{
    Op *repeater = NULL;
    double repeats = 1;
    for (Op *parent = op->block->parent; op_repeats(parent) && !block_defines(parent->regions[0], matrix);
         parent = parent->block->parent) {
        repeater = parent;
        repeats *=
            value_is_constant(parent->operands.at[0]) ? (double)parent->operands.at[0]->constant.i : LEAST_REPEATS;
    }
    return repeats >= LEAST_REPEATS ? repeater : NULL;
}

/* As maps, since a `transpose` would only be a view. */
static Value *build_transposed_copy(Builder *b, Value *matrix)
{
    Shape row = {1, {build_dim(b, matrix, 0)}};
    Op *outer = build_map(b, build_dim(b, matrix, 1));
    Builder between = builder_inside(b, outer->regions[0]);
    Op *inner = build_map(&between, row.sizes[0]);
    Builder inside = builder_inside(b, inner->regions[0]);
    Index index = index_of(VALUES(inside.block->args.at[0], between.block->args.at[0]));
    Value *items = map_add_result(b->module, inner, COMBINE_STACK, build_extract(&inside, matrix, &index), &(Shape){0});
    return map_add_result(b->module, outer, COMBINE_STACK, items, &row);
}

static void hoist_transpose(Module *module, Map *copies, Op *op, int side)
{
    Letters letters = contract_letters(op);
    Value *matrix = op->operands.at[side];
    const Type *result = op->results.at[0]->type;
    char *own = letters.parts[side];
    int64_t count = type_element_count(matrix->type);
    if (matrix->type->rank != 2 || count < LEAST_ELEMENTS || count > MOST_ELEMENTS || result->rank < 2 ||
        own[0] != letters.parts[2][result->rank - 1] || strchr(letters.parts[1 - side], own[0]) ||
        strchr(letters.parts[2], own[1]) || type_element_count(result) / matrix->type->sizes[0] < LEAST_ROWS)
        return;
    Op *repeater = outermost_repeater(op, matrix);
    if (!repeater || value_is_constant(matrix) || value_op(matrix, OP_TRANSPOSE))
        return;

    Value *copy = map_get(copies, matrix);
    if (!copy || !op_is_inside(op, copy->op->block)) {
        Builder before = builder_before(module, repeater);
        before.loc = op->loc;
        copy = build_transposed_copy(&before, matrix);
        map_put(copies, matrix, copy);
    }
    char first = own[0];
    own[0] = own[1];
    own[1] = first;
    op->operands.at[side] = copy;
    op->text = letters_text(&module->arena, &letters);
}

void pass_hoist_transposes(PassContext *context)
{
    Module *module = context->module;
    for (int i = 0; i < module->funcs.count; i++) {
        Map copies = {.arena = context->scratch};
        FOR_EACH_NESTED_OP (op, module->funcs.at[i]->body)
            for (int side = 0; side < 2 && op->code == OP_CONTRACT; side++)
                hoist_transpose(module, &copies, op, side);
    }
}
