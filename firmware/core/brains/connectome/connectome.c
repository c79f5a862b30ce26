#include "connectome.h"

#include "../../brain.h"
#include "../../fixed.h"

#if defined(__SSE2__) && !defined(DARTER_PORTABLE)
#define WITH_SSE2 1
#include <emmintrin.h>
#endif

#define ROWS DARTER_CONNECTOME_ROWS
#define PIXELS (DARTER_CONNECTOME_WIDTH * DARTER_CONNECTOME_HEIGHT)
#define TANH_LIMIT (DARTER_CONNECTOME_TANH_RANGE << 17) /* Q17 */
#define TANH_STEP_BITS 10
#define READOUT_SHIFT (30 + DARTER_CONNECTOME_READOUT_BITS - 22)
#define GREY_STEP 4210752 /* 2^30 / 255 */

_Static_assert(2 * TANH_LIMIT >> TANH_STEP_BITS == DARTER_CONNECTOME_TANH_POINTS - 1, "tanh table");

typedef struct {
    const darter_connectome_header *header;
    const darter_connectome_neuron *neurons;
    const darter_connectome_input *inputs;
    const darter_connectome_output *outputs;
    const darter_connectome_bundle *bundles;
    const darter_connectome_slice *slices;
} wiring;

typedef struct {
    int32_t *activity; /* Q30, so that a slow neuron still moves by small differences */
    uint32_t *sums;    /* Q(30 + shift); zero between updates */
    int16_t *rounded;  /* the activity in Q15, as the edges read it */
} neuron_state;

static wiring wiring_of(const void *tables)
{
    wiring parts;
    parts.header = tables;
    parts.neurons = (const void *)(parts.header + 1);
    parts.inputs = (const void *)(parts.neurons + parts.header->neurons);
    parts.outputs = (const void *)(parts.inputs + parts.header->inputs);
    parts.bundles = (const void *)(parts.outputs + parts.header->outputs);
    parts.slices = (const void *)(parts.bundles + parts.header->bundles);
    return parts;
}

static uint32_t state_bytes(const darter_connectome_header *header)
{
    return (header->neurons * (uint32_t)(2 * sizeof(int32_t) + sizeof(int16_t)) + 3u) & ~3u;
}

static uint64_t table_bytes(const darter_connectome_header *header)
{
    return sizeof *header + (uint64_t)header->neurons * sizeof(darter_connectome_neuron) +
           (uint64_t)header->inputs * sizeof(darter_connectome_input) +
           (uint64_t)header->outputs * sizeof(darter_connectome_output) +
           (uint64_t)header->bundles * sizeof(darter_connectome_bundle) +
           (uint64_t)header->slices * sizeof(darter_connectome_slice) +
           (uint64_t)header->types * sizeof(darter_connectome_type);
}

static bool neurons_fit(const wiring *net)
{
    const darter_connectome_header *header = net->header;
    for (uint32_t i = 0; i < header->neurons; i++) {
        const darter_connectome_neuron *neuron = &net->neurons[i];
        if (neuron->leak < 0 || neuron->shift > DARTER_CONNECTOME_MAX_SHIFT ||
            neuron->type >= header->types) {
            return false;
        }
    }
    for (uint32_t i = 0; i < header->inputs; i++) {
        const darter_connectome_input *input = &net->inputs[i];
        if (input->neuron >= header->neurons || input->pixel >= PIXELS ||
            darter_abs(input->sign) != 1) {
            return false;
        }
    }
    for (uint32_t i = 0; i < header->outputs; i++) {
        if (net->outputs[i].neuron >= header->neurons) {
            return false;
        }
    }
    return true;
}

