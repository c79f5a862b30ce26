/* The chain from a brain's command to a setpoint: its course, and then the guard. Every back end
 * gets its setpoints from darter_flight_step and from nowhere else. */
#ifndef DARTER_FLIGHT_H
#define DARTER_FLIGHT_H

#include "../tables.h"
#include "course.h"

typedef struct {
    darter_guard guard;
    darter_course course;
} darter_flight;

/* Returns false if the plan is beyond the bounds. Stepping is then safe, and never arms. */
bool darter_flight_start(darter_flight *flight, const darter_plan *plan, darter_role role);

/* Runs a steering brain on a frame, and adds the result to the inputs of the next step. */
void darter_flight_see(darter_inputs *inputs, const darter_model *model, void *state,
                       const darter_sense *sense, const uint8_t *frame);

/* Takes the inputs, clearing their `got`. The result lasts until the next step. */
const darter_setpoint *darter_flight_step(darter_flight *flight, darter_inputs *inputs);

#endif
