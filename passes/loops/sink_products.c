/* The adjoint of a weight that a loop uses sums a thin product on each trip. This keeps the factors instead, and makes
 * one deep product of them after the loop. */
#include "passes/passes.h"
#include "passes/uses.h"

enum {
    LEAST_TRIPS = 4,
    LEAST_SUM = 256,     /* elements */
    MOST_KEPT = 1 << 23, /* elements of the factors over all trips, unless one has a tape already */
    MOST_TAPE_GROWTH = 8,
    MOST_DEPTH = 32, /* of a tree of additions */
};

typedef struct {
    Module *module;
    Arena *arena;
    Map uses;
} Sinker;

/* The user's own arithmetic may not be reordered. */
static bool is_sole(const Sinker *s, const Value *value, Opcode code, const Block *body)
{
    return value_op(value, code) && value->op->block == body && value->op->in_derivative &&
           map_get_int(&s->uses, value) == 1;
}

/* Whether an index is another on each trip: the trip itself, shifted or counted down. */
static bool follows_trip(const Value *index, const Block *body)
{
    if (index->kind != VALUE_RESULT)
        return index == body->args.at[0];
    const Op *op = index->op;
    if (op->code == OP_BOUND || op->code == OP_GUARD)
        return follows_trip(op->operands.at[0], body);
    for (int side = 0; side < 2 && (op->code == OP_ADD || op->code == OP_SUB); side++)
        if (!block_defines(body, op->operands.at[side]))
            return follows_trip(op->operands.at[1 - side], body);
    return false;
}

/* Whether a factor is held for all the trips anyway. */
static bool is_taped(const Value *factor, const Block *body)
{
    const Op *read = value_op(factor, OP_LIST_GET) ? factor->op : value_op(factor, OP_EXTRACT);
    for (int i = 1; read && i < read->operands.count; i++)
        if (follows_trip(read->operands.at[i], body))
            return true;
    return read && is_taped(read->operands.at[0], body);
}

static bool has_term(const Sinker *s, const Value *sum, const Value *term, int depth)
{
    if (sum == term || depth == 0 || !is_sole(s, sum, OP_ADD, term->block))
        return sum == term;
    return has_term(s, sum->op->operands.at[0], term, depth - 1) ||
           has_term(s, sum->op->operands.at[1], term, depth - 1);
}

static bool is_thin_product(const Sinker *s, const Value *term, const Op *loop)
{
    if (!is_sole(s, term, OP_CONTRACT, loop->regions[0]))
        return false;
    int64_t kept = 0, taped = 0, sum = type_element_count(term->type);
    for (int side = 0; side < 2; side++) {
        const Value *factor = term->op->operands.at[side];
        int64_t count = type_element_count(factor->type);
        if (count <= 0 || count > MOST_KEPT || factor->type->rank == MAX_RANK)
            return false;
        kept += count;
        taped += is_taped(factor, loop->regions[0]) ? count : 0;
    }
    const Value *trips = loop->operands.at[0];
    if (value_is_constant(trips) && trips->constant.i < LEAST_TRIPS)
        return false;
    bool fits = kept <= MOST_TAPE_GROWTH * taped || (value_is_constant(trips) && trips->constant.i <= MOST_KEPT / kept);
    return fits && sum >= LEAST_SUM && kept / 2 <= sum;
}

/* Adds the product, over all the trips, to result `k` after the loop. */
static void add_afterwards(Sinker *s, Op *loop, int k, const Op *product, Map *histories)
{
    Builder end = builder_before(s->module, loop->regions[0]->last), after = builder_after(s->module, loop);
    after.loc = product->loc;
    after.in_derivative = true;
    Letters letters = contract_letters(product);
    char trip = letters_spare(&letters);
    Value *factors[2];
    for (int side = 0; side < 2; side++) {
        Value *factor = product->operands.at[side];
        if (!map_get(histories, factor))
            map_put(histories, factor, loop_add_history(&end, factor));
        factors[side] = map_get(histories, factor);
        letters_insert(&letters, side, 0, trip);
    }
    Value *deep = build_contract(&after, letters_text(s->arena, &letters), factors[0], factors[1]);
    Op *sum = build_op(&after, OP_ADD, VALUES(loop->results.at[k], deep));
    sum->operands.at[0] = op_hand_over_result(s->module, loop, k, loop->results.at[k]->type, sum);
}

static void sink_terms(Sinker *s, Op *loop, int k, Value **sum, Map *histories, int depth)
{
    if (depth == 0 || !is_sole(s, *sum, OP_ADD, loop->regions[0]))
        return;
    Value **terms = (*sum)->op->operands.at;
    for (int side = 0; side < 2; side++)
        sink_terms(s, loop, k, &terms[side], histories, depth - 1);
    for (int side = 0; side < 2; side++) {
        if (terms[0]->type == terms[1]->type && is_thin_product(s, terms[side], loop)) {
            add_afterwards(s, loop, k, terms[side]->op, histories);
            *sum = terms[1 - side];
            return;
        }
    }
}

static void sink_products(Sinker *s, Op *loop)
{
    const Block *body = loop->regions[0];
    Map histories = {.arena = s->arena};
    for (int k = 1, count = body->args.count; k < count && loop_is_counted(loop); k++) {
        Value *next = body->last->operands.at[k];
        if (type_is_array(next->type) && map_get_int(&s->uses, body->args.at[k]) == 1 &&
            has_term(s, next, body->args.at[k], MOST_DEPTH)) {
            sink_terms(s, loop, k, &next, &histories, MOST_DEPTH);
            body->last->operands.at[k] = next;
        }
    }
}

void pass_sink_products(PassContext *context)
{
    Module *module = context->module;
    bool changed = false;
    for (int i = 0; i < module->funcs.count; i++) {
        const Block *body = module->funcs.at[i]->body;
        Sinker s = {module, context->scratch, {.arena = context->scratch}};
        count_uses(&s.uses, body, 1);
        FOR_EACH_NESTED_OP (op, body) {
            const Op *next = op->next;
            if (op->code == OP_LOOP)
                sink_products(&s, op);
            changed |= op->next != next;
        }
    }
    if (changed)
        pass_simplify(context);
}
