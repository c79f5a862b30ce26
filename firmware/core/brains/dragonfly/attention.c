#include "attention.h"

#include "window.h"

#define K(i) (eye->k[24 + i])
#define LEAST_REACH (K(0) * 256)
#define MOST_REACH (32 * DARTER_Q16)

void darter_attention_begin(darter_attention *attention, const darter_eye_tables *eye,
                            const darter_candidate *candidate)
{
    *attention = (darter_attention){
        .phase = DARTER_ATTENTION_CHECKING,
        .filter = {.place = candidate->place,
                   .place_doubt = DARTER_VARIANCE_ONE / 2 * darter_max(1, candidate->radius * candidate->radius / 9),
                   .speed_doubt = eye->speed_doubt},
        .polarity = candidate->polarity,
        .reach = darter_max(LEAST_REACH, candidate->radius * (DARTER_Q16 * 7 / 8)),
        .origin = candidate->place,
        .plain = candidate->radius > 0,
    };
}

int32_t darter_attention_radius(const darter_attention *attention) { return attention->reach / 2; }

void darter_attention_reanchor(darter_attention *attention, const darter_view *view)
{
    darter_filter *filter = &attention->filter;
    darter_point next = {filter->place.x + filter->velocity.x, filter->place.y + filter->velocity.y};
    next = darter_view_locate(view, next);
    filter->place = darter_view_locate(view, filter->place);
    filter->velocity = (darter_point){darter_limit(next.x - filter->place.x, 32 * DARTER_Q16),
                                      darter_limit(next.y - filter->place.y, 32 * DARTER_Q16)};
    attention->origin = darter_view_locate(view, attention->origin);
}

/* A patch around the prey, coarse enough to hold all of it. */
static darter_patch patch_around(darter_point place, int32_t reach, int32_t side)
{
    int32_t half = side / 2, stride = 1 + (reach - 1) / (half * DARTER_Q16 + DARTER_Q16 / 2);
    return (darter_patch){((place.x + DARTER_Q16 / 2) >> 16) - half * stride,
                          ((place.y + DARTER_Q16 / 2) >> 16) - half * stride, side, side, stride};
}

/* Moves a focus to the centre of what it weighs. The weighting hides part of any offset. */
static void recentre(darter_zone *focus, const darter_moments *sums, int32_t mass, int32_t boost)
{
    int32_t step = darter_mul(focus->reach, boost, 8);
    focus->centre.x += darter_mul(darter_clamp(darter_ratio(sums->moment.x, mass) >> 8, -32768, 32768), step, 16);
    focus->centre.y += darter_mul(darter_clamp(darter_ratio(sums->moment.y, mass) >> 8, -32768, 32768), step, 16);
}

void darter_attention_step(darter_attention *attention, const darter_eye_tables *eye,
                           const darter_view *view, const darter_memory *memory, int32_t dt,
                           int32_t noise)
{
    darter_filter *filter = &attention->filter;
    darter_filter_predict(filter, dt, eye->agility);
    int32_t gate = darter_min(darter_sqrt((uint32_t)filter->place_doubt) * K(1) / 4 + attention->reach * K(2) / 256, MOST_REACH);

    darter_window window;
    window.patch = patch_around(filter->place, darter_max(attention->reach, gate * K(3) / 256), eye->window);
    window.polarity = attention->polarity;
    int32_t stride = window.patch.stride, area = stride * stride;
    darter_zone focus = {filter->place, darter_max(attention->reach, 2 * stride * DARTER_Q16)};
    int32_t expected = attention->mass / area;
    int32_t roughness = !(eye->sees & DARTER_SEES_MOTION) ? INT32_MAX : attention->plain ? noise * K(4) / 256 + expected / 32 : 0;
    darter_window_look(&window, view, memory, focus, roughness);

    bool first = attention->age == 0;
    attention->age = darter_min(attention->age + dt, 64 * DARTER_SECOND);
    attention->noise = first ? window.noise : darter_toward(attention->noise, window.noise, darter_share(dt, DARTER_MILLISECONDS(K(5))));
    /* The noise of a weighted sum, from the mean size of a sample's. */
    int32_t doubt = darter_mul(darter_max(attention->noise, DARTER_GREY / 2), focus.reach / stride, 16) + 1;

    darter_point peak = focus.centre;
    int32_t floor = -attention->noise * K(6) / 256;
    if (darter_window_peak(&window, (darter_zone){filter->place, gate}, &peak) > attention->noise * K(7) / 256) {
        focus.centre = peak;
        darter_moments rough = darter_window_weigh(&window, focus, floor);
        recentre(&focus, &rough, darter_max(rough.mass, doubt), K(8));
    }
    darter_moments sums = darter_window_weigh(&window, focus, floor);
    int32_t clarity = darter_min(darter_ratio(darter_max(sums.mass, 0), doubt) >> 8, 100 * 256);
    bool seen = clarity > K(9) && sums.mass > expected * K(10) / 256;
    if (seen) {
        int32_t mass = darter_max(sums.mass, expected);
        recentre(&focus, &sums, mass, K(8));
        int32_t error = darter_mul(focus.reach, darter_ratio(K(11), clarity), 16) + focus.reach * K(12) / 4096;
        darter_filter_correct(filter, focus.centre, darter_limit(((int64_t)error * error) >> 12, DARTER_VARIANCE_MAX));

        int32_t trust = darter_ratio(clarity * clarity >> 8, (clarity * clarity >> 8) + K(13) * 256);
        int32_t misfit = darter_clamp((darter_ratio(sums.spread, sums.mass) >> 8) - K(14) * 16, -6553, 6553);
        int32_t growth = darter_mul(misfit * K(15) / 16, trust, 16);
        attention->reach = darter_clamp(attention->reach + darter_mul(attention->reach, growth, 16), LEAST_REACH, MOST_REACH);
        attention->mass = first ? sums.mass * area : darter_toward(attention->mass, sums.mass * area, darter_max(trust, darter_share(dt, DARTER_MILLISECONDS(K(16)))));
    }
    if (seen && clarity > K(17)) {
        attention->unseen = darter_max(attention->unseen - 2 * dt, 0);
    } else {
        attention->unseen += dt;
    }
    darter_window_remember(&window, view->optics, memory, (darter_zone){filter->place, focus.reach}, darter_share(dt, DARTER_MILLISECONDS(K(18))));

    if (attention->phase == DARTER_ATTENTION_CHECKING) {
        attention->evidence += darter_min(seen ? clarity : 0, K(19)) - K(20);
        if (attention->evidence < 0 || (attention->plain && !window.plain && first)) {
            attention->phase = DARTER_ATTENTION_IDLE;
        } else if (attention->evidence > K(21)) {
            attention->phase = DARTER_ATTENTION_TRACKING;
        }
    }
    if (attention->unseen > DARTER_MILLISECONDS(K(22)) ||
        darter_margin(view->optics, darter_view_locate(view, filter->place)) < -DARTER_Q16 / 2) {
        attention->phase = DARTER_ATTENTION_IDLE;
    }
}
