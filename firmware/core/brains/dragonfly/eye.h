/* From frames to the place of one prey. docs/eye.md explains the design. */
#ifndef DARTER_DRAGONFLY_EYE_H
#define DARTER_DRAGONFLY_EYE_H

#include "attention.h"
#include "obedience.h"

/* The memory's bytes follow it. */
typedef struct {
    darter_gaze gaze;
    darter_search search;
    darter_attention attention;
    darter_obedience obedience;
    darter_point sweep;    /* pixels, of the last turn if it was only expected; otherwise zero */
    darter_window scratch; /* here, since a flight controller's task has little stack */
    darter_rotation turn;  /* over the last interval */
    int32_t last_dt, anchor_age;
    darter_zone ignored;
    int32_t ignore_for; /* time */
} darter_eye;

typedef struct {
    const uint8_t *pixels;
    int32_t dt;
    darter_rotation turn; /* over dt */
    bool measured;        /* by a gyro; otherwise the turn is only expected */
} darter_glance;

typedef struct {
    bool tracking; /* if not, the rest is unset */
    bool fresh;    /* on the first frame of a prey */
    darter_point pixel, screen;
    int32_t radius; /* pixels */
    int32_t area;   /* Q12 pixels², as if it were on the axis */
} darter_sighting;

bool darter_eye_check(const darter_dragonfly_tables *tables);
void darter_eye_reset(darter_eye *eye, const darter_dragonfly_tables *tables);
void darter_eye_step(darter_eye *eye, const darter_dragonfly_tables *tables,
                     const darter_glance *glance, darter_sighting *prey, const darter_probe *probe);

/* Lets the prey go, and passes over its place for a while. */
void darter_eye_dismiss(darter_eye *eye);

#endif
