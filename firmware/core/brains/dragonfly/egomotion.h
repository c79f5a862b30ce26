/* The body's turn, read from the image when there is no gyro. */
#ifndef DARTER_DRAGONFLY_EGOMOTION_H
#define DARTER_DRAGONFLY_EGOMOTION_H

#include "memory.h"

/* Finds the turn since the view's gaze that lines the frame up with the remembered landmarks,
 * starting from the better of two guesses and the last exposure gain. False if the scene has too
 * few landmarks to tell. */
bool darter_egomotion(const darter_view *view, const darter_memory *memory, darter_zone occupied,
                      const darter_rotation guesses[2], int32_t gain, darter_rotation *turn);

#endif
