/* What every brain offers. A brain is a folder under brains/ that defines
 * `const darter_brain darter_brain_<folder>`. It keeps nothing of its own: its tables are
 * read-only, and the caller owns its state. Tables, state and output are 4-byte aligned.
 *
 * Python reads the structs and constants of these headers (darter/layout.py), so those that
 * cross to the host use fixed-width fields and spell out their padding. */
#ifndef DARTER_BRAIN_H
#define DARTER_BRAIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DARTER_RATE_ONE 65536 /* 1 rad/s */
#define DARTER_PIXEL_ONE 256  /* 1 pixel */

enum {
    DARTER_SENSE_GYRO = 1,  /* gyro holds a reading */
    DARTER_SENSE_LABEL = 2, /* label holds the input's class, for a brain that learns */
};

/* What comes with each input. Every value is safe. */
typedef struct {
    int32_t gyro[3]; /* body rate about x, y, z over the interval, in DARTER_RATE_ONE */
    uint32_t dt_us;  /* time since the last input; 0 means the nominal interval */
    uint16_t flags;
    uint16_t label;
} darter_sense;

/* The output of a brain that steers. */
typedef struct {
    int32_t yaw_rate, pitch_rate; /* DARTER_RATE_ONE; zero when not tracking */
    int32_t prey_x, prey_y;       /* DARTER_PIXEL_ONE, from the centre of the top left pixel */
    int32_t fovea_x, fovea_y;     /* where the brain wants the prey to be, likewise */
    uint16_t prey_radius;         /* DARTER_PIXEL_ONE */
    uint16_t tracking;
} darter_command;

typedef struct {
    uint16_t width, height; /* of the grey frame that it takes; 0 if its input is no frame */
    uint32_t interval_us;   /* nominal time between inputs */
    uint32_t input_bytes, output_bytes, state_bytes;
    uint32_t learned_bytes; /* the start of the state, which a host may save and restore */
    uint32_t steers;        /* whether the output is a darter_command */
} darter_shape;

enum {
    DARTER_STAGE_MOTION,
    DARTER_STAGE_ATTENTION,
    DARTER_STAGE_SEARCH,
    DARTER_STAGE_NETWORK,
    DARTER_STAGE_STEERING,
    DARTER_STAGES,
};

/* Told as each stage of a step ends, so that a board can time it. A brain skips stages that it
 * lacks or had no need to run. */
typedef struct {
    void (*stage_ended)(void *context, unsigned stage);
    void *context;
} darter_probe;

static inline void darter_end_stage(const darter_probe *probe, unsigned stage)
{
    if (probe) {
        probe->stage_ended(probe->context, stage);
    }
}

typedef struct {
    const char *name;
    uint16_t version; /* of the layout of its tables */
    /* Fills a zeroed shape, or returns false unless every step on these tables is safe. */
    bool (*check)(const void *tables, uint32_t bytes, darter_shape *shape);
    void (*reset)(const void *tables, void *state);
    /* The input has any alignment, and the probe may be NULL. */
    void (*step)(const void *tables, void *state, const darter_sense *sense, const uint8_t *input,
                 void *output, const darter_probe *probe);
} darter_brain;

#endif
