/* Rebuilds every address as `getelementptr [N x T], variable, 0, i`, which is the one kind that DXIL has.
 *
 * Today's LLVM indexes by bytes, leaves out zero indices, and chooses between pointers. So each pointer is turned into
 * two integers: which variable it is in, and where. An access whose variable is not known until run time becomes a
 * branch to an access of each that it may be. */
#include "backend/dxil/legalise/rewriter.h"

#include <llvm-c/Target.h>

/* The place `count * unit` bytes into the variable numbered `which`. Keeping the unit apart spares a division. */
typedef struct {
    LLVMValueRef which, count;
    uint64_t unit;
} Place;

typedef struct {
    Rewriter *r;
    LLVMBuilderRef llvm;
    LLVMTargetDataRef layout;
    Map places;
    Map results; /* what takes the place of each instruction, once all are built */
    int variable_count;
} Addresser;

static LLVMValueRef word(const Addresser *a, uint64_t value)
{
    return rewrite_word(a->r, value);
}

/* ---- Where a pointer comes from ---- */

static LLVMOpcode opcode_of(LLVMValueRef value)
{
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

static bool is_scalable(LLVMTypeRef type)
{
    return LLVMGetTypeKind(scalar_of(type)) == LLVMScalableVectorTypeKind;
}

static bool gather_variables(Arena *arena, ValueList *variables, Map *seen, LLVMValueRef pointer)
{
    if (map_get(seen, pointer) || LLVMIsUndef(pointer))
        return true;
    map_put(seen, pointer, pointer);
    if (variable_type(pointer)) {
        vec_push(arena, variables, pointer);
        return dxil_scalar_bits(scalar_of(variable_type(pointer))) > 0;
    }

    LLVMOpcode opcode = opcode_of(pointer);
    if (opcode == LLVMGetElementPtr && is_scalable(LLVMGetGEPSourceElementType(pointer)))
        return false;
    if (opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast)
        return gather_variables(arena, variables, seen, LLVMGetOperand(pointer, 0));
    if (opcode != LLVMPHI && opcode != LLVMSelect)
        return false;
    for (int i = opcode == LLVMSelect; i < LLVMGetNumOperands(pointer); i++) {
        if (!gather_variables(arena, variables, seen, LLVMGetOperand(pointer, (unsigned)i)))
            return false;
    }
    return true;
}

ValueList variables_behind(Arena *arena, LLVMValueRef pointer)
{
    ValueList variables = {0};
    Map seen = {.arena = arena};
    return gather_variables(arena, &variables, &seen, pointer) ? variables : (ValueList){0};
}

/* ---- Places ---- */

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* `unit` divides the place's own. */
static LLVMValueRef count_in(const Addresser *a, Place place, uint64_t unit)
{
    return place.unit == unit ? place.count : LLVMBuildMul(a->llvm, place.count, word(a, place.unit / unit), "");
}

static Place advance(const Addresser *a, Place place, LLVMValueRef count, uint64_t unit)
{
    count = LLVMBuildIntCast2(a->llvm, count, a->r->i32, true, "");
    if (LLVMIsAConstantInt(count)) {
        int64_t steps = LLVMConstIntGetSExtValue(count);
        unit *= (uint64_t)(steps < 0 ? -steps : steps);
        count = word(a, steps < 0 ? UINT32_MAX : 1);
    }
    if (unit == 0)
        return place;
    Place step = {place.which, count, unit};
    if (LLVMIsNull(place.count))
        return step;

    uint64_t common = common_divisor(place.unit, unit);
    LLVMValueRef start = count_in(a, place, common);
    return (Place){place.which, LLVMBuildAdd(a->llvm, start, count_in(a, step, common), ""), common};
}

static Place place_of(Addresser *a, LLVMValueRef pointer);

static Place place_of_element(Addresser *a, LLVMValueRef address)
{
    Place place = place_of(a, LLVMGetOperand(address, 0));
    if (LLVMIsAInstruction(address))
        rewrite_before(a->r, address);

    LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
    for (int i = 1; i < LLVMGetNumOperands(address); i++) {
        LLVMValueRef index = LLVMGetOperand(address, (unsigned)i);
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            unsigned field = (unsigned)LLVMConstIntGetZExtValue(index);
            place = advance(a, place, word(a, 1), LLVMOffsetOfElement(a->layout, type, field));
            type = LLVMStructGetTypeAtIndex(type, field);
        } else {
            type = i > 1 ? LLVMGetElementType(type) : type;
            place = advance(a, place, index, LLVMABISizeOfType(a->layout, type));
        }
    }
    return place;
}

static Place place_of_select(Addresser *a, LLVMValueRef select)
{
    Place yes = place_of(a, LLVMGetOperand(select, 1)), no = place_of(a, LLVMGetOperand(select, 2));
    rewrite_before(a->r, select);
    LLVMValueRef condition = LLVMGetOperand(select, 0);
    Place place = {.unit = common_divisor(yes.unit, no.unit)};
    place.which = LLVMBuildSelect(a->llvm, condition, yes.which, no.which, "");
    LLVMValueRef if_true = count_in(a, yes, place.unit);
    place.count = LLVMBuildSelect(a->llvm, condition, if_true, count_in(a, no, place.unit), "");
    return place;
}

