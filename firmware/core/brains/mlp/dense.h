/* A dense layer's sums, with one multiplication for every two weights (Winograd, 1968):
 *
 *   (b + wa)(a + wb) = wa·a + wb·b + wa·wb + a·b
 *
 * The term wa·wb is known ahead of time and is part of the bias, and a·b is the same for every
 * neuron. With Arm's DSP extension the additions come free with unpacking the bytes, so four
 * weights take three instructions. Everything is modulo 2^32, where the identity is exact. */
#ifndef DARTER_MLP_DENSE_H
#define DARTER_MLP_DENSE_H

#include "fixed.h"
#include "mlp.h"

#if defined(DARTER_DSP) && defined(__thumb2__)
#define DARTER_MLP_DSP 1
#endif

#define UNUSED __attribute__((unused)) /* by C: the assembly finds it in its register */

/* Sets sums[4·groups] from x[4·quads], which is 4-byte aligned and within ±DARTER_MLP_LIMIT.
 * Neither count is zero. With Z for DARTER_MLP_WEIGHT_ZERO, a row u of a tile adds
 *
 *   (x2 + u0)(x0 + u1) + (x3 + u2)(x1 + u3) - (x2 + Z)(x0 + Z) - (x3 + Z)(x1 + Z). */
void darter_mlp_dense(const int16_t *x, const darter_mlp_tile *tiles, uint32_t *sums,
                      uint32_t quads, uint32_t groups);

#endif
