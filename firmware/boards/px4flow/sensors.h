/* The PX4Flow's sensors, with the lens facing forward and the board's Y axis down.
 *
 * The build's flight_settings.h defines FLIGHT_PLAN, and the image sensor's output and timing:
 * SENSOR_COLUMNS, SENSOR_ROWS, SENSOR_ROW_CLOCKS and SENSOR_BLANK_ROWS. */
#ifndef DARTER_PX4FLOW_SENSORS_H
#define DARTER_PX4FLOW_SENSORS_H

#include "flight_settings.h"
#include "px4flow/registers.h"
#include "stm32f4/stm32f4.h"

/* mt9v034.c */

/* Clocks and configures the image sensor. Returns false if it does not answer as one. */
bool mt9v034_start(void);

/* capture.c */

void capture_start(void);

/* The picture that has just been completed, or NULL. It lasts for one frame interval. */
const uint8_t *capture_take(void);

/* shrink.c */

/* Averages a picture down to DARTER_WIDTH by DARTER_HEIGHT, each pixel by its area. */
void shrink(const uint8_t *picture, uint8_t *frame);

/* l3gd20.c */

void l3gd20_start(void);

/* The mean body rate since the last call, in DARTER_RATE_ONE. Returns false if there was no
 * sample, and until the board has been still for a second, from which it takes the bias. */
bool l3gd20_read(int32_t rate[3]);

#endif
