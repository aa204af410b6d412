/* The schedule of maps. The outer maps of a perfect nest, its spine, are flattened over the grid. Each point of that is
 * one thread's work or, if it has long maps of its own, a group's, whose threads share each of those in turn. */
#include "backend/gpu/writer.h"
#include "ir/ownership.h"

enum { LONGEST_THREAD_MAP = 32 };

View map_result_shape(Writer *w, const Op *map, int index)
{
    const Type *type = map->results.at[index]->type;
    View shape = shape_of(type->dtype, 0, NULL);
    if (map->ints.at[index] == COMBINE_STACK)
        add_axis(&shape, register_of(w, map->operands.at[0]), NULL);
    for (Value **size = map_sizes(map, index); shape.rank < type->rank; size++)
        add_axis(&shape, register_of(w, *size), NULL);
    return shape;
}

/* ---- What a group can share ---- */

static bool writes_memory(const Op *op)
{
    for (int i = 0; i < op->results.count; i++)
        if (op->results.at[i]->type->rank > 0 && !op_is_view(op))
            return true;
    return false;
}

static bool is_sweep(const Op *op)
{
    return op->code == OP_MAP || op->code == OP_CONTRACT || writes_memory(op);
}

static bool folds_arrays(const Op *map)
{
    for (int k = 0; k < map->results.count; k++)
        if (map->ints.at[k] != COMBINE_STACK && map->results.at[k]->type->rank > 0)
            return true;
    return false;
}

static bool is_outside(const Op *root, const Value *value)
{
    return value_is_constant(value) || !block_defines(root->regions[0], value);
}

/* Whether every thread of a group would reach each barrier, and would end even after a failed check. */
static bool suits_group(const Op *root, const Op *op)
{
    if (op->code == OP_IF && writes_memory(op))
        return false;
    if (op->code == OP_LOOP && (writes_memory(op) || !loop_is_counted(op) || !is_outside(root, op->operands.at[0])))
        return false;
    if (op->code == OP_MAP && folds_arrays(op) && !is_outside(root, op->operands.at[0]))
        return false;
    for (int r = 0; r < 2 && op->regions[r]; r++)
        FOR_EACH_OP (inner, op->regions[r])
            if (!suits_group(root, inner) || (op->code != OP_MAP && is_sweep(inner)))
                return false;
    return true;
}

static bool is_long(const Op *op)
{
    if (op->code != OP_MAP) {
        int64_t count = is_sweep(op) ? type_element_count(op->results.at[0]->type) : 0;
        return count == UNKNOWN_SIZE || count > LONGEST_THREAD_MAP;
    }
    return !value_is_constant(op->operands.at[0]) || op->operands.at[0]->constant.i > LONGEST_THREAD_MAP;
}

static bool has_long_sweep(const Block *block)
{
    FOR_EACH_OP (op, block)
        if (is_long(op))
            return true;
    return false;
}

/* ---- One map ---- */

static int use_count(const Block *block, const Value *value)
{
    int count = 0;
    FOR_EACH_NESTED_OP (op, block)
        for (int i = 0; i < op->operands.count; i++)
            count += op->operands.at[i] == value;
    return count;
}

/* Has a yielded array made where it is going, if its op can do that. */
static bool place(Writer *w, const Block *body, const Value *value, Destination to)
{
    const Op *op = value->kind == VALUE_RESULT && value->type->rank > 0 ? value->op : NULL;
    if (!op || op->block != body || (op->code != OP_MAP && op->code != OP_CONTRACT) || map_get(&w->destinations, value))
        return false;
    Combiner own = op->code == OP_MAP ? (Combiner)op->ints.at[value->index] : COMBINE_STACK;
    if (to.combiner != COMBINE_STACK && (use_count(body, value) > 1 || (own != COMBINE_STACK && own != to.combiner)))
        return false;
    Destination *destination = arena_new(w->destinations.arena, Destination);
    *destination = to;
    map_put(&w->destinations, value, destination);
    return true;
}

typedef struct {
    Destination array;
    Total scalar; /* instead, for a fold of scalars */
} Output;

static void write_trip(Writer *w, const Op *map, const Output *outputs, LLVMValueRef index)
{
    const Block *body = map->regions[0];
    const Values *yielded = &body->last->operands;
    Destination *parts = arena_array(w->views.arena, Destination, yielded->count);
    bool *is_placed = arena_array(w->views.arena, bool, yielded->count);
    for (int k = 0; k < yielded->count; k++) {
        parts[k] = outputs[k].array;
        parts[k].view = subview(w, parts[k].view, &index, map->ints.at[k] == COMBINE_STACK);
        is_placed[k] = place(w, body, yielded->at[k], parts[k]);
    }
    bind_scalar(w, body->args.at[0], index);
    write_block(w, body);
    for (int k = 0; k < yielded->count; k++) {
        if (outputs[k].scalar.total)
            total_add(w, &outputs[k].scalar, register_of(w, yielded->at[k]));
        else if (!is_placed[k])
            copy_to(w, parts[k], view_of(w, yielded->at[k]));
    }
}

