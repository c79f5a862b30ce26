#include "gaze.h"

#define ONE (1 << 30)
#define NEAREST_DEPTH (DARTER_SCREEN_ONE / 8) /* rays further aside are treated as this far */

void darter_gaze_anchor(darter_gaze *gaze)
{
    *gaze = (darter_gaze){{ONE, 0, 0, 0}, {{ONE / 4, 0, 0}, {0, ONE / 4, 0}, {0, 0, ONE / 4}}};
}

static int32_t dot4(const int32_t *q, int32_t a, int32_t b, int32_t c, int32_t d)
{
    return (int32_t)(((int64_t)q[0] * a + (int64_t)q[1] * b + (int64_t)q[2] * c + (int64_t)q[3] * d) >>
                     30);
}

/* 2·a·b in Q28, from Q30. */
static int32_t twice(int32_t a, int32_t b) { return (int32_t)(((int64_t)a * b) >> 32) * 2; }

void darter_gaze_turn(darter_gaze *gaze, const darter_rotation *rotation)
{
    int32_t *q = gaze->quaternion;
    int32_t half[4] = {0, rotation->about[0] * 32, rotation->about[1] * 32, rotation->about[2] * 32};
    int32_t square = dot4(half, 0, half[1], half[2], half[3]);
    /* Series for the cosine and sine, with a Newton step that keeps the length at 1. */
    int32_t unit = ONE + (ONE - dot4(q, q[0], q[1], q[2], q[3])) / 2;
    int32_t w = darter_mul(unit, ONE - square / 2 + darter_mul(square, square, 30) / 24, 30);
    int32_t sinc = darter_mul(unit, ONE - square / 6, 30);
    int32_t x = darter_mul(half[1], sinc, 30), y = darter_mul(half[2], sinc, 30);
    int32_t z = darter_mul(half[3], sinc, 30);
    int32_t a = dot4(q, w, -x, -y, -z), b = dot4(q, x, w, z, -y);
    int32_t c = dot4(q, y, -z, w, x), d = dot4(q, z, y, -x, w);

    int32_t bb = twice(b, b), cc = twice(c, c), dd = twice(d, d);
    int32_t ab = twice(a, b), ac = twice(a, c), ad = twice(a, d);
    int32_t bc = twice(b, c), bd = twice(b, d), cd = twice(c, d);
    *gaze = (darter_gaze){{a, b, c, d},
                          {{ONE / 4 - cc - dd, bc + ad, bd - ac},
                           {bc - ad, ONE / 4 - bb - dd, cd + ab},
                           {bd + ac, cd - ab, ONE / 4 - bb - cc}}};
}

int32_t darter_gaze_departure(const darter_gaze *gaze)
{
    return (3 * (ONE / 4) - gaze->axes[0][0] - gaze->axes[1][1] - gaze->axes[2][2]) >> 13;
}

/* The ray through a place on the screen, along an axis given in Q28. */
static int32_t along(int32_t forward, int32_t right, int32_t down, darter_point screen)
{
    return (forward >> 8) + (int32_t)(((int64_t)right * screen.x + (int64_t)down * screen.y) >> 28);
}

/* Q20 of 1 / depth. */
static int32_t nearness(int32_t depth)
{
    return darter_ratio(16 * DARTER_SCREEN_ONE, darter_max(depth, NEAREST_DEPTH));
}

static darter_point project(int32_t near, int32_t right, int32_t down)
{
    return (darter_point){
        darter_clamp(darter_mul(right, near, 20), -DARTER_SCREEN_MAX, DARTER_SCREEN_MAX),
        darter_clamp(darter_mul(down, near, 20), -DARTER_SCREEN_MAX, DARTER_SCREEN_MAX)};
}

static darter_point from_anchor(const darter_gaze *gaze, darter_point screen, int32_t *near)
{
    const int32_t(*m)[3] = gaze->axes;
    *near = nearness(along(m[0][0], m[0][1], m[0][2], screen));
    return project(*near, along(m[1][0], m[1][1], m[1][2], screen),
                   along(m[2][0], m[2][1], m[2][2], screen));
}

darter_point darter_gaze_from_anchor(const darter_gaze *gaze, darter_point screen)
{
    int32_t near;
    return from_anchor(gaze, screen, &near);
}

darter_point darter_gaze_to_anchor(const darter_gaze *gaze, darter_point screen)
{
    const int32_t(*m)[3] = gaze->axes;
    return project(nearness(along(m[0][0], m[1][0], m[2][0], screen)),
                   along(m[0][1], m[1][1], m[2][1], screen), along(m[0][2], m[1][2], m[2][2], screen));
}

static darter_point centre(const darter_optics *optics)
{
    return (darter_point){(optics->width - 1) << 15, (optics->height - 1) << 15};
}

