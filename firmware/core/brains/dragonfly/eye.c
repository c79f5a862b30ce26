#include "eye.h"

#include "egomotion.h"

#define K(i) (tables->eye.k[48 + i])
#define FAR_FROM_ANCHOR 16189000 /* 1 - cos 20°, in Q28 */
#define OFF_ANCHOR 367900 /* 3° */
#define ANCHOR_LIFE DARTER_MILLISECONDS(600)

bool darter_eye_check(const darter_dragonfly_tables *tables)
{
    const darter_optics *optics = &tables->optics;
    const darter_eye_tables *eye = &tables->eye;
    return optics->width >= 21 && optics->width <= 160 && optics->height >= 21 && optics->height <= 120 &&
           optics->focal >= 3 * DARTER_Q16 && optics->focal <= 512 * DARTER_Q16 &&
           optics->inverse_focal > 0 && optics->inverse_focal <= (1 << 28) / 3 &&
           (eye->tile == 7 || eye->tile == 8) && (eye->window == 7 || eye->window == 9) &&
           eye->caution > 0 && eye->caution <= 16 * 256 && eye->agility >= 0 && eye->agility <= DARTER_VARIANCE_MAX &&
           eye->speed_doubt >= 0 && eye->speed_doubt <= DARTER_VARIANCE_MAX;
}

static void anchor(darter_eye *eye, const darter_dragonfly_tables *tables, const darter_memory *memory)
{
    darter_gaze_anchor(&eye->gaze);
    darter_memory_clear(tables, memory);
    darter_search_restart(&eye->search);
    eye->anchor_age = 0;
    eye->ignore_for = 0;
}

void darter_eye_reset(darter_eye *eye, const darter_dragonfly_tables *tables)
{
    *eye = (darter_eye){.last_dt = 1};
    darter_search_reset(&eye->search);
    darter_memory memory = darter_memory_at(tables, eye + 1);
    anchor(eye, tables, &memory);
}

static darter_zone occupied(const darter_attention *attention)
{
    return (darter_zone){attention->filter.place, attention->phase == DARTER_ATTENTION_IDLE ? 0 : attention->reach};
}

void darter_eye_dismiss(darter_eye *eye)
{
    eye->ignored = (darter_zone){eye->attention.filter.place, 2 * eye->attention.reach};
    eye->ignore_for = DARTER_MILLISECONDS(100);
    eye->attention.phase = DARTER_ATTENTION_IDLE;
}

/* False if the turn is only the one expected. */
static bool find_turn(darter_eye *eye, const darter_view *view, const darter_memory *memory,
                                 const darter_glance *glance)
{
    darter_rotation guesses[2] = {glance->turn, eye->turn};
    eye->turn = glance->turn;
    if (glance->measured || darter_search_is_plain(&eye->search, memory)) {
        return glance->measured;
    }
    /* A hand-held camera ignores the commands, so the last turn carried on is the other guess. */
    int32_t longer = darter_min(darter_ratio(glance->dt, eye->last_dt), 8 * DARTER_Q16);
    for (int axis = 0; axis < 3; axis++) {
        guesses[1].about[axis] = darter_limit(darter_mul(guesses[1].about[axis], longer, 16), DARTER_RADIAN);
    }
    return darter_egomotion(view, memory, occupied(&eye->attention), guesses, &eye->turn);
}

/* The memory is worth keeping while it still covers what matters: the prey, or else the view. */
static bool needs_anchor(const darter_eye *eye, const darter_view *view, int32_t view_k)
{
    int32_t departure = darter_gaze_departure(&eye->gaze);
    if (eye->gaze.travel[0] > view_k * (1 << 20)) {
        return true;
    }
    if (eye->attention.phase == DARTER_ATTENTION_IDLE) {
        return departure > (eye->anchor_age < ANCHOR_LIFE ? FAR_FROM_ANCHOR : OFF_ANCHOR);
    }
    darter_point place = eye->attention.filter.place;
    int32_t margin = darter_margin(view->optics, place);
    return margin < 3 * DARTER_Q16 &&
           darter_margin(view->optics, darter_view_locate(view, place)) > margin + 2 * DARTER_Q16;
}

