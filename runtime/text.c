/* The string services: values as `print` shows them, the fields of `format`, and parsing. */
#include "runtime/number.h"
#include "runtime/service.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_UNELIDED = 1000, /* elements */
    EDGE_ITEMS = 3,       /* that an elided axis keeps at either end */
    MOST_WIDTH = 1000,    /* and precision */
    USUAL_PRECISION = 6,
    NUMBER_BYTES = MOST_WIDTH + 320, /* the largest double has 309 digits before its point */
};

/* ---- Building a string ---- */

typedef struct {
    const RtSite *site;
    RtObject *string;
} Text;

/* Returns where `length` more bytes go. */
static char *extend(Text *text, int64_t length)
{
    int64_t start = rt_length(text->string);

    text->string = rt_list_reserve(text->site, text->string, start + length + 1, 1, false);
    text->string->length = start + length;
    text->string->data[start + length] = '\0';
    return text->string->data + start;
}

static void put_bytes(Text *text, const char *bytes, int64_t length)
{
    memcpy(extend(text, length), bytes, length);
}

static void put(Text *text, const char *string)
{
    put_bytes(text, string, (int64_t)strlen(string));
}

static void put_repeated(Text *text, char c, int64_t count)
{
    memset(extend(text, count), c, count);
}

/* ---- Fields ---- */

/* Python's [align][sign][0][width][.precision][type]. An absent character is 0, and an absent precision -1. */
typedef struct {
    char align, sign, zero, type;
    int width, precision;
} Spec;

static char accept_one_of(const char **text, const char *characters)
{
    if (!**text || !strchr(characters, **text))
        return 0;
    return *(*text)++;
}

static int accept_count(const char **text, int absent)
{
    int count = 0;
    const char *start = *text;

    for (char digit; count <= MOST_WIDTH && (digit = accept_one_of(text, "0123456789"));)
        count = count * 10 + (digit - '0');
    return *text > start ? count : absent;
}

static Spec parse_spec(const RtSite *site, const char *text)
{
    const char *rest = text;
    Spec spec;

    spec.align = accept_one_of(&rest, "<>^");
    spec.sign = accept_one_of(&rest, "+- ");
    spec.zero = accept_one_of(&rest, "0");
    spec.width = accept_count(&rest, 0);
    bool has_point = accept_one_of(&rest, ".");
    spec.precision = has_point ? accept_count(&rest, -1) : -1;
    spec.type = accept_one_of(&rest, "dfeg");

    if (spec.width > MOST_WIDTH || spec.precision > MOST_WIDTH)
        rt_fail(site, "the field '{:%s}' has a width or precision above %d", text, MOST_WIDTH);
    if (*rest || (has_point && spec.precision < 0))
        rt_fail(site, "the field '{:%s}' is not of the form {:WIDTH.PRECISION}, then d, f, e or g", text);
    return spec;
}

static bool starts_character(char byte)
{
    return (byte & 0xc0) != 0x80;
}

/* `sign` stands before any zeros that fill the width. */
static void put_padded(Text *text, Spec spec, const char *sign, const char *bytes, int64_t length)
{
    int64_t padding = spec.width - (int64_t)strlen(sign);

    for (int64_t i = 0; i < length && padding > 0; i++)
        padding -= starts_character(bytes[i]);
    if (padding < 0)
        padding = 0;

    int64_t between = spec.zero && !spec.align ? padding : 0;
    int64_t after = spec.align == '<' ? padding : spec.align == '^' ? (padding + 1) / 2 : 0;
    char fill = spec.zero ? '0' : ' ';

    put_repeated(text, fill, padding - between - after);
    put(text, sign);
    put_repeated(text, fill, between);
    put_bytes(text, bytes, length);
    put_repeated(text, fill, after);
}

