/* Statements. The IR has no jumps, so `break`, `continue` and `return` set the frame's `exit`, and the code after one
 * runs only where that is still FALLS. */
#include "frontend/check/checker.h"

/* What is left of a block. */
typedef struct {
    const Stmts *stmts;
    int next, scope;
    int nesting; /* how many arms the last statement has been moved into */
} Rest;

static Flow run_rest(Checker *c, Rest *rest);
static Flow run_body(Checker *c, const Body *body);

/* ---- Exits ---- */

static Flow set_exit(Checker *c, Flow exit)
{
    binding_write(c, c->frame->exit, known_int(c, exit));
    return exit;
}

static Value *exit_is(Checker *c, Flow exit)
{
    return build_binary(&c->b, OP_EQ, c->frame->exit->value->ir, const_i64(c->module, exit));
}

Flow unless_exited(Checker *c, Flow so_far, Action *action, void *context)
{
    if (so_far == FALLS)
        return action(c, context);
    if (!(so_far & FALLS))
        return so_far;
    Choice choice = choice_begin(c, build_if(&c->b, exit_is(c, FALLS)));
    arm_enter(c, &choice, 0);
    set_exit(c, FALLS);
    if (c->frame->result->value)
        binding_write(c, c->frame->result, NULL);
    Flow flow = action(c, context);
    arm_leave(c, &choice, 0);
    choice_end(c, &choice);
    return (so_far & ~FALLS) | flow;
}

/* Goes on from where `exit` leads to. */
Flow absorb_exit(Checker *c, Flow flow, Flow exit)
{
    if (!(flow & exit))
        return flow;
    flow = (flow & ~exit) | FALLS;
    if (flow == FALLS)
        return set_exit(c, FALLS);
    Value *code = build_select(&c->b, exit_is(c, exit), const_i64(c->module, FALLS), c->frame->exit->value->ir);
    binding_write(c, c->frame->exit, val_of(c, code));
    return flow;
}

/* `flow` is that of the body, with no CONTINUES. The exits in `escaping` are still pending after the loop. */
Flow end_loop_with_exits(Checker *c, Loop *loop, Flow flow, Flow escaping, Value *go_on)
{
    Frame *frame = c->frame;
    if (!go_on && flow != FALLS)
        go_on = exit_is(c, FALLS);
    Val *result = flow & RETURNS && frame->result->value ? loop_last(c, loop, frame->result->value) : NULL;
    Value *code = NULL;
    if (flow & escaping) {
        absorb_exit(c, flow, BREAKS & ~escaping);
        Value *last = frame->exit->value->ir;
        Value *carried = loop_carry(c->module, loop->op, const_i64(c->module, FALLS), last->type);
        loop_set_next(loop->op, carried, last);
        code = loop->op->results.at[carried->index];
    }
    loop_end(c, loop, go_on);
    if (result)
        binding_write(c, frame->result, result);
    if (code)
        binding_write(c, frame->exit, val_of(c, code));
    return FALLS | (flow & escaping);
}

/* ---- Branches ---- */

static Val *eval_condition(Checker *c, const Expr *expr)
{
    Val *condition = eval(c, expr);
    move_to(c, &expr->loc);
    return expect_condition(c, condition);
}

static Flow run_if(Checker *c, const Stmt *stmt, Rest *rest)
{
    enum { MOST_NESTING = 12 };
    const Body *bodies[2] = {&stmt->body, &stmt->otherwise};
    const Val *condition = eval_condition(c, stmt->value);
    if (condition->is_known)
        return run_body(c, bodies[!condition->number]);

    move_to(c, &stmt->loc);
    Choice choice = choice_begin(c, build_if(&c->b, condition->ir));
    Flow flows[2];
    for (int arm = 0; arm < 2; arm++) {
        arm_enter(c, &choice, arm);
        flows[arm] = run_body(c, bodies[arm]);
        arm_leave(c, &choice, arm);
    }
    /* If only one arm goes on, the rest of the block needs no test when it runs there. */
    for (int arm = 0; arm < 2 && rest->nesting < MOST_NESTING; arm++) {
        if (flows[arm] == FALLS && !(flows[1 - arm] & FALLS)) {
            rest->nesting++;
            arm_enter(c, &choice, arm);
            flows[arm] = run_rest(c, rest);
            arm_leave(c, &choice, arm);
            break;
        }
    }
    choice_end(c, &choice);
    return flows[0] | flows[1];
}

