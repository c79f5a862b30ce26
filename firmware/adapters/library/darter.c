/* darter_tables_block.h is generated. It defines `tables`, FLIGHT_PLAN and STATE_WORDS. */
#include "darter.h"

#include "darter_tables_block.h"
#include "fixed.h"
#include "flight/flight.h"

#define ONE ((float)DARTER_FLIGHT_ONE)
#define LARGEST 1000.0f
#define MOST_GYRO_SAMPLES 1000

static struct {
    darter_model model;
    darter_flight flight;
    darter_inputs inputs;
    float gyro_sum[3];
    int gyro_samples;
    uint32_t frame_us;
    uint32_t brain_state[STATE_WORDS];
} self;

bool darter_start(void)
{
    static const darter_plan plan = FLIGHT_PLAN;
    darter_fill(&self, 0, sizeof self);
    if (!darter_flight_start(&self.flight, &plan, DARTER_ROLE_COPILOT) ||
        darter_tables_load(&self.model, tables, sizeof tables)) {
        return false;
    }
    self.model.brain->reset(self.model.tables, self.brain_state);
    return true;
}

static bool to_fixed(const float values[3], float scale, int32_t fixed[3])
{
    for (int axis = 0; axis < 3; axis++) {
        if (!(values[axis] * scale > -LARGEST && values[axis] * scale < LARGEST)) {
            return false;
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        fixed[axis] = (int32_t)(values[axis] * scale * ONE);
    }
    return true;
}

void darter_report_gyro(const float rate[3])
{
    if (self.gyro_samples == MOST_GYRO_SAMPLES) {
        self.gyro_samples = 0; /* frames have stopped */
    }
    for (int axis = 0; axis < 3; axis++) {
        self.gyro_sum[axis] = rate[axis] + (self.gyro_samples ? self.gyro_sum[axis] : 0.0f);
    }
    self.gyro_samples++;
}

void darter_report_frame(const uint8_t *frame, uint32_t time_us)
{
    darter_sense sense = {.dt_us = time_us - self.frame_us};
    if (self.gyro_samples && to_fixed(self.gyro_sum, 1.0f / (float)self.gyro_samples, sense.gyro)) {
        sense.flags = DARTER_SENSE_GYRO;
    }
    self.gyro_samples = 0;
    self.frame_us = time_us;
    if (self.model.brain) {
        darter_flight_see(&self.inputs, &self.model, self.brain_state, &sense, frame);
    }
}

void darter_report_position(const float position[3])
{
    self.inputs.got |= to_fixed(position, 1.0f, self.inputs.position) ? DARTER_GOT_POSITION : 0;
}

void darter_report_attitude(const float roll_pitch_yaw[3])
{
    bool sound = to_fixed(roll_pitch_yaw, 1.0f, self.inputs.attitude);
    self.inputs.got |= sound ? DARTER_GOT_ATTITUDE : 0;
}

void darter_report_enable(bool held)
{
    self.inputs.got |= held ? DARTER_GOT_ENABLE : DARTER_GOT_RELEASE;
}

void darter_report_sticks(void) { self.inputs.got |= DARTER_GOT_STICKS; }

darter_output darter_step(uint32_t time_us, bool following)
{
    bool was_landing = self.flight.guard.setpoint.state == DARTER_STATE_LANDING;
    self.inputs.time_us = time_us;
    self.inputs.got |= following ? DARTER_GOT_FOLLOWING : 0;
    const darter_setpoint *setpoint = darter_flight_step(&self.flight, &self.inputs);
    const int32_t *velocity = setpoint->motion.velocity;
    return (darter_output){
        .velocity = {(float)velocity[0] / ONE, (float)velocity[1] / ONE, (float)velocity[2] / ONE},
        .yaw_rate = (float)setpoint->motion.yaw_rate / ONE,
        .armed = darter_is_armed(setpoint),
        .landed = was_landing && !darter_is_armed(setpoint) && following &&
                  setpoint->reason != DARTER_REASON_PILOT,
        .state = (uint8_t)setpoint->state,
        .reason = (uint8_t)setpoint->reason,
    };
}
