/* Chooses the memory of each new array, from how it is used. An array that gets no object of its own is "local": its
 * item has no `value`, so that releasing it does nothing and retaining it copies. */
#include "backend/llvm/placement.h"

#include "backend/llvm/layout.h"
#include "backend/llvm/ops.h"
#include "ir/ownership.h"
#include "runtime/contract.h"

enum {
    MOST_STACK_BYTES = 16 << 10, /* for one array */
    ALIASING_BYTES = 1 << 10,
    MOST_OPS_AHEAD = 64, /* how far to look for what becomes of a result */
    MOST_STEPS = 64,     /* along a chain of views and updates */
};

void note_users(Program *program, const Block *block)
{
    FOR_EACH_NESTED_OP (op, block) {
        FOR_EACH (operand, op->operands) {
            if (!type_is_array(operand->type) || value_is_constant(operand))
                continue;
            Ops *users = map_get(&program->users, operand);
            if (!users) {
                users = arena_new(&program->arena, Ops);
                map_put(&program->users, operand, users);
            }
            vec_push(&program->arena, users, op);
        }
    }
}

/* In order, once for each use. */
static Ops users_of(const Emitter *e, const Value *value)
{
    const Ops *users = map_get(&e->program->users, value);
    return users ? *users : (Ops){0};
}

/* ---- What can be local ---- */

typedef struct {
    const Op *yield; /* may take the array, since it goes to that yield's sink */
    bool is_dense;
    bool is_whole; /* sharing it would be cheaper than a copy */
    int steps;
} Locality;

static bool is_update_of(const Op *op, const Value *value)
{
    return (op->code == OP_INSERT || op->code == OP_ACCUMULATE || op->code == OP_UNIQUE) && op->operands.at[0] == value;
}

static bool can_be_local(const Emitter *e, const Value *value, Locality locality);

static bool suits_local(const Emitter *e, const Op *user, const Value *value, Locality locality)
{
    if (is_update_of(user, value))
        return can_be_local(e, user->results.at[0], locality);
    if (op_is_view(user)) {
        locality.is_whole &= user->code == OP_RESHAPE;
        return (user->code != OP_RESHAPE || locality.is_dense) && can_be_local(e, user->results.at[0], locality);
    }
    switch (user->code) {
    case OP_DIM:
    case OP_EXTRACT:
    case OP_INSERT:
    case OP_ACCUMULATE:
    case OP_CONTRACT:
    case OP_IS_NONE:
    case OP_DEBUG:
    case OP_RELEASE: return true;
    case OP_RETAIN: return !locality.is_whole;
    case OP_YIELD: return user == locality.yield || (user->block->parent && user->block->parent->code == OP_MAP);
    default: return op_has(user, IS_SERVICE) && locality.is_dense;
    }
}

static bool can_be_local(const Emitter *e, const Value *value, Locality locality)
{
    Ops users = users_of(e, value);
    if (++locality.steps > MOST_STEPS)
        return false;
    for (int k = 0; k < users.count; k++)
        if (!suits_local(e, users.at[k], value, locality))
            return false;
    return true;
}

/* ---- Sinks ---- */

/* Whether the op that makes a value can write it to a sink with this combiner. */
static bool can_write(const Value *value, Combiner combiner)
{
    switch (value->op->code) {
    case OP_MAP: {
        Combiner own = (Combiner)value->op->ints.at[value->index];
        return combiner == COMBINE_STACK || own == COMBINE_STACK || own == combiner;
    }
    case OP_CONTRACT: return combiner == COMBINE_STACK || combiner == COMBINE_SUM;
    case OP_EMPTY: return combiner == COMBINE_STACK;
    case OP_IF:
    case OP_TENSOR:
    case OP_RETAIN: return true;
    default: return false;
    }
}

static bool is_made_in(const Value *value, const Block *block)
{
    return value->kind == VALUE_RESULT && value->op->block == block;
}

/* Whether a guard lies between two ops of a block. What comes after it may rely on it, and so must not be done before.
 */
static bool is_guarded_from(const Op *first, const Op *last)
{
    for (const Op *op = first->next; op != last; op = op->next)
        if (op_effects(op) & FX_PINNED)
            return true;
    return false;
}

bool offer_sink(Emitter *e, const Op *yield, const Value *value, const Sink *sink)
{
    if (!type_is_array(value->type))
        return false;
    bool stores = sink->combiner == COMBINE_STACK;
    while (stores && is_made_in(value, yield->block) && value->op->operands.count &&
           is_update_of(value->op, value->op->operands.at[0]))
        value = value->op->operands.at[0];
    if (!is_made_in(value, yield->block) || !can_write(value, sink->combiner) || map_get(&e->frame->sinks, value))
        return false;
    if (type_element_count(value->type) == UNKNOWN_SIZE && is_guarded_from(value->op, yield))
        return false;

    Locality locality = {.yield = yield, .is_dense = sink->tensor.dense, .is_whole = true};
    if (stores ? !can_be_local(e, value, locality) : users_of(e, value).count != 1)
        return false;
    map_put(&e->frame->sinks, value, sink);
    return true;
}

