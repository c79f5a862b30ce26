#include "course.h"

#include "geometry.h"

#define ONE DARTER_FLIGHT_ONE
#define FASTEST_TURN (20 * ONE)
#define STEEPEST (DARTER_FLIGHT_PI * 4 / 9)
#define YAW_GAIN (4 * ONE) /* per second */

void darter_course_start(darter_course *course, const darter_inputs *inputs)
{
    course->heading = inputs->attitude[2];
    course->climb = 0;
}

darter_movement darter_course_turn(darter_course *course, const darter_plan *plan,
                                 const darter_inputs *inputs, uint32_t dt_us)
{
    int32_t up = darter_limit(inputs->command.pitch_rate, FASTEST_TURN);
    int32_t right = darter_limit(inputs->command.yaw_rate, FASTEST_TURN);
    darter_turn(&up, &right, inputs->attitude[0]);
    course->heading = darter_wrap(course->heading + darter_over(right, dt_us));
    course->climb = darter_limit(course->climb + darter_over(up, dt_us), STEEPEST);

    darter_movement motion = {{plan->speed, 0, 0}, 0};
    darter_turn(&motion.velocity[0], &motion.velocity[2], -course->climb);
    darter_turn(&motion.velocity[0], &motion.velocity[1], course->heading);
    motion.yaw_rate = darter_times(darter_wrap(course->heading - inputs->attitude[2]), YAW_GAIN);
    return motion;
}
