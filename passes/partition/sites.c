/* Decides for each block where its work is meant to run: its site. `on` says so outright. Otherwise a loop that goes
 * element by element belongs on the host, where a step costs no launch. A function runs at the site of its call. */
#include "passes/partition/partition.h"

#include "ir/ownership.h"

#include <limits.h>

enum { TINY_ELEMENTS = 16 }; /* a launch costs far more than computing this many */

/* ---- What each block does ---- */

static bool is_large(const Type *type)
{
    int64_t count = type_element_count(type);
    return count == UNKNOWN_SIZE || count > TINY_ELEMENTS;
}

static bool any_is(const Values *values, bool (*test)(const Type *))
{
    for (int i = 0; i < values->count; i++)
        if (test(values->at[i]->type))
            return true;
    return false;
}

static bool is_large_array(const Type *type)
{
    return type_is_array(type) && is_large(type);
}

static bool is_container(const Type *type)
{
    return type->kind != TYPE_TENSOR && type->kind != TYPE_STRING;
}

bool op_accesses_elements(const Op *op)
{
    if (op->code != OP_EXTRACT && op->code != OP_INSERT && op->code != OP_ACCUMULATE)
        return false;

    Index index = op_index(op);
    if (index_first_tensor(&index))
        return false;
    if (op->code == OP_EXTRACT)
        return !is_large(op->results.at[0]->type);

    const Type *stored = op->operands.at[1]->type;
    if (type_is_array(stored))
        return !is_large(stored);
    bool is_one = index.count == op->operands.at[0]->type->rank;
    for (int axis = 0; axis < index.count; axis++)
        is_one &= index.at[axis].step == 0;
    return is_one;
}

static Work work_of(const Partition *p, const Block *block)
{
    return (Work)map_get_int(&p->work, block);
}

static Work tensor_work(const Op *op)
{
    bool large = any_is(&op->operands, is_large_array) || any_is(&op->results, is_large_array);
    return WORK_ON_ARRAYS | WORK_TENSORS | (large ? WORK_LARGE : 0);
}

/* A kernel may keep lists and records of its own, but cannot reach those of the host. */
static bool can_be_kernel(const Partition *p, const Op *map)
{
    Work work = work_of(p, map->regions[0]);
    if (work & WORK_NO_KERNEL)
        return false;
    if (!(work & WORK_CONTAINERS))
        return true;
    Values captures = op_captures(p->arena, map);
    return !any_is(&captures, is_container);
}

static Work survey_block(Partition *p, const Block *block);

static Work survey_regions(Partition *p, const Op *op)
{
    Work work = survey_block(p, op->regions[0]) | (op->regions[1] ? survey_block(p, op->regions[1]) : 0);

    if (op->code == OP_ON)
        return op->ints.at[0] < 0 ? work & ~(WORK_ELEMENTS | WORK_TENSORS | WORK_LARGE) : work | WORK_ON_DEVICE;
    if (op->code != OP_MAP || !can_be_kernel(p, op))
        return work;

    const Value *count = op->operands.at[0];
    bool is_long = !value_is_constant(count) || count->constant.i > TINY_ELEMENTS;
    return (work & ~WORK_ELEMENTS) | tensor_work(op) | (is_long ? WORK_LARGE : 0);
}

static Work survey_op(Partition *p, const Op *op)
{
    if (op_computes(op)) {
        if (op_accesses_elements(op))
            return WORK_ON_ARRAYS | WORK_ELEMENTS;
        if (op->code == OP_EMPTY || (p->module->is_lowered && op_is_view(op))) /* these touch no element */
            return WORK_ON_ARRAYS | WORK_TENSORS;
        return any_is(&op->operands, type_is_array) || type_is_array(op->results.at[0]->type) ? tensor_work(op) : 0;
    }

    Work work = any_is(&op->operands, is_container) ? WORK_CONTAINERS : 0;
    if (op_has(op, HAS_REGIONS))
        return work | survey_regions(p, op);
    if (op->callee)
        return work | work_of(p, op->callee->body) | WORK_NO_KERNEL;

    bool uses_variable = op->code == OP_VAR_NAMED || op->code == OP_VAR_PEEK || op_has(op, FX_ORDERED);
    if (uses_variable || op_needs_host(op))
        work |= WORK_NO_KERNEL;
    return work;
}

static Work survey_block(Partition *p, const Block *block)
{
    Work work = 0;
    FOR_EACH_OP (op, block)
        work |= survey_op(p, op);
    map_put_int(&p->work, block, work);
    return work;
}

/* Callees come first, so only recursion calls for another round. */
void partition_survey(Partition *p)
{
    for (bool again = true; again;) {
        again = false;
        FOR_EACH (func, p->module->funcs) {
            Work before = work_of(p, func->body);
            again |= survey_block(p, func->body) != before && func->is_recursive;
        }
    }
}

bool partition_needs_launches(const Partition *p, const Op *map)
{
    return !can_be_kernel(p, map) && work_of(p, map->regions[0]) & (WORK_LARGE | WORK_ON_DEVICE);
}

/* ---- Sites ---- */

typedef struct {
    Partition *p;
    Map instances; /* InstanceKey -> Func */
    Map taken;     /* the original functions that have a site */
    Vec(Func *) waiting;
} Chooser;

typedef struct {
    const Func *original;
    int64_t site;
} InstanceKey;

/* The site of a block that runs many times over, inside one whose site is `outer`. */
static int repeated_site(Work work, int outer)
{
    if (outer != ANYWHERE || (work & (WORK_LARGE | WORK_ON_DEVICE)))
        return outer;
    return (work & WORK_ELEMENTS) || !(work & WORK_TENSORS) ? HOST : ANYWHERE;
}

