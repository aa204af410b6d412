/* Loading, storing, converting and spelling single elements. */
#include "runtime/dtype.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    int bytes;
    int fraction_bits;   /* of a float */
    int64_t least, most; /* an integer's range, or the exponents of a float's normal numbers */
} dtypes[DT_COUNT] = {
    [DT_BOOL] = {"bool", 1, 0, 0, 1},
    [DT_U8] = {"u8", 1, 0, 0, UINT8_MAX},
    [DT_I32] = {"i32", 4, 0, INT32_MIN, INT32_MAX},
    [DT_I64] = {"i64", 8, 0, INT64_MIN, INT64_MAX},
    [DT_F16] = {"f16", 2, 10, -14, 15},
    [DT_BF16] = {"bf16", 2, 7, -126, 127},
    [DT_F32] = {"f32", 4, 23, -126, 127},
    [DT_F64] = {"f64", 8, 52, -1022, 1023},
};

enum { HALF_SIGN = 0x8000, DOUBLE_DIGITS = 17 };

const char *dtype_name(DType dtype)
{
    return dtypes[dtype].name;
}

int dtype_bytes(DType dtype)
{
    return dtypes[dtype].bytes;
}

/* Many times faster than ldexp. */
static double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(exponent + dtypes[DT_F64].most) << dtypes[DT_F64].fraction_bits;
    double power;

    memcpy(&power, &bits, sizeof power);
    return power;
}

static double half_value(DType dtype, uint16_t bits)
{
    int fraction_bits = dtypes[dtype].fraction_bits, one = 1 << fraction_bits;
    int fraction = bits & (one - 1);
    int exponent = ((bits & ~HALF_SIGN) >> fraction_bits) - (int)dtypes[dtype].most;
    double magnitude;

    if (exponent > dtypes[dtype].most)
        magnitude = fraction ? NAN : INFINITY;
    else if (exponent < dtypes[dtype].least)
        magnitude = fraction * power_of_two(exponent + 1 - fraction_bits);
    else
        magnitude = (one + fraction) * power_of_two(exponent - fraction_bits);
    return bits & HALF_SIGN ? -magnitude : magnitude;
}

/* Rounds once, to the nearest and ties to even. */
static uint16_t half_bits(DType dtype, double value)
{
    int fraction_bits = dtypes[dtype].fraction_bits, least = (int)dtypes[dtype].least;
    int sign = signbit(value) ? HALF_SIGN : 0, infinity = HALF_SIGN - (1 << fraction_bits);

    if (isnan(value))
        return sign | infinity | 1 << (fraction_bits - 1);
    int exponent = fabs(value) < power_of_two(least) ? least : ilogb(value);
    if (exponent > dtypes[dtype].most)
        return sign | infinity;
    /* The leading 1 of a normal number, and any carry, add to the exponent's field. */
    int significand = (int)rint(fabs(value) * power_of_two(fraction_bits - exponent));
    return sign | (((exponent - least) << fraction_bits) + significand);
}

Scalar scalar_load(DType dtype, const void *array, int64_t index)
{
    switch (dtype) {
    case DT_BOOL:
    case DT_U8: return (Scalar){.i = ((const uint8_t *)array)[index]};
    case DT_I32: return (Scalar){.i = ((const int32_t *)array)[index]};
    case DT_I64: return (Scalar){.i = ((const int64_t *)array)[index]};
    case DT_F16:
    case DT_BF16: return (Scalar){.f = half_value(dtype, ((const uint16_t *)array)[index])};
    case DT_F32: return (Scalar){.f = ((const float *)array)[index]};
    default: return (Scalar){.f = ((const double *)array)[index]};
    }
}

void scalar_store(DType dtype, void *array, int64_t index, Scalar value)
{
    switch (dtype) {
    case DT_BOOL: ((uint8_t *)array)[index] = value.i != 0; break;
    case DT_U8: ((uint8_t *)array)[index] = (uint8_t)value.i; break;
    case DT_I32: ((int32_t *)array)[index] = (int32_t)value.i; break;
    case DT_I64: ((int64_t *)array)[index] = value.i; break;
    case DT_F16:
    case DT_BF16: ((uint16_t *)array)[index] = half_bits(dtype, value.f); break;
    case DT_F32: ((float *)array)[index] = (float)value.f; break;
    default: ((double *)array)[index] = value.f; break;
    }
}

/* A double that rounds to any narrower float as the integer itself would: the bits that it drops leave a trace. */
static double rounded_to_odd(int64_t value)
{
    const uint64_t spare = (1 << 11) - 1;
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;

    if (magnitude >> 53 && magnitude & spare)
        magnitude = (magnitude & ~spare) | (spare + 1);
    return value < 0 ? -(double)magnitude : (double)magnitude;
}

