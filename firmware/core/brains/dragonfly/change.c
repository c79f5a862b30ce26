#include "change.h"

#include "spot.h"
#include "tile.h"

/* Plain numbers are Q8 factors; docs/eye.md says how they were chosen. */
#define FIRST_AVERAGE 13 /* visits over which the background is a plain mean */
#define FIRST_LOOK 3     /* visits before a change means anything */
#define CHANGE_MEMORY DARTER_MILLISECONDS(6)
#define LONGEST_SPAN DARTER_MILLISECONDS(730)
#define STALE_MISMATCH (120 * 16) /* Q16; at 16 times this the span halves */
#define BACKGROUND_NOISE 200      /* its variance over a pixel's, times its visits */
#define LEAST_NOISE (16 * DARTER_GREY * 3 / 4)
#define MOST_NOISE (16 * DARTER_GREY * 64)
#define NEIGHBOUR_WEIGHT 100
#define THRESHOLD 2200   /* in mean sizes of the change's noise */
#define OVER_UNREST 1400 /* a suspect must also stand out from its own tile */
#define BRIGHT_SHARE 200
#define QUIET_UNREST 280
#define MISMATCH_GAIN 1400
#define MISMATCH_MEMORY DARTER_MILLISECONDS(30)
#define LEAST_TEXTURE (20 * DARTER_GREY)
#define FULL_SHIFT 60 /* of a pixel, by which resampling errors are at their worst */
#define SLIP 9
#define SMEAR 110
#define TELLING_RIVAL 120 /* a score */
#define MOST_WARINESS 1100
#define DOUBTFUL_BLAME 81 /* of the threshold */
#define GHOST_LIKENESS 140
#define LANDMARK_STEEPNESS (12 * DARTER_GREY)

static const darter_cell *cell_of(const darter_suspect *suspect, const darter_memory *memory)
{
    return memory->cells + suspect->y * memory->width + suspect->x;
}

static int32_t score_of(const darter_suspect *suspect, const darter_scene *scene, int32_t blame)
{
    return darter_search_score(scene, (darter_point){suspect->x, suspect->y}, suspect->response,
                               suspect->noise + blame);
}

/* Dark prey leaves a bright ghost, so while either would do, bright prey has more to prove. */
static bool is_second_choice(const darter_scene *scene, int32_t polarity)
{
    return polarity > 0 && darter_search_wants(scene->eye, -1);
}

static void note(darter_changes *changes, const darter_scene *scene, darter_point at,
                 int32_t polarity, int32_t noise, int32_t unrest)
{
    const int32_t width = scene->memory->width;
    if (!darter_search_wants(scene->eye, polarity) || at.x < 2 || at.y < 2 || at.x >= width - 2 ||
        at.y >= scene->memory->height - 2) {
        return;
    }
    darter_suspect found = {(uint8_t)at.x, (uint8_t)at.y, (int8_t)polarity,
                            .noise = noise * THRESHOLD / 256};
    const darter_cell *cell = cell_of(&found, scene->memory);
    int32_t beside = cell[-1].change + cell[1].change + cell[-width].change + cell[width].change;
    int32_t response = polarity * (cell->change + beside * NEIGHBOUR_WEIGHT / 256);
    found.response = is_second_choice(scene, polarity) ? response * BRIGHT_SHARE / 256 : response;
    if (found.response < found.noise || response * 256 < unrest * OVER_UNREST) {
        return;
    }
    found.score = score_of(&found, scene, darter_blame(scene->search->flaws, cell, width));
    darter_suspect *weakest = changes->suspects;
    for (darter_suspect *other = weakest + 1; other < changes->suspects + DARTER_SUSPECTS;
         other++) {
        weakest = other->score < weakest->score ? other : weakest;
    }
    if (found.score > weakest->score) {
        *weakest = found;
    }
}

static darter_tile_rates rates_for(const darter_tile *tile, const darter_search *search)
{
    uint32_t since = search->clock - tile->visited_at;
    int32_t elapsed = since < DARTER_SECOND / 2 ? (int32_t)since : DARTER_SECOND / 2;
    darter_tile_rates rates = {.background = darter_share(elapsed, search->memory_span) >> 4,
                               .change = darter_share(elapsed, CHANGE_MEMORY) >> 4};
    if (tile->visits < FIRST_AVERAGE) {
        rates.background = darter_max(rates.background, 4096 / (tile->visits + 1));
    }
    return rates;
}

