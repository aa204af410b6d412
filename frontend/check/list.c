/* Lists. Each is one IR list for each leaf of its element. */
#include "frontend/check/checker.h"

/* An element may take any size that is not known, but a struct's fields keep to their own annotations. */
static Val *with_unknown_sizes_free(Checker *c, Val *element)
{
    if (element->kind == VAL_TENSOR) {
        unsigned axes = 0;
        for (int axis = 0; axis < element->type->rank; axis++)
            axes |= (unsigned)(element->type->sizes[axis] == UNKNOWN_SIZE) << axis;
        return with_free_axes(c, element, axes);
    }
    if (element->kind != VAL_TUPLE)
        return element;
    return MAP_ITEMS(c, element, i, with_unknown_sizes_free(c, element->items[i]));
}

static bool has_loose_part(const Val *val)
{
    for (int i = 0; i < val->count && val->kind == VAL_TUPLE; i++)
        if (has_loose_part(val->items[i]))
            return true;
    return val->typing == LOOSE;
}

Val *list_empty(Checker *c, Val *element)
{
    Val *list = val_holding(c, VAL_LIST, VALS(with_unknown_sizes_free(c, element)));
    list->is_open |= has_loose_part(element);
    if (is_wholly_known(element))
        list->ir = const_bool(c->module, false);
    return stand_in(c, list);
}

Val *as_element(Checker *c, const Val *list, Val *val)
{
    return conform(c, stand_in(c, list->items[0]), val, true, "an element of the list");
}

Val *list_holding(Checker *c, Val *element, Val *const *items, int count)
{
    Val *list = list_empty(c, element);
    for (int i = 0; i < count; i++)
        list = list_set(c, list, const_i64(c->module, i), as_element(c, list, items[i]), NULL);
    return list;
}

static Value *first_leaf(const Val *val)
{
    Value *leaf = val->is_known ? NULL : val->ir ? val->ir : val->wide;
    for (int i = 0; i < val->count && !leaf; i++)
        leaf = first_leaf(val->items[i]);
    return leaf;
}

Val *list_length(Checker *c, const Val *list)
{
    return val_of(c, build_list_len(&c->b, first_leaf(list)));
}

Val *list_get(Checker *c, const Val *list, Value *index)
{
    Values leaves = leaves_of(c, list->items[0]);
    for (int i = 0; i < leaves.count; i++)
        leaves.at[i] = build_list_get(&c->b, leaves.at[i], index);
    return with_leaves(c, list->items[0], leaves.at);
}

Val *list_set(Checker *c, Val *list, Value *index, const Val *element, const Val *old)
{
    Values lists = leaves_of(c, list), leaves = leaves_of(c, element), olds = old ? leaves_of(c, old) : (Values){0};
    if (list->ir)
        lists.at[0] = build_list_set(&c->b, list->ir, index, const_bool(c->module, false));
    for (int i = 0; i < leaves.count; i++)
        if (!old || leaves.at[i] != olds.at[i])
            lists.at[i] = build_list_set(&c->b, lists.at[i], index, leaves.at[i]);
    return with_leaves(c, list, lists.at);
}

Val *list_append(Checker *c, Val *list, Val *element)
{
    element = as_element(c, list, element);
    return list_set(c, list, list_length(c, list)->ir, element, NULL);
}

Val *list_truncate(Checker *c, Val *list, Value *length)
{
    Values lists = leaves_of(c, list);
    for (int i = 0; i < lists.count; i++)
        lists.at[i] = build_typed(&c->b, OP_LIST_TRUNCATE, lists.at[i]->type, VALUES(lists.at[i], length));
    return with_leaves(c, list, lists.at);
}

Val *list_slice(Checker *c, Val *list, Value *start, Value *count)
{
    Loop *loop = loop_begin(c, count);
    Val *slice = loop_collect(c, loop, list_get(c, list, build_binary(&c->b, OP_ADD, start, loop->trip)));
    loop_end(c, loop, NULL);
    return slice;
}

static bool only_reads_lists(const Op *loop)
{
    FOR_EACH_OP (op, loop->regions[0])
        if (op->code != OP_LIST_GET && op->code != OP_DIM && op->code != OP_YIELD)
            return false;
    return loop->results.count == 1;
}

static Val *common_length(Checker *c, Val *const *vals, int count)
{
    Val *length = list_length(c, vals[0]);
    for (int i = 1; i < count; i++)
        if (vals[i]->kind == VAL_LIST)
            length = same_size(c, length, list_length(c, vals[i]), "the lists have different lengths, {} and {}");
    return length;
}

ListMap list_map_begin(Checker *c, Val *const *vals, int count)
{
    int first = 0;
    while (vals[first]->kind != VAL_LIST)
        first++;
    Values sources = leaves_of(c, vals[first]);
    ListMap map = {loop_begin(c, common_length(c, vals + first, count - first)->ir), vals_new(c, count)};
    for (int i = 0; i < sources.count; i++)
        map_put(&map.loop->sources, sources.at[i], map.loop);
    for (int i = 0; i < count; i++)
        map.elements[i] = vals[i]->kind == VAL_LIST ? list_get(c, vals[i], map.loop->trip) : vals[i];
    return map;
}

Val *list_map_end(Checker *c, ListMap map, Val *element)
{
    Val *list = loop_collect(c, map.loop, settle(c, element, SETTLE_STORED));
    loop_end(c, map.loop, NULL);
    if (only_reads_lists(map.loop->op))
        op_remove(map.loop->op);
    return list;
}
