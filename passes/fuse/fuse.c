/* Loop fusion on lowered IR. Two maps of one count merge if they share data, and the later reads the earlier's results
 * only at its own index. Outer maps merge first and then those inside them, so that a chain of row-wise ops runs row by
 * row, and within a row, in as few sweeps as its reductions allow. What no longer leaves a map is then dead. */
#include "ir/ownership.h"
#include "passes/fuse/steps.h"
#include "passes/gpu/nests.h"
#include "passes/passes.h"
#include "passes/patterns.h"
#include "passes/rewrite.h"

enum {
    MOST_DISTANCE = 256, /* ops between two maps */
    MOST_RESULTS = 64,   /* of a merged map, before the dead ones go */
};

typedef struct {
    Module *module;
    Arena *arena;
    Map *inputs;     /* op to its Values, worked out once */
    bool at_kernels; /* the maps of this block are launches on a GPU */
    bool reruns;     /* merges only loops, and the maps that hold them */
} Fuser;

static Values inputs_of(Fuser *f, const Op *op)
{
    if (!op->regions[0])
        return op->operands;
    Values *inputs = map_get(f->inputs, op);
    if (!inputs) {
        inputs = arena_new(f->arena, Values);
        *inputs = op_inputs(f->arena, op);
        map_put(f->inputs, op, inputs);
    }
    return *inputs;
}

static void add_inputs(Fuser *f, Map *set, const Op *op)
{
    Values inputs = inputs_of(f, op);
    for (int i = 0; i < inputs.count; i++)
        map_put(set, inputs.at[i], op);
}

static bool defines_any(const Op *op, const Map *set)
{
    for (int i = 0; i < op->results.count; i++)
        if (map_get(set, op->results.at[i]))
            return true;
    return false;
}

static bool reads_any_array(Fuser *f, const Op *op, const Map *set)
{
    Values inputs = inputs_of(f, op);
    for (int i = 0; i < inputs.count; i++)
        if (type_is_array(inputs.at[i]->type) && map_get(set, inputs.at[i]))
            return true;
    return false;
}

static bool is_result_of(const Value *value, const Op *op)
{
    return value->kind == VALUE_RESULT && value->op == op;
}

static bool reads_only_own_rows(const Op *consumer, const Op *producer)
{
    for (int i = 0; i < consumer->operands.count; i++)
        if (is_result_of(consumer->operands.at[i], producer))
            return false;
    const Value *index = consumer->regions[0]->args.at[0];
    FOR_EACH_NESTED_OP (op, consumer->regions[0]) {
        for (int i = 0; i < op->operands.count; i++) {
            const Value *operand = op->operands.at[i];
            if (!is_result_of(operand, producer))
                continue;
            if (i > 0 || !op_reads_row(op, index) || producer->ints.at[operand->index] != COMBINE_STACK)
                return false;
        }
    }
    return true;
}

/* Appends the later map's body and results to the earlier's. */
static void merge(Fuser *f, Op *into, Op *map)
{
    Module *module = f->module;
    Block *body = into->regions[0], *moved = map->regions[0];
    Map replaced = {.arena = f->arena};
    map_put(&replaced, moved->args.at[0], body->args.at[0]);
    FOR_EACH_NESTED_OP (op, moved) {
        if (op->code != OP_EXTRACT || !is_result_of(op->operands.at[0], into))
            continue;
        Index rest = index_within_row(op);
        Builder b = builder_before(module, op);
        map_put(&replaced, op->results.at[0],
                build_extract(&b, body->last->operands.at[op->operands.at[0]->index], &rest));
        op->operands.at[0] = const_none(module, op->operands.at[0]->type); /* dead, and no longer a use */
    }
    replace_in_block(&replaced, moved);
    Builder end = builder_before(module, body->last);
    move_ops(&end, moved);

    for (int k = 0; k < map->results.count; k++) {
        Value *result = map->results.at[k];
        result->op = into;
        result->index = into->results.count;
        vec_push(&module->arena, &into->results, result);
        op_add_int(module, into, map->ints.at[k]);
        op_add_operand(module, body->last, moved->last->operands.at[k]);
    }
    for (int i = 1; i < map->operands.count; i++)
        op_add_operand(module, into, map->operands.at[i]);
    op_remove(map);
    map_put(f->inputs, into, NULL);
}

/* Making a large tensor before it is wanted costs more than reading a sibling's input again. */
static bool has_small_results(const Op *map)
{
    enum { SMALL = 1 << 15 };
    for (int k = 0; k < map->results.count; k++) {
        const Type *type = map->results.at[k]->type;
        int64_t count = type_element_count(type);
        if (map->ints.at[k] == COMBINE_STACK && (count == UNKNOWN_SIZE ? type->rank > 1 : count > SMALL))
            return false;
    }
    return true;
}

