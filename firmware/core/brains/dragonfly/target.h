/* One prey's image: where it is, how large, and how each frame corrects both. */
#ifndef DARTER_DRAGONFLY_TARGET_H
#define DARTER_DRAGONFLY_TARGET_H

#include "filter.h"
#include "search.h"

typedef struct {
    darter_filter filter; /* in the anchor's pixels */
    darter_point origin;  /* where it was found, and so where the memory may hold its ghost */
    int32_t polarity;
    int32_t reach;      /* pixels: the weighting that fits it, about twice its radius */
    int32_t area;       /* Q12 pixels² that it hides, smoothed; 0 until it is first seen */
    int32_t noise;      /* grey, smoothed */
    int32_t age;        /* time, up to a second */
    bool has_travelled; /* from its origin */
    bool in_open;       /* the whole scene was plain when it was found */
    bool plain;         /* its surround is, so it can be followed without the memory */
    bool odd_rows;      /* of the memory, to refresh next */
} darter_target;

void darter_target_begin(darter_target *target, const darter_eye_tables *eye,
                         const darter_candidate *candidate);

/* Follows it into this frame. Gives Q8 of its signal over the noise, or 0 if it was not seen. Only
 * a trusted target is shielded from its neighbours and kept out of the memory. */
int32_t darter_target_follow(darter_target *target, const darter_scene *scene, bool trusted);

/* Allows for the image having moved by some pixels more or less than expected. */
void darter_target_doubt(darter_target *target, int32_t pixels);

/* Carries it over to an anchor at the present gaze. */
void darter_target_reanchor(darter_target *target, const darter_view *view);

#endif
