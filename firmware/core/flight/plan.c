#include "plan.h"

#define ONE DARTER_FLIGHT_ONE
#define SECOND_US 1000000u
#define MAX_PIXELS (1 << 22) /* keeps a ray's components within 32 bits */

static bool within(int32_t value, int32_t low, int32_t high)
{
    return low <= value && value <= high;
}

static bool motion_allowed(const darter_plan *plan)
{
    return within(plan->speed, 1, DARTER_MAX_SPEED_MPS * ONE) &&
           within(plan->acceleration, 1, DARTER_MAX_ACCELERATION_MPS2 * ONE) &&
           within(plan->yaw_rate, 1, DARTER_MAX_YAW_RATE * ONE) &&
           within(plan->response, DARTER_MIN_RESPONSE_MS * ONE / 1000, DARTER_MAX_RESPONSE_S * ONE);
}

static bool fence_allowed(const darter_plan *plan)
{
    if (!within(plan->margin, DARTER_MIN_MARGIN_MM * ONE / 1000, DARTER_MAX_FENCE_M * ONE)) {
        return false;
    }
    for (int axis = 0; axis < 3; axis++) {
        if (!within(plan->fence[axis], 2 * plan->margin, DARTER_MAX_FENCE_M * ONE)) {
            return false;
        }
    }
    return within(plan->centre[0], -DARTER_MAX_CENTRE_M * ONE, DARTER_MAX_CENTRE_M * ONE) &&
           within(plan->centre[1], -DARTER_MAX_CENTRE_M * ONE, DARTER_MAX_CENTRE_M * ONE) &&
           within(plan->takeoff, plan->margin, plan->fence[2] - plan->margin);
}

static bool times_allowed(const darter_plan *plan)
{
    return plan->time_limit_us <= DARTER_MAX_TIME_LIMIT_S * SECOND_US &&
           plan->lost_us <= DARTER_MAX_LOST_S * SECOND_US &&
           plan->hover_us <= DARTER_MAX_HOVER_S * SECOND_US;
}

static bool devices_allowed(const darter_plan *plan)
{
    return within(plan->focal_length, 1, MAX_PIXELS) && within(plan->axis_x, 0, MAX_PIXELS) &&
           within(plan->axis_y, 0, MAX_PIXELS) && within(plan->enable_channel, 5, 18);
}

bool darter_plan_allowed(const darter_plan *plan)
{
    return motion_allowed(plan) && fence_allowed(plan) && times_allowed(plan) &&
           devices_allowed(plan);
}
