#include "target.h"

#include "centroid.h"
#include "spot.h"

/* Plain numbers are Q8 factors; docs/eye.md says how they were chosen. */
#define LEAST_REACH (2 * DARTER_Q16) /* pixels; fits a point under a blur of 0.6 */
#define MOST_REACH (32 * DARTER_Q16)
#define GATE_DEVIATIONS 1000
#define GATE_REACHES 240
#define WINDOW_GATES 140
#define LEAP_SLACK 68 /* in reaches: less doubt than this needs no look around */
#define LEAP_NOISES 1600
#define PLAIN_NOISES 1200 /* within which a rim sample counts as plain */
#define CLUTTER_STRAYS 1  /* sixteenths of the rim */
#define NOISE_MEMORY DARTER_MILLISECONDS(30)
#define AREA_MEMORY DARTER_MILLISECONDS(26)
#define BLAME_SHARE 44
#define GHOST_REACH (420 * 256) /* pixels */
#define GHOST_FLOOR 510         /* in noises */
#define GHOST_NOISES 310
#define GHOST_AGE DARTER_MILLISECONDS(30)
#define TRAVEL (300 * 256) /* pixels, further than a ghost seems to move */
#define RIVAL_SHARE 128    /* of the expected mass */
#define RIVAL_NOISES 2560
#define RIVAL_DISTANCE (520 * 256) /* pixels */
#define FLEEING 10 /* Q8 pixels² a tick, of speed away from the rival times its distance */
#define FLOOR 580
#define LEARNING_SPAN 70 /* of the search's */
#define DARK_GREY (10 * DARTER_GREY)
#define LEAST_DEPTH (24 * DARTER_GREY)
#define LEAST_CLARITY 160
#define LEAST_SHARE 64        /* of the expected mass; below it the prey is hidden */
#define SPURT 48              /* more than this share over the expected mass is something else */
#define OFFSET_GAIN 320       /* the weighting hides part of any offset */
#define ERROR_OVER_CLARITY 41 /* in reaches */
#define ERROR_FLOOR 1
#define ERROR_CROWDED 66
#define HALF_TRUST 28             /* clarity², whole */
#define FITTING_SPREAD (540 * 16) /* Q16 reaches² */
#define RESIZE_GAIN 42            /* Q4 */
#define ALONE_NOISES 30           /* Q4 */
#define RESIZE_CLARITY 1536
#define REACH_PER_AREA 80 /* Q4 */

typedef struct {
    darter_window *window;
    darter_zone focus;
    bool plain, leapt;
    int32_t noise; /* grey, of a sample under the prey */
    darter_moments sums;
    int32_t depth;           /* grey by which the prey would change a pixel that it hid wholly */
    int32_t expected, doubt; /* greys: of the mass, and its noise */
    int32_t clarity;         /* Q8 of the mass over its noise */
} reading;

void darter_target_begin(darter_target *target, const darter_eye_tables *eye,
                         const darter_candidate *candidate)
{
    int32_t scale = darter_max(1, candidate->radius / DARTER_LEAST_SURROUND);
    *target = (darter_target){
        .filter = {.place = candidate->place,
                   .place_doubt = DARTER_VARIANCE_ONE / 2 * scale * scale,
                   .speed_doubt = eye->speed_doubt},
        .origin = candidate->place,
        .polarity = candidate->polarity,
        .reach = LEAST_REACH * scale,
        .in_open = candidate->in_open,
        .plain = candidate->radius > 0,
    };
}

void darter_target_doubt(darter_target *target, int32_t pixels)
{
    int32_t *doubt = &target->filter.place_doubt;
    *doubt = darter_limit(*doubt + (((int64_t)pixels * pixels) >> 13), DARTER_VARIANCE_MAX);
}

