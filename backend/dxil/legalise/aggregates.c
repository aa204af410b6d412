/* Takes structs apart. In DXIL a struct comes from a call or a cmpxchg, and only `extractvalue` uses it. */
#include "backend/dxil/legalise/rewriter.h"

typedef struct {
    Rewriter *r;
    unsigned index;
    Map known; /* this field of each struct that has been asked for it */
} Field;

static LLVMValueRef field_of(Field *field, LLVMValueRef aggregate);

static bool is_put_together(LLVMValueRef aggregate)
{
    return LLVMIsAPHINode(aggregate) || LLVMIsASelectInst(aggregate) || LLVMIsConstant(aggregate) ||
           (LLVMIsAInsertValueInst(aggregate) && LLVMGetNumIndices(aggregate) == 1);
}

static LLVMValueRef build_field(Field *field, LLVMValueRef aggregate)
{
    Rewriter *r = field->r;
    if (!is_put_together(aggregate)) {
        rewrite_before(r, LLVMIsATerminatorInst(aggregate) ? aggregate : LLVMGetNextInstruction(aggregate));
        return LLVMBuildExtractValue(r->llvm, aggregate, field->index, "");
    }
    if (LLVMIsConstant(aggregate))
        return LLVMGetAggregateElement(aggregate, field->index);
    if (LLVMIsAInsertValueInst(aggregate))
        return LLVMGetIndices(aggregate)[0] == field->index ? LLVMGetOperand(aggregate, 1)
                                                            : field_of(field, LLVMGetOperand(aggregate, 0));
    if (LLVMIsAPHINode(aggregate)) {
        rewrite_before(r, aggregate);
        return LLVMBuildPhi(r->llvm, LLVMStructGetTypeAtIndex(LLVMTypeOf(aggregate), field->index), "");
    }

    LLVMValueRef if_true = field_of(field, LLVMGetOperand(aggregate, 1));
    LLVMValueRef if_false = field_of(field, LLVMGetOperand(aggregate, 2));
    rewrite_before(r, aggregate);
    return LLVMBuildSelect(r->llvm, LLVMGetOperand(aggregate, 0), if_true, if_false, "");
}

static LLVMValueRef field_of(Field *field, LLVMValueRef aggregate)
{
    LLVMValueRef value = map_get(&field->known, aggregate);
    if (value)
        return value;
    value = build_field(field, aggregate);
    map_put(&field->known, aggregate, value);

    /* A phi is filled only now, since it may depend on itself. */
    for (unsigned i = 0; LLVMIsAPHINode(aggregate) && i < LLVMCountIncoming(aggregate); i++) {
        LLVMValueRef incoming = field_of(field, LLVMGetIncomingValue(aggregate, i));
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(aggregate, i);
        LLVMAddIncoming(value, &incoming, &from, 1);
    }
    return value;
}

void legalise_aggregates(Rewriter *r)
{
    FOR_EACH_INSTRUCTION (extract, &r->flow) {
        if (!LLVMIsAExtractValueInst(extract) || LLVMGetNumIndices(extract) != 1)
            continue;
        LLVMValueRef aggregate = LLVMGetOperand(extract, 0);
        if (LLVMGetTypeKind(LLVMTypeOf(aggregate)) == LLVMStructTypeKind && is_put_together(aggregate)) {
            Field field = {r, LLVMGetIndices(extract)[0], {.arena = r->arena}};
            rewrite_replace(extract, field_of(&field, aggregate));
        }
    }
}
