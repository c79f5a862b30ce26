#include "companion.h"

#include "../fixed.h"

#define SECOND_US 1000000u
#define SETPOINT_US 10000u
#define SILENT_US 1500000u /* heartbeat and status may stay near 1 Hz, whatever is asked */
#define SWITCH_ON_US 1700
#define SWITCH_MAX_US 2200 /* an unused channel reads 65,535 */
#define STICK_TRAVEL_US 50 /* a tenth of the way from centre to end */

/* From MAVLink's common.xml, and the two autopilots' lists of modes. */
enum { ARDUPILOT = 3, NO_AUTOPILOT = 8, PX4 = 12 };
enum { QUADROTOR = 2, HEXAROTOR = 13, TRICOPTER = 15, ONBOARD_CONTROLLER = 18 };
enum { AUTOPILOT_COMPONENT = 1, OUR_COMPONENT = 191 };
enum { CUSTOM_MODE = 1, MOTORS_ARMED = 128, ACTIVE = 4, RADIO_RECEIVER = 0x10000 };
enum { NAV_LAND = 21, DO_SET_MODE = 176, SET_MESSAGE_INTERVAL = 511 };
enum { ARDUPILOT_GUIDED = 4, ARDUPILOT_LOITER = 5, PX4_POSITION = 3, PX4_OFFBOARD = 6 };
enum { FRAME_LOCAL_NED = 1, ALL_BUT_VELOCITY_AND_YAW_RATE = 1479, SEVERITY_NOTICE = 5 };

static const struct {
    uint8_t id, rate_hz;
} streams[DARTER_COMPANION_STREAMS] = {
    {DARTER_MAV_HEARTBEAT, 10},   {DARTER_MAV_SYS_STATUS, 10},
    {DARTER_MAV_ATTITUDE, 100},   {DARTER_MAV_LOCAL_POSITION_NED, 50},
    {DARTER_MAV_RC_CHANNELS, 50},
};

static const char *const state_names[] = {
    "disarmed", "arming", "takeoff", "watching", "flying", "manual", "hover", "landing",
};

static const char *const reason_names[] = {
    "",          "stale frame", "stale gyro",    "stale position", "stale attitude",
    "no enable", "stalled",     "outside fence", "prey lost",      "capture",
    "time limit", "pilot",      "not following", "grounded",       "plan refused",
};

typedef struct {
    darter_companion *companion;
    uint8_t *next;
} outbox;

bool darter_companion_start(darter_companion *companion, const darter_plan *plan)
{
    darter_fill(companion, 0, sizeof *companion);
    return darter_flight_start(&companion->flight, plan, DARTER_ROLE_COPILOT);
}

static bool is_multirotor(const darter_mav_payload *payload)
{
    uint8_t type = payload->heartbeat.type, autopilot = payload->heartbeat.autopilot;
    return (type == QUADROTOR || (HEXAROTOR <= type && type <= TRICOPTER)) &&
           (autopilot == PX4 || autopilot == ARDUPILOT);
}

static void take_heartbeat(darter_companion *companion, const darter_mav_payload *payload)
{
    uint32_t mode = payload->heartbeat.custom_mode;
    bool guided = companion->autopilot == PX4 ? (mode >> 16 & 0xFFu) == PX4_OFFBOARD
                                              : mode == ARDUPILOT_GUIDED;
    companion->following = guided && payload->heartbeat.base_mode & MOTORS_ARMED &&
                           payload->heartbeat.system_status == ACTIVE;
    companion->unheard_us[0] = 0;
    companion->just_heard = true;
}

static void take_estimate(darter_companion *companion, const darter_mav_payload *payload,
                          int32_t values[3], uint32_t got)
{
    int32_t read[3];
    for (int axis = 0; axis < 3; axis++) {
        if (!darter_from_float(payload->estimate.values[axis], &read[axis])) {
            return;
        }
    }
    darter_copy(values, read, sizeof read);
    companion->inputs.got |= got;
    companion->boot_ms = payload->estimate.time_ms;
}

/* ArduPilot goes on sending the last channels after the radio is lost, so the switch counts only
 * while the autopilot also vouches for its receiver. */
