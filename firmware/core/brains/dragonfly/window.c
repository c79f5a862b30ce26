#include "window.h"

#define EDGES 4 /* top, right, bottom, left */

/* An edge of the rim runs clockwise from its corner, and stops short of the next. */
typedef struct {
    int32_t start, step;
} edge;

static DARTER_INLINE edge edge_of(int32_t side, int32_t which)
{
    int32_t start = which & 1 ? side - 1 : 0, step = which & 1 ? side : 1;
    return which & 2 ? (edge){side * side - 1 - start, -step} : (edge){start, step};
}

/* Of the rim's corners and the middles of its edges. */
static int32_t rim_median(const darter_window *window)
{
    const int32_t side = window->patch.columns;
    int32_t sorted[2 * EDGES + 1] = {0}, count = 0;
    for (int32_t i = 0; i < 2 * EDGES; i++) {
        edge along = edge_of(side, i >> 1);
        int32_t grey = window->greys[along.start + (i & 1) * (side / 2) * along.step];
        if (grey) {
            int32_t *slot = sorted + ++count;
            for (; slot[-1] > grey; slot--) {
                slot[0] = slot[-1];
            }
            *slot = grey;
        }
    }
    return sorted[(count + 1) / 2];
}

bool darter_window_subtract_plane(darter_window *window, int32_t tolerance, int32_t most_strays)
{
    const int32_t side = window->patch.columns, length = side - 1, median = rim_median(window);
    int32_t sums[EDGES], spread = 0, near = 0, strays = 0;
    for (int32_t which = 0; which < EDGES; which++) {
        edge along = edge_of(side, which);
        const int16_t *grey = window->greys + along.start;
        int32_t sum = 0;
        for (int32_t left = length; left; left--, grey += along.step) {
            int32_t size = darter_abs(*grey - median);
            if (size < tolerance && *grey) {
                sum += *grey - median, spread += size, near++;
            } else {
                strays += *grey != 0;
            }
        }
        sums[which] = sum;
    }
    if (16 * strays > most_strays * (strays + near)) {
        return false;
    }
    /* With none of the rim in the frame, nothing can stand out from it. */
    const int32_t polarity = near ? window->polarity : 0;
    near = darter_max(near, 1);
    window->gain = DARTER_GAIN_ONE;
    window->noise = spread / near;
    window->behind = median + (sums[0] + sums[1] + sums[2] + sums[3]) / near;

    const int32_t across = (sums[1] - sums[3]) / (length * length),
                  down = (sums[2] - sums[0]) / (length * length);
    const int16_t *grey = window->greys;
    int16_t *contrast = window->contrast;
    for (int32_t row = 0; row < side; row++) {
        int32_t plane = window->behind + (row - side / 2) * down - (side / 2) * across;
        for (const int16_t *end = grey + side; grey != end; grey++, plane += across) {
            *contrast++ = (int16_t)(*grey ? polarity * (*grey - plane) : 0);
        }
    }
    return true;
}

/* The samples along one side of a patch that lie strictly between two pixels. */
typedef struct {
    int32_t first, end;
} span;

static span span_between(const darter_patch *patch, int32_t start, int32_t low, int32_t high)
{
    int32_t from = darter_max((low >> 16) + 1 - start, 0),
            to = darter_max(((high - 1) >> 16) + 1 - start, 0);
    return (span){darter_min((from + patch->stride - 1) / patch->stride, patch->columns),
                  darter_min((to + patch->stride - 1) / patch->stride, patch->columns)};
}

typedef struct {
    span columns, rows;
} block;

static block block_of(const darter_patch *patch, darter_zone zone)
{
    return (block){
        span_between(patch, patch->left, zone.centre.x - zone.reach, zone.centre.x + zone.reach),
        span_between(patch, patch->top, zone.centre.y - zone.reach, zone.centre.y + zone.reach)};
}

static block block_in_memory(const darter_patch *patch, const darter_memory *memory)
{
    return (block){span_between(patch, patch->left, -1, memory->width * DARTER_Q16),
                   span_between(patch, patch->top, -1, memory->height * DARTER_Q16)};
}

static DARTER_INLINE bool holds(span range, int32_t i) { return i >= range.first && i < range.end; }

/* The index of the cell under a sample. */
static DARTER_INLINE int32_t cell_under(const darter_patch *patch, const darter_memory *memory,
                                        int32_t row, int32_t column)
{
    return (patch->top + row * patch->stride) * memory->width + patch->left +
           column * patch->stride;
}

/* Puts the remembered background where the contrast will go. */
static void recall(darter_window *window, const darter_memory *memory)
{
    const darter_patch *patch = &window->patch;
    const int32_t side = patch->columns, stride = patch->stride;
    block known = block_in_memory(patch, memory);
    if (known.columns.first || known.rows.first || known.columns.end + known.rows.end < 2 * side) {
        darter_fill(window->contrast, 0, sizeof window->contrast);
    }
    for (int32_t row = known.rows.first; row < known.rows.end; row++) {
        int32_t cell = cell_under(patch, memory, row, known.columns.first);
        int16_t *behind = window->contrast + row * side + known.columns.first;
        for (int32_t left = known.columns.end - known.columns.first; left > 0;
             left--, cell += stride) {
            *behind++ = memory->cells[cell].background;
        }
    }
}

