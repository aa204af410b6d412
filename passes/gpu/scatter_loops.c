/* The reverse of a comprehension that gathers is a loop that adds to what it carries, and never reads that. For a GPU
 * such a loop becomes a map that stacks its terms and their indices, and then one scatter for each term.
 *
 * The map is built beside the loop, and dropped if the loop turns out to do anything else. */
#include "passes/gpu/nests.h"
#include "passes/lower/element.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

enum { LEAST_WORK = 256 }; /* a loop with less is not worth its launches */

/* What a loop carries, as its argument and the terms that have been added since; the latest is first. */
typedef struct Sum {
    const Value *origin;
    const struct Sum *earlier;  /* NULL if there is no term */
    const Block *block;         /* that computes the term */
    Value *parts[1 + MAX_RANK]; /* the term, and then an index or index tensor for each of the leading axes */
    int part_count;
    Shape shape; /* of the term, or else of the whole; the indices have its first `index_rank` axes */
    int index_rank;
    bool has_open_slice; /* whose length is checked only where it is taken */
    bool is_optional;    /* where a branch leaves it out, it is 0 at index 0 */
} Sum;

typedef struct {
    Arena *arena;
    Map copies, sums; /* a value that is in `sums` has its tensor's initial value as its copy */
    bool has_failed;
} Converter;

static Sum *extended(Converter *c, const Sum *earlier, Sum term, const Builder *b)
{
    Sum *sum = arena_new(c->arena, Sum);
    *sum = term;
    sum->origin = earlier->origin;
    sum->earlier = earlier;
    sum->block = b->block;
    return sum;
}

static Shape part_shape(const Sum *term, int part)
{
    Shape shape = term->shape;
    shape.rank = part > 0 ? term->index_rank : shape.rank;
    return shape;
}

/* A term can leave a block only if its sizes are known outside. */
static void require_sizes(Converter *c, const Sum *term)
{
    for (int axis = 0; axis < term->shape.rank; axis++)
        c->has_failed |= block_defines(term->block, term->shape.sizes[axis]);
}

/* ---- Terms ---- */

static Value *filled(Builder *b, Value *x, const Shape *shape)
{
    return x->type->rank < shape->rank ? build_fill(b, x, shape) : x;
}

/* A count may be negative where its op never runs. One that was made outside a loop must stay outside it. */
static Value *at_least_0(Builder *b, Value *count)
{
    if (count->kind == VALUE_CONSTANT)
        return build_binary(b, OP_MAX, count, const_i64(b->module, 0));
    Builder there = count->kind == VALUE_RESULT ? builder_after(b->module, count->op)
                                                : builder_before(b->module, count->block->first);
    return build_binary(&there, OP_MAX, count, const_i64(b->module, 0));
}

/* Slices become index tensors too. */
static Sum term_of(Converter *c, Builder *b, const Op *op, const Sum *sum, Value *value)
{
    const Value *target = sum->origin;
    Index index = op->code == OP_ACCUMULATE ? op_index(op) : (Index){0};
    Value *gather = index_first_tensor(&index);
    Sum term = {.part_count = 1 + index.count};
    if (gather)
        term.shape = build_shape(b, remap(&c->copies, gather));
    for (int axis = 0; axis < index.count; axis++) {
        c->has_failed |= (gather && index.at[axis].count) || target->type->dtype != DT_F32;
        if (index.at[axis].count && !gather) {
            term.shape.sizes[term.shape.rank++] = at_least_0(b, remap(&c->copies, index.at[axis].count));
            term.has_open_slice |= !value_is_constant(index.at[axis].count);
        }
    }
    term.index_rank = term.shape.rank;
    int64_t slices = 0;
    for (int axis = 0; axis < index.count && !c->has_failed; axis++) {
        Value *at = remap(&c->copies, index.at[axis].start);
        if (index.at[axis].count) {
            Value *iota = build_iota(b, term.shape.sizes[slices]);
            at = build_binary(b, OP_ADD, build_binary(b, OP_MUL, iota, const_i64(b->module, index.at[axis].step)), at);
            at = build_broadcast(b, at, (int64_t[]){slices++}, &term.shape);
        }
        term.parts[1 + axis] = filled(b, at, &term.shape);
    }
    const Sum *start = map_get(&c->sums, sum->origin);
    for (int axis = index.count; axis < target->type->rank && !c->has_failed; axis++)
        term.shape.sizes[term.shape.rank++] = start->shape.sizes[axis];
    term.parts[0] = c->has_failed ? value : filled(b, value, &term.shape);
    return term;
}