/* ---- Results that go into a slice ---- */

static bool reads(const Op *op, const Value *base)
{
    for (int k = 0; k < op->operands.count; k++)
        if (view_base(op->operands.at[k]) == base)
            return true;
    for (int region = 0; region < 2 && op->regions[region]; region++)
        FOR_EACH_OP (inner, op->regions[region])
            if (reads(inner, base))
                return true;
    return false;
}

static bool defines_operand(const Op *op, const Op *user, int first)
{
    for (int k = first; k < user->operands.count; k++)
        if (user->operands.at[k]->kind == VALUE_RESULT && user->operands.at[k]->op == op)
            return true;
    return false;
}

/* Whether an op may give up a count of the target's object, without which `unique` would have to copy. */
static bool may_unshare(const Emitter *e, const Op *op, const Value *target)
{
    for (int k = 0; k < op->operands.count; k++) {
        const Value *operand = op->operands.at[k];
        if (value_is_trivial(operand) || !op_consumes(op, k) || is_update_of(op, operand))
            continue;
        if (type_is_array(operand->type) && operand->type->dtype != target->type->dtype)
            continue;
        bool is_fresh = value_op(operand, OP_MAP) || value_op(operand, OP_CONTRACT) || value_op(operand, OP_TENSOR);
        if (!is_fresh || !can_be_local(e, operand, (Locality){.is_dense = true, .is_whole = true}))
            return true;
    }
    return op->code == OP_IF;
}

/* Whether an update could be done as early as `maker`. It sets `unique` if that op would have to come along. */
static bool can_update_early(const Emitter *e, const Op *maker, const Op *update, const Op **unique)
{
    const Value *target = update->operands.at[0];
    int distance = 0;
    *unique = NULL;
    for (const Op *op = maker; op != update; op = op->next) {
        if (!op || ++distance > MOST_OPS_AHEAD)
            return false;
        if (op == value_op(target, OP_UNIQUE))
            *unique = op;
    }
    const Value *original = *unique ? (*unique)->operands.at[0] : target;
    for (const Op *op = maker; op != update; op = op->next) {
        if (op == *unique)
            continue;
        if (defines_operand(op, update, 2) || (original->kind == VALUE_RESULT && original->op == op) ||
            reads(op, target) || reads(op, original) || (*unique && may_unshare(e, op, target)))
            return false;
    }
    return !is_guarded_from(maker, update);
}

/* If all that becomes of a result is to be inserted or accumulated, gives it that place. */
static const Sink *absorbing_update(Emitter *e, const Value *result)
{
    Ops users = users_of(e, result);
    if (users.count != 2 || users.at[1]->code != OP_RELEASE)
        return NULL;
    const Op *update = users.at[0], *unique;
    if ((update->code != OP_INSERT && update->code != OP_ACCUMULATE) || update->operands.at[1] != result ||
        !can_write(result, update->code == OP_INSERT ? COMBINE_STACK : COMBINE_SUM) ||
        !can_update_early(e, result->op, update, &unique))
        return NULL;

    if (unique) {
        emit_op(e, unique);
        map_put(&e->frame->emitted_early, unique, unique);
    }
    map_put(&e->frame->absorbed, update, update);
    Sink *sink = arena_new(e->arena, Sink);
    *sink = update_sink(e, update);
    return sink;
}

/* ---- Results that overwrite an input ---- */

static bool is_used_in(const Emitter *e, const Value *value, const Block *block)
{
    Ops users = users_of(e, value);
    FOR_EACH (user, users)
        if (op_is_inside(user, block) || (op_is_view(user) && is_used_in(e, user->results.at[0], block)))
            return true;
    return false;
}

static bool is_subscript(const Op *op, int axis, const Value *index)
{
    if (op->code != OP_EXTRACT || op_is_view(op))
        return false;
    return op_index(op).at[axis].start == index;
}

/* Whether each iteration of the map that makes `result` reads only its own row of `input`, along `axis`, and is done
 * with each part of that row before it writes there. */
static bool reads_before_writing(const Emitter *e, const Value *result, const Value *input, int axis)
{
    const Op *map = value_op(result, OP_MAP);
    if (!map || map->ints.at[result->index] != COMBINE_STACK)
        return false;
    const Block *body = map->regions[0];
    Ops users = users_of(e, input);
    FOR_EACH (user, users) {
        if (!op_is_inside(user, body)) {
            if (op_is_view(user) && is_used_in(e, user->results.at[0], body))
                return false;
        } else if (user->code != OP_DIM && !is_subscript(user, axis, body->args.at[0])) {
            return false;
        }
    }
    const Value *row = body->last->operands.at[result->index];
    if (type_is_scalar(row->type))
        return true;
    if (!is_made_in(row, body))
        return false;
    for (const Op *op = row->op->next; op; op = op->next)
        if (reads(op, input))
            return false;
    return row->op->code == OP_TENSOR || reads_before_writing(e, row, input, axis + 1);
}

