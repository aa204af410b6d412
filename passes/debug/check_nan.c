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

static void require(Builder *b, Value *is_fine, const char *operation)
{
    const char *message = arena_printf(&b->module->arena, "'%s' made a NaN %s", operation,
                                       b->in_derivative ? "in the derivative of this operation" : "going forward");
    build_guard(b, const_i64(b->module, 0), build_reduce(b, is_fine, COMBINE_MIN, ~0U), message, NULL, 0);
}

static Value *or_was_nan(Builder *b, Value *is_fine, Value *had_no_nan)
{
    return build_binary(b, OP_OR, is_fine, build_binary(b, OP_XOR, had_no_nan, const_bool(b->module, true)));
}

static void guard_op(Module *module, Op *op)
{
    Builder b = builder_after(module, op);
    bool each = op_is_elementwise(op);
    Value *is_fine = build_has_no_nan(&b, op->results.at[0], each);
    for (int i = 0; i < op->operands.count; i++)
        is_fine = or_was_nan(&b, is_fine, build_has_no_nan(&b, op->operands.at[i], each));
    require(&b, is_fine, op->code == OP_REDUCE ? combiner_names[op->ints.at[0]] : op_info[op->code].name);
}

/* Only the part that it adds to is looked at, and that before it is overwritten. */
static void guard_accumulation(Module *module, Op *op)
{
    Builder before = builder_before(module, op), b = builder_after(module, op);
    Index index = op_index(op);
    Value *had_no_nan = build_has_no_nan(&before, build_extract(&before, op->operands.at[0], &index), false);
    Value *is_fine = build_has_no_nan(&b, build_extract(&b, op->results.at[0], &index), false);
    is_fine = or_was_nan(&b, is_fine, had_no_nan);
    require(&b, or_was_nan(&b, is_fine, build_has_no_nan(&b, op->operands.at[1], false)), "add");
}

/* The map gains a result that says whether what it folded had no NaN. */
static void guard_folds(Module *module, Op *map)
{
    Builder end = builder_before(module, map->regions[0]->last), b = builder_after(module, map);
    for (int k = 0, count = map->results.count; k < count; k++) {
        if (map->ints.at[k] == COMBINE_STACK || !dtype_is_float(map->results.at[k]->type->dtype))
            continue;
        Value *has_no_nan = build_has_no_nan(&end, end.before->operands.at[k], false);
        Value *had_no_nan = map_add_result(module, map, COMBINE_MIN, has_no_nan, &(Shape){0});
        Value *is_fine = build_has_no_nan(&b, map->results.at[k], false);
        require(&b, or_was_nan(&b, is_fine, had_no_nan), combiner_names[map->ints.at[k]]);
    }
}

static void guard_function(Module *module, const Func *func)
{
    FOR_EACH_NESTED_OP (op, func->body) {
        if (op->code == OP_MAP)
            guard_folds(module, op);
        else if (op->code == OP_ACCUMULATE && dtype_is_float(op->results.at[0]->type->dtype))
            guard_accumulation(module, op);
        else if (can_make_nan(op))
            guard_op(module, op);
    }
}

void pass_check_nan(PassContext *context)
{
    Module *module = context->module;
    for (int i = 0; i < module->funcs.count; i++)
        guard_function(module, module->funcs.at[i]);
    module_summarise(module);
}