/* A precision with no type is `g`, but the result always looks like a float. */
static void write_significant(char number[NUMBER_BYTES], int precision, double value)
{
    int decimals = precision > 0 ? precision - 1 : 0;

    snprintf(number, NUMBER_BYTES, "%.*e", decimals, value);
    char *exponent = strchr(number, 'e'), *end = exponent;
    if (strtol(exponent + 1, NULL, 10) < decimals) {
        int length = snprintf(number, NUMBER_BYTES, "%.*g", precision, value);

        if (!strpbrk(number, ".e"))
            snprintf(number + length, NUMBER_BYTES - length, ".0");
        return;
    }
    while (decimals && end[-1] == '0')
        end--;
    memmove(end - (end[-1] == '.'), exponent, strlen(exponent) + 1);
}

static void write_number(char number[NUMBER_BYTES], Spec spec, DType dtype, Scalar value)
{
    int precision = spec.precision < 0 ? USUAL_PRECISION : spec.precision;
    double real = dtype_is_float(dtype) ? value.f : (double)value.i;

    if (spec.type == 'd')
        scalar_text(number, DT_I64, value);
    else if (!isfinite(real) || (!spec.type && spec.precision < 0))
        scalar_text(number, dtype, value);
    else if (spec.type == 'f')
        snprintf(number, NUMBER_BYTES, "%.*f", precision, real);
    else if (spec.type == 'e')
        snprintf(number, NUMBER_BYTES, "%.*e", precision, real);
    else if (spec.type == 'g')
        snprintf(number, NUMBER_BYTES, "%.*g", precision, real);
    else
        write_significant(number, precision, real);
}

