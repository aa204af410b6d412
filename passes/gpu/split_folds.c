/* Gives a GPU's long folds enough threads. Groups cannot wait for each other, so a fold that many share takes two
 * kernels: one stacks the folds of parts of its range, and one folds those. The parts depend on the sizes alone, so a
 * result is the same on every run.
 *
 * Each nest is rebuilt with its stacked axes outside its folded ones, where the schedule spreads them over the grid. */
#include "passes/gpu/nests.h"
#include "passes/lower/element.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

#include <math.h>

/* Work is counted in ops. */
enum {
    THREAD_WORK = 32, /* the least that pays for a thread */
    GROUP_WORK = 64 * THREAD_WORK,
    ENOUGH_THREADS = 1 << 17, /* to fill a large GPU */
    ENOUGH_GROUPS = 1 << 11,
    MOST_PARTIAL_ELEMENTS = 1 << 22,
    MOST_PARTS_FOR_GROUP = 8192, /* what the second kernel has one group fold, or one thread */
    MOST_PARTS_FOR_THREAD = 512,
    MOST_CUTS = 3, /* of the axes of one nest */
};

typedef struct {
    Module *module;
    Arena *arena;
    Map replaced;
} Splitter;

/* ---- Building nests ---- */

/* Moves the cursor into a new map, and gives its index. */
static Value *open_map(Builder *b, Value *count)
{
    *b = builder_inside(b, build_map(b, count)->regions[0]);
    return b->block->args.at[0];
}

typedef struct {
    Value *value;
    Shape shape;
    Combiner combiner; /* of the folds round it */
} Item;

/* Ends the innermost `depth` maps, which yield the items and then make them their results. */
static void close_maps(Builder *b, int depth, bool folds, Item *items, int count)
{
    for (; depth > 0; depth--) {
        Op *map = b->block->parent;
        for (Item *item = items; item < items + count; item++) {
            Combiner combiner = folds ? item->combiner : COMBINE_STACK;
            item->value = map_add_result(b->module, map, combiner, item->value, &item->shape);
            item->shape = folds ? item->shape : with_leading_axis(item->shape, map->operands.at[0]);
        }
        *b = builder_after(b->module, map);
    }
}

/* Folds the first `depth` axes of an item. */
static Value *fold_parts(Builder b, Item parts, int depth)
{
    Value *indices[MAX_RANK];
    int rank = parts.shape.rank;
    for (int i = 0; i < rank; i++)
        indices[(depth + i) % rank] = open_map(&b, parts.shape.sizes[(depth + i) % rank]);
    Index index = index_of(indices, rank);
    Item total = {.value = build_extract(&b, parts.value, &index), .combiner = parts.combiner};
    close_maps(&b, depth, true, &total, 1);
    close_maps(&b, rank - depth, false, &total, 1);
    return total.value;
}

/* ---- Maps that both stack and fold are computed twice, once for each ---- */

/* The copies may round differently, and then a float extreme would equal none of its elements. So that is taken from
 * the first copy, as a fold of a stack. */
static Value *extreme_of_stack(Builder b, Op *stacking, int k)
{
    Item parts = {stacking->regions[0]->last->operands.at[k], build_shape(&b, stacking->results.at[k]),
                  (Combiner)stacking->ints.at[k]};
    parts.value = map_add_result(b.module, stacking, COMBINE_STACK, parts.value, &parts.shape);
    parts.shape = with_leading_axis(parts.shape, stacking->operands.at[0]);
    return fold_parts(b, parts, 1);
}

static void separate(Splitter *s, Op *map)
{
    if (map_stack_count(map) == 0 || map_stack_count(map) == map->results.count ||
        op_work(map, SMALL_KERNEL) < SMALL_KERNEL)
        return;
    Builder b = builder_before(s->module, map);
    Op *folding = build_clone(&b, map, &(Map){.arena = s->arena});
    Op *stacking = build_clone(&b, map, &(Map){.arena = s->arena});
    Values results = {0};
    for (int k = 0; k < map->results.count; k++) {
        const Type *type = map->results.at[k]->type;
        bool is_extreme = map->ints.at[k] >= COMBINE_MAX && dtype_is_float(type->dtype) && type->rank < MAX_RANK;
        vec_push(s->arena, &results,
                 is_extreme ? extreme_of_stack(b, stacking, k)
                            : (op_folds(map, k) ? folding : stacking)->results.at[k]);
    }
    replace_op(&s->replaced, map, results.at);
}

/* ---- Choosing the parts ---- */

typedef struct {
    MapNest nest;
    Vec(const Op *) stacks, folds;
    bool is_for_threads;       /* a part is one thread's work, and not a group's */
    Value *parts[MOST_NESTED]; /* how many each fold is cut into; NULL if it stays whole */
    int cut_count;
} Plan;

