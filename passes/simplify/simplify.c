/* Simplification: sweeps each function until it settles. A sweep applies local rules, learns sizes, hoists invariant
 * ops out of loops, and merges equal ones. Dead code goes after each. */
#include "passes/liveness.h"
#include "passes/passes.h"
#include "passes/patterns.h"
#include "passes/rewrite.h"
#include "passes/simplify/simplifier.h"

#include <string.h>

enum { MOST_SWEEPS = 6 };

/* What has stayed in an open block so far. */
typedef struct {
    bool has_effects;
    bool has_guard; /* on which a later invariant op may rely */
} Scope;

typedef struct {
    Value *equal;
    const Block *block; /* holds while this is open */
} Fact;

Value *simplified(const Simplifier *s, Value *value)
{
    for (;;) {
        value = replacement(&s->replaced, value);
        const Fact *fact = map_get(&s->facts, value);
        if (!fact || !map_get(&s->open, fact->block))
            return value;
        value = fact->equal;
    }
}

static void learn(Simplifier *s, const Block *block, const Value *value, Value *equal)
{
    if (value_is_constant(value) || value == equal)
        return;
    Fact *fact = arena_new(s->arena, Fact);
    *fact = (Fact){equal, block};
    map_put(&s->facts, value, fact);
}

/* ---- Guards ---- */

/* Nothing runs after a guard that fails. */
static void end_block_at(Simplifier *s, const Op *guard)
{
    Op *yield = guard->block->last;
    while (guard->next != yield)
        op_remove(guard->next);
    for (int i = 0; i < yield->operands.count; i++)
        yield->operands.at[i] = const_none(s->module, yield->operands.at[i]->type);
}

/* What follows from an equality, or from a condition that is the same in every trip, must stay behind its guard: it may
 * make an op invariant, or decide the guard that would have kept one in its loop. */
static void learn_from_guard(Simplifier *s, const Block *block, Value *condition)
{
    Scope *scope = map_get(&s->open, block);
    const Op *equality = value_op(condition, OP_EQ);
    if (equality && equality->operands.at[0]->type->dtype == DT_I64) {
        Value *x = simplified(s, equality->operands.at[0]), *y = simplified(s, equality->operands.at[1]);
        if (value_is_constant(y) || (value_op(x, OP_DIM) && !value_op(y, OP_DIM)))
            learn(s, block, x, y);
        else
            learn(s, block, y, x);
        scope->has_guard = true;
    }
    learn(s, block, condition, const_bool(s->module, true));
    scope->has_guard |= value_block(condition) != block;
}

/* ---- Hoisting and merging ---- */

/* An `empty` or a fill is made to be updated, so sharing one would only cause a copy. */
static bool is_blank(const Op *op)
{
    return op->code == OP_EMPTY || (op->results.count == 1 && filled_with(op->results.at[0]));
}

static bool is_invariant(const Op *op)
{
    const Op *parent = op->block->parent;
    if (!op_repeats(parent))
        return false;
    for (int i = 0; i < op->operands.count; i++)
        if (value_block(op->operands.at[i]) == op->block)
            return false;
    return true;
}

/* Whether an op may rely on a guard of its sizes or subscripts. */
static bool may_need_guard(const Op *op)
{
    bool takes_array = false;
    FOR_EACH (x, op->operands)
        takes_array |= type_is_array(x->type);
    return takes_array && op->code != OP_DIM && op->code != OP_TRANSPOSE;
}

/* Such an op may make a NaN of sound operands, or of the zero adjoint that it would get from a loop of no trips. */
static bool is_singular(const Op *op)
{
    bool multiplies = op->code == OP_MUL || op->code == OP_FMA || op->code == OP_CONTRACT;
    for (int i = 0; multiplies && i < 2; i++)
        multiplies = !value_is_constant(op->operands.at[i]);
    return (multiplies || op_has(op, DIVIDES | COSTLY)) && dtype_is_float(op->results.at[0]->type->dtype);
}

