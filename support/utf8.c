/* Strict UTF-8: no overlong forms, no surrogates, and nothing past U+10FFFF. */
#include "support/utf8.h"

#include <stdbool.h>
#include <string.h>

int utf8_decode(const char *text, const char *end, uint32_t *code)
{
    static const uint32_t smallest_of_length[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;

    *code = bytes[0];
    if (*code < 0x80)
        return 1;

    int length = 0; /* the first byte starts with as many ones */
    while (*code & (0x80U >> length))
        length++;
    if (length < 2 || length > 4 || length > end - text)
        return 0;

    *code &= 0x7FU >> length;
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3F);
    }
    bool is_surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code >= smallest_of_length[length] && *code <= 0x10FFFF && !is_surrogate ? length : 0;
}

size_t utf8_mark_length(const char *text, size_t length)
{
    return length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}
