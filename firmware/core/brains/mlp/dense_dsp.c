/* The kernel for Cortex-M4, M7 and M33. */
#include "dense.h"

#ifdef DARTER_MLP_DSP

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

#endif
