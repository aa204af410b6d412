/* The adjoint of a weight that a loop uses sums a thin product on each trip. This keeps the factors instead, and makes
 * one deep product of them after the loop. */
#include "passes/passes.h"
#include "passes/uses.h"

#include <string.h>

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

static bool is_sole(const Sinker *s, const Value *value, Opcode code, const Block *body)
{
    return value_op(value, code) && value->op->block == body && map_get_int(&s->uses, value) == 1;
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
    if (!is_sole(s, term, OP_CONTRACT, loop->regions[0]) || !term->op->in_derivative)
        return false;
    int64_t kept = 0, taped = 0, sum = type_element_count(term->type);
    for (int side = 0; side < 2; side++) {
        const Value *factor = term->op->operands.at[side];
        int64_t count = type_element_count(factor->type);
        if (count <= 0 || count > MOST_KEPT || factor->type->rank == MAX_RANK)
            return false;
        kept += count;
        taped += value_op(factor, OP_LIST_GET) ? count : 0;
    }
    const Value *trips = loop->operands.at[0];
    if (value_is_constant(trips) && trips->constant.i < LEAST_TRIPS)
        return false;
    bool fits = kept <= MOST_TAPE_GROWTH * taped || (value_is_constant(trips) && trips->constant.i <= MOST_KEPT / kept);
    return fits && sum >= LEAST_SUM && kept / 2 <= sum;
}

/* What a value was on each trip, stacked. */
static Value *build_history(Module *module, Op *loop, Value *value)
{
    Builder before = builder_before(module, loop), end = builder_before(module, loop->regions[0]->last);
    Shape shape = {1, {build_binary(&before, OP_MAX, loop->operands.at[0], const_i64(module, 0))}};
    for (int axis = 0; axis < value->type->rank; axis++)
        shape.sizes[shape.rank++] = const_i64(module, value->type->sizes[axis]);
    Value *blank = build_empty(&before, value->type->dtype, &shape);
    Value *history = loop_carry(module, loop, blank, blank->type);
    Index trip = index_of(loop->regions[0]->args.at, 1);
    loop_set_next(loop, history, build_update(&end, OP_INSERT, history, value, &trip));
    return loop->results.at[history->index];
}

/* Adds the product to result `k` after the loop. The result's users keep their Value, which the sum now defines. */
static void add_afterwards(Sinker *s, Op *loop, int k, const Op *product, Map *histories)
{
    Value *total = loop->results.at[k], *rest = arena_new(&s->module->arena, Value), *factors[2];
    Builder after = builder_after(s->module, loop);
    after.loc = product->loc;
    after.in_derivative = true;
    for (int side = 0; side < 2; side++) {
        Value *factor = product->operands.at[side];
        if (!map_get(histories, factor))
            map_put(histories, factor, build_history(s->module, loop, factor));
        factors[side] = map_get(histories, factor);
    }
    char trip = 'a';
    while (strchr(product->text, trip))
        trip++;
    Letters letters = contract_letters(product);
    const char *text =
        arena_printf(s->arena, "%c%s,%c%s->%s", trip, letters.parts[0], trip, letters.parts[1], letters.parts[2]);
    Value *deep = build_contract(&after, text, factors[0], factors[1]);

    *rest = *total;
    loop->results.at[k] = rest;
    Op *sum = build_op(&after, OP_ADD, VALUES(rest, deep));
    vec_push(&s->module->arena, &sum->results, total);
    total->op = sum;
    total->index = 0;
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
        if (map_get_int(&s->uses, body->args.at[k]) == 1 && has_term(s, next, body->args.at[k], MOST_DEPTH)) {
            sink_terms(s, loop, k, &next, &histories, MOST_DEPTH);
            body->last->operands.at[k] = next;
        }
    }
}

void pass_sink_products(PassContext *context)
{
    Module *module = context->module;
    bool changed = false;
    for (int i = 0; i < module->funcs.count && module->stage == STAGE_FLAT && !module->is_lowered; i++) {
        const Block *body = module->funcs.at[i]->body;
        Sinker s = {module, context->scratch, {.arena = context->scratch}};
        FOR_EACH_NESTED_OP (op, body)
            for (int k = 0; k < op->operands.count; k++)
                if (type_is_array(op->operands.at[k]->type))
                    map_put_int(&s.uses, op->operands.at[k], map_get_int(&s.uses, op->operands.at[k]) + 1);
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
