/* Finds the axis along which a map's innermost loops run. */
#include "backend/llvm/layout.h"

#include "ir/ownership.h"

enum {
    LEAST_REUSE = 16,
    MOST_UNREAD_FACTOR = 16, /* the size of an axis that a copy may include although only part of it is read */
    MOST_SHORT_ITERATIONS = 7,
    MOST_UNROLLED_OPS = 128,
    NO_AXIS = -1,
    CONFLICT = -2,
};

Strided with_fastest_axis(Emitter *e, const Strided *dense, int axis)
{
    Strided tensor = *dense;
    LLVMValueRef stride = tensor.sizes[axis];
    tensor.dense = false;
    tensor.strides[axis] = llvm_i64(e, 1);
    for (int other = tensor.rank - 1; other >= 0; other--) {
        if (other != axis) {
            tensor.strides[other] = stride;
            stride = emit_mul(e, stride, tensor.sizes[other]);
        }
    }
    return tensor;
}

bool is_short_map(const Op *op)
{
    if (op->code != OP_MAP || !value_is_constant(op->operands.at[0]))
        return false;
    int64_t count = op->operands.at[0]->constant.i, ops = 0;
    if (count < 1 || count > MOST_SHORT_ITERATIONS)
        return false;
    FOR_EACH_NESTED_OP (inner, op->regions[0])
        if (inner->code == OP_MAP || ++ops * count > MOST_UNROLLED_OPS)
            return false;
    return true;
}

bool has_inner_kernel(const Op *map)
{
    FOR_EACH_NESTED_OP (op, map->regions[0])
        if ((op->code == OP_MAP && !is_short_map(op)) || op->code == OP_CONTRACT)
            return true;
    return false;
}

/* The nearest map round an op that has a loop of its own, up to `root`. */
static const Op *enclosing_map(const Op *op, const Op *root)
{
    do
        op = op->block->parent;
    while (op != root && (op->code != OP_MAP || is_short_map(op)));
    return op;
}

static bool is_unrolled_index(const Value *value)
{
    return value->kind == VALUE_ARGUMENT && value->block->parent && is_short_map(value->block->parent);
}

/* The axis that a use of an array crosses in an innermost loop. */
static int crossed_axis(const Op *user, const Op *root)
{
    if (user->code != OP_EXTRACT || op_is_view(user))
        return user->code == OP_DIM ? NO_AXIS : CONFLICT;
    const Op *map = enclosing_map(user, root);
    if (has_inner_kernel(map))
        return NO_AXIS;

    Index index = op_index(user);
    int crossed = NO_AXIS;
    for (int axis = 0; axis < index.count; axis++) {
        if (!block_defines(map->regions[0], index.at[axis].start) || is_unrolled_index(index.at[axis].start))
            continue;
        if (index.at[axis].start != map->regions[0]->args.at[0] || crossed != NO_AXIS)
            return CONFLICT;
        crossed = axis;
    }
    return crossed;
}

/* NULL unless it is in sight. */
static LLVMValueRef count_of(Emitter *e, const Op *map)
{
    const Value *count = map->operands.at[0];
    return value_is_constant(count) || map_get(&e->frame->items, count) ? value_of(e, count) : NULL;
}

/* Whether an extract, over all iterations of `root`, reads most of a tensor, and does so many times. */
static bool rereads(Emitter *e, const Op *root, const Op *extract, const Strided *tensor)
{
    Index index = op_index(extract);
    unsigned covered = 0;
    bool repeats = false;
    for (const Op *map = extract; map != root;) {
        map = enclosing_map(map, root);
        LLVMValueRef count = count_of(e, map);
        bool is_subscript = false;
        for (int axis = 0; axis < index.count; axis++) {
            is_subscript |=
                block_defines(map->regions[0], index.at[axis].start) &&
                (index.at[axis].start->kind != VALUE_ARGUMENT || index.at[axis].start->block->parent == map);
            if (index.at[axis].start == map->regions[0]->args.at[0] && count == tensor->sizes[axis])
                covered |= 1U << axis;
        }
        int64_t known;
        repeats |= !is_subscript && count && (!llvm_is_known(count, &known) || known >= LEAST_REUSE);
    }
    int64_t unread = 1, size;
    for (int axis = 0; axis < index.count; axis++)
        if (!(covered & 1U << axis) && (!llvm_is_known(tensor->sizes[axis], &size) || size > MOST_UNREAD_FACTOR ||
                                        (unread *= size) > MOST_UNREAD_FACTOR))
            return false;
    return repeats;
}

int best_input_axis(Emitter *e, const Op *map, const Value *array)
{
    const Ops *users = map_get(&e->program->users, array);
    Item item = item_of(e, array);
    int best = NO_AXIS;
    bool pays = false;
    FOR_EACH (user, *users) {
        int axis = op_is_inside(user, map->regions[0]) ? crossed_axis(user, map) : NO_AXIS;
        if (axis == NO_AXIS)
            continue;
        if (axis == CONFLICT || (best != NO_AXIS && axis != best) || llvm_equals(item.tensor.strides[axis], 1))
            return NO_AXIS;
        best = axis;
        pays |= rereads(e, map, user, &item.tensor);
    }
    return pays ? best : NO_AXIS;
}

int best_output_axis(const Value *value)
{
    const Op *map = value_op(value, OP_MAP);
    if (!map || map->ints.at[value->index] != COMBINE_STACK)
        return NO_AXIS;
    const Value *row = map->regions[0]->last->operands.at[value->index];
    if (type_is_array(row->type) && !has_inner_kernel(map))
        return 0;
    int axis = best_output_axis(row);
    return axis == NO_AXIS ? NO_AXIS : axis + 1;
}

int best_local_axis(const Emitter *e, const Value *value)
{
    int axis = best_output_axis(value);
    const Ops *users = map_get(&e->program->users, value);
    for (int k = 0; axis != NO_AXIS && k < users->count; k++) {
        const Op *user = users->at[k], *root = user;
        while (root->block != value->op->block)
            root = root->block->parent;
        if (user->code != OP_RELEASE && (root == user || root->code != OP_MAP || crossed_axis(user, root) != axis))
            return NO_AXIS;
    }
    return axis;
}