static Value *add_terms(Builder *b, Value *target, const Sum *sum)
{
    if (!sum->earlier)
        return target;
    target = add_terms(b, target, sum->earlier);
    if (sum->part_count == 1)
        return build_binary(b, OP_ADD, target, sum->parts[0]);

    /* An empty tensor has no index 0, and no trip adds to it. */
    Value *parts[1 + MAX_RANK], *zero = const_i64(b->module, 0);
    Index trips = {1, {{zero, sum->shape.sizes[0], 1}}};
    for (int axis = 0; sum->is_optional && axis + 1 < sum->part_count; axis++)
        trips.at[0].count =
            build_select(b, build_binary(b, OP_LT, zero, build_dim(b, target, axis)), trips.at[0].count, zero);
    for (int i = 0; i < sum->part_count; i++)
        parts[i] = sum->is_optional ? build_extract(b, sum->parts[i], &trips) : sum->parts[i];
    Index index = index_of(parts + 1, sum->part_count - 1);
    return build_update(b, OP_ACCUMULATE, target, parts[0], &index);
}

/* ---- Loops and branches ---- */

static void convert_block(Converter *c, Builder *b, const Block *block);

/* Has a map yield the terms of its body, and puts them after `before`. Those without indices are summed. */
static const Sum *stack_terms(Converter *c, const Builder *b, Op *map, const Sum *sum, const Sum *before)
{
    if (!sum->earlier)
        return before;
    before = stack_terms(c, b, map, sum->earlier, before);
    require_sizes(c, sum);
    bool stacks = sum->part_count > 1;
    c->has_failed |= stacks && sum->shape.rank == MAX_RANK;
    if (c->has_failed)
        return before;
    Sum term = *sum;
    for (int i = 0; i < sum->part_count; i++) {
        Shape shape = part_shape(sum, i);
        term.parts[i] = map_add_result(b->module, map, stacks ? COMBINE_STACK : COMBINE_SUM, sum->parts[i], &shape);
    }
    term.shape = stacks ? with_leading_axis(sum->shape, map->operands.at[0]) : sum->shape;
    term.index_rank += stacks;
    return extended(c, before, term, b);
}

static void convert_loop(Converter *c, Builder *b, const Op *loop)
{
    const Block *body = loop->regions[0];
    Sum *starts = arena_array(c->arena, Sum, body->args.count);
    for (int k = 1; k < body->args.count; k++) {
        const Sum *outer = map_get(&c->sums, loop->operands.at[k]),
                  *first = outer ? map_get(&c->sums, outer->origin) : NULL;
        Value *initial = remap(&c->copies, loop->operands.at[k]);
        starts[k] = (Sum){.origin = body->args.at[k], .shape = first ? first->shape : build_shape(b, initial)};
        map_put(&c->sums, body->args.at[k], &starts[k]);
        map_put(&c->copies, body->args.at[k], initial);
    }
    Op *map = build_map(b, at_least_0(b, remap(&c->copies, loop->operands.at[0])));
    map_put(&c->copies, body->args.at[0], map->regions[0]->args.at[0]);
    map_put(&c->copies, loop->results.at[0], map->operands.at[0]);
    Builder inside = builder_inside(b, map->regions[0]);
    c->has_failed |= !loop_is_counted(loop) || map_get(&c->sums, loop->operands.at[0]);
    convert_block(c, &inside, body);

    for (int k = 1; k < body->args.count && !c->has_failed; k++) {
        const Sum *sum = map_get(&c->sums, body->last->operands.at[k]),
                  *outer = map_get(&c->sums, loop->operands.at[k]);
        c->has_failed |= !sum || sum->origin != body->args.at[k];
        sum = c->has_failed ? &starts[k] : stack_terms(c, b, map, sum, outer ? outer : &starts[k]);
        Value *initial = remap(&c->copies, loop->operands.at[k]);
        map_put(&c->copies, loop->results.at[k], outer ? initial : add_terms(b, initial, sum));
        map_put(&c->sums, loop->results.at[k], outer ? sum : NULL);
    }
}

/* Gives an `if` a result for a value of one arm, which is `other` in the other arm. */
static Value *yield_from(Module *module, Op *branch, int arm, Value *value, Value *other)
{
    op_add_operand(module, branch->regions[arm]->last, value);
    op_add_operand(module, branch->regions[!arm]->last, other);
    finish_results(module, branch);
    return vec_last(&branch->results);
}

/* Has an `if` yield the terms of one arm, and puts them after `before`. */
static const Sum *yield_terms(Converter *c, const Builder *b, Op *branch, int arm, const Sum *sum, const Sum *before)
{
    if (sum->block != branch->regions[arm])
        return before;
    before = yield_terms(c, b, branch, arm, sum->earlier, before);
    require_sizes(c, sum);
    Sum term = *sum;
    term.is_optional = true;
    c->has_failed |= term.has_open_slice;
    Builder other = builder_inside(b, branch->regions[!arm]);
    for (int i = 0; i < sum->part_count && !c->has_failed; i++) {
        Shape shape = part_shape(sum, i);
        Value *zero = filled(&other, const_number(b->module, sum->parts[i]->type->dtype, 0), &shape);
        term.parts[i] = yield_from(b->module, branch, arm, sum->parts[i], zero);
    }
    return extended(c, before, term, b);
}

static const Sum *before_arm(const Sum *sum, const Block *arm)
{
    while (sum && sum->block == arm)
        sum = sum->earlier;
    return sum;
}