static void write_nested_map(Writer *w, const Op *map)
{
    Emitter *e = &w->e;
    LLVMValueRef count = register_of(w, map->operands.at[0]), index = map_get(&w->spine, map);
    Output *outputs = arena_array(w->views.arena, Output, map->results.count);
    for (int k = 0; k < map->results.count; k++) {
        const Value *result = map->results.at[k];
        Combiner combiner = (Combiner)map->ints.at[k];
        if (result->type->rank == 0)
            outputs[k].scalar = total_begin(w, combiner, result->type->dtype, count);
        else
            outputs[k].array =
                begin_folding(w, destination_of(w, result, map_result_shape(w, map, k)), combiner, count);
    }

    /* Trips that fold into the same elements take turns. */
    bool is_shared = !index && !folds_arrays(map);
    if (index) {
        write_trip(w, map, outputs, index);
    } else if (is_shared) {
        View trips = shape_of(DT_I64, 1, &count);
        Sweep sweep = begin_sweep(w, &trips);
        write_trip(w, map, outputs, sweep.indices[0]);
        end_sweep(w, &sweep);
    } else {
        CountedLoop loop = emit_for(e, llvm_i64(e, 0), count, llvm_i64(e, 1));
        write_trip(w, map, outputs, loop.index);
        emit_end_for(e, &loop);
    }

    for (int k = 0; k < map->results.count; k++) {
        const Total *total = &outputs[k].scalar;
        if (!total->total)
            continue;
        LLVMValueRef value = total_end(w, total);
        if (is_shared && w->scope == SCOPE_GROUP)
            value = fold_over_group(w, total->combiner, total->dtype, value);
        bind_scalar(w, map->results.at[k], value);
    }
}

/* ---- The spine ---- */

static bool combines_alike(const Op *map)
{
    for (int k = 0; k < map->results.count; k++)
        if (map->ints.at[k] != map->ints.at[0])
            return false;
    return map->results.count > 0;
}

/* The map whose results are just what this one yields, if the rest of its body is scalar work. */
static const Op *perfectly_nested(const Op *root, const Op *map)
{
    const Op *yield = map->regions[0]->last, *inner = yield->prev;
    if (!inner || inner->code != OP_MAP || !is_outside(root, inner->operands.at[0]) ||
        inner->results.count != yield->operands.count)
        return NULL;
    for (int k = 0; k < inner->results.count; k++)
        if (use_count(map->regions[0], inner->results.at[k]) != 1)
            return NULL;
    for (const Op *op = inner->prev; op; op = op->prev)
        if (is_sweep(op) || op->code == OP_LOOP)
            return NULL;
    return inner;
}

typedef struct {
    int count;
    const Op *stacks[MAX_RANK];
    Combiner combiner; /* of the folds round any of those, which each thread then runs for its own elements */
} Spine;

static Spine find_spine(const Op *root)
{
    Spine spine = {.combiner = COMBINE_STACK};
    Combiner fold = COMBINE_STACK;
    for (const Op *map = root; map && combines_alike(map); map = perfectly_nested(root, map)) {
        Combiner combiner = (Combiner)map->ints.at[0];
        if (combiner == COMBINE_STACK) {
            spine.stacks[spine.count++] = map;
            spine.combiner = fold;
        } else if (fold == COMBINE_STACK || fold == combiner) {
            fold = combiner;
        } else {
            break;
        }
    }
    return spine;
}

static void write_root_map(Writer *w, const Op *root)
{
    Spine spine = find_spine(root);
    View points = shape_of(DT_I64, 0, NULL);
    for (int i = 0; i < spine.count; i++)
        add_axis(&points, register_of(w, spine.stacks[i]->operands.at[0]), NULL);
    const Op *last = spine.count ? spine.stacks[spine.count - 1] : root;
    bool has_work = has_long_sweep(last->regions[0]) || (spine.count == 0 && is_long(root));

    Sweep sweep = has_work && suits_group(root, root) ? begin_group_sweep(w, &points) : begin_sweep(w, &points);
    for (int i = 0; i < spine.count; i++)
        map_put(&w->spine, spine.stacks[i], sweep.indices[i]);
    for (int k = 0; k < root->results.count; k++) {
        Destination *to = map_get(&w->destinations, root->results.at[k]);
        View whole = to->view;
        *to = begin_folding(w, replacing(subview(w, whole, sweep.indices, spine.count)), spine.combiner, NULL);
        to->view = whole;
    }
    write_nested_map(w, root);
    for (int k = 0; k < root->results.count; k++) {
        const Value *result = root->results.at[k];
        if (result->type->rank == 0)
            copy_to(w, *(Destination *)map_get(&w->destinations, result), view_of(w, result));
    }
    end_sweep(w, &sweep);
}

void write_map(Writer *w, const Op *map)
{
    if (w->scope == SCOPE_GRID)
        write_root_map(w, map);
    else
        write_nested_map(w, map);
}
