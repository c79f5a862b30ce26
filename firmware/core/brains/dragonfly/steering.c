#include "steering.h"

#define K(i) (tables->eye.k[56 + i])
#define MOST_RATE (120 * DARTER_RATE_ONE)

static bool between(int32_t value, int32_t low, int32_t high) { return value >= low && value <= high; }

bool darter_steering_check(const darter_steering_tables *steering)
{
    return steering->rule <= DARTER_RULE_PROPORTIONAL && between(steering->gain, 0, 100 * DARTER_Q16) &&
           between(steering->relax, 0, DARTER_SECOND) && between(steering->anticipation, 0, 50 * DARTER_Q16) &&
           between(steering->fovea.x, -DARTER_SCREEN_MAX, DARTER_SCREEN_MAX) &&
           between(steering->fovea.y, -DARTER_SCREEN_MAX, DARTER_SCREEN_MAX) &&
           between(steering->delay, 0, DARTER_SECOND) && between(steering->lag, 0, 2 * DARTER_SECOND) &&
           between(steering->turn_limit, 0, 100 * DARTER_RATE_ONE) && between(steering->berth, 0, 100 * DARTER_Q16);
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
    return on_screen(fovea.x + darter_mul(shift.x, share, 16), fovea.y + darter_mul(shift.y, share, 16));
}

darter_point darter_steering_drift(const darter_steering_tables *steering, darter_point angle, int32_t dt)
{
    int32_t per_second = darter_ratio(DARTER_SECOND, dt + steering->relax);
    return (darter_point){darter_limit(((int64_t)angle.x * per_second) >> 24, MOST_RATE),
                          darter_limit(((int64_t)angle.y * per_second) >> 24, MOST_RATE)};
}

static int32_t intercept_along(const darter_dragonfly_tables *tables, int32_t drift, int32_t prey,
                               int32_t pending, int32_t pixels, int32_t looming)
{
    const darter_steering_tables *steering = &tables->steering;
    int64_t rate = ((int64_t)drift * steering->gain >> 16) - ((int64_t)pending * (steering->anticipation + darter_min(looming, K(6) * 65536) * (int64_t)K(3) / 256) >> 24);
    if (relaxes(steering)) {
        /* Lead is given up before it would push the prey out of view. */
        int32_t edge = darter_mul(pixels * K(0), tables->optics.inverse_focal, 17);
        int32_t bearing = darter_limit(prey - darter_mul(pending, DARTER_Q16 + darter_mul(prey, prey, 24), 24) * 16ll, DARTER_SCREEN_MAX);
        rate += (bearing - darter_clamp(bearing, -edge, edge)) * K(1) / 16;
        rate += (prey / 16) * (K(2) - 100) / 64;
    }
    return darter_limit(rate, MOST_RATE);
}

darter_point darter_steering_intercept(const darter_dragonfly_tables *tables, darter_point drift,
                                       darter_point prey, darter_point pending, int32_t looming)
{
    int32_t secant_squared = DARTER_Q16 + darter_mul(prey.x, prey.x, 24) * K(7) / 256 + darter_mul(prey.y, prey.y, 24) * K(7) / 256;
    if (relaxes(&tables->steering)) drift = (darter_point){darter_ratio(drift.x, secant_squared), darter_ratio(drift.y, secant_squared)};
    return (darter_point){intercept_along(tables, drift.x, prey.x, pending.x, tables->optics.width, looming),
                          intercept_along(tables, drift.y, prey.y, pending.y, tables->optics.height, looming)};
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
