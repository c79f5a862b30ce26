#include "search.h"

#include "change.h"
#include "spot.h"
#include "tile.h"

#define SURVEY_EVERY 32 /* visits, in clutter */
#define FIRST_SPAN DARTER_MILLISECONDS(300)
/* In sixteenths of the mean size of a pixel's noise. */
#define SPOT_CONTRAST 52
#define SPOT_RANGE 96
#define BUSY_RANGE 112
#define CLEAN_SPOT_CONTRAST 100

typedef struct {
    darter_search *search;
    const darter_scene *scene;
    darter_zone occupied, ignored;
    int32_t effort;
    bool plain;
    bool exploring; /* it may be plain, so seeing all of it comes before averaging any */
    darter_changes changes;
    darter_candidate best;
} pass;

void darter_search_reset(darter_search *search)
{
    *search =
        (darter_search){.noise = 16 * 2 * DARTER_GREY, .wariness = 256, .memory_span = FIRST_SPAN};
    darter_search_restart(search);
}

void darter_search_restart(darter_search *search)
{
    search->exposure = DARTER_GAIN_ONE;
    search->acute = search->outer = (darter_point){0, 0};
    search->surveyed = search->busy = 0;
    search->moved = 0;
    search->lead.score = 0;
    search->outer_is_owed = false;
}

static bool would_beat(const pass *run, const darter_candidate *candidate,
                       const darter_candidate *rival)
{
    return candidate->score >= DARTER_PASS_MARK && candidate->score > rival->score &&
           !darter_zone_touches(run->ignored, candidate->place, 0);
}

/* Whether there is an isolated spot here, be it prey or not. */
static bool consider_spot(pass *run, darter_point at, int32_t polarity)
{
    const darter_scene *scene = run->scene;
    darter_point seen = darter_view_locate(scene->view, darter_whole_pixels(at));
    darter_spot spot = darter_spot_at(scene->view, seen, polarity);
    int32_t needed = darter_search_grain(run->search) * SPOT_CONTRAST / 256;
    darter_candidate found = {darter_whole_pixels(at), polarity, spot.radius,
                              darter_search_score(scene, at, spot.contrast, needed),
                              .in_open = true};
    run->effort--;
    darter_candidate *lead = &run->search->lead;
    if (darter_search_wants(scene->eye, polarity) && would_beat(run, &found, lead) &&
        !darter_spot_is_sharp(scene->view, seen, polarity)) {
        *lead = found;
    }
    return spot.contrast >= needed;
}

static void survey(pass *run, darter_tile *tile, const darter_patch *patch, const int16_t *greys,
                   bool upright)
{
    darter_search *search = run->search;
    const darter_memory *memory = run->scene->memory;
    darter_extremes extremes = darter_tile_survey(tile, patch, greys, upright);
    run->effort--;
    bool busy = extremes.range - extremes.shading >
                darter_search_grain(search) * BUSY_RANGE / 256 + 4 * DARTER_GREY;
    /* Once the scene is known to be cluttered, telling spots from clutter is not worth its cost. */
    bool hopeful = run->plain || search->busy - tile->busy <= memory->columns * memory->rows / 4;
    if (hopeful && extremes.range > darter_search_grain(search) * SPOT_RANGE / 256) {
        busy &= !(consider_spot(run, darter_tile_place(patch, extremes.darkest), -1) ||
                  consider_spot(run, darter_tile_place(patch, extremes.brightest), 1));
    }
    search->busy = (uint16_t)(search->busy + busy - tile->busy);
    tile->busy = busy;
}

static bool is_due_for_survey(const pass *run, const darter_tile *tile, darter_point at)
{
    const darter_memory *memory = run->scene->memory;
    bool nearly_plain = run->search->busy < memory->columns * memory->rows / 4;
    return run->plain || !tile->visits || (tile->busy && nearly_plain) ||
           (tile->visits + at.x + 3 * at.y) % SURVEY_EVERY == 0;
}

