/* The dragonfly brain: frame → eye → network → turn rates. */
#include "avoid.h"
#include "efference.h"
#include "eye.h"
#include "looming.h"

#define LONGEST_GAP_US 250000u /* after which nothing seen before can be trusted */

typedef struct {
    darter_efference efference;
    darter_looming looming;
    darter_avoidance avoidance;
    darter_point fovea; /* screen */
    darter_point rate;  /* commanded last, right and down */
    darter_eye eye;     /* last, since its memory follows it */
} dragonfly;

static bool check(const void *block, uint32_t bytes, darter_shape *shape)
{
    const darter_dragonfly_tables *tables = block;
    if (bytes != sizeof *tables || !darter_eye_check(tables) ||
        !darter_network_check(&tables->network) || !darter_steering_check(&tables->steering) ||
        tables->optics.interval_us == 0 || tables->optics.interval_us > LONGEST_GAP_US) {
        return false;
    }
    *shape =
        (darter_shape){.width = tables->optics.width,
                       .height = tables->optics.height,
                       .interval_us = tables->optics.interval_us,
                       .input_bytes = (uint32_t)tables->optics.width * tables->optics.height,
                       .output_bytes = sizeof(darter_command),
                       .state_bytes = (uint32_t)sizeof(dragonfly) + darter_memory_bytes(tables),
                       .steers = true};
    return true;
}

static void reset(const void *block, void *state)
{
    const darter_dragonfly_tables *tables = block;
    dragonfly *self = state;
    darter_efference_reset(&self->efference, &tables->steering);
    self->fovea = self->rate = (darter_point){0, 0};
    darter_eye_reset(&self->eye, tables);
}

static darter_glance glance_at(dragonfly *self, const darter_dragonfly_tables *tables,
                               const darter_sense *sense, const uint8_t *pixels)
{
    uint32_t dt_us = sense->dt_us;
    if (dt_us > LONGEST_GAP_US) {
        reset(tables, self);
    }
    if (dt_us == 0 || dt_us > LONGEST_GAP_US) {
        dt_us = tables->optics.interval_us;
    }
    const int32_t seconds_per_us = 1125899907; /* Q50 */
    darter_glance glance = {.pixels = pixels,
                            .dt = darter_mul((int32_t)dt_us, seconds_per_us, 30),
                            .measured = sense->flags & DARTER_SENSE_GYRO};
    darter_point expected =
        darter_efference_step(&self->efference, &tables->steering, self->rate, glance.dt);
    glance.turn = (darter_rotation){{0, -expected.y, expected.x}};
    for (int axis = 0; glance.measured && axis < 3; axis++) {
        glance.turn.about[axis] =
            darter_limit(((int64_t)sense->gyro[axis] * glance.dt) >> 12, DARTER_RADIAN);
    }
    return glance;
}

/* The robber fly's rule has no network: it takes the prey's offset as it is. */
static darter_turn offset_between(darter_point prey, darter_point fovea)
{
    darter_point shift = {prey.x - fovea.x, prey.y - fovea.y};
    return (darter_turn){shift, {shift.x * 16, shift.y * 16}};
}

static darter_point steer(dragonfly *self, const darter_dragonfly_tables *tables,
                          const darter_sighting *prey, darter_point angle, int32_t dt)
{
    const darter_steering_tables *steering = &tables->steering;
    if (prey->fresh) {
        self->looming = (darter_looming){0, 0, 0};
        self->avoidance = (darter_avoidance){{0, 0}, 0, 0, {0, 0}};
    }
    darter_bearing bearing = {prey->screen, darter_steering_drift(steering, angle, dt),
                              darter_looming_step(&self->looming, steering, prey->area, dt)};
    if (!steering->avoids) {
        return darter_steering_intercept(tables, &bearing,
                                         darter_efference_pending(&self->efference), dt);
    }
    darter_point rate = darter_avoid_step(&self->avoidance, steering, &bearing, dt);
    if (darter_avoid_is_done(&self->avoidance)) {
        darter_eye_dismiss(&self->eye);
    }
    return rate;
}

static void step(const void *block, void *state, const darter_sense *sense, const uint8_t *pixels,
                 void *output, const darter_probe *probe)
{
    const darter_dragonfly_tables *tables = block;
    const darter_steering_tables *steering = &tables->steering;
    dragonfly *self = state;
    darter_command *command = output;

    darter_glance glance = glance_at(self, tables, sense, pixels);
    darter_sighting prey;
    darter_eye_step(&self->eye, tables, &glance, &prey, probe);
    if (!prey.tracking) {
        self->rate = (darter_point){0, 0};
        *command = (darter_command){.tracking = false};
        return;
    }
    darter_point fovea = prey.fresh ? darter_fovea_start(steering, prey.screen)
                                    : darter_fovea_carry(steering, self->fovea, &self->eye.turn);
    darter_end_stage(probe, DARTER_STAGE_STEERING);

    darter_turn turn = steering->rule == DARTER_RULE_PROPORTIONAL
                           ? offset_between(prey.screen, fovea)
                           : darter_network_step(&tables->network, prey.screen, fovea);
    darter_end_stage(probe, DARTER_STAGE_NETWORK);

    self->fovea = darter_fovea_relax(steering, fovea, turn.shift, glance.dt);
    self->rate = darter_steering_limit(steering, steer(self, tables, &prey, turn.angle, glance.dt));

    darter_point fovea_pixel = darter_to_pixel(&tables->optics, fovea);
    *command = (darter_command){.yaw_rate = self->rate.x,
                                .pitch_rate = -self->rate.y,
                                .prey_x = (prey.pixel.x + 128) >> 8,
                                .prey_y = (prey.pixel.y + 128) >> 8,
                                .fovea_x = (fovea_pixel.x + 128) >> 8,
                                .fovea_y = (fovea_pixel.y + 128) >> 8,
                                .prey_radius = (uint16_t)(prey.radius >> 8),
                                .tracking = true};
    darter_end_stage(probe, DARTER_STAGE_STEERING);
}

const darter_brain darter_brain_dragonfly = {"dragonfly", DARTER_DRAGONFLY_VERSION, check, reset,
                                             step};
