/* Expressions and their operators. */
#include "frontend/check/checker.h"

#include <string.h>

/* ---- Operators ---- */

static const Opcode opcodes[OPER_COUNT] = {
    [OPER_EQ] = OP_EQ,   [OPER_NE] = OP_NE,   [OPER_LT] = OP_LT,   [OPER_LE] = OP_LE,   [OPER_GT] = OP_LT,
    [OPER_GE] = OP_LE,   [OPER_OR] = OP_OR,   [OPER_XOR] = OP_XOR, [OPER_AND] = OP_AND, [OPER_SHL] = OP_SHL,
    [OPER_SHR] = OP_SHR, [OPER_ADD] = OP_ADD, [OPER_SUB] = OP_SUB, [OPER_MUL] = OP_MUL, [OPER_DIV] = OP_DIV,
    [OPER_MOD] = OP_MOD, [OPER_POW] = OP_POW};

static Val *logical_not(Checker *c, Val *val)
{
    if (val->kind != VAL_TENSOR || val->type->dtype != DT_BOOL)
        fail_between(c, val, NULL, "'!' needs bool, but got %s", describe(c, val));
    return elementwise(c, OP_XOR, VALS(val, known_bool(c, true)));
}

/* NULL unless both are strings, or both are element types. */
static Val *equal_by_name(Checker *c, const Val *left, const Val *right)
{
    if (left->kind == VAL_DTYPE && right->kind == VAL_DTYPE)
        return known_bool(c, left->dtype == right->dtype);
    if (left->kind != VAL_STRING || right->kind != VAL_STRING)
        return NULL;
    if (left->is_known && right->is_known)
        return known_bool(c, strcmp(left->text, right->text) == 0);
    Value *first = string_ir(c, left), *second = string_ir(c, right);
    return val_of(c, build_typed(&c->b, OP_STR_EQUAL, type_scalar(c->module, DT_BOOL), VALUES(first, second)));
}

Val *apply_operator(Checker *c, Operator oper, Val *left, Val *right)
{
    Opcode code = opcodes[oper];
    if (oper == OPER_MATMUL)
        return matmul(c, left, right);
    if (left->kind == VAL_TENSOR && right->kind == VAL_TENSOR)
        return oper == OPER_GT || oper == OPER_GE ? elementwise(c, code, VALS(right, left))
                                                  : elementwise(c, code, VALS(left, right));

    Val *equal = oper == OPER_EQ || oper == OPER_NE ? equal_by_name(c, left, right) : NULL;
    if (equal)
        return oper == OPER_EQ ? equal : logical_not(c, equal);
    if (oper == OPER_ADD && left->kind == VAL_STRING && right->kind == VAL_STRING)
        return join_strings(c, VALS(left, right));

    bool is_arithmetic =
        oper == OPER_ADD || oper == OPER_SUB || oper == OPER_MUL || oper == OPER_DIV || oper == OPER_POW;
    for (int side = 0; side < 2; side++)
        is_arithmetic &= is_container(side ? right : left) || (side ? right : left)->kind == VAL_TENSOR;
    if (!is_arithmetic)
        fail_between(c, left, right, "cannot apply '%s' to %s and %s", operator_text(oper), describe(c, left),
                     describe(c, right));
    return oper == OPER_ADD || oper == OPER_SUB ? move_along(c, code, left, right)
                                                : leafwise(c, code, VALS(left, right));
}

void warn_quotient(Checker *c, const Expr *operand, const Val *val, const Val *other)
{
    if (operand->kind != EXPR_BINARY || operand->oper != OPER_DIV || !is_integer(val) || val->is_inexact ||
        !has_floats(other) || c->frame->unit->is_std)
        return;
    diag_warning(c->diags, operand->loc, "this division of integers rounds down before it meets a float");
    diag_note(c->diags, operand->loc,
              "convert an operand to keep the fraction, or the quotient to say that this is meant");
}

/* One of two values, each evaluated only where it is chosen. A NULL alternative is the condition's own value. */
static Val *choose(Checker *c, const Expr *expr, const Expr *test, const Expr *const *alternatives)
{
    Val *condition = eval(c, test);
    move_to(c, &test->loc);
    expect_condition(c, condition);
    move_to(c, &expr->loc);
    Choice choice = {0};
    if (!condition->is_known)
        choice = choice_begin(c, build_if(&c->b, condition->ir));

    for (int arm = 0; arm < 2; arm++) {
        if (is_known_as(condition, arm))
            continue;
        if (choice.op)
            arm_enter(c, &choice, arm);
        Val *value = alternatives[arm] ? eval_open(c, alternatives[arm]) : known_bool(c, !arm);
        if (expr->kind == EXPR_BINARY && alternatives[arm]) {
            move_to(c, &alternatives[arm]->loc);
            expect_condition(c, value);
        }
        if (!choice.op)
            return value;
        choice.arms[arm].value = value;
        arm_leave(c, &choice, arm);
    }
    return choice_end(c, &choice);
}

