/* What the eye remembers of the background, in the anchor's pixels. */
#ifndef DARTER_DRAGONFLY_MEMORY_H
#define DARTER_DRAGONFLY_MEMORY_H

#include "sampler.h"

#define DARTER_GREY_MAX 16383
#define DARTER_GAIN_ONE 4096

typedef struct {
    int16_t background; /* grey, averaged slowly */
    int16_t change;     /* grey less background, averaged quickly */
} darter_cell;

typedef struct {
    uint32_t visited_at; /* time */
    uint8_t visits;      /* stops counting at 255 */
    uint8_t landmark;    /* its steepest sample */
    uint16_t steepness;  /* grey, between the samples on either side of the landmark */
    uint16_t texture;    /* grey: the mean difference between neighbours */
    bool whole;          /* every cell has been seen */
    bool busy;           /* whether it holds anything but plain ground and isolated spots */
} darter_tile;

typedef struct {
    darter_cell *cells;
    darter_tile *tiles;
    int32_t width, height;       /* in cells */
    int32_t columns, rows, side; /* of tiles */
} darter_memory;

/* A square of the anchor's pixels. */
typedef struct {
    darter_point centre;
    int32_t reach; /* 0 for none */
} darter_zone;

static inline bool darter_zone_touches(darter_zone zone, darter_point pixel, int32_t slack)
{
    return zone.reach && darter_abs(pixel.x - zone.centre.x) < zone.reach + slack &&
           darter_abs(pixel.y - zone.centre.y) < zone.reach + slack;
}

static inline darter_point darter_whole_pixels(darter_point at)
{
    return (darter_point){at.x * DARTER_Q16, at.y * DARTER_Q16};
}

/* The bytes of its cells and tiles, which follow each other. */
uint32_t darter_memory_bytes(const darter_dragonfly_tables *tables);
darter_memory darter_memory_at(const darter_dragonfly_tables *tables, void *bytes);
void darter_memory_clear(const darter_dragonfly_tables *tables, const darter_memory *memory);

/* Forgets the cells of a zone, or the middle ones of a large zone. */
void darter_memory_forget(const darter_memory *memory, darter_zone zone);

darter_patch darter_memory_patch(const darter_memory *memory, int32_t column, int32_t row);

/* How far a frame can differ from the memory with no prey in it, as Q16 shares of the background's
 * slope (from misalignment and parallax) and of its curvature (from resampling). */
typedef struct {
    int32_t slip, smear;
} darter_flaws;

/* The grey of change that those flaws can explain, at a cell that is not on the border. */
int32_t darter_blame(darter_flaws flaws, const darter_cell *cell, int32_t width);

/* The factor that undoes a change of exposure, from sums of remembered and present greys. */
int32_t darter_exposure_gain(int32_t remembered, int32_t present);

static inline int32_t darter_exposed(int32_t grey, int32_t gain)
{
    return darter_clamp((grey * gain + DARTER_GAIN_ONE - 1) >> 12, 0, DARTER_GREY_MAX);
}

#endif
