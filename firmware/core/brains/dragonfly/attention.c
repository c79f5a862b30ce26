#include "attention.h"

#include "centroid.h"

#define K(i) (eye->k[i < 32 ? 24 + i : 48 + i])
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
        .doubtful = candidate->doubtful,
        .score = candidate->score,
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

void darter_attention_doubt(darter_attention *attention, int32_t pixels)
{
    int32_t *doubt = &attention->filter.place_doubt;
    *doubt = darter_limit(*doubt + (((int64_t)pixels * pixels) >> 13), DARTER_VARIANCE_MAX);
}

/* The grey by which the prey would differ from the background if it hid a whole pixel. */
static int32_t depth_of(const darter_window *window, const darter_eye_tables *eye)
{
    int32_t depth = window->polarity < 0 ? window->behind - K(29) * DARTER_GREY : DARTER_GREY_MAX - window->behind;
    return darter_max(depth, K(33) * DARTER_GREY);
}

void darter_attention_step(darter_attention *attention, const darter_eye_tables *eye,
                           const darter_view *view, const darter_memory *memory, int32_t dt,
                           const darter_search *search)
{
    darter_filter *filter = &attention->filter;
    darter_filter_predict(filter, dt, darter_limit(eye->agility + (int64_t)attention->area * K(40) / 16, DARTER_VARIANCE_MAX));
    int32_t slack = darter_sqrt((uint32_t)filter->place_doubt >> 8) * K(1) * 4;
    int32_t gate = darter_min(slack + attention->reach * K(2) / 256, MOST_REACH);

    darter_window window;
    window.patch = patch_around(filter->place, darter_max(attention->reach, darter_min(gate * K(3) / 256, eye->window * DARTER_Q16)), eye->window);
    window.polarity = attention->polarity;
    darter_sample(view, &window.patch, window.greys);
    int32_t stride = window.patch.stride;
    darter_zone focus = {filter->place, darter_max(attention->reach, 2 * stride * DARTER_Q16)};
    bool blob = !(eye->sees & DARTER_SEES_MOTION), open = darter_search_is_plain(search, memory);
    int32_t tolerance = search->noise * K(4) / (16 * 256) + darter_min(attention->area / (stride * stride * 16), 24 * DARTER_GREY);
    bool plain = attention->plain && darter_window_subtract_plane(&window, blob ? INT16_MAX : tolerance, open ? K(34) : K(35));
    if (!plain) {
        darter_window_subtract_memory(&window, memory, focus);
        attention->plain &= open || blob;
    }

    bool first = attention->age == 0;
    attention->age = darter_min(attention->age + dt, 64 * DARTER_SECOND);
    attention->noise = first ? window.noise : darter_toward(attention->noise, window.noise, darter_share(dt, DARTER_MILLISECONDS(K(5))));
    int32_t noise = darter_max(attention->noise, DARTER_GREY / 2);
    if (!plain && darter_margin(view->optics, filter->place) > DARTER_Q16) {
        darter_point cell = {(filter->place.x + 32768) >> 16, (filter->place.y + 32768) >> 16};
        noise += darter_blame(search->flaws, memory->cells + cell.y * memory->width + cell.x, memory->width) * K(28) / 256;
    }
    /* The noise of a weighted sum, from the mean size of a sample's. */
    int32_t doubt = darter_mul(noise, focus.reach / stride, 16) + 1;

    bool jumped = false;
    if (slack > focus.reach * K(36) / 256) {
        darter_point peak = darter_centroid_peak(&window, (darter_zone){filter->place, gate}, noise * K(7) / 256);
        jumped = !darter_zone_touches((darter_zone){filter->place, focus.reach * 3 / 8}, peak, 0);
        focus.centre = jumped ? peak : focus.centre;
    }
    darter_zone ghost = {attention->origin, K(23) * 256};
    int32_t floor = -attention->noise * (!plain && darter_zone_touches(ghost, focus.centre, focus.reach / 2) ? K(6) : K(24)) / 256;
    darter_moments sums = darter_centroid_weigh(&window, focus, floor);
    int32_t depth = depth_of(&window, eye), expected = darter_mul(attention->area / (stride * stride), depth, 12);
    int32_t clarity = darter_min(darter_clamp(sums.mass, 0, 1 << 22) * 256 / doubt, 100 * 256);
    bool seen = clarity > K(9) && sums.mass > expected * K(10) / 256;
    if (seen) {
        /* The weighting hides part of any offset. */
        int32_t mass = darter_max(sums.mass, expected * K(32) / 256), step = darter_mul(focus.reach, K(8), 8);
        focus.centre.x += darter_mul(darter_bound(sums.moment.x * 4 / mass, 512), step, 10);
        focus.centre.y += darter_mul(darter_bound(sums.moment.y * 4 / mass, 512), step, 10);
        /* Far more than the prey could have grown by means that something else is in the focus. */
        int32_t allowed = expected + expected * K(37) / 256 + darter_mul(expected, dt, 16) + 2 * doubt;
        bool crowded = attention->phase == DARTER_ATTENTION_TRACKING && sums.mass > allowed;
        int32_t error = darter_mul(focus.reach, K(11) * 256 / clarity + K(12) / 16 + (crowded ? K(38) : 0), 8);
        darter_filter_correct(filter, focus.centre, darter_limit(((int64_t)error * error) >> 12, DARTER_VARIANCE_MAX));

        int32_t squared = clarity * clarity >> 16, trust = squared * DARTER_Q16 / (squared + K(13));
        int32_t misfit = darter_bound(darter_bound(sums.spread / sums.mass, 256) * 256 - K(14) * 16, 6553);
        int32_t growth = clarity < K(27) ? -4096 : darter_mul(misfit * K(15) / 16, trust, 16);
        /* It cannot be much wider than the area that it hides. */
        if (darter_mul(attention->reach, attention->reach, 20) > darter_mul(LEAST_REACH, LEAST_REACH, 20) + attention->area / 16 * K(39)) {
            growth = darter_min(growth, 0);
        }
        if (!crowded && !jumped) {
            attention->reach = darter_clamp(attention->reach + darter_mul(attention->reach, growth, 16), LEAST_REACH, MOST_REACH);
        }
        int32_t area = darter_min(darter_ratio(crowded ? allowed : sums.mass, depth) >> 4, 64 * 4096) * stride * stride;
        int32_t share = darter_share(dt, DARTER_MILLISECONDS(K(16)));
        attention->area = first ? area : darter_toward(attention->area, area, crowded ? share : darter_max(trust, share));
    }
#ifdef DBG
    printf("ph%d age%d at %.1f %.1f v %.2f %.2f pl%d st%d noise %.1f/%.1f clar %.1f mass %.0f exp %.0f behind %.0f reach %.1f slack %.1f j%d seen%d mis %.2f\n",attention->phase,attention->age>>10,filter->place.x/65536.,filter->place.y/65536.,filter->velocity.x/65536.,filter->velocity.y/65536.,plain,stride,attention->noise/64.,noise/64.,clarity/256.,sums.mass/64.,expected/64.,window.behind/64.,attention->reach/65536.,slack/65536.,jumped,seen,search->mismatch/65536.);
#endif
    if (seen && clarity > K(17)) {
        attention->unseen = darter_max(attention->unseen - 2 * dt, 0);
    } else {
        attention->unseen += dt;
    }
    if (!plain && attention->phase == DARTER_ATTENTION_TRACKING) {
        darter_lesson lesson = {{filter->place, focus.reach}, ghost, attention->noise * K(25) / 256, darter_share(dt, search->memory_span * K(18) / 256), attention->frames ^= 1};
        darter_window_remember(&window, memory, &lesson);
    }

    if (attention->phase == DARTER_ATTENTION_CHECKING) {
        attention->evidence += darter_min(seen ? clarity : 0, K(19)) - (attention->doubtful ? K(31) : K(20));
        if (attention->evidence < 0 || attention->age > DARTER_MILLISECONDS(300)) {
            attention->phase = DARTER_ATTENTION_IDLE;
        } else if (attention->evidence > (attention->doubtful ? K(30) : K(21)) && (!attention->doubtful || !darter_zone_touches((darter_zone){attention->origin, K(26) * 256}, filter->place, 0))) {
            attention->phase = DARTER_ATTENTION_TRACKING;
        }
    }
    if (attention->unseen > darter_min(DARTER_MILLISECONDS(K(22)), attention->age / 2 + DARTER_MILLISECONDS(10))) {
        attention->phase = DARTER_ATTENTION_IDLE;
    }
}