static Val *eval_binary(Checker *c, const Expr *expr)
{
    Operator oper = expr->oper;
    if (oper == OPER_LOGICAL_AND)
        return choose(c, expr, expr->left, (const Expr *[]){expr->right, NULL});
    if (oper == OPER_LOGICAL_OR)
        return choose(c, expr, expr->left, (const Expr *[]){NULL, expr->right});

    Val *left = eval(c, expr->left), *right = eval(c, expr->right);
    move_to(c, &expr->loc);
    warn_quotient(c, expr->left, left, right);
    warn_quotient(c, expr->right, right, left);
    return apply_operator(c, oper, left, right);
}

static Val *eval_unary(Checker *c, const Expr *expr)
{
    Val *operand = eval(c, expr->operand);
    move_to(c, &expr->loc);
    return expr->oper == OPER_NOT ? logical_not(c, operand) : leafwise(c, OP_NEG, &operand, 1);
}

/* ---- Other expressions ---- */

bool names_builtin(Checker *c, const Expr *expr, const char *name)
{
    return is_name(expr, name) && !find_local(c, name) && find_symbol(c, name)->unit == c->builtins;
}

static Val *eval_name(Checker *c, const Expr *expr)
{
    Binding *binding = find_local(c, expr->text);
    return binding ? binding_read(c, binding) : symbol_value(c, expect_symbol(c, expr));
}

/* It lets nothing see the structs that it passes through, so they stay private. */
static Val *eval_field(Checker *c, const Expr *expr)
{
    move_to(c, &expr->base->loc);
    ExprKind kind = expr->base->kind;
    Val *base = (kind == EXPR_FIELD ? eval_field : kind == EXPR_NAME ? eval_name : eval)(c, expr->base);
    move_to(c, &expr->loc);
    return get_field(c, base, expr->text);
}

static Val *eval_items(Checker *c, const Expr *expr)
{
    Val **items = vals_new(c, expr->items.count);
    for (int i = 0; i < expr->items.count; i++)
        items[i] = (expr->kind == EXPR_TUPLE ? eval_open : eval)(c, expr->items.at[i]);
    move_to(c, &expr->loc);
    return expr->kind == EXPR_TUPLE ? val_holding(c, VAL_TUPLE, items, expr->items.count)
                                    : stack_tensors(c, items, expr->items.count);
}

static Val *eval_by_kind(Checker *c, const Expr *expr)
{
    switch (expr->kind) {
    case EXPR_INT: return int_constant(c, expr->integer);
    case EXPR_FLOAT: return float_constant(c, expr->number);
    case EXPR_BOOL: return known_bool(c, expr->truth);
    case EXPR_STRING: return known_string(c, expr->text);
    case EXPR_NAME: return eval_name(c, expr);
    case EXPR_TUPLE:
    case EXPR_TENSOR: return eval_items(c, expr);
    case EXPR_UNARY: return eval_unary(c, expr);
    case EXPR_BINARY: return eval_binary(c, expr);
    case EXPR_CONDITIONAL: return choose(c, expr, expr->condition, (const Expr *[]){expr->then, expr->otherwise});
    case EXPR_CALL: return eval_call(c, expr);
    case EXPR_INDEX: {
        Val *base = eval(c, expr->base);
        return get_indexed(c, base, eval_subscripts(c, expr));
    }
    case EXPR_FIELD: return eval_field(c, expr);
    case EXPR_CLOSURE: return eval_closure(c, expr);
    case EXPR_COMPREHENSION: return eval_comprehension(c, expr);
    case EXPR_GENERATOR: fail(c, "only 'list' takes a bare 'for'; a comprehension needs square brackets");
    default: fail(c, "expected a value");
    }
}

Val *eval_open(Checker *c, const Expr *expr)
{
    move_to(c, &expr->loc);
    nest(c);
    earn_steps(c, expr);
    Val *val = eval_by_kind(c, expr);
    val->is_private = false;
    c->nesting--;
    return val;
}

Val *eval(Checker *c, const Expr *expr)
{
    return settle(c, eval_open(c, expr), SETTLE_OPEN);
}
