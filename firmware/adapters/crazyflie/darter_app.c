/* darter as a Crazyflie app. It needs a position system, and a camera driver of yours.
 *
 * Take off with the high-level commander. Then send the app channel a byte 0, and a byte 1 every
 * 20 ms for as long as the operator holds the enable.
 *
 * Its setpoints have the lowest priority, so the firmware itself prefers any that a pilot sends
 * by radio or from a receiver. A new high-level command takes the vehicle back too. */
#include "FreeRTOS.h"
#include "task.h"

#include "app.h"
#include "app_channel.h"
#include "autoconf.h"
#include "commander.h"
#include "crtp_commander_high_level.h"
#include "log.h"
#include "planner.h"
#include "supervisor.h"
#include "usec_time.h"

#include "darter.h"

/* A library's header gives its stack. This file and a task switch take up to 300 bytes more. */
#if defined(DARTER_STACK_BYTES) && 4 * CONFIG_APP_STACKSIZE < DARTER_STACK_BYTES + 300
#error "raise CONFIG_APP_STACKSIZE to at least (DARTER_STACK_BYTES + 300) / 4"
#endif

#define RADIANS 0.017453293f /* in a degree */
#define STEP_US 5000u

/* You supply this. It gives the camera's frame if there is a new one and NULL if not, without
 * waiting. The frame must stay as it is until the next call. */
const uint8_t *darterCameraFrame(void);

typedef struct {
    const char *group, *names[3];
    float scales[3];
    void (*report)(const float values[3]);
} source;

/* The firmware has y to the left and z up. Its pitch angle is inverted, but not its pitch rate. */
static const source sources[] = {
    {"gyro", {"x", "y", "z"}, {RADIANS, -RADIANS, -RADIANS}, darter_report_gyro},
    {"stateEstimate", {"x", "y", "z"}, {1.0f, -1.0f, -1.0f}, darter_report_position},
    {"stateEstimate", {"roll", "pitch", "yaw"}, {RADIANS, RADIANS, -RADIANS},
     darter_report_attitude},
};
#define SOURCES (sizeof sources / sizeof *sources)

static struct {
    logVarId_t ids[3];
    float values[3];
} readings[SOURCES];

static darter_output output;

/* A live estimate is never the same twice, so only a changed one counts as having arrived. */
static void readSensors(void)
{
    for (unsigned i = 0; i < SOURCES; i++) {
        bool changed = false;
        for (int axis = 0; axis < 3; axis++) {
            float value = logGetFloat(readings[i].ids[axis]) * sources[i].scales[axis];
            changed |= value != readings[i].values[axis];
            readings[i].values[axis] = value;
        }
        if (changed) {
            sources[i].report(readings[i].values);
        }
    }
}

static void readOperator(void)
{
    uint8_t message[2];
    for (size_t bytes; (bytes = appchannelReceiveDataPacket(message, sizeof message, 0));) {
        darter_report_enable(bytes == 1 && message[0] == 1);
    }
    bool planning = crtpCommanderHighLevelGetPlannerState() != TRAJECTORY_STATE_DISABLED;
    if (commanderGetActivePriority() > COMMANDER_PRIORITY_LOWEST || (output.armed && planning)) {
        darter_report_sticks();
    }
}

static void steer(uint32_t nowUs)
{
    static setpoint_t setpoint = {
        .mode = {.x = modeVelocity, .y = modeVelocity, .z = modeVelocity, .yaw = modeVelocity}};
    bool wasArmed = output.armed;
    output = darter_step(nowUs, supervisorCanFly());
    if (output.landed) {
        crtpCommanderHighLevelStop(); /* which cuts the motors */
    }
    if (!output.armed) {
        return;
    }
    if (!wasArmed) {
        crtpCommanderHighLevelDisable();
    }
    setpoint.velocity.x = output.velocity[0];
    setpoint.velocity.y = -output.velocity[1];
    setpoint.velocity.z = -output.velocity[2];
    setpoint.attitudeRate.yaw = -output.yaw_rate / RADIANS;
    commanderSetSetpoint(&setpoint, COMMANDER_PRIORITY_LOWEST);
}

void appMain(void)
{
    for (unsigned i = 0; i < SOURCES; i++) {
        for (int axis = 0; axis < 3; axis++) {
            readings[i].ids[axis] = logGetVarId(sources[i].group, sources[i].names[axis]);
        }
    }
    darter_start();
    for (uint32_t steppedUs = 0;; vTaskDelay(1)) {
        readSensors();
        uint32_t nowUs = (uint32_t)usecTimestamp();
        const uint8_t *frame = darterCameraFrame();
        if (frame) {
            darter_report_frame(frame, nowUs);
        }
        if (frame || nowUs - steppedUs >= STEP_US) {
            steppedUs = nowUs;
            readOperator();
            steer(nowUs);
        }
    }
}

LOG_GROUP_START(darter)
LOG_ADD(LOG_UINT8, state, &output.state)
LOG_ADD(LOG_UINT8, reason, &output.reason)
LOG_GROUP_STOP(darter)
