/* Chance's network: prey image and fovea in, a turn out. docs/network.md derives this form. */
#ifndef DARTER_DRAGONFLY_NETWORK_H
#define DARTER_DRAGONFLY_NETWORK_H

#include "weights.h"

typedef struct {
    darter_point shift; /* screen: the motor layer's population vector */
    darter_point angle; /* right and down: the turn that it stands for */
} darter_turn;

bool darter_network_check(const darter_network_tables *network);

/* Places beyond the screen count as being on its edge. */
darter_turn darter_network_step(const darter_network_tables *network, darter_point prey,
                                darter_point fovea);

#endif
