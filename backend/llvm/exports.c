/* Writes a library's C entry points. An export's C function only gathers its arguments and enters the runtime, which
 * catches errors round a second function. That one checks the arguments, calls the compiled code, and checks every
 * result before it writes any. */
#include "backend/llvm/exports.h"

#include "backend/llvm/entry.h"
#include "backend/llvm/ops.h"
#include "runtime/library.h"

static const char START[] = "tl.library.start";

enum { SLOT_BYTES = 8 }; /* for each C argument */

/* ---- Arguments ---- */

/* One call of an export, as its second function sees it. */
typedef struct {
    Emitter *e;
    const Export *export;
    LLVMValueRef *arguments; /* by position */
    LLVMValueRef *reported;  /* likewise: the sizes that the results have shown so far */
} Entry;

static bool is_passed_by_value(const CArgument *argument)
{
    return argument->passing == PASS_IN && type_is_scalar(argument->type);
}

static LLVMTypeRef c_type(const Emitter *e, const CArgument *argument)
{
    return is_passed_by_value(argument) ? value_type(e, argument->type) : e->ptr;
}

static LLVMValueRef evaluate(const Entry *entry, const Size *size)
{
    Emitter *e = entry->e;
    if (size->kind == SIZE_CONSTANT)
        return llvm_i64(e, size->number);
    if (size->kind == SIZE_ARGUMENT)
        return (size->source->passing == PASS_IN ? entry->arguments : entry->reported)[size->source->position];

    LLVMValueRef left = evaluate(entry, size->left), right = evaluate(entry, size->right);
    if (size->oper != '/')
        return (size->oper == '+'   ? LLVMBuildAdd
                : size->oper == '-' ? LLVMBuildSub
                                    : LLVMBuildMul)(e->builder, left, right, "");
    /* The sign of the remainder rounds the quotient down. */
    LLVMValueRef sign = LLVMBuildAShr(e->builder, LLVMBuildSRem(e->builder, left, right, ""), llvm_i64(e, 63), "");
    return LLVMBuildAdd(e->builder, LLVMBuildSDiv(e->builder, left, right, ""), sign, "");
}

static int rank_of(const CArgument *argument)
{
    return type_is_array(argument->type) ? argument->type->rank : 0;
}

