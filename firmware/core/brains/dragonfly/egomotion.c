#include "egomotion.h"

#include "tile.h"

#define MOST_LANDMARKS 32
#define FEWEST_LANDMARKS 5
#define LEAST_STEEPNESS (14 * DARTER_GREY)
#define REFINEMENTS 2

typedef struct {
    uint8_t x, y;
} landmark;

typedef struct {
    const darter_view *view;
    const darter_memory *memory;
    int32_t count;
    int32_t steepness; /* grey, the landmarks' mean */
    landmark at[MOST_LANDMARKS];
} landmarks;

typedef struct {
    darter_rotation turn; /* the one tried, moved toward a better fit */
    int32_t misfit;       /* grey, the landmarks' mean */
    int32_t gain;         /* of exposure */
} alignment;

static void gather(landmarks *marks, darter_zone occupied)
{
    const darter_memory *memory = marks->memory;
    const darter_optics *optics = marks->view->optics;
    int32_t tiles = memory->columns * memory->rows, usable = 0, owed = 0;
    for (int32_t i = 0; i < tiles; i++) {
        usable += memory->tiles[i].steepness >= LEAST_STEEPNESS;
    }
    for (int32_t i = 0; i < tiles; i++) {
        const darter_tile *tile = memory->tiles + i;
        /* An even share of the usable tiles, so that the landmarks span the view. */
        if (tile->steepness < LEAST_STEEPNESS || (owed += MOST_LANDMARKS) < usable) {
            continue;
        }
        owed -= usable;
        darter_patch patch = darter_memory_patch(memory, i % memory->columns, i / memory->columns);
        darter_point at = darter_tile_place(&patch, tile->landmark);
        if (memory->cells[at.y * optics->width + at.x].background &&
            !darter_zone_touches(occupied, darter_whole_pixels(at), 0)) {
            marks->at[marks->count++] = (landmark){(uint8_t)at.x, (uint8_t)at.y};
            marks->steepness += tile->steepness;
        }
    }
    marks->steepness /= darter_max(marks->count, 1);
}

/* How the grey at a place changes with a turn about each axis, in levels a pixel of turn. */
static void sensitivities(const darter_view *view, darter_point pixel, int32_t slopes[3])
{
    const int32_t width = view->optics->width;
    const uint8_t *above = view->pixels + (pixel.y >> 16) * width + (pixel.x >> 16),
                  *below = above + width;
    int32_t across = above[1] - above[0] + below[1] - below[0],
            down = below[0] - above[0] + below[1] - above[1];
    darter_point screen = darter_to_screen(view->optics, pixel);
    int32_t x = screen.x >> 14, y = screen.y >> 14, outward = (across * x + down * y) >> 6;
    slopes[0] = (across * y - down * x) >> 7;
    slopes[1] = (down + ((outward * y) >> 6)) >> 1;
    slopes[2] = -(across + ((outward * x) >> 6)) >> 1;
}

/* Tries a turn at the exposure of an earlier try. Errors are capped so that no landmark rules. */
static DARTER_NOINLINE void align(const landmarks *marks, const darter_rotation *turn, int32_t gain,
                                  alignment *found)
{
    darter_gaze gaze = *marks->view->gaze;
    darter_gaze_turn(&gaze, turn);
    const darter_optics *optics = marks->view->optics;
    const darter_view view = {optics, &gaze, marks->view->pixels};
    int32_t count = 0, remembered = 0, present = 0, misfit = 0;
    int32_t pull[3] = {0, 0, 0}, stiffness[3] = {0, 0, 0};
    for (const landmark *mark = marks->at; mark < marks->at + marks->count; mark++) {
        darter_point pixel =
            darter_view_locate(&view, darter_whole_pixels((darter_point){mark->x, mark->y}));
        if (!darter_readable(optics, pixel.x, pixel.y)) {
            continue;
        }
        int32_t grey = darter_grey_at(view.pixels, optics->width, pixel.x, pixel.y);
        int32_t background = marks->memory->cells[mark->y * optics->width + mark->x].background;
        int32_t error = darter_bound(background - darter_exposed(grey, gain), marks->steepness / 2),
                slopes[3];
        count++, remembered += background, present += grey, misfit += darter_abs(error);
        sensitivities(&view, pixel, slopes);
        for (int axis = 0; axis < 3; axis++) {
            int32_t slope = darter_bound(slopes[axis], 1024);
            pull[axis] += slope * error;
            stiffness[axis] += slope * slope;
        }
    }
    found->misfit = count < FEWEST_LANDMARKS ? INT32_MAX : misfit / count;
    found->gain = darter_exposure_gain(remembered, present);
    /* One Gauss-Newton step, each axis on its own and at most a pixel. */
    for (int axis = 0; axis < 3; axis++) {
        int32_t shift =
            darter_bound(darter_ratio(pull[axis], (stiffness[axis] + 256) * 8) >> 3, DARTER_Q16);
        found->turn.about[axis] = darter_bound(
            turn->about[axis] + darter_mul(shift, optics->inverse_focal, 20), DARTER_RADIAN);
    }
}

static void keep_if_better(const landmarks *marks, const darter_rotation *turn, alignment *best)
{
    alignment found;
    align(marks, turn, best->gain, &found);
    if (darter_abs(found.gain - best->gain) > best->gain / 32) {
        align(marks, turn, found.gain, &found);
    }
    /* By a margin, since a horizon fits almost as well at any heading. */
    if (found.misfit < best->misfit / 4 * 3) {
        *best = found;
    }
}

bool darter_egomotion(const darter_view *view, const darter_memory *memory, darter_zone occupied,
                      const darter_rotation guesses[2], int32_t gain, darter_rotation *turn)
{
    landmarks marks = {view, memory, 0, 0, {{0, 0}}};
    gather(&marks, occupied);
    if (marks.count < FEWEST_LANDMARKS) {
        return false;
    }
    alignment best = {guesses[0], INT32_MAX, gain};
    keep_if_better(&marks, guesses + 1, &best);
    keep_if_better(&marks, guesses, &best);
    /* Refining only reaches about a pixel, so a poor fit first looks further around. */
    const int32_t pixel = view->optics->inverse_focal >> 4;
    for (int32_t reach = 3 * pixel; reach > pixel && best.misfit > marks.steepness / 4;
         reach /= 2) {
        const darter_rotation from = best.turn;
        for (int way = 0; way < 4; way++) {
            darter_rotation aside = from;
            int32_t *angle = aside.about + 1 + way / 2;
            *angle = darter_bound(way & 1 ? *angle + reach : *angle - reach, DARTER_RADIAN);
            keep_if_better(&marks, &aside, &best);
        }
    }
    for (int i = 0; i < REFINEMENTS; i++) {
        align(&marks, &best.turn, best.gain, &best);
    }
    if (best.misfit == INT32_MAX) {
        return false;
    }
    *turn = best.turn;
    return true;
}
