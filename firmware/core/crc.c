#include "crc.h"

/* The table is linear in its index, so the compiler builds it from the entries of single bits. */
#define TERM(n, bit, entry) ((((n) >> (bit)) & 1) ? (entry) : 0u)
#define ENTRY(n)                                                                   \
    (TERM(n, 0, 0x77073096u) ^ TERM(n, 1, 0xEE0E612Cu) ^ TERM(n, 2, 0x076DC419u) ^ \
     TERM(n, 3, 0x0EDB8832u) ^ TERM(n, 4, 0x1DB71064u) ^ TERM(n, 5, 0x3B6E20C8u) ^ \
     TERM(n, 6, 0x76DC4190u) ^ TERM(n, 7, 0xEDB88320u))
#define ENTRIES_4(n) ENTRY(n), ENTRY((n) + 1), ENTRY((n) + 2), ENTRY((n) + 3)
#define ENTRIES_16(n) ENTRIES_4(n), ENTRIES_4((n) + 4), ENTRIES_4((n) + 8), ENTRIES_4((n) + 12)
#define ENTRIES_64(n) \
    ENTRIES_16(n), ENTRIES_16((n) + 16), ENTRIES_16((n) + 32), ENTRIES_16((n) + 48)

static const uint32_t remainders[256] = {ENTRIES_64(0), ENTRIES_64(64), ENTRIES_64(128),
                                         ENTRIES_64(192)};

uint32_t darter_crc32(uint32_t crc, const void *data, size_t bytes)
{
    const uint8_t *next = data;
    crc = ~crc;
    while (bytes--) {
        crc = remainders[(crc ^ *next++) & 0xFFu] ^ (crc >> 8);
    }
    return ~crc;
}
