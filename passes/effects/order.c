/* Turns the accesses of a block's ops into the direct edges between them, and shows those as remarks. */
#include "passes/effects/effects.h"
#include "passes/passes.h"

#include <stdio.h>

enum { WINDOW = 64 };

/* How an op uses a track. Ops of one mode commute, unless it is EXCLUSIVE, which is the other two together. */
typedef enum { SHARED = 1, SHARED_OTHERWISE = 2, EXCLUSIVE = SHARED | SHARED_OTHERWISE } Mode;

typedef struct Node Node;
typedef Vec(Node *) Nodes;

struct Node {
    EffectNode edges;
    int position;
    Nodes conflicts;   /* earlier ops that it must follow; some are implied by others */
    int last_follower; /* the position of the last op that has it among its conflicts */
    uint64_t follows;  /* which ops of the window in hand it follows, directly or not */
};

/* The history of a resource, as groups of ops that commute. Each op follows all of the group before its own. */
typedef struct {
    Nodes previous, current;
    Mode mode;   /* of the current group */
    Mode wanted; /* by the op in hand */
} Track;

/* Each known resource has a track. Three more order the unknown ones against them, as intention locks do. */
typedef struct {
    Arena *arena;
    Map tracks;          /* Resource -> Track */
    Track everything;    /* every op shares it, and an unknown effect has it alone */
    Track variables;     /* every use of a variable shares it, and a write through an unknown handle has it alone */
    Track unknown_reads; /* these share it in one way, and writes of known variables in the other */
    Vec(Track *) in_hand;
} Order;

static void want(Order *order, Track *track, Mode mode)
{
    if (!track->wanted)
        vec_push(order->arena, &order->in_hand, track);
    track->wanted |= mode;
}

static Track *track_of(Order *order, const Resource *resource)
{
    Track *track = map_get(&order->tracks, resource);
    if (!track) {
        track = arena_new(order->arena, Track);
        map_put(&order->tracks, resource, track);
    }
    return track;
}

static void want_access(Order *order, Access access)
{
    ResourceKind kind = access.resource->kind;
    Mode mode = access.writes ? EXCLUSIVE : SHARED;

    want(order, &order->everything, kind == RESOURCE_EVERYTHING ? EXCLUSIVE : SHARED);
    if (kind == RESOURCE_STREAM || kind == RESOURCE_VARIABLE)
        want(order, track_of(order, access.resource), mode);

    if (kind == RESOURCE_VARIABLE) {
        want(order, &order->variables, SHARED);
        if (access.writes)
            want(order, &order->unknown_reads, SHARED_OTHERWISE);
    } else if (kind == RESOURCE_ANY_VARIABLE) {
        want(order, &order->variables, mode);
        if (!access.writes)
            want(order, &order->unknown_reads, SHARED);
    }
}

static void join_track(Order *order, Track *track, Node *node)
{
    if (track->wanted == EXCLUSIVE || track->wanted != track->mode) {
        track->previous = track->current;
        track->current = (Nodes){0};
        track->mode = track->wanted;
    }
    track->wanted = 0;
    vec_push(order->arena, &track->current, node);

    for (int i = 0; i < track->previous.count; i++) {
        vec_push(order->arena, &node->conflicts, track->previous.at[i]);
        track->previous.at[i]->last_follower = node->position;
    }
}

/* Adds the edges that leave a window of ops, which has a bit for each. A conflict is direct unless another follows it.
 * The sweep ends at the window's last follower, so conflicts between neighbours cost linear time in all. */
static void add_direct_edges(Arena *arena, const Nodes *nodes, int first)
{
    int last = first;

    for (int position = first; position < nodes->count && (position <= last || position < first + WINDOW); position++) {
        Node *node = nodes->at[position];
        uint64_t conflicts = 0, implied = 0;

        if (position < first + WINDOW && node->last_follower > last)
            last = node->last_follower;
        FOR_EACH (earlier, node->conflicts) {
            int bit = earlier->position - first;
            implied |= bit >= 0 ? earlier->follows : 0;
            conflicts |= bit >= 0 && bit < WINDOW ? UINT64_C(1) << bit : 0;
        }
        node->follows = conflicts | implied;

        for (uint64_t direct = conflicts & ~implied; direct; direct &= direct - 1) {
            Node *earlier = nodes->at[first + __builtin_ctzll(direct)];
            vec_push(arena, &node->edges.predecessors, &earlier->edges);
            vec_push(arena, &earlier->edges.successors, &node->edges);
        }
    }
}

EffectNodes effects_order(const Effects *effects, const Block *block, Arena *arena)
{
    Order order = {.arena = arena, .tracks.arena = arena};
    Nodes nodes = {0};
    EffectNodes result = {0};

    FOR_EACH_OP (op, block) {
        Accesses accesses = effects_of(effects, op);
        if (accesses.count == 0)
            continue;

        Node *node = arena_new(arena, Node);
        node->edges.op = op;
        node->position = nodes.count;
        vec_push(arena, &nodes, node);
        vec_push(arena, &result, &node->edges);

        for (int i = 0; i < accesses.count; i++)
            want_access(&order, accesses.at[i]);
        while (order.in_hand.count)
            join_track(&order, order.in_hand.at[--order.in_hand.count], node);
    }
    for (int first = 0; first < nodes.count; first += WINDOW)
        add_direct_edges(arena, &nodes, first);
    return result;
}

/* ---- print-effects ---- */

typedef struct {
    PassContext *context;
    const Effects *effects;
    Map ids; /* Op -> its place in the function's text */
} Printer;

static void remark_ops(const Printer *printer, Loc loc, const char *label, EffectNodes nodes)
{
    enum { ID_BYTES = 12 };
    char *text = arena_array(printer->context->scratch, char, (nodes.count * ID_BYTES) + 1);
    char *end = text;

    for (int i = 0; i < nodes.count; i++)
        end += snprintf(end, ID_BYTES + 1, "%s%d", i ? "," : "", (int)map_get_int(&printer->ids, nodes.at[i]->op));
    diag_remark(printer->context->diags, loc, "%s: {%s}", label, text);
}

/* Returns the block's sinks. */
static EffectNodes print_block(const Printer *printer, const Block *block)
{
    Arena *arena = printer->context->scratch;
    EffectNodes nodes = effects_order(printer->effects, block, arena);
    EffectNodes sinks = {0};
    int next = 0;

    FOR_EACH_OP (op, block) {
        EffectNode *node = next < nodes.count && nodes.at[next]->op == op ? nodes.at[next++] : NULL;
        if (node && node->successors.count == 0)
            vec_push(arena, &sinks, node);

        diag_remark(printer->context->diags, op->loc, "ID: %d", (int)map_get_int(&printer->ids, op));
        remark_ops(printer, op->loc, "Predecessors", node ? node->predecessors : (EffectNodes){0});
        remark_ops(printer, op->loc, "Successors", node ? node->successors : (EffectNodes){0});
        for (int i = 0; i < 2 && op->regions[i]; i++)
            print_block(printer, op->regions[i]);
    }
    return sinks;
}

void pass_print_effects(PassContext *context)
{
    const Module *module = context->module;
    Printer printer = {context, effects_analyse(context->module, context->scratch), {.arena = context->scratch}};

    FOR_EACH (func, module->funcs) {
        if (func->is_extern)
            continue;

        int id = 0;
        FOR_EACH_NESTED_OP (op, func->body)
            map_put_int(&printer.ids, op, id++);
        remark_ops(&printer, func->loc, "Sinks", print_block(&printer, func->body));
    }
}
