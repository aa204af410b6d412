/* Makes one map of two nested ones that walk all their tensors in row-major order, so that short rows do not starve the
 * vector units and few rows do not starve the threads. It runs after fusion, which works by rows. */
#include "ir/ownership.h"
#include "passes/passes.h"
#include "passes/uses.h"

enum { ENOUGH = 16 }; /* rows for the threads, and elements for the widest vector */

/* x[i, j, ...], where those two axes are just what the maps cover. */
static bool reads_in_order(Builder *b, const Op *op, const Op *outer, const Op *inner)
{
    Value *x = op->operands.at[0];
    return op_reads_row(op, outer->regions[0]->args.at[0]) && op->ints.count > 1 && !op->ints.at[1] &&
           op->operands.at[2] == inner->regions[0]->args.at[0] && !block_defines(outer->regions[0], x) &&
           value_is_contiguous(x) && build_dim(b, x, 0) == outer->operands.at[0] &&
           build_dim(b, x, 1) == inner->operands.at[0];
}

static bool can_collapse(Module *module, Op *outer)
{
    const Block *body = outer->regions[0];
    const Op *inner = body->first;
    if (inner->code != OP_MAP || inner->next != body->last || inner->results.count != outer->results.count)
        return false;
    const Value *rows = outer->operands.at[0], *width = inner->operands.at[0];
    if (value_is_constant(rows) && value_is_constant(width) && rows->constant.i >= ENOUGH &&
        width->constant.i % ENOUGH == 0)
        return false;
    for (int k = 0; k < outer->results.count; k++) {
        const Value *yielded = body->last->operands.at[k];
        if (value_op(yielded, OP_MAP) != inner || inner->ints.at[yielded->index] != outer->ints.at[k])
            return false;
    }

    Builder b = builder_before(module, outer);
    FOR_EACH_NESTED_OP (op, body) {
        int first = op->code == OP_EXTRACT && reads_in_order(&b, op, outer, inner) ? 3 : 0;
        for (int i = first; i < op->operands.count; i++)
            if (op->operands.at[i] == body->args.at[0] || op->operands.at[i] == inner->regions[0]->args.at[0])
                return false;
    }
    return true;
}

static void flatten_read(Builder *outside, Op *op, Value *count, Value *index, Map *replaced)
{
    Shape whole = build_shape(outside, op->operands.at[0]), flat = {1, {count}};
    for (int axis = 2; axis < whole.rank; axis++)
        flat.sizes[flat.rank++] = whole.sizes[axis];
    Index subscripts = index_within_row(op);
    subscripts.at[0].start = index;
    Builder b = builder_before(outside->module, op);
    map_put(replaced, op->results.at[0],
            build_extract(&b, build_reshape(outside, op->operands.at[0], &flat), &subscripts));
}

static void collapse(Module *module, Op *outer, Map *replaced)
{
    const Op *inner = outer->regions[0]->first;
    Builder b = builder_before(module, outer);
    Value *count = build_binary(&b, OP_MUL, outer->operands.at[0], inner->operands.at[0]);
    Op *flat = build_map(&b, count);
    Builder outside = builder_before(module, flat), inside = builder_inside(&b, flat->regions[0]);
    Values results = {0};
    for (int k = 0; k < outer->results.count; k++) {
        int index = outer->regions[0]->last->operands.at[k]->index;
        Value *item = inner->regions[0]->last->operands.at[index];
        Shape part = {.rank = item->type->rank}, whole = build_shape(&b, outer->results.at[k]);
        for (int axis = 0; axis < part.rank; axis++)
            part.sizes[axis] = map_sizes(inner, index)[axis];
        Value *result = map_add_result(module, flat, (Combiner)outer->ints.at[k], item, &part);
        vec_push(replaced->arena, &results, build_reshape(&b, result, &whole));
    }

    move_ops(&inside, inner->regions[0]);
    FOR_EACH_NESTED_OP (op, flat->regions[0])
        if (op_reads_row(op, outer->regions[0]->args.at[0]))
            flatten_read(&outside, op, count, flat->regions[0]->args.at[0], replaced);
    replace_in_block(replaced, flat->regions[0]);
    replace_op(replaced, outer, results.at);
}

/* Outermost maps alone: an inner one writes straight into its parent's result, which a reshape would prevent. */
static bool collapse_block(Module *module, Block *block, Map *replaced)
{
    bool changed = false;
    FOR_EACH_OP (op, block) {
        if (op->code == OP_MAP && !map_feeds_update(op) && can_collapse(module, op)) {
            collapse(module, op, replaced);
            changed = true;
            continue;
        }
        for (int r = 0; r < 2 && op->regions[r] && op->code != OP_MAP; r++)
            changed |= collapse_block(module, op->regions[r], replaced);
    }
    return changed;
}

void pass_collapse(PassContext *context)
{
    Module *module = context->module;
    for (bool changed = module->is_lowered && !module->is_owned; changed;) {
        changed = false;
        for (int i = 0; i < module->funcs.count; i++) {
            Map replaced = {.arena = context->scratch};
            changed |= collapse_block(module, module->funcs.at[i]->body, &replaced);
            replace_in_block(&replaced, module->funcs.at[i]->body);
        }
        if (changed)
            pass_simplify(context);
    }
}
