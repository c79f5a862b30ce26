/* Follows one prey and ignores the rest. It favours where that prey should be next, coasts while
 * it is hidden, and lets go when it stays so. */
#ifndef DARTER_DRAGONFLY_ATTENTION_H
#define DARTER_DRAGONFLY_ATTENTION_H

#include "filter.h"
#include "search.h"

typedef enum {
    DARTER_ATTENTION_IDLE,
    DARTER_ATTENTION_CHECKING,
    DARTER_ATTENTION_TRACKING,
} darter_attention_phase;

typedef struct {
    darter_attention_phase phase;
    darter_filter filter; /* in the anchor's pixels */
    int32_t polarity;
    int32_t reach;   /* pixels: the weighting that fits the prey */
    int32_t area;    /* Q12 pixels² that the prey hides, smoothed */
    int32_t noise;   /* grey, smoothed */
    int32_t age, unseen; /* times */
    int32_t evidence;
    darter_point origin;
    int32_t score, frames;
    bool doubtful;
    bool plain;      /* it was found against a plain surround */
} darter_attention;

void darter_attention_begin(darter_attention *attention, const darter_eye_tables *eye,
                            const darter_candidate *candidate);

void darter_attention_step(darter_attention *attention, const darter_eye_tables *eye,
                           const darter_view *view, const darter_memory *memory, int32_t dt,
                           const darter_search *search);

/* Allows for the image having moved by some pixels more or less than expected. */
void darter_attention_doubt(darter_attention *attention, int32_t pixels);

/* Carries the prey over to an anchor at the present gaze. */
void darter_attention_reanchor(darter_attention *attention, const darter_view *view);

/* The prey's radius in pixels, blur included. */
int32_t darter_attention_radius(const darter_attention *attention);

#endif
