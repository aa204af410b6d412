/* load, load_into and save: a value's tensors go to and from a file one at a time, under dotted keys. */
#include "frontend/check/checker.h"

typedef struct {
    Value *handle;
    Val *key;
    bool is_root; /* the key is empty */
} Cursor;

static Cursor open_file(Checker *c, Opcode code, Val *path, Val *name)
{
    Value *text = string_ir(c, expect_kind(c, path, VAL_STRING, "a path"));
    Value *handle = build_typed(&c->b, code, type_scalar(c->module, DT_I64), &text, 1);
    return (Cursor){handle, is_unit(name) ? known_string(c, "") : name, is_unit(name)};
}

static void close_file(Checker *c, Cursor cursor)
{
    build_op(&c->b, OP_FILE_CLOSE, &cursor.handle, 1);
}

static Cursor below(Checker *c, Cursor cursor, Val *part)
{
    return (Cursor){cursor.handle,
                    cursor.is_root ? part : join_strings(c, VALS(cursor.key, known_string(c, "."), part)), false};
}

static Cursor at_item(Checker *c, Cursor cursor, const Val *val, int index)
{
    const char *part = val->kind == VAL_STRUCT ? val->structure->decl->fields.at[index].name.text
                                               : arena_printf(c->arena, "%d", index);
    return below(c, cursor, known_string(c, part));
}

static Cursor at_trip(Checker *c, Cursor cursor, Value *trip)
{
    return below(c, cursor, val_of(c, build_typed(&c->b, OP_STR_OF, type_string(c->module), &trip, 1)));
}

/* ---- Saving ---- */

/* Without `in_lists`, it must give a file a key however short its lists are. */
static bool has_tensors_in(const Val *val, bool in_lists)
{
    for (int i = 0; i < val->count && val->kind != VAL_FUNCTION && (in_lists || val->kind != VAL_LIST); i++)
        if (has_tensors_in(val->items[i], in_lists))
            return true;
    return val->kind == VAL_TENSOR;
}

static bool has_tensors(const Val *val)
{
    return has_tensors_in(val, true);
}

static void save_parts(Checker *c, Cursor cursor, Val *val)
{
    if (val->kind == VAL_TENSOR) {
        Value *key = string_ir(c, cursor.key);
        build_op(&c->b, OP_FILE_ADD, VALUES(cursor.handle, key, tensor_ir(c, val)));
    } else if (val->kind == VAL_VARIABLE) {
        save_parts(c, cursor, variable_read(c, val, OP_VAR_READ));
    } else if (val->kind == VAL_LIST) {
        Loop *loop = loop_begin(c, list_length(c, val)->ir);
        Cursor element = at_trip(c, cursor, loop->trip);
        if (!has_tensors_in(val->items[0], false))
            build_op(&c->b, OP_FILE_MARK, VALUES(cursor.handle, string_ir(c, element.key)));
        save_parts(c, element, list_get(c, val, loop->trip));
        loop_end(c, loop, NULL);
    } else {
        for (int i = 0; i < val->count; i++)
            if (has_tensors(val->items[i]))
                save_parts(c, at_item(c, cursor, val, i), val->items[i]);
    }
}

static Val *run_save(Checker *c, Call *call)
{
    Val *val = call->args[1].val;
    if (!has_tensors(val))
        fail_between(c, val, NULL, "only tensors can be saved, and %s holds none", describe(c, val));
    Cursor cursor = open_file(c, OP_FILE_CREATE, call->args[0].val, c->unit);
    save_parts(c, cursor, val);
    close_file(c, cursor);
    return c->unit;
}

/* ---- Loading ---- */

/* With `exists`, `like` is a real value, whose elements and fixed sizes the file must have. Else it is only a type. */
static Val *load_parts(Checker *c, Cursor cursor, Val *like, bool exists);

