#include "fixed.h"

/* The number of bits needed to hold a value above zero. */
static int bit_length(uint32_t value)
{
#if defined(__GNUC__)
    return 32 - __builtin_clz(value);
#else
    int bits = 0;
    for (; value; value >>= 1) {
        bits++;
    }
    return bits;
#endif
}

int32_t darter_ratio(int32_t numerator, int32_t denominator)
{
    int bits = bit_length((uint32_t)denominator);
    uint32_t leading = ((uint32_t)denominator << (32 - bits)) >> 16;
    int32_t reciprocal = (int32_t)(0xFFFFFFFFu / leading);
    int64_t product = (int64_t)numerator * reciprocal + ((int64_t)1 << (bits - 1));
    return darter_limit(product >> bits, 1 << 30);
}

int32_t darter_sqrt(uint32_t value)
{
    uint32_t root = 0;
    for (uint32_t bit = 1u << ((bit_length(value | 1u) - 1) & ~1); bit; bit >>= 2) {
        if (value >= root + bit) {
            value -= root + bit;
            root += 2 * bit;
        }
        root >>= 1;
    }
    return (int32_t)root;
}
