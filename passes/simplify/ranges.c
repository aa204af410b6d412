/* The ranges of i64 scalars, and the checks, comparisons and arithmetic that they decide. */
#include "passes/simplify/simplifier.h"

static const Range any_integer = {INT64_MIN, INT64_MAX};
static const Range any_size = {0, INT64_MAX};

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t greatest(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static bool is_i64(const Value *value)
{
    return type_is_scalar(value->type) && value->type->dtype == DT_I64;
}

Range range_of(const Simplifier *s, const Value *value)
{
    if (value_is_constant(value) && is_i64(value))
        return (Range){value->constant.i, value->constant.i};
    const Range *range = map_get(&s->ranges, value);
    return range ? *range : any_integer;
}

/* A sum, difference or product is extreme at a corner, unless it wraps. */
static Range range_of_corners(Opcode code, Range x, Range y)
{
    Range range = {INT64_MAX, INT64_MIN};
    for (int corner = 0; corner < 4; corner++) {
        int64_t a = corner & 1 ? x.high : x.low, b = corner & 2 ? y.high : y.low, c;
        if ((code == OP_ADD && __builtin_add_overflow(a, b, &c)) ||
            (code == OP_SUB && __builtin_sub_overflow(a, b, &c)) ||
            (code == OP_MUL && __builtin_mul_overflow(a, b, &c)))
            return any_integer;
        range = (Range){least(range.low, c), greatest(range.high, c)};
    }
    return range;
}

static Range range_below(Range limit)
{
    return (Range){0, greatest(limit.high, 1) - 1};
}

static Range range_of_result(const Simplifier *s, const Op *op)
{
    if (op->code == OP_DIM || op->code == OP_LIST_LEN || op->code == OP_LOOP)
        return any_size;
    if (op->code == OP_CONVERT && op->operands.at[0]->type->dtype <= DT_U8)
        return (Range){0, op->operands.at[0]->type->dtype == DT_BOOL ? 1 : UINT8_MAX};
    if (!op_is_elementwise(op) || op->operands.count < 2)
        return any_integer;

    Range x = range_of(s, op->operands.at[op->operands.count - 2]), y = range_of(s, vec_last(&op->operands));
    switch (op->code) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL: return range_of_corners(op->code, x, y);
    case OP_DIV: return x.low >= 0 && y.low > 0 ? (Range){x.low / y.high, x.high / y.low} : any_integer;
    case OP_MOD: return y.low >= 0 ? range_below(y) : any_integer;
    case OP_BOUND: return range_below(y);
    case OP_AND: return y.low >= 0 ? (Range){0, y.high} : any_integer;
    case OP_MIN: return (Range){least(x.low, y.low), least(x.high, y.high)};
    case OP_MAX: return (Range){greatest(x.low, y.low), greatest(x.high, y.high)};
    case OP_SELECT:
    case OP_WHERE: return (Range){least(x.low, y.low), greatest(x.high, y.high)};
    default: return any_integer;
    }
}

/* A result, or the index of a loop or map. */
void range_record(Simplifier *s, const Value *value)
{
    if (!is_i64(value) || (value->kind == VALUE_RESULT && value->index > 0))
        return;
    Range *range = arena_new(s->arena, Range);
    if (value->kind == VALUE_ARGUMENT)
        *range = range_below(range_of(s, value->block->parent->operands.at[0]));
    else
        *range = range_of_result(s, value->op);
    map_put(&s->ranges, value, range);
}

/* ---- Linear forms ---- */

enum { MOST_TERMS = 8 };

/* A constant and multiples of values, all modulo 2^64. */
typedef struct {
    uint64_t constant;
    int count; /* past MOST_TERMS if it has given up */
    struct {
        Value *value;
        uint64_t factor;
    } terms[MOST_TERMS];
} Linear;

static void add_term(Linear *sum, Value *value, uint64_t factor)
{
    if (sum->count > MOST_TERMS)
        return;
    for (int i = 0; i < sum->count; i++) {
        if (sum->terms[i].value == value) {
            sum->terms[i].factor += factor;
            if (!sum->terms[i].factor)
                sum->terms[i] = sum->terms[--sum->count];
            return;
        }
    }
    if (sum->count++ < MOST_TERMS) {
        sum->terms[sum->count - 1].value = value;
        sum->terms[sum->count - 1].factor = factor;
    }
}

