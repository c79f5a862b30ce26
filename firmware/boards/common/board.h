/* What a board supplies to the shared main loop. */
#ifndef DARTER_BOARD_H
#define DARTER_BOARD_H

#include "common/cortex_m.h"
#include "messages.h"

#define BOARD_WATCHDOG_MS 4000 /* longer than the slowest step, or check of tables, that fits */

/* Starts the clocks, the timer, the marker pin, the watchdog, and the UART at DARTER_BAUD. From
 * then on DMA writes what arrives round and round the ring, which has at most 65,535 bytes. */
void board_start(uint8_t *ring, uint32_t ring_bytes);

/* Fills in clock_hz, tick_hz, boot_cause and uart_overruns. */
void board_describe(darter_board_facts *facts);

/* The index in the ring at which the next byte will land. */
uint32_t board_ring_head(void);

/* Starts sending from RAM, which stays untouched until board_sending() is false. */
void board_send(const uint8_t *bytes, uint32_t count);
bool board_sending(void);

uint32_t board_ticks(void); /* counts up at tick_hz, wrapping at 2^32 */
void board_mark(bool active);
void board_feed_watchdog(void);

/* Sleeps for at most 20 to 100,000 microseconds. Receiving and sending go on. */
void board_sleep(uint32_t microseconds);

#endif
