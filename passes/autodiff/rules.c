/* The reverse rules of the ops without regions. `d` is the result's adjoint. */
#include "passes/autodiff/reverse.h"

#include "ir/ownership.h"

#include <assert.h>

enum { ALL_AXES = (1 << MAX_RANK) - 1 };

/* A scalar operand was broadcast to meet the others. */
static void add_unbroadcast(Reverser *r, Builder *b, Value *x, Value *contribution)
{
    if (contribution && x->type->rank == 0)
        contribution = build_reduce(b, contribution, COMBINE_SUM, ALL_AXES);
    adjoint_add(r, b, x, contribution);
}

static void reverse_elementwise(Reverser *r, Builder *b, const Op *op, Value *d)
{
    for (int i = 0; i < op->operands.count; i++) {
        Value *x = op->operands.at[i];
        Value *contribution = is_active(r, x) ? build_partial(b, op, i, d, r->is_masked) : NULL;
        if (contribution)
            add_unbroadcast(r, b, x, build_convert(b, contribution, x->type->dtype));
    }
}

/* Sums over the axes that were added, and puts the others back where they came from. */
static Value *unbroadcast(Builder *b, const Op *op, Value *d)
{
    int64_t from[MAX_RANK] = {0}, axes[MAX_RANK] = {0};
    unsigned added = ALL_AXES;
    for (int axis = 0; axis < op->ints.count; axis++) {
        if (op->ints.at[axis] >= 0) {
            added &= ~(1U << op->ints.at[axis]);
            from[op->ints.at[axis]] = axis;
        }
    }
    for (int axis = 0, kept = 0; axis < d->type->rank; axis++)
        if (!(added >> axis & 1))
            axes[kept++] = from[axis];
    Shape shape = build_shape(b, op->operands.at[0]);
    return build_broadcast(b, build_reduce(b, d, COMBINE_SUM, added), axes, &shape);
}

/* Each offset within the windows is a strided slice of the operand. */
static void reverse_window(Reverser *r, Builder *b, const Op *op, Value *d)
{
    Value *x = op->operands.at[0], *so_far = adjoint_get(r, b, x);
    int axis = (int)op->ints.at[0];
    assert(axis >= 0 && axis < MAX_RANK - 1);
    Index from = index_on_axis(b, d, axis + 1, (Subscript){0}), to = index_on_axis(b, d, axis, (Subscript){0});
    Op *loop = build_loop(b, op->operands.at[2]);
    Value *sum = loop_carry(r->module, loop, so_far, x->type), *offset = loop->regions[0]->args.at[0];
    from.at[axis + 1].start = offset;
    to.at[axis] = (Subscript){offset, op->operands.at[1], op->ints.at[1]};
    Builder body = builder_inside(b, loop->regions[0]);
    loop_set_next(loop, sum, build_update(&body, OP_ACCUMULATE, sum, build_extract(&body, d, &from), &to));
    adjoint_put(r, b, x, loop->results.at[sum->index]);
}

static void reverse_concat(Reverser *r, Builder *b, const Op *op, Value *d)
{
    int axis = (int)op->ints.at[0];
    Value *offset = const_i64(r->module, 0);
    FOR_EACH (part, op->operands) {
        Index index = index_on_axis(b, d, axis, (Subscript){offset, build_dim(b, part, axis), 1});
        if (is_active(r, part))
            adjoint_add(r, b, part, build_extract(b, d, &index));
        offset = build_binary(b, OP_ADD, offset, index.at[axis].count);
    }
}

static void reverse_literal(Reverser *r, Builder *b, const Op *op, Value *d)
{
    const Type *type = op->results.at[0]->type;
    for (int i = 0; i < op->operands.count; i++) {
        Index index = {.count = type->rank};
        int64_t rest = i;
        for (int axis = type->rank - 1; axis >= 0; rest /= type->sizes[axis--])
            index.at[axis].start = const_i64(r->module, rest % type->sizes[axis]);
        if (is_active(r, op->operands.at[i]))
            adjoint_add(r, b, op->operands.at[i], build_extract(b, d, &index));
    }
}

/* Which entries of an op's index tensors name the same element. */
typedef struct {
    int first_axis;   /* where their axes start in what the op selects */
    Value *count;     /* of the entries */
    Value *positions; /* each entry's own, in row-major order */
    Value *last;      /* for each entry, the position of the last one that equals it */
} Repeats;

