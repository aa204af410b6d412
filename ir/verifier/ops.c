/* What each op requires of its operands, attributes, results and regions, as ir/ops.def describes it. */
#include "ir/print.h"
#include "ir/verifier/verifier.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#define TEXT(type) type_text(&v->arena, (type))

/* ---- Types ---- */

bool types_alike(const Type *a, const Type *b)
{
    return a->kind == b->kind && a->dtype == b->dtype && a->rank == b->rank &&
           (!a->element || !b->element || types_alike(a->element, b->element));
}

static bool fits(const Verifier *v, const Type *found, const Type *wanted)
{
    return v->is_reached ? types_compatible(found, wanted) : types_alike(found, wanted);
}

static const Type *operand_type(const Verifier *v, int index)
{
    return v->op->operands.at[index]->type;
}

static const Type *result_type(const Verifier *v, int index)
{
    return v->op->results.at[index]->type;
}

static void require_value(Verifier *v, const char *role, int index, const Value *value, const Type *wanted)
{
    bool is_right = value_is_none(value) ? types_alike(value->type, wanted) : fits(v, value->type, wanted);
    REQUIRE(v, is_right, "%s %d is %s, and should be %s", role, index, TEXT(value->type), TEXT(wanted));
}

static void require_operand(Verifier *v, int index, const Type *wanted)
{
    require_value(v, "operand", index, v->op->operands.at[index], wanted);
}

static void require_result(Verifier *v, int index, const Type *wanted)
{
    require_value(v, "result", index, v->op->results.at[index], wanted);
}

static void require_count(Verifier *v, const char *what, int found, int wanted)
{
    REQUIRE(v, found == wanted, "the number of %s is %d, and should be %d", what, found, wanted);
}

static void require_size(Verifier *v, int64_t a, int64_t b)
{
    REQUIRE(v, !v->is_reached || a == b || a == UNKNOWN_SIZE || b == UNKNOWN_SIZE,
            "the sizes %" PRId64 " and %" PRId64 " should agree", a, b);
}

static void require_axis(Verifier *v, int64_t axis, int rank)
{
    REQUIRE(v, axis >= 0 && axis < rank, "axis %" PRId64 " is out of range for rank %d", axis, rank);
}

/* ---- Signatures ---- */

static bool is_scalar_of(const Type *type, DType dtype)
{
    return type_is_scalar(type) && type->dtype == dtype;
}

/* NULL if the type is of the class that a letter stands for, and otherwise the name of that class. */
static const char *missed_class(const Type *type, char letter)
{
    switch (letter) {
    case 'i': return is_scalar_of(type, DT_I64) ? NULL : "i64";
    case 'b': return is_scalar_of(type, DT_BOOL) ? NULL : "bool";
    case 'f': return is_scalar_of(type, DT_F64) ? NULL : "f64";
    case 'n': return type_is_scalar(type) ? NULL : "a scalar";
    case 'a': return type_is_array(type) ? NULL : "a tensor";
    case 't': return type->kind == TYPE_TENSOR ? NULL : "a tensor or scalar";
    case 'o': return !type_is_scalar(type) ? NULL : "no scalar";
    case 's': return type->kind == TYPE_STRING ? NULL : "str";
    case 'p': return type->kind == TYPE_STRING || type->kind == TYPE_TENSOR ? NULL : "a tensor, scalar or str";
    case 'l': return type->kind == TYPE_LIST ? NULL : "a list";
    case 'v': return type->kind == TYPE_VARIABLE ? NULL : "a variable";
    case 'r': return type->kind == TYPE_RECORD ? NULL : "a record";
    default: return NULL; /* 'x' */
    }
}

/* A letter for each value, where a final `*` allows any number of the last one. */
static void require_classes(Verifier *v, const char *role, const Values *values, const char *pattern)
{
    int fixed = (int)strcspn(pattern, "*");
    if (pattern[fixed])
        REQUIRE(v, values->count >= --fixed, "the number of %ss is %d, and should be at least %d", role, values->count,
                fixed);
    else
        REQUIRE(v, values->count == fixed, "the number of %ss is %d, and should be %d", role, values->count, fixed);
    for (int i = 0; i < values->count; i++) {
        const char *wanted = missed_class(values->at[i]->type, pattern[i < fixed ? i : fixed]);
        REQUIRE(v, !wanted, "%s %d is %s, and should be %s", role, i, TEXT(values->at[i]->type), wanted);
    }
}

