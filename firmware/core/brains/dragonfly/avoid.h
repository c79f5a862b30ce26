/* The network read the other way: a growing image on a steady bearing means a collision. */
#ifndef DARTER_DRAGONFLY_AVOID_H
#define DARTER_DRAGONFLY_AVOID_H

#include "steering.h"

/* Start from zeros with each obstacle. */
typedef struct {
    darter_point drift;        /* smoothed */
    int32_t watched, harmless; /* times */
    darter_point escape;       /* the rate being turned at; zero on course */
} darter_avoidance;

/* The rate, right and down, that opens the distance at which the obstacle will pass. */
darter_point darter_avoid_step(darter_avoidance *avoidance, const darter_steering_tables *steering,
                               const darter_bearing *obstacle, int32_t dt);

/* Whether it has been harmless for long enough to look at something else. */
bool darter_avoid_is_done(const darter_avoidance *avoidance);

#endif
