/* A small patch around the prey, with the background taken away. */
#ifndef DARTER_DRAGONFLY_WINDOW_H
#define DARTER_DRAGONFLY_WINDOW_H

#include "memory.h"

#define DARTER_WINDOW_SAMPLES (DARTER_PATCH_SIDE * DARTER_PATCH_SIDE)

typedef struct {
    darter_patch patch;
    int32_t polarity;
    int32_t gain;  /* of exposure */
    int32_t noise; /* grey: the mean size of the contrast around the rim */
    bool plain;    /* the background is a plane through the rim, not the memory */
    int16_t greys[DARTER_WINDOW_SAMPLES];
    int16_t contrast[DARTER_WINDOW_SAMPLES]; /* grey, positive where it looks like the prey */
} darter_window;

typedef struct {
    int32_t mass;        /* grey: the weighted sum of the contrast */
    darter_point moment; /* the same, times Q8 of the offset from the centre over the reach */
    int32_t spread;      /* the same, times Q8 of that offset's square */
} darter_moments;

/* Fills a window whose patch and polarity are set. Where the rim's mean departure from a plane is
 * below `roughness`, that plane is the background. */
void darter_window_look(darter_window *window, const darter_view *view, const darter_memory *memory,
                        darter_zone prey, int32_t roughness);

/* The strongest place within the focus, and its contrast. */
int32_t darter_window_peak(const darter_window *window, darter_zone gate, darter_point *place);

darter_moments darter_window_weigh(const darter_window *window, darter_zone focus, int32_t floor);

/* Remembers the background around the prey, moving by a Q16 share. */
void darter_window_remember(const darter_window *window, const darter_optics *optics,
                            const darter_memory *memory, darter_zone prey, int32_t share);

#endif
