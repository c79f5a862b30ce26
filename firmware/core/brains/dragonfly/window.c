#include "window.h"

/* Q8 weights and offsets of a focus along one side of the window. */
typedef struct {
    int32_t first, last; /* the samples with any weight */
    int16_t weight[DARTER_PATCH_SIDE], offset[DARTER_PATCH_SIDE];
} profile;

static void profile_along(profile *side, const darter_patch *patch, int32_t start, int32_t centre,
                          int32_t inverse_reach)
{
    int32_t offset = darter_limit(((int64_t)(start * DARTER_Q16 - centre) * inverse_reach) >> 16, 1 << 24);
    side->first = patch->columns;
    side->last = -1;
    for (int32_t i = 0; i < patch->columns; i++, offset += patch->stride * inverse_reach) {
        if (darter_abs(offset) < DARTER_Q16) {
            int32_t fall = (DARTER_Q16 - (offset >> 8) * (offset >> 8)) >> 4;
            side->weight[i] = (int16_t)((fall * fall) >> 16);
            side->offset[i] = (int16_t)((offset + 128) >> 8);
            side->first = darter_min(side->first, i);
            side->last = i;
        }
    }
}

static void profiles(const darter_patch *patch, darter_zone focus, profile *across, profile *down)
{
    int32_t inverse_reach = darter_ratio(DARTER_Q16, focus.reach);
    profile_along(across, patch, patch->left, focus.centre.x, inverse_reach);
    profile_along(down, patch, patch->top, focus.centre.y, inverse_reach);
}

static bool within(const profile *side, int32_t i) { return i >= side->first && i <= side->last; }

/* The step to the next rim sample in a row: all of the top and bottom rows, else their ends. */
static int32_t rim_step(int32_t side, int32_t row) { return row == 0 || row == side - 1 ? 1 : side - 1; }

typedef struct {
    int32_t corner, across, down; /* grey ×16 */
} plane;

static int32_t plane_at(const plane *fit, int32_t row, int32_t column)
{
    return darter_clamp((fit->corner + fit->across * column + fit->down * row) >> 4, 1, DARTER_GREY_MAX);
}

/* Fits the rim. Samples outside the frame count as the mean of the others. */
static plane fit_rim(const int16_t *greys, int32_t side)
{
    int32_t half = side / 2, sum = 0, count = 0, squares = 0;
    darter_point moment = {0, 0}, offsets = {0, 0};
    for (int32_t row = 0; row < side; row++) {
        for (int32_t column = 0, step = rim_step(side, row); column < side; column += step) {
            int32_t grey = greys[row * side + column], x = column - half, y = row - half;
            squares += x * x;
            if (grey) {
                sum += grey, count++;
                moment.x += x * grey, moment.y += y * grey;
                offsets.x += x, offsets.y += y;
            }
        }
    }
    int32_t mean = sum / darter_max(count, 1);
    int32_t across = 16 * (moment.x - mean * offsets.x) / squares;
    int32_t down = 16 * (moment.y - mean * offsets.y) / squares;
    return (plane){16 * mean - half * (across + down), across, down};
}

static int32_t rim_noise(const darter_window *window)
{
    int32_t side = window->patch.columns, sum = 0, count = 0;
    for (int32_t row = 0; row < side; row++) {
        for (int32_t column = 0, step = rim_step(side, row); column < side; column += step) {
            sum += darter_abs(window->contrast[row * side + column]);
            count += window->contrast[row * side + column] != 0;
        }
    }
    return sum / darter_max(count, 1);
}

static void subtract_plane(darter_window *window, const plane *fit)
{
    const int32_t side = window->patch.columns;
    for (int32_t row = 0, i = 0; row < side; row++) {
        for (int32_t column = 0; column < side; column++, i++) {
            int32_t grey = window->greys[i];
            window->contrast[i] = (int16_t)(grey ? window->polarity * (grey - plane_at(fit, row, column)) : 0);
        }
    }
}

/* The cell under a sample, or NULL beyond the anchor's frame. */
static darter_cell *cell_under(const darter_patch *patch, const darter_optics *optics,
                               const darter_memory *memory, int32_t row, int32_t column)
{
    int32_t x = patch->left + column * patch->stride, y = patch->top + row * patch->stride;
    return (uint32_t)x < optics->width && (uint32_t)y < optics->height ? memory->cells + y * optics->width + x : NULL;
}