static bool should_merge(Fuser *f, const Op *earlier, const Op *map, const Map *inputs)
{
    if (map->code == OP_LOOP)
        return !defines_any(earlier, inputs) && loop_is_rerun(f->arena, earlier, map);
    if (earlier->code != OP_MAP || earlier->operands.at[0] != map->operands.at[0] ||
        earlier->results.count + map->results.count > MOST_RESULTS)
        return false;
    if ((f->reruns && !holds_loop(earlier)) || (f->at_kernels && merging_starves_gpu(earlier, map)))
        return false;
    if (defines_any(earlier, inputs))
        return reads_only_own_rows(map, earlier);
    return (f->reruns || has_small_results(map)) && !map_feeds_update(earlier) && !map_feeds_update(map) &&
           reads_any_array(f, earlier, inputs);
}

static bool may_move_up(const Op *op)
{
    if (op_effects(op) & FX_ORDERED)
        return false;
    for (int i = 0; i < op->operands.count; i++)
        if (!value_is_trivial(op->operands.at[i]) && !filled_with(op->operands.at[i]) && op_may_update(op, i))
            return false;
    return op->code != OP_IF || !op->results.count || type_is_scalar(op->results.at[0]->type);
}

/* Looks back for a map to merge into. The ops in between that this one depends on, guards among them, go above it. */
static Op *fuse_upwards(Fuser *f, Op *map)
{
    Arena arena = {0};
    Map direct = {.arena = &arena}, indirect = direct;
    Vec(Op *) lifted = {0};
    add_inputs(f, &direct, map);

    Op *target = NULL;
    int distance = 0;
    for (Op *op = map->prev; op && distance++ < MOST_DISTANCE; op = op->prev) {
        if (!defines_any(op, &indirect) && should_merge(f, op, map, &direct)) {
            target = op;
            break;
        }
        uint32_t effects = op_effects(op);
        if (defines_any(op, &direct) || defines_any(op, &indirect) || effects & (FX_PINNED | FX_VISIBLE)) {
            if (!may_move_up(op))
                break;
            add_inputs(f, &indirect, op);
            vec_push(&arena, &lifted, op);
        }
    }
    for (int i = lifted.count - 1; target && i >= 0; i--)
        op_move(lifted.at[i], target->block, target);
    if (target && map->code == OP_LOOP) {
        merge_loops(f->module, &arena, target, map);
        *f->inputs = (Map){.arena = f->arena};
    } else if (target) {
        merge(f, target, map);
    }
    arena_free(&arena);
    return target;
}

static bool may_fuse(const Fuser *f, const Op *op)
{
    if (op->code == OP_LOOP)
        return f->reruns && op->block->parent && op->block->parent->code == OP_MAP;
    return op->code == OP_MAP && (!f->reruns || (op->in_derivative && holds_loop(op)));
}

static bool fuse_block(Fuser *f, Block *block)
{
    bool merged = false;
    FOR_EACH_OP (op, block)
        for (Op *map = op; may_fuse(f, map) && (map = fuse_upwards(f, map));)
            merged = true;
    FOR_EACH_OP (op, block) {
        Fuser inner = *f;
        inner.at_kernels &= op->code != OP_MAP;
        for (int r = 0; r < 2 && op->regions[r]; r++)
            merged |= fuse_block(&inner, op->regions[r]);
    }
    return merged;
}

static void fuse_module(PassContext *context)
{
    Module *module = context->module;
    Fuser f = {module, context->scratch, &(Map){.arena = context->scratch}, context->device != DEVICE_CPU, false};
    for (int i = 0; i < module->funcs.count; i++)
        fuse_block(&f, module->funcs.at[i]->body);
    pass_simplify(context);
}

void pass_fuse(PassContext *context)
{
    module_summarise(context->module);
    fuse_module(context);
    if (rewrite_functions(context, strip_mine_block))
        fuse_module(context);
}

/* Loops can be compared only before they are lowered, so the maps that hold them are merged then. */
void pass_merge_reruns(PassContext *context)
{
    Module *module = context->module;
    Fuser f = {module, context->scratch, &(Map){.arena = context->scratch}, false, true};
    bool merged = false;
    module_summarise(module);
    for (int i = 0; i < module->funcs.count; i++)
        merged |= fuse_block(&f, module->funcs.at[i]->body);
    if (merged)
        pass_simplify(context);
}
