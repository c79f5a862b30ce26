/* What the build adds to a board's sources. It also defines, as macros:
 *
 *   DARTER_BOARD_NAME, DARTER_BAUD, DARTER_TABLES_BYTES
 *   DARTER_INPUT_BYTES, DARTER_OUTPUT_BYTES, DARTER_STATE_BYTES, DARTER_WIDTH, DARTER_HEIGHT
 */
#ifndef DARTER_EMBEDDED_H
#define DARTER_EMBEDDED_H

#include <stdint.h>

extern const uint8_t darter_embedded_tables[DARTER_TABLES_BYTES]; /* 4-byte aligned */

#endif
