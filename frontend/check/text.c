/* print and format. The runtime shows tensors; the text around them is worked out here, from the types. */
#include "frontend/check/checker.h"

#include <string.h>

Val *join_strings(Checker *c, Val *const *strings, int count)
{
    Values pieces = {0};
    Vec(char) known = {0};
    for (int i = 0; i <= count; i++) {
        for (const char *at = i < count && strings[i]->is_known ? strings[i]->text : ""; *at; at++)
            vec_push(c->arena, &known, *at);
        if (i < count && strings[i]->is_known)
            continue;
        spend(c, 4 + known.count / 16);
        const char *text = arena_strndup(c->arena, known.count ? known.at : "", (size_t)known.count);
        if (i == count && pieces.count == 0)
            return known_string(c, text);
        if (known.count)
            vec_push(c->arena, &pieces, build_string(&c->b, text));
        if (i < count)
            vec_push(c->arena, &pieces, strings[i]->ir);
        known.count = 0;
    }
    if (pieces.count == 1)
        return val_of(c, pieces.at[0]);
    return val_of(c, build_typed(&c->b, OP_STR_JOIN, type_string(c->module), pieces.at, pieces.count));
}

/* ---- Showing a value ---- */

typedef struct {
    Vals pieces;
    Val *spec; /* a string such as "8.3f", or NULL for the plain form */
} Text;

static void add_text(Checker *c, Text *text, const char *piece)
{
    vec_push(c->arena, &text->pieces, known_string(c, piece));
}

static void add_service(Checker *c, Text *text, Opcode code, Value *const *operands, int count)
{
    vec_push(c->arena, &text->pieces, val_of(c, build_typed(&c->b, code, type_string(c->module), operands, count)));
}

static Val *finish_text(Checker *c, const Text *text)
{
    return join_strings(c, text->pieces.at, text->pieces.count);
}

static void show(Checker *c, Text *text, Val *val, bool is_inside);

static Val *show_list(Checker *c, Val *list, Val *spec)
{
    ListMap map = list_map_begin(c, &list, 1);
    Text element = {.spec = spec};
    show(c, &element, map.elements[0], true);
    Val *elements = list_map_end(c, map, finish_text(c, &element));
    return call_builtin(c, "_show_list", &elements, 1);
}

static void show_items(Checker *c, Text *text, const Val *val)
{
    add_text(c, text, val->kind == VAL_STRUCT ? arena_printf(c->arena, "%s(", describe(c, val)) : "(");
    for (int i = 0, shown = 0; i < val->count; i++) {
        if (val->is_tangent && is_unit(val->items[i]))
            continue;
        add_text(c, text, shown++ ? ", " : "");
        if (val->kind == VAL_STRUCT)
            add_text(c, text, arena_printf(c->arena, "%s: ", val->structure->decl->fields.at[i].name.text));
        show(c, text, val->items[i], true);
    }
    add_text(c, text, val->kind == VAL_TUPLE && val->count == 1 ? ",)" : ")");
}

static void show(Checker *c, Text *text, Val *val, bool is_inside)
{
    if (val->kind == VAL_STRING && !is_inside && !text->spec) {
        vec_push(c->arena, &text->pieces, val);
    } else if (val->kind == VAL_TENSOR || val->kind == VAL_STRING) {
        Value *value = val->kind == VAL_TENSOR ? tensor_ir(c, val) : string_ir(c, val);
        if (text->spec && (val->kind == VAL_TENSOR || !is_inside))
            add_service(c, text, OP_STR_FORMAT, VALUES(string_ir(c, text->spec), value));
        else
            add_service(c, text, val->kind == VAL_TENSOR ? OP_STR_OF : OP_STR_QUOTE, &value, 1);
    } else if (val->kind == VAL_TUPLE || val->kind == VAL_STRUCT) {
        show_items(c, text, val);
    } else if (val->kind == VAL_LIST) {
        vec_push(c->arena, &text->pieces, show_list(c, val, text->spec));
    } else if (val->kind == VAL_VARIABLE) {
        add_text(c, text, "variable(");
        show(c, text, variable_read(c, val, OP_VAR_READ), true);
        add_text(c, text, ")");
    } else {
        add_text(c, text,
                 val->kind == VAL_DTYPE ? dtype_name(val->dtype) : arena_printf(c->arena, "<%s>", describe(c, val)));
    }
}

/* ---- The built-ins ---- */

static Val *run_print(Checker *c, Call *call)
{
    Text text = {0};
    for (int i = 0; i < call->count; i++) {
        add_text(c, &text, i ? " " : "");
        show(c, &text, call->args[i].val, false);
    }
    build_op(&c->b, OP_PRINT, VALUES(string_ir(c, finish_text(c, &text))));
    return c->unit;
}

/* The spec of the field that starts at `*at`, which moves past it. */
static Val *read_field(Checker *c, const char **at)
{
    const char *start = *at, *end = strchr(start, '}');
    if (*start == '}' || !end)
        fail(c, "this format has a lone '%c'; write it twice to show one", *start);
    if (end != start + 1 && start[1] != ':')
        fail(c, "'%.*s' is not a field of a format, such as {} or {:8.3f}", (int)(end + 1 - start), start);
    *at = end + 1;
    return end <= start + 2 ? NULL : known_string(c, arena_strndup(c->arena, start + 2, (size_t)(end - start - 2)));
}

static Val *format_part(Checker *c, const Call *call, int index)
{
    Value *position = const_i64(c->module, index), *fields = const_i64(c->module, call->count - 1);
    return val_of(
        c, build_typed(&c->b, OP_FORMAT_PART, type_string(c->module), VALUES(call->args[0].val->ir, position, fields)));
}

static Val *format_at_run_time(Checker *c, const Call *call)
{
    Text text = {0};
    for (int i = 0; i < call->count; i++) {
        if (i > 0) {
            text.spec = format_part(c, call, 2 * i - 1);
            show(c, &text, call->args[i].val, false);
        }
        vec_push(c->arena, &text.pieces, format_part(c, call, 2 * i));
    }
    return finish_text(c, &text);
}

static Val *run_format(Checker *c, Call *call)
{
    if (!expect_kind(c, call->args[0].val, VAL_STRING, "a format")->is_known)
        return format_at_run_time(c, call);
    const char *at = call->args[0].val->text;
    Text text = {0};
    int fields = 0;
    while (*at) {
        size_t plain = strcspn(at, "{}");
        bool is_doubled = at[plain] && at[plain] == at[plain + 1];
        add_text(c, &text, arena_strndup(c->arena, at, plain + is_doubled));
        at += plain + (is_doubled ? 2 : 0);
        if (is_doubled || !*at)
            continue;
        text.spec = read_field(c, &at);
        if (++fields < call->count)
            show(c, &text, call->args[fields].val, false);
    }
    if (fields != call->count - 1)
        fail(c, "this format has %d field%s, but got %d value%s", fields, plural(fields), call->count - 1,
             plural(call->count - 1));
    return val_of(c, string_ir(c, finish_text(c, &text)));
}

const Native text_natives[] = {
    {"print", "...", run_print, false},
    {"format", "text ...", run_format, false},
    {0},
};