static void take_radio(darter_companion *companion, const darter_mav_payload *payload)
{
    const uint16_t *pulses_us = payload->radio.pulses_us;
    unsigned channel = companion->flight.guard.plan.enable_channel;
    if (channel - 1 >= (unsigned)darter_min(payload->radio.count, 18) || !companion->radio_sound ||
        companion->unheard_us[0] > SILENT_US || companion->unheard_us[1] > SILENT_US) {
        return;
    }
    bool on = SWITCH_ON_US <= pulses_us[channel - 1] && pulses_us[channel - 1] <= SWITCH_MAX_US;
    companion->inputs.got |= on ? DARTER_GOT_ENABLE : DARTER_GOT_RELEASE;
    /* Comparing with where they rested needs no knowledge of their order, trims or centres. */
    for (int stick = 0; stick < 4; stick++) {
        if (darter_abs(pulses_us[stick] - companion->resting_us[stick]) > STICK_TRAVEL_US) {
            companion->resting_us[stick] = pulses_us[stick];
            companion->inputs.got |= DARTER_GOT_STICKS;
        }
    }
}

static void take(darter_companion *companion, const darter_mav_message *message)
{
    const darter_mav_payload *payload = &message->payload;
    if (message->component != AUTOPILOT_COMPONENT) {
        return;
    }
    if (!companion->system && message->id == DARTER_MAV_HEARTBEAT && is_multirotor(payload)) {
        companion->system = message->system;
        companion->autopilot = payload->heartbeat.autopilot;
    }
    if (!companion->system || message->system != companion->system) {
        return;
    }
    for (int stream = 0; stream < DARTER_COMPANION_STREAMS; stream++) {
        companion->heard[stream] += streams[stream].id == message->id;
    }
    switch (message->id) {
    case DARTER_MAV_HEARTBEAT:
        take_heartbeat(companion, payload);
        break;
    case DARTER_MAV_SYS_STATUS:
        companion->radio_sound = payload->status.healthy & RADIO_RECEIVER;
        companion->unheard_us[1] = 0;
        break;
    case DARTER_MAV_ATTITUDE:
        take_estimate(companion, payload, companion->inputs.attitude, DARTER_GOT_ATTITUDE);
        break;
    case DARTER_MAV_LOCAL_POSITION_NED:
        take_estimate(companion, payload, companion->inputs.position, DARTER_GOT_POSITION);
        break;
    case DARTER_MAV_RC_CHANNELS:
        take_radio(companion, payload);
        break;
    default:
        break;
    }
}

void darter_companion_receive(darter_companion *companion, const uint8_t *bytes, size_t count)
{
    while (count--) {
        const darter_mav_message *message = darter_mav_parse(&companion->parser, *bytes++);
        if (message) {
            take(companion, message);
        }
    }
}

static darter_mav_message blank(uint8_t id)
{
    darter_mav_message message;
    darter_fill(&message, 0, sizeof message);
    message.id = id;
    return message;
}

static void send(outbox *out, darter_mav_message *message)
{
    message->system = out->companion->system;
    message->component = OUR_COMPONENT;
    message->sequence = out->companion->sequence++;
    out->next += darter_mav_write(out->next, message);
}

static void send_command(outbox *out, uint16_t command, int32_t first, int32_t second)
{
    darter_mav_message message = blank(DARTER_MAV_COMMAND_LONG);
    message.payload.command.command = command;
    message.payload.command.system = out->companion->system;
    message.payload.command.component = AUTOPILOT_COMPONENT;
    message.payload.command.parameters[0] = darter_to_float(first, 0);
    message.payload.command.parameters[1] = darter_to_float(second, 0);
    send(out, &message);
}

static void send_setpoint(outbox *out, const darter_movement *motion)
{
    darter_mav_message message = blank(DARTER_MAV_SET_POSITION_TARGET_LOCAL_NED);
    message.payload.target.time_ms = out->companion->boot_ms;
    for (int axis = 0; axis < 3; axis++) {
        message.payload.target.velocity[axis] = darter_to_float(motion->velocity[axis], 16);
    }
    message.payload.target.yaw_rate = darter_to_float(motion->yaw_rate, 16);
    message.payload.target.ignored = ALL_BUT_VELOCITY_AND_YAW_RATE;
    message.payload.target.system = out->companion->system;
    message.payload.target.component = AUTOPILOT_COMPONENT;
    message.payload.target.frame = FRAME_LOCAL_NED;
    send(out, &message);
}

static char *append(char *end, const char *text)
{
    while (*text) {
        *end++ = *text++;
    }
    return end;
}

