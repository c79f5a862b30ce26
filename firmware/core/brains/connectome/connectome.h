/* The connectome driver: a sparse recurrent network from a 64×32 frame to steering and speed.
 *
 * Its tables are a darter_connectome_header and then, with the header's counts, arrays of
 * darter_connectome_neuron, _input, _output, _bundle, _slice and _type. The darter_sense of a step
 * is ignored. A step's cost is linear in the slices and neurons, and the same for every frame.
 *
 * Any tables that pass the check are safe to run: sums wrap, and the rest is clamped. The
 * quantizer scales weights so that no sum does wrap. */
#ifndef DARTER_CONNECTOME_H
#define DARTER_CONNECTOME_H

#include <stdint.h>

#define DARTER_CONNECTOME_VERSION 1
#define DARTER_CONNECTOME_WIDTH 64
#define DARTER_CONNECTOME_HEIGHT 32
#define DARTER_CONNECTOME_UPDATES 4 /* of the network, for each frame */
#define DARTER_CONNECTOME_MAX_NEURONS 262144
#define DARTER_CONNECTOME_MAX_SHIFT 12
#define DARTER_CONNECTOME_ONE 32768       /* of an activity, a weight or a leak */
#define DARTER_CONNECTOME_READOUT_BITS 12 /* fractional, of a readout's weights */
#define DARTER_CONNECTOME_DRIVE_ONE 65536 /* 1 rad or 1 m/s */
#define DARTER_CONNECTOME_TANH_RANGE 4    /* the table spans ± this */
#define DARTER_CONNECTOME_TANH_POINTS 1025
#define DARTER_CONNECTOME_ROWS 4        /* neurons in a bundle */
#define DARTER_CONNECTOME_SLICE_EDGES 8 /* two a row */

typedef struct {
    uint32_t neurons, inputs, outputs, bundles, slices, types;
    uint32_t interval_us;
    int32_t max_steering, max_speed; /* DARTER_CONNECTOME_DRIVE_ONE */
    uint16_t carries_state;          /* 0 for the control that forgets between frames */
    uint16_t controls_speed;         /* if 0, the speed is always max_speed */
    int16_t tanh[DARTER_CONNECTOME_TANH_POINTS];
    int16_t padding;
} darter_connectome_header;

typedef struct {
    int16_t leak;  /* not negative */
    uint8_t shift; /* the weights of its edges are scaled up by this many bits; 0 for an input */
    uint8_t type;  /* for reports */
} darter_connectome_neuron;

typedef struct {
    uint32_t neuron;
    uint16_t pixel;
    int16_t sign; /* ±1 */
} darter_connectome_input;

typedef struct {
    uint32_t neuron;
    int32_t steering, speed;
} darter_connectome_output;

/* Edges into four neurons that have about as many each, so that loops are long and regular. Their
 * sources lie in one block of neurons, which fits a desktop's first-level cache. */
typedef struct {
    uint32_t targets[DARTER_CONNECTOME_ROWS];
    uint32_t first_source;
    uint32_t slices; /* it takes the next ones in order */
} darter_connectome_bundle;

/* Edges 2r and 2r + 1 go to the bundle's target r. Spare places have no weight. */
typedef struct {
    uint16_t sources[DARTER_CONNECTOME_SLICE_EDGES]; /* from the bundle's first_source */
    int16_t weights[DARTER_CONNECTOME_SLICE_EDGES];
} darter_connectome_slice;

typedef struct {
    char name[32]; /* UTF-8, zero-padded */
} darter_connectome_type;

/* The output. The state starts with each neuron's activity, an int32_t in Q30. */
typedef struct {
    int32_t steering, speed; /* DARTER_CONNECTOME_DRIVE_ONE; positive steering turns right */
} darter_connectome_drive;

#endif
