/* Variables. Each has stack slots, which assignments store to. -O keeps a scalar's in registers. A tensor
 * is described as C's variable-length arrays are: by the address of its elements, and a nameless variable for each
 * size. That address is null whenever the memory is not the tensor's. */
#include "backend/llvm/debug/scope.h"

#include "ir/labels.h"
#include "ir/ownership.h"

#include <string.h>

enum { DW_ATE_BOOLEAN = 0x02, DW_ATE_FLOAT = 0x04, DW_ATE_SIGNED = 0x05, DW_ATE_UNSIGNED = 0x07, DW_OP_DEREF = 0x06 };
enum { MOST_BLOCK_DEPTH = 100 };

typedef struct {
    int64_t number;
    const Type *type;
    LLVMValueRef value; /* the slot of a scalar, or of a tensor's address */
    LLVMValueRef sizes[MAX_RANK];
    LLVMValueRef owner; /* the id of the Viewers whose array it shows */
} Variable;

typedef struct {
    int64_t id;
    Vec(const Variable *) variables;
} Viewers;

/* ---- Declaring ---- */

/* Debuggers tell bf16 from f16 by this name alone. */
static LLVMMetadataRef scalar_type(const Emitter *e, DType dtype)
{
    const char *name = dtype == DT_BF16 ? "__bf16" : dtype_name(dtype);
    unsigned encoding = dtype_is_float(dtype) ? DW_ATE_FLOAT : DW_ATE_SIGNED;
    if (dtype == DT_BOOL || dtype == DT_U8)
        encoding = dtype == DT_BOOL ? DW_ATE_BOOLEAN : DW_ATE_UNSIGNED;
    return LLVMDIBuilderCreateBasicType(e->unit->debug, name, strlen(name), 8ULL * dtype_bytes(dtype), encoding,
                                        LLVMDIFlagZero);
}

/* A slot that is zero from the function's start. A tensor's must stay in memory: LLVM cannot follow its parts into
 * registers. */
static LLVMValueRef new_slot(Emitter *e, LLVMTypeRef type, bool stays)
{
    LLVMValueRef slot = emit_variable(e, type);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(e->context);
    LLVMPositionBuilderBefore(builder, LLVMGetLastInstruction(LLVMGetEntryBasicBlock(e->function)));
    LLVMSetVolatile(LLVMBuildStore(builder, LLVMConstNull(type), slot), stays);
    LLVMDisposeBuilder(builder);
    return slot;
}

static void locate(Emitter *e, const DebugRoutine *routine, LLVMMetadataRef variable, LLVMValueRef slot, bool indirect)
{
    LLVMMetadataRef path = LLVMDIBuilderCreateExpression(e->unit->debug, (uint64_t[]){DW_OP_DEREF}, indirect);
    LLVMDIBuilderInsertDeclareRecordBefore(e->unit->debug, slot, variable, path, debug_location(e, routine, (Loc){0}),
                                           LLVMGetLastInstruction(LLVMGetEntryBasicBlock(e->function)));
}

/* The C API makes only constant ranges, so the count, which is a range's first operand, is replaced afterwards. Equal
 * variables would be merged, so each size has a line number of its own. */
static LLVMMetadataRef declare_size(Emitter *e, const DebugRoutine *routine, LLVMValueRef slot)
{
    LLVMMetadataRef size = LLVMDIBuilderCreateAutoVariable(e->unit->debug, routine->innermost->scope, "", 0,
                                                           routine->file, ++e->frame->debug->size_count,
                                                           scalar_type(e, DT_I64), true, LLVMDIFlagArtificial, 0);
    locate(e, routine, size, slot, false);
    LLVMMetadataRef range = LLVMDIBuilderGetOrCreateSubrange(e->unit->debug, 0, 0);
    LLVMReplaceMDNodeOperandWith(LLVMMetadataAsValue(e->context, range), 0, size);
    return range;
}

