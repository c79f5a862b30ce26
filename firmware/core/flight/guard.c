#include "guard.h"

#include "geometry.h"

#define ONE DARTER_FLIGHT_ONE
#define STICK_SPEED (ONE / 2)
#define TAKEOFF_SPEED (ONE / 2)
#define LANDING_SPEED (ONE / 3)
#define TOUCHDOWN_HEIGHT (ONE / 20)
#define FARTHEST (1000 * ONE)
#define ENABLE_INPUT 4
#define STICKS_INPUT 5

bool darter_guard_start(darter_guard *guard, const darter_plan *plan, darter_role role)
{
    darter_fill(guard, 0, sizeof *guard);
    guard->plan = *plan;
    guard->role = role;
    for (int input = 0; input < DARTER_TIMED_INPUTS; input++) {
        guard->age_us[input] = DARTER_STALE_US;
    }
    bool allowed = darter_plan_allowed(plan);
    guard->setpoint.reason = allowed ? DARTER_REASON_NONE : DARTER_REASON_PLAN_REFUSED;
    return allowed;
}

static bool fresh(const darter_guard *guard, int input)
{
    return guard->age_us[input] < DARTER_STALE_US;
}

static int32_t height(const darter_guard *guard) { return -guard->latest.position[2]; }

/* No clock of the guard's needs to count past the longest flight, so none wraps. */
static void count(uint32_t *clock_us, uint32_t dt_us)
{
    *clock_us = (uint32_t)darter_min((int32_t)(*clock_us + dt_us), 1 << 30);
}

static void keep_time(darter_guard *guard, const darter_inputs *inputs)
{
    uint32_t gap_us = inputs->time_us - guard->latest.time_us;
    guard->stalled = gap_us > DARTER_STALE_US;
    guard->dt_us = guard->stalled ? DARTER_STALE_US : gap_us;
    count(&guard->in_state_us, guard->dt_us);
    count(&guard->armed_us, guard->dt_us);
    count(&guard->unseen_us, guard->dt_us);
    for (int input = 0; input < DARTER_TIMED_INPUTS; input++) {
        count(&guard->age_us[input], guard->dt_us);
        if (inputs->got & 1u << input) {
            guard->age_us[input] = 0;
        }
    }
    if (inputs->got & DARTER_GOT_RELEASE) {
        guard->age_us[ENABLE_INPUT] = DARTER_STALE_US;
    }
}

static void keep_latest(darter_inputs *latest, const darter_inputs *inputs)
{
    latest->time_us = inputs->time_us;
    latest->got = inputs->got;
    if (inputs->got & DARTER_GOT_FRAME) {
        latest->command = inputs->command;
    }
    for (int axis = 0; axis < 3; axis++) {
        if (inputs->got & DARTER_GOT_POSITION) {
            latest->position[axis] = darter_limit(inputs->position[axis], FARTHEST);
        }
        if (inputs->got & DARTER_GOT_ATTITUDE) {
            latest->attitude[axis] = darter_wrap(inputs->attitude[axis]);
        }
    }
    for (int axis = 0; axis < 4 && inputs->got & DARTER_GOT_STICKS; axis++) {
        latest->sticks[axis] = darter_limit(inputs->sticks[axis], ONE);
    }
}

/* What forbids any motion on the brain's word. */
static darter_reason fault(const darter_guard *guard)
{
    if (guard->stalled) {
        return DARTER_REASON_STALLED;
    }
    for (int input = 0; input <= ENABLE_INPUT; input++) {
        if (!fresh(guard, input)) {
            return (darter_reason)(DARTER_REASON_STALE_FRAME + input);
        }
    }
    bool inside = darter_inside_fence(&guard->plan, guard->latest.position);
    return inside ? DARTER_REASON_NONE : DARTER_REASON_OUTSIDE_FENCE;
}