static void visit(pass *run, darter_point at)
{
    const darter_scene *scene = run->scene;
    const darter_memory *memory = scene->memory;
    darter_tile *tile = memory->tiles + at.y * memory->columns + at.x;
    darter_patch patch = darter_memory_patch(memory, at.x, at.y);
    int32_t half = (memory->side - 1) * DARTER_Q16 / 2;
    if ((run->exploring && tile->visits) ||
        darter_zone_touches(
            run->occupied,
            (darter_point){patch.left * DARTER_Q16 + half, patch.top * DARTER_Q16 + half}, half)) {
        return;
    }
    int16_t *greys = scene->scratch->greys;
    bool inside = darter_sample(scene->view, &patch, greys);
    run->effort -= DARTER_VISIT_EFFORT + !inside;
    if (is_due_for_survey(run, tile, at)) {
        survey(run, tile, &patch, greys, (at.x + at.y) & 1);
    }
    if (scene->eye->sees & DARTER_SEES_MOTION) {
        darter_change_compare(&run->changes, run->search, scene, tile, &patch, greys, inside);
    }
    run->search->surveyed = (uint16_t)(run->search->surveyed + !tile->visits);
    tile->visited_at = run->search->clock;
    tile->visits = (uint8_t)(tile->visits == 255 ? 256 - SURVEY_EVERY : tile->visits + 1);
}

/* Moves a cursor on by one, row by row, through a grid of this size. */
static void advance(darter_point *cursor, darter_point size)
{
    if (++cursor->x == size.x) {
        *cursor = (darter_point){0, cursor->y + 1 == size.y ? 0 : cursor->y + 1};
    }
}

static void visit_tiles(pass *run)
{
    darter_search *search = run->search;
    darter_point all = {run->scene->memory->columns, run->scene->memory->rows};
    darter_point rim = {(all.x + 2) / 4, (all.y + 2) / 4};
    darter_point acute = {all.x - 2 * rim.x, all.y - 2 * rim.y};
    /* Until the acute zone is remembered it gets everything, so that it all has one exposure. */
    int32_t kept = search->surveyed < acute.x * acute.y ? 0 : run->effort / (run->plain ? 2 : 4);
    for (int32_t left = search->outer_is_owed ? 0 : acute.x * acute.y;
         left && run->effort >= kept + DARTER_VISIT_EFFORT; left--) {
        visit(run, (darter_point){rim.x + search->acute.x, rim.y + search->acute.y});
        advance(&search->acute, acute);
    }
    search->outer_is_owed =
        run->effort < DARTER_VISIT_EFFORT && search->surveyed >= acute.x * acute.y;
    for (int32_t left = all.x * all.y; left && run->effort >= DARTER_VISIT_EFFORT; left--) {
        darter_point at = search->outer;
        if (at.x < rim.x || at.y < rim.y || at.x >= all.x - rim.x || at.y >= all.y - rim.y) {
            visit(run, at);
        }
        advance(&search->outer, all);
    }
}

static void judge_changes(pass *run)
{
    const darter_scene *scene = run->scene;
    for (int i = 0; i < DARTER_SUSPECTS; i++) {
        if (run->changes.suspects[i].score) {
            darter_candidate found = darter_change_judge(run->changes.suspects + i, scene);
            if (run->search->wariness > DARTER_WARY && found.score < 2 * run->changes.rival) {
                continue;
            }
            run->best = would_beat(run, &found, &run->best) ? found : run->best;
        }
    }
    if (run->best.score) {
        /* A small eye has no time to size up what its survey of a plain scene passed over. */
        darter_spot spot = {0, 0};
        if (!run->plain || scene->eye->tracking_effort) {
            spot = darter_spot_at(scene->view, darter_view_locate(scene->view, run->best.place),
                                  run->best.polarity);
        }
        bool clean = spot.contrast > darter_search_grain(run->search) * CLEAN_SPOT_CONTRAST / 256;
        /* Against a plain scene's own surround, ghosts vanish. */
        run->best.radius = clean ? spot.radius : run->plain ? DARTER_LEAST_SURROUND : 0;
        run->best.doubtful &= !run->plain;
        run->best.in_open = run->plain;
    }
}

darter_candidate darter_search_step(darter_search *search, const darter_scene *scene,
                                    int32_t effort, darter_zone occupied, darter_zone ignored)
{
    pass run = {search,
                scene,
                occupied,
                ignored,
                effort,
                .plain = !(scene->eye->sees & DARTER_SEES_MOTION) ||
                         darter_search_is_plain(search, scene->memory)};
    run.exploring = !occupied.reach &&
                    search->surveyed < scene->memory->columns * scene->memory->rows &&
                    search->busy <= darter_search_most_busy(scene->memory);
    visit_tiles(&run);
    darter_change_review(&run.changes, search, scene);
    /* A spot in a plain scene is the better lead: following it needs no memory. */
    if (search->lead.score && (run.plain || darter_search_is_plain(search, scene->memory))) {
        run.best = search->lead;
    } else {
        judge_changes(&run);
    }
    if (run.plain || search->surveyed == scene->memory->columns * scene->memory->rows) {
        search->lead.score = 0;
    }
    return run.best;
}
