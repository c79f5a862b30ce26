#include "spot.h"

#define WIDEST_SCALE 4

static int32_t level(const darter_view *view, int32_t x, int32_t y, int32_t polarity)
{
    x = darter_clamp(x, 0, view->optics->width - 1);
    y = darter_clamp(y, 0, view->optics->height - 1);
    return polarity * view->pixels[y * view->optics->width + x];
}

/* The most extreme pixel within one of a place. */
static darter_point summit(const darter_view *view, darter_point pixel, int32_t polarity)
{
    const darter_optics *optics = view->optics;
    darter_point middle = {darter_clamp((pixel.x + DARTER_Q16 / 2) >> 16, 1, optics->width - 2),
                           darter_clamp((pixel.y + DARTER_Q16 / 2) >> 16, 1, optics->height - 2)};
    const uint8_t *at = view->pixels + middle.y * optics->width + middle.x;
    int32_t best = INT32_MIN;
    DARTER_UNROLL
    for (int32_t i = 0; i < 9; i++) {
        best = darter_max(best, polarity * 16 * at[(i / 3 - 1) * optics->width + i % 3 - 1] +
                                    i / 3 * 4 + i % 3);
    }
    return (darter_point){middle.x + (best & 3) - 1, middle.y + ((best >> 2) & 3) - 1};
}

typedef struct {
    int32_t lowest, highest, sum;
} ring;

/* Eight pixels on a rough circle, drawn in where it would leave the frame. */
static ring ring_around(const darter_view *view, darter_point at, int32_t radius, int32_t polarity)
{
    const int32_t width = view->optics->width, last_row = view->optics->height - 1,
                  slant = radius * 2 / 3;
    const uint8_t *middle = view->pixels + at.y * width;
    const uint8_t *upper = view->pixels + darter_max(at.y - slant, 0) * width,
                  *lower = view->pixels + darter_min(at.y + slant, last_row) * width;
    const int32_t left = darter_max(at.x - slant, 0), right = darter_min(at.x + slant, width - 1);
    const uint8_t levels[8] = {middle[darter_max(at.x - radius, 0)],
                               middle[darter_min(at.x + radius, width - 1)],
                               view->pixels[darter_max(at.y - radius, 0) * width + at.x],
                               view->pixels[darter_min(at.y + radius, last_row) * width + at.x],
                               upper[left],
                               upper[right],
                               lower[left],
                               lower[right]};
    ring found = {INT32_MAX, INT32_MIN, 0};
    for (int i = 0; i < 8; i++) {
        int32_t here = polarity * levels[i];
        found.lowest = darter_min(found.lowest, here);
        found.highest = darter_max(found.highest, here);
        found.sum += here;
    }
    return found;
}

darter_spot darter_spot_at(const darter_view *view, darter_point pixel, int32_t polarity)
{
    darter_point at = summit(view, pixel, polarity);
    int32_t peak = level(view, at.x, at.y, polarity);
    ring surround = ring_around(view, at, DARTER_LEAST_SURROUND, polarity);
    /* A surround as wide as the frame would be mostly its border. */
    for (int32_t scale = 1; scale <= WIDEST_SCALE && scale * 8 < view->optics->width; scale *= 2) {
        int32_t contrast = peak - surround.highest;
        ring beyond = ring_around(view, at, 2 * scale * DARTER_LEAST_SURROUND, polarity);
        /* Prey ends at its surround, whereas soft shading goes on falling away. */
        if (contrast > (surround.highest - surround.lowest) * scale &&
            surround.sum - beyond.sum < 6 * contrast) {
            return (darter_spot){contrast * DARTER_GREY / (scale * scale),
                                 scale * DARTER_LEAST_SURROUND};
        }
        surround = beyond;
    }
    return (darter_spot){0, 0};
}

bool darter_spot_is_sharp(const darter_view *view, darter_point pixel, int32_t polarity)
{
    darter_point at = summit(view, pixel, polarity);
    int32_t peak = level(view, at.x, at.y, polarity);
    int32_t beside = level(view, at.x - 1, at.y, polarity) + level(view, at.x + 1, at.y, polarity) +
                     level(view, at.x, at.y - 1, polarity) + level(view, at.x, at.y + 1, polarity);
    int32_t surround = ring_around(view, at, DARTER_LEAST_SURROUND, polarity).sum;
    /* A blur of 0.6 pixels leaves the four neighbours a third of the peak's contrast. */
    int32_t contrast = 8 * peak - surround, spill = 2 * beside - surround;
    return contrast > 8 * 8 && 8 * spill < contrast;
}
