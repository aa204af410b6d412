/* UTF-8 text. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The length of the character at `text`, which lies before `end`, or 0 if those bytes are not UTF-8. */
int utf8_decode(const char *text, const char *end, uint32_t *code);

/* The length of the byte-order mark that the text starts with, or 0. */
size_t utf8_mark_length(const char *text, size_t length);
