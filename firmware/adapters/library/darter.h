/* darter inside another firmware: a brain with its tables, behind the guard.
 *
 * Call everything from one task. Report each input as it arrives, and call darter_step at least
 * every 20 ms whether or not anything has. An input that stops for 80 ms stops the vehicle.
 *
 * Units are SI. Body axes are x forward, y right and z down, and the camera looks along x. The
 * world's axes are those of your position estimate, with z down and the floor at z = 0.
 *
 * The library never takes off: a pilot does, and then holds an enable. It has no heap, and its
 * limits were fixed when it was made. */
#ifndef DARTER_H
#define DARTER_H

#include <stdbool.h>
#include <stdint.h>

#include "darter_build.h" /* DARTER_FRAME_WIDTH, DARTER_FRAME_HEIGHT */

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    float velocity[3]; /* in the world's axes */
    float yaw_rate;    /* positive to the right */
    bool armed;        /* follow the setpoint only while this is true; otherwise it is zero */
    bool landed;       /* true for one step, at the end of a landing: stop the motors */
    uint8_t state;     /* a darter_state and a darter_reason, for logs */
    uint8_t reason;
} darter_output;

/* Starts afresh, disarmed. If the tables or limits are damaged, returns false and never arms. */
bool darter_start(void);

/* A sample of the body's rate. Those between two frames are averaged. */
void darter_report_gyro(const float rate[3]);

/* A grey frame, row by row from the top left, taken at time_us. This is where the brain runs. */
void darter_report_frame(const uint8_t *frame, uint32_t time_us);

/* Report these only while the estimate is sound. Values that are not finite are ignored. */
void darter_report_position(const float position[3]);
void darter_report_attitude(const float roll_pitch_yaw[3]);

/* A message from the operator, at the time it arrives: never one that you have remembered. The
 * guard needs a `false` before each flight, and then `true` for half a second. */
void darter_report_enable(bool held);

/* The pilot wants the vehicle. The next step disarms. */
void darter_report_sticks(void);

/* `following` says whether the vehicle would obey a setpoint now. The clock may wrap. */
darter_output darter_step(uint32_t time_us, bool following);

#ifdef __cplusplus
}
#endif

#endif