static Val *load_tensor(Checker *c, Cursor cursor, Val *like, bool exists)
{
    Value *operands[2 + MAX_RANK] = {cursor.handle, string_ir(c, cursor.key)};
    for (int axis = 0; axis < like->type->rank; axis++) {
        bool is_fixed = exists && !(like->free_axes >> axis & 1);
        operands[2 + axis] = is_fixed ? size_of(c, like, axis)->ir : const_i64(c->module, like->type->sizes[axis]);
    }
    Value *tensor = build_typed(&c->b, OP_FILE_READ, like->type, operands, 2 + like->type->rank);
    return with_leaves(c, like, &tensor);
}

static Value *has_element(Checker *c, Cursor cursor, Value *index)
{
    Value *key = string_ir(c, at_trip(c, cursor, index).key);
    return build_typed(&c->b, OP_FILE_HAS, type_scalar(c->module, DT_BOOL), VALUES(cursor.handle, key));
}

static Val *load_list(Checker *c, Cursor cursor, Val *like, bool exists)
{
    Value *zero = const_i64(c->module, 0);
    Loop *loop = loop_begin(
        c, exists ? list_length(c, like)->ir
                  : build_select(&c->b, has_element(c, cursor, zero), const_i64(c->module, INT64_MAX), zero));
    Val *old = exists ? list_get(c, like, loop->trip) : stand_in(c, like->items[0]);
    Val *list = loop_collect(c, loop, load_parts(c, at_trip(c, cursor, loop->trip), old, exists));
    Value *next = exists ? NULL : build_binary(&c->b, OP_ADD, loop->trip, const_i64(c->module, 1));
    loop_end(c, loop, next ? has_element(c, cursor, next) : NULL);
    return list;
}

static Val *load_parts(Checker *c, Cursor cursor, Val *like, bool exists)
{
    if (!exists && (like->kind == VAL_STRING || like->kind == VAL_VARIABLE || like->kind == VAL_FUNCTION))
        fail(c, "'load' cannot make %s; 'load_into' fills the tensors of a value and leaves the rest",
             describe(c, like));
    if (exists && !has_tensors(like))
        return like;
    if (like->kind == VAL_TENSOR)
        return load_tensor(c, cursor, like, exists);
    if (like->kind == VAL_LIST)
        return load_list(c, cursor, like, exists);
    if (like->kind == VAL_VARIABLE) {
        variable_write(c, like, load_parts(c, cursor, variable_read(c, like, OP_VAR_READ), true), NULL);
        return like;
    }
    Val *val = MAP_ITEMS(c, like, i, load_parts(c, at_item(c, cursor, like, i), like->items[i], exists));
    return like->kind == VAL_STRUCT && !like->is_tangent && !exists ? fill_fields(c, like, val->items) : val;
}

static Val *load_file(Checker *c, Val *path, Val *name, Val *like, bool exists)
{
    Cursor cursor = open_file(c, OP_FILE_OPEN, path, name);
    Val *val = load_parts(c, cursor, like, exists);
    close_file(c, cursor);
    return val;
}

Val *load_as(Checker *c, const Val *open_load, Val *like, bool exists)
{
    Loc loc = c->b.loc;
    c->b.loc = loc.line ? *open_load->origin : loc;
    Val *val = load_file(c, open_load->items[0], open_load->items[1], like, exists);
    c->b.loc = loc;
    return val;
}

static Val *run_load(Checker *c, Call *call)
{
    return val_holding(c, VAL_OPEN_LOAD, VALS(call->args[0].val, name_or_unit(c, call->args[1].val)));
}

static Val *run_load_into(Checker *c, Call *call)
{
    Val **target = &call->args[0].val;
    if (!has_tensors(*target))
        fail_between(c, *target, NULL, "only tensors can be loaded, and %s holds none", describe(c, *target));
    *target = load_file(c, call->args[1].val, name_or_unit(c, call->args[2].val), *target, true);
    return c->unit;
}

const Native file_natives[] = {
    {"load", "path name?", run_load, false},
    {"load_into", "&v path name?", run_load_into, false},
    {"save", "path v", run_save, false},
    {0},
};