void darter_target_reanchor(darter_target *target, const darter_view *view)
{
    darter_filter *filter = &target->filter;
    darter_point next =
        darter_view_locate(view, (darter_point){filter->place.x + filter->velocity.x,
                                                filter->place.y + filter->velocity.y});
    filter->place = darter_view_locate(view, filter->place);
    filter->velocity = (darter_point){darter_bound(next.x - filter->place.x, DARTER_SPEED_MAX),
                                      darter_bound(next.y - filter->place.y, DARTER_SPEED_MAX)};
    target->origin = filter->place;
}

/* A patch around a place, coarse enough to reach so far. */
static darter_patch patch_around(darter_point place, int32_t reach, int32_t side)
{
    int32_t half = side / 2, stride = 1 + (reach - 1) / (half * DARTER_Q16 + DARTER_Q16 / 2);
    return (darter_patch){((place.x + DARTER_Q16 / 2) >> 16) - half * stride,
                          ((place.y + DARTER_Q16 / 2) >> 16) - half * stride, side, side, stride};
}

static void remove_background(darter_target *target, const darter_scene *scene, reading *read)
{
    darter_window *window = read->window;
    const darter_memory *memory = scene->memory;
    bool remembers = scene->eye->sees & DARTER_SEES_MOTION;
    /* A large prey's own blur reaches the rim. */
    int32_t halo = darter_min(target->area / (16 * window->patch.stride * window->patch.stride),
                              24 * DARTER_GREY);
    int32_t tolerance = remembers
                            ? darter_search_grain(scene->search) * PLAIN_NOISES / (16 * 256) + halo
                            : INT16_MAX;
    read->plain = target->plain && darter_window_subtract_plane(
                                       window, tolerance,
                                       target->in_open ? scene->eye->open_strays : CLUTTER_STRAYS);
    if (!read->plain) {
        darter_window_subtract_memory(window, memory, read->focus);
        target->plain &= target->in_open;
    }

    target->noise = target->noise ? darter_toward(target->noise, window->noise,
                                                  darter_share(scene->dt, NOISE_MEMORY))
                                  : window->noise;
    read->noise = darter_max(target->noise, DARTER_GREY);
    darter_point place = read->focus.centre;
    if (!read->plain && darter_margin(scene->view->optics, place) > DARTER_Q16) {
        const darter_cell *cell = memory->cells +
                                  ((place.y + DARTER_Q16 / 2) >> 16) * memory->width +
                                  ((place.x + DARTER_Q16 / 2) >> 16);
        read->noise += darter_blame(scene->search->flaws, cell, memory->width) * BLAME_SHARE / 256;
    }
}

static darter_zone ghost_of(const darter_target *target)
{
    return (darter_zone){target->origin, GHOST_REACH};
}

static void look(darter_target *target, const darter_scene *scene, reading *read)
{
    const darter_point predicted = target->filter.place;
    const int32_t side = scene->eye->window;
    int32_t slack = darter_sqrt((uint32_t)target->filter.place_doubt >> 8) * GATE_DEVIATIONS * 4;
    int32_t gate = darter_min(slack + target->reach / 256 * GATE_REACHES, MOST_REACH);
    darter_window *window = read->window = scene->scratch;
    window->patch = patch_around(
        predicted,
        darter_max(target->reach, darter_min(gate / 256 * WINDOW_GATES, side * DARTER_Q16)), side);
    window->polarity = target->polarity;
    darter_sample(scene->view, &window->patch, window->greys);
    const int32_t stride = window->patch.stride;
    read->focus = (darter_zone){predicted, darter_max(target->reach, stride * LEAST_REACH)};
    remove_background(target, scene, read);

    read->leapt = false;
    /* Large prey is a broad hill, which the weighing climbs by itself. */
    bool is_point = target->reach < LEAST_REACH * 5 / 4;
    if (slack > read->focus.reach / 256 * (is_point ? LEAP_SLACK : 512)) {
        darter_point peak = darter_centroid_peak(window, (darter_zone){predicted, gate}, 1,
                                                 read->noise * LEAP_NOISES / 256);
        read->leapt =
            !darter_zone_touches((darter_zone){predicted, read->focus.reach * 3 / 8}, peak, 0);
        read->focus.centre = read->leapt ? peak : predicted;
    }
    /* The ghost has the opposite sign, and would cancel prey that has barely left it. */
    bool haunted = !read->plain &&
                   darter_zone_touches(ghost_of(target), read->focus.centre, read->focus.reach / 2);
    read->sums = darter_centroid_weigh(window, read->focus,
                                       -target->noise * (haunted ? GHOST_FLOOR : FLOOR) / 256);

    read->depth = darter_max(target->polarity < 0 ? window->behind - DARK_GREY
                                                  : DARTER_GREY_MAX - window->behind,
                             LEAST_DEPTH);
    read->expected = darter_mul(target->area / (stride * stride), read->depth, 12);
    read->doubt = darter_mul(read->noise, read->focus.reach / stride, 16) + 1;
    read->clarity =
        darter_min(darter_clamp(read->sums.mass, 0, 1 << 22) * 256 / read->doubt, 100 * 256);
}

