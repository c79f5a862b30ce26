#include "efference.h"

#define SLOT(efference, index) ((efference)->queue + (index) % DARTER_EFFERENCE_SLOTS)
#define MOST_ANGLE DARTER_RADIAN /* in a slot, so that the queue's sum cannot overflow */

void darter_efference_reset(darter_efference *efference, const darter_steering_tables *steering)
{
    *efference = (darter_efference){.queue = {{.duration = steering->delay}}};
}

static void enqueue(darter_efference *efference, int32_t delay, darter_point rate, int32_t dt)
{
    /* Short frames share a slot, so that the delay always fits the queue. */
    darter_motion *slot = SLOT(efference, efference->newest);
    if (slot->duration > delay / (DARTER_EFFERENCE_SLOTS - 4)) {
        slot = SLOT(efference, ++efference->newest);
        *slot = (darter_motion){{0, 0}, 0};
    }
    darter_point angle = {darter_limit(slot->angle.x + (((int64_t)rate.x * dt) >> 12), MOST_ANGLE),
                          darter_limit(slot->angle.y + (((int64_t)rate.y * dt) >> 12), MOST_ANGLE)};
    efference->queued.x += angle.x - slot->angle.x;
    efference->queued.y += angle.y - slot->angle.y;
    *slot = (darter_motion){angle, slot->duration + dt};
}

static darter_point dequeue(darter_efference *efference, int32_t dt)
{
    darter_point out = {0, 0};
    for (;;) {
        darter_motion *slot = SLOT(efference, efference->oldest);
        darter_point part = slot->angle;
        int32_t taken = darter_min(dt, slot->duration);
        if (taken < slot->duration) {
            int32_t share = darter_min(darter_ratio(taken, slot->duration), DARTER_Q16);
            part = (darter_point){darter_mul(part.x, share, 16), darter_mul(part.y, share, 16)};
        }
        *slot = (darter_motion){{slot->angle.x - part.x, slot->angle.y - part.y},
                                slot->duration - taken};
        out = (darter_point){out.x + part.x, out.y + part.y};
        dt -= taken;
        if (dt == 0) {
            break;
        }
        efference->oldest++;
    }
    efference->queued = (darter_point){efference->queued.x - out.x, efference->queued.y - out.y};
    return out;
}

static int32_t through_lag(int32_t *lagging, int32_t arrived, int32_t kept, int32_t held)
{
    int32_t before = *lagging;
    *lagging = darter_limit(darter_mul(before, kept, 16) + darter_mul(arrived, held, 16),
                            16 * DARTER_RADIAN);
    return darter_limit(arrived + before - *lagging, DARTER_RADIAN);
}

darter_point darter_efference_step(darter_efference *efference,
                                   const darter_steering_tables *steering, darter_point rate,
                                   int32_t dt)
{
    enqueue(efference, steering->delay, rate, dt);
    darter_point arrived = dequeue(efference, dt);
    /* A first-order lag, by the trapezoid rule. */
    int32_t span = darter_max(steering->lag + dt / 2, dt);
    int32_t kept = darter_ratio(span - dt, span), held = darter_ratio(steering->lag, span);
    return (darter_point){through_lag(&efference->lagging.x, arrived.x, kept, held),
                          through_lag(&efference->lagging.y, arrived.y, kept, held)};
}

darter_point darter_efference_pending(const darter_efference *efference)
{
    return (darter_point){efference->queued.x + efference->lagging.x,
                          efference->queued.y + efference->lagging.y};
}
