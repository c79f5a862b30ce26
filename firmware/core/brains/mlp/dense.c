#include "dense.h"

#include "fixed.h"

#if defined(DARTER_DSP) && defined(__thumb2__)

_Static_assert(DARTER_MLP_WEIGHT_ZERO == 0x80, "the assembly spells it out");

/* Assembly, because a tile needs all fourteen registers and compilers spill: r0 x, r1 tiles,
 * r2-r3 four inputs, r4-r7 a tile, r8-r11 the sums, r12 scratch, lr passes left. */
#define ROW(weights, sum)                          \
    "uxtab16 r12, r3, " weights "\n"               \
    "uxtab16 " weights ", r2, " weights ", ror #8\n" \
    "smlad " sum ", r12, " weights ", " sum "\n"
#define TILE                 \
    "ldmia r0!, {r2, r3}\n"  \
    "ldmia r1!, {r4-r7}\n"   \
    ROW("r4", "r8") ROW("r5", "r9") ROW("r6", "r10") ROW("r7", "r11")
#define UNUSED __attribute__((unused))

__attribute__((naked)) void darter_mlp_dense(UNUSED const int16_t *x,
                                             UNUSED const darter_mlp_tile *tiles,
                                             UNUSED uint32_t *sums, UNUSED uint32_t quads,
                                             UNUSED uint32_t groups)
{
    __asm__(
        "push {r4-r11, lr}\n"
        /* r8: minus the products that every neuron shares. */
        "mov r4, r0\n"
        "mov r5, r3\n"
        "mov r8, #0\n"
        "mov r9, #0x00800080\n"
        "1: ldmia r4!, {r6, r7}\n"
        "sadd16 r6, r6, r9\n"
        "sadd16 r7, r7, r9\n"
        "smlad r8, r6, r7, r8\n"
        "subs r5, #1\n"
        "bne 1b\n"
        "rsb r8, r8, #0\n"
        /* A pass is eight tiles. r4: where the first pass starts, so as to skip the excess. */
        "negs r4, r3\n"
        "and r4, r4, #7\n"
        "adr.w r6, 3f\n"
        "adr.w r5, 4f\n"
        "subs r5, r5, r6\n"
        "lsrs r5, r5, #3\n"
        "mla r4, r4, r5, r6\n"
        "adds r3, #7\n"
        "lsr lr, r3, #3\n"
        /* r2: where the next sums go; r3: where they end. */
        "ldr r3, [sp, #36]\n"
        "add r3, r2, r3, lsl #4\n"
        "mov r9, r8\n"
        "mov r10, r8\n"
        "mov r11, r8\n"
        "push {r0, r2-r4, r8-r11, lr}\n"
        "2: mov pc, r4\n"
        "3:\n" TILE TILE TILE TILE TILE TILE TILE TILE
        "4: subs lr, lr, #1\n"
        "bne 3b\n"
        "ldr r2, [sp, #4]\n"
        "stmia r2!, {r8-r11}\n"
        "str r2, [sp, #4]\n"
        "ldmia sp, {r0, r2-r4, r8-r11, lr}\n"
        "cmp r2, r3\n"
        "bne 2b\n"
        "add sp, #36\n"
        "pop {r4-r11, pc}\n");
}

#else

static uint32_t shared_products(const int16_t *x, uint32_t quads)
{
    const int zero = DARTER_MLP_WEIGHT_ZERO;
    uint32_t sum = 0;
    for (; quads; quads--, x += 4) {
        sum += (uint32_t)((x[2] + zero) * (x[0] + zero) + (x[3] + zero) * (x[1] + zero));
    }
    return sum;
}

static inline uint32_t pair(int32_t a, int32_t b, const uint8_t *weights)
{
    return (uint32_t)((b + weights[0]) * (a + weights[1]));
}

static void sum_group(const int16_t *x, const darter_mlp_tile *tile, uint32_t quads,
                      uint32_t start, uint32_t *sums)
{
    uint32_t s0 = start, s1 = start, s2 = start, s3 = start;
    for (const darter_mlp_tile *end = tile + quads; tile != end; x += 4, tile++) {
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
        sum_group(x, tiles, quads, start, sums);
    }
}

#endif