static void correct_place(darter_target *target, const reading *read, bool crowded)
{
    /* A faint frame must not throw the centroid far. */
    int32_t mass = darter_max(read->sums.mass, read->expected);
    int32_t step = darter_mul(read->focus.reach, OFFSET_GAIN, 8);
    darter_point seen = {
        read->focus.centre.x +
            darter_mul(darter_bound(read->sums.moment.x * 4 / mass, 512), step, 10),
        read->focus.centre.y +
            darter_mul(darter_bound(read->sums.moment.y * 4 / mass, 512), step, 10)};
    int32_t error = darter_mul(
        read->focus.reach,
        ERROR_OVER_CLARITY * 256 / read->clarity + ERROR_FLOOR + (crowded ? ERROR_CROWDED : 0), 8);
    darter_filter_correct(&target->filter, seen,
                          darter_limit(((int64_t)error * error) >> 12, DARTER_VARIANCE_MAX));
}

/* Moves the reach toward the one under which the image has the spread of a good fit. */
static void correct_reach(darter_target *target, const reading *read, int32_t trust)
{
    int32_t misfit =
        darter_bound(darter_bound(read->sums.spread / read->sums.mass, 256) * 256 - FITTING_SPREAD,
                     DARTER_Q16 / 10);
    int32_t growth = read->clarity < RESIZE_CLARITY
                         ? -DARTER_Q16 / 16
                         : darter_mul(misfit * RESIZE_GAIN / 16, trust, 16);
    /* Prey cannot be much wider than the area that it hides; a faint smear along an edge can. */
    int32_t widest_squared =
        darter_mul(LEAST_REACH, LEAST_REACH, 20) + target->area / 16 * REACH_PER_AREA;
    if (darter_mul(target->reach, target->reach, 20) > widest_squared) {
        growth = darter_min(growth, -DARTER_Q16 / 128);
    }
    target->reach = darter_clamp(target->reach + darter_mul(target->reach, growth, 16), LEAST_REACH,
                                 MOST_REACH);
}

static void adopt(darter_target *target, const reading *read, int32_t dt, bool trusted)
{
    /* Area can grow by 16 times itself in a second. */
    int32_t allowed = read->expected + read->expected * SPURT / 256 +
                      darter_mul(read->expected, dt, 16) + 2 * read->doubt;
    bool crowded = trusted && read->sums.mass > allowed;
    correct_place(target, read, crowded);

    int32_t squared = (read->clarity * read->clarity) >> 16;
    int32_t trust = crowded ? 0 : squared * DARTER_Q16 / (squared + HALF_TRUST);
    if (!crowded && !read->leapt) {
        correct_reach(target, read, trust);
    }
    const int32_t stride = read->window->patch.stride;
    int32_t area =
        darter_min(darter_ratio(crowded ? allowed : read->sums.mass, read->depth) >> 4, 32 * 4096) *
        stride * stride;
    target->area = target->area ? darter_toward(target->area, area,
                                                darter_max(trust, darter_share(dt, AREA_MEMORY)))
                                : area;
}

