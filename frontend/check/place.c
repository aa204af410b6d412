/* Places, and assignment to them. A store rebuilds the path from the root, and touches only the leaves at its end. */
#include "frontend/check/checker.h"

#include <string.h>

/* ---- Finding and reading ---- */

static Place root_place(Checker *c, const Expr *expr)
{
    Place place = {.root = expr};
    if (expr->kind != EXPR_NAME) {
        place.value = eval(c, expr);
        return place;
    }
    move_to(c, &expr->loc);
    place.binding = find_local(c, expr->text);
    if (place.binding)
        return place;
    place.symbol = expect_symbol(c, expr);
    if (place.symbol->is_var)
        place.variable = symbol_variable(c, place.symbol);
    else
        place.value = symbol_value(c, place.symbol);
    return place;
}

void place_add_field(Checker *c, Place *place, const Expr *field)
{
    if (strcmp(field->text, "value") == 0) {
        Val *holder = place_read(c, place);
        if (holder->kind == VAL_VARIABLE) {
            *place = (Place){.root = field, .variable = holder};
            return;
        }
    }
    vec_push(c->arena, &place->steps, (Step){.expr = field});
}

Place eval_place(Checker *c, const Expr *expr)
{
    if (expr->kind != EXPR_FIELD && expr->kind != EXPR_INDEX)
        return root_place(c, expr);
    Place place = eval_place(c, expr->base);
    if (expr->kind == EXPR_FIELD)
        place_add_field(c, &place, expr);
    else
        vec_push(c->arena, &place.steps, ((Step){expr, eval_subscripts(c, expr)}));
    return place;
}

static Val *read_root(Checker *c, const Place *place)
{
    if (place->binding)
        return binding_read(c, place->binding);
    return place->variable ? variable_read(c, place->variable, OP_VAR_READ) : place->value;
}

static Val *take_step(Checker *c, Val *val, const Step *step)
{
    move_to(c, &step->expr->loc);
    return step->expr->kind == EXPR_FIELD ? get_field(c, val, step->expr->text) : get_indexed(c, val, step->ats);
}

Val *place_read(Checker *c, const Place *place)
{
    Val *val = read_root(c, place);
    for (int i = 0; i < place->steps.count; i++)
        val = take_step(c, val, &place->steps.at[i]);
    val->is_private = false;
    return val;
}

void expect_mutable(Checker *c, const Place *place)
{
    static const char *const reasons[] = {[BIND_LET] = "it is not a var",
                                          [BIND_PARAMETER] = "it is a parameter that is not inout",
                                          [BIND_CAPTURE] = "the closure has only a copy of it"};
    const Binding *binding = place->binding;
    if (place->variable || (binding && binding->kind >= BIND_VAR && binding->index >= c->frozen))
        return;
    if (binding)
        binding_read(c, place->binding);
    move_to(c, &place->root->loc);
    if (place->root->kind != EXPR_NAME)
        fail(c, "this is a value, not a place that can change");
    const char *reason = !binding                    ? reasons[BIND_LET]
                         : binding->kind >= BIND_VAR ? "the iterations of a comprehension are independent"
                                                     : reasons[binding->kind];
    report(c, "cannot change '%s', because %s", place->root->text, reason);
    const Loc *declared = binding ? binding->loc : &place->symbol->name.loc;
    if (declared && declared->line && (binding || !place->symbol->unit->is_std))
        diag_note(c->diags, *declared, "'%s' is declared here", place->root->text);
    unwind(c);
}

static bool steps_differ(const Step *a, const Step *b)
{
    return a->expr->kind == EXPR_FIELD && b->expr->kind == EXPR_FIELD && strcmp(a->expr->text, b->expr->text) != 0;
}

static bool is_written_between(const Op *first, const Op *second)
{
    const Op *op = first;
    while (op && op != second && !(op_effects(op) & FX_WRITES_VAR) && !op->callee)
        op = op->next;
    return op != second;
}

/* Each mention of a handle computes it again. */
static bool are_computed_alike(const Value *a, const Value *b, int depth)
{
    if (a == b || depth == 0 || a->kind != VALUE_RESULT || b->kind != VALUE_RESULT)
        return a == b;
    const Op *x = a->op, *y = b->op;
    bool are_alike = x->code == y->code && x->operands.count == y->operands.count && !x->ints.count &&
                     !op_has(x, (FX_ORDERED & ~FX_READS_VAR) | HAS_REGIONS | HAS_CALLEE) && a->index == b->index &&
                     (!x->text || strcmp(x->text, y->text) == 0) &&
                     !(x->code == OP_VAR_READ && is_written_between(x, y));
    for (int i = 0; are_alike && i < x->operands.count; i++)
        are_alike = are_computed_alike(x->operands.at[i], y->operands.at[i], depth - 1);
    return are_alike;
}

