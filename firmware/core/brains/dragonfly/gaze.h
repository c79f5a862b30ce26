/* Where the eye points, relative to an anchor: its own orientation at some earlier moment. The
 * anchor's pixels are fixed in the world, so a distant background stands still in them. */
#ifndef DARTER_DRAGONFLY_GAZE_H
#define DARTER_DRAGONFLY_GAZE_H

#include "weights.h"

#define DARTER_SCREEN_MAX (4 * DARTER_SCREEN_ONE)

typedef struct {
    int32_t about[3]; /* angles about the body's x, y and z, each within 1 radian */
} darter_rotation;

typedef struct {
    int32_t quaternion[4]; /* Q30 */
    int32_t axes[3][3];    /* Q28: each of the body's axes, in the anchor's */
    int32_t travel[3];     /* Q28 of the distance to the background, in the anchor's axes */
    int32_t forward[3]; /* Q28: the background straight ahead of the anchor, in the body's axes */
} darter_gaze;

/* One frame, and how to read the anchor's pixels from it. */
typedef struct {
    const darter_optics *optics;
    const darter_gaze *gaze;
    const uint8_t *pixels;
} darter_view;

typedef struct {
    darter_point screen;
    int32_t nearness; /* Q20 of 1 / depth, at most 8 */
} darter_projection;

void darter_gaze_anchor(darter_gaze *gaze);
void darter_gaze_turn(darter_gaze *gaze, const darter_rotation *rotation);

/* Moves the eye along its axis, by Q28 of the background's first distance. It counts from the next
 * turn. */
void darter_gaze_travel(darter_gaze *gaze, int32_t distance);

/* 1 - cos of the angle turned from the anchor, in Q28. */
int32_t darter_gaze_departure(const darter_gaze *gaze);

/* From the anchor's screen to the body's. The result stays within DARTER_SCREEN_MAX. */
darter_projection darter_gaze_from_anchor(const darter_gaze *gaze, darter_point screen);

/* Where a direction fixed in the world lies on the screen after one turn. */
darter_point darter_gaze_carry(darter_point screen, const darter_rotation *rotation);

darter_point darter_to_screen(const darter_optics *optics, darter_point pixel);
darter_point darter_to_pixel(const darter_optics *optics, darter_point screen);

/* Q16, of the angle between a place on the screen and the axis. */
static inline int32_t darter_secant_squared(darter_point screen)
{
    return DARTER_Q16 +
           (int32_t)(((int64_t)screen.x * screen.x + (int64_t)screen.y * screen.y) >> 24);
}

/* How far inside the frame a pixel lies; negative outside. */
int32_t darter_margin(const darter_optics *optics, darter_point pixel);

/* Where one of the anchor's pixels is in the frame. */
darter_point darter_view_locate(const darter_view *view, darter_point pixel);

#endif