static void subtract_memory(darter_window *window, const darter_optics *optics,
                            const darter_memory *memory, darter_zone prey)
{
    const int32_t side = window->patch.columns;
    int16_t *behind = window->contrast;
    int32_t remembered = 0, present = 0;
    for (int32_t row = 0, i = 0; row < side; row++) {
        for (int32_t column = 0; column < side; column++, i++) {
            const darter_cell *cell = cell_under(&window->patch, optics, memory, row, column);
            behind[i] = cell && window->greys[i] ? cell->background : 0;
        }
        for (int32_t at = i - side, step = rim_step(side, row); at < i; at += step) {
            remembered += behind[at];
            present += behind[at] ? window->greys[at] : 0;
        }
    }
    window->gain = darter_exposure_gain(remembered, present);

    bool gaps = false;
    for (int32_t i = 0; i < side * side; i++) {
        if (behind[i]) {
            int32_t grey = darter_exposed(window->greys[i], window->gain);
            window->contrast[i] = (int16_t)(window->polarity * (grey - behind[i]) | 1);
        } else {
            gaps |= window->greys[i] != 0;
        }
    }
    if (!gaps) {
        return;
    }
    /* Where nothing is remembered behind the prey, the rim stands in. */
    profile across, down;
    profiles(&window->patch, prey, &across, &down);
    plane fit = fit_rim(window->greys, side);
    for (int32_t row = down.first; row <= down.last; row++) {
        for (int32_t column = across.first; column <= across.last; column++) {
            int32_t i = row * side + column;
            if (!window->contrast[i] && window->greys[i]) {
                window->contrast[i] = (int16_t)(window->polarity * (window->greys[i] - plane_at(&fit, row, column)));
            }
        }
    }
}

void darter_window_look(darter_window *window, const darter_view *view, const darter_memory *memory,
                        darter_zone prey, int32_t roughness)
{
    darter_view_sample(view, &window->patch, window->greys);
    window->gain = DARTER_GAIN_ONE;
    window->plain = false;
    if (roughness) {
        plane fit = fit_rim(window->greys, window->patch.columns);
        subtract_plane(window, &fit);
        window->noise = rim_noise(window);
        window->plain = window->noise < roughness;
    }
    if (!window->plain) {
        subtract_memory(window, view->optics, memory, prey);
        window->noise = rim_noise(window);
    }
}

int32_t darter_window_peak(const darter_window *window, darter_zone gate, darter_point *place)
{
    const darter_patch *patch = &window->patch;
    const int32_t side = patch->columns;
    profile across, down;
    profiles(patch, gate, &across, &down);
    int32_t best = 0, strength = 0;
    for (int32_t row = darter_max(down.first, 1); row <= darter_min(down.last, side - 2); row++) {
        for (int32_t column = darter_max(across.first, 1); column <= darter_min(across.last, side - 2); column++) {
            const int16_t *at = window->contrast + row * side + column;
            int32_t here = at[0] + (at[-1] + at[1] + at[-side] + at[side]) / 2;
            int32_t favoured = here * ((down.weight[row] * across.weight[column]) >> 8);
            if (favoured > best) {
                best = favoured;
                strength = here;
                *place = (darter_point){(patch->left + column * patch->stride) * DARTER_Q16,
                                        (patch->top + row * patch->stride) * DARTER_Q16};
            }
        }
    }
    return strength;
}

darter_moments darter_window_weigh(const darter_window *window, darter_zone focus, int32_t floor)
{
    profile across, down;
    profiles(&window->patch, focus, &across, &down);
    darter_moments sums = {0, {0, 0}, 0};
    for (int32_t row = down.first; row <= down.last; row++) {
        const int16_t *contrast = window->contrast + row * window->patch.columns;
        int32_t mass = 0, moment = 0, spread = 0;
        for (int32_t column = across.first; column <= across.last; column++) {
            int32_t weighted = (darter_max(contrast[column], floor) * across.weight[column]) >> 8;
            int32_t levered = weighted * across.offset[column];
            mass += weighted;
            moment += levered;
            spread += (levered >> 8) * across.offset[column];
        }
        int32_t weight = down.weight[row], offset = down.offset[row];
        mass = (mass * weight) >> 8;
        sums.mass += mass;
        sums.moment.x += (moment >> 8) * weight;
        sums.moment.y += mass * offset;
        sums.spread += (spread >> 8) * weight + ((mass * offset) >> 8) * offset;
    }
    return sums;
}

void darter_window_remember(const darter_window *window, const darter_optics *optics,
                            const darter_memory *memory, darter_zone prey, int32_t share)
{
    const int32_t side = window->patch.columns;
    profile across, down;
    profiles(&window->patch, prey, &across, &down);
    for (int32_t row = 0, i = 0; row < side; row++) {
        for (int32_t column = 0; column < side; column++, i++) {
            darter_cell *cell = cell_under(&window->patch, optics, memory, row, column);
            if (!cell || !window->greys[i]) {
                continue;
            }
            int32_t grey = darter_exposed(window->greys[i], window->gain), contrast = window->contrast[i];
            bool covered = within(&down, row) && within(&across, column);
            if (covered && (window->plain || !cell->background)) {
                grey = darter_clamp(grey - window->polarity * contrast, 1, DARTER_GREY_MAX);
            } else if (covered && contrast > -2 * window->noise) {
                /* Only the prey's own ghost is unlearned here: it has the opposite sign. */
                continue;
            }
            int32_t background = cell->background ? cell->background : grey;
            int32_t taken = covered ? darter_min(4 * share, DARTER_Q16) : share;
            *cell = (darter_cell){(int16_t)(background + (((grey - background) * taken + 32768) >> 16)), 0};
        }
    }
}
