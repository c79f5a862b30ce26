/* Tests on the frame's own pixels, which need no memory. Polarity is -1 for dark, 1 for bright. */
#ifndef DARTER_DRAGONFLY_SPOT_H
#define DARTER_DRAGONFLY_SPOT_H

#include "gaze.h"

#define DARTER_LEAST_SURROUND 3 /* pixels */

typedef struct {
    int32_t contrast; /* grey beyond all of its surround, and less for a wide one, as shading has; 0
                         if it is no spot */
    int32_t radius;   /* whole pixels out to that surround */
} darter_spot;

darter_spot darter_spot_at(const darter_view *view, darter_point pixel, int32_t polarity);

/* Whether a lone pixel here is sharper than any lens would leave it, as a dead one is. */
bool darter_spot_is_sharp(const darter_view *view, darter_point pixel, int32_t polarity);

#endif
