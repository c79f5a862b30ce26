/* Checks the moth's tables, lays out its state and runs its layers in turn. */
#include "moth.h"

#include "../../fixed.h"
#include "eye.h"
#include "layers.h"

enum { MOST_STEP = 4096 }; /* between a view's samples: one standard deviation */

/* The state is the readouts, then this, the responses, the rates and the cells that fired. */
typedef struct {
    darter_moth_gaze gaze;
    darter_moth_eye eye;
    uint16_t census[DARTER_MOTH_LEVELS];
} workspace;

typedef struct {
    workspace *work;
    int32_t *responses;
    uint16_t *rates, *fired;
} buffers;

static uint32_t readout_bytes(const darter_moth_tables *tables)
{
    return (uint32_t)sizeof(darter_moth_readout) + darter_moth_bundles(tables) * DARTER_MOTH_BUNDLE;
}

static uint32_t wiring_bytes(const darter_moth_tables *tables)
{
    return (darter_moth_bundles(tables) * tables->fan_in + 1) / 2 * 4;
}

static uint32_t state_bytes(const darter_moth_tables *tables)
{
    return tables->classes * readout_bytes(tables) + (uint32_t)sizeof(workspace) +
           4u * tables->glomeruli + 2 * darter_moth_rate_count(tables) +
           2 * darter_moth_bundles(tables) * DARTER_MOTH_BUNDLE;
}

static void *readout_of(const darter_moth_tables *tables, void *state, uint32_t label)
{
    return (uint8_t *)state + label * readout_bytes(tables);
}

static buffers buffers_in(const darter_moth_tables *tables, void *state)
{
    workspace *work = readout_of(tables, state, tables->classes);
    int32_t *responses = (int32_t *)(work + 1);
    uint16_t *rates = (uint16_t *)(responses + tables->glomeruli);
    return (buffers){work, responses, rates, rates + darter_moth_rate_count(tables)};
}

static bool within(int32_t value, int32_t low, int32_t high)
{
    return low <= value && value <= high;
}

static bool sizes_are_safe(const darter_moth_tables *t)
{
    return within(t->glomeruli, 1, DARTER_MOTH_MAX_GLOMERULI) && t->tonic_level <= INT16_MAX &&
           t->inhibition <= 256 && t->lowest_rate <= 255 && t->cells <= DARTER_MOTH_MAX_CELLS &&
           within(t->fan_in, 1, DARTER_MOTH_MAX_FAN_IN) && within(t->active, 1, t->cells) &&
           within(t->active_learning, 1, t->cells) &&
           within(t->classes, 1, DARTER_MOTH_MAX_CLASSES) && t->remembered <= t->classes &&
           t->growth <= 127 && t->decay <= 256 && within(t->views, 1, DARTER_MOTH_MAX_VIEWS);
}

static bool front_is_safe(const darter_moth_tables *t)
{
    if (t->front == DARTER_MOTH_FRONT_SENSORS) {
        return within(t->width, 1, t->glomeruli);
    }
    bool safe =
        within(t->width, 2, DARTER_MOTH_MAX_SIDE) && within(t->height, 2, DARTER_MOTH_MAX_SIDE);
    if (t->front == DARTER_MOTH_FRONT_PATCHES) {
        safe = safe && t->glomeruli <= DARTER_MOTH_MAX_PATCHES;
        for (uint32_t i = 0; safe && i < t->glomeruli; i++) {
            safe = t->patches[i] + t->width + 1 < t->width * t->height;
        }
        return safe;
    }
    for (const darter_moth_view *view = t->view; safe && view < t->view + t->views; view++) {
        safe = darter_max(darter_max(darter_abs(view->xu), darter_abs(view->xv)),
                          darter_max(darter_abs(view->yu), darter_abs(view->yv))) <= MOST_STEP;
    }
    return safe && t->front == DARTER_MOTH_FRONT_EDGES && t->glomeruli == DARTER_MOTH_EDGE_FIELDS;
}

static bool check(const void *block, uint32_t bytes, darter_shape *shape)
{
    const darter_moth_tables *tables = block;
    if (bytes < sizeof *tables || !sizes_are_safe(tables) || !front_is_safe(tables)) {
        return false;
    }
    uint32_t arrays = wiring_bytes(tables) + tables->remembered * readout_bytes(tables);
    if (bytes != (uint64_t)sizeof *tables + arrays + tables->notes_bytes) {
        return false;
    }
    const uint16_t *wiring = (const uint16_t *)(tables + 1);
    for (uint32_t i = 0; i < darter_moth_bundles(tables) * tables->fan_in; i++) {
        if (wiring[i] > darter_moth_rate_count(tables) - DARTER_MOTH_BUNDLE) {
            return false;
        }
    }
    if (tables->front == DARTER_MOTH_FRONT_SENSORS) {
        shape->input_bytes = 2u * tables->width;
    } else {
        shape->width = tables->width;
        shape->height = tables->height;
        shape->input_bytes = (uint32_t)tables->width * tables->height;
    }
    shape->output_bytes = (uint32_t)sizeof(darter_moth_output) + 2u * tables->classes +
                          (tables->traces ? (uint32_t)tables->glomeruli + tables->cells : 0);
    shape->learned_bytes = tables->classes * readout_bytes(tables);
    shape->state_bytes = state_bytes(tables);
    return true;
}