static bool share_a_root(Checker *c, const Place *a, const Place *b)
{
    enum { MOST_DEPTH = 8 };
    if (a->binding || b->binding)
        return a->binding == b->binding;
    Values first = leaves_of(c, a->variable), second = leaves_of(c, b->variable);
    return first.count && second.count && are_computed_alike(first.at[0], second.at[0], MOST_DEPTH);
}

/* The elements of a tuple count as its fields. */
bool places_overlap(Checker *c, const Place *a, const Place *b)
{
    if (!share_a_root(c, a, b))
        return false;
    Val *val = a->binding ? a->binding->value : a->variable->items[0];
    for (int i = 0; i < a->steps.count && i < b->steps.count; i++) {
        const Step *first = &a->steps.at[i], *second = &b->steps.at[i];
        if (steps_differ(first, second))
            return false;
        int index = val->kind == VAL_LIST ? 0 : -1;
        if (first->expr->kind == EXPR_FIELD)
            index = field_index(val, first->expr->text);
        else if (val->kind == VAL_TUPLE)
            index = tuple_position(c, val, first->ats);
        if (val->kind == VAL_TUPLE && index != tuple_position(c, val, second->ats))
            return false;
        if (index < 0)
            break;
        val = val->items[index];
    }
    return true;
}

/* ---- Storing ---- */

typedef struct {
    const Place *place;
    const Loc *loc;
    Operator oper;
    const Expr *source; /* of the value, if it is an operand */
    Val *value;
    const Values *lent; /* the leaves that an inout call got, if this stores what it gave back, which kept its type */
} Store;

const char *path_text(Checker *c, const Expr *expr)
{
    if (expr->kind == EXPR_FIELD)
        return arena_printf(c->arena, "%s.%s", path_text(c, expr->base), expr->text);
    if (expr->kind == EXPR_INDEX)
        return arena_printf(c->arena, "%s[...]", path_text(c, expr->base));
    return expr->kind == EXPR_NAME ? expr->text : "(...)";
}

static const char *place_text(Checker *c, const Place *place)
{
    const Expr *last = place->steps.count ? vec_last(&place->steps).expr : place->root;
    return arena_printf(c->arena, "'%s'", path_text(c, last));
}

static Val *combine(Checker *c, const Store *store, Val *old)
{
    move_to(c, store->loc);
    if (store->oper == OPER_NONE)
        return store->value;
    warn_quotient(c, store->source, store->value, old);
    return apply_operator(c, store->oper, old, store->value);
}

static bool needs_broadcast(const Val *old, const Val *val)
{
    if (old->kind != VAL_TENSOR || val->kind != VAL_TENSOR || old->free_axes || val->type->rank > old->type->rank)
        return false;
    for (int axis = 0; axis < val->type->rank; axis++)
        if (val->type->sizes[axis] == 1 && old->type->sizes[old->type->rank - val->type->rank + axis] != 1)
            return true;
    return val->type->rank < old->type->rank;
}

/* The callee may have reached a variable by its own name too, so a field that it cannot assign keeps the value that it
 * has now. The leaves of a list go together. */
static Val *take_back(Checker *c, Val *given, Val *now, Value ***lent)
{
    if (given->kind == VAL_STRUCT || given->kind == VAL_TUPLE)
        return MAP_ITEMS(c, given, i, take_back(c, given->items[i], now->items[i], lent));
    bool has_changed = false;
    Values leaves = leaves_of(c, given);
    for (int i = 0; i < leaves.count; i++)
        has_changed |= leaves.at[i] != *(*lent)++;
    return has_changed ? given : now;
}

static Val *replace(Checker *c, const Store *store, Val *old)
{
    if (store->lent)
        return store->place->variable ? take_back(c, store->value, old, &(Value **){store->lent->at}) : store->value;
    Val *val = combine(c, store, old);
    Val *typed = needs_broadcast(old, val) ? adopt(c, val, old->type->dtype) : NULL;
    if (typed) {
        Dims dims = dims_of(c, old);
        val = broadcast_to(c, typed, &dims);
    }
    return conform(c, old, val, false, place_text(c, store->place));
}

static Val *as_elements_of(Checker *c, const Store *store, const Val *tensor, Val *val)
{
    val = settle(c, val, SETTLE_OPEN);
    Val *typed = val->kind == VAL_TENSOR ? adopt(c, val, tensor->type->dtype) : NULL;
    if (!typed)
        fail_between(c, tensor, val, "expected %s for %s, but got %s", dtype_name(tensor->type->dtype),
                     place_text(c, store->place), is_float(val) && val->typing != TYPED ? "a float" : describe(c, val));
    return typed;
}

/* NULL unless the store adds to the elements, in their own type. */
static Val *addend(Checker *c, const Store *store, Val *tensor)
{
    if ((store->oper != OPER_ADD && store->oper != OPER_SUB) || store->value->kind != VAL_TENSOR)
        return NULL;
    move_to(c, store->loc);
    DType dtype = tensor->type->dtype;
    if (dtype == DT_BOOL || mix_tensors(c, VALS(tensor, store->value)).dtype != dtype)
        return NULL;
    warn_quotient(c, store->source, store->value, tensor);
    Val *value = convert(c, store->value, dtype);
    return store->oper == OPER_SUB ? elementwise(c, OP_NEG, &value, 1) : value;
}

