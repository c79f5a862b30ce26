#include "looming.h"

#define FASTEST (12 * DARTER_Q16)

int32_t darter_looming_step(darter_looming *looming, const darter_steering_tables *steering,
                            int32_t area, int32_t dt)
{
    /* Until an average has had its time, it is the plain mean so far. */
    looming->recent = darter_toward(
        looming->recent, area, darter_share(dt, darter_min(looming->watched, steering->glance)));
    looming->earlier = darter_toward(
        looming->earlier, area,
        darter_share(dt, darter_min(looming->watched, steering->glance + steering->hindsight)));
    looming->watched = darter_min(looming->watched + dt, 2 * DARTER_SECOND);
    /* Area goes as 1 / range², so this is the share by which the range shrank between the two. */
    int32_t closed =
        darter_ratio(looming->recent - looming->earlier, looming->recent + looming->earlier + 1);
    int32_t apart = darter_clamp(looming->watched / 2 - steering->glance / 2,
                                 steering->hindsight / 3, steering->hindsight);
    return darter_bound(darter_ratio(closed * 16, apart), FASTEST);
}
