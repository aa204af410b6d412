/* Calls out of the interpreter: to the runtime's services, and through libffi to externs. */
#include "ir/interpreter/machine.h"
#include "runtime/service.h"

/* ---- Services ---- */

static RtService *const services[OP_COUNT] = {
#define OP(...)
#define SERVICE(id, name, ...) [OP_##id] = rt_##name,
#include "ir/ops.def"
};

static RtValue service_operand(const Machine *m, int index)
{
    Slot *slot = operand(m, index);
    const Type *type = operand_type(m, index);
    if (type->kind != TYPE_TENSOR)
        return (RtValue){.object = slot->object};
    RtValue value = {.data = type->rank > 0 ? slot->data : narrowed(slot, type->dtype), type->dtype, type->rank};
    View view = elements_of(m, slot, type);
    for (int axis = 0; axis < type->rank; axis++)
        value.sizes[axis] = view.sizes[axis];
    if (!value.data)
        value.data = slot; /* it has no elements, but is still a tensor */
    return value;
}

void run_service(const Machine *m)
{
    Machine scratch = *m;
    int count = m->op->operands.count;
    RtValue *operands = grow_frame(&scratch, count * sizeof *operands);
    for (int i = 0; i < count; i++)
        operands[i] = service_operand(m, i);
    if (m->op->results.count == 0) {
        services[m->op->code](m->site, operands, count, &(RtValue){0});
        return;
    }

    const Type *type = result_type(m, 0);
    Slot *slot = result(m, 0);
    RtValue given = {.data = type_is_scalar(type) ? &slot->element : NULL, type->dtype, type->rank};
    services[m->op->code](m->site, operands, count, &given);
    if (type_is_scalar(type))
        slot->scalar = scalar_load(type->dtype, &slot->element, 0);
    else
        set_array(slot, type, given.object, given.sizes);
}

/* ---- Externs ---- */

static ffi_type *const c_types[DT_COUNT] = {
    [DT_BOOL] = &ffi_type_uint8, [DT_U8] = &ffi_type_uint8,  [DT_I32] = &ffi_type_sint32,
    [DT_I64] = &ffi_type_sint64, [DT_F32] = &ffi_type_float, [DT_F64] = &ffi_type_double,
};

bool bind_extern(Arena *arena, Function *function, void *address)
{
    const Func *func = function->func;
    function->address = address;

    const Values *parameters = &func->body->args;
    ffi_type **types = arena_array(arena, ffi_type *, parameters->count);
    ffi_type *returned = func->results.count > 0 ? c_types[func->results.at[0]->dtype] : &ffi_type_void;
    bool is_c = returned;
    for (int i = 0; i < parameters->count; i++) {
        types[i] = c_types[parameters->at[i]->type->dtype];
        is_c = is_c && types[i];
    }
    return is_c && ffi_prep_cif(&function->signature, FFI_DEFAULT_ABI, parameters->count, returned, types) == FFI_OK;
}

void call_extern(const Machine *m)
{
    Machine scratch = *m;
    void **arguments = (void **)grow_frame(&scratch, m->op->operands.count * sizeof *arguments);
    for (int i = 0; i < m->op->operands.count; i++)
        arguments[i] = narrowed(operand(m, i), operand_type(m, i)->dtype);

    Scalar returned = {0}; /* libffi widens an integer result, and not a float */
    ffi_call(&m->step->callee->signature, FFI_FN(m->step->callee->address), &returned, arguments);
    if (m->op->results.count > 0) {
        DType dtype = result_type(m, 0)->dtype;
        result(m, 0)->scalar =
            dtype_is_float(dtype) ? scalar_load(dtype, &returned, 0) : scalar_convert(returned, DT_I64, dtype);
    }
}
