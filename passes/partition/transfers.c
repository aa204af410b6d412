/* Copies each tensor that is needed where it is not. A copy is made as late as it can be, so that an arm which is not
 * taken costs nothing, but before any loop in which the tensor is invariant. Later users share it. */
#include "ir/print.h"
#include "passes/partition/partition.h"

typedef struct {
    Partition *p;
    Diagnostics *remarks;
    Map copies; /* CopyKey -> Value */
    int64_t next_id;
} Inserter;

typedef struct {
    const Value *value;
    const Block *block;
    int64_t device;
} CopyKey;

/* An operand that is on the wrong device. */
typedef struct {
    Op *user;
    int operand;
    Op *before;     /* where its copy goes */
    const Op *loop; /* the outermost one that the copy is hoisted from, or NULL */
} Need;

/* ---- Remarks ---- */

static const char *why_hosted(const Op *op)
{
    for (const Op *outer = op->block->parent; outer; outer = outer->block->parent)
        if (outer->code == OP_ON && outer->ints.at[0] < 0)
            return "under 'on host'";
    return "in code that stays on the host";
}

static const char *yield_purpose(const Op *yield, int operand)
{
    const Op *parent = yield->block->parent;
    if (!parent)
        return "to return it to C";
    if (parent->code == OP_LOOP)
        return operand == 0 ? "for a loop's condition" : "for a loop that carries it there";
    return parent->code == OP_IF ? "for a branch whose result is there" : "for a comprehension whose result is there";
}

static const char *purpose(Arena *arena, const Op *op, int operand, int device)
{
    const char *name = op_info[op->code].name;

    if (op_computes(op) && device == HOST)
        return operand_is_control(op, operand) ? "for a size or an index"
                                               : arena_printf(arena, "for '%s' %s", name, why_hosted(op));
    switch (op->code) {
    case OP_IF: return "for a branch's condition";
    case OP_LOOP: return operand == 0 ? "for a loop's limit" : "for a loop that carries it there";
    case OP_MAP: return "for a comprehension's size";
    case OP_YIELD: return yield_purpose(op, operand);
    case OP_GUARD: return "for a check";
    case OP_CALL: return arena_printf(arena, "for '%s', which takes it there", op->callee->name);
    case OP_STR_OF:
    case OP_STR_FORMAT: return "to show it as text";
    case OP_LIST_GET:
    case OP_LIST_SET:
    case OP_LIST_TRUNCATE: return operand == 1 ? "for a list's index" : "for a list that is kept there";
    case OP_VAR_NEW:
    case OP_VAR_WRITE: return "for a variable that is kept there";
    case OP_PACK: return "for a pullback that needs it there";
    default:
        return arena_printf(arena, "for '%s', which %s", name, device == HOST ? "only the host can do" : "runs there");
    }
}

Loc place_in_source(const Op *op)
{
    while (!op->loc.line && op->block->parent)
        op = op->block->parent;
    return op->loc.line ? op->loc : op->block->func->loc;
}

static void explain(const Inserter *in, const Need *need, int device)
{
    Arena *arena = in->p->arena;
    const Value *value = need->user->operands.at[need->operand];
    const char *why = purpose(arena, need->user, need->operand, device);
    const char *when = "";

    for (const Op *outer = need->user->block->parent; outer; outer = outer->block->parent)
        if (op_is_kernel(outer))
            why = "for a comprehension that runs there";
    if (need->loop && !op_is_kernel(need->loop))
        when = arena_printf(arena, ", once, before the loop on line %d", place_in_source(need->loop).line);

    diag_remark(in->remarks, place_in_source(need->user), "%s is copied from %s to %s %s%s",
                type_text(arena, value->type), device_text(arena, value->device), device_text(arena, device), why,
                when);
}

/* ---- Copies ---- */

static Need locate(Op *user, int operand)
{
    const Block *home = value_block(user->operands.at[operand]);
    Need need = {user, operand, user, NULL};

    for (const Block *block = user->block; block != home; block = block->parent->block) {
        Op *outer = block->parent;
        if (op_repeats(outer))
            need.loop = need.before = outer;
        else if (outer->code == OP_ON && need.before->block == block)
            need.before = outer; /* so that the copy outlives the region */
    }
    return need;
}