static int32_t rim_gain(const darter_window *window)
{
    const int32_t side = window->patch.columns;
    int32_t remembered = 0, present = 0;
    for (int32_t which = 0; which < EDGES; which++) {
        edge along = edge_of(side, which);
        for (int32_t left = side / 2, i = along.start; left; left--, i += 2 * along.step) {
            if (window->contrast[i] && window->greys[i]) {
                remembered += window->contrast[i], present += window->greys[i];
            }
        }
    }
    return darter_exposure_gain(remembered, present);
}

static int32_t rim_noise(const darter_window *window)
{
    const int32_t side = window->patch.columns;
    int32_t sum = 0, count = 0;
    for (int32_t which = 0; which < EDGES; which++) {
        edge along = edge_of(side, which);
        for (int32_t left = side / 2, i = along.start + along.step; left;
             left--, i += 2 * along.step) {
            sum += darter_abs(window->contrast[i]), count += window->contrast[i] & 1;
        }
    }
    return sum / darter_max(count, 1);
}

static void fill_gaps(darter_window *window, darter_zone prey)
{
    const int32_t side = window->patch.columns, median = rim_median(window);
    block covered = block_of(&window->patch, prey);
    for (int32_t row = covered.rows.first; row < covered.rows.end; row++) {
        for (int32_t i = row * side + covered.columns.first; i < row * side + covered.columns.end;
             i++) {
            if (!window->contrast[i] && window->greys[i]) {
                window->contrast[i] = (int16_t)(window->polarity * (window->greys[i] - median));
            }
        }
    }
    window->behind = window->behind ? window->behind : median;
}

void darter_window_subtract_memory(darter_window *window, const darter_memory *memory,
                                   darter_zone prey)
{
    const int32_t count = window->patch.columns * window->patch.columns,
                  polarity = window->polarity;
    recall(window, memory);
    const int32_t gain = window->gain = rim_gain(window);
    window->behind = window->contrast[count / 2];
    bool gaps = false;
    const int16_t *grey = window->greys;
    for (int16_t *contrast = window->contrast; contrast != window->contrast + count;
         contrast++, grey++) {
        if (!*contrast) {
            gaps = true;
        } else {
            /* Odd values mark the samples that were compared. */
            *contrast =
                (int16_t)(*grey ? polarity * (darter_exposed(*grey, gain) - *contrast) | 1 : 0);
        }
    }
    window->noise = rim_noise(window);
    if (gaps) {
        fill_gaps(window, prey);
    }
}

void darter_window_remember(const darter_window *window, const darter_memory *memory,
                            const darter_lesson *lesson)
{
    const darter_patch *patch = &window->patch;
    const block known = block_in_memory(patch, memory), covered = block_of(patch, lesson->prey);
    const int32_t share = lesson->share * window->polarity,
                  haste = darter_min(4 * lesson->share, DARTER_Q16) * window->polarity;
    for (int32_t row = known.rows.first + ((known.rows.first ^ lesson->parity) & 1);
         row < known.rows.end; row += 2) {
        const span hidden = holds(covered.rows, row) ? covered.columns : (span){0, 0};
        int32_t cell = cell_under(patch, memory, row, known.columns.first);
        for (int32_t column = known.columns.first; column < known.columns.end;
             column++, cell += patch->stride) {
            int32_t i = row * patch->columns + column, contrast = window->contrast[i];
            int32_t background = memory->cells[cell].background;
            if (!background) {
                background =
                    holds(hidden, column) ? 0 : darter_exposed(window->greys[i], window->gain);
            } else if (!holds(hidden, column)) {
                background += (contrast * share + 32768) >> 16;
            } else if (contrast < -lesson->tolerance &&
                       darter_zone_touches(
                           lesson->ghost,
                           darter_whole_pixels((darter_point){patch->left + column * patch->stride,
                                                              patch->top + row * patch->stride}),
                           0)) {
                background += (contrast * haste + 32768) >> 16;
            }
            memory->cells[cell] = (darter_cell){(int16_t)background, 0};
        }
    }
}

int32_t darter_window_salience(const darter_window *window, darter_point place)
{
    const darter_patch *patch = &window->patch;
    const int32_t side = patch->columns, last = side - 1;
    int32_t column =
        darter_clamp((((place.x + DARTER_Q16 / 2) >> 16) - patch->left) / patch->stride, 0, last);
    int32_t row =
        darter_clamp((((place.y + DARTER_Q16 / 2) >> 16) - patch->top) / patch->stride, 0, last);
    const int16_t *across = window->greys + row * side, *down = window->greys + column;
    int32_t around = across[darter_max(column - 2, 0)] + across[darter_min(column + 2, last)] +
                     down[darter_max(row - 2, 0) * side] + down[darter_min(row + 2, last) * side];
    return across[column] - around / 4;
}