darter_point darter_to_screen(const darter_optics *optics, darter_point pixel)
{
    darter_point middle = centre(optics);
    return (darter_point){
        darter_limit(((int64_t)(pixel.x - middle.x) * optics->inverse_focal) >> 24, DARTER_SCREEN_MAX),
        darter_limit(((int64_t)(pixel.y - middle.y) * optics->inverse_focal) >> 24, DARTER_SCREEN_MAX)};
}

darter_point darter_to_pixel(const darter_optics *optics, darter_point screen)
{
    darter_point middle = centre(optics);
    return (darter_point){middle.x + darter_mul(screen.x, optics->focal, 20),
                          middle.y + darter_mul(screen.y, optics->focal, 20)};
}

int32_t darter_margin(const darter_optics *optics, darter_point pixel)
{
    darter_point middle = centre(optics);
    return darter_min(middle.x - darter_abs(pixel.x - middle.x),
                      middle.y - darter_abs(pixel.y - middle.y));
}

darter_point darter_view_locate(const darter_view *view, darter_point pixel)
{
    darter_point screen = darter_to_screen(view->optics, pixel);
    return darter_to_pixel(view->optics, darter_gaze_from_anchor(view->gaze, screen));
}

/* One coordinate of the frame across a patch, to second order, as running differences. That spares
 * a division a pixel, and is within 0.05 pixels at a patch's corner when 40° from the anchor. */
typedef struct {
    int32_t at, across, down;                  /* at the start of a row */
    int32_t across_across, across_down, down_down; /* how the steps change */
} warp;

static inline warp warp_along(const int32_t *axis, const int32_t *forward, int32_t screen,
                              int32_t pixel, int32_t scale, darter_point keystone, darter_point first)
{
    const int32_t steepest = 32 * DARTER_Q16;
    int32_t a = darter_mul((axis[1] >> 8) - darter_mul(forward[1], screen, 28), scale, 24);
    int32_t b = darter_mul((axis[2] >> 8) - darter_mul(forward[2], screen, 28), scale, 24);
    a = darter_clamp(a, -steepest, steepest);
    b = darter_clamp(b, -steepest, steepest);
    int32_t ii = -darter_mul(a, keystone.x, 20), jj = -darter_mul(b, keystone.y, 20);
    int32_t ij = -darter_mul(a, keystone.y, 20) - darter_mul(b, keystone.x, 20);
    int32_t i = first.x, j = first.y;
    return (warp){.at = pixel + (a + ii * i + ij * j) * i + (b + jj * j) * j,
                  .across = a + ii * (2 * i + 1) + ij * j,
                  .down = b + jj * (2 * j + 1) + ij * i,
                  .across_across = 2 * ii,
                  .across_down = ij,
                  .down_down = 2 * jj};
}

static inline void next_row(warp *coordinate)
{
    coordinate->at += coordinate->down;
    coordinate->down += coordinate->down_down;
    coordinate->across += coordinate->across_down;
}

static DARTER_NOINLINE void sample_row(const darter_view *view, const warp *x_warp, const warp *y_warp,
                                       int16_t *greys, const int16_t *end)
{
    const darter_optics optics = *view->optics;
    const uint8_t *pixels = view->pixels;
    int32_t x = x_warp->at, dx = x_warp->across, y = y_warp->at, dy = y_warp->across;
    do {
        *greys++ = darter_readable(&optics, x, y) ? (int16_t)darter_grey_at(pixels, optics.width, x, y) : 0;
        x += dx, dx += x_warp->across_across;
        y += dy, dy += y_warp->across_across;
    } while (greys != end);
}

void darter_view_sample(const darter_view *view, const darter_patch *patch, int16_t *greys)
{
    const int32_t(*m)[3] = view->gaze->axes;
    const int32_t most = DARTER_SCREEN_ONE / 8;
    darter_point first = {-(patch->columns / 2), -(patch->rows / 2)};
    darter_point middle = {(patch->left - first.x * patch->stride) * DARTER_Q16,
                           (patch->top - first.y * patch->stride) * DARTER_Q16};
    int32_t near;
    darter_point screen = from_anchor(view->gaze, darter_to_screen(view->optics, middle), &near);
    darter_point pixel = darter_to_pixel(view->optics, screen);
    int32_t scale = near * patch->stride, sample = darter_mul(scale, view->optics->inverse_focal, 28);
    darter_point keystone = {darter_clamp(darter_mul(m[0][1], sample, 28), -most, most),
                             darter_clamp(darter_mul(m[0][2], sample, 28), -most, most)};
    warp x = warp_along(m[1], m[0], screen.x, pixel.x, scale, keystone, first);
    warp y = warp_along(m[2], m[0], screen.y, pixel.y, scale, keystone, first);
    for (int32_t row = 0; row < patch->rows; row++, greys += patch->columns) {
        sample_row(view, &x, &y, greys, greys + patch->columns);
        next_row(&x);
        next_row(&y);
    }
}
