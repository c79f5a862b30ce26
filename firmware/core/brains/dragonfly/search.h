/* Looks for prey, a few tiles a frame: the middle of the view most often, as in the animal's acute
 * zone. In clutter, prey is a small place that differs from the remembered background. In a plain
 * scene it is any isolated spot, since prey on a collision course does not move across the sky. */
#ifndef DARTER_DRAGONFLY_SEARCH_H
#define DARTER_DRAGONFLY_SEARCH_H

#include "slip.h"
#include "window.h"

#define DARTER_PASS_MARK 256
#define DARTER_WARY 300 /* a wariness that takes more than one frame to reach */

typedef struct {
    darter_point place; /* the anchor's pixels */
    int32_t polarity;
    int32_t radius; /* whole pixels out to a plain surround; 0 if it has none */
    int32_t score;  /* at least DARTER_PASS_MARK; 0 if nothing was found */
    bool in_open;   /* the whole scene is plain */
    bool doubtful;  /* it could be a ghost or a flaw in the memory, until it is seen to move */
} darter_candidate;

typedef struct {
    uint32_t clock;   /* time, kept by the caller */
    int32_t noise;    /* grey ×16: the mean size of a pixel's noise */
    int32_t mismatch; /* Q16: the share of texture that shows as change when nothing moves */
    int32_t moved;    /* Q8, up to 1: how far sampling has left the anchor's own grid */
    int32_t wariness; /* Q8, from 1: raised while flaws keep passing for prey, as with aliasing */
    int32_t memory_span; /* time over which the background is averaged */
    int32_t exposure;    /* the gain of the tile visited last */
    darter_flaws flaws;
    darter_slip slip;
    darter_candidate lead;     /* the best spot seen before the scene was known to be plain */
    darter_point acute, outer; /* the tiles to visit next */
    bool outer_is_owed;        /* the last frame had no effort left for it */
    uint16_t surveyed, busy;   /* counts of tiles */
} darter_search;

/* What the eye has to go on in one frame. */
typedef struct {
    const darter_eye_tables *eye;
    const darter_view *view;
    const darter_memory *memory;
    const darter_search *search;
    darter_window *scratch;
    int32_t dt;
} darter_scene;

void darter_search_reset(darter_search *search);

/* To go with clearing the memory. */
void darter_search_restart(darter_search *search);

#define DARTER_VISIT_EFFORT 4 /* for one tile; a unit is about a thousand instructions */

/* Spends some effort, leaving `occupied` unvisited and passing over anything in `ignored`. */
darter_candidate darter_search_step(darter_search *search, const darter_scene *scene,
                                    int32_t effort, darter_zone occupied, darter_zone ignored);

/* In a scene that still counts as plain. Large prey makes tiles busy too. */
static inline int32_t darter_search_most_busy(const darter_memory *memory)
{
    return (memory->columns * memory->rows + 8) / 16;
}

/* Whether nearly all of the scene is known to be plain. */
static inline bool darter_search_is_plain(const darter_search *search, const darter_memory *memory)
{
    int32_t tiles = memory->columns * memory->rows;
    return search->surveyed == tiles && search->busy <= darter_search_most_busy(memory);
}

/* The noise that a single frame shows, which includes a fixed pattern that the memory hides. */
static inline int32_t darter_search_grain(const darter_search *search)
{
    return darter_max(search->noise, 16 * DARTER_GREY * 3 / 2);
}

static inline bool darter_search_wants(const darter_eye_tables *eye, int32_t polarity)
{
    return eye->sees & (polarity < 0 ? DARTER_SEES_DARK : DARTER_SEES_BRIGHT);
}

/* Evidence over what is needed, in DARTER_PASS_MARK. More is needed far from the axis. */
static inline int32_t darter_search_score(const darter_scene *scene, darter_point at,
                                          int32_t evidence, int32_t needed)
{
    const darter_memory *memory = scene->memory;
    int32_t aside = darter_abs(2 * at.x - memory->width) + darter_abs(2 * at.y - memory->height);
    int32_t caution = scene->eye->caution + scene->eye->caution * aside / (4 * memory->width);
    return darter_ratio(evidence, darter_mul(needed, caution, 8) + 1) >> 8;
}

#endif
