/* -check-derivatives: before each differentiated call of a function with a custom derivative, holds its pullback
 * against a central difference, for each varied argument along one fixed, irregular direction. */
#include "passes/autodiff/autodiff.h"

#include <math.h>
#include <string.h>

typedef struct {
    Builder b;
    Arena *arena;
    Func *func;
    Values arguments;
    Values weights; /* for each result: its weight in the scalar that is differentiated, or NULL */
} Probe;

static Value *number(const Probe *p, double value)
{
    return const_number(p->b.module, DT_F64, value);
}

static bool is_float_tensor(const Value *value)
{
    return value->type->kind == TYPE_TENSOR && dtype_is_float(value->type->dtype);
}

static double rounding_of(DType dtype)
{
    switch (dtype) {
    case DT_F16: return 0x1p-10;
    case DT_BF16: return 0x1p-7;
    case DT_F32: return 0x1p-23;
    default: return 0x1p-52;
    }
}

/* 0.3 + sin(2.4 i + salt), in f64, in the shape of `like`. */
static Value *irregular(Probe *p, Value *like, int salt)
{
    Shape shape = build_shape(&p->b, like);
    Value *count = build_element_count(&p->b, &shape);
    Value *x = build_convert(&p->b, build_reshape(&p->b, build_iota(&p->b, count), &shape), DT_F64);
    x = build_binary(&p->b, OP_ADD, build_binary(&p->b, OP_MUL, x, number(p, 2.4)), number(p, 1 + (salt % 2)));
    return build_binary(&p->b, OP_ADD, build_unary(&p->b, OP_SIN, x), number(p, 0.3 + (0.1 * salt)));
}

/* total + the sum of x y, or of |x y|, in f64. */
static Value *add_products(Probe *p, Value *total, Value *x, Value *y, bool absolute)
{
    x = build_convert(&p->b, x, DT_F64);
    Value *products = build_binary(&p->b, OP_MUL, x, build_convert(&p->b, y, DT_F64));
    if (absolute)
        products = build_unary(&p->b, OP_ABS, products);
    return build_binary(&p->b, OP_ADD, total, build_reduce(&p->b, products, COMBINE_SUM, ~0U));
}

static Value *weighted_results(Probe *p, const Op *call, bool absolute)
{
    Value *total = number(p, 0);
    for (int i = 0; i < p->weights.count; i++)
        if (p->weights.at[i])
            total = add_products(p, total, call->results.at[i], p->weights.at[i], absolute);
    return total;
}

static Value *evaluate_with(Probe *p, int operand, Value *x)
{
    Op *call = build_call(&p->b, p->func, p->arguments.at, p->arguments.count);
    call->operands.at[operand] = x;
    return weighted_results(p, call, false);
}

static void report_if(Probe *p, Value *differs, int operand, Value *claimed, Value *measured)
{
    Module *module = p->b.module;
    Op *test = build_if(&p->b, differs);
    Builder failure = builder_inside(&p->b, test->regions[0]), success = builder_inside(&p->b, test->regions[1]);
    const char *name = p->func->body->args.at[operand]->name;
    Value *parts[4];
    parts[0] = build_string(&failure, arena_printf(p->arena, "the @derivative of '%.*s' gives the slope ",
                                                   (int)strcspn(p->func->name, "."), p->func->name));
    parts[1] = build_typed(&failure, OP_STR_OF, type_string(module), VALUES(claimed));
    parts[2] = build_string(&failure, arena_printf(p->arena, " along a direction in '%s', but finite differences give ",
                                                   name ? name : "an argument"));
    parts[3] = build_typed(&failure, OP_STR_OF, type_string(module), VALUES(measured));
    build_op(&failure, OP_FAIL_ASSERT, VALUES(build_typed(&failure, OP_STR_JOIN, type_string(module), parts, 4)));
    build_yield(&failure, NULL, 0);
    build_yield(&success, NULL, 0);
}

