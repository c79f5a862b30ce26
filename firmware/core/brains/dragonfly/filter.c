#include "filter.h"

#define FARTHEST (2048 * DARTER_Q16)

/* A rate over dt. The 14 bits of the shift are a tick. */
static int64_t over(int32_t rate, int32_t dt) { return ((int64_t)rate * dt) >> 14; }

static int32_t variance(int64_t value) { return darter_limit(value, DARTER_VARIANCE_MAX); }

void darter_filter_predict(darter_filter *filter, int32_t dt, int32_t agility)
{
    filter->place.x = darter_limit(filter->place.x + over(filter->velocity.x, dt), FARTHEST);
    filter->place.y = darter_limit(filter->place.y + over(filter->velocity.y, dt), FARTHEST);
    int32_t speed = variance(filter->speed_doubt + over(agility, dt));
    int32_t shared = variance(filter->shared_doubt + over((filter->speed_doubt + speed) / 2, dt));
    filter->place_doubt = variance(filter->place_doubt + over(filter->shared_doubt + shared, dt));
    filter->shared_doubt = shared;
    filter->speed_doubt = speed;
}

static void correct_axis(int32_t *place, int32_t *velocity, int32_t seen, darter_point gains)
{
    int32_t surprise = darter_bound(seen - *place, DARTER_SPEED_MAX);
    *place += darter_mul(surprise, gains.x, 16);
    *velocity = darter_bound(*velocity + darter_mul(surprise, gains.y, 16), DARTER_SPEED_MAX);
}

void darter_filter_correct(darter_filter *filter, darter_point seen, int32_t noise)
{
    int32_t total = filter->place_doubt + noise + 1;
    darter_point gains = {darter_min(darter_ratio(filter->place_doubt, total), DARTER_Q16),
                          darter_min(darter_ratio(filter->shared_doubt, total), 16 * DARTER_Q16)};
    correct_axis(&filter->place.x, &filter->velocity.x, seen.x, gains);
    correct_axis(&filter->place.y, &filter->velocity.y, seen.y, gains);
    filter->speed_doubt =
        darter_max(filter->speed_doubt - darter_mul(filter->shared_doubt, gains.y, 16), 0);
    filter->shared_doubt -= darter_mul(filter->shared_doubt, gains.x, 16);
    filter->place_doubt -= darter_mul(filter->place_doubt, gains.x, 16);
}
