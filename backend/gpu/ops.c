/* The other ops of a kernel: views, updates, copies, branches and loops. */
#include "backend/gpu/writer.h"
#include "ir/devices.h"
#include "ir/ownership.h"

/* ---- Views ---- */

static View stated_shape(Writer *w, const Op *op)
{
    const Type *type = op->results.at[0]->type;
    View shape = shape_of(type->dtype, 0, NULL);
    for (int i = op->operands.count - type->rank; i < op->operands.count; i++)
        add_axis(&shape, register_of(w, op->operands.at[i]), llvm_i64(&w->e, 0));
    return shape;
}

static LLVMValueRef times(Writer *w, LLVMValueRef stride, LLVMValueRef factor)
{
    return stride ? emit_mul(&w->e, stride, factor) : NULL;
}

/* What the subscripts select, where index tensors have yet to move it. Their axes have the stride 0. */
static View selection(Writer *w, const Op *op, int *gathered_at)
{
    Index index = op_index(op);
    View whole = view_of(w, op->operands.at[0]), part = whole;
    part.rank = 0;
    *gathered_at = -1;
    for (int axis = 0; axis < whole.rank; axis++) {
        const Subscript *subscript = &index.at[axis];
        if (axis >= index.count) {
            add_axis(&part, whole.sizes[axis], whole.strides[axis]);
            continue;
        }
        View start = view_of(w, subscript->start);
        if (start.rank == 0 && whole.buffer != NO_BUFFER)
            part.offset = emit_add(&w->e, part.offset, times(w, whole.strides[axis], start.scalar));
        if (subscript->count)
            add_axis(&part, register_of(w, subscript->count),
                     times(w, whole.strides[axis], llvm_i64(&w->e, subscript->step)));
        if (start.rank > 0 && *gathered_at < 0) {
            *gathered_at = part.rank;
            for (int k = 0; k < start.rank; k++)
                add_axis(&part, start.sizes[k], llvm_i64(&w->e, 0));
        }
    }
    return part;
}

static View window(Writer *w, const Op *op)
{
    View source = view_of(w, op->operands.at[0]), view = source;
    view.rank = 0;
    for (int axis = 0; axis < source.rank; axis++) {
        bool splits = axis == op->ints.at[0];
        if (splits)
            add_axis(&view, register_of(w, op->operands.at[1]),
                     times(w, source.strides[axis], llvm_i64(&w->e, op->ints.at[1])));
        add_axis(&view, splits ? register_of(w, op->operands.at[2]) : source.sizes[axis], source.strides[axis]);
    }
    return view;
}

static View rearranged(Writer *w, const Op *op)
{
    View source = view_of(w, op->operands.at[0]), view = stated_shape(w, op);
    if (op->code == OP_RESHAPE)
        view = laid_out(w, view, source.buffer);
    for (int axis = 0; axis < op->ints.count; axis++)
        if (op->ints.at[axis] >= 0)
            view.strides[op->ints.at[axis]] = source.strides[axis];
    view.buffer = source.buffer;
    view.offset = source.offset;
    view.scalar = source.scalar;
    return view;
}

static void write_view(Writer *w, const Op *op)
{
    int gathered_at;
    View view = op->code == OP_EXTRACT  ? selection(w, op, &gathered_at)
                : op->code == OP_WINDOW ? window(w, op)
                                        : rearranged(w, op);
    if (view.rank > 0)
        bind_view(w, op->results.at[0], view);
    else
        bind_scalar(w, op->results.at[0], load_element(w, view));
}

/* ---- Updates and copies ---- */

/* Index tensors may repeat an element. Sums are then atomic if they can be, and the rest is one thread's work. */
static void write_scatter(Writer *w, const Op *op, Destination to, int gathered_at)
{
    Index index = op_index(op);
    View whole = view_of(w, op->operands.at[0]), value = view_of(w, op->operands.at[1]), once = {0};
    bool has_atomic = dtype_bytes(whole.dtype) == 4 || (dtype_bytes(whole.dtype) == 8 && w->target->atomic_add);
    bool is_atomic = w->scope != SCOPE_THREAD && op->code == OP_ACCUMULATE && has_atomic && whole.buffer > NO_BUFFER;
    Sweep alone = is_atomic ? (Sweep){0} : begin_sweep(w, &once), sweep = begin_sweep(w, &to.view);

    to.view = subview(w, to.view, sweep.indices, to.view.rank);
    for (int axis = 0; axis < index.count && whole.buffer != NO_BUFFER; axis++) {
        View indices = view_of(w, index.at[axis].start);
        if (indices.rank == 0)
            continue;
        LLVMValueRef at = load_element(w, subview(w, indices, sweep.indices + gathered_at, indices.rank));
        to.view.offset = emit_add(&w->e, to.view.offset, times(w, whole.strides[axis], at));
    }
    LLVMValueRef element = load_element(w, subview(w, value, sweep.indices, value.rank));
    if (is_atomic)
        add_atomically(w, to.view, element);
    else
        store_element(w, to, element);

    end_sweep(w, &sweep);
    if (!is_atomic)
        end_sweep(w, &alone);
}

