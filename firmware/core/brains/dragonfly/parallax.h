/* Flying forward spreads a near background out from the heading. This finds how fast, taking the
 * background for one wall that faces the anchor, so that the gaze can undo it. */
#ifndef DARTER_DRAGONFLY_PARALLAX_H
#define DARTER_DRAGONFLY_PARALLAX_H

#include "memory.h"

typedef struct {
    int32_t approach;        /* Q16 of the wall's first distance, a second */
    int32_t pull, stiffness; /* least-squares sums since the last step */
} darter_parallax;

/* Takes evidence from one cell, not on the border, whose change was just updated. */
void darter_parallax_note(darter_parallax *parallax, const darter_view *view, const darter_memory *memory, darter_point at);

/* How far the body has gone in dt, in Q28 of the wall's first distance. */
int32_t darter_parallax_step(darter_parallax *parallax, int32_t dt);

#endif
