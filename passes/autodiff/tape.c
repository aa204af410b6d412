/* Gives a reverse block the forward values that it uses. What is cheap to compute from values that are there anyway is
 * computed again. The rest is saved: in the function's record, as one more result of an `if`, or on a loop's tape. */
#include "passes/autodiff/reverse.h"

#include "ir/ownership.h"
#include "passes/patterns.h"

typedef struct {
    const Reverser *r;
    const BlockPair *pair;
    const Block *loop; /* the body of the innermost loop round the forward block, or NULL */
    Map needed;
    Map brought; /* forward value to reverse value */
    Map adopted; /* values from outside an arm, which it saves as its own */
} Bringer;

enum { MOST_DEPTH = 6 }; /* of a chain of ops that is computed again */

/* ---- What to compute again ---- */

/* Whether making the value took time in proportion to its size. */
static bool was_computed(const Value *value)
{
    if (value->kind != VALUE_RESULT)
        return false;
    const Op *op = value->op;
    return op_is_elementwise(op) || op->code == OP_CONTRACT || op->code == OP_MAP || op->code == OP_REDUCE ||
           op->code == OP_CONCAT || op->code == OP_TENSOR || op->code == OP_IOTA || op->code == OP_EXTRACT ||
           update_is_wholesale(op);
}

bool may_keep_whole(Value *value, bool is_root)
{
    for (value = view_base(value); value_op(value, OP_LIST_GET) || value_op(value, OP_STOP_GRADIENT);)
        value = view_base(value->op->operands.at[0]);
    if (value_is_constant(value) || was_computed(value) || value_op(value, OP_VAR_PEEK))
        return true;
    const Block *block = value_block(value);
    if (!block->parent)
        return is_root;
    return value->kind == VALUE_ARGUMENT && was_computed(view_base(block->last->operands.at[value->index]));
}

static bool is_large(const Value *value)
{
    enum { LARGE = 1 << 16 }; /* elements; from here on, a trip to memory costs more than an exponential */
    return type_element_count(value->type) >= LARGE;
}

static bool is_product(const Value *value)
{
    while (value->kind == VALUE_RESULT && (op_has(value->op, IS_VIEW) || value->op->code == OP_NEG))
        value = value->op->operands.at[0];
    return value_op(value, OP_MUL) || value_op(value, OP_TENSOR);
}

static void find_fusable_sums(Reverser *r, Map *seen, const Value *value, int depth)
{
    if (value->kind != VALUE_RESULT || !dtype_is_float(value->type->dtype) || map_get_int(seen, value) >= depth)
        return;
    map_put_int(seen, value, depth);
    const Op *op = value->op;
    if ((op->code == OP_ADD || op->code == OP_SUB) &&
        (is_product(op->operands.at[0]) || is_product(op->operands.at[1])))
        map_put(&r->compared, value, op);
    else if (op_is_elementwise(op) || op_has(op, IS_VIEW) || op->code == OP_TENSOR)
        FOR_EACH (x, op->operands)
            find_fusable_sums(r, seen, x, depth - 1);
}

/* A product may be fused into a sum in one copy and not in another. A maximum would then equal no element, and a value
 * at a kink would be on one side of it going forward, and on the other coming back. */
void find_compared_values(Reverser *r, const Block *body)
{
    Map seen = {.arena = r->arena};
    FOR_EACH_NESTED_OP (op, body) {
        bool is_extreme = op->code == OP_REDUCE && op->ints.at[0] >= COMBINE_MAX;
        if (is_extreme)
            map_put(&r->compared, view_base(op->operands.at[0]), op);
        if (is_extreme || op_has(op, COMPARES) || op->code == OP_ABS || op->code == OP_MAX || op->code == OP_MIN)
            FOR_EACH (x, op->operands)
                find_fusable_sums(r, &seen, x, 2 * MOST_DEPTH);
    }
}

static bool is_cheap(const Bringer *t, const Op *op)
{
    if (op->code == OP_TENSOR || op->code == OP_EXTRACT || op->code == OP_LIST_GET || op->code == OP_VAR_NAMED ||
        op->code == OP_VAR_PEEK || op->code == OP_STRING)
        return true;
    if (!op_is_elementwise(op) || op->code == OP_POW || map_get(&t->r->compared, op->results.at[0]))
        return false;
    bool is_slow = op_has(op, DIVIDES | COSTLY) && dtype_is_float(op->results.at[0]->type->dtype);
    return !is_slow || is_large(op->results.at[0]);
}

