#include "crc.h"

#include "fixed.h"

#ifdef __GNUC__
#define DARTER_ALIGNED(pointer) __builtin_assume_aligned(pointer, 4)
#else
#define DARTER_ALIGNED(pointer) (pointer)
#endif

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

static inline uint32_t shift_out_byte(uint32_t crc) { return remainders[crc & 0xFFu] ^ (crc >> 8); }

uint32_t darter_crc32(uint32_t crc, const void *data, size_t bytes)
{
    const uint8_t *next = data;
    crc = ~crc;
    /* A board runs this on every byte that it receives, so aligned data goes by words. */
    if ((uintptr_t)data % 4 == 0) {
        for (const uint8_t *end = next + bytes / 4 * 4; next != end; next += 4) {
            uint32_t word;
            darter_copy(&word, DARTER_ALIGNED(next), sizeof word);
            crc = shift_out_byte(shift_out_byte(shift_out_byte(shift_out_byte(crc ^ word))));
        }
        bytes %= 4;
    }
    while (bytes--) {
        crc = shift_out_byte(crc ^ *next++);
    }
    return ~crc;
}
