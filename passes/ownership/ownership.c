/* The ownership pass: establishes the rules of ir/ownership.h. An owned value moves into its last use if that consumes
 * it, is retained for each other consumer, and is otherwise released as soon as it and its views are dead. */
#include "passes/ownership/steps.h"
#include "passes/passes.h"

/* ---- Parameters ---- */

/* A parameter is borrowed until the function turns out to consume it. */
static bool own_consumed_parameters(const Func *func)
{
    bool changed = false;
    FOR_EACH_NESTED_OP (op, func->body) {
        for (int i = 0; i < op->operands.count; i++) {
            Value *operand = op->operands.at[i];
            if (operand->kind == VALUE_ARGUMENT && operand->borrowed && op_consumes(op, i)) {
                operand->borrowed = false;
                changed = true;
            }
        }
    }
    return changed;
}

static void choose_conventions(const Module *module)
{
    for (int i = 0; i < module->funcs.count; i++) {
        const Values *parameters = &module->funcs.at[i]->body->args;
        for (int k = 0; k < parameters->count; k++)
            parameters->at[k]->borrowed = !value_is_trivial(parameters->at[k]);
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < module->funcs.count; i++)
            if (!func_is_root(module, module->funcs.at[i]))
                changed |= own_consumed_parameters(module->funcs.at[i]);
    }
}

/* ---- Counts ---- */

/* One block, which is walked backwards. */
typedef struct {
    Module *module;
    Arena *arena;
    Block *block;
    Map inherited; /* outer values that die in the `if` or `on` round this block, which must consume them */
    Map live;      /* the values that later ops need, themselves or through views */
} Counter;

static bool must_consume(const Counter *c, const Value *value)
{
    return value_is_owned(value) && (value_block(value) == c->block || map_get(&c->inherited, value));
}

static void release_if_dead(const Counter *c, Builder *b, Value *value)
{
    if (must_consume(c, value) && !map_get(&c->live, value))
        build_op(b, OP_RELEASE, VALUES(value));
}

/* A map's yield can copy from a view, but not from one whose base has to be released first. */
static bool takes_count(const Counter *c, const Op *op, int operand)
{
    Value *value = op->operands.at[operand];
    if (value_is_trivial(value))
        return false;
    return op_consumes(op, operand) || (op->code == OP_YIELD && must_consume(c, view_base(value)));
}

static void count_block(Module *module, Arena *arena, Block *block, Values inherited);

static void count_op(Counter *c, Op *op)
{
    Builder before = builder_before(c->module, op), after = builder_after(c->module, op);
    for (int i = 0; i < op->results.count; i++)
        release_if_dead(c, &after, op->results.at[i]);

    /* The values whose last use this is, and of those, the ones that the op reads while it runs. */
    Values inputs = op_inputs(c->arena, op), dying = {0};
    Map dies = {.arena = c->arena}, borrowed = dies;
    int captures = inputs.count - op->operands.count;
    for (int i = 0; i < inputs.count; i++) {
        Value *base = view_base(inputs.at[i]);
        if (must_consume(c, base) && !map_get(&c->live, base)) {
            map_put(&c->live, base, base);
            map_put(&dies, base, base);
            vec_push(c->arena, &dying, base);
        }
        if (map_get(&dies, base) && (i < captures || !takes_count(c, op, i - captures)))
            map_put(&borrowed, base, base);
    }

    for (int i = 0; i < op->operands.count; i++) {
        Value *operand = op->operands.at[i];
        if (!takes_count(c, op, i))
            continue;
        if (map_get(&dies, operand) && !map_get(&borrowed, operand))
            map_put(&dies, operand, NULL);
        else
            op->operands.at[i] = build_owned(&before, OP_RETAIN, operand);
    }

    bool regions_inherit = op->code == OP_IF || op->code == OP_ON;
    for (int i = 0; i < dying.count && !regions_inherit; i++)
        if (map_get(&dies, dying.at[i]))
            build_op(map_get(&borrowed, dying.at[i]) ? &after : &before, OP_RELEASE, VALUES(dying.at[i]));
    for (int r = 0; r < 2 && op->regions[r]; r++)
        count_block(c->module, c->arena, op->regions[r], regions_inherit ? dying : (Values){0});
}

static void count_block(Module *module, Arena *arena, Block *block, Values inherited)
{
    Counter c = {module, arena, block, {.arena = arena}, {.arena = arena}};
    for (int i = 0; i < inherited.count; i++)
        map_put(&c.inherited, inherited.at[i], block);
    FOR_EACH_OP_REVERSE (op, block)
        count_op(&c, op);

    Builder start = builder_before(module, block->first);
    for (int i = 0; i < block->args.count; i++)
        release_if_dead(&c, &start, block->args.at[i]);
    for (int i = 0; i < inherited.count; i++)
        release_if_dead(&c, &start, inherited.at[i]);
}

void own_function(Module *module, const Effects *effects, Func *func)
{
    Arena arena = {0};
    copy_views(module, &arena, func);
    vacate_slots(module, effects, &arena, func);
    count_block(module, &arena, func->body, (Values){0});
    place_unique(module, &arena, func);
    arena_free(&arena);
}

void pass_ownership(PassContext *context)
{
    Module *module = context->module;
    const Effects *effects = effects_analyse(module, context->scratch);
    choose_conventions(module);
    for (int i = 0; i < module->funcs.count; i++) {
        if (context->optimise && context->device == DEVICE_CPU)
            make_folded_rows_twice(module, context->scratch, module->funcs.at[i]);
        if (!module->funcs.at[i]->is_extern)
            own_function(module, effects, module->funcs.at[i]);
    }
    module->is_owned = true;
}