/* ---- Tensors ---- */

static void verify_elementwise(Verifier *v)
{
    const Op *op = v->op;
    DType dtype = vec_last(&op->operands)->type->dtype;
    uint32_t kind = dtype_is_float(dtype) ? ON_FLOATS : ON_INTEGERS;
    REQUIRE(v, op_has(op, dtype == DT_BOOL ? ON_BOOL : kind), "it is not defined on %s", dtype_name(dtype));
    if (op->code == OP_BOUND)
        require_operand(v, 1, type_scalar(v->module, DT_I64));

    const Type *shape = operand_type(v, 0);
    for (int i = 0; i < op->operands.count; i++) {
        const Type *type = operand_type(v, i);
        bool is_condition = i == 0 && (op->code == OP_SELECT || op->code == OP_WHERE);
        shape = shape->rank > 0 ? shape : type;
        require_operand(v, i,
                        type_with_dtype(v->module, type->rank > 0 ? shape : type, is_condition ? DT_BOOL : dtype));
    }
}

static void verify_guard(Verifier *v)
{
    int holes = 0;
    for (const char *text = v->op->text; (text = strstr(text, "{}")); text += 2)
        holes++;
    REQUIRE(v, holes <= v->op->operands.count - 2, "its message has more {} than it has values to show");
}

static void verify_dim(Verifier *v)
{
    require_axis(v, v->op->ints.at[0], operand_type(v, 0)->rank);
}

static void verify_literal(Verifier *v)
{
    const Type *type = result_type(v, 0);
    REQUIRE(v, type_element_count(type) == v->op->operands.count, "%s does not have exactly %d elements", TEXT(type),
            v->op->operands.count);
    for (int i = 0; i < v->op->operands.count; i++)
        require_operand(v, i, type_scalar(v->module, type->dtype));
}

static void verify_sizes(Verifier *v)
{
    require_count(v, "sizes", v->op->operands.count - op_has(v->op, IS_VIEW), result_type(v, 0)->rank);
}

static void verify_broadcast(Verifier *v)
{
    const Op *op = v->op;
    const Type *source = operand_type(v, 0), *result = result_type(v, 0);
    verify_sizes(v);
    require_count(v, "axes", op->ints.count, source->rank);
    unsigned used = 0;
    for (int axis = 0; axis < source->rank; axis++) {
        int64_t place = op->ints.at[axis];
        if (place == -1 && op->code == OP_BROADCAST) {
            require_size(v, source->sizes[axis], 1);
            continue;
        }
        require_axis(v, place, result->rank);
        REQUIRE(v, !(used >> place & 1), "two axes become axis %" PRId64, place);
        used |= 1U << place;
        require_size(v, source->sizes[axis], result->sizes[place]);
    }
    if (op->code == OP_TRANSPOSE)
        require_count(v, "the result's axes", result->rank, source->rank);
}

static void verify_reshape(Verifier *v)
{
    verify_sizes(v);
    require_size(v, type_element_count(operand_type(v, 0)), type_element_count(result_type(v, 0)));
}

static void verify_window(Verifier *v)
{
    require_axis(v, v->op->ints.at[0], operand_type(v, 0)->rank);
    REQUIRE(v, v->op->ints.at[1] > 0, "its step must be positive");
    REQUIRE(v, operand_type(v, 0)->rank < MAX_RANK, "its result would have more than %d axes", MAX_RANK);
}

static void verify_concat(Verifier *v)
{
    Type part = *operand_type(v, 0);
    require_axis(v, v->op->ints.at[0], part.rank);
    part.sizes[v->op->ints.at[0]] = UNKNOWN_SIZE;
    for (int i = 1; i < v->op->operands.count; i++)
        require_operand(v, i, &part);
}