static void reset(const void *block, void *state)
{
    const darter_moth_tables *tables = block;
    darter_fill(state, 0, state_bytes(tables));
    darter_copy(state, (const uint8_t *)(tables + 1) + wiring_bytes(tables),
                tables->remembered * readout_bytes(tables));
}

/* Runs one view of the input as far as the lobe's rates. False means that it is blank. */
static bool perceive(const darter_moth_tables *tables, const uint8_t *input, uint32_t view,
                     const buffers *b)
{
    uint32_t width = tables->width;
    if (tables->front == DARTER_MOTH_FRONT_EDGES) {
        darter_moth_see(tables, input, &b->work->gaze, &tables->view[view], &b->work->eye,
                        b->responses);
    } else if (tables->front == DARTER_MOTH_FRONT_PATCHES) {
        for (uint32_t i = 0; i < tables->glomeruli; i++) {
            const uint8_t *corner = input + tables->patches[i];
            b->responses[i] = corner[0] + corner[1] + corner[width] + corner[width + 1];
        }
    } else {
        for (uint32_t i = 0; i < width; i++) {
            b->responses[i] = (int8_t)input[2 * i + 1] * 256 + input[2 * i];
        }
        /* A Kenyon cell's inputs balance, so it could not see a level that all of these shared. */
        for (uint32_t i = width; i < tables->glomeruli; i++) {
            b->responses[i] = i % 2 ? tables->tonic_level : -tables->tonic_level;
        }
    }
    return darter_moth_lobe(tables, b->responses, b->rates);
}

static void trace(const darter_moth_tables *tables, const buffers *b, uint32_t count, uint8_t *out)
{
    for (uint32_t i = 0; i < tables->glomeruli; i++) {
        *out++ = (uint8_t)b->rates[i];
    }
    darter_fill(out, 0, tables->cells);
    for (uint32_t i = 0; i < count; i++) {
        out[b->fired[i]] = 1;
    }
}

static void recall(const darter_moth_tables *tables, void *state, const buffers *b, uint32_t count,
                   darter_moth_output *output)
{
    uint16_t *scores = (uint16_t *)(output + 1), best = 0;
    *output = (darter_moth_output){.winner = -1, .active = (uint16_t)count};
    for (uint32_t label = 0; label < tables->classes; label++) {
        scores[label] = darter_moth_score(tables, readout_of(tables, state, label), b->fired, count);
        if (scores[label] > best) {
            best = scores[label];
            output->winner = (int16_t)label;
        }
    }
    if (tables->traces) {
        trace(tables, b, count, (uint8_t *)(scores + tables->classes));
    }
}

static void learn(const darter_moth_tables *tables, const uint8_t *input, const buffers *b,
                  darter_moth_readout *readout)
{
    for (uint32_t view = 0; view < tables->views; view++) {
        /* The first view's rates are still there from recall. */
        if (!view || perceive(tables, input, view, b)) {
            uint32_t count = darter_moth_kenyon(tables, b->rates, tables->active_learning,
                                                b->work->census, b->fired);
            darter_moth_reinforce(tables, readout, b->fired, count);
        }
    }
    darter_moth_settle(tables, readout);
}

static void step(const void *block, void *state, const darter_sense *sense, const uint8_t *input,
                 void *output, const darter_probe *probe)
{
    const darter_moth_tables *tables = block;
    buffers b = buffers_in(tables, state);
    if (tables->front == DARTER_MOTH_FRONT_EDGES) {
        darter_moth_fixate(tables, input, &b.work->gaze);
    }
    bool seen = perceive(tables, input, 0, &b);
    darter_end_stage(probe, DARTER_STAGE_ATTENTION);
    uint32_t count =
        seen ? darter_moth_kenyon(tables, b.rates, tables->active, b.work->census, b.fired) : 0;
    recall(tables, state, &b, count, output);
    if (seen && (sense->flags & DARTER_SENSE_LABEL) && sense->label < tables->classes) {
        learn(tables, input, &b, readout_of(tables, state, sense->label));
    }
    darter_end_stage(probe, DARTER_STAGE_NETWORK);
}

const darter_brain darter_brain_moth = {"moth", DARTER_MOTH_VERSION, check, reset, step};
