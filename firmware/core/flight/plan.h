/* A flight plan: the guard's settings, and the bounds that no plan may pass. The bounds are the
 * product's scope, which is slow flight indoors with an operator present.
 *
 * Lengths, speeds, angles and rates are SI units in DARTER_FLIGHT_ONE. The world's axes are those
 * of the vehicle's position estimate, with y to the right of x, z down and the floor at z = 0. */
#ifndef DARTER_PLAN_H
#define DARTER_PLAN_H

#include <stdbool.h>
#include <stdint.h>

#define DARTER_FLIGHT_ONE 65536

#define DARTER_MAX_SPEED_MPS 3
#define DARTER_MAX_ACCELERATION_MPS2 6
#define DARTER_MAX_YAW_RATE 6
#define DARTER_MAX_FENCE_M 10
#define DARTER_MAX_CENTRE_M 20
#define DARTER_MAX_RESPONSE_S 2
#define DARTER_MAX_TIME_LIMIT_S 120
#define DARTER_MAX_LOST_S 2
#define DARTER_MAX_HOVER_S 10
#define DARTER_MIN_MARGIN_MM 100
#define DARTER_MIN_RESPONSE_MS 100

typedef struct {
    int32_t speed, acceleration, yaw_rate;
    int32_t fence[3];  /* its sides: along x, along y, and up from the floor */
    int32_t centre[2]; /* of the fence */
    int32_t margin;    /* the vehicle is brought to rest this far inside the fence */
    int32_t response;  /* seconds by which the vehicle trails a velocity setpoint */
    int32_t takeoff;   /* height */
    uint32_t time_limit_us, lost_us, hover_us;
    int32_t focal_length, axis_x, axis_y; /* of the camera, in DARTER_PIXEL_ONE */
    int32_t capture_radius;               /* prey this large has been reached, likewise */
    uint16_t avoids;                      /* the brain dodges what it sees, and needs no prey */
    uint16_t enable_channel;              /* on a MAVLink vehicle's radio, counted from 1 */
} darter_plan;

/* Whether a plan is within the bounds. The guard never arms on one that is not. */
bool darter_plan_allowed(const darter_plan *plan);

#endif
