#include "eye.h"

#include "egomotion.h"
#include "tile.h"

#define FAR_FROM_ANCHOR 16189000   /* 1 - cos 20°, in Q28 */
#define OFF_ANCHOR 367900          /* 3° */
#define FARTHEST_TRAVEL (90 << 20) /* Q28: 35% of the way to the background */
#define ANCHOR_LIFE DARTER_MILLISECONDS(600)
#define IGNORE_FOR DARTER_MILLISECONDS(100)

bool darter_eye_check(const darter_dragonfly_tables *tables)
{
    const darter_optics *optics = &tables->optics;
    const darter_eye_tables *eye = &tables->eye;
    return darter_between(optics->width, 21, 160) && darter_between(optics->height, 21, 120) &&
           darter_between(optics->focal, 3 * DARTER_Q16, 512 * DARTER_Q16) &&
           darter_between(optics->inverse_focal, (1 << 28) / 512, (1 << 28) / 3) &&
           darter_between(eye->tile, DARTER_PATCH_USUAL, DARTER_TILE_SIDE) &&
           (eye->window == 7 || eye->window == 9) && darter_between(eye->caution, 16, 16 * 256) &&
           eye->open_strays <= 16 && darter_between(eye->agility, 0, DARTER_VARIANCE_MAX) &&
           darter_between(eye->agility_per_area, 0, DARTER_VARIANCE_MAX) &&
           darter_between(eye->speed_doubt, 0, DARTER_VARIANCE_MAX) &&
           darter_between(eye->coast, 0, DARTER_SECOND);
}

static void anchor(darter_eye *eye, const darter_dragonfly_tables *tables,
                   const darter_memory *memory)
{
    darter_gaze_anchor(&eye->gaze);
    darter_memory_clear(tables, memory);
    darter_search_restart(&eye->search);
    eye->anchor_age = 0;
    eye->ignore_for = 0;
}

void darter_eye_reset(darter_eye *eye, const darter_dragonfly_tables *tables)
{
    darter_fill(eye, 0, sizeof *eye);
    eye->last_dt = 1;
    darter_search_reset(&eye->search);
    darter_memory memory = darter_memory_at(tables, eye + 1);
    anchor(eye, tables, &memory);
}

void darter_eye_dismiss(darter_eye *eye)
{
    eye->ignored = darter_attention_zone(&eye->attention);
    eye->ignored.reach *= 2;
    eye->ignore_for = IGNORE_FOR;
    eye->attention.phase = DARTER_ATTENTION_IDLE;
}

/* Sets the eye's turn. False if it is only the one expected. */
static bool find_turn(darter_eye *eye, const darter_scene *scene, const darter_glance *glance)
{
    /* A hand-held camera ignores the commands, so the last turn carried on is the other guess. */
    darter_rotation guesses[2] = {glance->turn, eye->turn};
    eye->turn = glance->turn;
    if (glance->measured || darter_search_is_plain(&eye->search, scene->memory)) {
        return glance->measured;
    }
    int32_t longer = darter_min(darter_ratio(glance->dt, eye->last_dt), 8 * DARTER_Q16);
    for (int axis = 0; axis < 3; axis++) {
        guesses[1].about[axis] =
            darter_bound(darter_mul(guesses[1].about[axis], longer, 16), DARTER_RADIAN);
    }
    return darter_egomotion(scene->view, scene->memory, darter_attention_zone(&eye->attention),
                            guesses, eye->search.exposure, &eye->turn);
}

/* The memory is worth keeping while it still covers what matters: the prey, or else the view. */
static bool needs_anchor(const darter_eye *eye, const darter_scene *scene)
{
    const darter_view *view = scene->view;
    /* A small eye has no time to fill a new memory while it follows prey, and only has time to
     * clear one for small prey that needs none. */
    const darter_target *target = &eye->attention.target;
    if (eye->attention.phase != DARTER_ATTENTION_IDLE && !scene->eye->tracking_effort &&
        (!target->in_open || target->reach > 5 * DARTER_Q16 / 2)) {
        return false;
    }
    if (eye->gaze.travel[0] > FARTHEST_TRAVEL) {
        return true;
    }
    if (eye->attention.phase == DARTER_ATTENTION_IDLE) {
        return darter_gaze_departure(&eye->gaze) >
               (eye->anchor_age < ANCHOR_LIFE ? FAR_FROM_ANCHOR : OFF_ANCHOR);
    }
    darter_point place = target->filter.place;
    int32_t margin = darter_margin(view->optics, place);
    return margin < 3 * DARTER_Q16 &&
           darter_margin(view->optics, darter_view_locate(view, place)) > margin + 2 * DARTER_Q16;
}

