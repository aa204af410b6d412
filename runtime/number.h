/* Reading numbers from text. */
#pragma once

#include "runtime/dtype.h"

typedef enum {
    NUMBER_OK,
    NUMBER_UNFIT,    /* a number, but the type is an integer that cannot hold it exactly */
    NUMBER_MISSPELT, /* invalid, but meant as a number: its minus or point is not ASCII's */
    NUMBER_INVALID,
} NumberStatus;

/* Reads what Python's `float` reads, the spaces round it too, whatever the locale. A float is left as an f64. */
NumberStatus rt_number_parse(const char *text, int64_t length, bool decimal_comma, DType dtype, Scalar *value);

/* Narrows text to what lies between the spaces round it. */
void rt_trim_spaces(const char **text, int64_t *length);
