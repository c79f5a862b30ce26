/* The dragonfly's tables, and the units that its modules share.
 *
 *   time     Q20 seconds
 *   angle    Q24 radians
 *   screen   Q20 tangents of the angle from the axis: x to the right, y down
 *   pixel    Q16, from the centre of the top left pixel
 *   grey     Q6 levels, with 0 kept for "not seen"
 *   neuron   Q12 spacings of the prey-image layer, from its middle */
#ifndef DARTER_DRAGONFLY_WEIGHTS_H
#define DARTER_DRAGONFLY_WEIGHTS_H

#include "brain.h"
#include "fixed.h"

#define DARTER_DRAGONFLY_VERSION 1

#define DARTER_SECOND 1048576
#define DARTER_RADIAN 16777216
#define DARTER_SCREEN_ONE 1048576
#define DARTER_NEURON_ONE 4096
#define DARTER_Q16 65536
#define DARTER_GREY 64
#define DARTER_MILLISECONDS(ms) ((ms) * DARTER_SECOND / 1000)

#define DARTER_SCREEN_NEURONS 8 /* from the middle of a layer to the screen's edge */
#define DARTER_TUNING_STEPS 32  /* table entries to a neuron's spacing */
#define DARTER_TUNING_ENTRIES 194
#define DARTER_KERNEL_ENTRIES 28
#define DARTER_ARCTANGENT_ENTRIES 66

typedef struct {
    int32_t x, y;
} darter_point;

typedef struct {
    uint16_t width, height;
    uint32_t interval_us;
    int32_t focal;         /* pixels */
    int32_t inverse_focal; /* Q28 */
} darter_optics;

typedef struct {
    /* A prey-image or fovea neuron's activity, from 3 spacings before its place to 3 after. */
    int16_t tuning[DARTER_TUNING_ENTRIES];
    /* The weight of a hidden neuron on a motor neuron along one axis, by a - b - c from -13. */
    int16_t kernel[DARTER_KERNEL_ENTRIES];
    /* Q14 radians of turn, every quarter of a spacing. */
    int16_t arctangent[DARTER_ARCTANGENT_ENTRIES];
    int32_t threshold;          /* of a motor neuron */
    int32_t neurons_per_screen; /* Q16 */
    int32_t screen_per_neuron;  /* Q20 */
} darter_network_tables;

enum {
    DARTER_SEES_DARK = 1,
    DARTER_SEES_BRIGHT = 2,
    DARTER_SEES_MOTION = 4, /* without it the eye is a plain blob detector */
};

typedef struct {
    uint16_t sees;
    uint8_t tile, window;      /* sides, in samples */
    uint16_t searching_effort; /* a frame; in about a thousand instructions */
    uint16_t tracking_effort;
    uint16_t caution; /* Q8 factor on the thresholds of detection */
    uint16_t
        open_strays; /* sixteenths of a window's rim that other things may cross in a plain scene */
    int32_t agility; /* Q20 pixels² of acceleration noise in a tick³; see filter.h */
    int32_t agility_per_area; /* more for each pixel² that it hides: near prey looks more agile */
    int32_t speed_doubt;      /* Q20 variance of a new prey's speed, in pixels a tick */
    int32_t coast;            /* time for which hidden prey is waited for */
} darter_eye_tables;

typedef enum {
    DARTER_RULE_DAMPED,
    DARTER_RULE_PUBLISHED,
    DARTER_RULE_FIXED,
    DARTER_RULE_PROPORTIONAL,
} darter_fovea_rule;

typedef struct {
    uint16_t rule, avoids;
    int32_t gain;              /* Q16 */
    int32_t relax;             /* time */
    int32_t anticipation;      /* Q16 per second, against the turn commanded but not yet made */
    int32_t urgency;           /* Q16: more anticipation, in proportion to the looming */
    int32_t glance, hindsight; /* times: looming compares the last glance with this much before */
    darter_point fovea;        /* screen, for the fixed rule */
    int32_t delay, lag;        /* time */
    int32_t turn_limit;        /* DARTER_RATE_ONE */
    int32_t berth; /* Q16 seconds: the least distance to pass at, over the body's speed */
} darter_steering_tables;

typedef struct {
    darter_optics optics;
    darter_eye_tables eye;
    darter_network_tables network;
    darter_steering_tables steering;
} darter_dragonfly_tables;

static inline bool darter_between(int32_t value, int32_t low, int32_t high)
{
    return value >= low && value <= high;
}

/* The Q16 share of its error that a low-pass filter makes up in one step, of under a second. */
static inline int32_t darter_share(int32_t step, int32_t time_constant)
{
    return (int32_t)(((uint32_t)step << 12) / (uint32_t)(step + time_constant)) << 4;
}

static inline int32_t darter_toward(int32_t value, int32_t goal, int32_t share)
{
    return value + darter_mul(goal - value, share, 16);
}

#endif