static Variable *declare(Emitter *e, const DebugRoutine *routine, const Label *label, const Type *type)
{
    LLVMDIBuilderRef b = e->unit->debug;
    Variable *variable = arena_new(e->arena, Variable);
    *variable = (Variable){.number = label->number, .type = type};
    variable->value = new_slot(e, value_type(e, type) == e->i1 ? e->i8 : value_type(e, type), type_is_array(type));

    LLVMMetadataRef described = scalar_type(e, type->dtype), ranges[MAX_RANK], scope = routine->innermost->scope;
    for (int axis = 0; axis < type->rank; axis++) {
        variable->sizes[axis] = new_slot(e, e->i64, true);
        ranges[axis] = declare_size(e, routine, variable->sizes[axis]);
    }
    if (type_is_array(type)) {
        variable->owner = new_slot(e, e->i64, false);
        described = LLVMDIBuilderCreateArrayType(b, 0, 0, described, ranges, type->rank);
    }

    size_t length = strlen(label->name);
    unsigned line = (unsigned)label->loc.line;
    LLVMMetadataRef record =
        e->op->code == OP_DEBUG && debug_is_in_prologue(e->op) && scope == e->frame->debug->own->outermost.scope
            ? LLVMDIBuilderCreateParameterVariable(b, scope, label->name, length, ++e->frame->debug->parameter_count,
                                                   routine->file, line, described, true, LLVMDIFlagZero)
            : LLVMDIBuilderCreateAutoVariable(b, scope, label->name, length, routine->file, line, described, true,
                                              LLVMDIFlagZero, 0);
    locate(e, routine, record, variable->value, type_is_array(type));
    map_put_string(&routine->innermost->variables, label->name, variable);
    return variable;
}

/* LLVM and debuggers walk blocks recursively, so a very deep one gives up the sight of those round it. */
static void open_block(Emitter *e, DebugRoutine *routine, Loc loc)
{
    DebugBlock *outer = routine->innermost->depth < MOST_BLOCK_DEPTH ? routine->innermost : &routine->outermost;
    DebugBlock *block = routine->innermost = arena_new(e->arena, DebugBlock);
    *block = (DebugBlock){NULL, {.arena = e->arena}, e->op->block, outer, outer->depth + 1};
    block->scope = LLVMDIBuilderCreateLexicalBlock(e->unit->debug, outer->scope, routine->file, (unsigned)loc.line,
                                                   (unsigned)loc.column);
}

static const Variable *variable_for(Emitter *e, const Label *label, const Type *type)
{
    DebugRoutine *routine = debug_routine_at(e, label->loc);
    const Variable *seen = map_get_string(&routine->innermost->variables, label->name);
    for (const DebugBlock *block = routine->innermost->outer; block && !seen; block = block->outer)
        seen = map_get_string(&block->variables, label->name);
    if (seen && seen->number == label->number && seen->type->dtype == type->dtype && seen->type->rank == type->rank)
        return seen;
    if (seen)
        open_block(e, routine, label->loc);
    return declare(e, routine, label, type);
}

/* ---- Assigning ---- */

static void keep_if(Emitter *e, LLVMValueRef condition, LLVMValueRef slot)
{
    LLVMTypeRef type = LLVMGetAllocatedType(slot);
    LLVMValueRef old = LLVMBuildLoad2(e->builder, type, slot, "");
    LLVMBuildStore(e->builder, LLVMBuildSelect(e->builder, condition, old, LLVMConstNull(type), ""), slot);
}

static void show_only_if(Emitter *e, const Variable *variable, LLVMValueRef condition)
{
    keep_if(e, condition, variable->value);
    keep_if(e, condition, variable->sizes[0]);
}

static int64_t add_viewer(Emitter *e, Value *array, const Variable *variable)
{
    Map *all = &e->frame->debug->viewers;
    Viewers *viewers = map_get(all, view_base(array));
    if (!viewers) {
        viewers = arena_new(e->arena, Viewers);
        viewers->id = all->count + 1;
        map_put(all, view_base(array), viewers);
    }
    if (viewers->variables.count == 0 || vec_last(&viewers->variables) != variable)
        vec_push(e->arena, &viewers->variables, variable);
    return viewers->id;
}