static void check_pointer(const Entry *entry, const CArgument *argument)
{
    Emitter *e = entry->e;
    bool is_allocated = argument->passing == PASS_ALLOCATED;
    int rank = is_allocated ? 0 : rank_of(argument), bytes = SLOT_BYTES;
    if (!is_allocated)
        bytes = argument->type->kind == TYPE_STRING ? 1 : dtype_bytes(argument->type->dtype);

    LLVMValueRef sizes[MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        sizes[axis] = evaluate(entry, argument->sizes[axis]);
    LLVMValueRef site = emit_site(e), name = emit_c_string(e, argument->name), array = emit_i64_array(e, sizes, rank);
    emit_runtime_call(
        e, "rt_library_check", e->void_type,
        ARGS(site, name, entry->arguments[argument->position], llvm_i32(e, bytes), llvm_i32(e, rank), array));
}

static Item import_parameter(const Entry *entry, const CArgument *argument)
{
    Emitter *e = entry->e;
    LLVMValueRef value = entry->arguments[argument->position];
    if (argument->type->kind == TYPE_STRING)
        return (Item){.value = emit_runtime_call(e, "rt_library_string", e->ptr, ARGS(emit_site(e), value))};
    if (type_is_scalar(argument->type))
        return is_passed_by_value(argument) ? (Item){.value = value} : load_cell(e, argument->type, value);

    Item item = {.value = emit_runtime_call(e, "rt_library_foreign", e->ptr, NULL, 0), .tensor.data = value};
    for (int axis = 0; axis < argument->type->rank; axis++)
        item.tensor.sizes[axis] = evaluate(entry, argument->sizes[axis]);
    return item;
}

/* ---- Results ---- */

/* The checker cannot promise these sizes: an inout tensor may be resized, and so may the leaves of a tangent. */
static void check_sizes(const Entry *entry, const CArgument *argument, const Item *result)
{
    Emitter *e = entry->e;
    for (int axis = 0; axis < rank_of(argument); axis++) {
        LLVMValueRef actual = result->tensor.sizes[axis], wanted = evaluate(entry, argument->sizes[axis]);
        if (!wanted) {
            entry->reported[argument->sizes[axis]->source->position] = actual;
            continue;
        }
        const char *message = arena_printf(e->arena, "the caller expects size {} along axis %d for '%s', but it has {}",
                                           axis, argument->name);
        emit_check(e, LLVMBuildICmp(e->builder, LLVMIntEQ, actual, wanted, ""), message, ARGS(wanted, actual));
    }
}

static void prepare_result(const Entry *entry, const CArgument *argument, Item *result)
{
    Emitter *e = entry->e;
    check_sizes(entry, argument, result);
    if (argument->passing != PASS_ALLOCATED)
        return;
    const char *own = argument->type->kind == TYPE_STRING ? "rt_library_own_string" : "rt_library_own_tensor";
    result->value = emit_runtime_call(e, own, e->ptr, ARGS(emit_site(e), result->value));
}

static void deliver_result(const Entry *entry, const CArgument *argument, const Item *result)
{
    Emitter *e = entry->e;
    LLVMValueRef address = entry->arguments[argument->position];
    if (argument->passing == PASS_ALLOCATED) {
        LLVMBuildStore(e->builder, emit_runtime_call(e, "rt_library_give", e->ptr, ARGS(result->value)), address);
    } else if (type_is_scalar(argument->type)) {
        store_cell(e, argument->type, result, address);
    } else {
        LLVMValueRef count = emit_element_count(e, &result->tensor);
        LLVMValueRef bytes = emit_mul(e, count, llvm_i64(e, dtype_bytes(argument->type->dtype)));
        LLVMBuildMemCpy(e->builder, address, 1, result->tensor.data, 1, bytes);
    }
}

/* ---- The two functions ---- */

/* Nothing is released here, since the runtime frees whatever a call leaves. */
static void write_body(Emitter *e, const void *context)
{
    const Export *export = context;
    const CArguments *arguments = &export->arguments;
    const Func *func = module_find_func(e->program->module, export->name);
    Entry entry = {e, export, arena_array(e->arena, LLVMValueRef, arguments->count),
                   arena_array(e->arena, LLVMValueRef, arguments->count)};
    Item *parameters = arena_array(e->arena, Item, func->body->args.count);
    Op *place = arena_new(e->arena, Op);
    place->loc = export->loc;
    e->op = place;
    frame_begin(e, false);

    for (int i = 0; i < arguments->count; i++) {
        const CArgument *argument = arguments->at[i];
        LLVMValueRef slot = emit_byte_offset(e, LLVMGetParam(e->function, 0), (int64_t)i * SLOT_BYTES);
        entry.arguments[i] = LLVMBuildLoad2(e->builder, c_type(e, argument), slot, "");
        if (!is_passed_by_value(argument))
            check_pointer(&entry, argument);
        if (argument->parameter >= 0)
            parameters[argument->parameter] = import_parameter(&entry, argument);
    }
    Item *results = emit_call_on_items(e, func, parameters);
    for (int i = 0; i < arguments->count; i++)
        if (arguments->at[i]->result >= 0)
            prepare_result(&entry, arguments->at[i], &results[arguments->at[i]->result]);
    for (int i = 0; i < arguments->count; i++) {
        if (arguments->at[i]->result >= 0)
            deliver_result(&entry, arguments->at[i], &results[arguments->at[i]->result]);
        else if (entry.reported[i])
            LLVMBuildStore(e->builder, entry.reported[i], entry.arguments[i]);
    }
    LLVMBuildRetVoid(e->builder);
}

static void write_start(Emitter *e, const void *unused)
{
    (void)unused;
    const Func *init = e->program->module->init;
    frame_begin(e, false);
    emit_processor_check(e);
    emit_runtime_call(e, "rt_set_thread_count", e->void_type, ARGS(llvm_i32(e, e->program->options->threads)));
    if (init)
        emit_call_on_items(e, init, NULL);
    LLVMBuildRetVoid(e->builder);
}

static RtAccess access_of(const Func *func)
{
    if (func->effects & (FX_WRITES_VAR | FX_RANDOM | FX_COLLECTIVES))
        return RT_CHANGES_STATE;
    return func->effects & FX_READS_VAR ? RT_READS_STATE : RT_IGNORES_STATE;
}

static void begin_c_function(Emitter *e, const char *symbol, LLVMTypeRef result, LLVMTypeRef *parameters, int count)
{
    begin_function(e, symbol, LLVMFunctionType(result, parameters, count, false));
    LLVMSetLinkage(e->function, LLVMExternalLinkage);
    restrict_to_baseline(e);
}

static void emit_export(Program *program, const Export *export)
{
    Emitter e = emitter_new(program, false);
    int count = export->arguments.count;
    LLVMTypeRef *types = arena_array(e.arena, LLVMTypeRef, count);
    for (int i = 0; i < count; i++)
        types[i] = c_type(&e, export->arguments.at[i]);
    begin_c_function(&e, export->symbol, e.i32, types, count);

    LLVMValueRef slots = emit_variable(&e, LLVMArrayType2(e.i64, count));
    for (int i = 0; i < count; i++)
        LLVMBuildStore(e.builder, LLVMGetParam(e.function, i), emit_byte_offset(&e, slots, (int64_t)i * SLOT_BYTES));
    LLVMValueRef start =
        emit_shared_function(&e, START, LLVMFunctionType(e.void_type, NULL, 0, false), write_start, NULL);
    LLVMValueRef body = emit_shared_function(&e, arena_printf(e.arena, "tl.library.call.%s", export->name),
                                             LLVMFunctionType(e.void_type, &e.ptr, 1, false), write_body, export);
    LLVMValueRef access = llvm_i32(&e, access_of(module_find_func(program->module, export->name)));
    LLVMBuildRet(e.builder, emit_runtime_call(&e, "rt_library_call", e.i32, ARGS(start, access, body, slots)));
    end_function(&e);
}

void emit_exports(Program *program, const Interface *interface)
{
    for (int i = 0; i < interface->exports.count; i++)
        emit_export(program, interface->exports.at[i]);

    Emitter e = emitter_new(program, false);
    begin_c_function(&e, interface->last_error, e.ptr, NULL, 0);
    LLVMBuildRet(e.builder, emit_runtime_call(&e, "rt_library_last_error", e.ptr, NULL, 0));
    end_function(&e);

    e = emitter_new(program, false);
    begin_c_function(&e, interface->free, e.void_type, &e.ptr, 1);
    emit_runtime_call(&e, "rt_library_free", e.void_type, ARGS(LLVMGetParam(e.function, 0)));
    LLVMBuildRetVoid(e.builder);
    end_function(&e);
}
