/* The types that ops give their results. The builder, the simplifier and the verifier share these rules. */
#include "ir/ir.h"

#include <string.h>

/* A tensor type under construction. */
typedef struct {
    int rank;
    int64_t at[2 * MAX_RANK];
} Sizes;

static void add_size(Sizes *sizes, int64_t size)
{
    sizes->at[sizes->rank++] = size;
}

static void add_sizes_from(Sizes *sizes, const Type *type, int first)
{
    for (int axis = first; axis < type->rank; axis++)
        add_size(sizes, type->sizes[axis]);
}

static int64_t known_size(const Value *size)
{
    return value_is_constant(size) ? size->constant.i : UNKNOWN_SIZE;
}

static const Type *finish(Module *module, DType dtype, const Sizes *sizes)
{
    return type_tensor(module, dtype, sizes->rank, sizes->at);
}

static const Type *infer_elementwise(Module *module, const Op *op)
{
    DType dtype = vec_last(&op->operands)->type->dtype;
    if (op_has(op, COMPARES))
        dtype = DT_BOOL;
    if (op->code == OP_CONVERT)
        dtype = op->results.at[0]->type->dtype;

    const Type *type = type_with_dtype(module, op->operands.at[0]->type, dtype);
    for (int i = 1; i < op->operands.count; i++) {
        if (op->operands.at[i]->type->rank == 0)
            continue;
        const Type *other = type_with_dtype(module, op->operands.at[i]->type, dtype);
        type = type->rank ? type_meet(module, type, other) : other;
    }
    return type;
}

static const Type *infer_from_sizes(Module *module, const Op *op)
{
    bool has_source = op_has(op, IS_VIEW);
    Sizes sizes = {0};
    for (int i = has_source; i < op->operands.count; i++)
        add_size(&sizes, known_size(op->operands.at[i]));
    const Value *like = op->code == OP_EMPTY ? op->results.at[0] : op->operands.at[0];
    return finish(module, like->type->dtype, &sizes);
}

static const Type *infer_window(Module *module, const Op *op)
{
    const Type *source = op->operands.at[0]->type;
    int split = (int)op->ints.at[0];
    Sizes sizes = {0};
    for (int axis = 0; axis < split; axis++)
        add_size(&sizes, source->sizes[axis]);
    add_size(&sizes, known_size(op->operands.at[1]));
    add_size(&sizes, known_size(op->operands.at[2]));
    add_sizes_from(&sizes, source, split + 1);
    return finish(module, source->dtype, &sizes);
}

static const Type *infer_concat(Module *module, const Op *op)
{
    const Type *first = op->operands.at[0]->type;
    Sizes sizes = {0};
    add_sizes_from(&sizes, first, 0);
    for (int i = 1; i < op->operands.count; i++) {
        for (int axis = 0; axis < first->rank; axis++) {
            int64_t *size = &sizes.at[axis], part = op->operands.at[i]->type->sizes[axis];
            if (axis != op->ints.at[0])
                *size = *size == UNKNOWN_SIZE ? part : *size;
            else if (*size == UNKNOWN_SIZE || part == UNKNOWN_SIZE || __builtin_add_overflow(*size, part, size))
                *size = UNKNOWN_SIZE;
        }
    }
    return finish(module, first->dtype, &sizes);
}

const Type *op_selected_type(Module *module, const Op *op)
{
    const Type *source = op->operands.at[0]->type;
    Index index = op_index(op);
    Sizes sizes = {0};
    bool gathered = false;
    for (int axis = 0; axis < index.count; axis++) {
        const Subscript *subscript = &index.at[axis];
        if (subscript->count) {
            add_size(&sizes, known_size(subscript->count));
        } else if (subscript->start->type->rank > 0 && !gathered) {
            add_sizes_from(&sizes, subscript->start->type, 0);
            gathered = true;
        }
    }
    add_sizes_from(&sizes, source, index.count);
    return finish(module, source->dtype, &sizes);
}

