/* Computes the digest that signs a container. The last block starts with the length in bits and ends with another
 * function of it, where MD5's ends with the length alone. The message's tail goes between those two words if it
 * fits, and otherwise in a block before. */
#include "backend/dxil/digest.h"

#include <endian.h>
#include <md5.h>
#include <string.h>

enum { WORD = sizeof(uint32_t), END_OF_MESSAGE = 0x80 };

static void set_word(uint8_t *at, uint32_t word)
{
    word = htole32(word);
    memcpy(at, &word, WORD);
}

void dxil_digest(const uint8_t *message, size_t length, uint8_t digest[DXIL_DIGEST_BYTES])
{
    MD5_CTX md5;
    MD5Init(&md5);
    size_t tail_length = length % MD5_BLOCK_LENGTH, whole = length - tail_length;
    for (size_t at = 0; at < whole; at += MD5_BLOCK_LENGTH)
        MD5Transform(md5.state, message + at);

    uint8_t tail[MD5_BLOCK_LENGTH] = {0}, last[MD5_BLOCK_LENGTH] = {0};
    memcpy(tail, message + whole, tail_length);
    tail[tail_length] = END_OF_MESSAGE;
    if (tail_length < MD5_BLOCK_LENGTH - 2 * WORD)
        memcpy(last + WORD, tail, tail_length + 1);
    else
        MD5Transform(md5.state, tail);
    set_word(last, (uint32_t)length * 8);
    set_word(last + MD5_BLOCK_LENGTH - WORD, (uint32_t)length * 2 + 1);
    MD5Transform(md5.state, last);

    for (int i = 0; i < DXIL_DIGEST_BYTES / WORD; i++)
        set_word(digest + i * WORD, md5.state[i]);
}
