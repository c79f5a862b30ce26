/* Tells prey from the other things that make a frame differ from the memory: noise, misalignment,
 * resampling, dead pixels, and the ghost that prey leaves where it was. */
#ifndef DARTER_DRAGONFLY_CHANGE_H
#define DARTER_DRAGONFLY_CHANGE_H

#include "search.h"

#define DARTER_SUSPECTS 4

typedef struct {
    uint8_t x, y;
    int8_t polarity;
    int32_t response, noise; /* greys */
    int32_t score;
} darter_suspect;

/* The strongest changes of one frame. They are judged once all its tiles have shown how well the
 * memory fits. Start from zeros. */
typedef struct {
    darter_suspect suspects[DARTER_SUSPECTS];
    int32_t excess, texture; /* greys, summed over tiles: unrest above the noise, and texture */
    int32_t rival;           /* the score to stand clear of; set by the review */
} darter_changes;

/* Updates a tile's memory from its greys, and notes what stands out. */
void darter_change_compare(darter_changes *changes, darter_search *search,
                           const darter_scene *scene, darter_tile *tile, const darter_patch *patch,
                           const int16_t *greys, bool inside);

/* Updates the search's opinion of the memory. */
void darter_change_review(darter_changes *changes, darter_search *search,
                          const darter_scene *scene);

/* Its score is 0 if the suspect is cleared. */
darter_candidate darter_change_judge(const darter_suspect *suspect, const darter_scene *scene);

#endif