/* If the target has stayed where it was found while its opposite has drawn away, it is the ghost,
 * and the opposite is the prey. */
static bool swap_with_opposite(darter_target *target, const darter_scene *scene,
                               const reading *read)
{
    darter_point place = target->filter.place;
    if (read->plain || target->in_open || target->age < GHOST_AGE ||
        !darter_zone_touches((darter_zone){target->origin, LEAST_REACH}, place, 0) ||
        !darter_search_wants(scene->eye, -target->polarity)) {
        return false;
    }
    int32_t strength =
        darter_max(read->expected * RIVAL_SHARE / 256, read->noise * RIVAL_NOISES / 256);
    darter_point rival =
        darter_centroid_peak(read->window, (darter_zone){place, MOST_REACH}, -1, strength);
    darter_point velocity = target->filter.velocity;
    int32_t closing = darter_mul(velocity.x, rival.x - place.x, 24) +
                      darter_mul(velocity.y, rival.y - place.y, 24);
    if (darter_zone_touches((darter_zone){place, RIVAL_DISTANCE}, rival, 0) || closing < -FLEEING) {
        return false;
    }
    /* Bright prey is the rarer, so it must also stand out more than the dark does. */
    if (target->polarity < 0 &&
        darter_window_salience(read->window, rival) + darter_window_salience(read->window, place) <
            read->noise * 2) {
        return false;
    }
    darter_target_begin(target, scene->eye,
                        &(darter_candidate){.place = rival, .polarity = -target->polarity});
    target->origin = place;
    return true;
}

/* A plane cannot follow soft shading such as cloud, so a new target must also stand out alone. */
static bool is_shading(const darter_target *target, const darter_scene *scene, const reading *read)
{
    if (!target->in_open || !scene->eye->tracking_effort) {
        return false;
    }
    darter_spot spot = darter_spot_at(
        scene->view, darter_view_locate(scene->view, read->focus.centre), target->polarity);
    return spot.contrast < darter_search_grain(scene->search) * ALONE_NOISES / 256;
}

int32_t darter_target_follow(darter_target *target, const darter_scene *scene, bool trusted)
{
    int32_t agility = darter_limit(
        scene->eye->agility + (((int64_t)target->area * scene->eye->agility_per_area) >> 12),
        DARTER_VARIANCE_MAX);
    darter_filter_predict(&target->filter, scene->dt, agility);
    reading read;
    look(target, scene, &read);
    bool seen = read.clarity > LEAST_CLARITY && read.sums.mass > read.expected * LEAST_SHARE / 256;
    seen = seen && (trusted || !is_shading(target, scene, &read));
    if (seen) {
        adopt(target, &read, scene->dt, trusted);
    }
    target->age = darter_min(target->age + scene->dt, DARTER_SECOND);
    target->has_travelled |=
        !darter_zone_touches((darter_zone){target->origin, TRAVEL}, target->filter.place, 0);
    bool has_time = scene->eye->tracking_effort > 0;
    if (has_time && !swap_with_opposite(target, scene, &read) && trusted && !read.plain) {
        target->odd_rows = !target->odd_rows;
        darter_lesson lesson = {
            .prey = {target->filter.place, read.focus.reach},
            .ghost = ghost_of(target),
            .tolerance = target->noise * GHOST_NOISES / 256,
            .share = darter_share(scene->dt, scene->search->memory_span / 256 * LEARNING_SPAN),
            .parity = target->odd_rows};
        darter_window_remember(read.window, scene->memory, &lesson);
    }
    return seen ? read.clarity : 0;
}
