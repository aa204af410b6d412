/* Draws the flow of tensors. Functions, loops and branches are boxes, and a device function is drawn at its call. What
 * only steers, such as the arithmetic of sizes, is left out. */
#include "passes/debug/dot.h"

#include "ir/devices.h"
#include "ir/print.h"

#include <ctype.h>

static const char *const HOST_COLOUR = "#eeeeee";
static const char *const TRANSFER_COLOUR = "#f9b48f";
static const char *const DEVICE_COLOURS[] = {"#bcd9f5", "#c5e8bd", "#e2cdf2", "#f6ecab"};

typedef struct {
    int from, to;
    int is_scalar; /* an int leaves no padding in a key */
} Edge;

typedef struct {
    FILE *out;
    Arena arena;
    int last_id;
    Map sources; /* Value -> the node that gives it; none if it is left out */
    Map sends;   /* id -> Op */
    Map drawn;   /* the functions that have been */
    Map joined;  /* the edges, as keys */
    Vec(Edge) edges;
} Drawing;

/* ---- Graphviz's syntax ---- */

/* In a label, a backslash starts an escape and an ampersand an entity. */
static void put_label(const Drawing *d, const char *text)
{
    fputs("label=\"", d->out);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == '"' || *c == '\\')
            fprintf(d->out, "\\%c", *c);
        else if (*c == '&')
            fputs("&amp;", d->out);
        else if (*c == '\n')
            fputs("\\n", d->out);
        else
            fputc(iscntrl(*c) ? ' ' : *c, d->out);
    }
    fputc('"', d->out);
}

static int draw_node(Drawing *d, const char *label, const char *shape, const char *colour)
{
    fprintf(d->out, "  n%d [shape=%s, fillcolor=\"%s\", ", ++d->last_id, shape, colour);
    put_label(d, label);
    fputs("];\n", d->out);
    return d->last_id;
}

static void open_box(Drawing *d, const char *label, const char *style)
{
    fprintf(d->out, "  subgraph cluster%d {\n  style=%s; ", ++d->last_id, style);
    put_label(d, label);
    fputs(";\n", d->out);
}

static void close_box(const Drawing *d)
{
    fputs("  }\n", d->out);
}

static const char *colour_of(int device)
{
    return device == HOST ? HOST_COLOUR : DEVICE_COLOURS[device % (sizeof DEVICE_COLOURS / sizeof *DEVICE_COLOURS)];
}

/* ---- Values ---- */

static int source_of(const Drawing *d, const Value *value)
{
    return (int)map_get_int(&d->sources, value);
}

static void give(Drawing *d, const Values *values, int first, int node)
{
    for (int i = first; i < values->count; i++)
        map_put_int(&d->sources, values->at[i], node);
}

/* Edges wait until the end, since Graphviz puts a node in each box that mentions it. */
static void take(Drawing *d, const Values *values, int node)
{
    for (int i = 0; i < values->count; i++) {
        Edge edge = {source_of(d, values->at[i]), node, type_is_scalar(values->at[i]->type)};
        if (!edge.from || edge.from == node || map_get_bytes(&d->joined, &edge, sizeof edge))
            continue;
        map_put_bytes(&d->joined, &edge, sizeof edge, d);
        vec_push(&d->arena, &d->edges, edge);
    }
}

static bool holds_data(const Drawing *d, const Values *values)
{
    FOR_EACH (value, *values) {
        bool is_bulky = type_is_placed(value->type) && !type_is_scalar(value->type);
        if (is_bulky || value->device != HOST || source_of(d, value))
            return true;
    }
    return false;
}

/* ---- Ops ---- */

static bool is_shown(const Drawing *d, const Op *op)
{
    if (op->code == OP_DIM || op->code == OP_LIST_LEN || op->code == OP_DEBUG || op->code == OP_RELEASE)
        return false;
    return op->callee || op_has(op, FX_ORDERED) || holds_data(d, &op->operands) || holds_data(d, &op->results);
}

static const char *on_line(Drawing *d, const char *text, Loc loc)
{
    return loc.line ? arena_printf(&d->arena, "%s, line %d", text, loc.line) : text;
}

static const char *name_of(Drawing *d, const Op *op)
{
    const char *name = op_is_kernel(op) ? "kernel" : op_info[op->code].name;

    if (op->callee || op->code == OP_CONTRACT)
        return arena_printf(&d->arena, "%s %s", name, op->callee ? op->callee->name : op->text);
    return op->code == OP_REDUCE ? combiner_names[op->ints.at[0]] : name;
}

static const char *describe(Drawing *d, const Op *op, const char *name)
{
    Arena *arena = &d->arena;
    const char *text = on_line(d, name, op->loc);
    if (op->results.count != 1)
        return text;

    const Value *result = op->results.at[0];
    return arena_printf(arena, "%s\n%s%s%s", text, result->name ? result->name : "", result->name ? ": " : "",
                        type_text(arena, result->type));
}

static void draw_plain_op(Drawing *d, const Op *op)
{
    bool is_launch = op_computes(op) || op_is_kernel(op);
    int node = draw_node(d, describe(d, op, name_of(d, op)), "box",
                         colour_of(is_launch && op->results.count ? op->results.at[0]->device : HOST));

    take(d, &op->operands, node);
    Values captures = op_captures(&d->arena, op);
    take(d, &captures, node);
    give(d, &op->results, 0, node);
}

static bool continues_expression(const Op *op, const Op *next)
{
    return op_is_elementwise(next) && next->loc.line == op->loc.line &&
           next->results.at[0]->device == op->results.at[0]->device;
}