/* Half the gap between the one-sided slopes is allowed, which excuses kinks, and so is the results' rounding. */
static void check_argument(Probe *p, const Op *vjp, int operand, Value *adjoint, double rounding)
{
    Builder *b = &p->b;
    Value *x = p->arguments.at[operand], *wide = build_convert(b, x, DT_F64);
    rounding = fmax(rounding, rounding_of(x->type->dtype));
    Value *h = number(p, cbrt(rounding)), *twice = number(p, 2 * cbrt(rounding));
    Value *scale = build_binary(b, OP_MAX, build_unary(b, OP_ABS, wide), number(p, 0.1));
    Value *direction = build_binary(b, OP_MUL, scale, irregular(p, x, operand + 1));
    Value *step = build_binary(b, OP_MUL, direction, h);
    Value *above = evaluate_with(p, operand, build_convert(b, build_binary(b, OP_ADD, wide, step), x->type->dtype));
    Value *below = evaluate_with(p, operand, build_convert(b, build_binary(b, OP_SUB, wide, step), x->type->dtype));
    Value *centre = weighted_results(p, vjp, false);

    Value *measured = build_binary(b, OP_DIV, build_binary(b, OP_SUB, above, below), twice);
    Value *claimed = add_products(p, number(p, 0), adjoint, direction, false);
    Value *rise = build_binary(b, OP_SUB, above, centre);
    Value *bend = build_unary(b, OP_ABS, build_binary(b, OP_SUB, rise, build_binary(b, OP_SUB, centre, below)));
    Value *noise = build_binary(b, OP_MUL, weighted_results(p, vjp, true), number(p, 8 * rounding));
    Value *allowed = build_binary(b, OP_DIV, build_binary(b, OP_ADD, bend, noise), h);
    Value *size = add_products(p, number(p, 0.01), adjoint, direction, true);
    allowed = build_binary(b, OP_ADD, allowed, build_binary(b, OP_MUL, size, number(p, cbrt(rounding) / 4)));
    Value *error = build_unary(b, OP_ABS, build_binary(b, OP_SUB, claimed, measured));
    report_if(p, build_binary(b, OP_LT, allowed, error), operand, claimed, measured);
}

void check_custom_derivative(Autodiff *ad, Op *call, const Map *active)
{
    Func *func = call->callee;
    if (!ad->check_derivatives || !func->loc.line)
        return;
    if (func->derivative_effects & FX_ORDERED) {
        diag_warning(ad->diags, func->vjp->loc, "this @derivative is not checked, since that would repeat its effects");
        return;
    }
    Probe p = {builder_before(ad->module, call), ad->arena, func, {0}, {0}};
    p.b.loc = func->vjp->loc;
    for (int i = 0; i < call->operands.count; i++)
        vec_push(ad->arena, &p.arguments,
                 build_typed(&p.b, OP_STOP_GRADIENT, call->operands.at[i]->type, VALUES(call->operands.at[i])));

    const Op *vjp = build_call(&p.b, func->vjp, p.arguments.at, p.arguments.count);
    Values seeds = {0};
    vec_push(ad->arena, &seeds, vec_last(&vjp->results));
    double rounding = 0;
    for (int i = 0; i < func->results.count; i++) {
        Value *y = vjp->results.at[i];
        Value *weight = is_float_tensor(y) ? build_convert(&p.b, irregular(&p, y, i), y->type->dtype) : NULL;
        vec_push(ad->arena, &p.weights, weight);
        if (type_is_differentiable(y->type))
            vec_push(ad->arena, &seeds, weight ? weight : tangent_without_gaps(&p.b, tangent_zero(&p.b, y), y));
        rounding = fmax(rounding, weight ? rounding_of(y->type->dtype) : 0);
    }

    const Op *pullback = build_call(&p.b, func->pullback, seeds.at, seeds.count);
    for (int i = 0, next = 0; i < call->operands.count; i++) {
        Value *x = call->operands.at[i];
        Value *adjoint = type_is_differentiable(x->type) ? pullback->results.at[next++] : NULL;
        if (map_get(active, x) && is_float_tensor(x))
            check_argument(&p, vjp, i, adjoint, rounding);
    }
}
