/* What a `for` can visit, and the three things that have one: loops, comprehensions and list(e for x in xs). */
#include "frontend/check/checker.h"

#include <string.h>

typedef struct Source Source;

struct Source {
    enum { FROM_RANGE, FROM_VALUE, FROM_LEAVES, FROM_ENUMERATE, FROM_ZIP } kind;
    Val *count;       /* NULL for leaves that lie in lists, which are walked instead */
    bool is_unrolled; /* its items may differ in type */
    Val *val;         /* a range's start; else what is visited, or the leaf that the walk has reached */
    Val *step;        /* of a range */
    Vec(Source *) parts;
};

static Source *eval_source(Checker *c, const Expr *expr);

/* ---- Sources ---- */

static Source *source_new(Checker *c, Source fields)
{
    Source *source = arena_new(c->arena, Source);
    *source = fields;
    return source;
}

static Val *eval_integer(Checker *c, const Expr *expr)
{
    Val *val = eval(c, expr);
    move_to(c, &expr->loc);
    return expect_integer(c, val, "a bound of a range");
}

static Source *range_source(Checker *c, Val *start, Val *stop, Val *step)
{
    Val *zero = known_int(c, 0), *count = stop;
    step = checked(c, step, scalar_op(c, OP_NE, step, zero), "the step of a range is 0", NULL, 0);
    if (!is_known_as(start, 0) || !is_known_as(step, 1))
        count = call_builtin(c, "_range_count", VALS(start, stop, step));
    else if (!value_op(count->ir, OP_DIM) && !value_op(count->ir, OP_LIST_LEN))
        count = scalar_op(c, OP_MAX, count, zero);
    return source_new(c, (Source){FROM_RANGE, count, .val = start, .step = step});
}

static Source *value_source(Checker *c, Val *val)
{
    if (val->kind == VAL_TUPLE)
        return source_new(c, (Source){FROM_VALUE, known_int(c, val->count), true, .val = val});
    if (val->kind == VAL_LIST)
        return source_new(c, (Source){FROM_VALUE, list_length(c, val), .val = val});
    if (val->kind != VAL_TENSOR || is_scalar(val))
        fail_between(c, val, NULL, "a 'for' visits a range, a tensor, a list or a tuple, but got %s", describe(c, val));
    val = collapse(c, val->typing == CONSTANT ? settle(c, val, SETTLE_CONSTANT) : val);
    return source_new(c, (Source){FROM_VALUE, size_of(c, val, 0), .val = val});
}

static Source *zip_source(Checker *c, const Expr *call, Source *zip)
{
    for (int i = 0; i < call->args.count; i++) {
        Source *part = eval_source(c, call->args.at[i].value);
        move_to(c, &call->loc);
        if (i > 0 && !part->count != !zip->count)
            fail(c, "the leaves of a value that holds a list can be zipped only with those of another");
        Val *count =
            i > 0 && part->count ? same_size(c, zip->count, part->count, "zip got the lengths {} and {}") : part->count;
        if (part->count && !count)
            fail_check(c, "zip got the lengths {} and {}", VALS(zip->count, part->count));
        zip->count = count;
        zip->is_unrolled |= part->is_unrolled;
        vec_push(c->arena, &zip->parts, part);
    }
    return zip;
}

static bool is_form(Checker *c, const Expr *expr, const char *name, int least, int most)
{
    if (expr->kind != EXPR_CALL || !names_builtin(c, expr->callee, name))
        return false;
    const Arguments *args = &expr->args;
    move_to(c, &expr->loc);
    if (args->count < least || args->count > most)
        fail(c, "'%s' cannot take %d argument%s", name, args->count, plural(args->count));
    for (int i = 0; i < args->count; i++)
        if (args->at[i].label.text || args->at[i].is_inout)
            fail(c, "the arguments of '%s' take no label and no '&'", name);
    return true;
}

