/* Services: the IR ops that the runtime carries out whole, such as text and files. All have one signature, so that the
 * interpreter and a back end each need one case for them. ir/ops.def says what each takes and gives. */
#pragma once

#include "runtime/object.h"

/* An operand, which the service borrows, or a result, whose `dtype` and `rank` the caller fills in. */
typedef struct {
    RtObject *object; /* of a string, list or record, and of a resulting tensor; the caller owns a result's */
    void *data;       /* a tensor operand's row-major elements; a scalar's one element, in a result too */
    DType dtype;
    int32_t rank;
    int64_t sizes[MAX_RANK];
} RtValue;

typedef void RtService(const RtSite *site, const RtValue *operands, int32_t count, RtValue *result);

RtService rt_print, rt_progress, rt_fail_assert, rt_args, rt_clock;
RtService rt_str_of, rt_str_quote, rt_str_format, rt_str_join, rt_str_equal, rt_str_parse;
RtService rt_file_open, rt_file_has, rt_file_read, rt_file_create, rt_file_add, rt_file_close;
RtService rt_random_get, rt_random_set, rt_argsort;
RtService rt_replica_id, rt_replica_count, rt_all_reduce;
