/* A sum of products has two spellings. A contraction runs in register tiles, which pays if it reads its operands many
 * times. A multiplication and a sum fuse with their neighbours, which pays if those are gathers and scatters. This runs
 * after autodiff, whose rules for the two differ where a `where` masks them. */
#include "passes/rewrite.h"

enum {
    LEAST_SIDE = 8,           /* of a matrix product */
    LEAST_PRODUCTS = 1 << 14, /* of either kind */
    TYPICAL_SIZE = 64,
    MOST_DISTANCE = 64, /* ops between a product and its sum */
};

/* ---- To a contraction ---- */

typedef struct {
    Value *value;
    const int64_t *axes; /* of the product, for each of its own */
    unsigned spans;      /* the same, as bits */
} Factor;

/* What a broadcast repeats. Its `spans` is 0 if that has an axis which the broadcast drops. */
static Factor repeated_by(Value *x)
{
    const Op *op = value_op(x, OP_BROADCAST);
    Factor factor = {op ? op->operands.at[0] : NULL, op ? op->ints.at : NULL, 0};
    for (int axis = 0; op && axis < op->ints.count; axis++) {
        if (op->ints.at[axis] < 0)
            return (Factor){0};
        factor.spans |= 1U << op->ints.at[axis];
    }
    return factor;
}

static double extent(const Type *type, unsigned axes)
{
    double count = 1;
    for (int axis = 0; axis < type->rank; axis++)
        if (axes >> axis & 1)
            count *= type->sizes[axis] == UNKNOWN_SIZE ? TYPICAL_SIZE : (double)type->sizes[axis];
    return count;
}

/* Whether nothing between two ops of one block may update a tensor, which reading it later would force to be copied. */
static bool follows_closely(const Op *first, const Op *last)
{
    for (int steps = 0; first && steps < MOST_DISTANCE; first = first->next, steps++)
        if (first == last || first->regions[0] || first->callee || op_has(first, UPDATES))
            return first == last;
    return false;
}

static Value *as_contraction(Builder *b, const Op *sum)
{
    const Op *product = sum->ints.at[0] == COMBINE_SUM ? value_op(sum->operands.at[0], OP_MUL) : NULL;
    const Type *type = sum->operands.at[0]->type;
    if (!product || (type->dtype != DT_F32 && type->dtype != DT_F64) || !follows_closely(product, sum))
        return NULL;
    Factor factors[] = {repeated_by(product->operands.at[0]), repeated_by(product->operands.at[1])};
    unsigned left = factors[0].spans, right = factors[1].spans, summed = reduce_axes(sum);
    if ((left | right) != (1U << type->rank) - 1 || summed & ~(left & right) || extent(type, ~0U) < LEAST_PRODUCTS ||
        extent(type, summed) < LEAST_SIDE || extent(type, ~left) < LEAST_SIDE || extent(type, ~right) < LEAST_SIDE)
        return NULL;

    Letters letters = {0};
    for (int side = 0; side < 2; side++)
        for (int axis = 0; axis < factors[side].value->type->rank; axis++)
            letters.parts[side][axis] = (char)('a' + factors[side].axes[axis]);
    for (int axis = 0, kept = 0; axis < type->rank; axis++)
        if (!(summed >> axis & 1))
            letters.parts[2][kept++] = (char)('a' + axis);
    return build_contract(b, letters_text(&b->module->arena, &letters), factors[0].value, factors[1].value);
}

/* ---- From a contraction ---- */

static bool has_every_letter(const Op *op, int part)
{
    Letters letters = contract_letters(op);
    for (int side = 0; side < 2; side++)
        for (const char *letter = letters.parts[side]; *letter; letter++)
            if (letters_axis(&letters, part, *letter) < 0)
                return false;
    return true;
}

/* The operand (0 or 1) or the result (2) that has every letter, and is gathered or scattered; or -1. */
static int indexed_part(const Map *scattered, const Op *op)
{
    for (int part = 0; part < 3 && contract_products(op) >= LEAST_PRODUCTS; part++) {
        const Value *x = part < 2 ? op->operands.at[part] : op->results.at[0];
        bool is_indexed =
            part < 2 ? value_op(x, OP_EXTRACT) && op_has_index_tensor(x->op) : map_get(scattered, x) != NULL;
        if (is_indexed && has_every_letter(op, part))
            return part;
    }
    return -1;
}

static Value *as_multiplication(Builder *b, const Op *op, int whole)
{
    Letters letters = contract_letters(op);
    Shape shape = build_shape(b, whole < 2 ? op->operands.at[whole] : op->results.at[0]);
    Value *factors[2];
    int64_t axes[MAX_RANK] = {0};
    for (int side = 0; side < 2; side++) {
        for (int axis = 0; letters.parts[side][axis]; axis++)
            axes[axis] = letters_axis(&letters, whole, letters.parts[side][axis]);
        factors[side] = build_broadcast(b, op->operands.at[side], axes, &shape);
    }
    unsigned summed = 0;
    for (int axis = 0, kept = 0; axis < shape.rank; axis++) {
        int place = letters_axis(&letters, 2, letters.parts[whole][axis]);
        if (place < 0)
            summed |= 1U << axis;
        else
            axes[place] = kept++;
    }
    Value *sum = build_reduce(b, build_binary(b, OP_MUL, factors[0], factors[1]), COMBINE_SUM, summed);
    return sum->type->rank ? build_transpose(b, sum, axes) : sum;
}

/* ---- The pass ---- */

static void choose_in(PassContext *context, Block *block, Map *replaced)
{
    Map scattered = {.arena = context->scratch};
    FOR_EACH_OP_REVERSE (op, block) {
        for (int r = 0; r < 2 && op->regions[r]; r++)
            choose_in(context, op->regions[r], replaced);
        if (op_has(op, UPDATES) && op_has_index_tensor(op))
            map_put(&scattered, op->operands.at[1], op);
        Builder b = builder_before(context->module, op);
        Value *value = op->code == OP_REDUCE ? as_contraction(&b, op) : NULL;
        bool may_fuse = op->code == OP_CONTRACT && context->device == DEVICE_CPU;
        DType dtype = may_fuse ? op->results.at[0]->type->dtype : DT_BOOL;
        int whole = dtype == DT_F32 || dtype == DT_F64 ? indexed_part(&scattered, op) : -1;
        if (whole >= 0)
            value = as_multiplication(&b, op, whole);
        if (value)
            replace_op(replaced, op, &value);
    }
}

void pass_choose_products(PassContext *context)
{
    rewrite_functions(context, choose_in);
}