static void write_update(Writer *w, const Op *op)
{
    int gathered_at;
    Destination to = {selection(w, op, &gathered_at), op->code == OP_INSERT ? COMBINE_STACK : COMBINE_SUM, 0};
    if (gathered_at >= 0)
        write_scatter(w, op, to, gathered_at);
    else
        copy_to(w, to, view_of(w, op->operands.at[1]));
    bind_view(w, op->results.at[0], view_of(w, op->operands.at[0]));
}

/* A kernel counts no references, so `unique` always copies. */
static void write_copy(Writer *w, const Op *op)
{
    View source = view_of(w, op->operands.at[0]);
    if (op->code == OP_RETAIN && value_is_owned(op->operands.at[0]) && w->scope != SCOPE_GRID)
        bind_view(w, op->results.at[0], source);
    else
        copy_to(w, destination_of(w, op->results.at[0], source), source);
}

static View known_shape(Writer *w, const Type *type)
{
    View shape = shape_of(type->dtype, 0, NULL);
    for (int axis = 0; axis < type->rank; axis++) {
        if (type->sizes[axis] == UNKNOWN_SIZE)
            note_obstacle(w, "a branch in it gives a tensor whose size is not known");
        add_axis(&shape, llvm_i64(&w->e, type->sizes[axis]), NULL);
    }
    return shape;
}

static void write_literal(Writer *w, const Op *op)
{
    Destination to = destination_of(w, op->results.at[0], known_shape(w, op->results.at[0]->type));
    View once = {0};
    Sweep sweep = begin_sweep(w, &once);
    for (int i = 0; i < op->operands.count; i++) {
        store_element(w, to, register_of(w, op->operands.at[i]));
        to.view.offset = emit_add(&w->e, to.view.offset, llvm_i64(&w->e, 1));
    }
    end_sweep(w, &sweep);
}

/* ---- Control flow. A value that crosses it has a home: a variable for a scalar, and a temporary for an array. ---- */

static void write_block(Writer *w, const Block *block)
{
    for (const Op *op = block->first; op != block->last; op = op->next)
        write_op(w, op);
}

static View new_home(Writer *w, View shape)
{
    if (shape.rank > 0)
        return new_temporary(w, shape);
    shape.scalar = new_variable(w, shape.dtype);
    return shape;
}

static void move_home(Writer *w, const View *home, View view)
{
    if (home->rank == 0)
        write_variable(w, home->scalar, view.scalar);
    else if (view.buffer != home->buffer)
        copy_to(w, replacing(*home), view);
}

static void bind_home(Writer *w, const Value *value, const View *home)
{
    if (home->rank > 0)
        bind_view(w, value, *home);
    else
        bind_scalar(w, value, read_variable(w, home->dtype, home->scalar));
}

static void write_if(Writer *w, const Op *op)
{
    View *homes = arena_array(w->views.arena, View, op->results.count);
    for (int i = 0; i < op->results.count; i++)
        homes[i] = new_home(w, known_shape(w, op->results.at[i]->type));
    Conditional branch = emit_if(&w->e, register_of(w, op->operands.at[0]));
    for (int r = 0; r < 2; r++) {
        if (r == 1)
            emit_else(&w->e, &branch);
        write_block(w, op->regions[r]);
        for (int i = 0; i < op->results.count; i++)
            move_home(w, &homes[i], view_of(w, op->regions[r]->last->operands.at[i]));
    }
    emit_end_if(&w->e, &branch);
    for (int i = 0; i < op->results.count; i++)
        bind_home(w, op->results.at[i], &homes[i]);
}