/* Switches have been lowered, so no block comes twice to a phi. */
static void fill_phis(Addresser *a, Place place, LLVMValueRef old)
{
    for (unsigned i = 0; i < LLVMCountIncoming(old); i++) {
        Place incoming = place_of(a, LLVMGetIncomingValue(old, i));
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(old, i);
        rewrite_before(a->r, LLVMGetBasicBlockTerminator(from));
        LLVMValueRef bytes = count_in(a, incoming, 1);
        LLVMAddIncoming(place.which, &incoming.which, &from, 1);
        LLVMAddIncoming(place.count, &bytes, &from, 1);
    }
}

static Place build_place(Addresser *a, LLVMValueRef pointer)
{
    switch (opcode_of(pointer)) {
    case LLVMGetElementPtr: return place_of_element(a, pointer);
    case LLVMAddrSpaceCast: return place_of(a, LLVMGetOperand(pointer, 0));
    case LLVMSelect: return place_of_select(a, pointer);
    case LLVMPHI: {
        rewrite_before(a->r, pointer);
        LLVMValueRef which = LLVMBuildPhi(a->llvm, a->r->i32, "");
        return (Place){which, LLVMBuildPhi(a->llvm, a->r->i32, ""), 1};
    }
    default:
        return (Place){word(a, (uint64_t)a->variable_count++), word(a, 0),
                       LLVMIsUndef(pointer) ? 1 : stored_bytes(scalar_of(variable_type(pointer)))};
    }
}

/* Moves the builder, unless the pointer is a variable. */
static Place place_of(Addresser *a, LLVMValueRef pointer)
{
    Place *place = map_get(&a->places, pointer);
    if (!place) {
        place = arena_new(a->r->arena, Place);
        *place = build_place(a, pointer);
        map_put(&a->places, pointer, place);
        if (LLVMIsAPHINode(pointer))
            fill_phis(a, *place, pointer);
    }
    return *place;
}

/* ---- Accesses ---- */

static LLVMValueRef build_index(const Addresser *a, Place place, uint64_t bytes)
{
    uint64_t common = common_divisor(place.unit, bytes);
    LLVMValueRef count = count_in(a, place, common);
    return common == bytes ? count : LLVMBuildUDiv(a->llvm, count, word(a, bytes / common), "");
}

static LLVMValueRef build_address(const Addresser *a, LLVMValueRef variable, LLVMValueRef index)
{
    LLVMTypeRef type = variable_type(variable);
    if (LLVMGetTypeKind(type) != LLVMArrayTypeKind)
        return variable;

    /* The builder would fold constant indices away, so an instruction stands in for the index. */
    LLVMValueRef stand_in = LLVMBuildFreeze(a->llvm, index, "");
    LLVMValueRef address = LLVMBuildGEP2(a->llvm, type, variable, (LLVMValueRef[]){word(a, 0), stand_in}, 2, "");
    rewrite_replace(stand_in, index);
    return address;
}

/* A load or a store may have another type than the elements, and cover several of them, from the lowest bits up. */
static LLVMValueRef build_access(const Addresser *a, LLVMValueRef old, LLVMValueRef variable, Place place)
{
    LLVMTypeRef type = accessed_type(old), element = scalar_of(variable_type(variable));
    LLVMValueRef index = build_index(a, place, stored_bytes(element));
    if (type == element) {
        LLVMValueRef copy = LLVMInstructionClone(old);
        LLVMSetOperand(copy, (unsigned)address_operand(old), build_address(a, variable, index));
        LLVMInsertIntoBuilder(a->llvm, copy);
        return copy;
    }

    unsigned bits = (unsigned)dxil_scalar_bits(type), part_bits = (unsigned)dxil_scalar_bits(element);
    LLVMTypeRef whole_type = LLVMIntTypeInContext(a->r->shader->context, bits);
    LLVMTypeRef part_type = LLVMIntTypeInContext(a->r->shader->context, part_bits);
    bool is_load = LLVMIsALoadInst(old);
    LLVMValueRef whole = is_load ? NULL : LLVMBuildBitCast(a->llvm, LLVMGetOperand(old, 0), whole_type, "");
    for (unsigned at = 0; at < bits; at += part_bits) {
        index = at ? LLVMBuildAdd(a->llvm, index, word(a, 1), "") : index;
        LLVMValueRef address = build_address(a, variable, index), shift = LLVMConstInt(whole_type, at, false), part;
        if (is_load) {
            part = LLVMBuildBitCast(a->llvm, LLVMBuildLoad2(a->llvm, element, address, ""), part_type, "");
            part = LLVMBuildZExtOrBitCast(a->llvm, part, whole_type, "");
            whole = at ? LLVMBuildOr(a->llvm, whole, LLVMBuildShl(a->llvm, part, shift, ""), "") : part;
        } else {
            part = at ? LLVMBuildLShr(a->llvm, whole, shift, "") : whole;
            part = LLVMBuildTruncOrBitCast(a->llvm, part, part_type, "");
            LLVMBuildStore(a->llvm, LLVMBuildBitCast(a->llvm, part, element, ""), address);
        }
    }
    return is_load ? LLVMBuildBitCast(a->llvm, whole, type, "") : NULL;
}

