/* A make-believe Crazyflie around the adapter, in the firmware's axes (y left, z up, degrees).
 * It hovers facing +y. A ball drifts right and up from 1 s, and the named mishap comes at 1.5 s.
 * It prints "milliseconds vx vy vz yaw_rate" for each setpoint that it accepts. */
#include "app_layer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "darter.h"

static const char *const names[] = {"gyro.x", "gyro.y", "gyro.z", "stateEstimate.x",
    "stateEstimate.y", "stateEstimate.z", "stateEstimate.roll", "stateEstimate.pitch",
    "stateEstimate.yaw"};
static float values[] = {0, 0, 0, 0, 0, 1, 0, 0, 90}, climb;
static const char *mishap;
static int ms, planner = 1;

static bool struck(const char *name) { return ms >= 1500 && !strcmp(mishap, name); }

void vTaskDelay(uint32_t ticks)
{
    ms += (int)ticks;
    values[5] += climb / 1000;
    planner = struck("planner") ? 3 : planner;
    if (ms == 12000) {
        exit(0);
    }
}

uint64_t usecTimestamp(void) { return 0xFFF00000u + 1000ull * (unsigned)ms; }

logVarId_t logGetVarId(const char *group, const char *name)
{
    char full[40];
    logVarId_t id = 0;
    for (snprintf(full, sizeof full, "%s.%s", group, name); strcmp(names[id], full);) {
        id++;
    }
    return id;
}

float logGetFloat(logVarId_t id)
{
    return id >= 3 && struck("estimator") ? 1 : values[id] + (float)(ms % 2) / 1e4f;
}

size_t appchannelReceiveDataPacket(void *buffer, size_t most, int timeout_ms)
{
    static int sent_ms = -20;
    if (ms < sent_ms + 20 || struck("radio") || !most || timeout_ms) {
        return 0;
    }
    sent_ms = ms;
    *(uint8_t *)buffer = ms > 100;
    return 1;
}

const uint8_t *darterCameraFrame(void)
{
    static uint8_t frame[DARTER_FRAME_HEIGHT][DARTER_FRAME_WIDTH];
    int drift = ms < 1000 ? 0 : ms < 2000 ? (ms - 1000) / 4 : 250; /* in 1/32 of a pixel */
    for (int y = 0; y < DARTER_FRAME_HEIGHT && ms % 5 == 0; y++) {
        for (int x = 0; x < DARTER_FRAME_WIDTH; x++) {
            int dx = 32 * x - 1008 - drift, dy = 32 * y - 1008 + drift;
            int shade = 20 + (dx * dx + dy * dy) / 24;
            frame[y][x] = (uint8_t)(shade < 150 ? shade : 150);
        }
    }
    return ms % 5 || struck("camera") ? NULL : frame[0];
}

bool supervisorCanFly(void) { return !struck("tumble"); }
int commanderGetActivePriority(void) { return struck("pilot") ? 2 : 1; }
int crtpCommanderHighLevelGetPlannerState(void) { return planner; }
int crtpCommanderHighLevelDisable(void) { return planner = TRAJECTORY_STATE_DISABLED; }

int crtpCommanderHighLevelStop(void)
{
    fprintf(stderr, "motors off at %.1f m", (double)values[5]);
    exit(0);
}

void commanderSetSetpoint(setpoint_t *s, int priority)
{
    if (priority != 1 || (s->mode.x & s->mode.y & s->mode.z & s->mode.yaw) != modeVelocity) {
        abort();
    }
    climb = s->velocity.z;
    printf("%d %f %f %f %f\n", ms, (double)s->velocity.x, (double)s->velocity.y, (double)climb,
           (double)s->attitudeRate.yaw);
}

int main(int count, char **arguments)
{
    mishap = arguments[count - 1];
    appMain();
}
