/* Runs an export on symbols: sizes become expressions, tensors become views of buffers, and ops become dispatches. */
#include "backend/gpu/manifest.h"

#include "ir/ownership.h"
#include "ir/scalar.h"

#include <string.h>

enum { MOST_DISPATCHES = 4096, MOST_STEPS = 1 << 20, MOST_EXPRESSION_NODES = 1024 };

/* A number, the name of a parameter, or [operator, operands...]. The planner holds them all. */
typedef json_t *Expression;

/* A scalar is an expression, or lies in a buffer. So does the scalar that an array repeats. */
typedef struct Symbol {
    const struct Symbol *fields; /* of a record */
    const struct Entry
        *latest; /* of a list; or of a vector, for the elements that are expressions, as in a tape of sizes */
    int64_t length;
    Expression scalar;
    const char *buffer;
    bool is_part; /* it may not be all of its buffer, in order */
    Expression offset, sizes[MAX_RANK], strides[MAX_RANK];
} Symbol;

/* A change to one of those. Without an element, it drops those from `index` on. */
typedef struct Entry {
    int64_t index;
    const Symbol *element;
    const struct Entry *earlier;
} Entry;

typedef struct {
    ShaderSet *set;
    const Export *export;
    json_t *held, *buffers, *requirements, *dispatches;
    Map symbols, sent, kernels, weights;
    Loc loc;
    int steps;
    bool has_failed;
} Planner;

const char *shader_set_add(ShaderSet *set, const char *stem, const Kernel *kernel, Loc loc)
{
    for (int i = 0; i < set->shaders.count; i++)
        if (set->shaders.at[i].kernel->code == kernel->code)
            return set->shaders.at[i].file;
    const char *file = arena_printf(set->arena, "%s.%d.dxil", stem, set->shaders.count);
    vec_push(set->arena, &set->shaders, ((ShaderFile){file, kernel, loc}));
    return file;
}

static void fail(Planner *p, const char *reason)
{
    if (!p->has_failed)
        diag_error(p->set->diags, p->loc, "'%s' cannot be a fixed list of shaders: %s", p->export->name, reason);
    p->has_failed = true;
}

/* ---- Expressions ---- */

static Expression hold(Planner *p, json_t *json)
{
    json_array_append_new(p->held, json);
    return json;
}

static Expression number(Planner *p, int64_t value)
{
    return hold(p, json_integer(value));
}

static bool is_number(Expression x, int64_t value)
{
    return json_is_integer(x) && json_integer_value(x) == value;
}

static Expression call(Planner *p, const char *name, const Expression *operands, int count)
{
    Expression result = hold(p, json_pack("[s]", name));
    int64_t weight = 1;
    for (int i = 0; i < count; i++) {
        json_array_append(result, operands[i]);
        weight += 1 + map_get_int(&p->weights, operands[i]);
    }
    if (weight > MOST_EXPRESSION_NODES)
        fail(p, "one of its sizes is too long an expression");
    map_put_int(&p->weights, result, weight);
    return result;
}

static Expression apply(Planner *p, Opcode code, Expression x, Expression y)
{
    Scalar operands[] = {{.i = json_integer_value(x)}, {.i = json_integer_value(y)}}, folded;
    if (json_is_integer(x) && json_is_integer(y) && !scalar_evaluate(code, DT_I64, operands, &folded))
        return number(p, folded.i);
    if ((code == OP_ADD && is_number(x, 0)) || (code == OP_MUL && (is_number(x, 1) || is_number(y, 0))))
        return y;
    if ((code == OP_ADD && is_number(y, 0)) || (code == OP_MUL && is_number(x, 0)) ||
        ((code == OP_MUL || code == OP_DIV) && is_number(y, 1)))
        return x;
    return call(p, op_info[code].name, (Expression[]){x, y}, 2);
}

static Expression product(Planner *p, const Expression *factors, int count)
{
    Expression result = number(p, 1);
    for (int i = 0; i < count; i++)
        result = apply(p, OP_MUL, result, factors[i]);
    return result;
}

static json_t *list_of(const Expression *items, int count)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append(list, items[i]);
    return list;
}

/* ---- Errors at run time ---- */

static json_t *describe_error(const Planner *p, Loc loc, const char *message)
{
    loc = loc.line ? loc : p->loc;
    return json_pack("{so* si si ss}", "file", json_string(loc.file), "line", loc.line, "column", loc.column, "message",
                     message);
}