static Source *eval_source(Checker *c, const Expr *expr)
{
    if (expr->kind == EXPR_RANGE) {
        Val *start = eval_integer(c, expr->from), *stop = eval_integer(c, expr->to);
        return range_source(c, start, stop, known_int(c, 1));
    }
    if (is_form(c, expr, "range", 1, 3)) {
        Val *bounds[3] = {known_int(c, 0), known_int(c, 0), known_int(c, 1)};
        for (int i = 0, count = expr->args.count; i < count; i++)
            bounds[i + (count == 1)] = eval_integer(c, expr->args.at[i].value);
        return range_source(c, bounds[0], bounds[1], bounds[2]);
    }
    if (is_form(c, expr, "enumerate", 1, 1))
        return zip_source(c, expr, source_new(c, (Source){.kind = FROM_ENUMERATE}));
    if (is_form(c, expr, "zip", 1, INT32_MAX))
        return zip_source(c, expr, source_new(c, (Source){.kind = FROM_ZIP}));

    bool is_leaves = is_form(c, expr, "leaves", 1, 1);
    Val *val = eval(c, is_leaves ? expr->args.at[0].value : expr);
    move_to(c, &expr->loc);
    if (is_leaves && has_float_list(val))
        return source_new(c, (Source){FROM_LEAVES, .is_unrolled = true, .val = tangent_of(c, val)});
    return value_source(c, is_leaves ? leaves_tuple(c, val) : val);
}

static Val *source_item(Checker *c, const Source *source, Val *index)
{
    if (source->kind == FROM_RANGE)
        return val_of(
            c, build_binary(&c->b, OP_ADD, source->val->ir, build_binary(&c->b, OP_MUL, index->ir, source->step->ir)));
    if (source->kind == FROM_LEAVES)
        return source->val;
    if (source->kind == FROM_VALUE && source->val->kind == VAL_TUPLE)
        return source->val->items[index->number];
    if (source->kind == FROM_VALUE)
        return source->val->kind == VAL_LIST ? list_get(c, source->val, index->ir) : row_of(c, source->val, index->ir);

    Vals items = {0};
    if (source->kind == FROM_ENUMERATE)
        vec_push(c->arena, &items, index);
    for (int i = 0; i < source->parts.count; i++)
        vec_push(c->arena, &items, source_item(c, source->parts.at[i], index));
    return val_holding(c, VAL_TUPLE, items.at, items.count);
}

/* ---- Visiting ---- */

typedef struct {
    const Expr *pattern;
    const Source *source;
    Action *body; /* its Flow has no CONTINUES */
    void *context;
    Val *index;
    Vec(Source *) walked; /* the FROM_LEAVES among the sources */
    Binding *counter;     /* of their leaves so far */
} Visit;

static Flow visit_item(Checker *c, void *context)
{
    const Visit *visit = context;
    int scope = c->scope.count;
    Val *item = source_item(c, visit->source, visit->index);
    declare_pattern(c, visit->pattern, BIND_LET, settle(c, item, in_builtins(c) ? SETTLE_OPEN : SETTLE_LOOSE));
    Flow flow = visit->body(c, visit->context);
    close_scope(c, scope);
    return flow;
}

typedef struct {
    Visit *visit;
    Val **tangents; /* one for each walked source */
} Walk;

static Flow visit_leaves(Checker *c, void *context)
{
    const Walk *walk = context;
    Visit *visit = walk->visit;
    int count = visit->walked.count;
    const Val *first = expect_alike(c, walk->tangents, count, false);
    if (!first) {
        for (int i = 0; i < count; i++)
            visit->walked.at[i]->val = walk->tangents[i];
        visit->index = binding_read(c, visit->counter);
        binding_write(c, visit->counter, scalar_op(c, OP_ADD, visit->index, known_int(c, 1)));
        return visit_item(c, visit);
    }
    if (first->kind == VAL_LIST) {
        ListMap map = list_map_begin(c, walk->tangents, count);
        return end_loop_with_exits(c, map.loop, visit_leaves(c, &(Walk){visit, map.elements}), BREAKS | RETURNS, NULL);
    }

    Flow flow = FALLS;
    for (int k = 0; k < first->count; k++) {
        Walk child = {visit, vals_new(c, count)};
        for (int i = 0; i < count; i++)
            child.tangents[i] = walk->tangents[i]->items[k];
        if (has_floats(first->items[k]))
            flow = unless_exited(c, flow, visit_leaves, &child);
    }
    return flow;
}

static void find_walked(Checker *c, Visit *visit, Source *source)
{
    if (source->kind == FROM_LEAVES)
        vec_push(c->arena, &visit->walked, source);
    for (int i = 0; i < source->parts.count; i++)
        find_walked(c, visit, source->parts.at[i]);
}

