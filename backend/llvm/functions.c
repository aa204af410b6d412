/* Functions, and calls of them.
 *
 * A parameter is passed as its scalar or object, then the address of its elements if it is a borrowed array, then the
 * sizes that its type lacks. A lone scalar is returned. Other results go to cells, whose address is passed last.
 * LLVM is slow over thousands of parameters, so a function with many finds them at that address too, a word each. */
#include "backend/llvm/debug/debug.h"
#include "backend/llvm/entry.h"
#include "backend/llvm/exports.h"
#include "backend/llvm/ops.h"
#include "backend/llvm/placement.h"
#include "backend/llvm/profile.h"
#include "backend/llvm/work.h"

enum {
    FEW_RUNS = 16,
    MOST_PARAMETERS = 64,
    RECURSIVE_STACK_BYTES = 256, /* for temporary arrays, in each frame */
};

typedef Vec(LLVMValueRef) Arguments;

static bool has_data_parameter(const Value *parameter)
{
    return parameter->borrowed && type_is_array(parameter->type);
}

static bool has_size_parameter(const Value *parameter, int axis)
{
    return type_is_array(parameter->type) && parameter->type->sizes[axis] == UNKNOWN_SIZE;
}

static bool returns_scalar(const Func *func)
{
    return func->results.count == 1 && type_is_scalar(func->results.at[0]);
}

static bool has_parameter_words(const Func *func)
{
    return func->body->args.count > MOST_PARAMETERS && !func->is_extern;
}

static bool has_cells(const Func *func)
{
    return (func->results.count > 0 && !returns_scalar(func)) || has_parameter_words(func);
}

/* In whole words. */
static int64_t result_bytes(const Type *type)
{
    return (cell_bytes(type) + 7) / 8 * 8;
}

static LLVMTypeRef return_type(const Emitter *e, const Func *func)
{
    return returns_scalar(func) ? value_type(e, func->results.at[0]) : e->void_type;
}

static LLVMTypeRef function_type(Emitter *e, const Func *func)
{
    Vec(LLVMTypeRef) types = {0};
    for (int k = 0; k < func->body->args.count && !has_parameter_words(func); k++) {
        const Value *parameter = func->body->args.at[k];
        vec_push(e->arena, &types, value_type(e, parameter->type));
        if (has_data_parameter(parameter))
            vec_push(e->arena, &types, e->ptr);
        for (int axis = 0; axis < parameter->type->rank; axis++)
            if (has_size_parameter(parameter, axis))
                vec_push(e->arena, &types, e->i64);
    }
    if (has_cells(func))
        vec_push(e->arena, &types, e->ptr);
    return LLVMFunctionType(return_type(e, func), types.at, types.count, false);
}

/* The dot keeps it apart from every C name. */
static const char *symbol_of(Emitter *e, const Func *func)
{
    return arena_printf(e->arena, "tl.%s", func->name);
}

/* ---- Calls ---- */

static Arguments call_arguments(Emitter *e, const Func *callee, const Item *items)
{
    Arguments args = {0};
    for (int k = 0; k < callee->body->args.count; k++) {
        const Value *parameter = callee->body->args.at[k];
        Item item = items[k];
        vec_push(e->arena, &args, item.value);
        if (has_data_parameter(parameter))
            vec_push(e->arena, &args, item.tensor.data);
        for (int axis = 0; axis < parameter->type->rank; axis++)
            if (has_size_parameter(parameter, axis))
                vec_push(e->arena, &args, item.tensor.sizes[axis]);
    }
    return args;
}

/* Returns the scalar that the callee does, or else its results' cells. */
static LLVMValueRef call_function(Emitter *e, const Func *callee, Arguments args)
{
    if (callee->is_extern)
        return emit_runtime_call(e, callee->name, return_type(e, callee), args.at, args.count);

    LLVMValueRef cells = NULL;
    if (has_cells(callee)) {
        int64_t bytes = 0;
        for (int k = 0; k < callee->results.count; k++)
            bytes += result_bytes(callee->results.at[k]);
        int64_t words = has_parameter_words(callee) ? args.count : 0;
        cells = emit_scratch(e, bytes + words * (int64_t)sizeof(int64_t));
        for (int k = 0; k < words; k++)
            LLVMBuildStore(e->builder, args.at[k], emit_offset(e, DT_I64, cells, llvm_i64(e, k)));
        args.count -= (int)words;
        vec_push(e->arena, &args, cells);
    }
    LLVMValueRef function = declare_function(e, symbol_of(e, callee), function_type(e, callee));
    LLVMValueRef result = emit_call(e, function, args.at, args.count);
    return returns_scalar(callee) ? result : cells;
}

