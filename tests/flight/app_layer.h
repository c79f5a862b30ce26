/* The few names of the Crazyflie's app layer that the adapter uses, for tests. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { modeVelocity = 2, COMMANDER_PRIORITY_LOWEST = 1, TRAJECTORY_STATE_DISABLED = 4 };
typedef uint16_t logVarId_t;
typedef struct {
    struct { float yaw; } attitudeRate;
    struct { float x, y, z; } velocity;
    struct { int x, y, z, yaw; } mode;
} setpoint_t;

#define LOG_GROUP_START(name) const void *logged[] = {
#define LOG_ADD(type, name, address) address,
#define LOG_GROUP_STOP(name) };

void appMain(void);
void vTaskDelay(uint32_t ticks);
uint64_t usecTimestamp(void);
logVarId_t logGetVarId(const char *group, const char *name);
float logGetFloat(logVarId_t id);
size_t appchannelReceiveDataPacket(void *buffer, size_t most, int timeout_ms);
bool supervisorCanFly(void);
int commanderGetActivePriority(void);
void commanderSetSetpoint(setpoint_t *setpoint, int priority);
int crtpCommanderHighLevelGetPlannerState(void);
int crtpCommanderHighLevelDisable(void);
int crtpCommanderHighLevelStop(void);