/* Whether it is harmless to run an op that the program might not have run. A reverse loop has none of its guards. */
static bool is_speculable(const Simplifier *s, const Op *op)
{
    enum { MOST_ELEMENTS = 1 << 22 };
    if (op_effects(op) || op->callee || op_has(op, IS_SERVICE))
        return false;
    if ((s->module->stage == STAGE_SOURCE && is_singular(op)) ||
        (op->block->parent->in_derivative && may_need_guard(op)))
        return false;
    int64_t count = op->results.count ? type_element_count(op->results.at[0]->type) : 0;
    return op_has(op, IS_VIEW) || (count != UNKNOWN_SIZE && count <= MOST_ELEMENTS);
}

/* One that has the count of a loop round it has trips whenever it is reached. */
static bool has_trips(Simplifier *s, const Op *loop)
{
    for (const Op *outer = loop->block->parent; outer; outer = outer->block->parent)
        if (op_repeats(outer) && outer->operands.at[0] == loop->operands.at[0])
            return true;
    return range_of(s, loop->operands.at[0]).low > 0;
}

static void hoist(Simplifier *s, Op *op)
{
    while (is_invariant(op) && !is_blank(op) && op->code != OP_UNPACK) {
        Op *loop = op->block->parent;
        if (op->code == OP_BROADCAST && loop->code == OP_MAP && s->module->stage == STAGE_SOURCE)
            return; /* its adjoint is smaller if it is summed in each iteration */
        Scope *scope = map_get(&s->open, op->block);
        bool surely_runs = has_trips(s, loop) && !scope->has_effects;
        bool is_arithmetic = op_is_elementwise(op) && op->results.at[0]->type->rank == 0;
        if ((scope->has_guard && !is_arithmetic) || !(surely_runs || is_speculable(s, op))) {
            scope->has_guard |= (op_effects(op) & FX_PINNED) != 0;
            return;
        }
        op_move(op, loop->block, loop);
    }
}

/* The earlier op that this one equals, or else the op itself, which is remembered. */
static Op *find_equal(Simplifier *s, Op *op)
{
    enum { MOST_WORDS = 64 };
    size_t text_bytes = op->text && op->code != OP_GUARD ? strlen(op->text) : 0;
    if ((size_t)(op->operands.count + op->ints.count) + (text_bytes / sizeof(int64_t)) + 6 > MOST_WORDS)
        return op;

    int64_t key[MOST_WORDS] = {op->code, op->operands.count, (intptr_t)op->callee};
    int words = 3;
    key[words++] = op->results.count ? (intptr_t)op->results.at[0]->type : 0;
    key[words++] = op->code == OP_VAR_READ ? s->era : 0;
    bool swap = op_has(op, COMMUTES) && (uintptr_t)op->operands.at[0] > (uintptr_t)op->operands.at[1];
    for (int i = 0; i < op->operands.count; i++)
        key[words++] = (intptr_t)op->operands.at[swap ? 1 - i : i];
    for (int i = 0; i < op->ints.count; i++)
        key[words++] = op->ints.at[i];
    if (text_bytes)
        memcpy(&key[words], op->text, text_bytes);
    size_t bytes = ((size_t)words * sizeof *key) + text_bytes;

    Op *equal = map_get_bytes(&s->available, key, bytes);
    if (equal && equal->next && map_get(&s->open, equal->block))
        return equal;
    map_put_bytes(&s->available, key, bytes, op);
    return op;
}

/* ---- The sweep ---- */

static void refine_types(Simplifier *s, const Op *op)
{
    for (int i = 0; i < op->results.count; i++) {
        Value *result = op->results.at[i];
        const Type *inferred = op_infer_type(s->module, op, i);
        if (inferred && types_compatible(result->type, inferred))
            result->type = type_meet(s->module, result->type, inferred);
        range_record(s, result);
    }
}

/* Returns whether the op has gone. What it built is visited next. */
static bool apply_rules(Simplifier *s, Op *op)
{
    if (op->regions[0])
        return dissolve_region(s, op);
    const Op *pack = op->code == OP_UNPACK ? value_op(op->operands.at[0], OP_PACK) : NULL;
    if (pack) {
        replace_op(&s->replaced, op, pack->operands.at);
        return true;
    }
    Builder b = builder_before(s->module, op);
    Value *value = op->results.count == 1 ? simplify_value(s, &b, op) : NULL;
    if (!value || value == op->results.at[0])
        return false;
    replace_op(&s->replaced, op, &value);
    return true;
}

static const Scope *visit_block(Simplifier *s, Block *block);