static void require(Planner *p, Expression condition, const char *message, const Expression *shown, int count)
{
    if (is_number(condition, 1))
        return;
    json_t *requirement = describe_error(p, p->loc, message);
    json_object_set(requirement, "condition", condition);
    json_object_set_new(requirement, "values", list_of(shown, count));
    json_array_append_new(p->requirements, requirement);
}

/* ---- Symbols ---- */

static void lay_out(Planner *p, Symbol *symbol, int rank)
{
    for (int axis = 0; axis < rank; axis++)
        symbol->strides[axis] = product(p, symbol->sizes + axis + 1, rank - axis - 1);
}

static Symbol none_of(Planner *p, const Type *type)
{
    Symbol symbol = {.scalar = number(p, 0), .offset = number(p, 0)};
    for (int axis = 0; axis < type->rank; axis++)
        symbol.sizes[axis] = number(p, type->sizes[axis] == UNKNOWN_SIZE ? 0 : type->sizes[axis]);
    lay_out(p, &symbol, type->rank);
    return symbol;
}

/* A constant's expression is its stored form. */
static Symbol symbol_of(Planner *p, const Value *value)
{
    const Symbol *bound = map_get(&p->symbols, value);
    if (bound)
        return *bound;
    if (!type_is_scalar(value->type))
        return none_of(p, value->type);
    int64_t bits = 0;
    scalar_store(value->type->dtype, &bits, 0, value->constant);
    return (Symbol){.scalar = number(p, bits), .offset = number(p, 0)};
}

static const Symbol *kept(Planner *p, Symbol symbol)
{
    return memcpy(arena_new(p->symbols.arena, Symbol), &symbol, sizeof symbol);
}

static void bind(Planner *p, const Value *value, Symbol symbol)
{
    map_put(&p->symbols, value, kept(p, symbol));
}

static void bind_expression(Planner *p, const Value *value, Expression x)
{
    bind(p, value, (Symbol){.scalar = x, .offset = number(p, 0)});
}

static Expression known(Planner *p, Symbol symbol)
{
    if (!symbol.scalar)
        fail(p, "a size, a subscript or its control flow depends on data");
    return symbol.scalar ? symbol.scalar : number(p, 0);
}

static Expression known_value(Planner *p, const Value *value)
{
    return known(p, symbol_of(p, value));
}

static Symbol new_buffer(Planner *p, const char *name, DType dtype, int rank, const Expression *sizes)
{
    if (!name)
        name = arena_printf(p->symbols.arena, "%%%zu", json_array_size(p->buffers));
    Symbol symbol = {.buffer = name, .offset = number(p, 0)};
    memcpy((void *)symbol.sizes, (const void *)sizes, rank * sizeof *sizes);
    lay_out(p, &symbol, rank);
    Expression bytes = apply(p, OP_MUL, product(p, sizes, rank), number(p, dtype_bytes(dtype)));
    if (dtype_bytes(dtype) < 4)
        bytes = apply(p, OP_AND, apply(p, OP_ADD, bytes, number(p, 3)), number(p, -4));
    require(p, apply(p, OP_LE, bytes, number(p, RT_MOST_BUFFER_BYTES)), "{} bytes exceed the 2 GiB that a buffer holds",
            &bytes, 1);
    json_array_append_new(p->buffers, json_pack("{ss sO}", "name", name, "bytes", bytes));
    return symbol;
}

/* ---- Views ---- */

static Symbol extracted(Planner *p, const Op *op)
{
    Index index = op_index(op);
    Symbol whole = symbol_of(p, op->operands.at[0]), part = whole;
    part.is_part = true;
    part.latest = NULL;
    for (int axis = 0, rank = 0; axis < op->operands.at[0]->type->rank; axis++) {
        const Subscript *at = axis < index.count ? &index.at[axis] : NULL;
        if (at)
            part.offset =
                apply(p, OP_ADD, part.offset, apply(p, OP_MUL, known_value(p, at->start), whole.strides[axis]));
        if (at && !at->count)
            continue;
        part.sizes[rank] = at ? known_value(p, at->count) : whole.sizes[axis];
        part.strides[rank++] = apply(p, OP_MUL, whole.strides[axis], number(p, at ? at->step : 1));
    }
    return part;
}

