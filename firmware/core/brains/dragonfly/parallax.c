#include "parallax.h"

#define K(i) (eye->k[64 + i])
#define FASTEST (3 * DARTER_Q16)

void darter_parallax_note(darter_parallax *parallax, const darter_view *view, const darter_memory *memory, darter_point at)
{
    const int32_t width = memory->width;
    const darter_cell *cell = memory->cells + at.y * width + at.x;
    if (!cell[-1].background || !cell[1].background || !cell[-width].background || !cell[width].background) {
        return;
    }
    const int32_t *heading = view->gaze->axes[0];
    darter_point outward = {at.x - width / 2 - darter_mul(heading[1], view->optics->focal, 44),
                            at.y - memory->height / 2 - darter_mul(heading[2], view->optics->focal, 44)};
    int32_t across = cell[1].background - cell[-1].background, down = cell[width].background - cell[-width].background;
    /* Levels of change for each 1/16 of the way to the wall, and the change in levels. */
    int32_t slope = darter_bound((across * outward.x + down * outward.y) / (2 * 16 * DARTER_GREY), 64);
    int32_t change = darter_bound(cell->change, (darter_abs(across) + darter_abs(down)) / 4);
    parallax->pull -= slope * change;
    parallax->stiffness += slope * slope;
}

int32_t darter_parallax_step(darter_parallax *parallax, const darter_eye_tables *eye, int32_t dt)
{
    /* Q16 of the wall's distance by which the travel so far falls short. */
    int32_t shortfall = darter_bound(darter_ratio(parallax->pull, parallax->stiffness + K(0) * 16) / (16 * DARTER_GREY), DARTER_Q16 / 16);
    parallax->pull = parallax->stiffness = 0;
    int32_t approach = parallax->approach + shortfall * K(1) / 64;
    parallax->approach = darter_clamp(approach - darter_mul(approach, darter_share(dt, DARTER_MILLISECONDS(K(3))), 16), -FASTEST / 64, FASTEST);
    return darter_mul(darter_max(parallax->approach - K(4) * 16, 0), dt, 8) + (parallax->approach > K(4) * 16 ? shortfall * K(2) * 4 : 0);
}
