/* Finds the ops that a GPU cannot run, by asking its back end. */
#include "passes/ownership/steps.h"
#include "passes/partition/partition.h"

enum { LONGEST_LITERAL = 64 }; /* a longer one is made on the host, and sent */

/* The copies that ownership places are part of a kernel, so the back end sees the op in an owned function. */
static const char *try_kernel(const Partition *p, const Op *op)
{
    Module *module = p->module;
    Func *func = arena_new(p->arena, Func);
    func->body = arena_new(p->arena, Block);
    func->body->func = func;

    Map copies = {.arena = p->arena};
    Values inputs = kernel_inputs(p->arena, op);
    for (int i = 0; i < inputs.count; i++) {
        Value *parameter = block_add_arg(module, func->body, inputs.at[i]->type);
        parameter->borrowed = !value_is_trivial(parameter);
        map_put(&copies, inputs.at[i], parameter);
    }
    Builder b = builder_at_end(module, func->body, op->loc);
    const Op *copy = build_clone(&b, op, &copies);
    build_yield(&b, NULL, 0);
    own_function(module, NULL, func);
    return p->accelerator->obstacle(p->accelerator, copy);
}

/* Such ops are many, and only their types matter. */
static bool lacks_scalar_op(Partition *p, const Op *op)
{
    int key[] = {op->code, vec_last(&op->operands)->type->dtype, op->results.at[0]->type->dtype};
    bool *lacks = map_get_bytes(&p->scalar_ops, key, sizeof key);
    if (!lacks) {
        lacks = arena_new(p->arena, bool);
        *lacks = try_kernel(p, op) != NULL;
        map_put_bytes(&p->scalar_ops, key, sizeof key, lacks);
    }
    return *lacks;
}

bool partition_finds_obstacle(Partition *p, const Op *op)
{
    if (!p->accelerator || op_has(op, IS_VIEW | HAS_SIZES))
        return false;
    if (op->code == OP_TENSOR)
        return op->operands.count > LONGEST_LITERAL;
    if (op_is_elementwise(op))
        return lacks_scalar_op(p, op);

    const char *obstacle = try_kernel(p, op);
    if (obstacle)
        diag_remark(p->diags, place_in_source(op), "this runs on the host, since %s", obstacle);
    return obstacle != NULL;
}
