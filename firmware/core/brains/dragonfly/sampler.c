#include "sampler.h"

/* One coordinate of the frame across a patch, to second order, as running differences. That spares
 * a division a pixel, and is within 0.05 pixels at a patch's corner when 40° from the anchor. */
typedef struct {
    int32_t at, across, down;                      /* at the start of a row */
    int32_t across_across, across_down, down_down; /* how the steps change */
    int32_t extent;                                /* no sample is further from the middle one */
} warp;

typedef struct {
    const int32_t *forward; /* the body's x axis */
    int32_t scale;          /* Q20 pixels of the frame a sample, on the axis */
    darter_point keystone;  /* Q20 change of depth a sample */
    darter_point first;     /* the first sample, from the middle one */
    int32_t half;           /* samples from the middle to the furthest edge */
} perspective;

static warp warp_along(const perspective *lens, const int32_t *axis, int32_t screen, int32_t pixel)
{
    /* In Q16 pixels a sample. The scale is at most 64, and what it multiplies at most 5. */
    int32_t a =
        darter_mul((axis[1] >> 8) - darter_mul(lens->forward[1], screen, 28), lens->scale, 24);
    int32_t b =
        darter_mul((axis[2] >> 8) - darter_mul(lens->forward[2], screen, 28), lens->scale, 24);
    int32_t ii = -darter_mul(a, lens->keystone.x, 20), jj = -darter_mul(b, lens->keystone.y, 20);
    int32_t ij = -darter_mul(a, lens->keystone.y, 20) - darter_mul(b, lens->keystone.x, 20);
    int32_t i = lens->first.x, j = lens->first.y;
    return (warp){.at = pixel + (a + ii * i + ij * j) * i + (b + jj * j) * j,
                  .across = a + ii * (2 * i + 1) + ij * j,
                  .down = b + jj * (2 * j + 1) + ij * i,
                  .across_across = 2 * ii,
                  .across_down = ij,
                  .down_down = 2 * jj,
                  .extent = lens->half *
                            (darter_abs(a) + darter_abs(b) +
                             lens->half * (darter_abs(ii) + darter_abs(ij) + darter_abs(jj)))};
}

static DARTER_INLINE void next_row(warp *coordinate)
{
    coordinate->at += coordinate->down;
    coordinate->down += coordinate->down_down;
    coordinate->across += coordinate->across_down;
}

/* The usual patch: wholly in the frame, and wide enough to unroll with few tests. */
static DARTER_NOINLINE void sample_inside(const uint8_t *pixels, int32_t width, warp warps[2],
                                          int16_t *greys, const darter_patch *patch)
{
    const int32_t columns = patch->columns;
    for (const int16_t *end = greys + patch->rows * columns; greys != end; greys += columns) {
        int32_t x = warps[0].at, dx = warps[0].across, y = warps[1].at, dy = warps[1].across;
        next_row(warps);
        next_row(warps + 1);
        DARTER_UNROLL
        for (int32_t column = 0; column < DARTER_PATCH_SIDE; column++) {
            if (column >= DARTER_PATCH_USUAL && column == columns) {
                break;
            }
            greys[column] = (int16_t)darter_grey_at(pixels, width, x, y);
            x += dx, dx += warps[0].across_across;
            y += dy, dy += warps[1].across_across;
        }
    }
}

static DARTER_NOINLINE void sample_anywhere(const darter_view *view, warp warps[2], int16_t *greys,
                                            const darter_patch *patch)
{
    const darter_optics optics = *view->optics;
    const uint8_t *pixels = view->pixels;
    for (int32_t rows = patch->rows; rows; rows--) {
        int32_t x = warps[0].at, dx = warps[0].across, y = warps[1].at, dy = warps[1].across;
        next_row(warps);
        next_row(warps + 1);
        for (const int16_t *end = greys + patch->columns; greys != end; greys++) {
            *greys = (int16_t)(darter_readable(&optics, x, y)
                                   ? darter_grey_at(pixels, optics.width, x, y)
                                   : 0);
            x += dx, dx += warps[0].across_across;
            y += dy, dy += warps[1].across_across;
        }
    }
}

bool darter_sample(const darter_view *view, const darter_patch *patch, int16_t *greys)
{
    const darter_optics *optics = view->optics;
    const int32_t (*axes)[3] = view->gaze->axes;
    const int32_t steepest = DARTER_SCREEN_ONE / 8;
    darter_point first = {-(patch->columns / 2), -(patch->rows / 2)};
    darter_point middle = {(patch->left - first.x * patch->stride) * DARTER_Q16,
                           (patch->top - first.y * patch->stride) * DARTER_Q16};
    darter_projection seen = darter_gaze_from_anchor(view->gaze, darter_to_screen(optics, middle));
    darter_point pixel = darter_to_pixel(optics, seen.screen);

    int32_t scale = darter_min(seen.nearness * patch->stride, 64 * DARTER_SCREEN_ONE);
    int32_t step = darter_mul(scale, optics->inverse_focal, 28);
    perspective lens = {axes[0],
                        scale,
                        {darter_clamp(darter_mul(axes[0][1], step, 28), -steepest, steepest),
                         darter_clamp(darter_mul(axes[0][2], step, 28), -steepest, steepest)},
                        first,
                        -darter_min(first.x, first.y)};
    warp warps[2] = {warp_along(&lens, axes[1], seen.screen.x, pixel.x),
                     warp_along(&lens, axes[2], seen.screen.y, pixel.y)};
    bool inside = patch->columns >= DARTER_PATCH_USUAL &&
                  darter_readable(optics, pixel.x - warps[0].extent, pixel.y - warps[1].extent) &&
                  darter_readable(optics, pixel.x + warps[0].extent, pixel.y + warps[1].extent);
    if (inside) {
        sample_inside(view->pixels, optics->width, warps, greys, patch);
    } else {
        sample_anywhere(view, warps, greys, patch);
    }
    return inside;
}