static bool covers_whole_elements(LLVMValueRef access, LLVMValueRef variable, Place place)
{
    LLVMTypeRef type = accessed_type(access), element = scalar_of(variable_type(variable));
    uint64_t bytes = stored_bytes(element);
    bool is_aligned = LLVMIsAConstantInt(place.count) ? place.unit * LLVMConstIntGetZExtValue(place.count) % bytes == 0
                                                      : place.unit % bytes == 0 || LLVMGetAlignment(access) >= bytes;
    if (type == element || !is_aligned)
        return is_aligned;

    int bits = dxil_scalar_bits(type), part_bits = dxil_scalar_bits(element);
    bool is_plain =
        (LLVMIsALoadInst(access) || LLVMIsAStoreInst(access)) && LLVMGetOrdering(access) == LLVMAtomicOrderingNotAtomic;
    return is_plain && bits > 0 && bits <= 64 && part_bits % 8 == 0 && bits % part_bits == 0 &&
           (uint64_t)(bits / part_bits) <= element_count(variable_type(variable));
}

static LLVMValueRef build_access_of_each(Addresser *a, LLVMValueRef old, const ValueList *variables, Place place)
{
    LLVMBasicBlockRef after = LLVMGetInstructionParent(old);
    rewrite_split_before(a->r, old);
    LLVMBasicBlockRef test = LLVMGetInsertBlock(a->llvm);
    rewrite_before(a->r, old);
    LLVMValueRef result = has_result(old) ? LLVMBuildPhi(a->llvm, LLVMTypeOf(old), "") : NULL;

    for (int i = 0; i < variables->count; i++) {
        LLVMBasicBlockRef block = test;
        if (i + 1 < variables->count) {
            LLVMPositionBuilderAtEnd(a->llvm, test);
            block = rewrite_new_block(a->r, old);
            test = rewrite_new_block(a->r, old);
            LLVMValueRef which = place_of(a, variables->at[i]).which;
            LLVMBuildCondBr(a->llvm, LLVMBuildICmp(a->llvm, LLVMIntEQ, place.which, which, ""), block, test);
        }
        LLVMPositionBuilderAtEnd(a->llvm, block);
        LLVMValueRef value = build_access(a, old, variables->at[i], place);
        LLVMBuildBr(a->llvm, after);
        if (result)
            LLVMAddIncoming(result, &value, &block, 1);
    }
    return result;
}

/* These two return whether they have built a replacement. */

static bool legalise_access(Addresser *a, LLVMValueRef access)
{
    LLVMValueRef pointer = LLVMGetOperand(access, (unsigned)address_operand(access));
    ValueList variables = variables_behind(a->r->arena, pointer);
    if (variables.count == 0)
        return false;
    Place place = place_of(a, pointer);
    for (int i = 0; i < variables.count; i++) {
        if (!covers_whole_elements(access, variables.at[i], place))
            return false;
    }

    rewrite_before(a->r, access);
    LLVMValueRef result = variables.count == 1 ? build_access(a, access, variables.at[0], place)
                                               : build_access_of_each(a, access, &variables, place);
    map_put(&a->results, access, result);
    return true;
}

/* Two pointers into one variable compare as their places do. */
static bool legalise_comparison(Addresser *a, LLVMValueRef comparison)
{
    Place places[2];
    LLVMValueRef variable = NULL;
    for (unsigned i = 0; i < 2; i++) {
        ValueList variables = variables_behind(a->r->arena, LLVMGetOperand(comparison, i));
        if (variables.count != 1 || (variable && variable != variables.at[0]))
            return false;
        variable = variables.at[0];
        places[i] = place_of(a, LLVMGetOperand(comparison, i));
    }
    rewrite_before(a->r, comparison);
    LLVMValueRef left = count_in(a, places[0], 1), right = count_in(a, places[1], 1);
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
    if (predicate >= LLVMIntUGT && predicate <= LLVMIntULE) /* a place may lie before its variable */
        predicate += LLVMIntSGT - LLVMIntUGT;
    map_put(&a->results, comparison, LLVMBuildICmp(a->llvm, predicate, left, right, ""));
    return true;
}

void legalise_pointers(Rewriter *r)
{
    Addresser a = {r, r->llvm, LLVMGetModuleDataLayout(r->shader->module), {.arena = r->arena}, {.arena = r->arena}, 0};
    ValueList replaced = {0};
    FOR_EACH_INSTRUCTION (old, &r->flow) {
        bool compares_pointers = LLVMIsAICmpInst(old) && is_pointer(LLVMGetOperand(old, 0));
        if (compares_pointers ? legalise_comparison(&a, old) : address_operand(old) >= 0 && legalise_access(&a, old))
            vec_push(r->arena, &replaced, old);
    }
    /* Only now, since a place may have been made from the result of an access. */
    for (int i = 0; i < replaced.count; i++)
        rewrite_replace(replaced.at[i], map_get(&a.results, replaced.at[i]));
}
