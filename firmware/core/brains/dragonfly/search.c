#include "search.h"

#include "spot.h"
#include "tile.h"

#define K(i) (run->eye->k[i])
#define VISIT_EFFORT 4
#define SURVEY_EFFORT 1
#define SURVEY_EVERY 32 /* visits, in clutter */
#define BUSY_RANGE (24 * DARTER_GREY)
#define FAINTEST_SPOT (5 * DARTER_GREY)
#define LEAST_NOISE (16 * DARTER_GREY * 3 / 4)
#define MOST_NOISE (16 * DARTER_GREY * 64)
#define SUSPECTS 4

/* A change that stands out from the noise, and may yet be put down to texture. */
typedef struct {
    darter_point at; /* whole pixels */
    int32_t polarity, response, noise; /* greys */
    int32_t score;
} suspect;

typedef struct {
    darter_search *search;
    const darter_eye_tables *eye;
    const darter_view *view;
    const darter_memory *memory;
    darter_zone occupied, ignored;
    int32_t effort;
    bool plain;
    int32_t excess, texture; /* sums over the tiles visited, of unrest above noise and of texture */
    suspect suspects[SUSPECTS];
    darter_candidate best;
} pass;

void darter_search_reset(darter_search *search)
{
    *search = (darter_search){.noise = 16 * DARTER_GREY * 2, .memory_span = DARTER_MILLISECONDS(300)};
    darter_search_restart(search);
}

void darter_search_restart(darter_search *search)
{
    search->exposure = DARTER_GAIN_ONE;
    search->acute = search->outer = (darter_point){0, 0};
    search->surveyed = search->busy = 0;
    search->moved = 0;
}

bool darter_search_is_plain(const darter_search *search, const darter_memory *memory)
{
    int32_t tiles = memory->columns * memory->rows;
    return search->surveyed == tiles && search->busy <= tiles / 16;
}

static bool wanted(const pass *run, int32_t polarity)
{
    return run->eye->sees & (polarity < 0 ? DARTER_SEES_DARK : DARTER_SEES_BRIGHT);
}

/* Q8 of evidence over what is needed. More is needed far from the axis. */
static int32_t score_of(const pass *run, darter_point at, int32_t evidence, int32_t needed)
{
    const darter_optics *optics = run->view->optics;
    int32_t aside = darter_abs(2 * at.x - optics->width) + darter_abs(2 * at.y - optics->height);
    int32_t caution = run->eye->caution + run->eye->caution * aside * K(0) / (optics->width * 256);
    return darter_ratio(evidence, darter_mul(needed, caution, 8) + 1) >> 8;
}

static void propose(pass *run, darter_candidate candidate)
{
    if (candidate.score >= 256 && candidate.score > run->best.score &&
        !darter_zone_touches(run->ignored, candidate.place, 0)) {
        run->best = candidate;
    }
}

/* Whether there is an isolated spot here, be it prey or not. */
static bool consider_spot(pass *run, darter_point at, int32_t polarity)
{
    darter_point seen = darter_view_locate(run->view, darter_whole_pixels(at));
    darter_spot spot = darter_spot_at(run->view, seen, polarity);
    int32_t needed = darter_max(FAINTEST_SPOT, run->search->noise * K(1) / 256);
    int32_t score = score_of(run, at, spot.contrast, needed);
    if (run->plain && wanted(run, polarity) && score > darter_max(run->best.score, 255) && !darter_spot_is_sharp(run->view, seen, polarity)) {
        propose(run, (darter_candidate){darter_whole_pixels(at), polarity, spot.radius, score, false});
    }
    return spot.contrast >= needed;
}

static void survey(pass *run, darter_tile *tile, const darter_patch *patch, const int16_t *greys,
                   bool upright)
{
    darter_search *search = run->search;
    darter_extremes extremes = darter_tile_survey(tile, patch, greys, upright);
    run->effort -= SURVEY_EFFORT;
    bool busy = extremes.range > search->noise * K(17) / 256 + K(18) * DARTER_GREY;
    /* Once the scene is known to be cluttered, telling spots from clutter is not worth its cost. */
    bool hopeful = run->plain || search->busy - tile->busy <= run->memory->columns * run->memory->rows / 4;
    if (hopeful && extremes.range > search->noise * K(2) / 256) {
        run->effort -= SURVEY_EFFORT;
        busy &= !(consider_spot(run, darter_tile_place(patch, extremes.darkest), -1) ||
                  consider_spot(run, darter_tile_place(patch, extremes.brightest), 1));
    }
    search->busy = (uint16_t)(search->busy + busy - tile->busy);
    tile->busy = busy;
}

