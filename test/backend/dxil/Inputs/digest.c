/* Prints the digest of standard input. */
#include "backend/dxil/digest.h"

#include <stdio.h>

int main(void)
{
    static uint8_t message[1 << 16];
    uint8_t digest[DXIL_DIGEST_BYTES];
    dxil_digest(message, fread(message, 1, sizeof message, stdin), digest);
    for (int i = 0; i < DXIL_DIGEST_BYTES; i++)
        printf("%02x", digest[i]);
    putchar('\n');
    return 0;
}