static Symbol viewed(Planner *p, const Op *op)
{
    Symbol source = symbol_of(p, op->operands.at[0]), view = source;
    int rank = op->results.at[0]->type->rank;
    view.latest = NULL;
    view.is_part |= op->code != OP_RESHAPE;
    if (op->code == OP_WINDOW) {
        int split = (int)op->ints.at[0];
        for (int axis = split + 1; axis < rank; axis++) {
            view.sizes[axis] = source.sizes[axis - 1];
            view.strides[axis] = source.strides[axis - 1];
        }
        view.sizes[split] = known_value(p, op->operands.at[1]);
        view.sizes[split + 1] = known_value(p, op->operands.at[2]);
        view.strides[split] = apply(p, OP_MUL, source.strides[split], number(p, op->ints.at[1]));
        return view;
    }
    for (int axis = 0; axis < rank; axis++) {
        view.sizes[axis] = known_value(p, op->operands.at[op->operands.count - rank + axis]);
        view.strides[axis] = number(p, 0);
    }
    if (op->code == OP_RESHAPE)
        lay_out(p, &view, rank);
    for (int axis = 0; axis < op->ints.count; axis++)
        if (op->ints.at[axis] >= 0)
            view.strides[op->ints.at[axis]] = source.strides[axis];
    return view;
}

/* ---- Dispatches ---- */

/* An op has a kernel for each way in which its scalars arrive. */
static const Kernel *kernel_of(Planner *p, const Op *op)
{
    Arena *arena = p->symbols.arena;
    Values inputs = kernel_inputs(arena, op);
    size_t key_bytes = sizeof(Op *) + inputs.count;
    bool *key = memcpy(arena_alloc(arena, key_bytes), (const void *)&op, sizeof(Op *)), *in_memory = key + sizeof(Op *);
    for (int i = 0; i < inputs.count; i++)
        in_memory[i] = symbol_of(p, inputs.at[i]).buffer != NULL;
    const Kernel *kernel = map_get_bytes(&p->kernels, key, key_bytes);
    if (!kernel)
        kernel = gpu_compile(p->set->arena, p->set->target, op, in_memory);
    map_put_bytes(&p->kernels, key, key_bytes, kernel);
    if (kernel->obstacle)
        fail(p, arena_printf(arena, "this needs the host, since %s", kernel->obstacle));
    p->has_failed |= !kernel->code;
    return kernel;
}

static Expression quantity(Planner *p, const Kernel *kernel, Quantity q)
{
    if (q.kind == QUANTITY_NUMBER || q.kind == QUANTITY_FIRST_CHECK)
        return number(p, q.number);
    Symbol input = symbol_of(p, kernel->inputs.at[q.input]);
    switch (q.kind) {
    case QUANTITY_OFFSET: return input.offset;
    case QUANTITY_SIZE: return input.sizes[q.axis];
    case QUANTITY_STRIDE: return input.strides[q.axis];
    case QUANTITY_HIGH_BITS: return apply(p, OP_SHR, known(p, input), number(p, 32));
    default: return known(p, input);
    }
}

static Expression extent_count(Planner *p, const Kernel *kernel, const Extent *extent, Expression *sizes)
{
    for (int axis = 0; axis < extent->rank; axis++)
        sizes[axis] = quantity(p, kernel, extent->sizes[axis]);
    return product(p, sizes, extent->rank);
}

static Expression group_count(Planner *p, const Kernel *kernel)
{
    Expression groups = number(p, 1), sizes[MAX_RANK];
    for (int i = 0; i < kernel->grid.count; i++) {
        const GridFactor *factor = &kernel->grid.at[i];
        Expression count = extent_count(p, kernel, &factor->extent, sizes);
        Expression padded = apply(p, OP_ADD, count, number(p, factor->per_group - 1));
        groups = apply(p, OP_MUL, groups, apply(p, OP_DIV, padded, number(p, factor->per_group)));
    }
    return apply(p, OP_MIN, groups, number(p, kernel->most_groups));
}

