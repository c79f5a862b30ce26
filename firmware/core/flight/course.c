#include "course.h"

#include "geometry.h"

#define ONE DARTER_FLIGHT_ONE
#define FASTEST_TURN (20 * ONE)
#define STEEPEST (DARTER_FLIGHT_PI * 4 / 9)
#define WIDEST_LEAD (DARTER_FLIGHT_PI / 4) /* from the line of sight, each way */
#define FARTHEST_PIXEL (1 << 22)

/* Per second. */
#define YAW_GAIN (3 * ONE)
#define SPEED_GAIN (3 * ONE) /* a ramp that ended abruptly would be overshot by a sixth */
#define SMOOTHING (30 * ONE)

/* Where the prey is, in the world's axes. With none to chase, straight ahead. */
static darter_direction line_of_sight(const darter_plan *plan, const darter_inputs *inputs)
{
    const int32_t *attitude = inputs->attitude;
    if (plan->avoids) {
        return (darter_direction){attitude[2], 0};
    }
    int32_t ray[3] = {
        plan->focal_length,
        darter_limit((int64_t)inputs->command.prey_x - plan->axis_x, FARTHEST_PIXEL),
        darter_limit((int64_t)inputs->command.prey_y - plan->axis_y, FARTHEST_PIXEL),
    };
    darter_rotate(&ray[1], &ray[2], attitude[0]);
    darter_rotate(&ray[2], &ray[0], attitude[1]);
    int32_t level = darter_length((const int32_t[3]){ray[0], ray[1], 0});
    return (darter_direction){attitude[2] + darter_atan2(ray[1], ray[0]),
                              darter_atan2(-ray[2], level)};
}

void darter_course_start(darter_course *course, const darter_plan *plan,
                         const darter_inputs *inputs)
{
    *course = (darter_course){.direction = line_of_sight(plan, inputs)};
}

static void ease(int32_t *value, int32_t goal, int32_t gain, uint32_t dt_us)
{
    *value += darter_times(goal - *value, darter_min(darter_over(gain, dt_us), ONE));
}

static void steer(darter_course *course, const darter_inputs *inputs, uint32_t dt_us)
{
    int32_t up = darter_limit(inputs->command.pitch_rate, FASTEST_TURN);
    int32_t right = darter_limit(inputs->command.yaw_rate, FASTEST_TURN);
    darter_rotate(&up, &right, inputs->attitude[0]);
    darter_direction *direction = &course->direction;
    direction->heading = darter_wrap(direction->heading + darter_over(right, dt_us));
    direction->climb = darter_limit(direction->climb + darter_over(up, dt_us), STEEPEST);
    ease(&course->turning.heading, right, SMOOTHING, dt_us);
    ease(&course->turning.climb, up, SMOOTHING, dt_us);
}

/* The brain goes on turning while the vehicle cannot follow, as at a fence or from rest. */
static void limit_lead(darter_direction *direction, darter_direction sight)
{
    int32_t lead = darter_wrap(direction->heading - sight.heading);
    direction->heading = sight.heading + darter_limit(lead, WIDEST_LEAD);
    direction->climb = sight.climb + darter_limit(direction->climb - sight.climb, WIDEST_LEAD);
}

darter_movement darter_course_turn(darter_course *course, const darter_plan *plan,
                                   const darter_inputs *inputs, uint32_t dt_us)
{
    steer(course, inputs, dt_us);
    int32_t facing = course->direction.heading;
    if (!plan->avoids && inputs->command.tracking) {
        darter_direction sight = line_of_sight(plan, inputs);
        limit_lead(&course->direction, sight);
        facing = sight.heading;
    }
    ease(&course->speed, plan->speed, SPEED_GAIN, dt_us);

    /* It has to tilt before it can turn, so it is sent where the course will be by then. A climb
     * needs only thrust, which comes sooner. */
    int32_t ahead = plan->response * 3 / 5;
    int32_t heading = course->direction.heading + darter_times(course->turning.heading, ahead);
    int32_t climb = course->direction.climb + darter_times(course->turning.climb, ahead / 2);
    darter_movement motion = {{course->speed, 0, 0}, 0};
    darter_rotate(&motion.velocity[0], &motion.velocity[2], -climb);
    darter_rotate(&motion.velocity[0], &motion.velocity[1], heading);
    motion.yaw_rate = darter_times(darter_wrap(facing - inputs->attitude[2]), YAW_GAIN);
    return motion;
}
