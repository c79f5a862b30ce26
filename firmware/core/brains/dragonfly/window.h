/* A small square patch around the prey, with the background taken away. */
#ifndef DARTER_DRAGONFLY_WINDOW_H
#define DARTER_DRAGONFLY_WINDOW_H

#include "memory.h"

typedef struct {
    darter_patch patch;
    int32_t polarity;
    int32_t gain;   /* of exposure */
    int32_t noise;  /* grey: the mean size of the contrast around the rim */
    int32_t behind; /* grey: the background in the middle */
    int16_t greys[DARTER_PATCH_SAMPLES];
    int16_t contrast[DARTER_PATCH_SAMPLES]; /* grey, positive where it looks like the prey */
} darter_window;

/* Takes a plane through the rim as the background, unless more than `most_strays` sixteenths of
 * the rim lie further than `tolerance` from its median. The patch, polarity and greys must be set.
 */
bool darter_window_subtract_plane(darter_window *window, int32_t tolerance, int32_t most_strays);

/* Takes the memory as the background. Where the prey covers what was never seen, the rim's median
 * stands in. */
void darter_window_subtract_memory(darter_window *window, const darter_memory *memory,
                                   darter_zone prey);

/* The grey by which a place is brighter than its neighbourhood, whatever the background. */
int32_t darter_window_salience(const darter_window *window, darter_point place);

/* What the memory should learn from a window that it was subtracted from. */
typedef struct {
    darter_zone prey;  /* left as it is */
    darter_zone ghost; /* where the memory may hold the prey's first image */
    int32_t tolerance; /* grey of contrary contrast that shows that image */
    int32_t share;     /* Q16 */
    int32_t parity;    /* of the rows to learn */
} darter_lesson;

void darter_window_remember(const darter_window *window, const darter_memory *memory,
                            const darter_lesson *lesson);

#endif