static const char *bind_buffer(Planner *p, const Op *op, const Kernel *kernel, const KernelBuffer *buffer)
{
    if (buffer->role == BUFFER_INPUT || buffer->role == BUFFER_UPDATED) {
        Symbol input = symbol_of(p, kernel->inputs.at[buffer->index]);
        input.latest = NULL;
        if (buffer->role == BUFFER_UPDATED)
            bind(p, op->results.at[0], input);
        return input.buffer;
    }
    Expression sizes[MAX_RANK], count = extent_count(p, kernel, &buffer->extent, sizes);
    if (buffer->copies) {
        Expression copies[] = {group_count(p, kernel), number(p, buffer->copies), count};
        return new_buffer(p, NULL, buffer->dtype, 3, copies).buffer;
    }
    Symbol symbol = new_buffer(p, NULL, buffer->dtype, buffer->extent.rank, sizes);
    if (buffer->role == BUFFER_RESULT)
        bind(p, op->results.at[buffer->index], symbol);
    return symbol.buffer;
}

static void dispatch(Planner *p, const Op *op)
{
    const Kernel *kernel = kernel_of(p, op);
    if (json_array_size(p->dispatches) == MOST_DISPATCHES)
        fail(p, arena_printf(p->symbols.arena, "it takes more than %d dispatches", MOST_DISPATCHES));
    if (p->has_failed)
        return;

    json_t *constants = json_array(), *bindings = json_array(), *errors = json_array();
    json_t *entry = json_pack("{ss sO so so}", "shader", shader_set_add(p->set, p->export->name, kernel, p->loc),
                              "groups", group_count(p, kernel), "constants", constants, "bindings", bindings);
    json_array_append_new(p->dispatches, entry);
    for (int i = 0; i < kernel->words.count; i++)
        json_array_append(constants, quantity(p, kernel, kernel->words.at[i]));
    for (int i = 0; i < kernel->checks.count; i++)
        json_array_append_new(errors, describe_error(p, kernel->checks.at[i].loc, kernel->checks.at[i].message));
    for (int i = 0; i < kernel->buffers.count; i++) {
        BufferRole role = kernel->buffers.at[i].role;
        const char *buffer = bind_buffer(p, op, kernel, &kernel->buffers.at[i]);
        json_t *place = json_sprintf("%c%d", buffer_is_written(role) ? 'u' : 't', i);
        json_array_append_new(bindings, json_pack("{so ss?}", "register", place, "buffer", buffer));
        if (role == BUFFER_WORDS)
            json_object_set_new(entry, "constants_in", json_pack("{ss}", "buffer", buffer));
        if (role == BUFFER_STATUS)
            json_object_set_new(entry, "status", json_pack("{ss sO}", "buffer", buffer, "errors", errors));
    }
    json_decref(errors);
}

/* ---- Scalars ---- */

/* Whether the engine works it out: it is on i64 and bool alone, and depends on no data. */
static bool is_size_arithmetic(Planner *p, const Op *op)
{
    for (int i = 0; i <= op->operands.count; i++) {
        const Value *value = i < op->operands.count ? op->operands.at[i] : op->results.at[0];
        if ((value->type->dtype != DT_I64 && value->type->dtype != DT_BOOL) ||
            (i < op->operands.count && symbol_of(p, value).buffer))
            return false;
    }
    bool wraps = op->results.at[0]->type->dtype == DT_BOOL &&
                 (op->code == OP_CONVERT || op->code == OP_ADD || op->code == OP_SUB);
    return !wraps && op->code != OP_POW && op->code != OP_SHL && op->code != OP_SHR;
}

static Expression size_arithmetic(Planner *p, const Op *op)
{
    Expression *x = arena_array(p->symbols.arena, Expression, op->operands.count), zero = number(p, 0);
    for (int i = 0; i < op->operands.count; i++)
        x[i] = known_value(p, op->operands.at[i]);
    switch (op->code) {
    case OP_GUARD: require(p, x[1], op->text, x + 2, op->operands.count - 2); return x[0];
    case OP_BOUND:
        require(p, apply(p, OP_AND, apply(p, OP_LE, zero, x[0]), apply(p, OP_LT, x[0], x[1])), OUT_OF_RANGE, x, 2);
        return x[0];
    case OP_DIV:
    case OP_MOD: require(p, apply(p, OP_NE, x[1], zero), "integer division of {} by zero", x, 1); break;
    case OP_CONVERT: return x[0];
    case OP_NEG: return apply(p, OP_SUB, zero, x[0]);
    case OP_ABS: return apply(p, OP_MAX, x[0], apply(p, OP_SUB, zero, x[0]));
    case OP_SELECT:
    case OP_WHERE: return json_is_integer(x[0]) ? x[is_number(x[0], 0) ? 2 : 1] : call(p, "select", x, 3);
    default: break;
    }
    return apply(p, op->code, x[0], x[1]);
}

