/* What the gyro leaves unexplained of the background's motion: its own bias, and the way that a
 * near background spreads out from the heading. That background is taken for one wall facing the
 * anchor. The evidence is the change at each visited tile's landmark, so it costs no sampling. */
#ifndef DARTER_DRAGONFLY_SLIP_H
#define DARTER_DRAGONFLY_SLIP_H

#include "memory.h"

enum { DARTER_SLIP_ROLL, DARTER_SLIP_PITCH, DARTER_SLIP_YAW, DARTER_SLIP_TRAVEL, DARTER_SLIP_WAYS };

typedef struct {
    int32_t approach; /* Q16 of the wall's first distance, a second */
    /* Least-squares sums since the last step. */
    int32_t pull[DARTER_SLIP_WAYS], stiffness[DARTER_SLIP_WAYS];
} darter_slip;

/* Takes evidence from one cell, not on the border, whose change was just updated. */
void darter_slip_note(darter_slip *slip, const darter_view *view, const darter_memory *memory,
                      darter_point at);

/* Uses the evidence up. It corrects a turn, and gives the travel over dt for darter_gaze_travel. */
int32_t darter_slip_step(darter_slip *slip, const darter_optics *optics, darter_rotation *turn,
                         int32_t dt);

#endif