static bool edges_fit(const wiring *net)
{
    uint32_t neurons = net->header->neurons, slices_left = net->header->slices;
    const darter_connectome_slice *slice = net->slices;
    for (uint32_t i = 0; i < net->header->bundles; i++) {
        const darter_connectome_bundle *bundle = &net->bundles[i];
        if (bundle->first_source >= neurons || bundle->slices > slices_left) {
            return false;
        }
        slices_left -= bundle->slices;
        bool outside = false;
        for (int row = 0; row < ROWS; row++) {
            outside |= bundle->targets[row] >= neurons;
        }
        for (uint32_t left = bundle->slices; left; left--, slice++) {
            for (int edge = 0; edge < DARTER_CONNECTOME_SLICE_EDGES; edge++) {
                outside |= slice->sources[edge] >= neurons - bundle->first_source;
            }
        }
        if (outside) {
            return false;
        }
    }
    return slices_left == 0;
}

static bool check(const void *tables, uint32_t bytes, darter_shape *shape)
{
    const darter_connectome_header *header = tables;
    if (bytes < sizeof *header || table_bytes(header) != bytes || header->neurons == 0 ||
        header->neurons > DARTER_CONNECTOME_MAX_NEURONS || header->outputs > header->neurons ||
        header->max_steering < 0 || header->max_speed < 0 || header->interval_us == 0) {
        return false;
    }
    wiring net = wiring_of(tables);
    shape->width = DARTER_CONNECTOME_WIDTH;
    shape->height = DARTER_CONNECTOME_HEIGHT;
    shape->interval_us = header->interval_us;
    shape->input_bytes = PIXELS;
    shape->output_bytes = sizeof(darter_connectome_drive);
    shape->state_bytes = state_bytes(header);
    return neurons_fit(&net) && edges_fit(&net);
}

static void reset(const void *tables, void *state) { darter_fill(state, 0, state_bytes(tables)); }

#ifdef WITH_SSE2

static inline void sum_slices(uint32_t totals[ROWS], const darter_connectome_slice *slice,
                              uint32_t count, const int16_t *from)
{
    __m128i sums = _mm_setzero_si128();
    for (; count; count--, slice++) {
        const uint16_t *at = slice->sources;
        /* A large graph streams from memory faster than the hardware fetches ahead. */
        _mm_prefetch((const char *)((uintptr_t)slice + 2048), _MM_HINT_T0);
        __m128i activities = _mm_setr_epi16(from[at[0]], from[at[1]], from[at[2]], from[at[3]],
                                            from[at[4]], from[at[5]], from[at[6]], from[at[7]]);
        __m128i weights = _mm_loadu_si128((const void *)slice->weights);
        sums = _mm_add_epi32(sums, _mm_madd_epi16(activities, weights));
    }
    _mm_storeu_si128((void *)totals, sums);
}

#else

static inline uint32_t add_pair(uint32_t sum, const darter_connectome_slice *slice, int row,
                                const int16_t *from)
{
    sum += (uint32_t)(from[slice->sources[2 * row]] * slice->weights[2 * row]);
    return sum + (uint32_t)(from[slice->sources[2 * row + 1]] * slice->weights[2 * row + 1]);
}

static inline void sum_slices(uint32_t totals[ROWS], const darter_connectome_slice *slice,
                              uint32_t count, const int16_t *from)
{
    uint32_t a = 0, b = 0, c = 0, d = 0;
    for (; count; count--, slice++) {
        a = add_pair(a, slice, 0, from);
        b = add_pair(b, slice, 1, from);
        c = add_pair(c, slice, 2, from);
        d = add_pair(d, slice, 3, from);
    }
    totals[0] = a;
    totals[1] = b;
    totals[2] = c;
    totals[3] = d;
}

#endif

static void sum_edges(const wiring *net, const neuron_state *state)
{
    const darter_connectome_slice *slice = net->slices;
    const darter_connectome_bundle *bundle = net->bundles;
    for (uint32_t left = net->header->bundles; left; left--, bundle++) {
        uint32_t totals[ROWS];
        sum_slices(totals, slice, bundle->slices, state->rounded + bundle->first_source);
        slice += bundle->slices;
        for (int row = 0; row < ROWS; row++) {
            state->sums[bundle->targets[row]] += totals[row];
        }
    }
}

