#include "tile.h"

#define MOST_SHADING (24 * DARTER_GREY) /* across a tile; any steeper is an edge */
#define LEAST_LIGHT (128 * DARTER_GREY) /* summed over the samples that a gain rests on */

darter_extremes darter_tile_survey(darter_tile *tile, const darter_patch *patch,
                                   const int16_t *greys, bool upright)
{
    const int32_t columns = patch->columns;
    const int16_t *darkest = greys, *brightest = greys;
    int32_t lowest = DARTER_GREY_MAX, highest = 0;
    for (const int16_t *grey = greys; grey != greys + patch->rows * columns; grey++) {
        if (DARTER_RARELY(*grey < lowest) && *grey) {
            lowest = *grey, darkest = grey;
        }
        if (DARTER_RARELY(*grey > highest)) {
            highest = *grey, brightest = grey;
        }
    }

    int32_t steepest = 0, texture = 0, count = 0;
    darter_point slope = {0, 0};
    for (int32_t row = 1; row < patch->rows - 1; row += 2) {
        for (int32_t column = 1; column < columns - 1; column += 2) {
            const int16_t *at = greys + row * columns + column;
            if (at[-1] && at[1] && at[-columns] && at[columns]) {
                int32_t across = darter_abs(at[1] - at[-1]),
                        down = darter_abs(at[columns] - at[-columns]);
                steepest =
                    darter_max(steepest, (upright ? down : across) * 256 + row * columns + column);
                texture += across + down;
                slope.x += at[1] - at[-1], slope.y += at[columns] - at[-columns];
                count += 2;
            }
        }
    }
    tile->landmark = (uint8_t)steepest;
    tile->steepness = (uint16_t)(steepest >> 8);
    tile->texture = (uint16_t)(texture / darter_max(count, 1));
    int32_t shading =
        (darter_abs(slope.x) * (columns - 1) + darter_abs(slope.y) * (patch->rows - 1)) /
        darter_max(count, 1);
    return (darter_extremes){(uint8_t)(darkest - greys), (uint8_t)(brightest - greys),
                             (int16_t)(highest - lowest),
                             (int16_t)darter_min(shading, MOST_SHADING)};
}

int32_t darter_tile_gain(const darter_memory *memory, const darter_patch *patch,
                         const int16_t *greys, int32_t otherwise)
{
    int32_t remembered = 0, present = 0;
    for (int32_t row = 0; row < patch->rows; row += 2) {
        const darter_cell *cell = memory->cells + (patch->top + row) * memory->width + patch->left;
        const int16_t *grey = greys + row * patch->columns;
        for (int32_t column = (row >> 1) & 1; column < patch->columns; column += 2) {
            if (grey[column] && cell[column].background) {
                remembered += cell[column].background;
                present += grey[column];
            }
        }
    }
    return present < LEAST_LIGHT ? otherwise : darter_exposure_gain(remembered, present);
}

/* The extremes of the change so far, as a span that most samples fall within. */
typedef struct {
    int32_t lowest;
    uint32_t span;
    int32_t darkest, brightest;
} bounds;

static DARTER_INLINE void widen(bounds *known, int32_t change, int32_t sample)
{
    if (change < known->lowest) {
        known->span += (uint32_t)(known->lowest - change);
        known->lowest = change;
        known->darkest = sample;
    } else {
        known->span = (uint32_t)(change - known->lowest);
        known->brightest = sample;
    }
}

/* Updates a cell, and gives the size of its change. */
static DARTER_INLINE int32_t update_cell(darter_cell *cell, int32_t grey, darter_tile_rates rates,
                                         bounds *known, int32_t sample)
{
    int32_t difference = darter_exposed(grey, rates.gain) - cell->background;
    int32_t change = cell->change + (((difference - cell->change) * rates.change) >> 12);
    cell->background = (int16_t)(cell->background + ((difference * rates.background + 2048) >> 12));
    cell->change = (int16_t)change;
    if (DARTER_RARELY((uint32_t)(change - known->lowest) > known->span)) {
        widen(known, change, sample);
    }
    return change < 0 ? ~change : change; /* an instruction less than its true size */
}

darter_tile_change darter_tile_update(const darter_memory *memory, const darter_patch *patch,
                                      const int16_t *greys, darter_tile_rates rates, bool whole)
{
    const int32_t columns = patch->columns, count = patch->rows * columns;
    darter_cell *cells = memory->cells + patch->top * memory->width + patch->left;
    bounds known = {-rates.quiet, 2 * (uint32_t)rates.quiet, DARTER_NO_SAMPLE, DARTER_NO_SAMPLE};
    int32_t unrest = 0;
    for (int32_t first = 0; first < count; first += columns, cells += memory->width) {
        if (whole) {
            DARTER_UNROLL
            for (int32_t column = 0; column < DARTER_TILE_SIDE; column++) {
                if (column >= DARTER_PATCH_USUAL && column == columns) {
                    break;
                }
                unrest += update_cell(cells + column, greys[first + column], rates, &known,
                                      first + column);
            }
            continue;
        }
        for (int32_t column = 0; column < columns; column++) {
            darter_cell *cell = cells + column;
            int32_t grey = greys[first + column];
            if (grey && cell->background) {
                unrest += update_cell(cell, grey, rates, &known, first + column);
            } else {
                *cell = (darter_cell){
                    (int16_t)(darter_exposed(grey, rates.gain) | cell->background), 0};
            }
        }
    }
    return (darter_tile_change){{(uint8_t)known.darkest, (uint8_t)known.brightest, 0, 0},
                                unrest * 16 / count};
}
