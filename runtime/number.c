/* Decimal text to elements. The digits are kept whole until the type is known, so that integers are exact. */
#include "runtime/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_DIGITS = 800,   /* those after these can only break a tie between two doubles */
    INTEGER_DIGITS = 19, /* so many always fit a u64 */
    EXACT_DIGITS = 15,   /* so many always fit a double */
    EXACT_POWER = 22,    /* as does 10 to this power */
    EXPONENT_TEXT_BYTES = 24,
};

/* digits * 10^exponent, with no zero at either end of the digits. */
typedef struct {
    bool negative;
    int count;
    int64_t exponent;
    char digits[MOST_DIGITS + EXPONENT_TEXT_BYTES];
} Decimal;

typedef struct {
    const char *at, *end;
} Cursor;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool accept(Cursor *cursor, char c)
{
    if (cursor->at == cursor->end || *cursor->at != c)
        return false;
    cursor->at++;
    return true;
}

/* Returns whether the sign is a minus. */
static bool accept_sign(Cursor *cursor)
{
    return !accept(cursor, '+') && accept(cursor, '-');
}

/* Returns the next digit or 0, and passes an underscore between it and another. */
static char accept_digit(Cursor *cursor)
{
    if (cursor->at == cursor->end || !is_digit(*cursor->at))
        return 0;

    char digit = *cursor->at++;
    if (cursor->end - cursor->at >= 2 && cursor->at[0] == '_' && is_digit(cursor->at[1]))
        cursor->at++;
    return digit;
}

static bool rest_is(const Cursor *cursor, const char *word)
{
    size_t length = strlen(word);

    return (size_t)(cursor->end - cursor->at) == length && strncasecmp(cursor->at, word, length) == 0;
}

static bool read_digits(Cursor *cursor, Decimal *decimal, bool after_point)
{
    const char *start = cursor->at;

    for (char digit; (digit = accept_digit(cursor));) {
        decimal->exponent -= after_point;
        if (decimal->count == MOST_DIGITS) {
            decimal->exponent++;
            if (digit != '0')
                decimal->digits[MOST_DIGITS - 1] = '1';
        } else if (decimal->count || digit != '0') {
            decimal->digits[decimal->count++] = digit;
        }
    }
    return cursor->at > start;
}

static bool read_exponent(Cursor *cursor, Decimal *decimal)
{
    bool negative = accept_sign(cursor);
    const char *start = cursor->at;
    int64_t exponent = 0;

    for (char digit; (digit = accept_digit(cursor));)
        if (exponent < INT64_MAX / 100)
            exponent = exponent * 10 + (digit - '0');
    decimal->exponent += negative ? -exponent : exponent;
    return cursor->at > start;
}

static bool read_decimal(Cursor cursor, bool decimal_comma, Decimal *decimal)
{
    decimal->count = 0;
    decimal->exponent = 0;

    bool has_digits = read_digits(&cursor, decimal, false);
    if (accept(&cursor, '.') || (decimal_comma && accept(&cursor, ',')))
        has_digits |= read_digits(&cursor, decimal, true);
    if ((accept(&cursor, 'e') || accept(&cursor, 'E')) && !read_exponent(&cursor, decimal))
        return false;
    for (; decimal->count && decimal->digits[decimal->count - 1] == '0'; decimal->count--)
        decimal->exponent++;
    if (decimal->count == 0)
        decimal->exponent = 0;
    return has_digits && cursor.at == cursor.end;
}

static uint64_t digits_value(const Decimal *decimal)
{
    uint64_t value = 0;

    for (int i = 0; i < decimal->count; i++)
        value = value * 10 + (decimal->digits[i] - '0');
    return value;
}

static double float_magnitude(Decimal *decimal)
{
    /* One operation on exact operands rounds correctly, and is far quicker than strtod. */
    if (decimal->count <= EXACT_DIGITS && llabs(decimal->exponent) <= EXACT_POWER) {
        double digits = (double)digits_value(decimal), power = 1;

        for (int64_t i = llabs(decimal->exponent); i > 0; i--)
            power *= 10;
        return decimal->exponent < 0 ? digits / power : digits * power;
    }
    snprintf(decimal->digits + decimal->count, EXPONENT_TEXT_BYTES, "e%lld", (long long)decimal->exponent);
    return strtod(decimal->digits, NULL);
}

