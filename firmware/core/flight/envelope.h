/* The motion that a plan allows: its caps on speed and acceleration, and its fence. */
#ifndef DARTER_ENVELOPE_H
#define DARTER_ENVELOPE_H

#include "plan.h"

#define DARTER_STALE_US 80000 /* an input older than this is not acted on */

typedef struct {
    int32_t velocity[3]; /* in the world's axes */
    int32_t yaw_rate;    /* positive to the right */
} darter_movement;

/* Whether a position, within ±1,000 m, is inside the fence. The floor does not count. */
bool darter_inside_fence(const darter_plan *plan, const int32_t position[3]);

/* Moves `motion` toward `wish`, which may hold anything, as far as the plan allows in dt_us (at
 * most DARTER_STALE_US). The result can always be braked to rest at the fence's margin, and only
 * a jump in the position makes it change faster than the plan's acceleration. With a NULL position
 * the caps alone apply. */
void darter_envelope_follow(const darter_plan *plan, const int32_t position[3],
                            const darter_movement *wish, uint32_t dt_us, darter_movement *motion);

#endif
