/* From a brain's turn rates to a quadrotor's velocity and yaw rate.
 *
 * A brain steers a body that flies where its camera points. A quadrotor does not: it climbs with
 * its nose level, and tilts its camera to accelerate. So the direction of flight is kept here, in
 * the world's axes. The brain's rates are about the camera's axes, and the attitude takes them
 * into the world's before they turn that direction. Yaw is then free to keep the prey in view. */
#ifndef DARTER_COURSE_H
#define DARTER_COURSE_H

#include "guard.h"

typedef struct {
    int32_t heading, climb; /* to the right of x, and above the horizon */
} darter_direction;

typedef struct {
    darter_direction direction;
    darter_direction turning; /* its rate, smoothed */
    int32_t speed;
} darter_course;

/* Sets off from rest: toward the prey, or when avoiding, level and straight ahead. */
void darter_course_start(darter_course *course, const darter_plan *plan,
                         const darter_inputs *inputs);

/* Turns by the latest command for dt_us, and gives the motion to ask of the guard. */
darter_movement darter_course_turn(darter_course *course, const darter_plan *plan,
                                   const darter_inputs *inputs, uint32_t dt_us);

#endif
