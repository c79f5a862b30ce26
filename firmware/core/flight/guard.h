/* The guard stands between a brain and everything that can move a vehicle.
 *
 *   disarmed → arming → (takeoff) → watching → flying → hover → landing → disarmed
 *
 * It arms once the operator's enable has been seen off, and has then kept arriving for
 * DARTER_ARMING_US along with every other input. From then on, an input that stops arriving drops
 * the setpoint to zero at once. That, a lost prey, a capture and the time limit all lead to a
 * hover and then a landing, which only the pilot's sticks can interrupt.
 *
 * Step it at least every 20 ms, whether or not anything has arrived: a cut input then gives the
 * safe setpoint within 100 ms. It has no setting that turns it off. */
#ifndef DARTER_GUARD_H
#define DARTER_GUARD_H

#include "../brain.h"
#include "envelope.h"

#define DARTER_ARMING_US 500000

/* What has arrived since the last step. */
enum {
    DARTER_GOT_FRAME = 1, /* and with it the brain's command */
    DARTER_GOT_GYRO = 2,
    DARTER_GOT_POSITION = 4,
    DARTER_GOT_ATTITUDE = 8,
    DARTER_GOT_ENABLE = 16,     /* word that the operator holds the enable */
    DARTER_GOT_STICKS = 32,     /* word that the pilot is moving the sticks */
    DARTER_GOT_RELEASE = 64,    /* word that the enable is off */
    DARTER_GOT_FOLLOWING = 128, /* set at every step on which the vehicle would obey a setpoint */
};
#define DARTER_TIMED_INPUTS 6 /* the first of those, each of which can go stale */

/* Every value is safe. A field is read only on a step whose `got` announces it. */
typedef struct {
    uint32_t time_us; /* may wrap */
    uint32_t got;
    darter_command command;
    int32_t position[3];
    int32_t attitude[3]; /* roll (right side down), pitch (nose up), yaw (to the right) */
    int32_t sticks[4];   /* forward, right, down and yaw, within ±DARTER_FLIGHT_ONE */
} darter_inputs;

typedef enum {
    DARTER_STATE_DISARMED, /* send the vehicle nothing */
    DARTER_STATE_ARMING,   /* nor here, except zeros to an autopilot that wants a stream first */
    DARTER_STATE_TAKEOFF,
    DARTER_STATE_WATCHING, /* in a hover, until there is prey */
    DARTER_STATE_FLYING,
    DARTER_STATE_MANUAL, /* relaying the pilot's sticks */
    DARTER_STATE_HOVER,
    DARTER_STATE_LANDING,
} darter_state;

/* While arming, what stands in the way; afterwards, what ended the flight. */
typedef enum {
    DARTER_REASON_NONE,
    DARTER_REASON_STALE_FRAME,
    DARTER_REASON_STALE_GYRO,
    DARTER_REASON_STALE_POSITION,
    DARTER_REASON_STALE_ATTITUDE,
    DARTER_REASON_NO_ENABLE,
    DARTER_REASON_STALLED, /* the guard itself was not stepped in time */
    DARTER_REASON_OUTSIDE_FENCE,
    DARTER_REASON_PREY_LOST,
    DARTER_REASON_CAPTURE,
    DARTER_REASON_TIME_LIMIT,
    DARTER_REASON_PILOT,
    DARTER_REASON_NOT_FOLLOWING,
    DARTER_REASON_GROUNDED,
    DARTER_REASON_PLAN_REFUSED,
} darter_reason;

typedef enum {
    /* A pilot has a link of their own, and takes off. On their sticks the guard disarms. */
    DARTER_ROLE_COPILOT,
    /* Nothing else commands the vehicle, so the guard takes off and relays the sticks. */
    DARTER_ROLE_SOLE,
} darter_role;

typedef struct {
    darter_movement motion; /* zero before takeoff and when disarmed */
    uint16_t state;       /* a darter_state */
    uint16_t reason;      /* a darter_reason */
} darter_setpoint;

typedef struct {
    darter_plan plan;
    darter_role role;
    darter_setpoint setpoint;
    darter_inputs latest; /* of each input */
    uint32_t age_us[DARTER_TIMED_INPUTS];
    uint32_t dt_us, in_state_us, armed_us, unseen_us;
    bool released; /* the enable has been seen off since the last flight */
    bool stalled;
} darter_guard;

static inline bool darter_is_armed(const darter_setpoint *setpoint)
{
    return setpoint->state > DARTER_STATE_ARMING;
}

/* Copies the plan. If it is beyond the bounds, returns false, and the guard will never arm. */
bool darter_guard_start(darter_guard *guard, const darter_plan *plan, darter_role role);

/* The first half of a step: takes in what has arrived, and decides the state. */
void darter_guard_sense(darter_guard *guard, const darter_inputs *inputs);

/* The second half: sets the motion. The wish may hold anything, and counts only while flying. */
const darter_setpoint *darter_guard_steer(darter_guard *guard, const darter_movement *wish);

#endif
