/* The work on one tile's pixels. */
#ifndef DARTER_DRAGONFLY_TILE_H
#define DARTER_DRAGONFLY_TILE_H

#include "memory.h"

#define DARTER_TILE_SIDE 8 /* at most */
#define DARTER_NO_SAMPLE 255

/* Samples of a patch, counted row by row. */
typedef struct {
    uint8_t darkest, brightest;
    int16_t range, shading; /* greys: between the two, and how much of that is an even slope */
} darter_extremes;

typedef struct {
    darter_extremes extremes;
    int32_t unrest; /* grey ×16: the mean size of the change */
} darter_tile_change;

typedef struct {
    int32_t gain;               /* of exposure */
    int32_t background, change; /* Q12 shares of the difference that each average takes up */
    int32_t quiet;              /* grey: no change within this counts as an extreme */
} darter_tile_rates;

static inline darter_point darter_tile_place(const darter_patch *patch, uint8_t sample)
{
    return (darter_point){patch->left + sample % patch->columns,
                          patch->top + sample / patch->columns};
}

/* Notes the tile's texture and landmark. Landmarks alternate in direction from tile to tile. */
darter_extremes darter_tile_survey(darter_tile *tile, const darter_patch *patch,
                                   const int16_t *greys, bool upright);

/* The exposure gain of a tile, or `otherwise` if too little of it is remembered. */
int32_t darter_tile_gain(const darter_memory *memory, const darter_patch *patch,
                         const int16_t *greys, int32_t otherwise);

/* Updates both averages. `whole` promises that no grey and no background is 0. */
darter_tile_change darter_tile_update(const darter_memory *memory, const darter_patch *patch,
                                      const int16_t *greys, darter_tile_rates rates, bool whole);

#endif