static darter_sighting sighting_of(const darter_attention *attention, const darter_view *view)
{
    darter_point anchored = darter_to_screen(view->optics, attention->filter.place);
    darter_point screen = darter_gaze_from_anchor(view->gaze, anchored).screen;
    /* A flat screen enlarges things by the cube of the secant of their bearing. */
    int32_t secant_squared = DARTER_Q16 + darter_mul(anchored.x, anchored.x, 24) + darter_mul(anchored.y, anchored.y, 24);
    int32_t enlarged = darter_mul(secant_squared, darter_sqrt((uint32_t)secant_squared), 8);
    /* And the anchor's pixels shrink it by however much the background has neared. */
    int32_t remaining = DARTER_Q16 - (view->gaze->travel[0] >> 12);
    enlarged = darter_mul(darter_mul(enlarged, remaining, 16), remaining, 16);
    return (darter_sighting){.tracking = true,
                             .pixel = darter_to_pixel(view->optics, screen),
                             .screen = screen,
                             .radius = darter_attention_radius(attention),
                             .area = darter_ratio(attention->area, enlarged)};
}

darter_sighting darter_eye_step(darter_eye *eye, const darter_dragonfly_tables *tables,
                                const darter_glance *glance, const darter_probe *probe)
{
    const darter_memory memory = darter_memory_at(tables, eye + 1);
    const darter_view view = {&tables->optics, &eye->gaze, glance->pixels};
    darter_attention *attention = &eye->attention;
    const int32_t dt = glance->dt;

    bool known = find_turn(eye, &view, &memory, glance);
    eye->last_dt = dt;
    eye->anchor_age = darter_min(eye->anchor_age + dt, ANCHOR_LIFE);
    eye->ignore_for = darter_max(eye->ignore_for - dt, 0);
    int32_t travelled = darter_parallax_step(&eye->search.parallax, &tables->eye, dt);
    /* Without a gyro, a wrong field of view would pass for travel. */
    darter_gaze_travel(&eye->gaze, glance->measured ? travelled : 0);
    darter_gaze_turn(&eye->gaze, &eye->turn);
    if (needs_anchor(eye, &view, tables->eye.k[71])) {
        darter_attention_reanchor(attention, &view);
        anchor(eye, tables, &memory);
    }
    darter_end_stage(probe, DARTER_STAGE_MOTION);

    bool was_tracking = attention->phase == DARTER_ATTENTION_TRACKING;
    int32_t effort = tables->eye.searching_effort;
    if (attention->phase != DARTER_ATTENTION_IDLE) {
        if (!known) {
            darter_attention_doubt(attention, darter_mul(darter_abs(eye->turn.about[1]) + darter_abs(eye->turn.about[2]), tables->optics.focal, 24));
        }
        darter_attention_step(attention, &tables->eye, &view, &memory, dt, &eye->search);
        darter_end_stage(probe, DARTER_STAGE_ATTENTION);
        effort = was_tracking && glance->measured ? tables->eye.tracking_effort : effort - (tables->eye.window == 7 ? 9 : 14);
    }

    darter_zone ignored = {eye->ignored.centre, eye->ignore_for ? eye->ignored.reach : 0};
    darter_candidate candidate = darter_search_step(&eye->search, &tables->eye, &view, &memory, dt, effort, attention->phase == DARTER_ATTENTION_TRACKING ? occupied(attention) : (darter_zone){{0, 0}, 0}, ignored);
    if (candidate.score && (attention->phase == DARTER_ATTENTION_IDLE || (attention->phase == DARTER_ATTENTION_CHECKING && attention->doubtful && (!candidate.doubtful || (candidate.score > attention->score * 3 / 2 && !darter_zone_touches(occupied(attention), candidate.place, 0)))))) {
        darter_attention_begin(attention, &tables->eye, &candidate);
    }
    darter_end_stage(probe, DARTER_STAGE_SEARCH);

    if (attention->phase != DARTER_ATTENTION_TRACKING) {
        return (darter_sighting){.tracking = false};
    }
    darter_sighting sighting = sighting_of(attention, &view);
    if (darter_margin(&tables->optics, sighting.pixel) < -DARTER_Q16 / 2) {
        attention->phase = DARTER_ATTENTION_IDLE;
        return (darter_sighting){.tracking = false};
    }
    sighting.fresh = !was_tracking;
    return sighting;
}
