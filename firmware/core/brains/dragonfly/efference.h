/* A copy of the brain's own commands, played through the body's delay and lag. Points are angles
 * or rates to the right and down. */
#ifndef DARTER_DRAGONFLY_EFFERENCE_H
#define DARTER_DRAGONFLY_EFFERENCE_H

#include "weights.h"

#define DARTER_EFFERENCE_SLOTS 32

typedef struct {
    darter_point angle;
    int32_t duration;
} darter_motion;

typedef struct {
    darter_motion queue[DARTER_EFFERENCE_SLOTS]; /* commanded, and still within the delay */
    uint32_t oldest, newest;
    darter_point queued;  /* the queue's sum */
    darter_point lagging; /* through the delay, but not yet turned */
} darter_efference;

void darter_efference_reset(darter_efference *efference, const darter_steering_tables *steering);

/* Holds a rate for dt, and gives the turn that the body should have made meanwhile. */
darter_point darter_efference_step(darter_efference *efference,
                                   const darter_steering_tables *steering, darter_point rate,
                                   int32_t dt);

/* The turn commanded that the body has yet to make. */
darter_point darter_efference_pending(const darter_efference *efference);

#endif