static void visit_regions(Simplifier *s, Op *op)
{
    Scope *outer = map_get(&s->open, op->block);
    int64_t era = s->era, accesses = s->accesses;
    for (int r = 0; r < 2 && op->regions[r]; r++) {
        s->era = ++s->eras;
        if (op->code == OP_IF)
            learn(s, op->regions[r], op->operands.at[0], const_bool(s->module, r == 0));
        else if (op->code != OP_ON)
            range_record(s, op->regions[r]->args.at[0]);
        outer->has_effects |= visit_block(s, op->regions[r])->has_effects;
    }
    s->era = s->accesses == accesses ? era : ++s->eras;
    simplify_region_results(s, op);
}

/* A user's pullback may clip, or print, so each call must keep its own. */
static bool has_own_pullback(const Simplifier *s, const Op *op)
{
    return s->module->stage == STAGE_SOURCE && op->callee && op->callee->reaches_users_pullback;
}

/* The op stays, unless it equals an earlier one. */
static void settle(Simplifier *s, Op *op)
{
    Block *block = op->block;
    for (int i = 0; i < op->operands.count; i++)
        if (!type_is_scalar(op->operands.at[i]->type) && op_may_update(op, i))
            map_put(&s->updated, op->operands.at[i], op);
    if (op->regions[0])
        visit_regions(s, op);
    refine_types(s, op);
    if (op->regions[0])
        return;

    uint32_t effects = op_effects(op);
    if (effects & FX_VISIBLE)
        ((Scope *)map_get(&s->open, block))->has_effects = true;
    if (effects & (FX_READS_VAR | FX_WRITES_VAR | FX_UNKNOWN)) {
        s->accesses++;
        Op *equal = op->code == OP_VAR_READ ? find_equal(s, op) : NULL;
        if (!equal)
            s->era = ++s->eras;
        else if (equal != op)
            replace_op(&s->replaced, op, equal->results.at);
    } else if (op->code == OP_GUARD && value_is_constant(op->operands.at[1])) {
        end_block_at(s, op);
    } else if (op->code == OP_GUARD) {
        map_put(&s->replaced, op->results.at[0], op->operands.at[0]);
        hoist(s, op);
        learn_from_guard(s, op->block, op->operands.at[1]);
    } else if (!(effects & FX_ORDERED) && op->results.count && !is_blank(op) && !has_own_pullback(s, op)) {
        hoist(s, op);
        Op *equal = op_has(op, IS_DERIVATIVE) || op->code == OP_UNPACK ? op : find_equal(s, op);
        if (equal != op)
            replace_op(&s->replaced, op, equal->results.at);
    }
}

static const Scope *visit_block(Simplifier *s, Block *block)
{
    Scope *scope = arena_new(s->arena, Scope);
    map_put(&s->open, block, scope);
    for (Op *op = block->first; op;) {
        for (int i = 0; i < op->operands.count; i++)
            op->operands.at[i] = simplified(s, op->operands.at[i]);
        Op *previous = op->prev, *next = op->next;
        if (apply_rules(s, op)) {
            s->changed = true;
            op = previous ? previous->next : block->first;
            continue;
        }
        settle(s, op);
        op = !next || next->next ? next : block->last; /* a failing guard removes what follows it */
    }
    map_put(&s->open, block, NULL);
    return scope;
}

static bool sweep(Module *module, Func *func)
{
    Arena arena = {0};
    Map empty = {.arena = &arena};
    Simplifier s = {module, &arena, false, empty, empty, empty, empty, empty, empty, 0, 0, 0};
    visit_block(&s, func->body);
    replace_in_block(&s.replaced, func->body); /* for the uses that came before a replacement was found */
    remove_dead_code(func);
    sink_text(&arena, func);
    arena_free(&arena);
    return s.changed;
}

void simplify_function(Module *module, Func *func)
{
    for (int n = 0; n < MOST_SWEEPS && !func->is_extern && sweep(module, func); n++)
        continue;
}

void pass_simplify(PassContext *context)
{
    Module *module = context->module;
    module_summarise(module);
    for (int i = 0; i < module->funcs.count; i++)
        simplify_function(module, module->funcs.at[i]);
    module_prune(module);
    module_summarise(module);
}
