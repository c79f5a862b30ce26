/* With no gyro and no landmarks, only the prey's own image shows whether the body follows its
 * commands. A held body, a webcam and a video do not. Start from zeros, which means that it does.
 */
#ifndef DARTER_DRAGONFLY_OBEDIENCE_H
#define DARTER_DRAGONFLY_OBEDIENCE_H

#include "weights.h"

typedef struct {
    int32_t agreement, weight; /* Q16 pixels², fading least-squares sums */
    bool held;
} darter_obedience;

/* `sweep` is how far the commanded turn would carry the axis, and `moved` how far the prey
 * seemed to move in the world: pixels, right and down. */
void darter_obedience_step(darter_obedience *obedience, darter_point sweep, darter_point moved,
                           int32_t dt);

#endif
