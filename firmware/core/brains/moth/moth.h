/* MothNet: an antennal lobe, sparse Kenyon cells and one Hebbian readout a class.
 *
 * A step recalls. With DARTER_SENSE_LABEL it then learns too, as if octopamine were released: the
 * labelled class's synapses change and no others, so a new class cannot overwrite an old one. The
 * output is always what the brain thought before it learned. A label without a readout teaches
 * nothing.
 *
 * The input is width × height grey bytes, or for DARTER_MOTH_SENSORS `width` little-endian int16. */
#ifndef DARTER_MOTH_H
#define DARTER_MOTH_H

#include "../../brain.h"

#define DARTER_MOTH_VERSION 1

#define DARTER_MOTH_MAX_SIDE 64 /* of an image; its second moments then fit 31 bits */
#define DARTER_MOTH_MAX_GLOMERULI 1536
#define DARTER_MOTH_MAX_CELLS 16384
#define DARTER_MOTH_MAX_CLASSES 256
#define DARTER_MOTH_MAX_FAN_IN 16
#define DARTER_MOTH_MAX_VIEWS 9
#define DARTER_MOTH_MAX_PATCHES 128

#define DARTER_MOTH_RETINA 16    /* samples along each side of the centred image */
#define DARTER_MOTH_SITES 6      /* receptive fields along each side of the retina */
#define DARTER_MOTH_DIRECTIONS 8 /* of an edge, at each site */
#define DARTER_MOTH_BUNDLE 8     /* Kenyon cells that read neighbouring glomeruli in step */
#define DARTER_MOTH_REST 128     /* a glomerulus's rate, of 255, when it has nothing to say */
#define DARTER_MOTH_SCORE_ONE 32768

typedef enum {
    DARTER_MOTH_FRONT_SENSORS, /* a glomerulus a sensor, then tonic ones */
    DARTER_MOTH_FRONT_PATCHES, /* a glomerulus for each listed 2×2 patch of the image */
    DARTER_MOTH_FRONT_EDGES,   /* oriented receptive fields on a centred, upright, scaled image */
} darter_moth_front;

/* Where the retina's samples fall, in standard deviations of the figure's ink, Q12: sample (u, v),
 * counted from the retina's middle, is at (x + xu·u + xv·v, y + yu·u + yv·v). */
typedef struct {
    int16_t x, xu, xv, y, yu, yv;
} darter_moth_view;

/* After this struct come:
 *   uint16_t wiring[bundles][fan_in], padded to 4 bytes. Cell i of a bundle reads entry + i of the
 *       lobe's output, which is each glomerulus's rate and the first BUNDLE again, and then the same
 *       for 255 - rate, through which a glomerulus inhibits.
 *   `remembered` readouts, which a reset loads.
 *   `notes_bytes` for the host: class names and the sensors' scales. */
typedef struct {
    uint16_t front, width, height, glomeruli;
    uint16_t tonic_level; /* the input, + and - by turns, to each glomerulus beyond the sensors */
    uint16_t inhibition;  /* the share of the lobe's mean taken from each glomerulus, Q8 */
    uint16_t lowest_rate; /* DARTER_MOTH_REST rectifies the lobe; 0 does not */
    uint16_t cells, fan_in;
    uint16_t active, active_learning; /* cells that escape inhibition, without and with octopamine */
    uint16_t classes, remembered;
    uint16_t growth; /* of a synapse whose cell fires under octopamine; at most 127 */
    uint16_t decay;  /* the share lost by one whose cell does not, Q8 */
    uint16_t views;  /* the first serves recall, and all of them learning */
    uint32_t traces; /* whether the output shows each layer's activity */
    uint32_t notes_bytes;
    darter_moth_view view[DARTER_MOTH_MAX_VIEWS];
    uint8_t pooling[DARTER_MOTH_RETINA][DARTER_MOTH_SITES]; /* receptive fields along one axis */
    uint8_t efficacy[256];                                  /* of a synapse, by its strength */
    uint16_t patches[DARTER_MOTH_MAX_PATCHES];              /* each one's top left pixel */
} darter_moth_tables;

/* What is learned is one of these a class, each followed by uint8_t strength[cells], padded to a
 * whole bundle. Any bytes are safe. */
typedef struct {
    uint32_t norm; /* the root of the sum of squared efficacies; 0 until the class is taught */
} darter_moth_readout;

/* Followed by uint16_t score[classes], the cosine between the Kenyon cells' activity and each
 * readout's efficacies in DARTER_MOTH_SCORE_ONE. With `traces`, then come uint8_t rate[glomeruli]
 * and uint8_t fired[cells]. */
typedef struct {
    int16_t winner;  /* -1 if the input is blank, or resembles nothing taught */
    uint16_t active; /* Kenyon cells that fired */
} darter_moth_output;

#endif
