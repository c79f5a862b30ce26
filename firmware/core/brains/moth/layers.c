#include "layers.h"

#include "../../fixed.h"

enum {
    BUNDLE = DARTER_MOTH_BUNDLE,
    PAIRS = BUNDLE / 2,
    TYPICAL_SWING = 32, /* of a rate about rest; four times this saturates */
};

bool darter_moth_lobe(const darter_moth_tables *tables, int32_t *responses, uint16_t *rates)
{
    int32_t count = tables->glomeruli, sum = 0, contrast = 0;
    for (int32_t i = 0; i < count; i++) {
        sum += responses[i];
    }
    int32_t inhibition = sum / count * tables->inhibition / 256;
    for (int32_t i = 0; i < count; i++) {
        responses[i] -= inhibition;
        contrast += darter_abs(responses[i]);
    }
    int32_t gain = darter_ratio(TYPICAL_SWING * count, darter_max(contrast, count));
    uint16_t *inverted = rates + count + BUNDLE;
    for (int32_t i = 0; i < count + BUNDLE; i++) {
        int32_t rate = DARTER_MOTH_REST + darter_mul(responses[i % count], gain, 16);
        rates[i] = (uint16_t)darter_clamp(rate, tables->lowest_rate, 255);
        inverted[i] = (uint16_t)(255 - rates[i]);
    }
    return contrast >= count;
}

/* Sums two cells in each word, which never carry into each other: a drive is below 2^12. */
static void drive_cells(const darter_moth_tables *tables, const uint16_t *rates, uint16_t *drives)
{
    const uint16_t *wiring = (const uint16_t *)(tables + 1);
    uint32_t fan_in = tables->fan_in;
    for (uint32_t left = darter_moth_bundles(tables); left; left--, drives += BUNDLE) {
        uint32_t sums[PAIRS] = {0};
        for (const uint16_t *end = wiring + fan_in; wiring != end; wiring++) {
            const uint16_t *inputs = rates + *wiring;
            for (int i = 0; i < PAIRS; i++) {
                uint32_t pair;
                darter_copy(&pair, inputs + 2 * i, sizeof pair);
                sums[i] += pair;
            }
        }
        darter_copy(drives, sums, sizeof sums);
    }
}

uint32_t darter_moth_kenyon(const darter_moth_tables *tables, const uint16_t *rates,
                            uint32_t wanted, uint16_t *census, uint16_t *fired)
{
    /* The list of cells that fired overwrites the drives, never ahead of the one being read. */
    const uint16_t *drives = fired;
    uint32_t cells = tables->cells;
    drive_cells(tables, rates, fired);
    darter_fill(census, 0, DARTER_MOTH_LEVELS * sizeof *census);
    for (uint32_t cell = 0; cell < cells; cell++) {
        census[drives[cell] >> DARTER_MOTH_DRIVE_SHIFT]++;
    }
    uint32_t level = DARTER_MOTH_LEVELS;
    for (uint32_t above = 0; above < wanted;) {
        above += census[--level];
    }
    uint32_t threshold = level << DARTER_MOTH_DRIVE_SHIFT, count = 0;
    for (uint32_t cell = 0; cell < cells; cell++) {
        uint32_t fires = drives[cell] >= threshold;
        fired[count] = (uint16_t)cell;
        count += fires;
    }
    return count;
}

uint16_t darter_moth_score(const darter_moth_tables *tables, const darter_moth_readout *readout,
                           const uint16_t *fired, uint32_t count)
{
    const uint8_t *strength = (const uint8_t *)(readout + 1);
    /* A true norm is below 2^15, and the root of the count, in Q4, at most 2^11. */
    int32_t lengths = (int32_t)(readout->norm & 0xFFFFu) * darter_sqrt(count << 8);
    if (!lengths) {
        return 0;
    }
    int32_t sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += tables->efficacy[strength[fired[i]]];
    }
    return (uint16_t)darter_min(darter_ratio(sum * 8, lengths), DARTER_MOTH_SCORE_ONE);
}

void darter_moth_reinforce(const darter_moth_tables *tables, darter_moth_readout *readout,
                           const uint16_t *fired, uint32_t count)
{
    uint8_t *strength = (uint8_t *)(readout + 1);
    uint32_t cells = tables->cells;
    int32_t strongest = 0;
    for (uint32_t i = 0; i < count; i++) {
        strongest = darter_max(strongest, strength[fired[i]]);
    }
    /* Synaptic scaling: halving them all keeps their ratios where clipping would lose them, and
     * lets synapses that are no longer used fade. */
    if (strongest + tables->growth > 255) {
        for (uint32_t cell = 0; cell < cells; cell++) {
            strength[cell] /= 2;
        }
    }
    for (uint32_t cell = 0, next = 0; tables->decay && cell < cells; cell++) {
        if (next < count && fired[next] == cell) {
            next++;
        } else {
            strength[cell] = (uint8_t)(strength[cell] * (256 - tables->decay) / 256);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        strength[fired[i]] = (uint8_t)(strength[fired[i]] + tables->growth);
    }
}

void darter_moth_settle(const darter_moth_tables *tables, darter_moth_readout *readout)
{
    const uint8_t *strength = (const uint8_t *)(readout + 1);
    uint32_t squares = 0;
    for (uint32_t cell = 0; cell < tables->cells; cell++) {
        uint32_t efficacy = tables->efficacy[strength[cell]];
        squares += efficacy * efficacy;
    }
    readout->norm = (uint32_t)darter_sqrt(squares);
}
