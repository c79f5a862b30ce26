#include "avoid.h"

#define PERCENT(n) ((n) * DARTER_Q16 / 100)
#define DRIFT_MEMORY DARTER_MILLISECONDS(80)
#define GLIMPSE DARTER_MILLISECONDS(250)
#define PATIENCE DARTER_MILLISECONDS(250)

typedef struct {
    int32_t least_looming; /* per second */
    int32_t most_drift;    /* rad/s */
} alarm;

/* A first glimpse alarms only on a very steady bearing, since its looming is still noisy. It is
 * easier to stay alarmed than to become so, or the turn would stop as soon as it worked. */
static const alarm glimpsed = {PERCENT(39), PERCENT(8)}, calm = {PERCENT(39), PERCENT(20)},
                   alarmed = {PERCENT(31), PERCENT(100)};

static int32_t length(darter_point vector)
{
    int32_t x = darter_abs(vector.x), y = darter_abs(vector.y);
    return darter_max(x, y) + darter_min(x, y) * 3 / 8; /* within 7% */
}

static bool threatens(const alarm *limits, const darter_steering_tables *steering, int32_t looming,
                      int32_t drift)
{
    /* It will pass at about speed × drift / looming². The margin covers their errors. */
    int64_t close = ((int64_t)darter_mul(looming, looming, 16) * steering->berth >> 16) * 5 / 2;
    return looming > limits->least_looming && drift < close && drift < limits->most_drift;
}

/* Against the drift, which widens it; with none, away from the obstacle. Over or under is
 * favoured, since bodies in a crowd that all swerve sideways meet again. */
static darter_point escape_from(darter_point drift, darter_point place, int32_t rate)
{
    darter_point away = {-drift.x - place.x / 48 + PERCENT(1), -drift.y - place.y / 6};
    int32_t size = length(away) + 1;
    return (darter_point){darter_mul(darter_ratio(away.x, size), rate, 16) | 1,
                          darter_mul(darter_ratio(away.y, size), rate, 16)};
}

darter_point darter_avoid_step(darter_avoidance *avoidance, const darter_steering_tables *steering,
                               const darter_bearing *obstacle, int32_t dt)
{
    int32_t share = darter_share(dt, darter_min(avoidance->watched, DRIFT_MEMORY));
    avoidance->watched = darter_min(avoidance->watched + dt, GLIMPSE);
    avoidance->drift.x = darter_toward(avoidance->drift.x, obstacle->drift.x, share);
    avoidance->drift.y = darter_toward(avoidance->drift.y, obstacle->drift.y, share);

    bool dodging = avoidance->escape.x != 0;
    const alarm *limits = dodging ? &alarmed : avoidance->watched < GLIMPSE ? &glimpsed : &calm;
    if (threatens(limits, steering, obstacle->looming, length(avoidance->drift))) {
        avoidance->harmless = 0;
        if (!dodging) {
            avoidance->escape =
                escape_from(avoidance->drift, obstacle->place, steering->turn_limit);
        }
    } else {
        /* A slow drift may yet turn out to be a collision, once the image is seen to grow. */
        bool passing =
            length(avoidance->drift) >= calm.most_drift || obstacle->looming < -calm.least_looming;
        avoidance->harmless = passing ? darter_min(avoidance->harmless + dt, PATIENCE) : 0;
        avoidance->escape = (darter_point){0, 0};
    }
    return avoidance->escape;
}

bool darter_avoid_is_done(const darter_avoidance *avoidance)
{
    return avoidance->harmless >= PATIENCE;
}