static Flow run_on(Checker *c, const Stmt *stmt)
{
    int64_t device = HOST;
    if (stmt->value) {
        Val *ordinal = eval(c, stmt->value);
        move_to(c, &stmt->value->loc);
        device = expect_known(c, ordinal, "the ordinal of a device");
        /* An ordinal wraps round the devices, and any number of them up to 16 divides this. */
        enum { ORDINALS = 720720 };
        device = (device % ORDINALS + ORDINALS) % ORDINALS;
    }
    move_to(c, &stmt->loc);
    Choice choice = choice_begin(c, build_on(&c->b, device));
    arm_enter(c, &choice, 0);
    Flow flow = run_body(c, &stmt->body);
    arm_leave(c, &choice, 0);
    choice_end(c, &choice);
    return flow;
}

/* ---- Loops ---- */

Flow run_loop_body(Checker *c, const Body *body)
{
    c->frame->loops++;
    Flow flow = run_body(c, body);
    c->frame->loops--;
    return absorb_exit(c, flow, CONTINUES);
}

static Value *test_again(Checker *c, const Expr *condition, Flow flow)
{
    if (flow == FALLS)
        return eval_condition(c, condition)->ir;
    Choice choice = choice_begin(c, build_if(&c->b, exit_is(c, FALLS)));
    arm_enter(c, &choice, 0);
    choice.arms[0].value = eval_condition(c, condition);
    arm_leave(c, &choice, 0);
    choice.arms[1].value = known_bool(c, false);
    return choice_end(c, &choice)->ir;
}

static Flow run_while(Checker *c, const Stmt *stmt)
{
    const Val *first = eval_condition(c, stmt->value);
    if (is_known_as(first, false))
        return FALLS;
    move_to(c, &stmt->loc);
    Loop *loop =
        loop_begin(c, build_select(&c->b, first->ir, const_i64(c->module, INT64_MAX), const_i64(c->module, 0)));
    Flow body = run_loop_body(c, &stmt->body);
    const Expr *condition = stmt->value;
    Value *go_on = condition->kind == EXPR_BOOL ? NULL : test_again(c, condition, body);
    Flow flow = end_loop_with_exits(c, loop, body, RETURNS, go_on);
    return first->is_known && !(body & BREAKS) ? set_exit(c, RETURNS) : flow;
}

/* ---- Simple statements ---- */

static Val *annotate_result(Checker *c, Val *result)
{
    Frame *frame = c->frame;
    const FuncDecl *decl = frame->callable->decl;
    if (!decl || !decl->result)
        return settle(c, result, in_builtins(c) ? SETTLE_OPEN : SETTLE_LOOSE);

    int scope = c->scope.count;
    frame->hidden_from = frame->body_scope;
    frame->hidden_to = scope;
    const char *what = arena_printf(c->arena, "the result of '%s'", decl->name.text);
    result = annotate(c, decl->result, result, (Use){.what = what, .binds_nothing = !decl->is_exported});
    frame->hidden_to = 0;
    close_scope(c, scope);
    return settle(c, result, SETTLE_LOOSE);
}

static Flow give_result(Checker *c, Val *result, const Loc *loc)
{
    Frame *frame = c->frame;
    move_to(c, loc);
    result = annotate_result(c, result);
    frame->first_result = frame->first_result ? frame->first_result : result;
    frame->last_return = c->loc;
    binding_write(c, frame->result, result);
    return set_exit(c, RETURNS);
}

Val *eval_initialiser(Checker *c, const Stmt *stmt)
{
    Val *value = eval_open(c, stmt->value);
    move_to(c, &stmt->value->loc);
    if (!stmt->type)
        return settle(c, value, stmt->is_var ? SETTLE_STORED : in_builtins(c) ? SETTLE_OPEN : SETTLE_LOOSE);

    const Expr *pattern = stmt->pattern;
    const char *what = pattern->kind == EXPR_NAME ? arena_printf(c->arena, "'%s'", pattern->text) : "this pattern";
    value = annotate(c, stmt->type, value, (Use){what, .frees = stmt->is_var});
    return stmt->is_var ? store_annotated(c, value) : settle(c, value, SETTLE_LOOSE);
}

static Flow run_jump(Checker *c, Flow exit)
{
    if (c->frame->loops == 0)
        fail(c, "'%s' must be inside a loop", exit == BREAKS ? "break" : "continue");
    return set_exit(c, exit);
}

