/* The moth's three layers. Each works on buffers that its caller owns. */
#ifndef DARTER_MOTH_LAYERS_H
#define DARTER_MOTH_LAYERS_H

#include "moth.h"

#define DARTER_MOTH_DRIVE_SHIFT 2 /* inhibition tells drives apart to this many bits */
#define DARTER_MOTH_LEVELS ((DARTER_MOTH_MAX_FAN_IN * 256) >> DARTER_MOTH_DRIVE_SHIFT)

static inline uint32_t darter_moth_bundles(const darter_moth_tables *tables)
{
    return (tables->cells + DARTER_MOTH_BUNDLE - 1u) / DARTER_MOTH_BUNDLE;
}

/* The entries in the lobe's output. */
static inline uint32_t darter_moth_rate_count(const darter_moth_tables *tables)
{
    return 2u * (tables->glomeruli + (uint32_t)DARTER_MOTH_BUNDLE);
}

/* The antennal lobe: lateral inhibition, then gain control. It overwrites the responses, which are
 * within ±2^15, and returns whether any contrast was left. */
bool darter_moth_lobe(const darter_moth_tables *tables, int32_t *responses, uint16_t *rates);

/* The Kenyon cells. Lists in rising order the `wanted` most driven, with any that tie, and returns
 * their number. `fired` has room for whole bundles, and `census` for DARTER_MOTH_LEVELS. */
uint32_t darter_moth_kenyon(const darter_moth_tables *tables, const uint16_t *rates,
                            uint32_t wanted, uint16_t *census, uint16_t *fired);

/* One readout's score, from 0 to DARTER_MOTH_SCORE_ONE. */
uint16_t darter_moth_score(const darter_moth_tables *tables, const darter_moth_readout *readout,
                           const uint16_t *fired, uint32_t count);

/* The Hebbian step. The readout's norm is stale until it has settled. */
void darter_moth_reinforce(const darter_moth_tables *tables, darter_moth_readout *readout,
                           const uint16_t *fired, uint32_t count);
void darter_moth_settle(const darter_moth_tables *tables, darter_moth_readout *readout);

#endif
