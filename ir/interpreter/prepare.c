/* Turns a module into steps over frame slots, once, so that running an op looks nothing up. */
#include "ir/interpreter/machine.h"

#include <stdlib.h>

enum { STACK_BYTES = 512 << 20 }; /* only what is touched takes memory */

typedef struct {
    Interpreter *interpreter;
    Diagnostics *diags;
    Arena *arena;
    Map functions; /* Func -> Function */
    Function *function;
    Map offsets; /* value -> 1 + its offset */
    Map sends;   /* id -> step */
} Preparer;

static int offset_of(Preparer *p, const Value *value)
{
    if (!map_get_int(&p->offsets, value)) {
        map_put_int(&p->offsets, value, 1 + p->function->frame_bytes);
        p->function->frame_bytes += slot_bytes(value->type);
    }
    return (int)map_get_int(&p->offsets, value) - 1;
}

static int *offsets_of(Preparer *p, const Values *values)
{
    int *offsets = arena_array(p->arena, int, values->count);
    for (int i = 0; i < values->count; i++)
        offsets[i] = offset_of(p, values->at[i]);
    return offsets;
}

static void link_transfer(Preparer *p, Step *step)
{
    const Op *op = step->op;
    const Step *send = map_get_bytes(&p->sends, op->ints.at, sizeof *op->ints.at);
    map_put_bytes(&p->sends, op->ints.at, sizeof *op->ints.at, op->code == OP_SEND ? step : NULL);
    if (op->code == OP_SEND)
        return;
    if (send && send->op->block == op->block &&
        types_compatible(send->op->operands.at[0]->type, op->results.at[0]->type))
        step->operands = send->operands;
    else
        diag_error(p->diags, op->loc, "the interpreter finds no matching 'send' before this 'recv'");
}

static Region *prepare_region(Preparer *p, const Block *block)
{
    int count = 0;
    FOR_EACH_OP (op, block)
        count++;
    Region *region = arena_new(p->arena, Region);
    region->args = offsets_of(p, &block->args);
    region->steps = arena_array(p->arena, Step, count);
    region->yield = region->steps + count - 1;

    Step *step = region->steps;
    FOR_EACH_OP (op, block) {
        step->op = op;
        step->site = (RtSite){op->loc.file, op->loc.line, op->loc.column};
        step->is_scalar = op_is_elementwise(op) && type_is_scalar(op->results.at[0]->type);
        step->operands = offsets_of(p, &op->operands);
        step->results = offsets_of(p, &op->results);
        step->callee = op->callee ? map_get(&p->functions, op->callee) : NULL;
        for (int r = 0; r < 2 && op->regions[r]; r++)
            step->regions[r] = prepare_region(p, op->regions[r]);
        if (op_has(op, FX_TRANSFERS))
            link_transfer(p, step);
        p->interpreter->kernel_count += op_launches(op);
        step++;
    }
    return region;
}

static void prepare_constants(Preparer *p, Arena *scratch)
{
    Function *function = p->function;
    Values constants = {0};
    FOR_EACH_NESTED_OP (op, function->func->body) {
        for (int i = 0; i < op->operands.count; i++) {
            if (value_is_constant(op->operands.at[i])) {
                offset_of(p, op->operands.at[i]);
                vec_push(scratch, &constants, op->operands.at[i]);
            }
        }
    }
    function->constant_bytes = function->frame_bytes;
    function->constants = arena_alloc(p->arena, function->constant_bytes);
    for (int i = 0; i < constants.count; i++) {
        Slot *slot = (Slot *)(function->constants + offset_of(p, constants.at[i]));
        set_none(slot, constants.at[i]->type);
        slot->scalar = constants.at[i]->constant;
    }
}

static void prepare_function(Preparer *p, Function *function)
{
    Arena scratch = {0};
    p->function = function;
    p->offsets = p->sends = (Map){.arena = &scratch};
    prepare_constants(p, &scratch);
    function->body = prepare_region(p, function->func->body);
    arena_free(&scratch);
}

Interpreter *interpreter_new(Module *module, Diagnostics *diags, const Map *externs)
{
    Arena arena = {0};
    Interpreter *interpreter = arena_new(&arena, Interpreter);
    interpreter->arena = arena;
    Preparer p = {interpreter, diags, &interpreter->arena, .functions.arena = &interpreter->arena};
    int errors = diag_error_count(diags);

    Function *functions = arena_array(p.arena, Function, module->funcs.count);
    for (int i = 0; i < module->funcs.count; i++) {
        functions[i].func = module->funcs.at[i];
        map_put(&p.functions, module->funcs.at[i], &functions[i]);
    }
    for (int i = 0; i < module->funcs.count; i++) {
        const Func *func = functions[i].func;
        if (!func->is_extern)
            prepare_function(&p, &functions[i]);
        else if (!bind_extern(p.arena, &functions[i], map_get_string(externs, func->name)))
            diag_error(diags, func->loc, "the extern function '%s' has a type that the interpreter cannot pass to C",
                       func->name);
    }
    interpreter->init = module->init ? map_get(&p.functions, module->init) : NULL;
    interpreter->main = module->main ? map_get(&p.functions, module->main) : NULL;

    interpreter->stack = malloc(STACK_BYTES);
    if (interpreter->stack)
        interpreter->stack_end = interpreter->stack + STACK_BYTES;
    else
        diag_error(diags, (Loc){0}, "there is no memory for the interpreter's stack");
    if (diag_error_count(diags) > errors) {
        interpreter_free(interpreter);
        return NULL;
    }
    return interpreter;
}

void interpreter_free(Interpreter *interpreter)
{
    Arena arena = interpreter->arena;
    free(interpreter->stack);
    arena_free(&arena);
}
