#include "flight.h"

bool darter_flight_start(darter_flight *flight, const darter_plan *plan, darter_role role)
{
    flight->course = (darter_course){0};
    return darter_guard_start(&flight->guard, plan, role);
}

void darter_flight_see(darter_inputs *inputs, const darter_model *model, void *state,
                       const darter_sense *sense, const uint8_t *frame)
{
    model->brain->step(model->tables, state, sense, frame, &inputs->command, NULL);
    inputs->got |= DARTER_GOT_FRAME;
    if (sense->flags & DARTER_SENSE_GYRO) {
        inputs->got |= DARTER_GOT_GYRO;
    }
}

const darter_setpoint *darter_flight_step(darter_flight *flight, darter_inputs *inputs)
{
    darter_guard *guard = &flight->guard;
    bool was_flying = guard->setpoint.state == DARTER_STATE_FLYING;
    darter_guard_sense(guard, inputs);
    inputs->got = 0;
    darter_movement wish = {{0, 0, 0}, 0};
    if (guard->setpoint.state == DARTER_STATE_FLYING) {
        if (!was_flying) {
            darter_course_start(&flight->course, &guard->plan, &guard->latest);
        }
        wish = darter_course_turn(&flight->course, &guard->plan, &guard->latest, guard->dt_us);
    }
    return darter_guard_steer(guard, &wish);
}