/* Runs `body` in a copy of its own for each item, or for each place that a leaf can have. */
static Flow visit_unrolled(Checker *c, const Expr *pattern, Source *source, Action *body, void *context)
{
    Visit visit = {.pattern = pattern, .source = source, .body = body, .context = context};
    Flow flow = FALLS;
    if (source->count) {
        for (int i = 0; i < source->count->number; i++) {
            visit.index = known_int(c, i);
            if (!value_is_constant(source->count->ir)) {
                visit.index = val_copy(c, visit.index);
                visit.index->ir = build_binary(&c->b, OP_BOUND, visit.index->ir, source->count->ir);
            }
            flow = unless_exited(c, flow, visit_item, &visit);
        }
        return absorb_exit(c, flow, BREAKS);
    }

    int scope = c->scope.count;
    find_walked(c, &visit, source);
    visit.counter = declare(c, NULL, NULL, BIND_VAR, val_of(c, const_i64(c->module, 0)));
    Walk walk = {&visit, vals_new(c, visit.walked.count)};
    for (int i = 0; i < visit.walked.count; i++)
        walk.tangents[i] = visit.walked.at[i]->val;
    flow = visit_leaves(c, &walk);
    close_scope(c, scope);
    return absorb_exit(c, flow, BREAKS);
}

/* ---- Loops ---- */

static Flow run_for_body(Checker *c, void *body)
{
    return run_loop_body(c, body);
}

Flow run_for(Checker *c, const Stmt *stmt)
{
    Source *source = eval_source(c, stmt->value);
    void *body = (void *)&stmt->body;
    move_to(c, &stmt->loc);
    if (source->is_unrolled)
        return visit_unrolled(c, stmt->pattern, source, run_for_body, body);

    Loop *loop = loop_begin(c, source->count->ir);
    loop->trip->name = NULL;
    Visit visit = {stmt->pattern, source, run_for_body, body, .index = val_of(c, loop->trip)};
    return end_loop_with_exits(c, loop, visit_item(c, &visit), RETURNS, NULL);
}

/* ---- Comprehensions ---- */

static void expect_independent(Checker *c, const Clauses *clauses, int index)
{
    Exprs earlier = {0};
    for (int i = 0; i < index; i++)
        pattern_names(c, clauses->at[i].pattern, &earlier);
    Names used = earlier.count ? free_names(c, clauses->at[index].source) : (Names){0};
    for (int i = 0; i < used.count; i++) {
        for (int k = 0; k < earlier.count; k++) {
            if (strcmp(used.at[i], earlier.at[k]->text) == 0) {
                move_to(c, &clauses->at[index].source->loc);
                fail(c, "a clause cannot depend on '%s' from an earlier one, because a tensor is not ragged",
                     used.at[i]);
            }
        }
    }
}

static bool visits_only_tensors(const Source *source)
{
    for (int i = 0; i < source->parts.count; i++)
        if (!visits_only_tensors(source->parts.at[i]))
            return false;
    return !source->is_unrolled && (source->kind != FROM_VALUE || source->val->kind == VAL_TENSOR);
}

/* What varies at run time is no constant, but has not met a type either. */
static Val *loosen(Checker *c, Val *val)
{
    if (val->kind == VAL_TUPLE)
        return MAP_ITEMS(c, val, i, loosen(c, val->items[i]));
    if (val->kind != VAL_TENSOR || val->typing == TYPED || val->type->dtype == DT_BOOL)
        return settle(c, val, SETTLE_STORED);
    val = val_copy(c, collapse(c, convert_to_mix(c, val, loosened(mix_of(val), &val, 1))));
    val->is_known = false;
    return val;
}

/* The counts of the inner clauses stay in the shape even when an outer one is 0. */
static Value *stack_iterations(Checker *c, Op *const *maps, int count, Value *value, const Type *known)
{
    Type sure = *known;
    for (int i = 0; i < count; i++)
        if (value_is_constant(maps[i]->operands.at[0]))
            sure.sizes[i] = maps[i]->operands.at[0]->constant.i;
    for (int i = count - 1; i >= 0; i--) {
        value = map_add_comprehension(c->module, maps[i], value, &sure);
        for (int inner = i + 1; inner < count; inner++)
            map_sizes(maps[i], value->index)[inner - i - 1] = maps[inner]->operands.at[0];
    }
    return value;
}

