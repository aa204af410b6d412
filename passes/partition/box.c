/* Gives memory to the scalars that stay on a GPU between its kernels. Each lies in a box, a tensor of one element,
 * which loops, calls and lists then carry like any other. A launch reads it through an `unbox` just before it, and a
 * `tensor` just after a launch is the box of a scalar that it gives. */
#include "passes/partition/partition.h"
#include "passes/rewrite.h"

enum { LONGEST_RUN = 32 }; /* of ops in one kernel, each of whose operands may be a buffer */

typedef struct {
    Partition *p;
    Module *module;
    Map uses;      /* how many each value has */
    Map stand_ins; /* a scalar's box, or its new copy on the host */
} Boxer;

static const Type *boxed_type(Module *module, const Type *type)
{
    if (type->element)
        return (type->kind == TYPE_LIST ? type_list : type_variable)(module, boxed_type(module, type->element));
    return type_is_scalar(type) ? type_tensor(module, type->dtype, 1, (const int64_t[]){1}) : type;
}

static Value *on_device(Value *value, int device)
{
    value->device = device;
    return value;
}

static Value *build_box(Builder *b, Value *scalar, int device)
{
    return on_device(build_tensor(b, boxed_type(b->module, scalar->type), &scalar), device);
}

/* ---- Arithmetic: each run of it is one kernel, of one iteration ---- */

static bool is_scalar_work(const Op *op)
{
    bool computes = op_computes(op) && op->code != OP_CONTRACT;
    return op->code == OP_DIM || (computes && type_is_scalar(op->results.at[0]->type));
}

/* The host's arithmetic in between cannot use the device's, which a transfer would have to bring. */
static Op *gather_run(Boxer *x, Op *first, int device)
{
    Op *end = first;
    for (int length = 0; length < LONGEST_RUN && is_scalar_work(end); end = end->next) {
        if (end->results.at[0]->device == device)
            length++;
        else if (end->results.at[0]->device != HOST)
            break;
    }

    Builder b = builder_before(x->module, end);
    b.loc = first->loc;
    Op *map = build_map(&b, const_i64(x->module, 1));
    Block *body = map->regions[0];
    body->args.at[0]->device = device;
    for (Op *op = first, *next; op != map; op = next) {
        next = op->next;
        if (op->results.at[0]->device == device)
            op_move(op, body, body->last);
    }

    count_uses(&x->uses, body, -1);
    for (const Op *op = body->first; op != body->last; op = op->next) {
        Value *scalar = op->results.at[0];
        if (map_get_int(&x->uses, scalar) > 0)
            map_put(&x->stand_ins, scalar,
                    on_device(map_add_result(x->module, map, COMBINE_STACK, scalar, &(Shape){0}), device));
    }
    return map;
}

/* ---- Launches ---- */

static void box_launch(Boxer *x, Op *op)
{
    Builder before = builder_before(x->module, op), after = builder_after(x->module, op);
    Values inputs = kernel_inputs(x->p->arena, op);
    Map scalars = {.arena = x->p->arena};

    for (int i = 0; i < inputs.count; i++) {
        Value *given = map_get(&x->stand_ins, inputs.at[i]);
        if (given && type_is_array(given->type)) {
            const Type *type = type_scalar(x->module, given->type->dtype);
            given = on_device(build_typed(&before, OP_UNBOX, type, VALUES(given)), given->device);
        }
        if (given)
            map_put(&scalars, inputs.at[i], given);
    }
    replace_operands(&scalars, op);
    if (op->regions[0])
        replace_in_block(&scalars, op->regions[0]);

    FOR_EACH (result, op->results)
        if (result->device != HOST && type_is_scalar(result->type))
            map_put(&x->stand_ins, result, build_box(&after, result, result->device));
}

/* ---- What carries boxes ---- */

/* Returns whether it was a scalar. */
static bool retype(Boxer *x, Value *value)
{
    bool is_boxed = value->device != HOST && type_is_scalar(value->type);
    if (value->device != HOST)
        value->type = boxed_type(x->module, value->type);
    if (is_boxed)
        map_put(&x->stand_ins, value, value);
    return is_boxed;
}