static const Type *infer_reduce(Module *module, const Op *op)
{
    const Type *source = op->operands.at[0]->type;
    Sizes sizes = {0};
    for (int axis = 0, next = 1; axis < source->rank; axis++) {
        if (next < op->ints.count && op->ints.at[next] == axis)
            next++;
        else
            add_size(&sizes, source->sizes[axis]);
    }
    return finish(module, source->dtype, &sizes);
}

static const Type *infer_contract(Module *module, const Op *op)
{
    Letters letters = contract_letters(op);
    Sizes sizes = {0};
    for (const char *letter = letters.parts[2]; *letter; letter++) {
        int64_t size = UNKNOWN_SIZE;
        for (int i = 0; i < 2 && size == UNKNOWN_SIZE; i++) {
            const char *found = strchr(letters.parts[i], *letter);
            if (found)
                size = op->operands.at[i]->type->sizes[found - letters.parts[i]];
        }
        add_size(&sizes, size);
    }
    return finish(module, op->operands.at[0]->type->dtype, &sizes);
}

static const Type *infer_map(Module *module, const Op *op, int index)
{
    const Type *yielded = op->regions[0]->last->operands.at[index]->type;
    Value **inner = map_sizes(op, index);
    Sizes sizes = {0};
    if (op->ints.at[index] == COMBINE_STACK)
        add_size(&sizes, known_size(op->operands.at[0]));
    for (int axis = 0; axis < yielded->rank; axis++)
        add_size(&sizes, known_size(inner[axis]));
    return finish(module, yielded->dtype, &sizes);
}

static const Type *infer_yielded(Module *module, const Op *op, int index)
{
    const Value *first = op->regions[0]->last->operands.at[index];
    const Value *second = op->regions[1] ? op->regions[1]->last->operands.at[index] : first;
    if (value_is_none(first) != value_is_none(second))
        return value_is_none(first) ? second->type : first->type;
    return type_join(module, first->type, second->type);
}

static const Type *infer_list_set(Module *module, const Op *op)
{
    const Value *list = op->operands.at[0], *element = op->operands.at[2];
    if (value_is_none(element))
        return list->type;
    const Type *added = type_list(module, element->type);
    return value_is_none(list) ? added : type_join(module, list->type, added);
}

const Type *op_infer_type(Module *module, const Op *op, int index)
{
    if (op_is_elementwise(op))
        return infer_elementwise(module, op);
    if (op_has(op, HAS_SIZES))
        return infer_from_sizes(module, op);

    switch (op->code) {
    case OP_WINDOW: return infer_window(module, op);
    case OP_CONCAT: return infer_concat(module, op);
    case OP_EXTRACT: return op_selected_type(module, op);
    case OP_REDUCE: return infer_reduce(module, op);
    case OP_CONTRACT: return infer_contract(module, op);
    case OP_MAP: return infer_map(module, op, index);
    case OP_IF:
    case OP_ON: return infer_yielded(module, op, index);
    case OP_LIST_SET: return infer_list_set(module, op);
    case OP_LOOP: return op->regions[0]->args.at[index]->type;
    case OP_CALL: return op->callee->results.at[index];
    case OP_DIM:
    case OP_LIST_LEN: return type_scalar(module, DT_I64);
    case OP_IS_NONE: return type_scalar(module, DT_BOOL);
    case OP_STRING: return type_string(module);
    case OP_PACK: return type_record(module);
    case OP_GUARD:
    case OP_INSERT:
    case OP_ACCUMULATE:
    case OP_STOP_GRADIENT:
    case OP_LIST_TRUNCATE:
    case OP_ALL_REDUCE:
    case OP_RETAIN:
    case OP_UNIQUE: return op->operands.at[0]->type;
    case OP_ARGSORT: return type_with_dtype(module, op->operands.at[0]->type, DT_I64);
    case OP_LIST_GET:
    case OP_VAR_READ:
    case OP_VAR_PEEK: return op->operands.at[0]->type->element;
    default: return NULL;
    }
}