/* Scattering the positions into blank memory shows that, at a cost in proportion to the entries alone. */
static Repeats find_repeats(Builder *b, const Op *op)
{
    Repeats repeats = {0};
    Index index = op_index(op), tensors = {0};
    Shape named = {0}, entries = build_shape(b, index_first_tensor(&index));
    for (int axis = 0; axis < index.count; axis++) {
        repeats.first_axis += !tensors.count && index.at[axis].count;
        if (index.at[axis].start->type->rank > 0) {
            tensors.at[tensors.count++] = index.at[axis];
            named.sizes[named.rank++] = build_dim(b, op->operands.at[0], axis);
        }
    }
    repeats.count = build_element_count(b, &entries);
    repeats.positions = build_reshape(b, build_iota(b, repeats.count), &entries);
    Value *written = build_update(b, OP_INSERT, build_empty(b, DT_I64, &named), repeats.positions, &tensors);
    repeats.last = build_extract(b, written, &tensors);
    return repeats;
}

/* A running sum in 16 bits would stall, so the terms for one element are added in f32, and given to the last of them.
 */
static Value *merge_repeats(Builder *b, const Op *gather, Value *d)
{
    Repeats repeats = find_repeats(b, gather);
    Shape shape = build_shape(b, d), flat = {0};
    for (int axis = 0; axis < shape.rank; axis += axis == repeats.first_axis ? repeats.last->type->rank : 1)
        flat.sizes[flat.rank++] = axis == repeats.first_axis ? repeats.count : shape.sizes[axis];
    Index index = index_on_axis(b, d, repeats.first_axis, (Subscript){.start = repeats.last});
    Value *zeros = build_fill(b, const_number(b->module, DT_F32, 0), &flat);
    Value *sums = build_update(b, OP_ACCUMULATE, zeros, build_convert(b, d, DT_F32), &index);
    return build_convert(b, build_reshape(b, sums, &shape), d->type->dtype);
}

/* A reshape costs nothing, so a read through one must not make a whole adjoint for it: it borrows its operand's. */
static void reverse_extract(Reverser *r, Builder *b, const Op *op, Value *d)
{
    Value *x = op->operands.at[0], *holder = x;
    while (holder->kind == VALUE_RESULT && holder->op->block == op->block && op_is_view(holder->op) &&
           holder->op->code != OP_EXTRACT && value_is_contiguous(holder))
        holder = holder->op->operands.at[0];
    Shape seen = build_shape(b, x), held = build_shape(b, holder);
    Index index = op_index(op);
    if (dtype_is_half(d->type->dtype) && index_first_tensor(&index))
        d = merge_repeats(b, op, d);
    Value *so_far = adjoint_get(r, b, holder);
    Value *sum = build_update(b, OP_ACCUMULATE, holder == x ? so_far : build_reshape(b, so_far, &seen), d, &index);
    adjoint_put(r, b, holder, holder == x ? sum : build_reshape(b, sum, &held));
}

/* Where index tensors repeat an element, only the last value counts. */
static Value *keep_last_written(Builder *b, const Op *insert, Value *selected)
{
    Repeats repeats = find_repeats(b, insert);
    int64_t axes[MAX_RANK];
    for (int axis = 0; axis < MAX_RANK; axis++)
        axes[axis] = repeats.first_axis + axis;
    Shape shape = build_shape(b, selected);
    Value *is_last = build_broadcast(b, build_binary(b, OP_EQ, repeats.last, repeats.positions), axes, &shape);
    return build_select(b, is_last, selected, const_number(b->module, selected->type->dtype, 0));
}

/* Whether a vector of indices counts up or down. */
static bool is_progression(const Value *indices)
{
    if (indices->kind != VALUE_RESULT || indices->type->rank != 1)
        return false;
    const Op *op = indices->op;
    if (op->code != OP_ADD && op->code != OP_SUB && op->code != OP_BOUND)
        return op->code == OP_IOTA;
    int side = op->operands.at[0]->type->rank == 0;
    return op->operands.at[1 - side]->type->rank == 0 && is_progression(op->operands.at[side]);
}

static bool may_repeat(const Index *index)
{
    for (int axis = 0; axis < index->count; axis++)
        if (is_progression(index->at[axis].start))
            return false;
    return index_first_tensor(index) != NULL;
}

