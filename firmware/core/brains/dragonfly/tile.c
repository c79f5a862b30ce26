#include "tile.h"

/* A value with its sample in the low byte, so that one comparison keeps both. */
static inline int32_t keyed(int32_t value, int32_t sample) { return value * 256 + sample; }

darter_extremes darter_tile_survey(darter_tile *tile, const darter_patch *patch, const int16_t *greys,
                                   bool upright)
{
    int32_t lowest = keyed(DARTER_GREY_MAX, 0), highest = 0, steepest = 0, texture = 0, count = 0;
    const int32_t columns = patch->columns;
    for (int32_t row = 0; row < patch->rows; row++) {
        for (int32_t column = 0; column < columns; column++) {
            int32_t grey = greys[row * columns + column];
            if (grey) {
                lowest = darter_min(lowest, keyed(grey, row * 16 + column));
                highest = darter_max(highest, keyed(grey, row * 16 + column));
            }
        }
    }
    for (int32_t row = 1; row < patch->rows - 1; row += 2) {
        for (int32_t column = 1; column < columns - 1; column += 2) {
            const int16_t *at = greys + row * columns + column;
            if (at[-1] && at[1] && at[-columns] && at[columns]) {
                int32_t across = darter_abs(at[1] - at[-1]), down = darter_abs(at[columns] - at[-columns]);
                steepest = darter_max(steepest, keyed(upright ? down : across, row * 16 + column));
                texture += across + down;
                count += 2;
            }
        }
    }
    tile->landmark = (uint8_t)steepest;
    tile->steepness = (uint16_t)(steepest >> 8);
    tile->texture = (uint16_t)(texture / darter_max(count, 1));
    tile->range = (uint16_t)darter_max((highest >> 8) - (lowest >> 8), 0);
    return (darter_extremes){(uint8_t)lowest, (uint8_t)highest};
}

int32_t darter_tile_gain(const darter_cell *cells, int32_t width, const darter_patch *patch,
                         const int16_t *greys, int32_t otherwise)
{
    int32_t remembered = 0, present = 0, count = 0;
    cells += patch->top * width + patch->left;
    for (int32_t row = 0; row < patch->rows; row++, cells += width, greys += patch->columns) {
        for (int32_t column = row & 1; column < patch->columns; column += 2) {
            if (greys[column] && cells[column].background) {
                remembered += cells[column].background;
                present += greys[column];
                count++;
            }
        }
    }
    return count < 4 ? otherwise : darter_exposure_gain(remembered, present);
}

darter_tile_change darter_tile_update(darter_cell *cells, int32_t width, const darter_patch *patch,
                                      const int16_t *greys, int32_t gain, darter_tile_rates rates)
{
    int32_t lowest = 0, highest = 0, unrest = 0;
    cells += patch->top * width + patch->left;
    for (int32_t row = 0; row < patch->rows; row++, cells += width) {
        darter_cell *cell = cells;
        for (int32_t sample = row * 16; sample < row * 16 + patch->columns; sample++, cell++) {
            int32_t grey = darter_exposed(*greys++, gain), background = cell->background;
            if (!grey || !background) {
                *cell = (darter_cell){(int16_t)(grey | background), 0};
                continue;
            }
            int32_t difference = grey - background, change = cell->change;
            change += ((difference - change) * rates.change) >> 12;
            background += (difference * rates.background + 2048) >> 12;
            *cell = (darter_cell){(int16_t)background, (int16_t)change};
            unrest += darter_abs(change);
            lowest = darter_min(lowest, keyed(change, sample));
            highest = darter_max(highest, keyed(change, sample));
        }
    }
    return (darter_tile_change){{(uint8_t)lowest, (uint8_t)highest},
                                unrest * 16 / (patch->rows * patch->columns)};
}
