#include "avoid.h"

#define K(i) (tables->eye.k[64 + i])

static int32_t length(darter_point vector)
{
    int32_t x = darter_abs(vector.x), y = darter_abs(vector.y);
    return darter_max(x, y) + darter_min(x, y) * 3 / 8; /* within 7% */
}

darter_point darter_avoid_step(darter_avoidance *avoidance, const darter_dragonfly_tables *tables,
                               const darter_sighting *obstacle, darter_point drift, int32_t dt)
{
    const darter_steering_tables *steering = &tables->steering;
    if (obstacle->fresh) {
        *avoidance = (darter_avoidance){.watched = 0};
    }
    /* Until a filter has had its time, it is the plain mean so far. */
    int32_t quick = darter_share(dt, darter_min(avoidance->watched, DARTER_MILLISECONDS(K(0))));
    int32_t slow = darter_share(dt, darter_min(avoidance->watched, DARTER_MILLISECONDS(K(1))));
    int32_t steady = darter_share(dt, darter_min(avoidance->watched, DARTER_MILLISECONDS(K(2))));
    avoidance->watched = darter_min(avoidance->watched + dt, DARTER_SECOND);
    avoidance->recent = darter_toward(avoidance->recent, obstacle->mass, quick);
    avoidance->earlier = darter_toward(avoidance->earlier, obstacle->mass, slow);
    avoidance->drift.x = darter_toward(avoidance->drift.x, drift.x, steady);
    avoidance->drift.y = darter_toward(avoidance->drift.y, drift.y, steady);

    /* Area goes as 1/range², so half its rate of growth is 1/(time to contact). */
    int32_t growth = darter_ratio(avoidance->recent - avoidance->earlier, avoidance->recent + avoidance->earlier + 1);
    int32_t looming = darter_clamp(growth, 0, DARTER_Q16) * 1000 / (K(1) - K(0));
    /* The miss distance is about speed × drift / looming². */
    int32_t allowed = darter_limit(((int64_t)darter_mul(looming, looming, 16) * steering->berth) >> 16, 1 << 24);
    int32_t drifting = length(avoidance->drift);
    bool dodging = avoidance->escape.x || avoidance->escape.y;
    bool threat = looming > (dodging ? K(6) : K(3)) * 256 && drifting < allowed * (dodging ? K(5) : K(4)) / 256 && drifting < (dodging ? K(8) : K(7)) * 256;
    avoidance->harmless = threat ? 0 : darter_min(avoidance->harmless + dt, DARTER_SECOND);
    if (!threat) {
        avoidance->escape = (darter_point){0, 0};
    } else if (!dodging) {
        /* Against the drift, which widens it; with none, away from the obstacle and to the right. */
        darter_point away = {-avoidance->drift.x - (obstacle->screen.x >> 4) * K(9) / 256 + K(10) * 256,
                             (-avoidance->drift.y - (obstacle->screen.y >> 4) * K(9) / 256) * K(11) / 256};
        int32_t size = length(away) + 1;
        avoidance->escape = (darter_point){darter_mul(darter_ratio(away.x, size), steering->turn_limit, 16) | 1,
                                           darter_mul(darter_ratio(away.y, size), steering->turn_limit, 16)};
    }
    return avoidance->escape;
}

bool darter_avoid_is_done(const darter_avoidance *avoidance)
{
    return avoidance->harmless >= DARTER_SECOND / 2 && avoidance->recent <= avoidance->earlier;
}
