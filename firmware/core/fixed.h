/* Fixed-point arithmetic. "Qn" means an integer with n fractional bits. Right shifts of negative
 * values are arithmetic on every supported compiler. */
#ifndef DARTER_FIXED_H
#define DARTER_FIXED_H

#include <stdint.h>

#if defined(__ARM_FEATURE_SIMD32) && !defined(DARTER_PORTABLE)
#define DARTER_DSP 1
#include <arm_acle.h>
#endif

#if defined(__GNUC__)
#define DARTER_UNROLL _Pragma("GCC unroll 16")
#define DARTER_NOINLINE __attribute__((noinline))
#define DARTER_INLINE inline __attribute__((always_inline))
#define DARTER_RARELY(condition) __builtin_expect(condition, 0)
#else
#define DARTER_UNROLL
#define DARTER_NOINLINE
#define DARTER_INLINE inline
#define DARTER_RARELY(condition) (condition)
#endif

/* Freestanding builds have no <string.h>, but every compiler knows these. */
#if __STDC_HOSTED__
#include <string.h>
#define darter_copy memcpy
#define darter_fill memset
#else
#define darter_copy __builtin_memcpy
#define darter_fill __builtin_memset
#endif

static inline int32_t darter_abs(int32_t value) { return value < 0 ? -value : value; }
static inline int32_t darter_min(int32_t a, int32_t b) { return a < b ? a : b; }
static inline int32_t darter_max(int32_t a, int32_t b) { return a > b ? a : b; }

static inline int32_t darter_clamp(int32_t value, int32_t low, int32_t high)
{
    return darter_min(darter_max(value, low), high);
}

/* Clamps to ±limit. */
static inline int32_t darter_bound(int32_t value, int32_t limit)
{
    return darter_clamp(value, -limit, limit);
}

/* The same, from a wide value. */
static inline int32_t darter_limit(int64_t value, int32_t limit)
{
    return value > limit ? limit : value < -limit ? -limit : (int32_t)value;
}

/* a·b / 2^shift, rounded. The result must fit 32 bits; shift is at least 1. */
static inline int32_t darter_mul(int32_t a, int32_t b, int shift)
{
    return (int32_t)(((int64_t)a * b + ((int64_t)1 << (shift - 1))) >> shift);
}

/* numerator / denominator in Q16, to about 15 significant bits, within ±2^30. The denominator
 * is positive. One 32-bit division, since Cortex-M has no 64-bit one. */
int32_t darter_ratio(int32_t numerator, int32_t denominator);

/* The square root, rounded down. */
int32_t darter_sqrt(uint32_t value);

/* sum + a[0]·b[0] + a[1]·b[1]: one instruction with the DSP extension. The sum must not overflow.
 */
static inline int32_t darter_dot2(int32_t sum, const int16_t *a, const int16_t *b)
{
#ifdef DARTER_DSP
    int32_t pair_a, pair_b;
    darter_copy(&pair_a, a, sizeof pair_a);
    darter_copy(&pair_b, b, sizeof pair_b);
    return __smlad(pair_a, pair_b, sum);
#else
    return sum + a[0] * b[0] + a[1] * b[1];
#endif
}

#endif