Val *eval_comprehension(Checker *c, const Expr *expr)
{
    const Clauses *clauses = &expr->clauses;
    Source *sources[MAX_RANK];
    Dims dims = {0};
    for (int i = 0; i < clauses->count; i++) {
        expect_independent(c, clauses, i);
        Source *source = eval_source(c, clauses->at[i].source);
        if (!visits_only_tensors(source))
            fail(c, "a comprehension visits ranges and tensors; list(e for x in xs) visits anything");
        add_dim(c, &dims, source->count);
        sources[i] = source;
    }

    move_to(c, &expr->loc);
    Builder outside = c->b;
    int scope = c->scope.count, frozen = c->frozen, count = dims.rank;
    Op *maps[MAX_RANK];
    c->frozen = scope;
    for (int i = 0; i < count; i++) {
        maps[i] = build_map(&c->b, dims.at[i]->ir);
        c->b = builder_inside(&c->b, maps[i]->regions[0]);
        Value *index = maps[i]->regions[0]->args.at[0];
        index->name = NULL;
        declare_pattern(c, clauses->at[i].pattern, BIND_LET, source_item(c, sources[i], val_of(c, index)));
    }
    Val *element = eval(c, expr->element);
    move_to(c, &expr->loc);
    element = loosen(c, expect_tensor(c, element, "the body of a comprehension"));
    for (int axis = 0; axis < element->type->rank; axis++)
        add_dim(c, &dims, size_of(c, element, axis));
    close_scope(c, scope);
    c->frozen = frozen;
    c->b = outside;

    Val *result = tensor_new(c, mix_of(element), &dims);
    FOR_EACH_VERSION (v, mix_of(element))
        result->versions[v] = stack_iterations(c, maps, count, element->versions[v], result->type);
    if (count)
        add_site(c, maps[0]);
    return result;
}

/* ---- Lists ---- */

typedef struct {
    const Expr *element;
    Vals items;    /* if their number is known */
    Binding *list; /* otherwise */
} Generated;

static Flow generate_item(Checker *c, void *context)
{
    Generated *generated = context;
    Val *item = eval_open(c, generated->element);
    move_to(c, &generated->element->loc);
    if (generated->list)
        binding_write(c, generated->list, list_append(c, binding_read(c, generated->list), item));
    else
        vec_push(c->arena, &generated->items, item);
    return FALLS;
}

/* A first pass, which is thrown away, finds the type of the list that the second fills. */
static Val *generate_from_leaves(Checker *c, const Clause *clause, Source *source, Generated *generated)
{
    Visit roots = {0};
    find_walked(c, &roots, source);
    Val **tangents = vals_new(c, roots.walked.count);
    for (int i = 0; i < roots.walked.count; i++)
        tangents[i] = roots.walked.at[i]->val;

    Choice trial = choice_begin(c, build_if(&c->b, const_bool(c->module, false)));
    arm_enter(c, &trial, 0);
    visit_unrolled(c, clause->pattern, source, generate_item, generated);
    Val *list = settle(c, val_holding(c, VAL_OPEN_LIST, generated->items.at, generated->items.count), SETTLE_OPEN);
    arm_leave(c, &trial, 0);
    op_remove(trial.op);

    for (int i = 0; i < roots.walked.count; i++)
        roots.walked.at[i]->val = tangents[i];
    int scope = c->scope.count;
    generated->list = declare(c, NULL, NULL, BIND_VAR, stand_in(c, list));
    visit_unrolled(c, clause->pattern, source, generate_item, generated);
    close_scope(c, scope);
    return generated->list->value;
}

Val *eval_generator(Checker *c, const Expr *expr)
{
    move_to(c, &expr->loc);
    if (expr->clauses.count != 1)
        fail(c, "a list is built from one clause");
    const Clause *clause = &expr->clauses.at[0];
    Source *source = eval_source(c, clause->source);
    Generated generated = {.element = expr->element};
    if (!source->count)
        return generate_from_leaves(c, clause, source, &generated);
    if (source->is_unrolled) {
        visit_unrolled(c, clause->pattern, source, generate_item, &generated);
        return val_holding(c, VAL_OPEN_LIST, generated.items.at, generated.items.count);
    }

    Loop *loop = loop_begin(c, source->count->ir);
    visit_item(c, &(Visit){clause->pattern, source, generate_item, &generated, .index = val_of(c, loop->trip)});
    Val *list = loop_collect(c, loop, forget_sizes(c, loosen(c, generated.items.at[0]), true));
    loop_end(c, loop, NULL);
    return list;
}