void darter_change_compare(darter_changes *changes, darter_search *search,
                           const darter_scene *scene, darter_tile *tile, const darter_patch *patch,
                           const int16_t *greys, bool inside)
{
    darter_tile_rates rates = rates_for(tile, search);
    /* Of a pixel's noise, this much gets through the two averages into the change. */
    int32_t variance = rates.change * DARTER_Q16 / (8192 - rates.change) +
                       BACKGROUND_NOISE * 256 / darter_clamp(tile->visits, 4, FIRST_AVERAGE);
    int32_t noise = search->noise * darter_sqrt((uint32_t)variance) / 256;
    rates.quiet = noise * THRESHOLD / (16 * 256 * 3);
    rates.gain = search->exposure = darter_tile_gain(scene->memory, patch, greys, search->exposure);
    darter_tile_change change =
        darter_tile_update(scene->memory, patch, greys, rates, inside && tile->whole);
    tile->whole |= inside;
    if (!tile->visits) {
        return;
    }

    changes->excess += darter_max(change.unrest - noise * QUIET_UNREST / 256, 0) / 16;
    changes->texture += tile->texture;
    if (tile->steepness > LANDMARK_STEEPNESS) {
        darter_slip_note(&search->slip, scene->view, scene->memory,
                         darter_tile_place(patch, tile->landmark));
    }
    if (tile->visits < FIRST_LOOK) {
        return;
    }
    /* This settles where a third of the tiles are quieter. */
    search->noise += change.unrest > noise ? search->noise / 128 : -search->noise / 64;
    search->noise = darter_clamp(search->noise, LEAST_NOISE, MOST_NOISE);
    if (change.extremes.darkest != DARTER_NO_SAMPLE) {
        note(changes, scene, darter_tile_place(patch, change.extremes.darkest), -1, noise / 16,
             change.unrest / 16);
    }
    if (change.extremes.brightest != DARTER_NO_SAMPLE) {
        note(changes, scene, darter_tile_place(patch, change.extremes.brightest), 1, noise / 16,
             change.unrest / 16);
    }
}

/* The best score away from the best suspect. Prey is one thing, whereas flaws come in crowds. */
static int32_t rival_score(const darter_changes *changes)
{
    const darter_suspect *best = changes->suspects, *end = best + DARTER_SUSPECTS;
    for (const darter_suspect *other = best; other < end; other++) {
        best = other->score > best->score ? other : best;
    }
    int32_t rival = 0;
    for (const darter_suspect *other = changes->suspects; other < end; other++) {
        if (darter_abs(other->x - best->x) + darter_abs(other->y - best->y) > 8) {
            rival = darter_max(rival, other->score);
        }
    }
    return rival;
}

void darter_change_review(darter_changes *changes, darter_search *search, const darter_scene *scene)
{
    if (changes->texture) {
        int32_t share =
            darter_min(darter_ratio(changes->excess, changes->texture + LEAST_TEXTURE), DARTER_Q16);
        int32_t mismatch = share * MISMATCH_GAIN / 256;
        search->mismatch =
            darter_max(mismatch, darter_toward(search->mismatch, mismatch,
                                               darter_share(scene->dt, MISMATCH_MEMORY)));
    }
    /* The worse the memory fits, the sooner it is replaced, until it fits again. */
    int32_t stale = search->mismatch / STALE_MISMATCH;
    int32_t squared = darter_min(stale * stale, 2048);
    search->memory_span =
        LONGEST_SPAN / (256 + darter_min(squared + squared * squared / 64, 16384)) * 256;

    const darter_gaze *gaze = scene->view->gaze;
    const int32_t focal = scene->view->optics->focal;
    int32_t angle =
        darter_sqrt((uint32_t)darter_clamp(darter_gaze_departure(gaze), 0, 1 << 20) * 2);
    int32_t shift =
        darter_mul(angle, focal, 22) + darter_mul(darter_abs(gaze->travel[0]), focal, 37);
    search->moved = darter_clamp(shift * 256 / FULL_SHIFT, search->moved, 256);
    int32_t rival = changes->rival = rival_score(changes);
    search->wariness += rival > TELLING_RIVAL && search->moved == 256 ? search->wariness / 6
                                                                      : -search->wariness / 256;
    search->wariness = darter_clamp(search->wariness, 256, MOST_WARINESS);
    int32_t resampling = search->moved * search->wariness / 256;
    search->flaws = (darter_flaws){search->mismatch + resampling * SLIP, resampling * SMEAR};
}

/* How far a cell's background stands out from that two cells away. */
static int32_t remembered_contrast(const darter_cell *cell, int32_t width)
{
    return cell->background - (cell[-2].background + cell[2].background +
                               cell[-2 * width].background + cell[2 * width].background) /
                                  4;
}

darter_candidate darter_change_judge(const darter_suspect *suspect, const darter_scene *scene)
{
    const int32_t width = scene->memory->width, polarity = suspect->polarity;
    const darter_cell *cell = cell_of(suspect, scene->memory);
    int32_t blame = darter_blame(scene->search->flaws, cell, width);
    darter_candidate found = {.place = darter_whole_pixels((darter_point){suspect->x, suspect->y}),
                              .polarity = polarity};
    int32_t score = score_of(suspect, scene, blame);
    if (score < DARTER_PASS_MARK) {
        return found;
    }
    /* A dead pixel is in the memory too, until the gaze moves. */
    int32_t change = polarity * cell->change, before = polarity * remembered_contrast(cell, width);
    if ((scene->search->moved == 256 || darter_abs(before) > change) &&
        darter_spot_is_sharp(scene->view, darter_view_locate(scene->view, found.place), polarity)) {
        return found;
    }
    /* Where prey has left, the change only fills in what stood out before. */
    bool ghostly = darter_abs(before + change) < change * GHOST_LIKENESS / 256;
    found.score = ghostly ? darter_max(score / 3, DARTER_PASS_MARK) : score;
    found.doubtful = ghostly || is_second_choice(scene, polarity) ||
                     blame > suspect->noise * DOUBTFUL_BLAME / 256;
    return found;
}