static void verify_subscripts(Verifier *v)
{
    const Op *op = v->op;
    const Type *tensor = operand_type(v, 0), *size = type_scalar(v->module, DT_I64), *gather = NULL;
    REQUIRE(v, op->ints.count <= tensor->rank, "%s has fewer than %d axes", TEXT(tensor), op->ints.count);
    int next = op->code == OP_EXTRACT ? 1 : 2, count = next, rank = tensor->rank;
    for (int axis = 0; axis < op->ints.count; axis++) {
        REQUIRE(v, op->ints.at[axis] >= 0, "a step cannot be negative");
        count += op->ints.at[axis] ? 2 : 1;
    }
    require_count(v, "operands", op->operands.count, count);

    for (int axis = 0; axis < op->ints.count; axis++) {
        bool gathers = !op->ints.at[axis] && operand_type(v, next)->rank > 0;
        if (gathers && !gather)
            gather = type_with_dtype(v->module, operand_type(v, next), DT_I64);
        require_operand(v, next++, gathers ? gather : size);
        if (op->ints.at[axis])
            require_operand(v, next++, size);
        else
            rank--;
    }
    REQUIRE(v, rank + (gather ? gather->rank : 0) <= MAX_RANK, "it selects more than %d axes", MAX_RANK);
    if (op_has(op, UPDATES))
        require_operand(v, 1,
                        operand_type(v, 1)->rank > 0 ? op_selected_type(v->module, op)
                                                     : type_scalar(v->module, tensor->dtype));
}

static void verify_reduce(Verifier *v)
{
    const Ints *ints = &v->op->ints;
    REQUIRE(v, ints->count > 0 && ints->at[0] > COMBINE_STACK && ints->at[0] < COMBINE_COUNT,
            "it needs a combiner other than 'stack'");
    for (int i = 1; i < ints->count; i++) {
        require_axis(v, ints->at[i], operand_type(v, 0)->rank);
        REQUIRE(v, i == 1 || ints->at[i - 1] < ints->at[i], "its axes must ascend");
    }
}

static void verify_contract(Verifier *v)
{
    static const char *const endings[] = {",", "->", ""};
    const Type *types[] = {operand_type(v, 0), operand_type(v, 1), result_type(v, 0)};
    int parts[UCHAR_MAX + 1] = {0};
    int64_t sizes[UCHAR_MAX + 1];
    const char *text = v->op->text;
    const Ints *from = &v->op->ints;
    REQUIRE(v,
            !from->count ||
                (from->count == 1 && (from->at[0] == DT_F16 || from->at[0] == DT_BF16) && types[0]->dtype == DT_F32),
            "only one of f32 can be widened, from f16 or bf16");
    for (int part = 0; part < 3; part++) {
        REQUIRE(v, types[part]->dtype == types[0]->dtype, "it mixes %s and %s", TEXT(types[0]), TEXT(types[part]));
        for (int axis = 0; axis < types[part]->rank; axis++) {
            unsigned char letter = *text++;
            REQUIRE(v, isalpha(letter), "its text needs a letter for each axis of %s", TEXT(types[part]));
            REQUIRE(v, !(parts[letter] >> part & 1), "the letter '%c' repeats within a part", letter);
            if (parts[letter])
                require_size(v, sizes[letter], types[part]->sizes[axis]);
            parts[letter] |= 1 << part;
            sizes[letter] = types[part]->sizes[axis];
        }
        size_t length = strlen(endings[part]);
        REQUIRE(v, strncmp(text, endings[part], length ? length : 1) == 0,
                "its text needs a letter for each axis of %s", TEXT(types[part]));
        text += length;
    }
    for (int letter = 0; letter <= UCHAR_MAX; letter++)
        REQUIRE(v, __builtin_popcount(parts[letter]) != 1, "the letter '%c' is in one part only", letter);
}

/* ---- Regions and calls ---- */

static void verify_branches(Verifier *v)
{
    const Op *op = v->op;
    for (int r = 0; r < 2 && op->regions[r]; r++) {
        const Values *yielded = &op->regions[r]->last->operands;
        require_count(v, "region arguments", op->regions[r]->args.count, 0);
        require_count(v, "yielded values", yielded->count, op->results.count);
        v->is_reached = false;
        for (int i = 0; i < yielded->count; i++)
            require_value(v, "yielded value", i, yielded->at[i], result_type(v, i));
    }
}

