/* Runs LLVM's passes on a shader, and then rewrites what today's LLVM says in ways that DXIL lacks. The small rules are
 * here, and the larger ones in the files beside this. */
#include "backend/dxil/legalise/rewriter.h"

#include <assert.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

/* Both lists end by lowering switches, which also drops a default that cannot be reached, and by giving each loop
 * exits of its own: vkd3d-proton cannot read a block that branches back to two loops. */
static const char PLAIN_PASSES[] = "always-inline,function(sroa,simplifycfg,lower-switch,loop-simplify)";

/* The driver of a GPU optimises again, so these only tidy, and unroll small loops so that their arrays become values.
 * Jump threading and partial redundancy elimination stay out: they copy code into the arms of a divergent branch, after
 * which it no longer looks uniform. LICM comes before rotation, which would otherwise make a phi of handles. */
static const char OPTIMISING_PASSES[] =
    "always-inline,function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
    "loop-mssa(licm,loop-rotate,licm),loop(loop-unroll-full),"
    "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,lower-switch,loop-simplify)";

/* ---- LLVM's passes ---- */

static void run_passes(const Shader *shader, const char *passes)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(shader->module, passes, NULL, options);
    assert(!error);
    (void)error;
    LLVMDisposePassBuilderOptions(options);
}

static void remove_attribute(LLVMValueRef function, const char *name)
{
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kind);
}

static void prepare_function(const Shader *shader, LLVMValueRef function)
{
    remove_attribute(function, "optnone");
    remove_attribute(function, "noinline");
    LLVMSetLinkage(function, function == shader->entry ? LLVMExternalLinkage : LLVMInternalLinkage);
    if (function != shader->entry)
        add_function_attribute(function, "alwaysinline", 0);
}

static void prepare_module(const Shader *shader)
{
    LLVMSetTarget(shader->module, DXIL_TRIPLE);
    LLVMSetDataLayout(shader->module, DXIL_PASS_LAYOUT);
    for (LLVMValueRef function = LLVMGetFirstFunction(shader->module); function;
         function = LLVMGetNextFunction(function)) {
        LLVMUseRef use = LLVMGetFirstUse(function);
        if (!LLVMIsDeclaration(function))
            prepare_function(shader, function);
        else if (use && dxil_is_well_typed(LLVMGetUser(use)) && LLVMGetCalledValue(LLVMGetUser(use)) == function)
            dxil_set_attributes(function, dxil_op_of(LLVMGetUser(use)));
    }
}

/* ---- Small rules ---- */

static void legalise_new_instructions(Rewriter *r)
{
    FOR_EACH_INSTRUCTION (old, &r->flow) {
        LLVMOpcode opcode = LLVMGetInstructionOpcode(old);
        rewrite_before(r, old);
        if (opcode == LLVMFreeze) {
            LLVMValueRef operand = LLVMGetOperand(old, 0);
            rewrite_replace(old, LLVMIsUndef(operand) ? LLVMConstNull(LLVMTypeOf(old)) : operand);
        } else if (opcode == LLVMFNeg) {
            LLVMValueRef negative_zero = LLVMConstReal(LLVMTypeOf(old), -0.0);
            LLVMValueRef difference = LLVMBuildFSub(r->llvm, negative_zero, LLVMGetOperand(old, 0), "");
            if (LLVMIsAInstruction(difference))
                LLVMSetFastMathFlags(difference, LLVMGetFastMathFlags(old));
            rewrite_replace(old, difference);
        } else if (opcode == LLVMUnreachable) {
            rewrite_replace(old, LLVMBuildRetVoid(r->llvm));
        }
    }
}

static bool must_be_undef(LLVMValueRef instruction, int operand)
{
    int argument = operand - 1;
    if (argument < 0 || !dxil_is_well_typed(instruction))
        return false;
    DxilOp op = dxil_op_of(instruction);
    if (!is_stored_value(op, argument))
        return dxil_op_info(op)->arguments[argument] == 'u';
    return dxil_is_literal(op_argument(instruction, STORE_MASK)) && !is_in_store_mask(instruction, argument);
}

static void legalise_undefined_operands(Rewriter *r)
{
    FOR_EACH_INSTRUCTION (instruction, &r->flow) {
        for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
            LLVMValueRef operand = LLVMGetOperand(instruction, (unsigned)i);
            LLVMTypeRef type = LLVMTypeOf(operand);
            if (LLVMIsUndef(operand) && dxil_scalar_bits(type) > 0)
                LLVMSetOperand(instruction, (unsigned)i,
                               must_be_undef(instruction, i) ? LLVMGetUndef(type) : LLVMConstNull(type));
        }
    }
}

void dxil_legalise(Shader *shader)
{
    static void (*const rules[])(Rewriter *r) = {
        legalise_new_instructions, legalise_intrinsics,    legalise_nested_arrays,
        legalise_aggregates, /* for the pointers that structs hold */
        legalise_fills_and_copies, legalise_pointers,      legalise_aggregates,
        legalise_widths,           legalise_misread_forms, legalise_undefined_operands,
    };

    prepare_module(shader);
    run_passes(shader, shader->options->optimise ? OPTIMISING_PASSES : PLAIN_PASSES);

    Rewriter r = {.shader = shader,
                  .arena = shader->arena,
                  .llvm = LLVMCreateBuilderInContext(shader->context),
                  .i32 = LLVMInt32TypeInContext(shader->context)};
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        r.flow = flow_of(r.arena, shader->entry);
        rules[i](&r);
    }
    LLVMDisposeBuilder(r.llvm);

    /* This only deletes. A pass that simplified would undo the rules. */
    run_passes(shader, "function(adce)");
}