static Value *existing_copy(const Inserter *in, const Value *value, int device, const Block *block)
{
    for (;; block = block->parent->block) {
        CopyKey key = {value, block, device};
        Value *copy = map_get_bytes(&in->copies, &key, sizeof key);
        if (copy || block == value_block(value))
            return copy;
    }
}

static Value *build_transfer(Inserter *in, const Need *need, Value *value, int device)
{
    Module *module = in->p->module;
    Builder b = builder_before(module, need->before);
    b.loc = need->user->loc;
    b.in_derivative = need->user->in_derivative;

    Op *send = build_op(&b, OP_SEND, VALUES(value));
    Op *recv = build_op(&b, OP_RECV, NULL, 0);
    for (Op *end = send; end != recv->next; end = end->next) {
        op_add_int(module, end, in->next_id);
        op_add_int(module, end, device == HOST ? value->device : device);
    }
    in->next_id++;

    Value *copy = op_add_result(module, recv, value->type);
    copy->name = value->name;
    copy->device = device;
    return copy;
}

/* From one device to another, a tensor goes by way of the host. */
static Value *copy_to(Inserter *in, const Need *need, int device)
{
    Value *value = need->user->operands.at[need->operand];
    Value *copy = existing_copy(in, value, device, need->before->block);
    if (copy)
        return copy;

    Value *source = value->device == HOST || device == HOST ? value : copy_to(in, need, HOST);
    copy = build_transfer(in, need, source, device);
    CopyKey key = {value, need->before->block, device};
    map_put_bytes(&in->copies, &key, sizeof key, copy);
    return copy;
}

int partition_operand_device(const Partition *p, const Op *op, int operand)
{
    if (op->code == OP_PACK)
        return ((const int *)map_get(&p->fields, op))[operand];
    if (op->code == OP_YIELD && !op->block->parent && func_is_root(p->module, op->block->func))
        return HOST;
    return operand_device(op, operand);
}

/* Whether an operand may decide the size of a tensor, or the length of a loop. */
static bool is_extent(const Op *op, int operand)
{
    if (op->code == OP_LOOP || op->code == OP_GUARD)
        return operand == 0;
    if (op->code != OP_EXTRACT && op->code != OP_INSERT && op->code != OP_ACCUMULATE)
        return op->code == OP_MAP || (op_computes(op) && operand_is_control(op, operand));

    Index index = op_index(op);
    for (int axis = 0; axis < index.count; axis++)
        if (index.at[axis].count == op->operands.at[operand])
            return true;
    return false;
}

/* A GPU's host makes a kernel's buffers, so it has to know their sizes. */
static int needed_in_kernel(const Partition *p, const Op *kernel, const Op *op, int operand)
{
    const Block *body = kernel->regions[0];
    const Value *value = op->operands.at[operand];
    if (p->accelerator && value->type->dtype == DT_I64 && is_extent(op, operand) && !block_defines(body, value))
        return HOST;
    return launch_device(value, body->args.at[0]->device);
}

/* `kernel` is the one that the block is in, or NULL. */
static void insert_in_block(Inserter *in, const Block *block, const Op *kernel)
{
    FOR_EACH_OP (op, block) {
        for (int i = 0; i < op->operands.count; i++) {
            const Value *value = op->operands.at[i];
            if (value_is_constant(value) || value->type->kind != TYPE_TENSOR)
                continue;
            int device = kernel ? needed_in_kernel(in->p, kernel, op, i) : partition_operand_device(in->p, op, i);
            if (device == ANYWHERE || device == value->device)
                continue;

            Need need = locate(op, i);
            if (in->remarks && !existing_copy(in, value, device, need.before->block))
                explain(in, &need, device);
            op->operands.at[i] = copy_to(in, &need, device);
        }
        for (int i = 0; i < 2 && op->regions[i]; i++)
            insert_in_block(in, op->regions[i], !kernel && op_is_kernel(op) ? op : kernel);
    }
}

void partition_insert_transfers(Partition *p, Diagnostics *remarks)
{
    Inserter in = {.p = p, .remarks = remarks, .copies.arena = p->arena};

    for (int i = 0; i < p->module->funcs.count; i++)
        insert_in_block(&in, p->module->funcs.at[i]->body, NULL);
}
