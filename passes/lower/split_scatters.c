/* The reverse of a gather, or of a comprehension that gathers, is a loop whose trips share nothing but the totals that
 * they add to. Where those are small beside the work, this cuts it into parts with totals of their own, for threads. */
#include "passes/lower/steps.h"
#include "passes/rewrite.h"
#include "passes/work.h"

#include <math.h>

enum {
    LEAST_WORK = 1 << 19,
    LEAST_WORK_PER_ELEMENT = 16, /* of the totals, for two parts */
    WORK_PER_ELEMENT = 128,      /* in each part, for more */
    MOST_PARTS = 64,
    FEW_PARTS = 4,   /* whose totals may be large, so that threads share the adding of those too */
    LEAST_TRIPS = 4, /* of a part */
    TYPICAL_COUNT = 8,
};

/* Whether `next` is `total` with terms added, and nothing else looks at it on the way. */
static bool only_adds(const Map *uses, const Value *next, const Value *total)
{
    while (next != total) {
        if (next->kind != VALUE_RESULT || map_get_int(uses, next) != 1)
            return false;
        const Op *op = next->op;
        int k = next->index;
        if (op->code == OP_LOOP && !only_adds(uses, op->regions[0]->last->operands.at[k], op->regions[0]->args.at[k]))
            return false;
        if (op->code != OP_LOOP && op->code != OP_ACCUMULATE && op->code != OP_ADD)
            return false;
        next = op->operands.at[op->code == OP_LOOP ? k : 0];
    }
    return map_get_int(uses, total) == 1;
}

static int64_t count_parts(Arena *arena, const Op *loop)
{
    const Block *body = loop->regions[0];
    const Value *limit = loop->operands.at[0];
    if (!value_is_constant(limit) || !loop_is_counted(loop) || op_effects(loop) & FX_ORDERED)
        return 0;
    double work = op_work(loop, TYPICAL_COUNT), elements = 1;
    if (work < LEAST_WORK)
        return 0;

    Map uses = {.arena = arena};
    count_uses(&uses, body, 1);
    for (int k = 1; k < body->args.count; k++) {
        const Type *type = body->args.at[k]->type;
        if (type->kind != TYPE_TENSOR || type->rank == MAX_RANK || type_element_count(type) <= 0 ||
            dtype_is_half(type->dtype) || !only_adds(&uses, body->last->operands.at[k], body->args.at[k]))
            return 0;
        elements += (double)type_element_count(type);
    }
    double parts = work / fmax(elements * WORK_PER_ELEMENT, LEAST_WORK / 2.0);
    parts = fmin(parts, fmin(MOST_PARTS, (double)limit->constant.i / LEAST_TRIPS));
    if (work < elements * LEAST_WORK_PER_ELEMENT || limit->constant.i < 2L * LEAST_TRIPS)
        return 0;
    return parts < 2 ? 2 : (int64_t)parts & ~1;
}

/* A tensor whose elements are 0, or with `parts`, the sums along that one's first axis. */
static Value *build_totals(Builder *b, const Type *type, Value *parts, Value **indices, int axis)
{
    Module *module = b->module;
    if (axis == type->rank) {
        Value *sum = NULL;
        for (int64_t part = 0; parts && part < parts->type->sizes[0]; part++) {
            indices[0] = const_i64(module, part);
            Index index = index_of(indices, 1 + type->rank);
            Value *term = build_extract(b, parts, &index);
            sum = sum ? build_binary(b, OP_ADD, sum, term) : term;
        }
        return sum ? sum : const_number(module, type->dtype, -0.0);
    }
    Op *map = build_map(b, const_i64(module, type->sizes[axis]));
    Builder inside = builder_inside(b, map->regions[0]);
    indices[1 + axis] = inside.block->args.at[0];
    Value *row = build_totals(&inside, type, parts, indices, axis + 1);
    Shape shape = build_shape(b, row); /* constants */
    return map_add_result(module, map, COMBINE_STACK, row, &shape);
}

void split_scatter(Module *module, Op *whole, Map *replaced)
{
    int64_t count = count_parts(replaced->arena, whole);
    if (!count)
        return;
    Builder b = builder_before(module, whole);
    Value *limit = whole->operands.at[0], *size = const_i64(module, (limit->constant.i - 1) / count + 1);
    Value *indices[1 + MAX_RANK] = {0};
    Op *map = build_map(&b, const_i64(module, count));
    Builder part = builder_inside(&b, map->regions[0]);
    Value *first = build_binary(&part, OP_MUL, part.block->args.at[0], size);
    Op *loop = build_loop(&part, build_binary(&part, OP_MIN, build_binary(&part, OP_SUB, limit, first), size));
    Builder before = builder_before(module, loop), body = builder_inside(&b, loop->regions[0]);

    Block *moved = whole->regions[0];
    Values results = {0};
    map_put(replaced, moved->args.at[0], build_binary(&body, OP_ADD, first, body.block->args.at[0]));
    move_ops(&body, moved);
    vec_push(replaced->arena, &results, limit);
    for (int k = 1; k < moved->args.count; k++) {
        const Type *type = moved->args.at[k]->type;
        Value *total = loop_carry(module, loop, build_totals(&before, type, NULL, indices, 0), type);
        map_put(replaced, moved->args.at[k], total);
        loop_set_next(loop, total, moved->last->operands.at[k]);
        Shape shape = build_shape(&b, total);
        Combiner combiner = count > FEW_PARTS ? COMBINE_SUM : COMBINE_STACK;
        Value *sum = map_add_result(module, map, combiner, loop->results.at[k], &shape),
              *initial = whole->operands.at[k];
        if (combiner == COMBINE_STACK)
            sum = build_totals(&b, type, sum, indices, 0);
        vec_push(replaced->arena, &results,
                 type->rank ? build_update(&b, OP_ACCUMULATE, initial, sum, &(Index){0})
                            : build_binary(&b, OP_ADD, initial, sum));
    }
    replace_op(replaced, whole, results.at);
}
