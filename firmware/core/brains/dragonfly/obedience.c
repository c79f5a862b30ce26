#include "obedience.h"

#define MEMORY DARTER_MILLISECONDS(30)
#define TO_HELD 12 /* sixteenths of a sweep */
#define TO_FREE 5
#define PRIOR (DARTER_Q16 / 50) /* so that noise alone does not change its mind */

void darter_obedience_step(darter_obedience *obedience, darter_point sweep, darter_point moved,
                           int32_t dt)
{
    int32_t x = darter_bound(sweep.x >> 8, 1024), y = darter_bound(sweep.y >> 8, 1024);
    int32_t along = x * darter_bound(moved.x >> 8, 1024) + y * darter_bound(moved.y >> 8, 1024);
    int32_t kept = DARTER_Q16 - darter_max(darter_share(dt, MEMORY), DARTER_Q16 / 64);
    /* A turn wrongly assumed seems to move the prey with the sweep, and one wrongly denied against
     * it. The prey's own drift is smaller, and with the sweep, since it is what the turn answers.
     */
    obedience->agreement =
        darter_mul(obedience->agreement, kept, 16) + (obedience->held ? -along : along);
    obedience->weight = darter_mul(obedience->weight, kept, 16) + x * x + y * y;
    if (obedience->agreement >
        obedience->weight / 16 * (obedience->held ? TO_FREE : TO_HELD) + PRIOR) {
        *obedience = (darter_obedience){.held = !obedience->held};
    }
}
