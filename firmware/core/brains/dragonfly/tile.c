#include "tile.h"

#define LEAST_LIGHT (128 * DARTER_GREY) /* summed over the samples that a gain rests on */

darter_extremes darter_tile_survey(darter_tile *tile, const darter_patch *patch, const int16_t *greys,
                                   bool upright)
{
    const int32_t columns = patch->columns;
    const int16_t *darkest = greys, *brightest = greys;
    int32_t lowest = DARTER_GREY_MAX, highest = 0;
    DARTER_ROLLED
    for (const int16_t *grey = greys; grey != greys + patch->rows * columns; grey++) {
        if (DARTER_RARELY(*grey < lowest) && *grey) {
            lowest = *grey, darkest = grey;
        }
        if (DARTER_RARELY(*grey > highest)) {
            highest = *grey, brightest = grey;
        }
    }

    int32_t steepest = 0, texture = 0, count = 0;
    for (int32_t row = 1; row < patch->rows - 1; row += 2) {
        DARTER_ROLLED
        for (int32_t column = 1; column < columns - 1; column += 2) {
            const int16_t *at = greys + row * columns + column;
            if (at[-1] && at[1] && at[-columns] && at[columns]) {
                int32_t across = darter_abs(at[1] - at[-1]), down = darter_abs(at[columns] - at[-columns]);
                steepest = darter_max(steepest, (upright ? down : across) * 256 + row * columns + column);
                texture += across + down;
                count += 2;
            }
        }
    }
    tile->landmark = (uint8_t)steepest;
    tile->steepness = (uint16_t)(steepest >> 8);
    tile->texture = (uint16_t)(texture / darter_max(count, 1));
    return (darter_extremes){(uint8_t)(darkest - greys), (uint8_t)(brightest - greys), (int16_t)(highest - lowest)};
}

int32_t darter_tile_gain(const darter_memory *memory, const darter_patch *patch, const int16_t *greys, int32_t otherwise)
{
    int32_t remembered = 0, present = 0;
    for (int32_t row = 0; row < patch->rows; row += 2) {
        const darter_cell *cell = memory->cells + (patch->top + row) * memory->width + patch->left;
        const int16_t *grey = greys + row * patch->columns;
        DARTER_ROLLED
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
    darter_extremes at;
} bounds;

static DARTER_INLINE void widen(bounds *known, int32_t change, ptrdiff_t sample)
{
    if (change < known->lowest) {
        known->span += (uint32_t)(known->lowest - change);
        known->lowest = change;
        known->at.darkest = (uint8_t)sample;
    } else {
        known->span = (uint32_t)(change - known->lowest);
        known->at.brightest = (uint8_t)sample;
    }
}

static DARTER_INLINE darter_tile_change update(const darter_memory *memory, const darter_patch *patch,
                                               const int16_t *greys, darter_tile_rates rates, bool whole)
{
    darter_cell *cell = memory->cells + patch->top * memory->width + patch->left;
    const int16_t *next = greys;
    bounds known = {-rates.quiet, 2 * (uint32_t)rates.quiet, {DARTER_NO_SAMPLE, DARTER_NO_SAMPLE, 0}};
    int32_t unrest = 0;
    for (int32_t rows = patch->rows; rows; rows--, cell += memory->width - patch->columns) {
        DARTER_ROLLED
        for (const int16_t *end = next + patch->columns; next != end; cell++) {
            int32_t grey = darter_exposed(*next++, rates.gain), background = cell->background;
            if (!whole && (!grey || !background)) {
                *cell = (darter_cell){(int16_t)(grey | background), 0};
                continue;
            }
            int32_t difference = grey - background, change = cell->change;
            change += ((difference - change) * rates.change) >> 12;
            cell->background = (int16_t)(background + ((difference * rates.background + 2048) >> 12));
            cell->change = (int16_t)change;
            unrest += darter_abs(change);
            if (DARTER_RARELY((uint32_t)(change - known.lowest) > known.span)) {
                widen(&known, change, next - greys - 1);
            }
        }
    }
    return (darter_tile_change){known.at, unrest * 16 / (patch->rows * patch->columns)};
}

darter_tile_change darter_tile_update(const darter_memory *memory, const darter_patch *patch,
                                      const int16_t *greys, darter_tile_rates rates, bool whole)
{
    return whole ? update(memory, patch, greys, rates, true) : update(memory, patch, greys, rates, false);
}
