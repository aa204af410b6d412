/* The digest that signs a container: MD5, with padding of its own. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { DXIL_DIGEST_BYTES = 16 };

void dxil_digest(const uint8_t *message, size_t length, uint8_t digest[DXIL_DIGEST_BYTES]);
