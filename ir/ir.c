/* Values, ops and blocks: making them, linking them, and simple questions about them. */
#include "ir/ir.h"

#include <string.h>

/* ---- Values ---- */

static Value *new_value(Module *module, ValueKind kind, const Type *type, int index)
{
    Value *value = arena_new(&module->arena, Value);
    value->kind = kind;
    value->type = type;
    value->index = index;
    value->device = HOST;
    return value;
}

static Value *intern_constant(Module *module, const Type *type, Scalar scalar)
{
    int64_t key[] = {(intptr_t)type, scalar.i};
    Value *value = map_get_bytes(&module->constants, key, sizeof key);
    if (!value) {
        value = new_value(module, VALUE_CONSTANT, type, 0);
        value->constant = scalar;
        map_put_bytes(&module->constants, key, sizeof key, value);
    }
    return value;
}

Value *const_scalar(Module *module, DType dtype, Scalar value)
{
    return intern_constant(module, type_scalar(module, dtype), scalar_convert(value, dtype, dtype));
}

Value *const_number(Module *module, DType dtype, double value)
{
    return const_scalar(module, dtype, scalar_convert((Scalar){.f = value}, DT_F64, dtype));
}

Value *const_i64(Module *module, int64_t value)
{
    return const_scalar(module, DT_I64, (Scalar){.i = value});
}

Value *const_bool(Module *module, bool value)
{
    return const_scalar(module, DT_BOOL, (Scalar){.i = value});
}

Value *const_none(Module *module, const Type *type)
{
    return intern_constant(module, type, (Scalar){0});
}

bool value_is_constant(const Value *value)
{
    return value->kind == VALUE_CONSTANT;
}

bool value_is_number(const Value *value, double number)
{
    if (!value_is_constant(value) || !type_is_scalar(value->type))
        return false;
    return (dtype_is_float(value->type->dtype) ? value->constant.f : (double)value->constant.i) == number;
}

bool value_is_none(const Value *value)
{
    return value_is_constant(value) && !type_is_scalar(value->type);
}

Op *value_op(const Value *value, Opcode code)
{
    return value->kind == VALUE_RESULT && value->op->code == code ? value->op : NULL;
}

Block *value_block(const Value *value)
{
    switch (value->kind) {
    case VALUE_ARGUMENT: return value->block;
    case VALUE_RESULT: return value->op->block;
    default: return NULL;
    }
}

/* ---- Ops ---- */

Op *op_new(Module *module, Opcode code, Loc loc)
{
    Op *op = arena_new(&module->arena, Op);
    op->code = code;
    op->loc = loc;
    return op;
}

void op_add_operand(Module *module, Op *op, Value *operand)
{
    vec_push(&module->arena, &op->operands, operand);
}

void op_add_int(Module *module, Op *op, int64_t value)
{
    vec_push(&module->arena, &op->ints, value);
}

Value *op_add_result(Module *module, Op *op, const Type *type)
{
    Value *result = new_value(module, VALUE_RESULT, type, op->results.count);
    result->op = op;
    if (op_has(op, UPDATES | IS_OWNERSHIP) && op->operands.count > 0)
        result->device = op->operands.at[0]->device;
    vec_push(&module->arena, &op->results, result);
    return result;
}

Block *op_add_region(Module *module, Op *op, Func *func)
{
    Block *block = arena_new(&module->arena, Block);
    block->parent = op;
    block->func = func;
    op->regions[op->regions[0] ? 1 : 0] = block;
    return block;
}

void op_insert(Op *op, Block *block, Op *before)
{
    op->block = block;
    op->next = before;
    op->prev = before ? before->prev : block->last;
    *(op->prev ? &op->prev->next : &block->first) = op;
    *(op->next ? &op->next->prev : &block->last) = op;
}

void op_remove(Op *op)
{
    *(op->prev ? &op->prev->next : &op->block->first) = op->next;
    *(op->next ? &op->next->prev : &op->block->last) = op->prev;
    op->prev = op->next = NULL;
}

static void set_func(const Op *op, Func *func)
{
    for (int r = 0; r < 2 && op->regions[r]; r++) {
        op->regions[r]->func = func;
        FOR_EACH_OP (inner, op->regions[r])
            set_func(inner, func);
    }
}

void op_move(Op *op, Block *block, Op *before)
{
    if (op->block->func != block->func)
        set_func(op, block->func);
    op_remove(op);
    op_insert(op, block, before);
}

Value *op_hand_over_result(Module *module, Op *op, int index, const Type *type, Op *user)
{
    Value *old = op->results.at[index], *result = arena_new(&module->arena, Value);
    *result = *old;
    result->type = type;
    op->results.at[index] = result;
    vec_push(&module->arena, &user->results, old);
    old->op = user;
    old->index = 0;
    return result;
}

