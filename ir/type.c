/* Interned types, and how much two of them know. */
#include "ir/ir.h"

#include <assert.h>

static const Type *intern(Module *module, Type type)
{
    int64_t key[2 + MAX_RANK] = {(int64_t)type.kind * DT_COUNT + type.dtype, (intptr_t)type.element};
    for (int axis = 0; axis < type.rank; axis++)
        key[2 + axis] = type.sizes[axis];
    size_t bytes = (size_t)(2 + type.rank) * sizeof *key;

    Type *interned = map_get_bytes(&module->types, key, bytes);
    if (!interned) {
        interned = arena_new(&module->arena, Type);
        *interned = type;
        map_put_bytes(&module->types, key, bytes, interned);
    }
    return interned;
}

const Type *type_scalar(Module *module, DType dtype)
{
    return intern(module, (Type){.kind = TYPE_TENSOR, .dtype = dtype});
}

const Type *type_tensor(Module *module, DType dtype, int rank, const int64_t *sizes)
{
    assert(rank <= MAX_RANK);
    Type type = {.kind = TYPE_TENSOR, .dtype = dtype, .rank = rank};
    for (int axis = 0; axis < rank; axis++)
        type.sizes[axis] = sizes[axis] < 0 ? UNKNOWN_SIZE : sizes[axis];
    return intern(module, type);
}

const Type *type_with_dtype(Module *module, const Type *tensor, DType dtype)
{
    return tensor->dtype == dtype ? tensor : type_tensor(module, dtype, tensor->rank, tensor->sizes);
}

const Type *type_string(Module *module)
{
    return intern(module, (Type){.kind = TYPE_STRING});
}

const Type *type_record(Module *module)
{
    return intern(module, (Type){.kind = TYPE_RECORD});
}

const Type *type_list(Module *module, const Type *element)
{
    return intern(module, (Type){.kind = TYPE_LIST, .element = element});
}

const Type *type_variable(Module *module, const Type *element)
{
    return intern(module, (Type){.kind = TYPE_VARIABLE, .element = element});
}

bool type_is_scalar(const Type *type)
{
    return type->kind == TYPE_TENSOR && type->rank == 0;
}

bool type_is_array(const Type *type)
{
    return type->kind == TYPE_TENSOR && type->rank > 0;
}

bool type_is_differentiable(const Type *type)
{
    while (type->kind == TYPE_LIST)
        type = type->element;
    return type->kind == TYPE_RECORD || (type->kind == TYPE_TENSOR && dtype_is_float(type->dtype));
}

int64_t type_element_count(const Type *type)
{
    int64_t count = 1;
    for (int axis = 0; axis < type->rank; axis++) {
        if (type->sizes[axis] == UNKNOWN_SIZE)
            return UNKNOWN_SIZE;
        if (__builtin_mul_overflow(count, type->sizes[axis], &count))
            count = INT64_MAX;
    }
    return count;
}

bool types_compatible(const Type *a, const Type *b)
{
    if (a->kind != b->kind || a->dtype != b->dtype || a->rank != b->rank)
        return false;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->sizes[axis] != b->sizes[axis] && a->sizes[axis] != UNKNOWN_SIZE && b->sizes[axis] != UNKNOWN_SIZE)
            return false;
    return !a->element || types_compatible(a->element, b->element);
}

const Type *type_meet(Module *module, const Type *a, const Type *b)
{
    if (a == b)
        return a;
    Type type = *a;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->sizes[axis] == UNKNOWN_SIZE)
            type.sizes[axis] = b->sizes[axis];
    if (a->element)
        type.element = type_meet(module, a->element, b->element);
    return intern(module, type);
}

const Type *type_join(Module *module, const Type *a, const Type *b)
{
    if (a == b)
        return a;
    Type type = *a;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->sizes[axis] != b->sizes[axis])
            type.sizes[axis] = UNKNOWN_SIZE;
    if (a->element)
        type.element = type_join(module, a->element, b->element);
    return intern(module, type);
}