static bool only_rearranges(const Op *op)
{
    return (op_has(op, IS_VIEW) && op->code != OP_EXTRACT) || op->code == OP_IOTA || op->code == OP_STOP_GRADIENT;
}

static bool has_free_operands(const Bringer *t, const Op *op, int depth);

/* Whether the reverse can have a value without saving anything more on each trip. */
static bool is_free(const Bringer *t, Value *value, int depth)
{
    if (value_is_constant(value) || map_get(&t->needed, value))
        return true;
    if (value->kind == VALUE_ARGUMENT && value->block->parent && value->index == 0)
        return true;
    bool is_invariant = t->loop ? !block_defines(t->loop, value) : t->r->is_root && value->kind == VALUE_ARGUMENT;
    if (is_invariant && (type_is_scalar(value->type) || may_keep_whole(value, t->r->is_root)))
        return true;
    return value->kind == VALUE_RESULT && depth > 0 && (is_cheap(t, value->op) || only_rearranges(value->op)) &&
           has_free_operands(t, value->op, depth - 1);
}

static bool has_free_operands(const Bringer *t, const Op *op, int depth)
{
    for (int i = 0; i < op->operands.count; i++)
        if (!is_free(t, op->operands.at[i], depth))
            return false;
    return true;
}

static bool should_compute_again(const Bringer *t, Value *value)
{
    if (value->kind != VALUE_RESULT)
        return false;
    const Op *op = value->op;
    if (only_rearranges(op) || (op_is_view(op) && may_keep_whole(value, t->r->is_root)))
        return true;
    return is_cheap(t, op) && has_free_operands(t, op, MOST_DEPTH);
}

/* Whether at most one array stands between a value and its being computed again. */
static bool find_only_source(const Bringer *t, Value *value, int depth, Value **source)
{
    if (type_is_scalar(value->type) || is_free(t, value, 1))
        return true;
    if (value->kind == VALUE_RESULT && depth > 0 && op_is_elementwise(value->op) && is_cheap(t, value->op) &&
        value->op->block == t->pair->forward) {
        for (int i = 0; i < value->op->operands.count; i++)
            if (!find_only_source(t, value->op->operands.at[i], depth - 1, source))
                return false;
        return true;
    }
    bool is_only = !*source || *source == value;
    *source = value;
    return is_only;
}

/* An array that several needed ones follow from is saved in their place: the input of an activation, say. */
static void prefer_sources(Bringer *t)
{
    Map followers = {.arena = t->needed.arena};
    FOR_EACH_OP (op, t->pair->forward) {
        if (!op_is_elementwise(op) || !type_is_array(op->results.at[0]->type) || !is_cheap(t, op) ||
            !map_get(&t->needed, op->results.at[0]))
            continue;
        Value *source = NULL;
        bool found = true;
        for (int i = 0; i < op->operands.count && found; i++)
            found = find_only_source(t, op->operands.at[i], MOST_DEPTH - 1, &source);
        if (found && source && map_get(&followers, source))
            map_put(&t->needed, source, op);
        if (found && source)
            map_put(&followers, source, op);
    }
}

/* ---- Saving ---- */

/* Whether a tensor is sure to have elements, as `none` has not. */
static bool is_solid(const Value *value, int depth)
{
    const Op *loop = value->kind == VALUE_ARGUMENT ? value->block->parent : value_op(value, OP_LOOP);
    if (!loop || loop->code != OP_LOOP)
        return was_computed(value) || filled_with(value) || value_op(value, OP_EMPTY) || value_op(value, OP_INSERT);
    return depth > 0 && is_solid(loop->operands.at[value->index], depth - 1) &&
           is_solid(loop->regions[0]->last->operands.at[value->index], depth - 1);
}

/* Copying so few elements costs less than keeping memory of their own would. */
static bool is_few(const Type *type)
{
    enum { TINY = 128 };
    return type_is_array(type) && type_element_count(type) > 0 && type_element_count(type) <= TINY;
}

static bool is_tiny(const Value *value)
{
    const Type *type = value->type;
    return type_is_scalar(type) || (is_few(type) && type->rank < MAX_RANK && is_solid(value, MOST_DEPTH));
}

