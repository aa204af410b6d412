/* Zeros and sums of tangents, for every type that has them. */
#include "passes/autodiff/autodiff.h"

const Type *tangent_type(Module *module, const Type *type)
{
    if (type->kind == TYPE_RECORD)
        return type_list(module, type);
    return type->kind == TYPE_LIST ? type_list(module, tangent_type(module, type->element)) : type;
}

Value *tangent_zero(Builder *b, Value *like)
{
    if (!type_is_array(like->type) || value_is_none(like))
        return const_none(b->module, tangent_type(b->module, like->type));
    Shape shape = build_shape(b, like);
    return build_fill(b, const_number(b->module, like->type->dtype, 0), &shape);
}

static Value *build_is_gap(Builder *b, Value *tangent)
{
    if (tangent->type->kind == TYPE_LIST)
        return build_binary(b, OP_EQ, build_list_len(b, tangent), const_i64(b->module, 0));
    return build_typed(b, OP_IS_NONE, type_scalar(b->module, DT_BOOL), VALUES(tangent));
}

/* An `if` with one result, for the caller to fill in. */
typedef struct {
    Op *op;
    Builder gap, present;
} GapTest;

static GapTest begin_gap_test(Builder *b, Value *tangent)
{
    Op *op = build_if(b, build_is_gap(b, tangent));
    return (GapTest){op, builder_inside(b, op->regions[0]), builder_inside(b, op->regions[1])};
}

static Value *end_gap_test(GapTest *test, Value *if_gap, Value *if_present)
{
    build_yield(&test->gap, VALUES(if_gap));
    build_yield(&test->present, VALUES(if_present));
    finish_results(test->gap.module, test->op);
    return test->op->results.at[0];
}

static Value *add_gaps(Builder *b, const Type *type, Value *x, Value *y)
{
    if (!type_is_array(type))
        return tangent_add(b, type, x, y);
    GapTest test = begin_gap_test(b, y);
    return end_gap_test(&test, x, tangent_add_to_gap(&test.present, type, x, y));
}

static Value *add_lists(Builder *b, const Type *type, Value *x, Value *y)
{
    Op *loop = build_loop(b, build_list_len(b, y));
    Value *sum = loop_carry(b->module, loop, x, tangent_type(b->module, type)), *i = loop->regions[0]->args.at[0];
    Builder body = builder_inside(b, loop->regions[0]);
    Value *item = build_list_get(&body, y, i);
    if (type->kind == TYPE_RECORD) {
        loop_set_next(loop, sum, build_list_append(&body, sum, item));
    } else {
        item = add_gaps(&body, type->element, build_list_get(&body, sum, i), item);
        loop_set_next(loop, sum, build_list_set(&body, sum, i, item));
    }
    return loop->results.at[sum->index];
}

Value *tangent_add(Builder *b, const Type *type, Value *x, Value *y)
{
    if (value_is_none(y))
        return x;
    return type->kind == TYPE_TENSOR && !value_is_none(x) ? build_binary(b, OP_ADD, x, y)
                                                          : tangent_add_to_gap(b, type, x, y);
}

Value *tangent_add_to_gap(Builder *b, const Type *type, Value *maybe_gap, Value *y)
{
    if (type_is_scalar(type))
        return build_binary(b, OP_ADD, maybe_gap, y);
    if (value_is_none(maybe_gap))
        return y;
    GapTest test = begin_gap_test(b, maybe_gap);
    Value *sum = type_is_array(type) ? build_binary(&test.present, OP_ADD, maybe_gap, y)
                                     : add_lists(&test.present, type, maybe_gap, y);
    return end_gap_test(&test, y, sum);
}

Value *tangent_or_zero(Builder *b, Value *maybe_gap, Value *like)
{
    if (!type_is_array(like->type))
        return maybe_gap;
    GapTest test = begin_gap_test(b, maybe_gap);
    return end_gap_test(&test, tangent_zero(&test.gap, like), maybe_gap);
}

Value *tangent_extract(Builder *b, Value *maybe_gap, const Op *extract)
{
    Value *like = extract->results.at[0];
    Index index = op_index(extract);
    GapTest test = begin_gap_test(b, maybe_gap);
    Value *zero = tangent_zero(&test.gap, like);
    return end_gap_test(&test, zero, build_extract(&test.present, maybe_gap, &index));
}

Value *tangent_without_gaps(Builder *b, Value *tangent, Value *like)
{
    if (like->type->kind != TYPE_LIST)
        return tangent;
    const Type *type = tangent_type(b->module, like->type);
    Op *loop = build_loop(b, build_list_len(b, like));
    Value *full = loop_carry(b->module, loop, const_none(b->module, type), type), *i = loop->regions[0]->args.at[0];
    Builder body = builder_inside(b, loop->regions[0]);
    Value *element = build_list_get(&body, like, i);
    Value *item = tangent_or_zero(&body, build_list_get(&body, tangent, i), element);
    loop_set_next(loop, full, build_list_set(&body, full, i, tangent_without_gaps(&body, item, element)));
    return loop->results.at[full->index];
}

/* A field that only an arm not taken would have saved is `none`. It has no sizes, so a zero made like it is no tangent.
 */
static Value *tangent_of_field(Builder *b, Value *field, Value *tangent)
{
    Value *gap = const_none(b->module, tangent_type(b->module, field->type));
    if (!tangent || !type_is_array(field->type))
        return tangent ? tangent : gap;
    GapTest test = begin_gap_test(b, field);
    return end_gap_test(&test, gap, tangent);
}

Value *tangent_pack(Builder *b, const Values *fields, Value *const *tangents)
{
    Module *module = b->module;
    Values parts = {0};
    for (int i = 0; i < fields->count; i++)
        if (type_is_differentiable(fields->at[i]->type))
            vec_push(&module->arena, &parts, tangent_of_field(b, fields->at[i], tangents[i]));
    Value *record = build_typed(b, OP_PACK, type_record(module), parts.at, parts.count);
    return build_list_append(b, const_none(module, tangent_type(module, record->type)), record);
}

void tangent_unpack(Builder *b, Value *tangent, const Values *fields, Value **tangents)
{
    Module *module = b->module;
    Op *loop = build_loop(b, build_list_len(b, tangent));
    Builder body = builder_inside(b, loop->regions[0]);
    Op *unpack = build_op(&body, OP_UNPACK, VALUES(build_list_get(&body, tangent, loop->regions[0]->args.at[0])));
    for (int i = 0; i < fields->count; i++) {
        const Type *field = fields->at[i]->type, *type = tangent_type(module, field);
        tangents[i] = NULL;
        if (!type_is_differentiable(field))
            continue;
        Value *sum = loop_carry(module, loop, const_none(module, type), type);
        loop_set_next(loop, sum, add_gaps(&body, field, sum, op_add_result(module, unpack, type)));
        tangents[i] = tangent_or_zero(b, loop->results.at[sum->index], fields->at[i]);
    }
}