static bool picks_single_rows(Ats ats)
{
    for (int i = 0; i < ats.count; i++)
        if (ats.at[i].kind != AT_VALUE || !is_scalar(ats.at[i].start))
            return false;
    return true;
}

static Val *store_below(Checker *c, const Store *store, Val *val, int step);

static Val *store_in_tensor(Checker *c, const Store *store, Val *tensor, int step)
{
    const Step *steps = store->place->steps.at;
    int end = store->place->steps.count;
    Ats ats = {0};
    for (; step < end && steps[step].expr->kind == EXPR_INDEX && picks_single_rows(ats); step++)
        for (int i = 0; i < steps[step].ats.count; i++)
            vec_push(c->arena, &ats, steps[step].ats.at[i]);

    const Loc *loc = &steps[step - 1].expr->loc;
    Val *value = step == end ? addend(c, store, tensor) : NULL;
    Opcode code = value ? OP_ACCUMULATE : OP_INSERT;
    if (!value) {
        move_to(c, loc);
        bool reads = step < end || store->oper != OPER_NONE;
        Val *part = reads ? collapse(c, get_indexed(c, tensor, ats)) : NULL;
        value = step < end ? store_below(c, store, part, step) : combine(c, store, part);
        value = as_elements_of(c, store, tensor, value);
    }
    move_to(c, loc);
    return update_tensor(c, code, tensor, ats, value);
}

static Val *store_in_list(Checker *c, const Store *store, Val *list, int step)
{
    Value *index = list_position(c, list, store->place->steps.at[step].ats);
    if (step + 1 == store->place->steps.count && store->oper == OPER_NONE && !store->lent) {
        move_to(c, store->loc);
        return list_set(c, list, index, as_element(c, list, store->value), NULL);
    }
    Val *old = list_get(c, list, index);
    return list_set(c, list, index, store_below(c, store, old, step + 1), old);
}

static Val *store_below(Checker *c, const Store *store, Val *val, int step)
{
    if (step == store->place->steps.count)
        return replace(c, store, val);
    const Step *next = &store->place->steps.at[step];
    move_to(c, &next->expr->loc);
    int index = -1;
    if (next->expr->kind == EXPR_FIELD)
        index = field_index(val, next->expr->text);
    else if (val->kind == VAL_TENSOR)
        return store_in_tensor(c, store, val, step);
    else if (val->kind == VAL_LIST)
        return store_in_list(c, store, val, step);
    else if (val->kind == VAL_TUPLE)
        index = tuple_position(c, val, next->ats);

    if (index < 0) {
        take_step(c, val, next);
        fail(c, "this part of %s cannot change", describe(c, val));
    }
    if (!val->is_private)
        val = MAP_ITEMS(c, val, i, val->items[i]);
    val->is_private = true;
    val->items[index] = store_below(c, store, val->items[index], step + 1);
    return val;
}

static void run_store(Checker *c, const Store *store)
{
    const Place *place = store->place;
    move_to(c, store->loc);
    Val *old = read_root(c, place);
    if (place->binding) {
        old->is_private &= place->binding->block == c->b.block; /* a branch or loop keeps the value from before it */
        place->binding->block = c->b.block;
    }
    Val *val = store_below(c, store, old, 0);
    move_to(c, store->loc);
    if (place->binding)
        binding_write(c, place->binding, val);
    else
        variable_write(c, place->variable, val, old);
}

void place_restore(Checker *c, const Place *place, Values lent, Val *value)
{
    run_store(c, &(Store){.place = place, .loc = c->loc, .value = value, .lent = &lent});
}

/* ---- Assignment ---- */

typedef Vec(Store) Stores;

static void plan_stores(Checker *c, const Stmt *stmt, const Expr *target, Val *value, Stores *stores)
{
    if (target->kind == EXPR_TUPLE) {
        expect_tuple(c, value, target->items.count, &stmt->loc, "these places need");
        for (int i = 0; i < value->count; i++)
            plan_stores(c, stmt, target->items.at[i], value->items[i], stores);
        return;
    }
    if (is_name(target, "_") && stmt->oper == OPER_NONE) {
        move_to(c, &stmt->loc);
        settle(c, value, SETTLE_OPEN);
        return;
    }
    Place *place = arena_new(c->arena, Place);
    *place = eval_place(c, target);
    expect_mutable(c, place);
    vec_push(c->arena, stores, ((Store){place, &stmt->loc, stmt->oper, stmt->value, value, NULL}));
}

void run_assignment(Checker *c, const Stmt *stmt)
{
    Val *value = (stmt->oper == OPER_NONE ? eval_open : eval)(c, stmt->value);
    Stores stores = {0};
    plan_stores(c, stmt, stmt->target, value, &stores);
    for (int i = 0; i < stores.count; i++)
        run_store(c, &stores.at[i]);
}