/* ---- Control flow ---- */

static void plan_block(Planner *p, const Block *block);

/* All at once, since a loop may swap what it carries. */
static void bind_all(Planner *p, const Values *to, const Values *from, int first)
{
    Symbol *symbols = arena_array(p->symbols.arena, Symbol, to->count);
    for (int i = first; i < to->count && !p->has_failed; i++)
        symbols[i] = symbol_of(p, from->at[i]);
    for (int i = first; i < to->count && !p->has_failed; i++)
        bind(p, to->at[i], symbols[i]);
}

static int64_t fixed_value(Planner *p, const Value *value)
{
    Expression x = known_value(p, value);
    if (!json_is_integer(x))
        fail(p, "its control flow depends on its arguments");
    return json_integer_value(x);
}

static void plan_region(Planner *p, const Op *op, const Block *block)
{
    bind_all(p, &block->args, &op->operands, 0);
    plan_block(p, block);
    bind_all(p, &op->results, &block->last->operands, 0);
}

static bool fails_assert(const Block *block)
{
    FOR_EACH_OP (op, block)
        if (op->code == OP_FAIL_ASSERT)
            return true;
    return false;
}

static void plan_if(Planner *p, const Op *op)
{
    Expression condition = symbol_of(p, op->operands.at[0]).scalar;
    bool is_assert = fails_assert(op->regions[1]);
    if (is_assert && !condition)
        fail(p, "an 'assert' on data or on floats needs the host");
    else if (is_assert)
        require(p, condition, "assertion failed", NULL, 0);
    plan_region(p, op, op->regions[is_assert || fixed_value(p, op->operands.at[0]) ? 0 : 1]);
}

static void plan_call(Planner *p, const Op *op)
{
    if (op->callee->is_extern || op->callee->is_recursive)
        fail(p, op->callee->is_extern ? "this needs the host" : "this call recurses");
    else
        plan_region(p, op, op->callee->body);
}

/* A loop over elements, as long as a size says, which one thread can run. */
static bool is_serial_kernel(Planner *p, const Op *loop)
{
    Expression limit = symbol_of(p, loop->operands.at[0]).scalar;
    if (!loop_is_counted(loop) || !limit || json_is_integer(limit))
        return false;
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        if (op->code == OP_CONTRACT || op->code == OP_CALL || op_has(op, FX_TRANSFERS) ||
            (op->code == OP_LOOP && !loop_is_counted(op)))
            return false;
    return true;
}

static void plan_loop(Planner *p, const Op *op)
{
    const Block *body = op->regions[0];
    int64_t limit = fixed_value(p, op->operands.at[0]), trip = 0;
    Loc loc = p->loc;
    bind_all(p, &body->args, &op->operands, 1);
    for (bool goes_on = true; goes_on && trip < limit && !p->has_failed; trip++) {
        bind_expression(p, body->args.at[0], number(p, trip));
        plan_block(p, body);
        p->loc = loc;
        goes_on = !p->has_failed && fixed_value(p, body->last->operands.at[0]);
        bind_all(p, &body->args, &body->last->operands, 1);
    }
    bind_expression(p, op->results.at[0], number(p, trip));
    bind_all(p, &op->results, &body->args, 1);
}

/* ---- Records and lists ---- */

static void plan_pack(Planner *p, const Op *op)
{
    Symbol *fields = arena_array(p->symbols.arena, Symbol, op->operands.count);
    for (int i = 0; i < op->operands.count; i++)
        fields[i] = symbol_of(p, op->operands.at[i]);
    bind(p, op->results.at[0], (Symbol){.fields = fields});
}

static void plan_unpack(Planner *p, const Op *op)
{
    const Symbol *fields = symbol_of(p, op->operands.at[0]).fields;
    if (!fields)
        fail(p, "it reads a derivative's record that may be absent");
    for (int i = 0; fields && i < op->results.count; i++)
        bind(p, op->results.at[i], fields[i]);
}