/* An array that is still in another's home is set aside first, since a trip may swap them. */
static void carry(Writer *w, const Op *yield, const View *homes)
{
    View *next = arena_array(w->views.arena, View, yield->operands.count);
    for (int i = 1; i < yield->operands.count; i++) {
        next[i] = view_of(w, yield->operands.at[i]);
        for (int axis = 0; axis < next[i].rank; axis++)
            if (next[i].sizes[axis] != homes[i].sizes[axis])
                note_obstacle(w, "a loop in it carries a tensor whose size may change");
        for (int other = 1; other < yield->operands.count && next[i].rank > 0; other++) {
            if (other != i && homes[other].rank > 0 && next[i].buffer == homes[other].buffer) {
                View aside = new_temporary(w, next[i]);
                copy_to(w, replacing(aside), next[i]);
                next[i] = aside;
            }
        }
    }
    for (int i = 1; i < yield->operands.count; i++)
        move_home(w, &homes[i], next[i]);
}

static void write_loop(Writer *w, const Op *op)
{
    Emitter *e = &w->e;
    const Block *body = op->regions[0];
    View *homes = arena_array(w->views.arena, View, op->results.count), trip = shape_of(DT_I64, 0, NULL);
    trip.scalar = llvm_i64(e, 0);
    for (int i = 0; i < op->results.count; i++) {
        View initial = i == 0 ? trip : view_of(w, op->operands.at[i]);
        homes[i] = new_home(w, initial);
        move_home(w, &homes[i], initial);
    }

    LLVMValueRef limit = register_of(w, op->operands.at[0]);
    LLVMBasicBlockRef start = emit_block(e, "loop"), exit = emit_block(e, "loop.end");
    LLVMBuildCondBr(e->builder, LLVMBuildICmp(e->builder, LLVMIntSLT, trip.scalar, limit, ""), start, exit);
    LLVMPositionBuilderAtEnd(e->builder, start);
    for (int i = 0; i < op->results.count; i++)
        bind_home(w, body->args.at[i], &homes[i]);
    write_block(w, body);
    carry(w, body->last, homes);
    trip.scalar = emit_add(e, register_of(w, body->args.at[0]), llvm_i64(e, 1));
    move_home(w, &homes[0], trip);
    LLVMValueRef has_more = LLVMBuildICmp(e->builder, LLVMIntSLT, trip.scalar, limit, "");
    LLVMValueRef goes_on = LLVMBuildAnd(e->builder, has_more, register_of(w, body->last->operands.at[0]), "");
    LLVMBuildCondBr(e->builder, goes_on, start, exit);

    LLVMPositionBuilderAtEnd(e->builder, exit);
    for (int i = 0; i < op->results.count; i++)
        bind_home(w, op->results.at[i], &homes[i]);
}

/* ---- Any op ---- */

void write_op(Writer *w, const Op *op)
{
    if (op->loc.line) {
        w->loc = op->loc;
        w->target->locate(w->target, op->loc);
    }
    for (int i = 0; i < op->results.count; i++)
        if (op->results.at[i]->type->kind != TYPE_TENSOR)
            note_obstacle(w, USES_HOST_DATA);
    if (w->kernel->obstacle)
        return;

    switch (op->code) {
    case OP_MAP: write_map(w, op); break;
    case OP_CONTRACT: write_contract(w, op); break;
    case OP_IF: write_if(w, op); break;
    case OP_LOOP: write_loop(w, op); break;
    case OP_INSERT:
    case OP_ACCUMULATE: write_update(w, op); break;
    case OP_RETAIN:
    case OP_UNIQUE: write_copy(w, op); break;
    case OP_TENSOR: write_literal(w, op); break;
    case OP_EMPTY: destination_of(w, op->results.at[0], stated_shape(w, op)); break;
    case OP_DIM: bind_scalar(w, op->results.at[0], view_of(w, op->operands.at[0]).sizes[op->ints.at[0]]); break;
    case OP_RELEASE:
    case OP_DEBUG: break;
    default:
        if (op_has(op, IS_VIEW))
            write_view(w, op);
        else if (op_is_elementwise(op) || op->code == OP_GUARD)
            bind_scalar(w, op->results.at[0], gpu_scalar_op(w, op));
        else
            note_obstacle(w, "a kernel cannot hold '%s'", op_info[op->code].name);
    }
}
