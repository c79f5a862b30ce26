#include "steering.h"

#define KEPT_WITHIN 200 /* Q8 of the way to the frame's edge */
#define EDGE_GAIN 60    /* Q4 of the gain, per second */
#define MOST_RATE (120 * DARTER_RATE_ONE)

bool darter_steering_check(const darter_steering_tables *steering)
{
    return steering->rule <= DARTER_RULE_PROPORTIONAL &&
           darter_between(steering->gain, 0, 200 * DARTER_Q16) &&
           darter_between(steering->relax, 0, DARTER_SECOND) &&
           darter_between(steering->anticipation, 0, 500 * DARTER_Q16) &&
           darter_between(steering->urgency, 0, 100 * DARTER_Q16) &&
           darter_between(steering->glance, 0, DARTER_SECOND) &&
           darter_between(steering->hindsight, DARTER_MILLISECONDS(1), DARTER_SECOND) &&
           darter_between(steering->fovea.x, -DARTER_SCREEN_MAX, DARTER_SCREEN_MAX) &&
           darter_between(steering->fovea.y, -DARTER_SCREEN_MAX, DARTER_SCREEN_MAX) &&
           darter_between(steering->delay, 0, DARTER_SECOND) &&
           darter_between(steering->lag, 0, 2 * DARTER_SECOND) &&
           darter_between(steering->turn_limit, 0, 100 * DARTER_RATE_ONE) &&
           darter_between(steering->berth, 0, 100 * DARTER_Q16);
}

static darter_point on_screen(int32_t x, int32_t y)
{
    return (darter_point){darter_limit(x, DARTER_SCREEN_MAX), darter_limit(y, DARTER_SCREEN_MAX)};
}

darter_point darter_fovea_start(const darter_steering_tables *steering, darter_point prey)
{
    return steering->rule == DARTER_RULE_FIXED ? steering->fovea : prey;
}

darter_point darter_fovea_carry(const darter_steering_tables *steering, darter_point fovea,
                                const darter_rotation *turn)
{
    if (steering->rule == DARTER_RULE_FIXED) {
        return fovea;
    }
    if (steering->rule == DARTER_RULE_PUBLISHED) {
        /* y ← y - Q·d with Q = 1, for the turn that was really made. */
        return on_screen(fovea.x - turn->about[2] / 16, fovea.y + turn->about[1] / 16);
    }
    return darter_gaze_carry(fovea, turn);
}

static bool relaxes(const darter_steering_tables *steering)
{
    return steering->rule == DARTER_RULE_DAMPED || steering->rule == DARTER_RULE_PROPORTIONAL;
}

darter_point darter_fovea_relax(const darter_steering_tables *steering, darter_point fovea,
                                darter_point shift, int32_t dt)
{
    int32_t share = relaxes(steering) ? darter_share(dt, steering->relax) : 0;
    return on_screen(fovea.x + darter_mul(shift.x, share, 16),
                     fovea.y + darter_mul(shift.y, share, 16));
}

darter_point darter_steering_drift(const darter_steering_tables *steering, darter_point angle,
                                   int32_t dt)
{
    int32_t per_second = darter_ratio(DARTER_SECOND, dt + steering->relax);
    return (darter_point){darter_limit(((int64_t)angle.x * per_second) >> 24, MOST_RATE),
                          darter_limit(((int64_t)angle.y * per_second) >> 24, MOST_RATE)};
}

/* Gives up lead that would push the prey out of view, once the pending turn is made. */
static int32_t keep_in_view(const darter_dragonfly_tables *tables, int32_t pixels, int32_t place,
                            int32_t pending)
{
    int32_t edge = darter_mul(pixels * KEPT_WITHIN, tables->optics.inverse_focal, 17);
    int32_t moved = darter_mul(darter_bound(pending, DARTER_RADIAN),
                               DARTER_Q16 + darter_mul(place, place, 24), 20);
    int32_t beyond = darter_bound(place - moved, DARTER_SCREEN_MAX);
    beyond -= darter_bound(beyond, edge);
    return beyond ? darter_mul(beyond, tables->steering.gain / 16 * EDGE_GAIN, 20) : 0;
}

darter_point darter_steering_intercept(const darter_dragonfly_tables *tables,
                                       const darter_bearing *prey, darter_point pending, int32_t dt)
{
    const darter_steering_tables *steering = &tables->steering;
    int32_t gain = steering->gain;
    darter_point pull = {0, 0};
    if (relaxes(steering)) {
        /* A flat screen exaggerates motion away from its middle, by the secant squared. */
        gain = darter_ratio(gain, darter_secant_squared(prey->place));
        pull =
            (darter_point){keep_in_view(tables, tables->optics.width, prey->place.x, pending.x),
                           keep_in_view(tables, tables->optics.height, prey->place.y, pending.y)};
    }
    /* The nearer the prey, the more a pending turn will change its drift. */
    int32_t anticipation =
        steering->anticipation + darter_mul(darter_max(prey->looming, 0), steering->urgency, 16);
    /* This frame's own turn will soon be pending too; allowing for it keeps slow cameras stable. */
    int32_t restraint = darter_ratio(DARTER_Q16, DARTER_Q16 + darter_mul(anticipation, dt, 20));
    gain = darter_mul(gain, restraint, 16);
    anticipation = darter_mul(anticipation, restraint, 16);
    return (darter_point){darter_limit((((int64_t)prey->drift.x * gain) >> 16) -
                                           (((int64_t)pending.x * anticipation) >> 24) +
                                           darter_mul(pull.x, restraint, 16),
                                       MOST_RATE),
                          darter_limit((((int64_t)prey->drift.y * gain) >> 16) -
                                           (((int64_t)pending.y * anticipation) >> 24) +
                                           darter_mul(pull.y, restraint, 16),
                                       MOST_RATE)};
}

darter_point darter_steering_limit(const darter_steering_tables *steering, darter_point rate)
{
    if (darter_abs(rate.x) + darter_abs(rate.y) <= steering->turn_limit) {
        return rate;
    }
    int32_t x = darter_abs(rate.x) / 256 + 1, y = darter_abs(rate.y) / 256 + 1;
    int32_t size = (darter_sqrt((uint32_t)(x * x + y * y)) + 2) * 256;
    int32_t scale = darter_min(darter_ratio(steering->turn_limit, size), DARTER_Q16);
    return (darter_point){darter_mul(rate.x, scale, 16), darter_mul(rate.y, scale, 16)};
}