static void add_linear(Linear *sum, Value *value, uint64_t factor, int depth)
{
    const Op *op = value->kind == VALUE_RESULT && depth > 0 ? value->op : NULL;
    if (value_is_constant(value)) {
        sum->constant += factor * (uint64_t)value->constant.i;
    } else if (op && (op->code == OP_ADD || op->code == OP_SUB)) {
        add_linear(sum, op->operands.at[0], factor, depth - 1);
        add_linear(sum, op->operands.at[1], op->code == OP_ADD ? factor : -factor, depth - 1);
    } else if (op && op->code == OP_MUL && value_is_constant(op->operands.at[1])) {
        add_linear(sum, op->operands.at[0], factor * (uint64_t)op->operands.at[1]->constant.i, depth - 1);
    } else {
        add_term(sum, value, factor);
    }
}

static Linear difference(Value *x, Value *y)
{
    enum { DEPTH = 4 };
    Linear sum = {0};
    add_linear(&sum, x, 1, DEPTH);
    add_linear(&sum, y, -(uint64_t)1, DEPTH);
    return sum;
}

/* ---- Rules ---- */

/* A value that `x` is known to be below, or NULL. */
static Value *limit_of(const Value *x)
{
    if (x->kind == VALUE_ARGUMENT)
        return x->block->parent && x->index == 0 ? x->block->parent->operands.at[0] : NULL;
    return value_op(x, OP_BOUND) ? x->op->operands.at[1] : NULL;
}

/* Whether `index + c < size` follows from `index < limit`, because limit + c and the size differ by a constant. */
static bool is_below_by_limit(const Simplifier *s, Value *x, Value *size)
{
    enum { NEAR = 1 << 30 }; /* with a size that is not negative, offsets this small cannot wrap unnoticed */
    Linear form = {0};
    add_linear(&form, x, 1, 2);
    Value *limit = form.count == 1 && form.terms[0].factor == 1 ? limit_of(form.terms[0].value) : NULL;
    if (!limit)
        return false;
    if (limit == size && form.constant == 0)
        return true;
    if (value_op(limit, OP_MIN))
        limit = limit->op->operands.at[0];
    const Op *clamp = value_op(limit, OP_MAX);
    if (clamp && value_is_number(clamp->operands.at[1], 0))
        limit = clamp->operands.at[0];
    if (range_of(s, size).low < 0 || form.constant + NEAR > 2 * (uint64_t)NEAR)
        return limit == size && form.constant == 0;
    Linear room = difference(size, limit);
    return room.count == 0 && room.constant - form.constant < NEAR && room.constant < NEAR;
}

/* Whether `y` is `x` plus a constant that is not negative, and the sum does not wrap. */
static bool is_at_most_by_offset(const Simplifier *s, Value *x, Value *y)
{
    Linear offset = difference(y, x);
    return offset.count == 0 && offset.constant <= INT64_MAX &&
           range_of(s, x).high <= INT64_MAX - (int64_t)offset.constant;
}

static bool is_below(const Simplifier *s, Value *x, Value *y)
{
    return range_of(s, x).high < range_of(s, y).low || is_below_by_limit(s, x, y);
}

static bool is_at_most(const Simplifier *s, Value *x, Value *y)
{
    return range_of(s, x).high <= range_of(s, y).low || is_below_by_limit(s, x, y) || is_at_most_by_offset(s, x, y);
}

static Value *decide(Module *module, bool is_true, bool is_false)
{
    return is_true || is_false ? const_bool(module, is_true) : NULL;
}

Value *simplify_integer(Simplifier *s, Builder *b, const Op *op)
{
    if (op->operands.count != 2 || !is_i64(op->operands.at[0]) || !is_i64(op->operands.at[1]))
        return NULL;
    Value *x = op->operands.at[0], *y = op->operands.at[1];
    switch (op->code) {
    case OP_BOUND:
    case OP_MOD: return range_of(s, x).low >= 0 && is_below(s, x, y) ? x : NULL;
    case OP_LT: return decide(b->module, is_below(s, x, y), is_at_most(s, y, x));
    case OP_LE: return decide(b->module, is_at_most(s, x, y), is_below(s, y, x));
    case OP_EQ: return decide(b->module, false, is_below(s, x, y) || is_below(s, y, x));
    case OP_NE: return decide(b->module, is_below(s, x, y) || is_below(s, y, x), false);
    case OP_MIN:
    case OP_MAX:
        if (is_at_most(s, x, y))
            return op->code == OP_MIN ? x : y;
        if (is_at_most(s, y, x))
            return op->code == OP_MIN ? y : x;
        return NULL;
    case OP_SUB: {
        Linear sum = difference(x, y);
        if (sum.count == 0)
            return const_i64(b->module, (int64_t)sum.constant);
        return sum.count == 1 && sum.terms[0].factor == 1 && !sum.constant ? sum.terms[0].value : NULL;
    }
    default: return NULL;
    }
}