static const Entry *new_entry(Planner *p, int64_t index, const Value *element, const Entry *earlier)
{
    Entry *entry = arena_new(p->symbols.arena, Entry);
    *entry = (Entry){index, element ? kept(p, symbol_of(p, element)) : NULL, earlier};
    return entry;
}

static const Symbol *element_at(Planner *p, const Value *container, int64_t index)
{
    const Entry *entry = symbol_of(p, container).latest;
    for (; entry && (entry->element ? entry->index != index : entry->index > index); entry = entry->earlier)
        p->steps++;
    return entry ? entry->element : NULL;
}

static void plan_list_update(Planner *p, const Op *op)
{
    Symbol list = symbol_of(p, op->operands.at[0]);
    int64_t index = fixed_value(p, op->operands.at[1]);
    list.latest = new_entry(p, index, op->code == OP_LIST_SET ? op->operands.at[2] : NULL, list.latest);
    if (op->code == OP_LIST_SET && index >= list.length)
        list.length = index + 1;
    if (op->code == OP_LIST_TRUNCATE && index < list.length)
        list.length = index;
    bind(p, op->results.at[0], list);
}

static void plan_list_get(Planner *p, const Op *op)
{
    const Symbol *element = element_at(p, op->operands.at[0], fixed_value(p, op->operands.at[1]));
    bind(p, op->results.at[0], element ? *element : none_of(p, op->results.at[0]->type));
}

/* The element of a vector that an insert or extract reaches, if that is one and is fixed; else -1. */
static int64_t fixed_element(Planner *p, const Op *op)
{
    Index index = op_index(op);
    if (op->operands.at[0]->type->rank != 1 || index.count != 1 || index.at[0].count || index_first_tensor(&index))
        return -1;
    Expression at = symbol_of(p, index.at[0].start).scalar;
    return json_is_integer(at) ? json_integer_value(at) : -1;
}

static void plan_insert(Planner *p, const Op *op)
{
    int64_t index = fixed_element(p, op);
    Symbol tensor = symbol_of(p, op->operands.at[0]);
    tensor.latest = index < 0 ? NULL : new_entry(p, index, op->operands.at[1], tensor.latest);
    dispatch(p, op);
    bind(p, op->results.at[0], tensor);
}

static void plan_extract(Planner *p, const Op *op)
{
    const Symbol *element = element_at(p, op->operands.at[0], fixed_element(p, op));
    if (element && element->scalar)
        bind(p, op->results.at[0], *element);
    else if (op_is_view(op))
        bind(p, op->results.at[0], extracted(p, op));
    else
        dispatch(p, op);
}

/* ---- Any op ---- */

static void plan_empty(Planner *p, const Op *op)
{
    const Type *type = op->results.at[0]->type;
    Expression sizes[MAX_RANK];
    for (int axis = 0; axis < type->rank; axis++)
        sizes[axis] = known_value(p, op->operands.at[axis]);
    bind(p, op->results.at[0], new_buffer(p, NULL, type->dtype, type->rank, sizes));
}

static void plan_op(Planner *p, const Op *op)
{
    const Value *result = op->results.count ? op->results.at[0] : NULL;
    switch (op->code) {
    case OP_RELEASE:
    case OP_DEBUG: break;
    case OP_SEND: map_put_bytes(&p->sent, op->ints.at, sizeof *op->ints.at, op->operands.at[0]); break;
    case OP_RECV: bind(p, result, symbol_of(p, map_get_bytes(&p->sent, op->ints.at, sizeof *op->ints.at))); break;
    case OP_CALL: plan_call(p, op); break;
    case OP_IF: plan_if(p, op); break;
    case OP_LOOP: (is_serial_kernel(p, op) ? dispatch : plan_loop)(p, op); break;
    case OP_PACK: plan_pack(p, op); break;
    case OP_UNPACK: plan_unpack(p, op); break;
    case OP_LIST_SET:
    case OP_LIST_TRUNCATE: plan_list_update(p, op); break;
    case OP_LIST_GET: plan_list_get(p, op); break;
    case OP_LIST_LEN: bind_expression(p, result, number(p, symbol_of(p, op->operands.at[0]).length)); break;
    case OP_IS_NONE: bind_expression(p, result, number(p, !symbol_of(p, op->operands.at[0]).buffer)); break;
    case OP_INSERT: plan_insert(p, op); break;
    case OP_EXTRACT: plan_extract(p, op); break;
    case OP_EMPTY: plan_empty(p, op); break;
    case OP_DIM: bind_expression(p, result, symbol_of(p, op->operands.at[0]).sizes[op->ints.at[0]]); break;
    default:
        if (op_has(op, IS_SERVICE))
            fail(p, "this needs the host");
        else if (op->code == OP_RETAIN && !symbol_of(p, op->operands.at[0]).is_part)
            bind(p, result, symbol_of(p, op->operands.at[0]));
        else if (op_is_view(op))
            bind(p, result, viewed(p, op));
        else if ((op_is_elementwise(op) || op->code == OP_GUARD) && is_size_arithmetic(p, op))
            bind_expression(p, result, size_arithmetic(p, op));
        else
            dispatch(p, op);
    }
}

