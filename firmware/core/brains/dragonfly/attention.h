/* Holds one prey and ignores the rest. It checks a candidate before trusting it, coasts while the
 * prey is hidden, and lets go when it stays so. */
#ifndef DARTER_DRAGONFLY_ATTENTION_H
#define DARTER_DRAGONFLY_ATTENTION_H

#include "target.h"

typedef enum {
    DARTER_ATTENTION_IDLE,
    DARTER_ATTENTION_CHECKING,
    DARTER_ATTENTION_TRACKING,
} darter_attention_phase;

typedef struct {
    darter_attention_phase phase;
    darter_target target;
    int32_t score, evidence; /* Q8: the search's opinion of it, and the frames' since */
    int32_t clarity;         /* Q8 of its signal over the noise, smoothed */
    bool doubtful;
    int32_t unseen, unchanged; /* times */
    darter_point last_place;   /* when it last changed */
    int32_t last_area;
} darter_attention;

/* Takes up a candidate, unless it already has a better one. */
void darter_attention_offer(darter_attention *attention, const darter_eye_tables *eye,
                            const darter_candidate *candidate);

/* Not for the idle phase. */
void darter_attention_step(darter_attention *attention, const darter_scene *scene);

/* Whether the target is so faint that it may be no prey at all. */
bool darter_attention_is_shaky(const darter_attention *attention);

/* The pixels that a tracked prey covers. */
darter_zone darter_attention_zone(const darter_attention *attention);

#endif
