/* The sensor's whole height is read out, since a window the size of the frame would be too narrow
 * for any lens to fill with a wide view.
 *
 * Along each axis a picture's pixel is DARTER_WIDTH (or DARTER_HEIGHT) units long, and a frame's
 * pixel SENSOR_COLUMNS (or SENSOR_ROWS), so every overlap is a whole number. */
#include "fixed.h"
#include "px4flow/sensors.h"

#define AREA (SENSOR_COLUMNS * SENSOR_ROWS)

/* Two columns to a word. No sum passes 255 * SENSOR_ROWS, so neither half spills. */
static union {
    uint32_t pairs[SENSOR_COLUMNS / 2];
    uint16_t columns[SENSOR_COLUMNS];
} sums;

static void add_row(const uint8_t *row, uint32_t overlap)
{
    for (int pair = 0; pair < SENSOR_COLUMNS / 2; pair++, row += 2) {
        sums.pairs[pair] += (row[0] | (uint32_t)row[1] << 16) * overlap;
    }
}

static void finish_row(uint8_t *row)
{
    uint32_t sum = AREA / 2, wanted = SENSOR_COLUMNS;
    for (int column = 0; column < SENSOR_COLUMNS; column++) {
        uint32_t value = sums.columns[column];
        if (wanted > DARTER_WIDTH) {
            sum += value * DARTER_WIDTH;
            wanted -= DARTER_WIDTH;
        } else {
            *row++ = (uint8_t)((sum + value * wanted) / AREA);
            sum = AREA / 2 + value * (DARTER_WIDTH - wanted);
            wanted += SENSOR_COLUMNS - DARTER_WIDTH;
        }
    }
    darter_fill(&sums, 0, sizeof sums);
}

void shrink(const uint8_t *picture, uint8_t *frame)
{
    int32_t left = DARTER_HEIGHT; /* of the picture's current row */
    for (int row = 0; row < DARTER_HEIGHT; row++, frame += DARTER_WIDTH) {
        for (int32_t wanted = SENSOR_ROWS; wanted;) {
            int32_t overlap = darter_min(wanted, left);
            add_row(picture, (uint32_t)overlap);
            wanted -= overlap;
            left -= overlap;
            if (!left) {
                picture += SENSOR_COLUMNS;
                left = DARTER_HEIGHT;
            }
        }
        finish_row(frame);
    }
}
