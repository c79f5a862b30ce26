/* The portable kernel, with inner loops for Cortex-M0+ and x86-64. */
#include "dense.h"

#ifndef DARTER_MLP_DSP

static uint32_t shared_products(const int16_t *x, uint32_t quads)
{
    const int zero = DARTER_MLP_WEIGHT_ZERO;
    uint32_t sum = 0;
    for (; quads; quads--, x += 4) {
        sum += (uint32_t)((x[2] + zero) * (x[0] + zero) + (x[3] + zero) * (x[1] + zero));
    }
    return sum;
}

#if defined(__thumb__) && !defined(__thumb2__) && !defined(DARTER_PORTABLE)

/* Assembly, because compilers leave Cortex-M0+'s upper registers idle and spill instead: r0 x,
 * r1 the tile, r2-r3 a pair of inputs, r4-r5 scratch, r6-r7 four inputs, r8-r11 the sums. */
#define PAIR(offset, sum)                 \
    "ldrb r4, [r1, #" offset "]\n"        \
    "ldrb r5, [r1, #" offset " + 1]\n"    \
    "adds r4, r3\n"                       \
    "adds r5, r2\n"                       \
    "muls r4, r5, r4\n"                   \
    "add " sum ", r4\n"

__attribute__((naked)) static void sum_group(UNUSED const int16_t *x,
                                             UNUSED const darter_mlp_tile *tile,
                                             UNUSED const darter_mlp_tile *end,
                                             UNUSED uint32_t start, UNUSED uint32_t *sums)
{
    __asm__(
        ".syntax unified\n"
        "push {r4-r7, lr}\n"
        "mov r4, r8\n mov r5, r9\n mov r6, r10\n mov r7, r11\n"
        "push {r4-r7}\n"
        "mov r8, r3\n mov r9, r3\n mov r10, r3\n mov r11, r3\n"
        "mov r12, r2\n"
        "1: ldmia r0!, {r6, r7}\n"
        "sxth r2, r6\n"
        "sxth r3, r7\n"
        PAIR("0", "r8") PAIR("4", "r9") PAIR("8", "r10") PAIR("12", "r11")
        "asrs r2, r6, #16\n"
        "asrs r3, r7, #16\n"
        PAIR("2", "r8") PAIR("6", "r9") PAIR("10", "r10") PAIR("14", "r11")
        "adds r1, #16\n"
        "cmp r1, r12\n"
        "bne 1b\n"
        "ldr r0, [sp, #36]\n"
        "mov r4, r8\n mov r5, r9\n mov r6, r10\n mov r7, r11\n"
        "stmia r0!, {r4-r7}\n"
        "pop {r4-r7}\n"
        "mov r8, r4\n mov r9, r5\n mov r10, r6\n mov r11, r7\n"
        "pop {r4-r7, pc}\n");
}

#else

static inline uint32_t pair(int32_t a, int32_t b, const uint8_t *weights)
{
    return (uint32_t)((b + weights[0]) * (a + weights[1]));
}

static void sum_group(const int16_t *x, const darter_mlp_tile *tile, const darter_mlp_tile *end,
                      uint32_t start, uint32_t *sums)
{
    uint32_t s0 = start, s1 = start, s2 = start, s3 = start;
    for (; tile != end; x += 4, tile++) {
        int32_t a = x[0], b = x[2];
        s0 += pair(a, b, tile->rows[0]);
        s1 += pair(a, b, tile->rows[1]);
        s2 += pair(a, b, tile->rows[2]);
        s3 += pair(a, b, tile->rows[3]);
        a = x[1];
        b = x[3];
        s0 += pair(a, b, tile->rows[0] + 2);
        s1 += pair(a, b, tile->rows[1] + 2);
        s2 += pair(a, b, tile->rows[2] + 2);
        s3 += pair(a, b, tile->rows[3] + 2);
    }
    sums[0] = s0;
    sums[1] = s1;
    sums[2] = s2;
    sums[3] = s3;
}

#endif

#if defined(__x86_64__) && defined(__GNUC__) && !defined(DARTER_PORTABLE)
#define DARTER_AVX2 1
#include <immintrin.h>

/* Two groups at once, one in each half of a register. */
__attribute__((target("avx2"))) static void sum_two_groups(const int16_t *x,
                                                           const darter_mlp_tile *tile,
                                                           uint32_t quads, uint32_t start,
                                                           uint32_t *sums)
{
    __m256i sum = _mm256_set1_epi32((int32_t)start);
#pragma GCC unroll 4
    for (const darter_mlp_tile *end = tile + quads; tile != end; x += 4, tile++) {
        int32_t a, b;
        darter_copy(&a, x, sizeof a);
        darter_copy(&b, x + 2, sizeof b);
        __m256i weights = _mm256_loadu2_m128i((const void *)(tile + quads), (const void *)tile);
        __m256i even = _mm256_and_si256(weights, _mm256_set1_epi16(0xFF));
        __m256i odd = _mm256_srli_epi16(weights, 8);
        even = _mm256_add_epi16(even, _mm256_set1_epi32(b));
        odd = _mm256_add_epi16(odd, _mm256_set1_epi32(a));
        sum = _mm256_add_epi32(sum, _mm256_madd_epi16(even, odd));
    }
    _mm256_storeu_si256((void *)sums, sum);
}
#endif

void darter_mlp_dense(const int16_t *x, const darter_mlp_tile *tiles, uint32_t *sums,
                      uint32_t quads, uint32_t groups)
{
    uint32_t start = 0u - shared_products(x, quads);
#ifdef DARTER_AVX2
    if (__builtin_cpu_supports("avx2")) {
        for (; groups > 1; groups -= 2, tiles += 2 * quads, sums += 8) {
            sum_two_groups(x, tiles, quads, start, sums);
        }
    }
#endif
    for (; groups; groups--, tiles += quads, sums += 4) {
        sum_group(x, tiles, tiles + quads, start, sums);
    }
}

#endif