static void reverse_update(Reverser *r, Builder *b, const Op *op, Value *d)
{
    Value *x = op->operands.at[0], *value = op->operands.at[1];
    Index index = op_index(op);
    Value *selected = is_active(r, value) ? build_extract(b, d, &index) : NULL;
    if (selected && op->code == OP_INSERT && may_repeat(&index))
        selected = keep_last_written(b, op, selected);
    if (op->code == OP_INSERT && is_active(r, x))
        d = build_update(b, OP_INSERT, d, const_number(r->module, x->type->dtype, 0), &index);
    adjoint_add(r, b, x, d);
    add_unbroadcast(r, b, value, selected);
}

static void reverse_contract(Reverser *r, Builder *b, const Op *op, Value *d)
{
    Letters letters = contract_letters(op);
    const char *left = letters.parts[0], *right = letters.parts[1], *out = letters.parts[2];
    Value *x = op->operands.at[0], *y = op->operands.at[1];
    if (is_active(r, y))
        adjoint_add(r, b, y, build_contract(b, arena_printf(r->arena, "%s,%s->%s", left, out, right), x, d));
    if (is_active(r, x))
        adjoint_add(r, b, x, build_contract(b, arena_printf(r->arena, "%s,%s->%s", out, right, left), d, y));
}

static void reverse_list_set(Reverser *r, Builder *b, const Op *op, Value *d)
{
    Value *list = op->operands.at[0], *index = op->operands.at[1], *element = op->operands.at[2];
    Value *taken = is_active(r, element) ? tangent_or_zero(b, build_list_get(b, d, index), element) : NULL;
    if (is_active(r, list))
        adjoint_add(r, b, list, build_list_set(b, d, index, const_none(r->module, d->type->element)));
    adjoint_add(r, b, element, taken);
}

/* Only a scalar gets here: other elements have their adjoints in place. */
static void reverse_list_get(Reverser *r, Builder *b, const Op *op, Value *d)
{
    Value *list = op->operands.at[0], *index = op->operands.at[1], *so_far = adjoint_get(r, b, list);
    Value *sum = build_binary(b, OP_ADD, build_list_get(b, so_far, index), d);
    adjoint_put(r, b, list, build_list_set(b, so_far, index, sum));
}

static void reverse_pack(Reverser *r, Builder *b, const Op *op, Value *d)
{
    Value **parts = arena_array(r->arena, Value *, op->operands.count);
    tangent_unpack(b, d, &op->operands, parts);
    for (int i = 0; i < op->operands.count; i++)
        adjoint_add(r, b, op->operands.at[i], parts[i]);
}

static void reverse_unpack(Reverser *r, Builder *b, const Op *op)
{
    Value **parts = arena_array(r->arena, Value *, op->results.count);
    for (int i = 0; i < op->results.count; i++)
        parts[i] = map_get(&r->adjoints, op->results.at[i]);
    adjoint_add(r, b, op->operands.at[0], tangent_pack(b, &op->results, parts));
}

void reverse_op(Reverser *r, Builder *b, const Op *op)
{
    Value *d = map_get(&r->adjoints, op->results.at[0]), *x = op->operands.at[0];
    switch (op->code) {
    case OP_TENSOR: reverse_literal(r, b, op, d); break;
    case OP_BROADCAST:
    case OP_TRANSPOSE: adjoint_add(r, b, x, unbroadcast(b, op, d)); break;
    case OP_RESHAPE: {
        Shape shape = build_shape(b, x);
        adjoint_add(r, b, x, build_reshape(b, d, &shape));
        break;
    }
    case OP_WINDOW: reverse_window(r, b, op, d); break;
    case OP_CONCAT: reverse_concat(r, b, op, d); break;
    case OP_EXTRACT: reverse_extract(r, b, op, d); break;
    case OP_INSERT:
    case OP_ACCUMULATE: reverse_update(r, b, op, d); break;
    case OP_REDUCE:
        adjoint_add(r, b, x, op->ints.at[0] == COMBINE_SUM ? build_unreduce(b, op, d) : build_share(b, op, d, true));
        break;
    case OP_CONTRACT: reverse_contract(r, b, op, d); break;
    case OP_LIST_GET: reverse_list_get(r, b, op, d); break;
    case OP_LIST_SET: reverse_list_set(r, b, op, d); break;
    case OP_GUARD:
    case OP_LIST_TRUNCATE: adjoint_add(r, b, x, d); break;
    case OP_PACK: reverse_pack(r, b, op, d); break;
    case OP_UNPACK: reverse_unpack(r, b, op); break;
    case OP_ALL_REDUCE: adjoint_add(r, b, x, build_typed(b, op->code, d->type, VALUES(d, op->operands.at[1]))); break;
    default: reverse_elementwise(r, b, op, d);
    }
}