/* What ends a flight in which nothing has failed. */
static darter_reason ending(const darter_guard *guard)
{
    const darter_command *command = &guard->latest.command;
    if (guard->armed_us >= guard->plan.time_limit_us) {
        return DARTER_REASON_TIME_LIMIT;
    }
    if (guard->setpoint.state != DARTER_STATE_FLYING || guard->plan.avoids) {
        return DARTER_REASON_NONE;
    }
    if (!command->tracking) {
        return guard->unseen_us >= guard->plan.lost_us ? DARTER_REASON_PREY_LOST
                                                       : DARTER_REASON_NONE;
    }
    return command->prey_radius >= guard->plan.capture_radius ? DARTER_REASON_CAPTURE
                                                              : DARTER_REASON_NONE;
}

static void enter(darter_guard *guard, darter_state state, darter_reason reason)
{
    guard->setpoint.state = (uint16_t)state;
    guard->setpoint.reason = (uint16_t)reason;
    guard->in_state_us = 0;
}

static void halt(darter_guard *guard)
{
    darter_fill(&guard->setpoint.motion, 0, sizeof guard->setpoint.motion);
}

static void while_disarmed(darter_guard *guard)
{
    guard->released |= (guard->latest.got & DARTER_GOT_RELEASE) != 0;
    if (guard->released && fresh(guard, ENABLE_INPUT)) {
        enter(guard, DARTER_STATE_ARMING, DARTER_REASON_NONE);
    }
}

static void while_arming(darter_guard *guard)
{
    bool sole = guard->role == DARTER_ROLE_SOLE;
    darter_reason obstacle = fresh(guard, STICKS_INPUT) ? DARTER_REASON_PILOT : fault(guard);
    if (!obstacle && !sole && height(guard) < guard->plan.margin) {
        obstacle = DARTER_REASON_GROUNDED;
    }
    if (!fresh(guard, ENABLE_INPUT)) {
        enter(guard, DARTER_STATE_DISARMED, DARTER_REASON_NO_ENABLE);
    } else if (obstacle) {
        enter(guard, DARTER_STATE_ARMING, obstacle);
    } else if (!(guard->latest.got & DARTER_GOT_FOLLOWING)) {
        guard->setpoint.reason = DARTER_REASON_NOT_FOLLOWING;
    } else if (guard->in_state_us < DARTER_ARMING_US) {
        guard->setpoint.reason = DARTER_REASON_NONE;
    } else {
        guard->released = false;
        guard->armed_us = 0;
        enter(guard, sole ? DARTER_STATE_TAKEOFF : DARTER_STATE_WATCHING, DARTER_REASON_NONE);
    }
}

static void while_enabled(darter_guard *guard)
{
    darter_reason failed = fault(guard), ended = ending(guard);
    if (failed) {
        halt(guard);
        enter(guard, DARTER_STATE_HOVER, failed);
    } else if (ended) {
        enter(guard, DARTER_STATE_HOVER, ended);
    } else if (guard->setpoint.state == DARTER_STATE_TAKEOFF) {
        /* It climbs ever more slowly near the ceiling, so this allows for a shortfall. */
        if (height(guard) >= guard->plan.takeoff - TOUCHDOWN_HEIGHT) {
            enter(guard, DARTER_STATE_WATCHING, DARTER_REASON_NONE);
        }
    } else if (guard->setpoint.state == DARTER_STATE_WATCHING &&
               (guard->latest.command.tracking || guard->plan.avoids)) {
        enter(guard, DARTER_STATE_FLYING, DARTER_REASON_NONE);
    }
}

static void while_hovering(darter_guard *guard)
{
    if (fault(guard)) {
        halt(guard);
    }
    if (darter_length(guard->setpoint.motion.velocity)) {
        guard->in_state_us = 0; /* the hover is timed from rest */
    } else if (guard->in_state_us >= guard->plan.hover_us) {
        enter(guard, DARTER_STATE_LANDING, (darter_reason)guard->setpoint.reason);
    }
}

