#include "geometry.h"

#define QUARTER_TURN 0x40000000u

int32_t darter_length(const int32_t vector[3])
{
    int32_t all = darter_abs(vector[0]) | darter_abs(vector[1]) | darter_abs(vector[2]);
    int shift = 0;
    while (all >> shift >= 1 << 15) {
        shift++;
    }
    uint32_t square = 0;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t part = (uint32_t)(darter_abs(vector[axis]) + (1 << shift) - 1) >> shift;
        square += part * part;
    }
    return square ? (darter_sqrt(square - 1) + 1) << shift : 0;
}

void darter_shorten(int32_t vector[3], int32_t most)
{
    int32_t length = darter_length(vector);
    for (int axis = 0; length > most && axis < 3; axis++) {
        /* Every rounding is toward zero, the ratio's included, so that a cap is never passed. */
        int64_t share = darter_max(darter_ratio(darter_abs(vector[axis]), length) - 3, 0);
        int32_t size = (int32_t)(share * most >> 16);
        vector[axis] = vector[axis] < 0 ? -size : size;
    }
}

/* An angle in 2^-32 of a turn, where overflow is the wrap. */
static uint32_t phase_of(int32_t angle)
{
    return (uint32_t)((int64_t)angle * 683565276 >> 16);
}

int32_t darter_wrap(int32_t angle)
{
    return darter_mul((int32_t)phase_of(angle), 2 * DARTER_FLIGHT_PI + 1, 32);
}

static int32_t sine_of(uint32_t phase)
{
    if ((phase + QUARTER_TURN) & 2 * QUARTER_TURN) {
        phase = 2 * QUARTER_TURN - phase;
    }
    /* An odd polynomial fitted to sin(πx/2) on ±1. */
    int32_t x = (int32_t)phase >> 14, square = darter_times(x, x);
    return darter_times(x, 102913 + darter_times(square, darter_times(square, 4710) - 42087));
}

int32_t darter_sin(int32_t angle) { return sine_of(phase_of(angle)); }
int32_t darter_cos(int32_t angle) { return sine_of(phase_of(angle) + QUARTER_TURN); }

int32_t darter_atan2(int32_t y, int32_t x)
{
    int32_t across = darter_abs(y), along = darter_abs(x);
    int32_t t = darter_ratio(darter_min(across, along), darter_max(darter_max(across, along), 1));
    int32_t square = darter_times(t, t);
    /* An odd polynomial fitted to atan(t) on 0 to 1. */
    int32_t bend = darter_times(square, darter_times(square, 5200) - 18920);
    int32_t angle = darter_times(t, 65232 + bend);
    if (across > along) {
        angle = DARTER_FLIGHT_PI / 2 - angle;
    }
    if (x < 0) {
        angle = DARTER_FLIGHT_PI - angle;
    }
    return y < 0 ? -angle : angle;
}

void darter_rotate(int32_t *a, int32_t *b, int32_t angle)
{
    int32_t cosine = darter_cos(angle), sine = darter_sin(angle);
    int32_t turned = darter_times(*a, cosine) - darter_times(*b, sine);
    *b = darter_times(*a, sine) + darter_times(*b, cosine);
    *a = turned;
}