static bool may_join(const MapNest *nest, const Op *inner)
{
    if (map_stack_count(inner) > 0)
        return map_stack_count(inner) == inner->results.count;
    for (int i = 0; i < nest->depth; i++)
        for (int k = 0; k < inner->results.count; k++)
            if (nest->maps[i]->ints.at[k] != COMBINE_STACK && nest->maps[i]->ints.at[k] != inner->ints.at[k])
                return false;
    return true;
}

static Value *clamped(Builder *b, Value *x, Value *most)
{
    return build_binary(b, OP_MAX, build_binary(b, OP_MIN, x, most), const_i64(b->module, 1));
}

/* How many of `size` fit in `room`. */
static Value *fitting(Builder *b, Value *room, Value *size)
{
    return build_binary(b, OP_DIV, room, build_binary(b, OP_MAX, size, const_i64(b->module, 1)));
}

/* As many as fill the device, if each then has enough to do, and their results are small beside the data. */
static Value *wanted_parts(Builder *b, const Plan *plan, const Shape *shapes)
{
    Module *module = b->module;
    const Op *root = plan->nest.maps[0];
    double trip = 0;
    FOR_EACH_OP (op, nest_body(&plan->nest))
        trip += op_work(op, SMALL_KERNEL);
    Value *trips = const_i64(module, 1);
    for (int i = 0; i < plan->folds.count; i++)
        trips = build_binary(b, OP_MUL, trips, plan->folds.at[i]->operands.at[0]);
    int64_t least_trips = (int64_t)ceil((plan->is_for_threads ? THREAD_WORK : GROUP_WORK) / trip);
    Value *wanted = fitting(b, trips, const_i64(module, least_trips));

    Value *room = const_i64(module, plan->is_for_threads ? ENOUGH_THREADS : ENOUGH_GROUPS);
    for (int i = 0; i < plan->stacks.count; i++)
        room = fitting(b, room, plan->stacks.at[i]->operands.at[0]);
    for (int k = 0; k < root->results.count; k++) {
        int64_t count = type_element_count(root->results.at[k]->type);
        bool is_few = count != UNKNOWN_SIZE && count <= FEW_POINTS;
        Value *most = const_i64(module, MOST_PARTIAL_ELEMENTS);
        for (int axis = 0; axis < shapes[k].rank; axis++)
            most = fitting(b, most, shapes[k].sizes[axis]);
        most = clamped(b, most, const_i64(module, is_few ? MOST_PARTS_FOR_GROUP : MOST_PARTS_FOR_THREAD));
        room = clamped(b, room, most);
    }
    return value_is_number(room, 1) ? room : clamped(b, wanted, room);
}

static void choose_parts(Builder *b, Plan *plan, const Shape *shapes)
{
    const Op *root = plan->nest.maps[0];
    int spare_axes = MOST_CUTS;
    for (int k = 0; k < root->results.count; k++) {
        spare_axes = MAX_RANK - shapes[k].rank < spare_axes ? MAX_RANK - shapes[k].rank : spare_axes;
        /* Rows whose number is not known are taken to be many. */
        if (map_stack_count(root) > 0 && root->results.at[k]->type->sizes[0] == UNKNOWN_SIZE)
            return;
    }
    Value *wanted = wanted_parts(b, plan, shapes);
    for (int i = 0; i < plan->folds.count && plan->cut_count < spare_axes && !value_is_number(wanted, 1); i++) {
        if (value_is_number(plan->folds.at[i]->operands.at[0], 1))
            continue;
        plan->parts[i] = clamped(b, plan->folds.at[i]->operands.at[0], wanted);
        wanted = fitting(b, wanted, plan->parts[i]);
        plan->cut_count++;
    }
}

static Plan plan_of(Arena *arena, const Op *root)
{
    Plan plan = {.nest = find_nest(root, may_join)};
    for (int i = 0; i < plan.nest.depth; i++) {
        const Op *map = plan.nest.maps[i];
        if (map_stack_count(map) > 0)
            vec_push(arena, &plan.stacks, map);
        else
            vec_push(arena, &plan.folds, map);
    }
    const Block *body = nest_body(&plan.nest);
    bool yields_arrays = false;
    for (int k = 0; k < root->results.count; k++)
        yields_arrays |= body->last->operands.at[k]->type->rank > 0;
    bool by_columns = plan.stacks.count > 0 && reads_columns(body, vec_last(&plan.stacks)->regions[0]->args.at[0]);
    plan.is_for_threads = by_columns || (yields_arrays && !is_row_work(body));
    return plan;
}

/* ---- Splitting ---- */

typedef struct {
    Value *first, *count, *step;
} Range;