/* A counted loop's tiny values fill a tensor that is made before it, and anything else a list. */
static Value *save_on_tape(const Bringer *t, Builder *reverse, Value *value)
{
    Module *module = t->r->module;
    Block *body = t->pair->forward;
    Op *loop = body->parent;
    Builder end = builder_before(module, body->last);
    end.in_derivative = true;
    bool is_flat = is_tiny(value) && loop_is_counted(loop);
    if (is_flat) {
        loop_add_history(&end, value);
    } else {
        const Type *list = type_list(module, value->type);
        Value *so_far = loop_carry(module, loop, const_none(module, list), list);
        loop_set_next(loop, so_far, build_list_set(&end, so_far, body->args.at[0], value));
    }

    Value *tape = vec_last(&loop->results);
    tape->name = value->name ? arena_printf(&module->arena, "%s_tape", value->name) : "tape";
    vec_last(&body->args)->name = tape->name;
    Index trip = index_of(&t->pair->trip, 1);
    return is_flat ? build_extract(reverse, tape, &trip) : build_list_get(reverse, tape, t->pair->trip);
}

static Value *save(const Bringer *t, Builder *reverse, Value *value)
{
    Module *module = t->r->module;
    Op *parent = t->pair->forward->parent;
    if (!parent) {
        op_add_operand(module, t->pair->pack, value);
        return op_add_result(module, t->pair->unpack, value->type);
    }
    if (parent->code == OP_LOOP)
        return save_on_tape(t, reverse, value);
    for (int arm = 0; arm < 2 && parent->regions[arm]; arm++) {
        Block *block = parent->regions[arm];
        op_add_operand(module, block->last, block == t->pair->forward ? value : const_none(module, value->type));
    }
    return op_add_result(module, parent, value->type);
}

/* ---- Bringing ---- */

static Value *bring(Bringer *t, Builder *reverse, Value *value)
{
    bool is_adopted = map_get(&t->adopted, value);
    if ((value_block(value) != t->pair->forward && !is_adopted) || map_get(&t->brought, value))
        return remap(&t->brought, value);
    if (!is_adopted && should_compute_again(t, value)) {
        for (int i = 0; i < value->op->operands.count; i++)
            bring(t, reverse, value->op->operands.at[i]);
        Op *again = build_clone(reverse, value->op, &t->brought);
        again->loc = reverse->loc; /* so that a debugger meets the lines in reverse order */
        return again->results.at[0];
    }
    Value *saved = save(t, reverse, value);
    saved->name = value->name;
    saved->labels = value->labels;
    map_put(&t->brought, value, saved);
    return saved;
}

static void bring_operands(Bringer *t, Builder *reverse, Op *op)
{
    for (int i = 0; i < op->operands.count; i++)
        op->operands.at[i] = bring(t, reverse, op->operands.at[i]);
}

/* A tensor that may be updated later must not be kept, and so copied, for the sake of an arm that is not taken. */
static void adopt_changing_tensors(Bringer *t)
{
    const Block *arm = t->pair->forward;
    FOR_EACH_NESTED_OP (op, arm) {
        FOR_EACH (x, op->operands) {
            bool repeats = t->loop ? block_defines(t->loop, x) : !t->r->is_root;
            if (type_is_array(x->type) && !block_defines(arm, x) && repeats && !is_few(x->type) &&
                !may_keep_whole(x, t->r->is_root))
                map_put(&t->adopted, x, op);
        }
    }
}

void bring_primals(const Reverser *r, const BlockPair *pair)
{
    Arena arena = {0};
    Bringer t = {r, pair, pair->forward, {.arena = &arena}, {.arena = &arena}, {.arena = &arena}};
    while (t.loop->parent && t.loop->parent->code != OP_LOOP)
        t.loop = t.loop->parent->block;
    if (!t.loop->parent)
        t.loop = NULL;
    if (pair->trip)
        map_put(&t.brought, pair->forward->args.at[0], pair->trip);
    FOR_EACH_NESTED_OP (op, pair->reverse)
        for (int i = 0; i < op->operands.count; i++)
            map_put(&t.needed, op->operands.at[i], op);
    FOR_EACH_OP_REVERSE (op, pair->forward)
        if (op_is_view(op) && map_get(&t.needed, op->results.at[0]) && should_compute_again(&t, op->results.at[0]))
            map_put(&t.needed, op->operands.at[0], op);
    prefer_sources(&t);
    if (pair->forward->parent && pair->forward->parent->code == OP_IF)
        adopt_changing_tensors(&t);

    FOR_EACH_OP (op, pair->reverse) {
        Builder before = builder_before(r->module, op);
        before.in_derivative = false;
        bring_operands(&t, &before, op);
        for (int arm = 0; arm < 2 && op->regions[arm]; arm++)
            FOR_EACH_NESTED_OP (inner, op->regions[arm])
                bring_operands(&t, &before, inner);
    }
    arena_free(&arena);
}
