#include "network.h"

/* Along an axis, only these few neurons of each layer are ever active at once. */
#define ACTIVE 6
#define OFFSETS (2 * ACTIVE) /* the 11 values of a - b, padded to pairs */
#define KERNEL_CENTRE 13
#define ACTIVITY_MAX 16384 /* with weights to match, no sum below can overflow */
#define WEIGHT_MAX 4096

typedef struct {
    int32_t first; /* the lowest active neuron, from the layer's middle */
    int16_t activity[ACTIVE];
} population;

static bool all_within(const int16_t *values, size_t count, int32_t limit)
{
    for (size_t i = 0; i < count; i++) {
        if (values[i] < 0 || values[i] > limit) {
            return false;
        }
    }
    return true;
}

bool darter_network_check(const darter_network_tables *network)
{
    return all_within(network->tuning, DARTER_TUNING_ENTRIES, ACTIVITY_MAX) &&
           all_within(network->kernel, DARTER_KERNEL_ENTRIES, WEIGHT_MAX) &&
           all_within(network->arctangent, DARTER_ARCTANGENT_ENTRIES, INT16_MAX) &&
           network->threshold >= 0 && network->neurons_per_screen > 0 &&
           network->neurons_per_screen <= 64 * DARTER_Q16 && network->screen_per_neuron > 0 &&
           network->screen_per_neuron <= DARTER_SCREEN_ONE / 2;
}

static int32_t to_neurons(const darter_network_tables *network, int32_t screen)
{
    return darter_limit(((int64_t)screen * network->neurons_per_screen + (1 << 23)) >> 24,
                        DARTER_SCREEN_NEURONS * DARTER_NEURON_ONE);
}

static inline void excite(const darter_network_tables *network, int32_t place, population *layer)
{
    const int32_t step = DARTER_NEURON_ONE / DARTER_TUNING_STEPS;
    int32_t past = place & (DARTER_NEURON_ONE - 1), between = past % step;
    const int16_t *curve = network->tuning + past / step;
    layer->first = (place >> 12) - 2;
    DARTER_UNROLL
    for (int i = ACTIVE - 1; i >= 0; i--, curve += DARTER_TUNING_STEPS) {
        layer->activity[i] = (int16_t)(curve[0] + (((curve[1] - curve[0]) * between) >> 7));
    }
}

/* One axis of the motor layer. Hidden neuron (a, b) fires f[a]·g[b], and its weight depends only
 * on a - b - c, so those with equal a - b are pooled before they are weighted. */
static void drive_motor(const darter_network_tables *network, int32_t prey, int32_t fovea,
                        population *motor)
{
    population f, g;
    excite(network, prey, &f);
    excite(network, fovea, &g);

    int16_t pooled[OFFSETS];
    DARTER_UNROLL
    for (int offset = 0; offset < OFFSETS; offset++) {
        int32_t sum = 0;
        DARTER_UNROLL
        for (int a = 0; a < ACTIVE; a++) {
            int b = a + ACTIVE - 1 - offset;
            if (b >= 0 && b < ACTIVE) {
                sum += f.activity[a] * g.activity[b];
            }
        }
        pooled[offset] = (int16_t)(sum >> 16);
    }

    /* Motor neurons are two spacings apart. The kernel covers every offset that matters; the
     * index below stays within it. */
    motor->first = ((prey - fovea) >> 13) - 2;
    int32_t lowest = f.first - g.first - (ACTIVE - 1) - 2 * motor->first;
    const int16_t *weights = network->kernel + KERNEL_CENTRE + lowest;
    DARTER_UNROLL
    for (int c = 0; c < ACTIVE; c++, weights -= 2) {
        int32_t sum = 0;
        DARTER_UNROLL
        for (int offset = 0; offset < OFFSETS; offset += 2) {
            sum = darter_dot2(sum, pooled + offset, weights + offset);
        }
        motor->activity[c] = (int16_t)(sum >> 14);
    }
}

static int32_t arctangent(const darter_network_tables *network, int32_t neurons)
{
    int32_t size = darter_min(darter_abs(neurons), 2 * DARTER_SCREEN_NEURONS * DARTER_NEURON_ONE);
    const int16_t *entry = network->arctangent + (size >> 10);
    int32_t angle = entry[0] * 1024 + (entry[1] - entry[0]) * (size & 1023);
    return neurons < 0 ? -angle : angle;
}

darter_turn darter_network_step(const darter_network_tables *network, darter_point prey,
                                darter_point fovea)
{
    population across, down;
    drive_motor(network, to_neurons(network, prey.x), to_neurons(network, fovea.x), &across);
    drive_motor(network, to_neurons(network, prey.y), to_neurons(network, fovea.y), &down);

    /* Motor neuron (row, column) fires down[row]·across[column], less the threshold. */
    int32_t total = 0, rows = 0, columns = 0;
    for (int row = 0; row < ACTIVE; row++) {
        int32_t row_total = 0;
        DARTER_UNROLL
        for (int column = 0; column < ACTIVE; column++) {
            int32_t drive = down.activity[row] * across.activity[column] - network->threshold;
            int32_t firing = darter_max(drive, 0) >> 8;
            row_total += firing;
            columns += column * firing;
        }
        total += row_total;
        rows += row * row_total;
    }
    if (total == 0) {
        return (darter_turn){{0, 0}, {0, 0}};
    }
    /* Measured from the third neuron, which keeps the quotient small and so precise. */
    int32_t x = (across.first + 2) * 8192 + ((darter_ratio(columns - 2 * total, total) + 4) >> 3);
    int32_t y = (down.first + 2) * 8192 + ((darter_ratio(rows - 2 * total, total) + 4) >> 3);
    return (darter_turn){
        .shift = {darter_mul(x, network->screen_per_neuron, 12),
                  darter_mul(y, network->screen_per_neuron, 12)},
        .angle = {arctangent(network, x), arctangent(network, y)},
    };
}
