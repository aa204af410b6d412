/* The ops on lists, records, strings and variables, whose cells are laid out as runtime/object.h says. */
#include "ir/interpreter/machine.h"

#include <string.h>

/* ---- Cells ---- */

static int32_t cell_bytes(const Type *type)
{
    return type_is_scalar(type) ? dtype_bytes(type->dtype) : (int32_t)(sizeof(RtCell) + (type->rank * sizeof(int64_t)));
}

/* NULL past the end. */
static void *cell_at(RtObject *object, int64_t index)
{
    return index >= 0 && index < rt_length(object) ? object->data + (index * object->stride) : NULL;
}

void set_none(Slot *slot, const Type *type)
{
    int64_t sizes[MAX_RANK];
    for (int axis = 0; axis < type->rank; axis++)
        sizes[axis] = type->sizes[axis] == UNKNOWN_SIZE ? 0 : type->sizes[axis];
    set_array(slot, type, NULL, sizes);
}

/* Gives the slot a count of its own. */
static void read_cell(Slot *slot, const Type *type, const void *place)
{
    const RtCell *cell = place;
    if (place && type_is_scalar(type))
        slot->scalar = scalar_load(type->dtype, place, 0);
    else if (cell && cell->object)
        set_array(slot, type, rt_retain(cell->object), cell->sizes);
    else
        set_none(slot, type);
}

/* Takes over the slot's count. */
static void write_cell(void *place, const Slot *slot, const Type *type)
{
    if (type_is_scalar(type)) {
        scalar_store(type->dtype, place, 0, slot->scalar);
        return;
    }
    RtCell *cell = place;
    RtObject *old = cell->object;
    cell->object = slot->object;
    for (int axis = 0; axis < type->rank; axis++)
        cell->sizes[axis] = slot->axes[axis].size;
    rt_release(old);
}

/* ---- Lists and variables ---- */

static RtObject *resize(const Machine *m, RtObject *list, int64_t length)
{
    const Type *element = result_type(m, 0)->element;
    return rt_list_resize(m->site, list, length, cell_bytes(element), !type_is_scalar(element));
}

static RtObject *run_list_set(const Machine *m)
{
    RtObject *list = operand(m, 0)->object;
    int64_t index = operand(m, 1)->scalar.i;
    expect(m, index >= 0 && index < INT64_MAX, "has an index that no list can hold");
    list = resize(m, list, index < rt_length(list) ? rt_length(list) : index + 1);
    write_cell(cell_at(list, index), operand(m, 2), operand_type(m, 2));
    return list;
}

static RtObject *run_list_truncate(const Machine *m)
{
    RtObject *list = operand(m, 0)->object;
    int64_t length = operand(m, 1)->scalar.i;
    expect(m, length >= 0, "has a negative length");
    return length < rt_length(list) ? resize(m, list, length) : list;
}

static RtObject *run_var_new(const Machine *m)
{
    RtObject *variable = resize(m, NULL, 1);
    write_cell(variable->data, operand(m, 0), operand_type(m, 0));
    return variable;
}

static RtObject *run_var_named(const Machine *m)
{
    const Type *element = result_type(m, 0)->element;
    const char *name = rt_string_text(operand(m, 0)->object);
    return rt_retain(rt_variable_named(m->site, name, cell_bytes(element), !type_is_scalar(element)));
}

static void run_var_write(const Machine *m)
{
    expect(m, operand(m, 0)->object, "writes to a variable that is none");
    write_cell(operand(m, 0)->object->data, operand(m, 1), operand_type(m, 1));
}

/* ---- Records ---- */

static int32_t field_bytes(const Type *type)
{
    return type_is_scalar(type) ? (int32_t)(sizeof(RtCell) + sizeof(int64_t)) : cell_bytes(type);
}

static void *field_at(RtObject *record, int index, const Type *type)
{
    RtCell *cell = cell_at(record, index);
    return cell && type_is_scalar(type) ? (void *)cell->sizes : cell;
}

static RtObject *run_pack(const Machine *m)
{
    int32_t stride = sizeof(RtCell);
    for (int i = 0; i < m->op->operands.count; i++)
        stride = field_bytes(operand_type(m, i)) > stride ? field_bytes(operand_type(m, i)) : stride;
    RtObject *record = rt_object_new(m->site, m->op->operands.count, stride, true);
    for (int i = 0; i < m->op->operands.count; i++)
        write_cell(field_at(record, i, operand_type(m, i)), operand(m, i), operand_type(m, i));
    return record;
}

static void run_unpack(const Machine *m)
{
    RtObject *record = operand(m, 0)->object;
    for (int i = 0; i < m->op->results.count; i++) {
        const Type *type = result_type(m, i);
        expect(m, !record || (i < record->length && field_bytes(type) <= record->stride), "differs from its 'pack'");
        read_cell(result(m, i), type, field_at(record, i, type));
    }
}

bool run_object_op(const Machine *m)
{
    const Op *op = m->op;
    switch (op->code) {
    case OP_LIST_LEN: result(m, 0)->scalar.i = rt_length(operand(m, 0)->object); break;
    case OP_LIST_GET:
        read_cell(result(m, 0), result_type(m, 0), cell_at(operand(m, 0)->object, operand(m, 1)->scalar.i));
        break;
    case OP_LIST_SET: result(m, 0)->object = run_list_set(m); break;
    case OP_LIST_TRUNCATE: result(m, 0)->object = run_list_truncate(m); break;
    case OP_PACK: result(m, 0)->object = run_pack(m); break;
    case OP_UNPACK: run_unpack(m); break;
    case OP_STRING: result(m, 0)->object = rt_string_new(m->site, op->text, (int64_t)strlen(op->text)); break;
    case OP_VAR_NEW: result(m, 0)->object = run_var_new(m); break;
    case OP_VAR_NAMED: result(m, 0)->object = run_var_named(m); break;
    case OP_VAR_READ:
    case OP_VAR_PEEK: read_cell(result(m, 0), result_type(m, 0), cell_at(operand(m, 0)->object, 0)); break;
    case OP_VAR_WRITE: run_var_write(m); break;
    case OP_RELEASE: rt_release(operand(m, 0)->object); break;
    case OP_RETAIN:
        if (operand_type(m, 0)->kind == TYPE_TENSOR)
            return false;
        result(m, 0)->object = rt_retain(operand(m, 0)->object);
        break;
    default: return false;
    }
    return true;
}