/* An input that dies right after the map, and that the result may overwrite as it goes. */
static const Value *dying_input(Emitter *e, const Value *result)
{
    if (result->op->code != OP_MAP)
        return NULL;
    int distance = 0;
    for (const Op *op = result->op->next; op->code == OP_RELEASE && distance++ < MOST_OPS_AHEAD; op = op->next) {
        const Value *input = op->operands.at[0];
        if (input->type != result->type || input->device != HOST || !value_is_owned(input) ||
            map_get(&e->frame->absorbed, op))
            continue;
        if ((input->kind == VALUE_RESULT && input->op == result->op) || !value_of(e, input))
            continue;
        if (reads_before_writing(e, result, input, 0)) {
            map_put(&e->frame->absorbed, op, op);
            return input;
        }
    }
    return NULL;
}

/* The input's object if nothing shares it and it has the right shape, and else a new one. */
static LLVMValueRef reuse_or_allocate(Emitter *e, const Item *input, const Strided *shape)
{
    LLVMBuilderRef b = e->builder;
    LLVMValueRef object = emit_variable(e, e->ptr), fits = emit_is_unshared(e, input->value);
    for (int axis = 0; axis < shape->rank; axis++)
        if (input->tensor.sizes[axis] != shape->sizes[axis])
            fits = LLVMBuildAnd(b, fits, LLVMBuildICmp(b, LLVMIntEQ, input->tensor.sizes[axis], shape->sizes[axis], ""),
                                "");
    Conditional reuses = emit_if(e, fits);
    emit_object_retain(e, input);
    LLVMBuildStore(b, input->value, object);
    emit_else(e, &reuses);
    LLVMBuildStore(b, emit_tensor_object(e, shape), object);
    emit_end_if(e, &reuses);
    return emit_read(e, object);
}

/* ---- New memory ---- */

/* Gives a dense tensor room on the stack, if it is small and there is any. */
static bool take_stack(Emitter *e, Strided *tensor)
{
    int64_t count = known_element_count(tensor), bytes = dtype_bytes(tensor->dtype);
    if (count <= 0 || count > MOST_STACK_BYTES / bytes || count * bytes > e->frame->stack_left)
        return false;
    e->frame->stack_left -= count * bytes;
    /* Rows whose length is a power of two would otherwise all compete for the same sets of the cache. */
    int64_t padding = count * bytes % ALIASING_BYTES == 0 ? CACHE_LINE / bytes : 0;
    tensor->data = emit_stack_array(e, tensor->dtype, count + padding);
    return true;
}

static Item in_object(Emitter *e, Strided tensor, LLVMValueRef object)
{
    tensor.data = emit_object_data(e, object);
    return (Item){.value = object, .is_whole = true, .tensor = tensor};
}

Item emit_temporary(Emitter *e, DType dtype, int rank, const LLVMValueRef *sizes)
{
    Strided tensor = dense_tensor(e, dtype, rank, sizes, NULL);
    return take_stack(e, &tensor) ? (Item){.tensor = tensor} : in_object(e, tensor, emit_tensor_object(e, &tensor));
}

static Item new_array(Emitter *e, const Value *result, const LLVMValueRef *sizes)
{
    Strided tensor = dense_tensor(e, result->type->dtype, result->type->rank, sizes, NULL);
    if (can_be_local(e, result, (Locality){.is_dense = true, .is_whole = true}) && take_stack(e, &tensor)) {
        int axis = best_local_axis(e, result);
        return (Item){.tensor = axis < 0 ? tensor : with_fastest_axis(e, &tensor, axis)};
    }
    const Value *input = e->program->options->optimise && !e->frame->is_hoisting ? dying_input(e, result) : NULL;
    if (!input)
        return in_object(e, tensor, emit_tensor_object(e, &tensor));
    Item dying = item_of(e, input);
    return in_object(e, tensor, reuse_or_allocate(e, &dying, &tensor));
}

Sink place_result(Emitter *e, const Value *result, const LLVMValueRef *sizes)
{
    const Type *type = result->type;
    LLVMValueRef best[MAX_RANK];
    for (int axis = 0; axis < type->rank; axis++)
        best[axis] = type->sizes[axis] == UNKNOWN_SIZE ? sizes[axis] : llvm_i64(e, type->sizes[axis]);

    const Sink *given = map_get(&e->frame->sinks, result);
    if (!given && !e->frame->is_hoisting)
        given = absorbing_update(e, result);
    Item item = given ? (Item){.tensor = given->tensor} : new_array(e, result, best);
    Sink sink = given ? *given : (Sink){.tensor = item.tensor, .terms = 1};
    for (int axis = 0; axis < type->rank; axis++)
        if (LLVMIsConstant(best[axis]))
            item.tensor.sizes[axis] = sink.tensor.sizes[axis] = best[axis];
    bind_item(e, result, item);
    return sink;
}
