/* The fovea's rules, and the turn rates that follow from the network's answer. */
#ifndef DARTER_DRAGONFLY_STEERING_H
#define DARTER_DRAGONFLY_STEERING_H

#include "gaze.h"
#include "network.h"

typedef struct {
    darter_point place; /* screen */
    darter_point drift; /* from darter_steering_drift */
    int32_t looming;    /* from darter_looming_step */
} darter_bearing;

bool darter_steering_check(const darter_steering_tables *steering);

/* Where the fovea starts for a prey first seen at a place on the screen. */
darter_point darter_fovea_start(const darter_steering_tables *steering, darter_point prey);

/* Moves it by the body's turn, so that it keeps its direction in the world. */
darter_point darter_fovea_carry(const darter_steering_tables *steering, darter_point fovea,
                                const darter_rotation *turn);

/* Lets it follow the prey's image a little, which is what damps the hunt. */
darter_point darter_fovea_relax(const darter_steering_tables *steering, darter_point fovea,
                                darter_point shift, int32_t dt);

/* The network's turn as a rate, right and down. With the damped rule it is the line of sight's. */
darter_point darter_steering_drift(const darter_steering_tables *steering, darter_point angle,
                                   int32_t dt);

/* The rate that closes on the prey, given the turn already on its way. */
darter_point darter_steering_intercept(const darter_dragonfly_tables *tables,
                                       const darter_bearing *prey, darter_point pending,
                                       int32_t dt);

/* A rate scaled down, if need be, to what the body can do. */
darter_point darter_steering_limit(const darter_steering_tables *steering, darter_point rate);

#endif