static void assign(Emitter *e, const Label *label, Value *value, bool is_readable)
{
    if (value->device != HOST) /* a debugger cannot read a GPU's memory */
        return;
    const Variable *variable = variable_for(e, label, value->type);
    Item item = item_of(e, value);
    if (type_is_scalar(value->type)) {
        store_cell(e, value->type, &item, variable->value);
        return;
    }
    if (!is_readable || !item.tensor.dense) {
        show_only_if(e, variable, llvm_int(e->i1, false));
        return;
    }
    LLVMBuildStore(e->builder, item.tensor.data, variable->value);
    for (int axis = 0; axis < value->type->rank; axis++)
        LLVMBuildStore(e->builder, item.tensor.sizes[axis], variable->sizes[axis]);
    LLVMBuildStore(e->builder, llvm_i64(e, add_viewer(e, value, variable)), variable->owner);
    if (item.value)
        show_only_if(e, variable, LLVMBuildIsNotNull(e->builder, item.value, ""));
}

static void hide_viewers(Emitter *e, const Value *array)
{
    const Viewers *viewers = map_get(&e->frame->debug->viewers, array);
    for (int i = 0; viewers && i < viewers->variables.count; i++) {
        const Variable *variable = viewers->variables.at[i];
        LLVMValueRef owner = LLVMBuildLoad2(e->builder, e->i64, variable->owner, "");
        show_only_if(e, variable, LLVMBuildICmp(e->builder, LLVMIntNE, owner, llvm_i64(e, viewers->id), ""));
    }
}

/* ---- Labels ---- */

/* Without -O the `debug` ops say all, except of the forward values that a derivative uses. */
static bool follows_labels(const Emitter *e)
{
    return !e->frame->lanes && (e->program->options->optimise || (e->op->in_derivative && e->op->code != OP_DIM));
}

/* A value that is merely used may be what a var held earlier, so `is_current` is false for it. An array that is neither
 * in an object nor on the stack may be adding itself to another. */
static void show_labels(Emitter *e, const Values *values, bool is_current)
{
    FOR_EACH (value, *values) {
        const Item *item = value->labels ? map_get(&e->frame->items, value) : NULL;
        if (!item || value->type->kind != TYPE_TENSOR)
            continue;
        bool is_readable = item->value || (LLVMIsAAllocaInst(item->tensor.data) && !map_get(&e->frame->sinks, value));
        for (const Label *label = value->labels; label; label = label->next)
            if (is_current || !label->is_reassigned)
                assign(e, label, value, is_readable);
    }
}

bool debug_is_in_prologue(const Op *op)
{
    const Func *func = op->block ? op->block->func : NULL;
    for (; op && func && op->block == func->body; op = op->prev) {
        bool names_parameter =
            op->code == OP_DEBUG && (op->operands.at[0]->kind == VALUE_ARGUMENT || op->loc.line == func->loc.line);
        if (!names_parameter && op->code != OP_DIM)
            return false;
    }
    return !op;
}

void debug_show_inputs(Emitter *e)
{
    const Op *op = e->op;
    if (!follows_labels(e) || op->code == OP_RELEASE)
        return;
    if (op->block && !op->prev)
        show_labels(e, &op->block->args, true);
    show_labels(e, &op->operands, op->in_derivative);
    if (op->code == OP_MAP) {
        Values captures = op_captures(e->arena, op);
        show_labels(e, &captures, op->in_derivative);
    }
}

void debug_show_outputs(Emitter *e)
{
    const Op *op = e->op;
    if (e->frame->lanes)
        return;
    for (int k = 0; k < op->operands.count; k++)
        if (type_is_array(op->operands.at[k]->type) && op_consumes(op, k))
            hide_viewers(e, op->operands.at[k]);
    if (op->code == OP_DEBUG && op->operands.at[0]->type->kind == TYPE_TENSOR) {
        Label label = debug_label(op);
        assign(e, &label, op->operands.at[0], true);
    }
    if (follows_labels(e))
        show_labels(e, &op->results, true);
}
