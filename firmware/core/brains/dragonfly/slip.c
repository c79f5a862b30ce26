#include "slip.h"

#define LEVER 16 /* pixels: a unit of roll or travel moves a point this far out by one pixel */
#define INERTIA (76 * 16)     /* in the units of the stiffness */
#define TURN_GAIN 96          /* Q8 */
#define APPROACH_GAIN 890     /* Q6 per second */
#define TRAVEL_GAIN (140 * 4) /* Q12 */
#define MEMORY DARTER_MILLISECONDS(1500)
#define SLOWEST (DARTER_Q16 / 40) /* less is noise, and the background is taken to be distant */
#define FASTEST (3 * DARTER_Q16)

void darter_slip_note(darter_slip *slip, const darter_view *view, const darter_memory *memory,
                      darter_point at)
{
    const int32_t width = memory->width;
    const darter_cell *cell = memory->cells + at.y * width + at.x;
    if (!cell[-1].background || !cell[1].background || !cell[-width].background ||
        !cell[width].background) {
        return;
    }
    const int32_t *heading = view->gaze->axes[0];
    int32_t x = at.x - width / 2 - darter_mul(heading[1], view->optics->focal, 44);
    int32_t y = at.y - memory->height / 2 - darter_mul(heading[2], view->optics->focal, 44);
    /* Whole levels a pixel. */
    int32_t across = (cell[1].background - cell[-1].background) / (2 * DARTER_GREY);
    int32_t down = (cell[width].background - cell[-width].background) / (2 * DARTER_GREY);
    const int32_t slopes[DARTER_SLIP_WAYS] = {(down * x - across * y) / LEVER, -down, across,
                                              -(across * x + down * y) / LEVER};
    /* Prey at a landmark counts for no more than half a pixel of slip. */
    int32_t change =
        darter_bound(cell->change, (darter_abs(across) + darter_abs(down)) * DARTER_GREY / 2);
    DARTER_UNROLL
    for (int way = 0; way < DARTER_SLIP_WAYS; way++) {
        int32_t slope = darter_bound(slopes[way], 64);
        slip->pull[way] += slope * change;
        slip->stiffness[way] += slope * slope;
    }
}

/* Q8 pixels by which the gaze falls short, at most one. */
static int32_t take(darter_slip *slip, int way)
{
    int32_t pixels = darter_bound(
        slip->pull[way] / ((slip->stiffness[way] + INERTIA) / (256 / DARTER_GREY)), 256);
    slip->pull[way] = slip->stiffness[way] = 0;
    return pixels;
}

int32_t darter_slip_step(darter_slip *slip, const darter_optics *optics, darter_rotation *turn,
                         int32_t dt)
{
    if (!slip->stiffness[DARTER_SLIP_YAW] && !slip->stiffness[DARTER_SLIP_PITCH]) {
        return darter_mul(darter_max(slip->approach - SLOWEST, 0), dt, 8);
    }
    for (int axis = 0; axis < 3; axis++) {
        int32_t per_pixel = axis == DARTER_SLIP_ROLL ? (1 << 28) / LEVER : optics->inverse_focal;
        turn->about[axis] = darter_bound(
            turn->about[axis] + darter_mul(take(slip, axis) * TURN_GAIN, per_pixel, 20),
            DARTER_RADIAN);
    }
    int32_t shortfall =
        take(slip, DARTER_SLIP_TRAVEL) * (256 / LEVER); /* Q16 of the wall's distance */
    int32_t approach = slip->approach + shortfall * APPROACH_GAIN / 64;
    slip->approach =
        darter_clamp(darter_toward(approach, 0, darter_share(dt, MEMORY)), -FASTEST / 64, FASTEST);
    return slip->approach > SLOWEST
               ? darter_mul(slip->approach - SLOWEST, dt, 8) + shortfall * TRAVEL_GAIN
               : 0;
}