static void while_landing(darter_guard *guard)
{
    /* Without a position, it descends for as long as a metre above the fence would take. */
    int32_t speed = darter_min(LANDING_SPEED, guard->plan.speed);
    uint32_t longest_s = (uint32_t)((guard->plan.fence[2] + ONE) / speed + 1);
    if (height(guard) < TOUCHDOWN_HEIGHT || guard->in_state_us / 1000000u >= longest_s) {
        halt(guard);
        enter(guard, DARTER_STATE_DISARMED, (darter_reason)guard->setpoint.reason);
    }
}

/* Whether the pilot or the vehicle has taken this step out of the guard's hands. */
static bool overruled(darter_guard *guard)
{
    darter_reason reason = (darter_reason)guard->setpoint.reason;
    if (!(guard->latest.got & DARTER_GOT_FOLLOWING)) {
        enter(guard, DARTER_STATE_DISARMED, reason ? reason : DARTER_REASON_NOT_FOLLOWING);
    } else if (!fresh(guard, STICKS_INPUT)) {
        return false;
    } else if (guard->role != DARTER_ROLE_SOLE) {
        enter(guard, DARTER_STATE_DISARMED, DARTER_REASON_PILOT);
    } else if (guard->setpoint.state != DARTER_STATE_MANUAL) {
        enter(guard, DARTER_STATE_MANUAL, DARTER_REASON_PILOT);
    } else {
        return true;
    }
    halt(guard);
    return true;
}

void darter_guard_sense(darter_guard *guard, const darter_inputs *inputs)
{
    if (guard->setpoint.reason == DARTER_REASON_PLAN_REFUSED) {
        return;
    }
    keep_time(guard, inputs);
    keep_latest(&guard->latest, inputs);
    if (guard->latest.command.tracking) {
        guard->unseen_us = 0;
    }
    if (darter_is_armed(&guard->setpoint) && overruled(guard)) {
        return;
    }
    switch (guard->setpoint.state) {
    case DARTER_STATE_DISARMED:
        while_disarmed(guard);
        break;
    case DARTER_STATE_ARMING:
        while_arming(guard);
        break;
    case DARTER_STATE_MANUAL:
        halt(guard);
        enter(guard, DARTER_STATE_HOVER, DARTER_REASON_PILOT);
        break;
    case DARTER_STATE_HOVER:
        while_hovering(guard);
        break;
    case DARTER_STATE_LANDING:
        while_landing(guard);
        break;
    default:
        while_enabled(guard);
    }
}

static darter_movement from_sticks(const darter_inputs *latest)
{
    darter_movement motion = {.yaw_rate = latest->sticks[3]};
    for (int axis = 0; axis < 3; axis++) {
        motion.velocity[axis] = darter_times(latest->sticks[axis], STICK_SPEED);
    }
    darter_rotate(&motion.velocity[0], &motion.velocity[1], latest->attitude[2]);
    return motion;
}

const darter_setpoint *darter_guard_steer(darter_guard *guard, const darter_movement *wish)
{
    if (!darter_is_armed(&guard->setpoint)) {
        return &guard->setpoint;
    }
    darter_movement granted = {{0, 0, 0}, 0};
    const int32_t *position = guard->latest.position;
    switch (guard->setpoint.state) {
    case DARTER_STATE_TAKEOFF:
        granted.velocity[2] = -TAKEOFF_SPEED;
        break;
    case DARTER_STATE_FLYING:
        if (guard->latest.command.tracking || guard->plan.avoids) {
            granted = *wish;
        }
        break;
    case DARTER_STATE_MANUAL:
        granted = from_sticks(&guard->latest);
        break;
    case DARTER_STATE_LANDING:
        granted.velocity[2] = LANDING_SPEED;
        position = NULL;
        break;
    default:
        break;
    }
    darter_envelope_follow(&guard->plan, position, &granted, guard->dt_us, &guard->setpoint.motion);
    return &guard->setpoint;
}