static void plan_block(Planner *p, const Block *block)
{
    if (++p->steps > MOST_STEPS)
        fail(p, "its loops run for too long");
    for (const Op *op = block->first; op != block->last && !p->has_failed; op = op->next) {
        p->loc = op->loc.line ? op->loc : p->loc;
        p->steps++;
        plan_op(p, op);
    }
}

/* ---- The export ---- */

static json_t *describe_tensor(const CArgument *argument, const Symbol *symbol)
{
    const Type *type = argument->type;
    return json_pack("{ss ss so}", "name", argument->name, "type", dtype_name(type->dtype), "shape",
                     list_of(symbol->sizes, type->rank));
}

static json_t *plan_parameter(Planner *p, const CArgument *argument, const Value *parameter)
{
    const Type *type = parameter->type;
    Symbol symbol = {.scalar = hold(p, json_string(argument->name)), .offset = number(p, 0)};
    for (int axis = 0; axis < type->rank; axis++) {
        bool is_fixed = type->sizes[axis] != UNKNOWN_SIZE;
        symbol.sizes[axis] =
            hold(p, is_fixed ? json_integer(type->sizes[axis]) : json_sprintf("%s.shape[%d]", argument->name, axis));
    }
    if (type->rank > 0)
        symbol = new_buffer(p, argument->name, type->dtype, type->rank, symbol.sizes);
    if (type->kind != TYPE_TENSOR)
        fail(p, "it takes text");
    bind(p, parameter, symbol);
    json_t *description = describe_tensor(argument, &symbol);
    if (symbol.buffer)
        json_object_set_new(description, "buffer", json_string(symbol.buffer));
    return description;
}

static json_t *plan_result(Planner *p, const CArgument *argument, const Value *value)
{
    Symbol symbol = symbol_of(p, value);
    json_t *description = describe_tensor(argument, &symbol);
    if (value->type->kind != TYPE_TENSOR)
        fail(p, "it gives text");
    if (symbol.buffer)
        json_object_set_new(description, "buffer", json_string(symbol.buffer));
    else
        json_object_set(description, "value", symbol.scalar);
    return description;
}

json_t *plan_export(ShaderSet *set, const Module *module, const Export *export)
{
    Arena scratch = {0};
    Planner p = {set, export, json_array(), json_array(), json_array(), json_array(), .loc = export->loc};
    p.symbols = p.sent = p.kernels = p.weights = (Map){.arena = &scratch};
    const Block *body = module_find_func(module, export->name)->body;
    json_t *parameters = json_array(), *results = json_array();

    FOR_EACH (argument, export->arguments)
        if (argument->parameter >= 0)
            json_array_append_new(parameters, plan_parameter(&p, argument, body->args.at[argument->parameter]));
    plan_block(&p, body);
    for (int i = 0; i < export->arguments.count && !p.has_failed; i++) {
        const CArgument *argument = export->arguments.at[i];
        if (argument->result >= 0)
            json_array_append_new(results, plan_result(&p, argument, body->last->operands.at[argument->result]));
    }

    json_t *entry = json_pack("{ss so so so so so}", "name", export->name, "parameters", parameters, "results", results,
                              "requires", p.requirements, "buffers", p.buffers, "dispatches", p.dispatches);
    reuse_buffers(&scratch, entry);
    json_decref(p.held);
    arena_free(&scratch);
    if (!p.has_failed)
        return entry;
    json_decref(entry);
    return NULL;
}