static Flow run_statement(Checker *c, const Stmt *stmt, Rest *rest)
{
    move_to(c, &stmt->loc);
    switch (stmt->kind) {
    case STMT_LET:
        declare_pattern(c, stmt->pattern, stmt->is_var ? BIND_VAR : BIND_LET, eval_initialiser(c, stmt));
        break;
    case STMT_ASSIGN: run_assignment(c, stmt); break;
    case STMT_CALL: eval(c, stmt->value); break;
    case STMT_IF: return run_if(c, stmt, rest);
    case STMT_WHILE: return run_while(c, stmt);
    case STMT_FOR: return run_for(c, stmt);
    case STMT_ON: return run_on(c, stmt);
    case STMT_RETURN: return give_result(c, stmt->value ? eval_open(c, stmt->value) : c->unit, &stmt->loc);
    case STMT_BREAK: return run_jump(c, BREAKS);
    case STMT_CONTINUE: return run_jump(c, CONTINUES);
    }
    return FALLS;
}

/* ---- Blocks ---- */

typedef struct {
    const Stmt *stmt;
    Rest *rest;
    Flow flow;
} Attempted;

static void run_attempted(Checker *c, void *context)
{
    Attempted *attempted = context;
    nest(c);
    attempted->flow = run_statement(c, attempted->stmt, attempted->rest);
    c->nesting--;
}

void poison_declared(Checker *c, const Stmt *let)
{
    Val *poison = val_new(c, VAL_POISON);
    if (let->type)
        poison_annotation(c, let->type, poison);
    declare_pattern(c, let->pattern, BIND_LET, poison);
}

/* An error in a standard function ends the user's statement, not its own. */
static Flow run_recovering(Checker *c, const Stmt *stmt, Rest *rest)
{
    Attempted attempted = {stmt, rest, FALLS};
    int loops = c->frame->loops;
    if (c->frame->unit->is_std) {
        run_attempted(c, &attempted);
    } else if (!attempt(c, run_attempted, &attempted)) {
        if (c->restart)
            unwind(c);
        c->frame->has_failed = true;
        c->frame->loops = loops;
        if (stmt->kind == STMT_LET)
            poison_declared(c, stmt);
        if (stmt->kind == STMT_RETURN)
            return set_exit(c, RETURNS);
    }
    return attempted.flow;
}

/* Runs statements until one may exit. */
static Flow run_rest(Checker *c, Rest *rest)
{
    Flow flow = FALLS;
    while (flow == FALLS && rest->next < rest->stmts->count)
        flow = run_recovering(c, rest->stmts->at[rest->next++], rest);
    if (!(flow & FALLS))
        rest->next = rest->stmts->count;
    if (rest->next == rest->stmts->count)
        close_scope(c, rest->scope);
    return flow;
}

static Flow resume(Checker *c, void *context)
{
    Rest *rest = context;
    rest->nesting = 0;
    return run_rest(c, rest);
}

static Flow run_body(Checker *c, const Body *body)
{
    Rest rest = {.stmts = &body->stmts, .scope = c->scope.count};
    Flow flow = FALLS;
    while (rest.next < body->stmts.count)
        flow = unless_exited(c, flow, resume, &rest);
    return flow;
}

Val *run_function_body(Checker *c, const Body *body)
{
    Frame *frame = c->frame;
    frame->exit = declare(c, NULL, NULL, BIND_LET, known_int(c, FALLS));
    frame->result = declare(c, NULL, NULL, BIND_LET, NULL);
    frame->body_scope = c->scope.count;
    Flow flow = run_body(c, body);
    if (frame->has_failed)
        unwind(c);

    const Expr *type = frame->callable->decl ? frame->callable->decl->result : NULL;
    bool needs_value = frame->first_result ? !is_unit(frame->first_result)
                                           : type && !(type->kind == EXPR_TUPLE && type->items.count == 0);
    if (flow & FALLS && needs_value) {
        move_to(c, &body->close);
        fail(c, "%s can reach its end without returning a value",
             frame->callable->decl ? arena_printf(c->arena, "'%s'", frame->callable->name) : "this closure");
    }
    if (flow == FALLS)
        give_result(c, c->unit, &body->close);
    Val *result = frame->result->value;
    if (!result && type) /* it never returns */
        result = example_of(c, type, (Vals){0});
    return settle(c, result ? result : c->unit, in_builtins(c) ? SETTLE_OPEN : SETTLE_LOOSE);
}