Op *op_next_nested(const Op *op, const Block *root)
{
    for (int r = 0; r < 2; r++)
        if (op->regions[r] && op->regions[r]->first)
            return op->regions[r]->first;
    while (!op->next && op->block != root) {
        const Block *other = op->block->parent->regions[1];
        if (other && other != op->block && other->first)
            return other->first;
        op = op->block->parent;
    }
    return op->next;
}

bool op_has(const Op *op, uint32_t traits)
{
    return op_info[op->code].traits & traits;
}

bool op_is_elementwise(const Op *op)
{
    return op_has(op, ON_ALL);
}

static bool block_encloses(const Block *outer, const Block *block)
{
    while (block && block != outer)
        block = block->parent ? block->parent->block : NULL;
    return block;
}

bool op_is_inside(const Op *op, const Block *block)
{
    return block_encloses(block, op->block);
}

bool op_repeats(const Op *op)
{
    return op && (op->code == OP_LOOP || op->code == OP_MAP);
}

bool op_is_repeated(const Op *op)
{
    const Op *parent = op->block->parent;
    return parent && (op_repeats(parent) || op_is_repeated(parent));
}

Index op_index(const Op *op)
{
    Index index = {.count = op->ints.count};
    Value **next = op->operands.at + (op->code == OP_EXTRACT ? 1 : 2);
    for (int axis = 0; axis < index.count; axis++) {
        index.at[axis].step = op->ints.at[axis];
        index.at[axis].start = *next++;
        if (index.at[axis].step)
            index.at[axis].count = *next++;
    }
    return index;
}

Value *index_first_tensor(const Index *index)
{
    for (int axis = 0; axis < index->count; axis++)
        if (index->at[axis].start->type->rank > 0)
            return index->at[axis].start;
    return NULL;
}

bool op_has_index_tensor(const Op *op)
{
    Index index = op_has(op, HAS_SUBSCRIPTS) ? op_index(op) : (Index){0};
    return index_first_tensor(&index) != NULL;
}

unsigned reduce_axes(const Op *reduce)
{
    unsigned axes = 0;
    for (int i = 1; i < reduce->ints.count; i++)
        axes |= 1U << reduce->ints.at[i];
    return axes;
}

Letters contract_letters(const Op *contract)
{
    return letters_parse(contract->text);
}

double contract_products(const Op *contract)
{
    Letters letters = contract_letters(contract);
    double products = 1;
    for (int side = 0; side < 2; side++) {
        const Type *type = contract->operands.at[side]->type;
        for (int axis = 0; axis < type->rank; axis++) {
            if (type->sizes[axis] == UNKNOWN_SIZE)
                return UNKNOWN_SIZE;
            if (side == 0 || letters_axis(&letters, 0, letters.parts[1][axis]) < 0)
                products *= (double)type->sizes[axis];
        }
    }
    return products;
}

Value **map_sizes(const Op *map, int index)
{
    Value **sizes = map->operands.at + 1;
    for (int k = 0; k < index; k++)
        sizes += map->results.at[k]->type->rank - (map->ints.at[k] == COMBINE_STACK);
    return sizes;
}

bool op_folds(const Op *op, int index)
{
    return op->code == OP_MAP && op->ints.at[index] != COMBINE_STACK;
}

bool loop_is_counted(const Op *loop)
{
    return value_is_number(loop->regions[0]->last->operands.at[0], 1);
}

/* ---- Blocks ---- */

Value *block_add_arg(Module *module, Block *block, const Type *type)
{
    Value *arg = new_value(module, VALUE_ARGUMENT, type, block->args.count);
    arg->block = block;
    vec_push(&module->arena, &block->args, arg);
    return arg;
}

bool block_defines(const Block *block, const Value *value)
{
    return block_encloses(block, value_block(value));
}

Values op_captures(Arena *arena, const Op *op)
{
    Values captures = {0};
    Map seen = {.arena = arena}; /* the captures so far, and the blocks inside the op */
    for (int r = 0; r < 2 && op->regions[r]; r++) {
        FOR_EACH_NESTED_OP (user, op->regions[r]) {
            if (!user->prev)
                map_put(&seen, user->block, user);
            FOR_EACH (value, user->operands) {
                if (value_is_constant(value) || map_get(&seen, value) || map_get(&seen, value_block(value)))
                    continue;
                map_put(&seen, value, value);
                vec_push(arena, &captures, value);
            }
        }
    }
    return captures;
}
