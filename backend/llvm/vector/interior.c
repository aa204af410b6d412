/* Finds a stencil's interior, where a vector loop needs no masks. */
#include "backend/llvm/vector/interior.h"

/* A wholesale update compares its indices as i32. */
static bool is_index(const Value *value, const Op *map)
{
    if (value_op(value, OP_CONVERT) && value->type->dtype == DT_I32)
        value = value->op->operands.at[0];
    return value == map->regions[0]->args.at[0];
}

static bool bounds_index(const Op *op, const Op *map)
{
    if (op->code != OP_LT && op->code != OP_LE)
        return false;
    const Value *x = op->operands.at[0], *y = op->operands.at[1];
    return is_index(x, map) ? !block_defines(map->regions[0], y)
                            : is_index(y, map) && !block_defines(map->regions[0], x);
}

static void add_conditions(Arena *arena, Ops *conditions, Map *seen, const Value *condition, const Op *map)
{
    if (condition->kind != VALUE_RESULT || map_get(seen, condition))
        return;
    map_put(seen, condition, condition);
    const Op *op = condition->op;
    for (int k = 0; k < 2 && op->code == OP_AND; k++)
        add_conditions(arena, conditions, seen, op->operands.at[k], map);
    if (op->block == map->regions[0] && bounds_index(op, map))
        vec_push(arena, conditions, op);
}

Ops interior_conditions(Arena *arena, const Op *map)
{
    Ops conditions = {0};
    Map seen = {.arena = arena};
    FOR_EACH_NESTED_OP (op, map->regions[0]) {
        if ((op->code == OP_DIV || op->code == OP_MOD) && is_index(op->operands.at[0], map))
            return (Ops){0}; /* these count on vectors that start at a multiple of their width */
        if (op->code == OP_IF)
            add_conditions(arena, &conditions, &seen, op->operands.at[0], map);
    }
    return conditions;
}

Interior emit_interior(Emitter *e, const Ops *conditions)
{
    LLVMValueRef zero = llvm_i64(e, 0), farthest = llvm_i64(e, INT32_MAX);
    Interior interior = {zero, farthest};
    FOR_EACH (op, *conditions) {
        bool is_end = is_index(op->operands.at[0], op->block->parent);
        LLVMValueRef bound = LLVMBuildSExt(e->builder, value_of(e, op->operands.at[is_end]), e->i64, "");
        bound = emit_add(e, emit_min(e, bound, farthest), llvm_i64(e, is_end == (op->code == OP_LE)));
        if (is_end)
            interior.end = emit_min(e, interior.end, emit_max(e, bound, zero));
        else
            interior.begin = emit_max(e, interior.begin, bound);
    }
    return interior;
}