static void consider_change(pass *run, darter_point at, int32_t polarity, int32_t noise, int32_t unrest)
{
    const darter_optics *optics = run->view->optics;
    const int32_t width = optics->width;
    if (!wanted(run, polarity) || at.x < 2 || at.y < 2 || at.x >= width - 2 || at.y >= optics->height - 2) {
        return;
    }
    const darter_cell *cell = run->memory->cells + at.y * width + at.x;
    int32_t beside = cell[-1].change + cell[1].change + cell[-width].change + cell[width].change;
    int32_t response = polarity * (cell->change + beside * K(3) / 256);
    suspect found = {at, polarity, response, noise * K(4) / 256, 0};
    if (polarity > 0 && wanted(run, -1)) {
        /* Dark prey leaves a bright ghost where it was, so bright prey has more to prove. */
        found.response = response * K(5) / 256;
    }
    if (found.response < found.noise || response * 256 < unrest * K(6)) {
        return;
    }
    found.score = score_of(run, at, found.response,
                           found.noise + darter_blame(run->search->flaws, cell, width));
    suspect *weakest = run->suspects;
    for (suspect *other = weakest + 1; other < run->suspects + SUSPECTS; other++) {
        weakest = other->score < weakest->score ? other : weakest;
    }
    if (found.score > weakest->score) {
        *weakest = found;
    }
}

static void compare(pass *run, darter_tile *tile, const darter_patch *patch, const int16_t *greys, bool inside)
{
    darter_search *search = run->search;
    uint32_t since = search->clock - tile->visited_at;
    int32_t elapsed = since < DARTER_SECOND / 2 ? (int32_t)since : DARTER_SECOND / 2;
    int32_t averaged = darter_min(tile->visits, K(7));
    darter_tile_rates rates = {
        .gain = darter_tile_gain(run->memory, patch, greys, search->exposure),
        .background = darter_share(elapsed, search->memory_span) >> 4,
        .change = darter_share(elapsed, DARTER_MILLISECONDS(K(9))) >> 4};
    if (tile->visits < K(7)) {
        rates.background = darter_max(rates.background, 4096 / (tile->visits + 1));
    }
    /* Q8 of the share of a pixel's noise that the two averages let into the change. */
    int32_t passed = darter_sqrt((uint32_t)(rates.change * DARTER_Q16 / (8192 - rates.change) + K(10) * 256 / darter_max(averaged, 4)));
    int32_t noise = search->noise * passed / 256;
    rates.quiet = noise * K(4) / (16 * 256 * 3);
    darter_tile_change change = darter_tile_update(run->memory, patch, greys, rates, inside && tile->whole);
    search->exposure = rates.gain;
    tile->whole |= inside;
    if (!tile->visits) {
        return;
    }

    if (tile->visits >= 3) {
        /* Settles where a third of the tiles are quieter. */
        search->noise += change.unrest > noise ? search->noise / 128 : -search->noise / 64;
        search->noise = darter_clamp(search->noise, LEAST_NOISE, MOST_NOISE);
    }
    run->excess += darter_max(change.unrest - noise * K(11) / 256, 0) / 16;
    run->texture += tile->texture;
    if (tile->steepness > 12 * DARTER_GREY) {
        darter_parallax_note(&search->parallax, run->view, run->memory, darter_tile_place(patch, tile->landmark));
    }
    if (tile->visits >= K(12) && change.extremes.darkest != DARTER_NO_SAMPLE) {
        consider_change(run, darter_tile_place(patch, change.extremes.darkest), -1, noise / 16, change.unrest / 16);
    }
    if (tile->visits >= K(12) && change.extremes.brightest != DARTER_NO_SAMPLE) {
        consider_change(run, darter_tile_place(patch, change.extremes.brightest), 1, noise / 16, change.unrest / 16);
    }
}

