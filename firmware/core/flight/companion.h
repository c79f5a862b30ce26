/* A companion to a PX4 or ArduPilot multirotor, on a MAVLink wire.
 *
 * It asks for the streams that the guard needs, reads the enable switch and the sticks from the
 * pilot's radio, and sends the guard's setpoints. It never arms the motors, takes off or selects
 * Offboard or Guided: the pilot does. Its only other requests are to land and to give the vehicle
 * back to the sticks. */
#ifndef DARTER_COMPANION_H
#define DARTER_COMPANION_H

#include "flight.h"
#include "mavlink.h"

#define DARTER_COMPANION_STREAMS 5
#define DARTER_COMPANION_OUTPUT_BYTES 340 /* five frames */

typedef struct {
    darter_flight flight;
    darter_inputs inputs; /* for darter_flight_see */
    darter_mav_parser parser;
    darter_setpoint reported;
    uint32_t second_us, setpoint_us;   /* when the last heartbeat and setpoint were sent */
    uint32_t unheard_us[2];            /* since the autopilot's heartbeat, and its status */
    uint32_t boot_ms;                  /* on the autopilot's clock */
    uint32_t heard[DARTER_COMPANION_STREAMS]; /* messages in this second */
    uint16_t resting_us[4];            /* where the sticks last came to rest */
    uint8_t wanted;                    /* a bit for each stream still to be asked for */
    uint8_t system, autopilot;         /* 0 until one has been heard */
    uint8_t sequence;
    uint8_t parting; /* what the autopilot is to be asked, now that the guard is done */
    bool following, radio_sound, just_heard;
} darter_companion;

/* Returns false if the plan is beyond the bounds, and then never arms. */
bool darter_companion_start(darter_companion *companion, const darter_plan *plan);

/* Takes whatever has come from the autopilot. */
void darter_companion_receive(darter_companion *companion, const uint8_t *bytes, size_t count);

/* Steps the guard, which is due at least every 20 ms. Writes what is to be sent, up to
 * DARTER_COMPANION_OUTPUT_BYTES, and returns its length. */
size_t darter_companion_step(darter_companion *companion, uint32_t time_us, uint8_t *output);

#endif
