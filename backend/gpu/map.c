/* The schedule of maps. A perfect nest of like maps is one sweep over all their axes. In the outermost, each point is a
 * thread's work or, if it has long sweeps of its own, a group's, whose threads share each of those in turn. */
#include "backend/gpu/writer.h"
#include "passes/gpu/nests.h"

#include <string.h>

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

/* ---- One trip ---- */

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

static void write_trip(Writer *w, const MapNest *nest, const Output *outputs, const LLVMValueRef *indices)
{
    const Block *body = nest_body(nest);
    const Values *yielded = &body->last->operands;
    Destination *parts = arena_array(w->views.arena, Destination, yielded->count);
    bool *is_placed = arena_array(w->views.arena, bool, yielded->count);
    for (int k = 0; k < yielded->count; k++) {
        parts[k] = outputs[k].array;
        parts[k].view =
            subview(w, parts[k].view, indices, nest->maps[0]->ints.at[k] == COMBINE_STACK ? nest->depth : 0);
        is_placed[k] = place(w, body, yielded->at[k], parts[k]);
    }
    for (int i = 0; i < nest->depth; i++) {
        const Block *block = nest->maps[i]->regions[0];
        bind_scalar(w, block->args.at[0], indices[i]);
        for (const Op *op = block->first; op != (block == body ? body->last : nest->maps[i + 1]); op = op->next)
            write_op(w, op);
    }
    for (int k = 0; k < yielded->count; k++) {
        if (outputs[k].scalar.total)
            total_add(w, &outputs[k].scalar, register_of(w, yielded->at[k]));
        else if (!is_placed[k])
            copy_to(w, parts[k], view_of(w, yielded->at[k]));
    }
}

/* ---- Nests ---- */

static bool combines_alike(const MapNest *nest, const Op *inner)
{
    return nest->depth < MAX_RANK && inner->ints.count > 0 &&
           memcmp(inner->ints.at, nest->maps[0]->ints.at, inner->ints.count * sizeof *inner->ints.at) == 0;
}

/* Whether the threads of a group should all run each trip, and share what is inside it. */
static bool shares_inside(Writer *w, const MapNest *nest, const View *trips)
{
    int64_t count;
    const Block *body = nest_body(nest);
    bool is_few = llvm_is_known(shape_count(w, trips), &count) && count <= FEW_POINTS;
    return is_row_work(body) && ((is_few && w->scope == SCOPE_GRID) || !reads_columns(body, body->args.at[0]));
}

void write_map(Writer *w, const Op *map)
{
    MapNest nest = w->scope == SCOPE_THREAD ? (MapNest){1, {map}} : find_nest(map, combines_alike);
    View trips = shape_of(DT_I64, 0, NULL);
    trips.fits_buffer = map_stack_count(map) > 0;
    for (int i = 0; i < nest.depth; i++)
        add_axis(&trips, register_of(w, nest.maps[i]->operands.at[0]), NULL);

    Output *outputs = arena_array(w->views.arena, Output, map->results.count);
    for (int k = 0; k < map->results.count; k++) {
        const Value *result = map->results.at[k];
        Combiner combiner = (Combiner)map->ints.at[k];
        if (result->type->rank == 0)
            outputs[k].scalar = total_begin(w, combiner, result->type->dtype, shape_count(w, &trips));
        else
            outputs[k].array = begin_folding(w, destination_of(w, result, map_result_shape(w, map, k)), combiner,
                                             shape_count(w, &trips));
    }

    /* Trips that fold into the same elements take turns. */
    bool is_in_turns = w->scope != SCOPE_THREAD && (map_folds_arrays(map) || shares_inside(w, &nest, &trips));
    Sweep sweep = is_in_turns ? begin_group_sweep(w, &trips) : begin_sweep(w, &trips);
    write_trip(w, &nest, outputs, sweep.indices);
    end_sweep(w, &sweep);

    for (int k = 0; k < map->results.count; k++) {
        const Total *total = &outputs[k].scalar;
        if (!total->total)
            continue;
        LLVMValueRef value = total_end(w, total);
        if (!is_in_turns && w->scope == SCOPE_GROUP)
            value = fold_over_group(w, total->combiner, total->dtype, value);
        bind_scalar(w, map->results.at[k], value);
    }
}
