/* The part of fuzz_parsers.c that fuzzes the MAVLink parser, and the companion, course and guard
 * behind it. Each run is one damaged frame, with a good checksum, to a companion in flight. */
#include "flight/companion.h"

#define UNIT DARTER_FLIGHT_ONE

static const struct {
    uint8_t id, length, seed;
    darter_mav_payload payload;
} sound_messages[] = {
    {DARTER_MAV_HEARTBEAT, 9, 50, {.heartbeat = {6 << 16, 2, 12, 129, 4, 3}}},
    {DARTER_MAV_SYS_STATUS, 43, 124, {.status = {~0u, ~0u, ~0u}}},
    {DARTER_MAV_ATTITUDE, 28, 39, {.estimate = {1, {0, 0, 0x3F800000}}}},
    {DARTER_MAV_LOCAL_POSITION_NED, 28, 185, {.estimate = {1, {0, 0, 0xBF800000}}}},
    {DARTER_MAV_RC_CHANNELS, 42, 118, {.radio = {1, {1500, 1500, 1500, 1500, [7] = 1900}, 16}}},
    {DARTER_MAV_STATUSTEXT, 54, 83, {.notice = {6, "hello"}}},
};

static darter_companion *companion;
static uint32_t clock_us;

static uint32_t mavlink_crc(uint32_t crc, const uint8_t *data, uint32_t bytes)
{
    while (bytes--) {
        uint32_t mixed = (*data++ ^ crc) & 0xFF;
        mixed = (mixed ^ mixed << 4) & 0xFF;
        crc = crc >> 8 ^ mixed << 8 ^ mixed << 3 ^ mixed >> 4;
    }
    return crc;
}

static void send_mavlink(uint32_t index, bool damaged)
{
    uint8_t frame[10 + 255 + 2 + 13] = {0}, id = sound_messages[index].id;
    uint8_t length = damaged && one_in(8) ? (uint8_t)below(256) : sound_messages[index].length;
    bool second = !one_in(4), is_signed = second && one_in(4);
    const uint8_t headers[2][10] = {{0xFE, length, 0, 1, 1, id},
                                    {0xFD, length, is_signed, 0, 0, 1, 1, id}};
    uint32_t header_bytes = second ? 10 : 6, end = header_bytes + length;
    memcpy(frame, headers[second], header_bytes);
    memcpy(frame + header_bytes, &sound_messages[index].payload, sizeof(darter_mav_payload));
    if (damaged) {
        uint32_t start = one_in(8) ? 0 : header_bytes;
        mutate(frame + start, end - start);
    }
    uint32_t crc = mavlink_crc(0xFFFF, frame + 1, end - 1);
    crc = mavlink_crc(crc, &sound_messages[index].seed, 1) + (damaged && one_in(32));
    memcpy(frame + end, &crc, 2);
    uint32_t bytes = end + 2 + 13 * is_signed;
    darter_companion_receive(companion, frame, damaged && one_in(32) ? below(bytes) : bytes);
}

/* Whatever it was told, its setpoint is within its plan, and it sends only sound frames. */
static void step_companion(uint32_t dt_us)
{
    uint8_t *output = malloc(DARTER_COMPANION_OUTPUT_BYTES);
    size_t bytes = darter_companion_step(companion, clock_us += dt_us, output);
    darter_mav_parser parser = {.taken = 0};
    for (size_t i = 0; i < bytes; i++) {
        darter_mav_parse(&parser, output[i]);
    }
    REQUIRE(!parser.damaged && !parser.taken);
    free(output);
    const darter_plan *plan = &companion->flight.guard.plan;
    const darter_movement *motion = &companion->reported.motion;
    int64_t square = 0;
    for (int axis = 0; axis < 3; axis++) {
        square += (int64_t)motion->velocity[axis] * motion->velocity[axis];
    }
    REQUIRE(square <= (int64_t)plan->speed * plan->speed);
    REQUIRE(darter_is_armed(&companion->reported) ? abs(motion->yaw_rate) <= plan->yaw_rate
                                                  : !square && !motion->yaw_rate);
}

static void see_prey(void)
{
    darter_command command = {.prey_x = 8000, .prey_y = 8000, .tracking = 1};
    companion->inputs.command = command;
    companion->inputs.got |= DARTER_GOT_FRAME | DARTER_GOT_GYRO;
}

static void start_flight(void)
{
    darter_plan plan = {3 * UNIT, 6 * UNIT, 3 * UNIT, {3 * UNIT, 3 * UNIT, 2 * UNIT}, {0, 0},
                        UNIT / 4, UNIT / 4, UNIT,     20000000, 50000, 10000,
                        7000,     8000,     8000,     2500,     (uint16_t)below(2), 8};
    if (one_in(4)) {
        mutate((uint8_t *)&plan, sizeof plan);
    }
    darter_companion_start(companion, &plan);
    companion->inputs.got = DARTER_GOT_RELEASE;
    clock_us = awkward_word();
    for (int step = 0; step < 20; step++) {
        for (uint32_t index = 0; index < COUNT(sound_messages); index++) {
            send_mavlink(index, false);
        }
        see_prey();
        step_companion(50000);
    }
}

static void fuzz_mavlink(void)
{
    static darter_companion flying;
    companion = companion ? companion : malloc(sizeof *companion);
    if (run % 1024 == 0) {
        start_flight();
        flying = *companion;
    } else if (one_in(32)) {
        *companion = flying;
        clock_us = flying.inputs.time_us;
    }
    send_mavlink(below(COUNT(sound_messages)), true);
    see_prey();
    mutate((uint8_t *)&companion->inputs.command, sizeof(darter_command));
    reached += darter_is_armed(&companion->reported);
    step_companion(one_in(256) ? awkward_word() : below(4000));
}