/* Brings the gaze up to this frame. False if it has only just been anchored. */
static DARTER_NOINLINE bool follow_body(darter_eye *eye, const darter_dragonfly_tables *tables,
                                        const darter_scene *scene, const darter_glance *glance)
{
    eye->sweep = (darter_point){0, 0};
    if (!find_turn(eye, scene, glance)) {
        eye->sweep = (darter_point){darter_mul(eye->turn.about[2], tables->optics.focal, 24),
                                    -darter_mul(eye->turn.about[1], tables->optics.focal, 24)};
        darter_target_doubt(&eye->attention.target,
                            darter_abs(eye->sweep.x) + darter_abs(eye->sweep.y));
        if (eye->obedience.held) {
            eye->turn = (darter_rotation){{0, 0, 0}};
        }
    }
    /* Without a gyro flaws always come in crowds, and a short memory answers them instead. */
    eye->search.wariness = glance->measured ? eye->search.wariness : 256;
    eye->last_dt = glance->dt;
    eye->search.clock += (uint32_t)glance->dt;
    eye->ignore_for = darter_max(eye->ignore_for - glance->dt, 0);
    eye->anchor_age = darter_min(eye->anchor_age + glance->dt, ANCHOR_LIFE);
    /* The eye's own turn stays as the gyro gave it: steering must not follow a near background. */
    darter_rotation corrected = eye->turn;
    int32_t travelled =
        darter_slip_step(&eye->search.slip, &tables->optics, &corrected, glance->dt);
    /* Without a gyro the turn already fits the image, and a wrong field of view would pass for
     * travel. */
    if (travelled && glance->measured) {
        darter_gaze_travel(&eye->gaze, travelled);
    }
    darter_gaze_turn(&eye->gaze, glance->measured ? &corrected : &eye->turn);
    if (!needs_anchor(eye, scene)) {
        return true;
    }
    darter_target_reanchor(&eye->attention.target, scene->view);
    anchor(eye, tables, scene->memory);
    return false;
}

static DARTER_NOINLINE void search(darter_eye *eye, const darter_scene *scene, int32_t effort)
{
    eye->ignored.reach = eye->ignore_for ? eye->ignored.reach : 0;
    darter_candidate candidate = darter_search_step(
        &eye->search, scene, effort, darter_attention_zone(&eye->attention), eye->ignored);
    if (candidate.score) {
        darter_attention_offer(&eye->attention, scene->eye, &candidate);
    }
}

static DARTER_NOINLINE void sight(darter_attention *attention, const darter_view *view,
                                  darter_sighting *prey)
{
    const darter_target *target = &attention->target;
    darter_point anchored = darter_to_screen(view->optics, target->filter.place);
    prey->screen = darter_gaze_from_anchor(view->gaze, anchored).screen;
    prey->pixel = darter_to_pixel(view->optics, prey->screen);
    prey->radius = target->reach / 2;
    prey->tracking = darter_margin(view->optics, prey->pixel) >= -DARTER_Q16 / 2;
    attention->phase = prey->tracking ? attention->phase : DARTER_ATTENTION_IDLE;
    /* A flat screen enlarges things by the cube of the secant of their bearing, and the anchor's
     * pixels shrink them by however much the background has neared. */
    int32_t secant_squared = darter_secant_squared(anchored);
    int32_t enlarged = darter_mul(secant_squared, darter_sqrt((uint32_t)secant_squared), 8);
    int32_t remaining = DARTER_Q16 - (view->gaze->travel[0] >> 12);
    prey->area =
        darter_ratio(target->area, darter_mul(darter_mul(enlarged, remaining, 16), remaining, 16));
}

void darter_eye_step(darter_eye *eye, const darter_dragonfly_tables *tables,
                     const darter_glance *glance, darter_sighting *prey, const darter_probe *probe)
{
    const darter_memory memory = darter_memory_at(tables, eye + 1);
    const darter_view view = {&tables->optics, &eye->gaze, glance->pixels};
    const darter_scene scene = {&tables->eye, &view,         &memory,
                                &eye->search, &eye->scratch, glance->dt};
    darter_attention *attention = &eye->attention;
    const bool was_tracking = attention->phase == DARTER_ATTENTION_TRACKING;
    prey->tracking = false;

    /* Whatever else a frame has to do comes out of the search's effort. */
    int32_t effort = tables->eye.searching_effort;
    if (!follow_body(eye, tables, &scene, glance)) {
        effort -= memory.width * memory.height / 1024 + 1;
    }
    darter_end_stage(probe, DARTER_STAGE_MOTION);

    if (attention->phase != DARTER_ATTENTION_IDLE) {
        const darter_point *place = &attention->target.filter.place, before = *place;
        darter_attention_step(attention, &scene);
        if (eye->sweep.x | eye->sweep.y) {
            darter_obedience_step(&eye->obedience, eye->sweep,
                                  (darter_point){place->x - before.x, place->y - before.y},
                                  glance->dt);
        }
        darter_end_stage(probe, DARTER_STAGE_ATTENTION);
        /* Without a gyro the whole memory has to be kept up, for its landmarks. */
        effort = !was_tracking || !glance->measured
                     ? effort - 2 * tables->eye.window + 4
                     : tables->eye.tracking_effort * (darter_attention_is_shaky(attention) ? 4 : 1);
    }
    if (effort >= DARTER_VISIT_EFFORT) {
        search(eye, &scene, effort);
    }
    if (attention->phase == DARTER_ATTENTION_TRACKING) {
        sight(attention, &view, prey);
        prey->fresh = !was_tracking || !attention->target.age;
    }
    darter_end_stage(probe, DARTER_STAGE_SEARCH);
}