/* One node stands for a line's run of elementwise ops. Returns the last of them. */
static const Op *draw_expression(Drawing *d, const Op *first)
{
    const Op *last = first;
    int count = 1;
    for (; continues_expression(last, last->next); last = last->next)
        count++;

    const char *name = count == 1 ? op_info[first->code].name : arena_printf(&d->arena, "%d elementwise ops", count);
    int node = draw_node(d, describe(d, last, name), "box", colour_of(first->results.at[0]->device));
    for (const Op *op = first; op != last->next; op = op->next) {
        take(d, &op->operands, node);
        give(d, &op->results, 0, node);
    }
    return last;
}

/* One node stands for a send and its recv. */
static void draw_transfer(Drawing *d, const Op *op)
{
    const int64_t *id = &op->ints.at[0];
    if (op->code == OP_SEND) {
        map_put_bytes(&d->sends, id, sizeof *id, op);
        return;
    }

    const Op *send = map_get_bytes(&d->sends, id, sizeof *id);
    const Value *copy = op->results.at[0];
    const char *route = on_line(d, arena_printf(&d->arena, "to %s", device_text(&d->arena, copy->device)), op->loc);
    int node = draw_node(d, arena_printf(&d->arena, "%s\n%s", route, type_text(&d->arena, copy->type)), "hexagon",
                         TRANSFER_COLOUR);
    take(d, &send->operands, node);
    give(d, &op->results, 0, node);
}

static void draw_block(Drawing *d, const Block *block);

static void draw_device_call(Drawing *d, const Op *call)
{
    const Func *func = call->callee;
    map_put(&d->drawn, func, func);

    for (int i = 0; i < call->operands.count; i++)
        map_put_int(&d->sources, func->body->args.at[i], source_of(d, call->operands.at[i]));
    open_box(d, func->name, "rounded");
    draw_block(d, func->body);
    close_box(d);
    for (int i = 0; i < call->results.count; i++)
        map_put_int(&d->sources, call->results.at[i], source_of(d, func->body->last->operands.at[i]));
}

/* Values enter a region through one node, and leave it through another. */
static void draw_regions(Drawing *d, const Op *op)
{
    const char *name = op_info[op->code].name;
    open_box(d, on_line(d, name, op->loc), "dashed");

    if (holds_data(d, &op->operands)) {
        int entry = draw_node(d, name, "ellipse", "white");
        take(d, &op->operands, entry);
        for (int i = 1; i < op->regions[0]->args.count; i++)
            if (holds_data(d, &(Values){.at = &op->regions[0]->args.at[i], .count = 1}))
                map_put_int(&d->sources, op->regions[0]->args.at[i], entry);
    }

    bool yields_data = false;
    for (int i = 0; i < 2 && op->regions[i]; i++) {
        draw_block(d, op->regions[i]);
        yields_data |= holds_data(d, &op->regions[i]->last->operands);
    }
    if (yields_data) {
        int exit = draw_node(d, arena_printf(&d->arena, "end of %s", name), "ellipse", "white");
        for (int i = 0; i < 2 && op->regions[i]; i++)
            take(d, &op->regions[i]->last->operands, exit);
        give(d, &op->results, op->code == OP_LOOP, exit);
    }
    close_box(d);
}

static void draw_block(Drawing *d, const Block *block)
{
    for (const Op *op = block->first; op != block->last; op = op->next) {
        if (op_has(op, FX_TRANSFERS))
            draw_transfer(d, op);
        else if (op->callee && op->callee->device != HOST && !map_get(&d->drawn, op->callee))
            draw_device_call(d, op);
        else if (op_has(op, HAS_REGIONS) && !op_is_kernel(op))
            draw_regions(d, op);
        else if (op_is_elementwise(op) && is_shown(d, op))
            op = draw_expression(d, op);
        else if (op_is_kernel(op) || is_shown(d, op))
            draw_plain_op(d, op);
    }
}

static void draw_function(Drawing *d, const Func *func)
{
    const Block *body = func->body;
    map_put(&d->drawn, func, func);

    open_box(d, func->name, "solid");
    for (int i = 0; i < body->args.count; i++) {
        const Value *parameter = body->args.at[i];
        const char *label = arena_printf(&d->arena, "%s: %s", parameter->name ? parameter->name : "_",
                                         type_text(&d->arena, parameter->type));
        if (holds_data(d, &(Values){.at = &body->args.at[i], .count = 1}))
            map_put_int(&d->sources, parameter, draw_node(d, label, "ellipse", colour_of(parameter->device)));
    }
    draw_block(d, body);
    if (func->results.count)
        take(d, &body->last->operands, draw_node(d, "return", "ellipse", "white"));
    close_box(d);
}

void print_dot(FILE *out, const Module *module)
{
    Drawing d = {.out = out};
    d.sources = d.sends = d.drawn = d.joined = (Map){.arena = &d.arena};

    fputs("digraph tfcc {\n"
          "  graph [fontname=Helvetica, fontsize=11, labeljust=l, ranksep=0.3];\n"
          "  node [fontname=Helvetica, fontsize=10, style=filled];\n"
          "  edge [arrowsize=0.7];\n",
          out);
    /* Callers first, so that each device function is met at its call. */
    for (int i = module->funcs.count - 1; i >= 0; i--)
        if (!module->funcs.at[i]->is_extern && !map_get(&d.drawn, module->funcs.at[i]))
            draw_function(&d, module->funcs.at[i]);
    for (int i = 0; i < d.edges.count; i++) {
        const Edge *edge = &d.edges.at[i];
        fprintf(out, "  n%d -> n%d%s;\n", edge->from, edge->to, edge->is_scalar ? " [style=dashed]" : "");
    }
    fputs("}\n", out);
    arena_free(&d.arena);
}
