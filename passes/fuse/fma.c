/* Fuses a scalar product into the sum that is its only use. It runs after every pass that copies arithmetic.
 * A GPU's own work is left to its back end. */
#include "passes/passes.h"
#include "passes/uses.h"

static void fuse_product(Module *module, Op *sum, int side)
{
    Op *product = sum->operands.at[side]->op;
    Builder b = builder_before(module, sum);
    Value *x = product->operands.at[0], *y = product->operands.at[1], *addend = sum->operands.at[1 - side];
    if (sum->code == OP_SUB && side == 0)
        addend = build_unary(&b, OP_NEG, addend);
    else if (sum->code == OP_SUB)
        y = build_unary(&b, OP_NEG, y);

    sum->code = OP_FMA;
    sum->operands.at[0] = x;
    sum->operands.at[1] = y;
    op_add_operand(module, sum, addend);
    op_remove(product);
}

void pass_form_fma(PassContext *context)
{
    for (int i = 0; i < context->module->funcs.count; i++) {
        const Block *body = context->module->funcs.at[i]->body;
        Map uses = {.arena = context->scratch};
        count_uses(&uses, body, 1);
        FOR_EACH_NESTED_OP (op, body) {
            for (int side = 1; side >= 0 && (op->code == OP_ADD || op->code == OP_SUB); side--) {
                const Value *term = op->operands.at[side];
                if (value_op(term, OP_MUL) && map_get_int(&uses, term) == 1 && term->op->block == op->block &&
                    dtype_is_float(term->type->dtype) && op->results.at[0]->type->rank == 0 &&
                    op->results.at[0]->device == HOST)
                    fuse_product(context->module, op, side);
            }
        }
    }
}