static void verify_on(Verifier *v)
{
    REQUIRE(v, v->op->ints.at[0] >= HOST, "a device's ordinal cannot be negative");
    verify_branches(v);
}

static void verify_loop(Verifier *v)
{
    const Op *op = v->op;
    const Values *args = &op->regions[0]->args, *yielded = &op->regions[0]->last->operands;
    require_count(v, "results", op->results.count, op->operands.count);
    require_count(v, "region arguments", args->count, op->operands.count);
    require_count(v, "yielded values", yielded->count, op->operands.count);
    for (int i = 0; i < args->count; i++) {
        require_operand(v, i, args->at[i]->type);
        require_result(v, i, args->at[i]->type);
    }
    v->is_reached = false;
    for (int i = 0; i < args->count; i++)
        require_value(v, "yielded value", i, yielded->at[i],
                      i == 0 ? type_scalar(v->module, DT_BOOL) : args->at[i]->type);
}

static void verify_map(Verifier *v)
{
    const Op *op = v->op;
    const Values *yielded = &op->regions[0]->last->operands;
    require_classes(v, "region argument", &op->regions[0]->args, "i");
    require_count(v, "combiners", op->ints.count, op->results.count);
    require_count(v, "yielded values", yielded->count, op->results.count);
    require_classes(v, "yielded value", yielded, "t*");
    int operands = 1;
    for (int i = 0; i < yielded->count; i++) {
        const Type *type = yielded->at[i]->type, *result = result_type(v, i);
        int64_t combiner = op->ints.at[i];
        REQUIRE(v, combiner >= 0 && combiner < COMBINE_COUNT, "result %d has no valid combiner", i);
        REQUIRE(v, type->dtype == result->dtype && type->rank + (combiner == COMBINE_STACK) == result->rank,
                "the %s of %s is not %s", combiner_names[combiner], TEXT(type), TEXT(result));
        operands += type->rank;
    }
    require_count(v, "operands", op->operands.count, operands);
}

static void verify_yield(Verifier *v)
{
    if (v->op->block->parent)
        return;
    require_count(v, "returned values", v->op->operands.count, v->func->results.count);
    for (int i = 0; i < v->op->operands.count; i++)
        require_operand(v, i, v->func->results.at[i]);
}

/* Adds the types of the callee's parameters or results: all, or those that the op flags. */
static void add_callee_types(Verifier *v, Types *types, bool results, bool flagged)
{
    const Func *callee = v->op->callee;
    int parameters = callee->body->args.count;
    for (int i = 0; i < (results ? callee->results.count : parameters); i++) {
        const Type *type = results ? callee->results.at[i] : callee->body->args.at[i]->type;
        if (flagged && !v->op->ints.at[results ? parameters + i : i])
            continue;
        REQUIRE(v, !flagged || type_is_differentiable(type), "%s is flagged as active, but has no tangent", TEXT(type));
        vec_push(&v->arena, types, type);
    }
}

static void verify_call(Verifier *v)
{
    const Op *op = v->op;
    require_count(v, "flags", op->ints.count,
                  op->code == OP_CALL ? 0 : op->callee->body->args.count + op->callee->results.count);
    Types operands = {0}, results = {0};
    if (op->code == OP_PULLBACK) {
        vec_push(&v->arena, &operands, type_record(v->module));
    } else {
        add_callee_types(v, &operands, false, false);
        add_callee_types(v, &results, true, false);
    }
    if (op->code == OP_VJP)
        vec_push(&v->arena, &results, type_record(v->module));
    if (op->code == OP_PULLBACK || op->code == OP_JVP) {
        add_callee_types(v, &operands, op->code == OP_PULLBACK, true);
        add_callee_types(v, &results, op->code == OP_JVP, true);
    }
    require_count(v, "operands", op->operands.count, operands.count);
    require_count(v, "results", op->results.count, results.count);
    for (int i = 0; i < operands.count; i++)
        require_operand(v, i, operands.at[i]);
    for (int i = 0; i < results.count; i++)
        require_result(v, i, results.at[i]);
}

/* ---- Objects and services ---- */

