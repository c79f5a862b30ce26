#include "memory.h"

static int32_t tiles_along(int32_t pixels, int32_t side) { return (pixels + side - 1) / side; }

static uint32_t cell_count(const darter_optics *optics)
{
    return (uint32_t)optics->width * optics->height;
}

uint32_t darter_memory_bytes(const darter_dragonfly_tables *tables)
{
    int32_t tiles = tiles_along(tables->optics.width, tables->eye.tile) *
                    tiles_along(tables->optics.height, tables->eye.tile);
    return (uint32_t)(cell_count(&tables->optics) * sizeof(darter_cell) +
                      (uint32_t)tiles * sizeof(darter_tile));
}

darter_memory darter_memory_at(const darter_dragonfly_tables *tables, void *bytes)
{
    darter_cell *cells = bytes;
    return (darter_memory){cells,
                           (void *)(cells + cell_count(&tables->optics)),
                           tables->optics.width,
                           tables->optics.height,
                           tiles_along(tables->optics.width, tables->eye.tile),
                           tiles_along(tables->optics.height, tables->eye.tile),
                           tables->eye.tile};
}

void darter_memory_clear(const darter_dragonfly_tables *tables, const darter_memory *memory)
{
    darter_fill(memory->cells, 0, darter_memory_bytes(tables));
}

void darter_memory_forget(const darter_memory *memory, darter_zone zone)
{
    int32_t reach = darter_min(zone.reach >> 16, 2 * memory->side),
            x = (zone.centre.x + DARTER_Q16 / 2) >> 16, y = (zone.centre.y + DARTER_Q16 / 2) >> 16;
    for (int32_t row = darter_max(y - reach, 0); row <= darter_min(y + reach, memory->height - 1);
         row++) {
        for (int32_t column = darter_max(x - reach, 0);
             column <= darter_min(x + reach, memory->width - 1); column++) {
            memory->cells[row * memory->width + column] = (darter_cell){0, 0};
            memory->tiles[row / memory->side * memory->columns + column / memory->side].whole =
                false;
        }
    }
}

darter_patch darter_memory_patch(const darter_memory *memory, int32_t column, int32_t row)
{
    int32_t left = column * memory->side, top = row * memory->side;
    return (darter_patch){left, top, darter_min(memory->side, memory->width - left),
                          darter_min(memory->side, memory->height - top), 1};
}

int32_t darter_exposure_gain(int32_t remembered, int32_t present)
{
    int32_t gain = (darter_ratio(remembered + 1, present + 1) + 8) >> 4;
    return darter_clamp(gain, DARTER_GAIN_ONE / 8, DARTER_GAIN_ONE * 8);
}

int32_t darter_blame(darter_flaws flaws, const darter_cell *cell, int32_t width)
{
    int32_t left = cell[-1].background, right = cell[1].background, here = cell->background;
    int32_t above = cell[-width].background, below = cell[width].background;
    if (!left || !right || !above || !below) {
        return 0;
    }
    int32_t slope = darter_abs(right - left) + darter_abs(below - above);
    int32_t curvature = darter_abs(left + right - 2 * here) + darter_abs(above + below - 2 * here);
    return darter_mul(slope + curvature, flaws.slip, 16) + darter_mul(curvature, flaws.smear, 16);
}