static void put_element(Text *text, Spec spec, DType dtype, Scalar value)
{
    char number[NUMBER_BYTES];

    /* A library's host may have chosen a decimal comma. The C locale is static, so this allocates nothing. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), before = uselocale(plain);
    write_number(number, spec, dtype, value);
    freelocale(uselocale(before));
    bool negative = number[0] == '-';
    const char *sign = negative ? "-" : spec.sign == '+' ? "+" : spec.sign == ' ' ? " " : "";
    put_padded(text, spec, sign, number + negative, (int64_t)strlen(number + negative));
}

/* ---- Tensors ---- */

/* Writes item `index` of those that the axes before `axis` count. */
static void put_items(Text *text, Spec spec, const RtValue *tensor, bool elide, int32_t axis, int64_t index)
{
    if (axis == tensor->rank) {
        put_element(text, spec, tensor->dtype, scalar_load(tensor->dtype, tensor->data, index));
        return;
    }

    int64_t size = tensor->sizes[axis];
    put(text, "[");
    for (int64_t i = 0; i < size; i++) {
        if (i > 0)
            put(text, ", ");
        if (elide && i == EDGE_ITEMS && i < size - EDGE_ITEMS) {
            put(text, "..., ");
            i = size - EDGE_ITEMS;
        }
        put_items(text, spec, tensor, elide, axis + 1, index * size + i);
    }
    put(text, "]");
}

static RtObject *tensor_text(const RtSite *site, Spec spec, const RtValue *tensor)
{
    Text text = {site, NULL};
    double items = 1; /* an empty tensor's are its innermost `[]`s */

    for (int32_t axis = 0; axis < tensor->rank && tensor->sizes[axis]; axis++)
        items *= (double)tensor->sizes[axis];
    put_items(&text, spec, tensor, items > MOST_UNELIDED, 0, 0);
    return text.string;
}

static RtObject *string_text(const RtSite *site, Spec spec, const RtObject *string)
{
    Text text = {site, NULL};
    const char *bytes = rt_string_text(string);
    int64_t length = 0;

    for (int64_t characters = 0; length < rt_length(string); length++)
        if (starts_character(bytes[length]) && characters++ == spec.precision)
            break;
    if (!spec.align)
        spec.align = '<';
    put_padded(&text, spec, "", bytes, length);
    return text.string;
}

/* ---- Services ---- */

RT_SERVICE(rt_str_of)
{
    result->object = tensor_text(site, (Spec){.precision = -1}, &operands[0]);
}

RT_SERVICE(rt_str_format)
{
    const char *field = rt_string_text(operands[0].object);
    const RtValue *value = &operands[1];
    Spec spec = parse_spec(site, field);

    if (!value->data && value->rank == 0) {
        if (spec.type || spec.sign)
            rt_fail(site, "the field '{:%s}' cannot format a str", field);
        result->object = string_text(site, spec, value->object);
        return;
    }
    if (dtype_is_float(value->dtype) ? spec.type == 'd' : spec.precision >= 0 && (!spec.type || spec.type == 'd'))
        rt_fail(site, "the field '{:%s}' cannot format %s", field, dtype_name(value->dtype));
    result->object = tensor_text(site, spec, value);
}

RT_SERVICE(rt_format_part)
{
    const char *format = rt_string_text(operands[0].object);
    int64_t wanted = rt_integer(&operands[1]), values = rt_integer(&operands[2]), fields = 0;
    Text text = {site, NULL};

    for (const char *at = format; *at; at++) {
        bool is_brace = *at == '{' || *at == '}';
        if (!is_brace || at[1] == *at) {
            put_bytes(&text, at, wanted == 2 * fields);
            at += is_brace;
            continue;
        }
        const char *end = strchr(at, '}');
        if (!end || end == at || (end > at + 1 && at[1] != ':'))
            rt_fail(site, "the format \"%s\" has a brace that is neither doubled nor part of a field", format);
        if (wanted == 2 * fields++ + 1 && end > at + 1)
            put_bytes(&text, at + 2, end - at - 2);
        at = end;
    }
    if (fields != values)
        rt_fail(site, "the format \"%s\" needs %lld values, but got %lld", format, (long long)fields,
                (long long)values);
    result->object = text.string;
}

RT_SERVICE(rt_str_quote)
{
    const char *bytes = rt_string_text(operands[0].object);
    Text text = {site, NULL};

    put(&text, "\"");
    for (int64_t i = 0; i < rt_length(operands[0].object); i++) {
        switch (bytes[i]) {
        case '\n': put(&text, "\\n"); break;
        case '\t': put(&text, "\\t"); break;
        case '"': put(&text, "\\\""); break;
        case '\\': put(&text, "\\\\"); break;
        default: put_bytes(&text, &bytes[i], 1);
        }
    }
    put(&text, "\"");
    result->object = text.string;
}

/* It consumes the first string, and extends it in place if nothing shares it, so `s += t` costs the length of `t`. */
RT_SERVICE(rt_str_join)
{
    Text text = {site, count ? operands[0].object : NULL};
    int64_t length = 0;

    for (int32_t i = 1; i < count; i++)
        length += rt_length(operands[i].object);

    char *end = extend(&text, length);
    for (int32_t i = 1; i < count; i++)
        end = mempcpy(end, rt_string_text(operands[i].object), rt_length(operands[i].object));
    result->object = text.string;
}

RT_SERVICE(rt_str_equal)
{
    const RtObject *a = operands[0].object, *b = operands[1].object;

    *(bool *)result->data =
        rt_length(a) == rt_length(b) && memcmp(rt_string_text(a), rt_string_text(b), rt_length(a)) == 0;
}

RT_SERVICE(rt_str_parse)
{
    const char *text = rt_string_text(operands[0].object), *type = dtype_name(result->dtype);
    Scalar value;
    NumberStatus status = rt_number_parse(text, rt_length(operands[0].object), false, result->dtype, &value);

    if (status >= NUMBER_MISSPELT || (!dtype_is_float(result->dtype) && strpbrk(text, ".eEnN")))
        rt_fail(site, "cannot read \"%s\" as %s", text, type);
    if (status == NUMBER_UNFIT)
        rt_fail(site, "\"%s\" does not fit in %s", text, type);
    scalar_store(result->dtype, result->data, 0, value);
}
