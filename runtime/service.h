/* Services: the IR ops that the runtime carries out whole, such as text and files. All have one signature, so that the
 * interpreter and a back end each need one case for them. ir/ops.def says what each takes and gives. */
#pragma once

#include "runtime/object.h"

/* An operand, which the service borrows unless it says otherwise, or a result, whose `dtype` and `rank` the caller
 * fills in. */
typedef struct {
    RtObject *object; /* of a string, list or record, and of a resulting tensor; the caller owns a result's */
    void *data;       /* a tensor operand's row-major elements; a scalar's one element, in a result too; else NULL */
    DType dtype;
    int32_t rank;
    int64_t sizes[MAX_RANK];
} RtValue;

/* The value of an i64 operand. */
static inline int64_t rt_integer(const RtValue *operand)
{
    return *(const int64_t *)operand->data;
}

/* Makes room for a result whose sizes are filled in, and returns where its elements go. */
static inline void *rt_result_elements(const RtSite *site, RtValue *result)
{
    if (result->rank == 0)
        return result->data;
    result->object = rt_tensor_new(site, dtype_bytes(result->dtype), result->rank, result->sizes);
    return result->object->data;
}

typedef void RtService(const RtSite *site, const RtValue *operands, int32_t count, RtValue *result);

/* Starts the definition of one. Few need every parameter. */
#define RT_UNUSED __attribute__((unused))
#define RT_SERVICE(name)                                                                                               \
    void name(RT_UNUSED const RtSite *site, RT_UNUSED const RtValue *operands, RT_UNUSED int32_t count,                \
              RT_UNUSED RtValue *result)

RtService rt_print, rt_progress, rt_fail_assert, rt_args, rt_clock;
RtService rt_str_of, rt_str_quote, rt_str_format, rt_format_part, rt_str_join, rt_str_equal, rt_str_parse;
RtService rt_file_open, rt_file_has, rt_file_read, rt_file_create, rt_file_add, rt_file_mark, rt_file_close;
RtService rt_random_get, rt_random_set, rt_argsort, rt_count_tape;
RtService rt_replica_id, rt_replica_count, rt_all_reduce;
