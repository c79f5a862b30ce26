#include "gaze.h"

#define ONE (1 << 30)
#define NEAREST_DEPTH (DARTER_SCREEN_ONE / 8) /* rays further aside are treated as this far */

void darter_gaze_anchor(darter_gaze *gaze)
{
    *gaze = (darter_gaze){{ONE, 0, 0, 0},
                          {{ONE / 4, 0, 0}, {0, ONE / 4, 0}, {0, 0, ONE / 4}},
                          {0, 0, 0},
                          {ONE / 4, 0, 0}};
}

static int32_t dot4(const int32_t *q, int32_t a, int32_t b, int32_t c, int32_t d)
{
    return (
        int32_t)(((int64_t)q[0] * a + (int64_t)q[1] * b + (int64_t)q[2] * c + (int64_t)q[3] * d) >>
                 30);
}

/* 2·a·b in Q28, from Q30. */
static int32_t twice(int32_t a, int32_t b) { return (int32_t)(((int64_t)a * b) >> 32) * 2; }

void darter_gaze_turn(darter_gaze *gaze, const darter_rotation *rotation)
{
    int32_t *q = gaze->quaternion;
    int32_t half[4] = {0, rotation->about[0] * 32, rotation->about[1] * 32,
                       rotation->about[2] * 32};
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
    const int32_t axes[3][3] = {{ONE / 4 - cc - dd, bc + ad, bd - ac},
                                {bc - ad, ONE / 4 - bb - dd, cd + ab},
                                {bd + ac, cd - ab, ONE / 4 - bb - cc}};
    q[0] = a, q[1] = b, q[2] = c, q[3] = d;
    DARTER_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int32_t *along = axes[axis], *travel = gaze->travel;
        gaze->axes[axis][0] = along[0], gaze->axes[axis][1] = along[1],
        gaze->axes[axis][2] = along[2];
        gaze->forward[axis] =
            along[0] - (int32_t)(((int64_t)along[0] * travel[0] + (int64_t)along[1] * travel[1] +
                                  (int64_t)along[2] * travel[2]) >>
                                 28);
    }
}

void darter_gaze_travel(darter_gaze *gaze, int32_t distance)
{
    for (int axis = 0; axis < 3; axis++) {
        gaze->travel[axis] = darter_bound(
            gaze->travel[axis] + darter_mul(gaze->axes[0][axis], distance, 28), ONE / 8);
    }
}

int32_t darter_gaze_departure(const darter_gaze *gaze)
{
    return (3 * (ONE / 4) - gaze->axes[0][0] - gaze->axes[1][1] - gaze->axes[2][2]) / 2;
}

/* The ray through a place on the screen, along an axis given in Q28. */
static int32_t along(const darter_gaze *gaze, int which, darter_point screen)
{
    const int32_t *axis = gaze->axes[which];
    return (gaze->forward[which] >> 8) +
           (int32_t)(((int64_t)axis[1] * screen.x + (int64_t)axis[2] * screen.y) >> 28);
}

static darter_projection project(int32_t forward, int32_t right, int32_t down)
{
    int32_t nearness = darter_ratio(16 * DARTER_SCREEN_ONE, darter_max(forward, NEAREST_DEPTH));
    return (darter_projection){{darter_bound(darter_mul(right, nearness, 20), DARTER_SCREEN_MAX),
                                darter_bound(darter_mul(down, nearness, 20), DARTER_SCREEN_MAX)},
                               nearness};
}

darter_projection darter_gaze_from_anchor(const darter_gaze *gaze, darter_point screen)
{
    return project(along(gaze, 0, screen), along(gaze, 1, screen), along(gaze, 2, screen));
}

/* A turn's cross product with a ray. */
static void cross(const int32_t *turn, const int32_t *ray, int32_t *product)
{
    DARTER_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        int next = (axis + 1) % 3, last = (axis + 2) % 3;
        product[axis] =
            (int32_t)(((int64_t)turn[next] * ray[last] - (int64_t)turn[last] * ray[next]) >> 24);
    }
}

darter_point darter_gaze_carry(darter_point screen, const darter_rotation *rotation)
{
    /* To second order, which is within 0.2% of the turn at 0.1 rad. */
    int32_t ray[3] = {DARTER_SCREEN_ONE, screen.x, screen.y}, once[3], again[3];
    cross(rotation->about, ray, once);
    cross(rotation->about, once, again);
    return project(ray[0] - once[0] + again[0] / 2, ray[1] - once[1] + again[1] / 2,
                   ray[2] - once[2] + again[2] / 2)
        .screen;
}

static darter_point centre(const darter_optics *optics)
{
    return (darter_point){(optics->width - 1) << 15, (optics->height - 1) << 15};
}

darter_point darter_to_screen(const darter_optics *optics, darter_point pixel)
{
    darter_point middle = centre(optics);
    return (darter_point){
        darter_limit(((int64_t)(pixel.x - middle.x) * optics->inverse_focal) >> 24,
                     DARTER_SCREEN_MAX),
        darter_limit(((int64_t)(pixel.y - middle.y) * optics->inverse_focal) >> 24,
                     DARTER_SCREEN_MAX)};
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
    return darter_to_pixel(view->optics, darter_gaze_from_anchor(view->gaze, screen).screen);
}
