#include "envelope.h"

#include "geometry.h"

#define ONE DARTER_FLIGHT_ONE
#define RETURN_SPEED (ONE / 4) /* back in from the margin */
#define LARGEST_WISH (1 << 28)

typedef struct {
    int32_t low, high;
} span;

static span walls(const darter_plan *plan, int axis)
{
    if (axis == 2) {
        return (span){-plan->fence[2], 0};
    }
    int32_t half = plan->fence[axis] / 2;
    return (span){plan->centre[axis] - half, plan->centre[axis] + half};
}

bool darter_inside_fence(const darter_plan *plan, const int32_t position[3])
{
    for (int axis = 0; axis < 2; axis++) {
        span fence = walls(plan, axis);
        if (position[axis] < fence.low || position[axis] > fence.high) {
            return false;
        }
    }
    return position[2] >= walls(plan, 2).low;
}

/* The fastest approach v at which (v + braking·late)² / (2·braking) fits the room left: while it
 * brakes, a late vehicle is still obeying earlier, faster setpoints. It is negative within the
 * margin. Braking takes half of the plan's acceleration, so that a corner, where three axes brake
 * at once, stays under the cap. */
static int32_t approach_speed(const darter_plan *plan, int32_t room)
{
    if (room < 0) {
        return darter_max(room, -RETURN_SPEED);
    }
    int32_t braking = plan->acceleration / 2;
    int32_t late = plan->response + darter_over(ONE, DARTER_STALE_US);
    int32_t coasted = darter_times(braking, late);
    room = darter_min(room, DARTER_MAX_FENCE_M * ONE);
    /* Under 128 m²/s² in Q24, whose root is in Q12. */
    int32_t fastest = darter_sqrt((uint32_t)darter_mul(2 * braking, room, 8)) * 16 - coasted;
    /* That would stop short. The rest is crept, at about the 1/e of it each `late` that a delay
     * allows without overshoot. */
    return darter_max(fastest, darter_min(darter_ratio(room, late), coasted) / 3);
}

/* Keeps the goal from the fence, and brakes the motion for it. Returns by how much it braked. */
static int32_t brake(const darter_plan *plan, const int32_t position[3], int32_t goal[3],
                     int32_t velocity[3])
{
    int32_t braked[3];
    for (int axis = 0; axis < 3; axis++) {
        span fence = walls(plan, axis);
        int32_t low = -approach_speed(plan, position[axis] - fence.low - plan->margin);
        int32_t high = approach_speed(plan, fence.high - plan->margin - position[axis]);
        goal[axis] = goal[axis] ? darter_clamp(goal[axis], low, high) : 0; /* a stop is a stop */
        int32_t allowed = darter_clamp(velocity[axis], darter_min(low, 0), darter_max(high, 0));
        braked[axis] = velocity[axis] - allowed;
        velocity[axis] = allowed;
    }
    return darter_length(braked);
}

void darter_envelope_follow(const darter_plan *plan, const int32_t position[3],
                            const darter_movement *wish, uint32_t dt_us, darter_movement *motion)
{
    int32_t goal[3], change[3];
    for (int axis = 0; axis < 3; axis++) {
        goal[axis] = darter_limit(wish->velocity[axis], LARGEST_WISH);
    }
    darter_shorten(goal, plan->speed);
    int32_t budget = darter_over(plan->acceleration, dt_us);
    if (position) {
        budget = darter_max(budget - brake(plan, position, goal, motion->velocity), 0);
    }
    /* The goal and the braked motion are both allowed, and so is every point between them. */
    for (int axis = 0; axis < 3; axis++) {
        change[axis] = goal[axis] - motion->velocity[axis];
    }
    darter_shorten(change, budget);
    for (int axis = 0; axis < 3; axis++) {
        motion->velocity[axis] += change[axis];
    }
    darter_shorten(motion->velocity, plan->speed); /* rounding, or a return from the margin */
    motion->yaw_rate = darter_limit(wish->yaw_rate, plan->yaw_rate);
}
