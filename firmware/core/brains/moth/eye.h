/* The moth's front end for images: it fixes its gaze on a figure, then measures oriented edges. */
#ifndef DARTER_MOTH_EYE_H
#define DARTER_MOTH_EYE_H

#include "moth.h"

#define DARTER_MOTH_EDGE_FIELDS (DARTER_MOTH_SITES * DARTER_MOTH_SITES * DARTER_MOTH_DIRECTIONS)

/* Where a figure is, and its shape. Lengths are Q8 pixels. */
typedef struct {
    int32_t background; /* grey level; ink is whatever differs from it, lighter or darker */
    int32_t x, y, width, height;
    int32_t lean; /* how far right the figure moves over one `height` down */
} darter_moth_gaze;

typedef struct {
    uint8_t retina[DARTER_MOTH_RETINA + 2][DARTER_MOTH_RETINA + 2]; /* with a blank border */
    uint32_t row[DARTER_MOTH_SITES][DARTER_MOTH_DIRECTIONS];
    uint32_t pooled[DARTER_MOTH_SITES][DARTER_MOTH_SITES * DARTER_MOTH_DIRECTIONS];
} darter_moth_eye;

void darter_moth_fixate(const darter_moth_tables *tables, const uint8_t *image,
                        darter_moth_gaze *gaze);

/* Writes DARTER_MOTH_EDGE_FIELDS responses, each within ±2^14. The eye must start zeroed. */
void darter_moth_see(const darter_moth_tables *tables, const uint8_t *image,
                     const darter_moth_gaze *gaze, const darter_moth_view *view,
                     darter_moth_eye *eye, int32_t *responses);

#endif
