#include "parallax.h"

#define INERTIA (K(64) * 16) /* in the units of the stiffness */
#define APPROACH_GAIN K(65) /* Q6 per second */
#define TRAVEL_GAIN (K(66) * 4) /* Q12 */
#define MEMORY DARTER_MILLISECONDS(1500)
#define SLOWEST (DARTER_Q16 / 40) /* less is noise, and the background is taken to be distant */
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

int32_t darter_parallax_step(darter_parallax *parallax, int32_t dt)
{
    /* Q16 of the wall's distance by which the travel so far falls short. */
    int32_t shortfall = 0;
    if (parallax->pull) {
        shortfall = darter_bound(darter_ratio(parallax->pull, parallax->stiffness + INERTIA) / (16 * DARTER_GREY), DARTER_Q16 / 16);
    }
    parallax->pull = parallax->stiffness = 0;
    int32_t approach = parallax->approach + shortfall * APPROACH_GAIN / 64;
    parallax->approach = darter_clamp(darter_toward(approach, 0, darter_share(dt, MEMORY)), -FASTEST / 64, FASTEST);
    return parallax->approach > SLOWEST ? darter_mul(parallax->approach - SLOWEST, dt, 8) + shortfall * TRAVEL_GAIN : 0;
}