static bool integer_value(const Decimal *decimal, DType dtype, Scalar *value)
{
    if (decimal->exponent < 0 || decimal->count + decimal->exponent > INTEGER_DIGITS)
        return false;

    uint64_t magnitude = digits_value(decimal);
    for (int64_t i = 0; i < decimal->exponent; i++)
        magnitude *= 10;
    value->i = (int64_t)(decimal->negative ? -magnitude : magnitude);
    return magnitude <= (uint64_t)INT64_MAX + decimal->negative && scalar_convert(*value, DT_I64, dtype).i == value->i;
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

void rt_trim_spaces(const char **text, int64_t *length)
{
    for (; *length && is_space(**text); --*length)
        ++*text;
    while (*length && is_space((*text)[*length - 1]))
        --*length;
}

static NumberStatus parse_ascii(const char *text, int64_t length, bool decimal_comma, DType dtype, Scalar *value)
{
    rt_trim_spaces(&text, &length);

    Cursor cursor = {text, text + length};
    Decimal decimal;
    double magnitude;

    decimal.negative = accept_sign(&cursor);
    if (read_decimal(cursor, decimal_comma, &decimal)) {
        if (!dtype_is_float(dtype))
            return integer_value(&decimal, dtype, value) ? NUMBER_OK : NUMBER_UNFIT;
        magnitude = float_magnitude(&decimal);
    } else if (rest_is(&cursor, "inf") || rest_is(&cursor, "infinity")) {
        magnitude = INFINITY;
    } else if (rest_is(&cursor, "nan")) {
        magnitude = NAN;
    } else {
        return NUMBER_INVALID;
    }
    value->f = decimal.negative ? -magnitude : magnitude;
    return dtype_is_float(dtype) ? NUMBER_OK : NUMBER_UNFIT;
}

/* ---- Other scripts ---- */

/* Each zero of Unicode 14. In UTF-8, the other nine digits differ from it in the last byte alone. */
static const char ZEROS[] =
    "\u0660\u06f0\u07c0\u0966\u09e6\u0a66\u0ae6\u0b66\u0be6\u0c66\u0ce6\u0d66\u0de6\u0e50\u0ed0\u0f20\u1040\u1090\u17e0"
    "\u1810\u1946\u19d0\u1a80\u1a90\u1b50\u1bb0\u1c40\u1c50\ua620\ua8d0\ua900\ua9d0\ua9f0\uaa50\uabf0\uff10\U000104a0"
    "\U00010d30\U00011066\U000110f0\U00011136\U000111d0\U000112f0\U00011450\U000114d0\U00011650\U000116c0\U00011730"
    "\U000118e0\U00011950\U00011c50\U00011d50\U00011da0\U00016a60\U00016ac0\U00016b50\U0001d7ce\U0001d7d8\U0001d7e2"
    "\U0001d7ec\U0001d7f6\U0001e140\U0001e2f0\U0001e950\U0001fbf0";
static const char SPACES[] = "\xc2\x85\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
                             "\u2028\u2029\u202f\u205f\u3000";

static const char MINUSES[] = "\u2010\u2011\u2012\u2013\u2014\u2212\uff0d", POINTS[] = "\u066b\uff0e";

#define IS_AMONG(set) (memmem((set), sizeof(set), character, length) != NULL)

/* The next character as its like in ASCII, or else as one that no number holds. */
static char next_in_ascii(Cursor *cursor, bool *is_misspelt)
{
    unsigned char first = *cursor->at, character[4];
    int length = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;

    if (first < 0xc0 || length > cursor->end - cursor->at)
        return *cursor->at++;
    memcpy(character, cursor->at, length);
    cursor->at += length;
    if (IS_AMONG(SPACES))
        return ' ';
    if (IS_AMONG(MINUSES) || IS_AMONG(POINTS)) {
        *is_misspelt = true;
        return IS_AMONG(POINTS) ? '.' : '-';
    }
    for (char digit = '0'; digit <= '9'; digit++, character[length - 1]--)
        if (IS_AMONG(ZEROS))
            return digit;
    return '?';
}

NumberStatus rt_number_parse(const char *text, int64_t length, bool decimal_comma, DType dtype, Scalar *value)
{
    NumberStatus status = parse_ascii(text, length, decimal_comma, dtype, value);
    if (status != NUMBER_INVALID || length > MOST_DIGITS)
        return status;

    char ascii[MOST_DIGITS];
    int count = 0;
    bool is_misspelt = false;
    for (Cursor cursor = {text, text + length}; cursor.at < cursor.end;)
        ascii[count++] = next_in_ascii(&cursor, &is_misspelt);
    status = parse_ascii(ascii, count, decimal_comma, dtype, value);
    return status != NUMBER_INVALID && is_misspelt ? NUMBER_MISSPELT : status;
}