/* Threads that are neighbours take alternate trips, and a group takes a run of them. */
static Range open_part(Builder *b, Value *count, Value *parts, bool alternates)
{
    Value *least = build_binary(b, OP_DIV, count, parts), *longer = build_binary(b, OP_MOD, count, parts);
    Value *part = open_map(b, parts);
    Value *own = build_binary(b, OP_ADD, least, build_convert(b, build_binary(b, OP_LT, part, longer), DT_I64));
    if (alternates)
        return (Range){part, own, parts};
    Value *before = build_binary(b, OP_MUL, part, least);
    return (Range){build_binary(b, OP_ADD, before, build_binary(b, OP_MIN, part, longer)), own,
                   const_i64(b->module, 1)};
}

/* Opens the maps of the first kernel, and copies into them what the nest's had. The stacks take the result's sizes,
 * which an inner map's count equals only in a trip that passes its guards. */
static void open_nest(Builder *b, const Plan *plan, const Shape *shape, Map *copies)
{
    Range ranges[MOST_NESTED];
    for (int i = 0; i < plan->folds.count; i++) {
        Value *count = plan->folds.at[i]->operands.at[0];
        ranges[i] = plan->parts[i] ? open_part(b, count, plan->parts[i], plan->is_for_threads)
                                   : (Range){const_i64(b->module, 0), count, const_i64(b->module, 1)};
    }
    for (int i = 0; i < plan->stacks.count; i++)
        map_put(copies, plan->stacks.at[i]->regions[0]->args.at[0], open_map(b, shape->sizes[i]));
    for (int i = 0; i < plan->folds.count; i++) {
        Value *trip = open_map(b, ranges[i].count);
        Value *index = build_binary(b, OP_ADD, ranges[i].first, build_binary(b, OP_MUL, trip, ranges[i].step));
        map_put(copies, plan->folds.at[i]->regions[0]->args.at[0], index);
    }
    for (int i = 0; i < plan->nest.depth; i++) {
        const Block *body = plan->nest.maps[i]->regions[0];
        for (const Op *op = body->first; op != (i + 1 < plan->nest.depth ? body->last->prev : body->last);
             op = op->next)
            build_clone(b, op, copies);
    }
}

static void split(Splitter *s, Op *root)
{
    int count = root->results.count;
    Plan plan = plan_of(s->arena, root);
    if (plan.folds.count == 0 || map_stack_count(root) % count != 0)
        return;
    Builder b = builder_before(s->module, root);
    Shape *shapes = arena_array(s->arena, Shape, count);
    for (int k = 0; k < count; k++) {
        shapes[k] = build_shape(&b, root->results.at[k]);
        for (int axis = 0; axis < plan.stacks.count; axis++)
            if (shapes[k].sizes[axis] != shapes[0].sizes[axis])
                return;
    }
    if (op_work(root, SMALL_KERNEL) >= SMALL_KERNEL)
        choose_parts(&b, &plan, shapes);

    Map copies = {.arena = s->arena};
    open_nest(&b, &plan, shapes, &copies);
    Item *items = arena_array(s->arena, Item, count);
    for (int k = 0; k < count; k++) {
        items[k].value = remap(&copies, nest_body(&plan.nest)->last->operands.at[k]);
        items[k].combiner = (Combiner)plan.folds.at[0]->ints.at[k];
        for (int axis = plan.stacks.count; axis < shapes[k].rank; axis++)
            items[k].shape.sizes[items[k].shape.rank++] = shapes[k].sizes[axis];
    }
    close_maps(&b, plan.folds.count, true, items, count);
    close_maps(&b, plan.stacks.count + plan.cut_count, false, items, count);

    Values results = {0};
    for (int k = 0; k < count; k++)
        vec_push(s->arena, &results, plan.cut_count ? fold_parts(b, items[k], plan.cut_count) : items[k].value);
    replace_op(&s->replaced, root, results.at);
}

/* ---- The walk ---- */

static void visit_kernels(Splitter *s, const Block *block, void (*visit)(Splitter *s, Op *map))
{
    FOR_EACH_OP (op, block) {
        if (op->code == OP_MAP && op->results.count > 0 && may_be_kernel(op))
            visit(s, op);
        else if (op->code != OP_ON || op->ints.at[0] != HOST)
            for (int r = 0; r < 2 && op->regions[r]; r++)
                visit_kernels(s, op->regions[r], visit);
    }
}

static void rewrite_kernels(PassContext *context, void (*visit)(Splitter *s, Op *map))
{
    Splitter s = {context->module, context->scratch, {.arena = context->scratch}};
    for (int i = 0; i < s.module->funcs.count; i++) {
        visit_kernels(&s, s.module->funcs.at[i]->body, visit);
        replace_in_block(&s.replaced, s.module->funcs.at[i]->body);
    }
    if (s.replaced.count > 0)
        pass_simplify(context);
}

void pass_split_folds(PassContext *context)
{
    rewrite_kernels(context, separate);
    rewrite_kernels(context, split);
}