/* A scalar reaches the device as the argument of a launch, and comes back in its box. */
static void box_transfer(Boxer *x, Op *recv)
{
    Op *send = recv->prev;
    Value *result = recv->results.at[0];
    Builder b = builder_after(x->module, recv);

    if (result->device == HOST) {
        result->type = send->operands.at[0]->type;
        Index first = index_of(VALUES(const_i64(x->module, 0)));
        map_put(&x->stand_ins, result, build_extract(&b, result, &first));
    } else {
        map_put(&x->stand_ins, result, build_box(&b, send->operands.at[0], result->device));
        op_remove(send);
        op_remove(recv);
    }
}

/* Where a container would give a scalar 0, it now gives `none`. */
static Value *or_zero(Builder *b, Value *box)
{
    Op *choice = build_if(b, build_typed(b, OP_IS_NONE, type_scalar(b->module, DT_BOOL), VALUES(box)));
    Builder absent = builder_inside(b, choice->regions[0]), present = builder_inside(b, choice->regions[1]);
    build_yield(&absent, VALUES(build_box(&absent, const_number(b->module, box->type->dtype, 0), box->device)));
    build_yield(&present, VALUES(box));
    finish_results(b->module, choice);
    return on_device(choice->results.at[0], box->device);
}

static void box_operand(Boxer *x, Op *op, int index)
{
    Value **operand = &op->operands.at[index], *given = map_get(&x->stand_ins, *operand);
    if (given)
        *operand = given;
    if (!value_is_constant(*operand))
        return;

    int device = partition_operand_device(x->p, op, index);
    Builder b = builder_before(x->module, op);
    if (device >= 0 && type_is_scalar((*operand)->type))
        *operand = build_box(&b, *operand, device);
    else if (device >= 0)
        *operand = const_none(x->module, boxed_type(x->module, (*operand)->type));
}

static void box_result(Boxer *x, Op *op, Value *result)
{
    const Value *returned =
        op->callee && result->device != HOST ? op->callee->body->last->operands.at[result->index] : NULL;
    Builder b = builder_after(x->module, op);

    if (returned && value_is_constant(returned) && returned->type->element) { /* an empty list is at home anywhere */
        map_put(&x->stand_ins, result, const_none(x->module, boxed_type(x->module, result->type)));
        result->type = returned->type;
    } else if (retype(x, result) && !op->callee && !op->regions[0]) {
        map_put(&x->stand_ins, result, or_zero(&b, result));
    }
}

static void box_block(Boxer *x, Block *block)
{
    for (int i = 0; i < block->args.count; i++)
        retype(x, block->args.at[i]);
    for (Op *op = block->first; op; op = op->next)
        if (is_scalar_work(op) && op->results.at[0]->device != HOST)
            op = gather_run(x, op, op->results.at[0]->device);

    FOR_EACH_OP (op, block) {
        if (op->code == OP_DEBUG && remap(&x->stand_ins, op->operands.at[0])->device != HOST) {
            op_remove(op); /* a debugger cannot read the device's memory */
        } else if (op_computes(op) || op_is_kernel(op)) {
            box_launch(x, op);
        } else if (op->code == OP_RECV && type_is_scalar(op->results.at[0]->type)) {
            box_transfer(x, op);
        } else {
            for (int i = 0; i < op->operands.count; i++)
                box_operand(x, op, i);
            for (int r = 0; r < 2 && op->regions[r]; r++)
                box_block(x, op->regions[r]);
            for (int i = 0; i < op->results.count; i++)
                box_result(x, op, op->results.at[i]);
        }
    }
}

void partition_box_scalars(Partition *p, Func *func)
{
    Boxer x = {p, p->module, {.arena = p->arena}, {.arena = p->arena}};

    for (int i = 0; i < func->results.count; i++)
        if (func->body->last->operands.at[i]->device != HOST)
            func->results.at[i] = boxed_type(p->module, func->results.at[i]);
    count_uses(&x.uses, func->body, 1);
    box_block(&x, func->body);
}
