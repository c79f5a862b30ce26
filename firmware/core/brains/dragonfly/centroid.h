/* Finds the prey within a window, to a fraction of a pixel. */
#ifndef DARTER_DRAGONFLY_CENTROID_H
#define DARTER_DRAGONFLY_CENTROID_H

#include "window.h"

/* Sums of the contrast under a smooth round weighting. */
typedef struct {
    int32_t mass;        /* grey */
    darter_point moment; /* the same, times Q8 of the offset from the centre over the reach */
    int32_t spread;      /* the same, times Q8 of that offset's square */
} darter_moments;

/* The gate's strongest sample of one sign, favouring near ones; its centre if none exceeds `least`.
 */
darter_point darter_centroid_peak(const darter_window *window, darter_zone gate, int32_t sign,
                                  int32_t least);

/* Contrast below `floor` counts as that much. */
darter_moments darter_centroid_weigh(const darter_window *window, darter_zone focus, int32_t floor);

#endif
