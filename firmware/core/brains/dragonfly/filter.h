/* A Kalman filter on the prey's place and velocity. Both axes share one covariance. Its unit of
 * time is the tick, 1/64 s, which keeps all three variances within one fixed-point range. */
#ifndef DARTER_DRAGONFLY_FILTER_H
#define DARTER_DRAGONFLY_FILTER_H

#include "weights.h"

#define DARTER_VARIANCE_ONE 1048576 /* 1 pixel² */
#define DARTER_VARIANCE_MAX (64 * DARTER_VARIANCE_ONE)

#define DARTER_SPEED_MAX (32 * DARTER_Q16) /* pixels a tick */

typedef struct {
    darter_point place, velocity; /* pixels, and pixels a tick */
    int32_t place_doubt, shared_doubt, speed_doubt;
} darter_filter;

/* dt is at most a quarter of a second; variances are at most DARTER_VARIANCE_MAX. */
void darter_filter_predict(darter_filter *filter, int32_t dt, int32_t agility);
void darter_filter_correct(darter_filter *filter, darter_point seen, int32_t variance);

#endif