static int64_t saturated(double value, DType to)
{
    if (isnan(value))
        return 0;
    if (value <= (double)dtypes[to].least)
        return dtypes[to].least;
    return value >= (double)dtypes[to].most ? dtypes[to].most : (int64_t)value;
}

Scalar scalar_convert(Scalar value, DType from, DType to)
{
    if (dtype_is_float(from) && !dtype_is_float(to))
        return (Scalar){.i = to == DT_BOOL ? value.f != 0 : saturated(value.f, to)};
    if (!dtype_is_float(from) && dtype_is_float(to))
        value.f = to == DT_F64 ? (double)value.i : rounded_to_odd(value.i);

    switch (to) {
    case DT_BOOL: return (Scalar){.i = value.i != 0};
    case DT_U8: return (Scalar){.i = (uint8_t)value.i};
    case DT_I32: return (Scalar){.i = (int32_t)value.i};
    case DT_F16:
    case DT_BF16: return (Scalar){.f = half_value(to, half_bits(to, value.f))};
    case DT_F32: return (Scalar){.f = (float)value.f};
    default: return value;
    }
}

/* digits * 10^exponent. Its text has no decimal point, so that the locale does not matter. */
typedef struct {
    long long digits;
    int exponent;
} Decimal;

static double decimal_value(Decimal decimal, DType dtype)
{
    char text[SCALAR_TEXT_BYTES];

    snprintf(text, sizeof text, "%llde%d", decimal.digits, decimal.exponent);
    return scalar_convert((Scalar){.f = strtod(text, NULL)}, DT_F64, dtype).f;
}

/* Finds the closest decimal of `count` digits that reads back to a positive `value`, if there is one. */
static bool find_decimal(double value, DType dtype, int count, Decimal *decimal)
{
    char text[SCALAR_TEXT_BYTES], *c = text;

    snprintf(text, sizeof text, "%.*e", count - 1, value);
    for (decimal->digits = 0; *c != 'e'; c++)
        if (*c >= '0' && *c <= '9')
            decimal->digits = decimal->digits * 10 + (*c - '0');
    decimal->exponent = (int)strtol(c + 1, NULL, 10) - (count - 1);

    double nearest = decimal_value(*decimal, dtype);
    if (nearest >= value)
        return nearest == value;
    decimal->digits++; /* a power of two has twice as much room above it as below */
    return decimal_value(*decimal, dtype) == value;
}

static Decimal shortest_decimal(double value, DType dtype)
{
    int fails = 0, works = (int)((dtypes[dtype].fraction_bits + 1) * log10(2)) + 2;
    Decimal decimal;

    while (works - fails > 1) {
        int count = (fails + works) / 2;
        if (find_decimal(value, dtype, count, &decimal))
            works = count;
        else
            fails = count;
    }
    find_decimal(value, dtype, works, &decimal);
    return decimal;
}

/* Lays out a positive number as Python's repr does. */
static void write_decimal(char *text, size_t size, Decimal decimal)
{
    char digits[DOUBLE_DIGITS + 1];
    int count = snprintf(digits, sizeof digits, "%lld", decimal.digits);
    int point = count + decimal.exponent; /* how many digits stand before it */

    if (point < -3 || point > 16)
        snprintf(text, size, "%c%s%se%+03d", digits[0], count > 1 ? "." : "", digits + 1, point - 1);
    else if (point <= 0)
        snprintf(text, size, "0.%.*s%s", -point, "000", digits);
    else if (point >= count)
        snprintf(text, size, "%lld.0", decimal.digits * (long long)pow(10, decimal.exponent));
    else
        snprintf(text, size, "%.*s.%s", point, digits, digits + point);
}

char *scalar_text(char text[SCALAR_TEXT_BYTES], DType dtype, Scalar value)
{
    if (dtype == DT_BOOL) {
        snprintf(text, SCALAR_TEXT_BYTES, "%s", value.i ? "true" : "false");
    } else if (!dtype_is_float(dtype)) {
        snprintf(text, SCALAR_TEXT_BYTES, "%lld", (long long)value.i);
    } else {
        double number = scalar_convert(value, dtype, dtype).f;
        int sign = signbit(number) && !isnan(number);

        text[0] = '-';
        if (isfinite(number) && number != 0)
            write_decimal(text + sign, SCALAR_TEXT_BYTES - sign, shortest_decimal(fabs(number), dtype));
        else
            snprintf(text + sign, SCALAR_TEXT_BYTES - sign, "%s", isnan(number) ? "nan" : number != 0 ? "inf" : "0.0");
    }
    return text;
}