static void sum_pixels(const wiring *net, const neuron_state *state, const uint8_t *frame)
{
    const darter_connectome_input *input = net->inputs;
    for (uint32_t left = net->header->inputs; left; left--, input++) {
        int32_t contrast = (2 * frame[input->pixel] - 255) * GREY_STEP;
        state->sums[input->neuron] += (uint32_t)(contrast * input->sign);
    }
}

/* From Q17, at least -TANH_LIMIT and below TANH_LIMIT, to Q15. */
static inline int32_t tanh_of(const darter_connectome_header *header, int32_t x)
{
    const int16_t *point = &header->tanh[(x + TANH_LIMIT) >> TANH_STEP_BITS];
    int32_t between = (x + TANH_LIMIT) & ((1 << TANH_STEP_BITS) - 1);
    int32_t rise = (point[1] - point[0]) * between + (1 << (TANH_STEP_BITS - 1));
    return point[0] + (rise >> TANH_STEP_BITS);
}

static void relax(const wiring *net, const neuron_state *state)
{
    for (uint32_t i = 0, count = net->header->neurons; i < count; i++) {
        /* Whatever the sum, this is within ±2. */
        int32_t input = (int32_t)state->sums[i] >> (13 + net->neurons[i].shift);
        int32_t pull = tanh_of(net->header, input) - state->rounded[i];
        state->activity[i] += net->neurons[i].leak * pull;
        state->rounded[i] = (int16_t)((state->activity[i] + (1 << 14)) >> 15);
        state->sums[i] = 0;
    }
}

/* The tanh, in Q15, of a readout in Q22, in which no sum of MAX_NEURONS terms overflows. */
static int32_t squash(const darter_connectome_header *header, int64_t sum)
{
    return tanh_of(header, darter_limit(sum >> 5, TANH_LIMIT - 1));
}

static darter_connectome_drive read_out(const wiring *net, const neuron_state *state)
{
    const darter_connectome_header *header = net->header;
    int64_t steering = 0, speed = 0;
    const darter_connectome_output *output = net->outputs;
    for (uint32_t left = header->outputs; left; left--, output++) {
        int64_t activity = state->activity[output->neuron];
        steering += (activity * output->steering) >> READOUT_SHIFT;
        speed += (activity * output->speed) >> READOUT_SHIFT;
    }
    /* A sigmoid is (1 + tanh(x / 2)) / 2. */
    int32_t throttle = header->controls_speed ? 32768 + squash(header, speed / 2) : 65536;
    return (darter_connectome_drive){
        .steering = darter_mul(header->max_steering, squash(header, steering), 15),
        .speed = darter_mul(header->max_speed, throttle, 16),
    };
}

static void step(const void *tables, void *memory, const darter_sense *sense, const uint8_t *input,
                 void *output, const darter_probe *probe)
{
    (void)sense;
    wiring net = wiring_of(tables);
    neuron_state state = {.activity = memory};
    state.sums = (void *)(state.activity + net.header->neurons);
    state.rounded = (void *)(state.sums + net.header->neurons);
    if (!net.header->carries_state) {
        reset(tables, memory);
    }
    for (int update = 0; update < DARTER_CONNECTOME_UPDATES; update++) {
        sum_pixels(&net, &state, input);
        sum_edges(&net, &state);
        relax(&net, &state);
    }
    darter_end_stage(probe, DARTER_STAGE_NETWORK);
    *(darter_connectome_drive *)output = read_out(&net, &state);
    darter_end_stage(probe, DARTER_STAGE_STEERING);
}

const darter_brain darter_brain_connectome = {
    .name = "connectome",
    .version = DARTER_CONNECTOME_VERSION,
    .check = check,
    .reset = reset,
    .step = step,
};
