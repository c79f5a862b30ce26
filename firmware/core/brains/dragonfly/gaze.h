/* Where the eye points, relative to an anchor: its own orientation at some earlier moment. The
 * anchor's pixels are fixed in the world, so a distant background stands still in them. */
#ifndef DARTER_DRAGONFLY_GAZE_H
#define DARTER_DRAGONFLY_GAZE_H

#include "weights.h"

#define DARTER_SCREEN_MAX (4 * DARTER_SCREEN_ONE)
#define DARTER_PATCH_SIDE 9

typedef struct {
    int32_t about[3]; /* angles about the body's x, y and z, each within 1 radian */
} darter_rotation;

typedef struct {
    int32_t quaternion[4]; /* Q30 */
    int32_t axes[3][3];    /* Q28: each of the body's axes, in the anchor's */
} darter_gaze;

/* One frame, and how to read the anchor's pixels from it. */
typedef struct {
    const darter_optics *optics;
    const darter_gaze *gaze;
    const uint8_t *pixels;
} darter_view;

/* A grid of the anchor's pixels, at most DARTER_PATCH_SIDE a side. */
typedef struct {
    int32_t left, top, columns, rows, stride;
} darter_patch;

void darter_gaze_anchor(darter_gaze *gaze);
void darter_gaze_turn(darter_gaze *gaze, const darter_rotation *rotation);

/* 1 - cos of the angle turned from the anchor, in Q16. */
int32_t darter_gaze_departure(const darter_gaze *gaze);

/* Between the anchor's screen and the body's. Results stay within DARTER_SCREEN_MAX. */
darter_point darter_gaze_from_anchor(const darter_gaze *gaze, darter_point screen);
darter_point darter_gaze_to_anchor(const darter_gaze *gaze, darter_point screen);

darter_point darter_to_screen(const darter_optics *optics, darter_point pixel);
darter_point darter_to_pixel(const darter_optics *optics, darter_point screen);

/* How far inside the frame a pixel lies; negative outside. */
int32_t darter_margin(const darter_optics *optics, darter_point pixel);

/* Where one of the anchor's pixels is in the frame. */
darter_point darter_view_locate(const darter_view *view, darter_point pixel);

/* The greys of a patch, row by row. */
void darter_view_sample(const darter_view *view, const darter_patch *patch, int16_t *greys);

/* Whether a place has the four pixels around it that darter_grey_at reads. */
static inline bool darter_readable(const darter_optics *optics, int32_t x, int32_t y)
{
    return (uint32_t)x < (optics->width - 1u) << 16 && (uint32_t)y < (optics->height - 1u) << 16;
}

static inline int32_t darter_grey_at(const uint8_t *pixels, int32_t width, int32_t x, int32_t y)
{
    const uint8_t *above = pixels + (y >> 16) * width + (x >> 16), *below = above + width;
    uint32_t right = ((uint32_t)x >> 8) & 255, down = ((uint32_t)y >> 8) & 255;
    /* Both rows blend in one word, a half each. */
    uint32_t near = above[0] | (uint32_t)below[0] << 16, far = above[1] | (uint32_t)below[1] << 16;
    uint32_t rows = (near << 8) + (far - near) * right;
    uint32_t top = rows & 0xFFFF;
    return (int32_t)(((top << 8) + ((rows >> 16) - top) * down) >> 10) + 1;
}

#endif