Item *emit_call_on_items(Emitter *e, const Func *callee, const Item *arguments)
{
    LLVMValueRef result = call_function(e, callee, call_arguments(e, callee, arguments));
    Item *results = arena_array(e->arena, Item, callee->results.count);
    int64_t offset = 0;
    for (int k = 0; k < callee->results.count; k++) {
        const Type *type = callee->results.at[k];
        results[k] =
            returns_scalar(callee) ? (Item){.value = result} : load_cell(e, type, emit_byte_offset(e, result, offset));
        offset += result_bytes(type);
    }
    return results;
}

void emit_function_call(Emitter *e, const Op *call)
{
    if (call->callee->is_recursive)
        emit_runtime_call(e, "rt_check_stack", e->void_type, ARGS(emit_site(e)));
    Item *arguments = arena_array(e->arena, Item, call->operands.count);
    for (int k = 0; k < call->operands.count; k++)
        arguments[k] = item_of(e, call->operands.at[k]);
    const Item *results = emit_call_on_items(e, call->callee, arguments);
    for (int k = 0; k < call->results.count; k++)
        bind_item(e, call->results.at[k], results[k]);
}

/* ---- Definitions ---- */

static LLVMValueRef next_parameter(Emitter *e, const Func *func, LLVMTypeRef type, unsigned *next)
{
    unsigned index = (*next)++;
    if (!has_parameter_words(func))
        return LLVMGetParam(e->function, index);
    LLVMValueRef word = emit_offset(e, DT_I64, LLVMGetLastParam(e->function), llvm_i64(e, index));
    return LLVMBuildLoad2(e->builder, type, word, "");
}

static void bind_parameters(Emitter *e, const Func *func)
{
    unsigned next = 0;
    FOR_EACH (parameter, func->body->args) {
        LLVMValueRef value = next_parameter(e, func, value_type(e, parameter->type), &next), sizes[MAX_RANK];
        LLVMValueRef data = has_data_parameter(parameter) ? next_parameter(e, func, e->ptr, &next) : NULL;
        for (int axis = 0; axis < parameter->type->rank; axis++)
            if (has_size_parameter(parameter, axis))
                sizes[axis] = next_parameter(e, func, e->i64, &next);
        Item item = object_item(e, parameter->type, value, sizes);
        if (data) {
            item.tensor.data = data;
            item.is_whole = false;
        }
        bind_item(e, parameter, item);
    }
}

static void emit_return(Emitter *e, const Func *func)
{
    const Values *results = &func->body->last->operands;
    if (returns_scalar(func)) {
        LLVMBuildRet(e->builder, value_of(e, results->at[0]));
        return;
    }
    int64_t offset = 0;
    for (int k = 0; k < results->count; k++) {
        store_value(e, results->at[k], emit_byte_offset(e, LLVMGetLastParam(e->function), offset));
        offset += result_bytes(func->results.at[k]);
    }
    LLVMBuildRetVoid(e->builder);
}

static void emit_function(Program *program, const Func *func, bool repeats)
{
    bool optimise =
        program->options->optimise && repeats && is_scalar_bound(program, func->body) && is_optimisable(func->body);
    Emitter e = emitter_new(program, optimise);
    begin_function(&e, symbol_of(&e, func), function_type(&e, func));
    frame_begin(&e, repeats);
    debug_begin_function(&e, func->name, func->loc);
    if (func->is_recursive)
        e.frame->stack_left = RECURSIVE_STACK_BYTES;
    note_users(program, func->body);
    bind_parameters(&e, func);
    emit_ops(&e, func->body);
    emit_return(&e, func);
    end_function(&e);
}

/* How often each function runs, up to FEW_RUNS. Callers come after their callees. */
static Map count_runs(Program *program)
{
    const Module *module = program->module;
    Map runs = {.arena = program->lasting};
    for (int k = module->funcs.count - 1; k >= 0; k--) {
        const Func *func = module->funcs.at[k];
        int64_t own = map_get_int(&runs, func) + (func == module->main || func == module->init);
        own = own > FEW_RUNS || func->is_recursive || func->is_exported ? FEW_RUNS : own;
        map_put_int(&runs, func, own);
        FOR_EACH_NESTED_OP (op, func->body)
            if (op->code == OP_CALL)
                map_put_int(&runs, op->callee, map_get_int(&runs, op->callee) + (op_is_repeated(op) ? FEW_RUNS : own));
    }
    return runs;
}

void emit_program(Program *program)
{
    Module *module = program->module;
    module_summarise(module);
    Map runs = count_runs(program);
    for (int k = 0; k < module->funcs.count; k++) {
        if (!module->funcs.at[k]->is_extern)
            emit_function(program, module->funcs.at[k], map_get_int(&runs, module->funcs.at[k]) >= FEW_RUNS);
        compile_if_full(program);
    }
    if (program->options->interface)
        emit_exports(program, program->options->interface);
    else
        emit_entry(program);
    if (program->options->define_main)
        emit_c_main(program);
}
