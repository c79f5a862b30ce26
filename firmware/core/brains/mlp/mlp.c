/* The state is scratch: a layer's inputs, then its sums. Nothing carries from step to step. */
#include "dense.h"
#include "fixed.h"
#include "layers.h"

static void reset(const void *tables, void *state)
{
    (void)tables;
    (void)state;
}

static inline void zero_last_quad(int16_t *x, uint32_t count)
{
    darter_fill(x + 4 * (quads(count) - 1), 0, 4 * sizeof *x);
}

/* The bytes come out in the order 0, 2, 1, 3, which the first layer's tiles allow for. */
static inline void widen(int16_t *x, uint32_t bytes)
{
    uint32_t even = bytes & 0x00FF00FFu, odd = (bytes >> 8) & 0x00FF00FFu;
    darter_copy(x, &even, sizeof even);
    darter_copy(x + 2, &odd, sizeof odd);
}

static void stage_bytes(int16_t *x, const uint8_t *input, uint32_t features)
{
    uint32_t bytes;
    ONCE_A_PASS
    for (const uint8_t *end = input + (features & ~3u); input != end; input += 4, x += 4) {
        darter_copy(&bytes, input, sizeof bytes);
        widen(x, bytes);
    }
    if (features % 4) {
        bytes = 0;
        ONCE_A_PASS
        for (uint32_t i = features % 4; i--;) {
            bytes = bytes << 8 | input[i];
        }
        widen(x, bytes);
    }
}

static void stage_words(int16_t *x, const uint8_t *input, uint32_t features)
{
    const int16_t *end = x + features;
    zero_last_quad(x, features);
#ifdef DARTER_DSP
    ONCE_A_PASS
    for (const int16_t *last = x + (features & ~3u); x != last; input += 8, x += 4) {
        int32_t low, high;
        darter_copy(&low, input, sizeof low);
        darter_copy(&high, input + 4, sizeof high);
        /* GCC's intrinsic for this trips -Wconversion. */
        __asm__("ssat16 %0, #15, %0\nssat16 %1, #15, %1" : "+r"(low), "+r"(high));
        darter_copy(x, &low, sizeof low);
        darter_copy(x + 2, &high, sizeof high);
    }
#endif
    ONCE_A_PASS
    for (; x != end; input += 2) {
        int16_t value;
        darter_copy(&value, input, sizeof value);
        *x++ = (int16_t)darter_clamp(value, -DARTER_MLP_LIMIT, DARTER_MLP_LIMIT - 1);
    }
}

static inline int32_t scale(uint32_t sum, const darter_mlp_neuron *neuron, int32_t low,
                            int32_t high)
{
    int64_t product = (int64_t)(int32_t)(sum + neuron->bias) * neuron->multiplier;
    return darter_clamp((int32_t)(product >> DARTER_MLP_MULTIPLIER_BITS), low, high);
}

/* The value fits an int16_t. */
static int32_t look_up(const darter_mlp_curve *curve, int32_t value)
{
    const int16_t *point = curve->points + ((uint32_t)(value - INT16_MIN) >> 8);
    return point[0] + (((point[1] - point[0]) * (value & 0xFF) + 0x80) >> 8);
}

static void finish_hidden(const darter_mlp_layer *layer, const uint32_t *sums, int16_t *x)
{
    const darter_mlp_neuron *neuron = neurons_of(layer);
    const int32_t low = layer->low, high = layer->high;
    const int16_t *end = x + layer->outputs;
    zero_last_quad(x, layer->outputs);
    if (layer->finish == DARTER_MLP_CLAMP) {
        ONCE_A_PASS
        while (x != end) {
            *x++ = (int16_t)scale(*sums++, neuron++, low, high);
        }
    } else {
        const darter_mlp_curve *curve = curve_of(layer);
        ONCE_A_PASS
        while (x != end) {
            *x++ = (int16_t)look_up(curve, scale(*sums++, neuron++, low, high));
        }
    }
}

static void softmax(const darter_mlp_curve *curve, int32_t *values, uint32_t count)
{
    int32_t largest = INT32_MIN;
    ONCE_A_PASS
    for (uint32_t i = 0; i < count; i++) {
        largest = darter_max(largest, values[i]);
    }
    uint32_t total = 0;
    ONCE_A_PASS
    for (uint32_t i = 0; i < count; i++) {
        uint32_t below = (uint32_t)largest - (uint32_t)values[i];
        values[i] = below > UINT16_MAX ? 0 : look_up(curve, INT16_MAX - (int32_t)below);
        total += (uint32_t)values[i];
    }
    total += !total; /* only damaged tables give nothing but zeros */
    ONCE_A_PASS
    for (uint32_t i = 0; i < count; i++) {
        uint32_t share = (uint32_t)values[i] << DARTER_MLP_PROBABILITY_BITS;
        values[i] = (int32_t)((share + total / 2) / total);
    }
}

/* The values may be the sums themselves. */
static void finish_last(const darter_mlp_layer *layer, const uint32_t *sums, int32_t *values)
{
    ONCE_A_PASS
    for (uint32_t i = 0; i < layer->outputs; i++) {
        int32_t value = scale(sums[i], neurons_of(layer) + i, layer->low, layer->high);
        values[i] = layer->finish == DARTER_MLP_CURVE ? look_up(curve_of(layer), value) : value;
    }
    if (layer->finish == DARTER_MLP_SOFTMAX) {
        softmax(curve_of(layer), values, layer->outputs);
    }
}

static int32_t rate(const darter_mlp_header *header, int32_t value)
{
    int64_t product = (int64_t)value * header->rate_multiplier;
    return darter_limit(product >> DARTER_MLP_MULTIPLIER_BITS, header->rate_limit);
}

/* The network does not say where the prey is, so the command puts it at the frame's centre. */
static void steer(const darter_mlp_header *header, const int32_t *values, uint32_t count,
                  darter_command *command)
{
    int32_t tracking = count == 2 || values[2] > 0;
    command->yaw_rate = tracking * rate(header, values[0]);
    command->pitch_rate = tracking * rate(header, values[1]);
    command->prey_x = command->fovea_x = (header->width - 1) * (DARTER_PIXEL_ONE / 2);
    command->prey_y = command->fovea_y = (header->height - 1) * (DARTER_PIXEL_ONE / 2);
    command->prey_radius = 0;
    command->tracking = (uint16_t)tracking;
}

static void step(const void *tables, void *state, const darter_sense *sense, const uint8_t *input,
                 void *output, const darter_probe *probe)
{
    (void)sense;
    const darter_mlp_header *header = tables;
    const darter_mlp_layer *layer = first_layer(header);
    int16_t *x = state;
    uint32_t *sums = (uint32_t *)state + 2 * header->input_quads;
    if (header->feature_bytes == 1) {
        stage_bytes(x, input, layer->inputs);
    } else {
        stage_words(x, input, layer->inputs);
    }
    for (unsigned left = header->layers;; layer = next_layer(layer)) {
        darter_mlp_dense(x, tiles_of(layer), sums, quads(layer->inputs), quads(layer->outputs));
        if (!--left) {
            break;
        }
        finish_hidden(layer, sums, x);
    }
    int32_t *values = header->rate_limit > 0 ? (int32_t *)sums : output;
    finish_last(layer, sums, values);
    if (header->rate_limit > 0) {
        steer(header, values, layer->outputs, output);
    }
    darter_end_stage(probe, DARTER_STAGE_NETWORK);
}

const darter_brain darter_brain_mlp = {"mlp", DARTER_MLP_VERSION, darter_mlp_check, reset, step};
