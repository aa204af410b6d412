/* -check-nan: follows each float operation with a guard that it has made no NaN from operands that had none. */
#include "passes/passes.h"
#include "passes/uses.h"

static bool can_make_nan(const Op *op)
{
    bool only_moves = op->code == OP_SELECT || op->code == OP_WHERE || op->code == OP_CONVERT;
    bool computes = (op_is_elementwise(op) && !only_moves) || op->code == OP_REDUCE || op->code == OP_CONTRACT;
    return computes && dtype_is_float(op->results.at[0]->type->dtype);
}

/* For each element if `each`, and else for the whole tensor. */
static Value *build_has_no_nan(Builder *b, Value *x, bool each)
{
    Value *is_number = build_binary(b, OP_EQ, x, x);
    return each ? is_number : build_reduce(b, is_number, COMBINE_MIN, ~0U);
}

static void guard_op(Module *module, Op *op)
{
    Builder b = builder_after(module, op);
    bool each = op_is_elementwise(op);
    Value *is_fine = build_has_no_nan(&b, op->results.at[0], each);
    for (int i = 0; i < op->operands.count; i++) {
        Value *was_nan =
            build_binary(&b, OP_XOR, build_has_no_nan(&b, op->operands.at[i], each), const_bool(module, true));
        is_fine = build_binary(&b, OP_OR, is_fine, was_nan);
    }
    const char *message = arena_printf(&module->arena, "'%s' made a NaN %s", op_info[op->code].name,
                                       op->in_derivative ? "in the derivative of this operation" : "going forward");
    build_guard(&b, const_i64(module, 0), build_reduce(&b, is_fine, COMBINE_MIN, ~0U), message, NULL, 0);
}

void pass_check_nan(PassContext *context)
{
    Module *module = context->module;
    for (int i = 0; i < module->funcs.count && !module->is_owned; i++)
        FOR_EACH_NESTED_OP (op, module->funcs.at[i]->body)
            if (can_make_nan(op))
                guard_op(module, op);
    module_summarise(module);
}