static void convert_if(Converter *c, Builder *b, const Op *op)
{
    Op *branch = build_if(b, remap(&c->copies, op->operands.at[0]));
    for (int arm = 0; arm < 2; arm++) {
        Builder inside = builder_inside(b, branch->regions[arm]);
        convert_block(c, &inside, op->regions[arm]);
        build_yield(&inside, NULL, 0);
    }
    for (int k = 0; k < op->results.count && !c->has_failed; k++) {
        Value *first = op->regions[0]->last->operands.at[k], *second = op->regions[1]->last->operands.at[k];
        const Sum *sums[] = {map_get(&c->sums, first), map_get(&c->sums, second)};
        const Sum *sum = before_arm(sums[0], branch->regions[0]);
        c->has_failed |= sum != before_arm(sums[1], branch->regions[1]);
        for (int arm = 0; arm < 2 && sum && !c->has_failed; arm++)
            sum = yield_terms(c, b, branch, arm, sums[arm], sum);
        first = remap(&c->copies, first);
        map_put(&c->sums, op->results.at[k], sum);
        map_put(&c->copies, op->results.at[k],
                sum ? first : yield_from(b->module, branch, 0, first, remap(&c->copies, second)));
    }
}

/* ---- Blocks ---- */

static int sums_read(Converter *c, const Values *values)
{
    int count = 0;
    for (int i = 0; i < values->count; i++)
        count += map_get(&c->sums, values->at[i]) != NULL;
    return count;
}

static void convert_op(Converter *c, Builder *b, const Op *op)
{
    Values inputs = op_inputs(c->arena, op);
    int read = sums_read(c, &op->operands), side = op->code == OP_ADD && !map_get(&c->sums, op->operands.at[0]);
    const Sum *sum = read == 1 ? map_get(&c->sums, op->operands.at[side]) : NULL;
    if (sums_read(c, &inputs) == 0 || op->code == OP_DIM) {
        build_clone(b, op, &c->copies);
    } else if (op->code == OP_LOOP) {
        convert_loop(c, b, op);
    } else if (op->code == OP_IF && read == 0) {
        convert_if(c, b, op);
    } else if (sum && (op->code == OP_ADD || op->code == OP_ACCUMULATE) &&
               op->operands.at[side]->type->rank == op->results.at[0]->type->rank) {
        Value *target = remap(&c->copies, op->operands.at[side]);
        Sum term = term_of(c, b, op, sum, remap(&c->copies, op->operands.at[!side]));
        map_put(&c->sums, op->results.at[0], extended(c, sum, term, b));
        map_put(&c->copies, op->results.at[0], target);
    } else {
        c->has_failed = true;
    }
}

static void convert_block(Converter *c, Builder *b, const Block *block)
{
    for (const Op *op = block->first; op != block->last && !c->has_failed; op = op->next)
        convert_op(c, b, op);
}

/* Tensor work in a loop that does not scatter is left there, where it has the whole device and not one group. */
static bool may_be_scatter(const Op *loop)
{
    bool scatters = false, has_tensor_work = false;
    FOR_EACH_NESTED_OP (op, loop->regions[0]) {
        scatters |= op->code == OP_ACCUMULATE;
        has_tensor_work |= op->code == OP_MAP || op->code == OP_REDUCE || op->code == OP_CONTRACT;
        for (int k = 0; k < op->results.count; k++)
            has_tensor_work |= type_is_array(op->results.at[k]->type);
    }
    return (scatters || !has_tensor_work) && loop->in_derivative && may_be_kernel(loop) &&
           op_work(loop, SMALL_KERNEL) >= LEAST_WORK;
}

static bool replace_loop(PassContext *context, Op *loop, Map *replaced)
{
    Converter c = {context->scratch, {.arena = context->scratch}, {.arena = context->scratch}, false};
    replace_operands(replaced, loop);
    replace_in_block(replaced, loop->regions[0]);
    const Op *previous = loop->prev;
    Builder b = builder_before(context->module, loop);
    convert_loop(&c, &b, loop);
    while (c.has_failed && loop->prev != previous)
        op_remove(loop->prev);
    Values results = {0};
    for (int k = 0; k < loop->results.count; k++)
        vec_push(c.arena, &results, remap(&c.copies, loop->results.at[k]));
    if (!c.has_failed)
        replace_op(replaced, loop, results.at);
    return !c.has_failed;
}

static void replace_loops(PassContext *context, Block *block, Map *replaced)
{
    FOR_EACH_OP (op, block) {
        bool stays = op->code == OP_MAP ? may_be_kernel(op) : op->code == OP_ON && op->ints.at[0] == HOST;
        if (stays || (op->code == OP_LOOP && may_be_scatter(op) && replace_loop(context, op, replaced)))
            continue;
        for (int r = 0; r < 2 && op->regions[r]; r++)
            replace_loops(context, op->regions[r], replaced);
    }
}

void pass_scatter_loops(PassContext *context)
{
    rewrite_functions(context, replace_loops);
}
