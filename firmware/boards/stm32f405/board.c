/* Any STM32F405 board: the link on PA9 (TX) and PA10 (RX), where the ROM bootloader also listens,
 * and the marker on PB8. */
#include "common/board.h"
#include "stm32f4/stm32f4.h"

#define USART_FUNCTION 7
#define MARKER_PIN 8

static stm32f4_uart uart;
static darter_boot_cause boot_cause;

void board_start(uint8_t *ring, uint32_t ring_bytes)
{
    boot_cause = stm32f4_take_boot_cause();
    stm32f4_start_watchdog(BOARD_WATCHDOG_MS);
    stm32f4_start_clocks();
    stm32f4_start_timer();
    stm32f4_pin_output(GPIOB_BASE, MARKER_PIN);
    stm32f4_pin_function(GPIOA_BASE, 9, USART_FUNCTION);
    stm32f4_pin_function(GPIOA_BASE, 10, USART_FUNCTION);
    stm32f4_uart_start(&uart, &stm32f4_usart1, DARTER_BAUD, ring, ring_bytes);
}

void board_describe(darter_board_facts *facts)
{
    facts->clock_hz = stm32f4_clock.core_hz;
    facts->tick_hz = stm32f4_clock.timer_hz;
    facts->boot_cause = boot_cause;
    facts->uart_overruns = uart.overruns;
}

uint32_t board_ring_head(void) { return stm32f4_uart_ring_head(&uart); }
void board_send(const uint8_t *bytes, uint32_t count) { stm32f4_uart_send(&uart, bytes, count); }
bool board_sending(void) { return stm32f4_uart_sending(&uart); }
uint32_t board_ticks(void) { return stm32f4_ticks(); }
void board_mark(bool active) { stm32f4_pin_set(GPIOB_BASE, MARKER_PIN, active); }
void board_feed_watchdog(void) { stm32f4_feed_watchdog(); }
void board_sleep(uint32_t microseconds) { stm32f4_sleep(microseconds); }
