#include "centroid.h"

/* Q8 weights and offsets along one side of the window, for the samples that have any weight. */
typedef struct {
    int32_t first, count;
    struct {
        int16_t weight, offset;
    } at[DARTER_PATCH_SIDE];
} profile;

/* The weighting is (1 - offset²)², close to a Gaussian but with an end. */
static void profile_along(profile *side, const darter_patch *patch, int32_t from_centre,
                          int32_t inverse_reach)
{
    const int32_t step = patch->stride * inverse_reach;
    int32_t offset = darter_mul(from_centre, inverse_reach, 16), first = 0, count = 0;
    for (; offset <= -DARTER_Q16 && first < patch->columns; offset += step) {
        first++;
    }
    for (; offset < DARTER_Q16 && first + count < patch->columns; offset += step, count++) {
        int32_t coarse = (offset + 128) >> 8, fall = (DARTER_Q16 - coarse * coarse) >> 4;
        side->at[count].weight = (int16_t)((fall * fall) >> 16);
        side->at[count].offset = (int16_t)coarse;
    }
    side->first = first;
    side->count = count;
}

darter_point darter_centroid_peak(const darter_window *window, darter_zone gate, int32_t sign,
                                  int32_t least)
{
    const darter_patch *patch = &window->patch;
    const int32_t side = patch->columns, half = side / 2;
    /* Q8 of favour lost to each sample² from the middle, where the gate is centred. */
    int32_t reach = darter_max(gate.reach / patch->stride >> 12, 16),
            falloff = 65536 / (reach * reach);
    int32_t best = 0;
    for (int32_t y = 1 - half; y < half; y++) {
        const int16_t *at = window->contrast + (y + half) * side + 1;
        for (int32_t x = 1 - half; x < half; x++, at++) {
            if (2 * sign * at[0] < least) {
                continue;
            }
            int32_t strength = sign * (at[0] + (at[-1] + at[1] + at[-side] + at[side]) / 2);
            int32_t favoured = strength * (256 - falloff * (x * x + y * y));
            if (strength > least && favoured > best) {
                best = favoured;
                gate.centre =
                    darter_whole_pixels((darter_point){patch->left + (x + half) * patch->stride,
                                                       patch->top + (y + half) * patch->stride});
            }
        }
    }
    return gate.centre;
}

darter_moments darter_centroid_weigh(const darter_window *window, darter_zone focus, int32_t floor)
{
    const darter_patch *patch = &window->patch;
    const int32_t inverse_reach = (int32_t)(0xFFFFFFFFu / (uint32_t)focus.reach);
    profile across, down;
    profile_along(&across, patch, patch->left * DARTER_Q16 - focus.centre.x, inverse_reach);
    profile_along(&down, patch, patch->top * DARTER_Q16 - focus.centre.y, inverse_reach);

    darter_moments sums = {0, {0, 0}, 0};
    for (int32_t row = 0; row < down.count; row++) {
        const int16_t *contrast =
            window->contrast + (down.first + row) * patch->columns + across.first;
        int32_t mass = 0, moment = 0, spread = 0;
        for (int32_t column = 0; column < across.count; column++) {
            int32_t weighted =
                (darter_max(contrast[column], floor) * across.at[column].weight) >> 8;
            int32_t levered = weighted * across.at[column].offset;
            mass += weighted;
            moment += levered;
            spread += (levered >> 8) * across.at[column].offset;
        }
        int32_t weight = down.at[row].weight, offset = down.at[row].offset;
        mass = (mass * weight) >> 8;
        sums.mass += mass;
        sums.moment.x += (moment >> 8) * weight;
        sums.moment.y += mass * offset;
        sums.spread += (spread >> 8) * weight + ((mass * offset) >> 8) * offset;
    }
    return sums;
}
