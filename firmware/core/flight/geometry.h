/* Vectors and angles in DARTER_FLIGHT_ONE. */
#ifndef DARTER_GEOMETRY_H
#define DARTER_GEOMETRY_H

#include "../fixed.h"
#include "plan.h"

#define DARTER_FLIGHT_PI 205887

static inline int32_t darter_times(int32_t a, int32_t b) { return darter_mul(a, b, 16); }

/* What a rate adds up to in dt_us, which is under half a second. */
static inline int32_t darter_over(int32_t rate, uint32_t dt_us)
{
    return darter_mul(rate, (int32_t)(dt_us * 4295u), 32);
}

/* A vector's length, rounded up by at most a part in 4,000. Components are within ±2^29. */
int32_t darter_length(const int32_t vector[3]);

/* Scales a vector down, if need be, until it is no longer than `most`. */
void darter_shorten(int32_t vector[3], int32_t most);

/* The same angle within ±π. */
int32_t darter_wrap(int32_t angle);

/* Good to 2e-4, for any angle. */
int32_t darter_sin(int32_t angle);
int32_t darter_cos(int32_t angle);

/* Good to 2e-3 rad. Both arguments are within ±2^30, and (0, 0) gives 0. */
int32_t darter_atan2(int32_t y, int32_t x);

/* Turns the pair (a, b) by an angle, from a toward b. */
void darter_rotate(int32_t *a, int32_t *b, int32_t angle);

#endif
