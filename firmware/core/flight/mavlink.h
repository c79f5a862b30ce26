/* MAVLink framing, for the few messages that a companion needs. It reads versions 1 and 2, and
 * writes 2. Signatures are skipped unchecked: the link is a wire inside the vehicle.
 *
 * Payloads are laid out as on the wire, with each float held as its bits. */
#ifndef DARTER_MAVLINK_H
#define DARTER_MAVLINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    DARTER_MAV_HEARTBEAT = 0,
    DARTER_MAV_SYS_STATUS = 1,
    DARTER_MAV_ATTITUDE = 30,
    DARTER_MAV_LOCAL_POSITION_NED = 32,
    DARTER_MAV_RC_CHANNELS = 65,
    DARTER_MAV_COMMAND_LONG = 76,
    DARTER_MAV_SET_POSITION_TARGET_LOCAL_NED = 84,
    DARTER_MAV_STATUSTEXT = 253,
};

#define DARTER_MAV_PAYLOAD_BYTES 56
#define DARTER_MAV_FRAME_BYTES 68 /* the most that darter_mav_write gives */

typedef union {
    uint8_t bytes[DARTER_MAV_PAYLOAD_BYTES];
    struct {
        uint32_t custom_mode;
        uint8_t type, autopilot, base_mode, system_status, version;
    } heartbeat;
    struct {
        uint32_t present, enabled, healthy;
    } status;
    struct { /* ATTITUDE and LOCAL_POSITION_NED alike */
        uint32_t time_ms, values[3];
    } estimate;
    struct {
        uint32_t time_ms;
        uint16_t pulses_us[18];
        uint8_t count;
    } radio;
    struct {
        uint32_t parameters[7];
        uint16_t command;
        uint8_t system, component;
    } command;
    struct {
        uint32_t time_ms, position[3], velocity[3], acceleration[3], yaw, yaw_rate;
        uint16_t ignored;
        uint8_t system, component, frame;
    } target;
    struct {
        uint8_t severity;
        char text[50];
    } notice;
} darter_mav_payload;

typedef struct {
    darter_mav_payload payload; /* zero past what was sent */
    uint8_t id, system, component, sequence;
} darter_mav_message;

/* All zero to start with. */
typedef struct {
    darter_mav_message message;
    uint32_t damaged; /* frames of a known kind whose checksum failed */
    uint16_t taken;   /* bytes of the current frame */
    uint16_t crc;
    uint8_t header[10];
} darter_mav_parser;

/* Takes any byte. If it completes a sound message of a kind listed above, returns that message,
 * which lasts until the next call. Other kinds are skipped whole, whatever they contain. */
const darter_mav_message *darter_mav_parse(darter_mav_parser *parser, uint8_t byte);

/* Frames a message of a kind listed above, and returns its length. */
size_t darter_mav_write(uint8_t *frame, const darter_mav_message *message);

/* The bits of the float value / 2^shift, rounded toward zero. */
uint32_t darter_to_float(int32_t value, int shift);

/* A float in Q16. Returns false for NaN, and for 32,768 or more either way. */
bool darter_from_float(uint32_t bits, int32_t *value);

#endif
