#ifndef DARTER_CRC_H
#define DARTER_CRC_H

#include <stddef.h>
#include <stdint.h>

/* The CRC-32 of zlib. Start with crc = 0; pass a result back in to continue it. */
uint32_t darter_crc32(uint32_t crc, const void *data, size_t bytes);

#endif