static int function_site(const Partition *p, const Func *func, int caller_site)
{
    Work work = work_of(p, func->body);
    if (!(work & (WORK_ELEMENTS | WORK_TENSORS | WORK_ON_DEVICE)))
        return HOST;
    return func->is_recursive ? repeated_site(work, caller_site) : caller_site;
}

static Func *copy_for_site(Partition *p, Func *original, int site)
{
    const char *suffix = site == HOST ? "on_host" : "anywhere";
    if (site >= 0)
        suffix = arena_printf(p->arena, "on_device%d", site);

    Func *copy = func_clone(p->module, original, arena_printf(p->arena, "%s.%s", original->name, suffix));
    copy->copy_of = original;
    survey_block(p, copy->body);
    return copy;
}

/* The function that serves calls from a site. The first site to ask gets the original. */
static Func *instance_for(Chooser *c, Func *func, int caller_site)
{
    Partition *p = c->p;
    Func *original = func->copy_of ? func->copy_of : func;
    InstanceKey key = {original, function_site(p, original, caller_site)};

    Func *instance = map_get_bytes(&c->instances, &key, sizeof key);
    if (!instance) {
        instance = map_get(&c->taken, original) ? copy_for_site(p, original, (int)key.site) : original;
        map_put(&c->taken, original, original);
        map_put_bytes(&c->instances, &key, sizeof key, instance);
        map_put_int(&p->sites, instance->body, key.site);
        vec_push(p->arena, &c->waiting, instance);
    }
    return instance;
}

static int region_site(const Partition *p, const Op *op, int outer)
{
    if (op->code == OP_ON)
        return op->ints.at[0] < 0 ? HOST : (int)(op->ints.at[0] % INT_MAX);
    return op->code == OP_IF ? outer : repeated_site(work_of(p, op->regions[0]), outer);
}

void partition_explain_host_loop(const Partition *p, const Op *map)
{
    const char *reason = USES_HOST_DATA;
    FOR_EACH_NESTED_OP (op, map->regions[0])
        if (op_needs_host(op))
            reason = op->callee ? "it has a call that was not inlined" : "it has an operation of the host";
    if (p->accelerator)
        diag_remark(p->diags, place_in_source(map), "this is a loop of the host, and not one kernel, since %s", reason);
}

/* Tiny tensors are better off on the host anyway, and so is a loop that only shows elements. */
static void explain_element_loop(const Partition *p, const Op *loop)
{
    bool reaches_large = false, computes = false;
    FOR_EACH_NESTED_OP (op, loop->regions[0]) {
        reaches_large |= op_accesses_elements(op) && is_large(op->operands.at[0]->type);
        computes |= op_has(op, UPDATES) || (op_is_elementwise(op) && dtype_is_float(op->results.at[0]->type->dtype));
    }
    if (p->accelerator && reaches_large && computes)
        diag_remark(p->diags, place_in_source(loop), "this runs on the host, since it goes element by element");
}

/* Makes a map a kernel if it can be one, by placing its index. Returns the site of the work in it. */
static int choose_kernel(Partition *p, const Op *map, int site)
{
    Value *index = map->regions[0]->args.at[0];
    index->device = HOST;
    if (site == HOST)
        return site;
    if (!can_be_kernel(p, map)) {
        partition_explain_host_loop(p, map);
        return p->accelerator ? HOST : site; /* those with work for a GPU are loops by now */
    }
    if (!partition_finds_obstacle(p, map))
        index->device = site == ANYWHERE ? DEFAULT_DEVICE : site;
    return index->device;
}

static void choose_in_block(Chooser *c, const Block *block, int site)
{
    map_put_int(&c->p->sites, block, site);
    FOR_EACH_OP (op, block) {
        if (op->callee)
            op->callee = instance_for(c, op->callee, site);
        int inner = op->code == OP_MAP ? choose_kernel(c->p, op, site) : site;
        if (op->code == OP_LOOP && site == ANYWHERE && region_site(c->p, op, site) == HOST)
            explain_element_loop(c->p, op);
        if (op->code == OP_ARGSORT && site != HOST && c->p->accelerator)
            diag_remark(c->p->diags, place_in_source(op), "this runs on the host, since the device cannot sort");
        for (int i = 0; i < 2 && op->regions[i] && !op_is_kernel(op); i++)
            choose_in_block(c, op->regions[i], region_site(c->p, op, inner));
    }
}

static void choose_in_waiting(Chooser *c)
{
    while (c->waiting.count) {
        const Block *body = c->waiting.at[--c->waiting.count]->body;
        choose_in_block(c, body, (int)map_get_int(&c->p->sites, body));
    }
}

void partition_choose_sites(Partition *p)
{
    Module *module = p->module;
    Chooser c = {.p = p, .instances.arena = p->arena, .taken.arena = p->arena};
    int originals = module->funcs.count;

    partition_survey(p);
    for (int i = 0; i < originals; i++)
        if (func_is_root(module, module->funcs.at[i]))
            instance_for(&c, module->funcs.at[i], ANYWHERE);
    choose_in_waiting(&c);

    /* Then whatever no root calls, callers first. */
    for (int i = originals - 1; i >= 0; i--) {
        if (!map_get(&c.taken, module->funcs.at[i]))
            instance_for(&c, module->funcs.at[i], ANYWHERE);
        choose_in_waiting(&c);
    }
}
