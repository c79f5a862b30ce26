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
    /* Fill the numerator's 32 bits and cut the denominator to 16, as floating point would. */
    uint32_t size = numerator < 0 ? 0u - (uint32_t)numerator : (uint32_t)numerator;
    int raised = 32 - bit_length(size | 1u), bits = bit_length((uint32_t)denominator);
    uint32_t quotient = (size << raised) / (((uint32_t)denominator << (32 - bits)) >> 16);
    int shift = raised + bits - 32;
    quotient = shift >= 0 ? quotient >> shift : shift > -14 ? quotient << -shift : 1u << 30;
    return numerator < 0 ? -(int32_t)quotient : (int32_t)quotient;
}

int32_t darter_sqrt(uint32_t value)
{
    /* Newton's method, from a power of two that is at most twice too large. */
    uint32_t root = 1u << ((bit_length(value | 1u) + 1) / 2);
    for (int step = 0; step < 4; step++) {
        root = (root + value / root + 1) / 2;
    }
    return (int32_t)(root - (root > value / root));
}
