/* Element types, and single elements of them. The compiler and compiled programs share these. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_RANK = 8 };

typedef enum { DT_BOOL, DT_U8, DT_I32, DT_I64, DT_F16, DT_BF16, DT_F32, DT_F64, DT_COUNT } DType;

/* One element, widened: `f` for the float types, and `i` for the others. */
typedef union {
    int64_t i;
    double f;
} Scalar;

static inline bool dtype_is_float(DType dtype)
{
    return dtype >= DT_F16;
}

static inline bool dtype_is_half(DType dtype)
{
    return dtype == DT_F16 || dtype == DT_BF16;
}

const char *dtype_name(DType dtype);
int dtype_bytes(DType dtype); /* a bool takes one byte, which is 0 or 1 */

/* Element `index` of an array. */
Scalar scalar_load(DType dtype, const void *array, int64_t index);
void scalar_store(DType dtype, void *array, int64_t index, Scalar value);

/* The language's conversion. With `from` equal to `to`, it wraps or rounds a widened result to its type. */
Scalar scalar_convert(Scalar value, DType from, DType to);

/* Writes what `print` shows: for a float, the shortest text that reads back to it. Returns `text`. */
enum { SCALAR_TEXT_BYTES = 32 };
char *scalar_text(char text[SCALAR_TEXT_BYTES], DType dtype, Scalar value);
