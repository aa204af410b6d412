/* Finds perfect nests of maps, and judges which of their axes threads should share. */
#include "passes/gpu/nests.h"

#include "ir/devices.h"
#include "ir/ownership.h"

enum { LONGEST_THREAD_SWEEP = 32 };

static bool writes_memory(const Op *op)
{
    for (int i = 0; i < op->results.count; i++)
        if (op->results.at[i]->type->rank > 0 && !op_is_view(op))
            return true;
    return false;
}

bool may_be_kernel(const Op *outer)
{
    FOR_EACH_NESTED_OP (op, outer->regions[0])
        if (op_needs_host(op) || op_has(op, FX_ORDERED) ||
            (op->operands.count > 0 && op->operands.at[0]->type->kind != TYPE_TENSOR))
            return false;
    return true;
}

/* ---- Nests ---- */

static const Op *perfectly_nested(const Op *root, const Op *map)
{
    const Op *yield = map->regions[0]->last, *inner = yield->prev;
    if (!inner || inner->code != OP_MAP || block_defines(root->regions[0], inner->operands.at[0]) ||
        inner->results.count != yield->operands.count)
        return NULL;
    for (int k = 0; k < inner->results.count; k++)
        if (yield->operands.at[k] != inner->results.at[k])
            return NULL;
    for (const Op *op = inner->prev; op; op = op->prev)
        if (op->code == OP_CONTRACT || op_repeats(op) || writes_memory(op))
            return NULL;
    return inner;
}

MapNest find_nest(const Op *map, bool (*may_join)(const MapNest *nest, const Op *inner))
{
    MapNest nest = {1, {map}};
    const Op *inner = perfectly_nested(map, map);
    for (; inner && nest.depth < MOST_NESTED && may_join(&nest, inner); inner = perfectly_nested(map, inner))
        nest.maps[nest.depth++] = inner;
    return nest;
}

Block *nest_body(const MapNest *nest)
{
    return nest->maps[nest->depth - 1]->regions[0];
}

int map_stack_count(const Op *map)
{
    int count = 0;
    for (int k = 0; k < map->results.count; k++)
        count += map->ints.at[k] == COMBINE_STACK;
    return count;
}

bool map_folds_arrays(const Op *map)
{
    for (int k = 0; k < map->results.count; k++)
        if (map->ints.at[k] != COMBINE_STACK && map->results.at[k]->type->rank > 0)
            return true;
    return false;
}

/* ---- Work ---- */

static double trips_of(const Op *op)
{
    const Value *count = op->operands.at[0];
    return value_is_constant(count) ? (double)count->constant.i : SMALL_KERNEL;
}

static const Op *last_stack(const Op *map)
{
    FOR_EACH_OP_REVERSE (op, map->regions[0])
        if (op->code == OP_MAP)
            return map_stack_count(op) == op->results.count ? op : NULL;
    return NULL;
}

bool merging_starves_gpu(const Op *a, const Op *b)
{
    enum { ENOUGH_POINTS = 128 };
    double work = op_work(a, SMALL_KERNEL) + op_work(b, SMALL_KERNEL), points = 1;
    for (; a && b && a->operands.at[0] == b->operands.at[0]; a = last_stack(a), b = last_stack(b))
        points *= trips_of(a);
    return points < ENOUGH_POINTS && work > points * SMALL_KERNEL;
}

/* ---- Groups or threads ---- */

static int64_t known_trips(const Op *map)
{
    const Value *count = map->operands.at[0];
    if (!value_is_constant(count) || count->constant.i > LONGEST_THREAD_SWEEP)
        return UNKNOWN_SIZE;
    const Op *inner = perfectly_nested(map, map);
    int64_t each = inner ? known_trips(inner) : 1;
    return each == UNKNOWN_SIZE || each > LONGEST_THREAD_SWEEP ? UNKNOWN_SIZE : count->constant.i * each;
}

bool is_long_sweep(const Op *op)
{
    int64_t count = 0;
    if (op->code == OP_MAP)
        count = map_folds_arrays(op) ? 0 : known_trips(op);
    else if (op->code == OP_INSERT || op->code == OP_ACCUMULATE)
        count = type_element_count(op->operands.at[1]->type);
    else if (!op->regions[0] && op->code != OP_EMPTY && writes_memory(op))
        count = type_element_count(op->results.at[0]->type);
    return count == UNKNOWN_SIZE || count > LONGEST_THREAD_SWEEP;
}

static bool has_long_sweep(const Block *block)
{
    FOR_EACH_NESTED_OP (op, block)
        if (is_long_sweep(op))
            return true;
    return false;
}

/* A loop that stores element by element would have a group wait for one thread at each trip. */
bool is_row_work(const Block *block)
{
    FOR_EACH_NESTED_OP (op, block)
        if (op->code == OP_LOOP && writes_memory(op) && !has_long_sweep(op->regions[0]))
            return false;
    return has_long_sweep(block);
}

static bool moves_with(const Value *subscript, const Value *index)
{
    const Op *sum = value_op(subscript, OP_ADD);
    return subscript == index || (sum && (sum->operands.at[0] == index || sum->operands.at[1] == index));
}

bool reads_columns(const Block *block, const Value *index)
{
    bool found = false;
    FOR_EACH_NESTED_OP (op, block) {
        Index at = op->code == OP_EXTRACT ? op_index(op) : (Index){0};
        for (int axis = 0; axis < at.count && op->operands.at[0]->type->rank > 1; axis++) {
            if (moves_with(at.at[axis].start, index) && axis < op->operands.at[0]->type->rank - 1)
                return false;
            found |= moves_with(at.at[axis].start, index);
        }
    }
    return found;
}
