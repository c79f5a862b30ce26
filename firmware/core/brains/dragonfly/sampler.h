/* Reads the anchor's pixels from a frame taken at another gaze. */
#ifndef DARTER_DRAGONFLY_SAMPLER_H
#define DARTER_DRAGONFLY_SAMPLER_H

#include "gaze.h"

#define DARTER_PATCH_USUAL 7 /* patches are at least this wide, except at the frame's edge */
#define DARTER_PATCH_SIDE 9
#define DARTER_PATCH_SAMPLES (DARTER_PATCH_SIDE * DARTER_PATCH_SIDE)

/* A grid of the anchor's pixels, at most DARTER_PATCH_SIDE a side. */
typedef struct {
    int32_t left, top, columns, rows, stride;
} darter_patch;

/* Writes a patch's greys row by row. False if any may be outside the frame, and so 0. */
bool darter_sample(const darter_view *view, const darter_patch *patch, int16_t *greys);

/* Whether a place has the four pixels around it that darter_grey_at reads. */
static inline bool darter_readable(const darter_optics *optics, int32_t x, int32_t y)
{
    return (uint32_t)x < (optics->width - 1u) << 16 && (uint32_t)y < (optics->height - 1u) << 16;
}

/* Bilinear, to 1/128 of a pixel. The two rows blend side by side in the halves of one word. */
static DARTER_INLINE int32_t darter_grey_at(const uint8_t *pixels, int32_t width, int32_t x,
                                            int32_t y)
{
    const uint8_t *above = pixels + (y >> 16) * width + (x >> 16);
    uint32_t right = ((uint32_t)x >> 9) & 127, down = ((uint32_t)y >> 9) & 127;
#ifdef DARTER_DSP
    uint16_t upper, lower;
    darter_copy(&upper, above, sizeof upper);
    darter_copy(&lower, above + width, sizeof lower);
    uint32_t four = upper | (uint32_t)lower << 16;
    uint32_t near = four & 0x00FF00FF, far = (four >> 8) & 0x00FF00FF;
    uint32_t rows = (near << 7) + (far - near) * right;
    return __smlad((int32_t)rows, (int32_t)(down * 0xFFFF + 128), 256) >> 8;
#else
    uint32_t near = above[0] | (uint32_t)above[width] << 16;
    uint32_t far = above[1] | (uint32_t)above[width + 1] << 16;
    uint32_t rows = (near << 7) + (far - near) * right;
    return (int32_t)(((rows & 0xFFFF) * (128 - down) + (rows >> 16) * down + 256) >> 8);
#endif
}

#endif