static void visit(pass *run, darter_point at)
{
    const darter_memory *memory = run->memory;
    darter_tile *tile = memory->tiles + at.y * memory->columns + at.x;
    darter_patch patch = darter_memory_patch(memory, at.x, at.y);
    int32_t half = (memory->side - 1) * DARTER_Q16 / 2;
    darter_point middle = {patch.left * DARTER_Q16 + half, patch.top * DARTER_Q16 + half};
    if (darter_zone_touches(run->occupied, middle, half)) {
        return;
    }
    int16_t greys[DARTER_PATCH_SAMPLES];
    bool inside = darter_sample(run->view, &patch, greys);
    run->effort -= inside ? VISIT_EFFORT : VISIT_EFFORT + 1;
    if (run->plain || !tile->visits || (tile->visits + at.x + 3 * at.y) % SURVEY_EVERY == 0 || (tile->busy && run->search->busy < memory->columns * memory->rows / 4)) {
        survey(run, tile, &patch, greys, (at.x + at.y) & 1);
    }
    if (run->eye->sees & DARTER_SEES_MOTION) {
        compare(run, tile, &patch, greys, inside);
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
    darter_point all = {run->memory->columns, run->memory->rows};
    darter_point rim = {(all.x + 2) / 4, (all.y + 2) / 4};
    darter_point acute = {all.x - 2 * rim.x, all.y - 2 * rim.y};
    int32_t kept = search->surveyed ? run->effort / 4 : 0;
    for (int32_t left = acute.x * acute.y; left && run->effort >= kept + VISIT_EFFORT; left--) {
        visit(run, (darter_point){rim.x + search->acute.x, rim.y + search->acute.y});
        advance(&search->acute, acute);
    }
    for (int32_t left = all.x * all.y; left && run->effort >= VISIT_EFFORT; left--) {
        darter_point at = search->outer;
        if (at.x < rim.x || at.y < rim.y || at.x >= all.x - rim.x || at.y >= all.y - rim.y) {
            visit(run, at);
        }
        advance(&search->outer, all);
    }
}

/* How far a cell's background stands out from that two cells away. */
static int32_t remembered_contrast(const darter_cell *cell, int32_t width)
{
    return cell->background - (cell[-2].background + cell[2].background + cell[-2 * width].background + cell[2 * width].background) / 4;
}

static void judge(pass *run, const suspect *found)
{
    const int32_t width = run->memory->width;
    const darter_cell *cell = run->memory->cells + found->at.y * width + found->at.x;
    int32_t blame = darter_blame(run->search->flaws, cell, width);
    int32_t score = score_of(run, found->at, found->response, found->noise + blame);
    if (score < 256) {
        return;
    }
    /* A dead pixel is in the memory too, until the gaze moves. */
    darter_point place = darter_whole_pixels(found->at);
    int32_t change = found->polarity * cell->change, before = found->polarity * remembered_contrast(cell, width);
    if ((run->search->moved == 256 || darter_abs(before) > change) &&
        darter_spot_is_sharp(run->view, darter_view_locate(run->view, place), found->polarity)) {
        return;
    }
    /* Where prey has left, the change only fills in what stood out before. */
    bool ghostly = darter_abs(before + change * K(69) / 256) < change * K(70) / 256;
    bool doubtful = ghostly || (found->polarity > 0 && wanted(run, -1)) || blame > found->noise * K(16) / 256;
    propose(run, (darter_candidate){place, found->polarity, 0, ghostly ? darter_max(score / 3, 256) : score, doubtful});
}

darter_candidate darter_search_step(darter_search *search, const darter_eye_tables *eye,
                                    const darter_view *view, const darter_memory *memory, int32_t dt,
                                    int32_t effort, darter_zone occupied, darter_zone ignored)
{
    search->clock += (uint32_t)dt;
    if (effort < VISIT_EFFORT) {
        return (darter_candidate){.score = 0};
    }
    pass whole = {search, eye, view, memory, occupied, ignored, effort, .plain = false};
    pass *run = &whole;
    run->plain = !(eye->sees & DARTER_SEES_MOTION) || darter_search_is_plain(search, memory);
    visit_tiles(run);
    if (run->texture) {
        int32_t mismatch = darter_mul(darter_min(darter_ratio(run->excess, run->texture + K(14) * DARTER_GREY), DARTER_Q16), K(13), 8);
        search->mismatch = darter_max(mismatch, darter_toward(search->mismatch, mismatch, darter_share(dt, DARTER_MILLISECONDS(K(15)))));
    }
    int32_t pixels = darter_mul(darter_sqrt((uint32_t)darter_clamp(darter_gaze_departure(view->gaze), 0, 1 << 20) * 2), view->optics->focal, 22);
    search->moved = darter_clamp((pixels + darter_mul(view->gaze->travel[0], view->optics->focal, 37)) * 256 / K(20), search->moved, 256);
    int32_t stale = search->mismatch / (K(23) * 16);
    search->memory_span = DARTER_MILLISECONDS(K(8)) / (256 + darter_min(stale * stale, 8192)) * 256;
    search->flaws = (darter_flaws){search->mismatch + search->moved * K(21), search->moved * K(22)};
    /* A spot in a plain scene is the better lead: following it needs no memory. */
    for (int i = 0; i < SUSPECTS && !run->best.radius; i++) {
        if (run->suspects[i].score) {
            judge(run, run->suspects + i);
        }
    }
    if (run->best.score && !run->best.radius) {
        darter_spot spot = darter_spot_at(view, darter_view_locate(view, run->best.place), run->best.polarity);
        run->best.radius = spot.contrast > search->noise * K(19) / 256 ? spot.radius : 0;
    }
    return run->best;
}
