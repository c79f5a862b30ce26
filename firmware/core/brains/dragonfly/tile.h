/* The work on one tile's pixels. */
#ifndef DARTER_DRAGONFLY_TILE_H
#define DARTER_DRAGONFLY_TILE_H

#include "memory.h"

/* Samples of a patch, as row·16 + column. */
typedef struct {
    uint8_t darkest, brightest;
} darter_extremes;

typedef struct {
    darter_extremes extremes;
    int32_t unrest; /* grey ×16: the mean size of the change */
} darter_tile_change;

/* Q12 shares of the difference that each average takes up. */
typedef struct {
    int32_t background, change;
} darter_tile_rates;

static inline darter_point darter_tile_place(const darter_patch *patch, uint8_t sample)
{
    return (darter_point){patch->left + (sample & 15), patch->top + (sample >> 4)};
}

/* Notes the tile's texture, range and landmark. Landmarks alternate in direction from tile to tile. */
darter_extremes darter_tile_survey(darter_tile *tile, const darter_patch *patch, const int16_t *greys,
                                   bool upright);

/* The exposure gain of a tile, or `otherwise` if too little of it is remembered. */
int32_t darter_tile_gain(const darter_cell *cells, int32_t width, const darter_patch *patch,
                         const int16_t *greys, int32_t otherwise);

darter_tile_change darter_tile_update(darter_cell *cells, int32_t width, const darter_patch *patch,
                                      const int16_t *greys, int32_t gain, darter_tile_rates rates);

#endif
