/* How fast an image grows, which tells the time to contact without knowing its size. */
#ifndef DARTER_DRAGONFLY_LOOMING_H
#define DARTER_DRAGONFLY_LOOMING_H

#include "weights.h"

typedef struct {
    int32_t recent, earlier; /* the image's area, smoothed over a short and a long time */
    int32_t watched;         /* time */
} darter_looming;

/* Q16 of 1 / (seconds to contact); negative when it recedes. Start from a zeroed state. */
int32_t darter_looming_step(darter_looming *looming, const darter_steering_tables *steering,
                            int32_t area, int32_t dt);

#endif