/* What a list or variable holds may change its sizes. */
static void verify_store(Verifier *v)
{
    const Value *holder = v->op->code == OP_VAR_NEW ? v->op->results.at[0] : v->op->operands.at[0];
    const Type *stored = vec_last(&v->op->operands)->type;
    REQUIRE(v, types_alike(stored, holder->type->element), "%s cannot hold %s", TEXT(holder->type), TEXT(stored));
}

static void verify_device(Verifier *v)
{
    REQUIRE(v, v->op->ints.at[1] >= 0 && v->op->ints.at[1] <= INT_MAX, "its device's ordinal is out of range");
}

static void verify_unbox(Verifier *v)
{
    bool is_placed = v->module->stage == STAGE_PARTITIONED && v->op->results.at[0]->device != HOST;
    REQUIRE(v, is_placed && v->module->is_lowered, "this op is allowed only on a device, in a lowered module");
    require_operand(v, 0, type_tensor(v->module, result_type(v, 0)->dtype, 1, (const int64_t[]){1}));
}

static void verify_args(Verifier *v)
{
    require_result(v, 0, type_list(v->module, type_string(v->module)));
}

static void verify_file_read(Verifier *v)
{
    require_count(v, "sizes", v->op->operands.count - 2, result_type(v, 0)->rank);
}

/* What an op requires beyond its row of the table. */
static void (*const rules[OP_COUNT])(Verifier *v) = {
    [OP_GUARD] = verify_guard,
    [OP_DIM] = verify_dim,
    [OP_TENSOR] = verify_literal,
    [OP_EMPTY] = verify_sizes,
    [OP_IOTA] = verify_sizes,
    [OP_BROADCAST] = verify_broadcast,
    [OP_TRANSPOSE] = verify_broadcast,
    [OP_RESHAPE] = verify_reshape,
    [OP_WINDOW] = verify_window,
    [OP_CONCAT] = verify_concat,
    [OP_EXTRACT] = verify_subscripts,
    [OP_INSERT] = verify_subscripts,
    [OP_ACCUMULATE] = verify_subscripts,
    [OP_REDUCE] = verify_reduce,
    [OP_CONTRACT] = verify_contract,
    [OP_IF] = verify_branches,
    [OP_LOOP] = verify_loop,
    [OP_MAP] = verify_map,
    [OP_ON] = verify_on,
    [OP_YIELD] = verify_yield,
    [OP_CALL] = verify_call,
    [OP_VJP] = verify_call,
    [OP_PULLBACK] = verify_call,
    [OP_JVP] = verify_call,
    [OP_LIST_SET] = verify_store,
    [OP_VAR_NEW] = verify_store,
    [OP_VAR_WRITE] = verify_store,
    [OP_SEND] = verify_device,
    [OP_RECV] = verify_device,
    [OP_UNBOX] = verify_unbox,
    [OP_ARGS] = verify_args,
    [OP_FILE_READ] = verify_file_read,
};

static void verify_row(Verifier *v)
{
    const Op *op = v->op;
    const OpInfo *info = &op_info[op->code];
    require_classes(v, "operand", &op->operands, info->operands);
    require_classes(v, "result", &op->results, info->results);
    if (!info->list)
        require_count(v, "integer attributes", op->ints.count, (info->labels[0] != NULL) + (info->labels[1] != NULL));
    REQUIRE(v, op_has(op, HAS_TEXT) == (op->text != NULL), op->text ? "it takes no text" : "it needs a text");
    REQUIRE(v, op_has(op, HAS_CALLEE) == (op->callee != NULL), op->callee ? "it takes no callee" : "it needs a callee");
    require_count(v, "regions", (op->regions[0] != NULL) + (op->regions[1] != NULL),
                  op_has(op, HAS_REGIONS) + (op->code == OP_IF));
}

void verify_op(Verifier *v)
{
    const Op *op = v->op;
    verify_row(v);
    if (op_is_elementwise(op))
        verify_elementwise(v);
    if (rules[op->code])
        rules[op->code](v);

    for (int i = 0; i < op->results.count && !op_has(op, HAS_REGIONS); i++) {
        const Type *inferred = op_infer_type(v->module, op, i);
        if (inferred)
            require_result(v, i, inferred);
    }
}