/* A ground station shows this, and the autopilot logs it. */
static void send_notice(outbox *out, const darter_setpoint *setpoint)
{
    darter_mav_message message = blank(DARTER_MAV_STATUSTEXT);
    message.payload.notice.severity = SEVERITY_NOTICE;
    char *end = append(message.payload.notice.text, "darter ");
    end = append(end, state_names[setpoint->state]);
    if (setpoint->reason) {
        append(append(end, ": "), reason_names[setpoint->reason]);
    }
    send(out, &message);
}

/* Each second: our heartbeat and, between flights, a request for any stream under half rate. */
static void keep_in_touch(outbox *out, uint32_t time_us)
{
    darter_companion *companion = out->companion;
    if (time_us - companion->second_us >= SECOND_US) {
        companion->second_us = time_us;
        darter_mav_message message = blank(DARTER_MAV_HEARTBEAT);
        message.payload.heartbeat.type = ONBOARD_CONTROLLER;
        message.payload.heartbeat.autopilot = NO_AUTOPILOT;
        message.payload.heartbeat.system_status = ACTIVE;
        message.payload.heartbeat.version = 3;
        send(out, &message);
        for (int stream = 0; stream < DARTER_COMPANION_STREAMS; stream++) {
            bool slow = companion->heard[stream] <= streams[stream].rate_hz / 2u;
            if (slow && !darter_is_armed(&companion->reported)) {
                companion->wanted |= (uint8_t)(1u << stream);
            }
            companion->heard[stream] = 0;
        }
    }
    for (int stream = 0; stream < DARTER_COMPANION_STREAMS; stream++) {
        if (companion->wanted >> stream & 1u) {
            companion->wanted ^= (uint8_t)(1u << stream);
            int32_t interval_us = (int32_t)(SECOND_US / streams[stream].rate_hz);
            send_command(out, SET_MESSAGE_INTERVAL, streams[stream].id, interval_us);
            return;
        }
    }
}

/* A mode is asked for only in answer to a heartbeat that shows the autopilot still following us,
 * so as not to undo one that the pilot has just chosen. */
static void answer_heartbeat(outbox *out, bool landing)
{
    const darter_companion *companion = out->companion;
    if (companion->parting == DO_SET_MODE) {
        int32_t mode = companion->autopilot == PX4 ? PX4_POSITION : ARDUPILOT_LOITER;
        send_command(out, DO_SET_MODE, CUSTOM_MODE, mode);
    } else if (companion->parting == NAV_LAND || landing) {
        send_command(out, NAV_LAND, 0, 0);
    }
}

size_t darter_companion_step(darter_companion *companion, uint32_t time_us, uint8_t *output)
{
    outbox out = {companion, output};
    if (!companion->following) {
        companion->parting = 0;
    } else if (!companion->parting) {
        companion->inputs.got |= DARTER_GOT_FOLLOWING;
    }
    companion->inputs.time_us = time_us;
    const darter_setpoint *setpoint = darter_flight_step(&companion->flight, &companion->inputs);
    if (!companion->system) {
        return 0;
    }
    for (int i = 0; i < 2; i++) {
        if (companion->unheard_us[i] <= SILENT_US) {
            companion->unheard_us[i] += companion->flight.guard.dt_us;
        }
    }
    if (companion->just_heard && companion->following) {
        answer_heartbeat(&out, setpoint->state == DARTER_STATE_LANDING);
    }
    companion->just_heard = false;
    /* An autopilot holds its last setpoint for up to seconds, so zeros go on until it lets go. */
    if (darter_is_armed(&companion->reported) && !darter_is_armed(setpoint) &&
        companion->following) {
        companion->parting = setpoint->reason == DARTER_REASON_PILOT ? DO_SET_MODE : NAV_LAND;
    }
    bool changed = setpoint->state != companion->reported.state ||
                   setpoint->reason != companion->reported.reason;
    bool streaming = setpoint->state != DARTER_STATE_DISARMED || companion->parting;
    if (streaming && (changed || time_us - companion->setpoint_us >= SETPOINT_US)) {
        companion->setpoint_us = time_us;
        send_setpoint(&out, &setpoint->motion);
    }
    if (changed) {
        send_notice(&out, setpoint);
    }
    companion->reported = *setpoint;
    keep_in_touch(&out, time_us);
    return (size_t)(out.next - output);
}
