/* Drivers for any STM32F405 or F407 board. */
#ifndef DARTER_STM32F4_H
#define DARTER_STM32F4_H

#include "common/cortex_m.h"
#include "messages.h"
#include "stm32f4/registers.h"

/* clock.c */

typedef struct {
    uint32_t core_hz, apb1_hz, apb2_hz, timer_hz;
} stm32f4_clocks;

/* Aims at 168 MHz, from the internal oscillator, or from a crystal if STM32F4_CRYSTAL_HZ is defined
 * (a multiple of 2 MHz). Stays at 16 MHz if the PLL does not lock. */
void stm32f4_start_clocks(void);
extern stm32f4_clocks stm32f4_clock;

/* Gives a peripheral its clock, as in stm32f4_enable(RCC_APB1ENR, RCC_APB1ENR_TIM2EN). */
void stm32f4_enable(uint32_t offset, uint32_t bits);

/* Clears the chip's record, so call it once. */
darter_boot_cause stm32f4_take_boot_cause(void);

/* pins.c; a port is GPIOA_BASE and so on */

void stm32f4_pin_output(uint32_t port, uint32_t pin);
void stm32f4_pin_function(uint32_t port, uint32_t pin, uint32_t function); /* with a pull-up */

static inline void stm32f4_pin_set(uint32_t port, uint32_t pin, bool high)
{
    REG(port, GPIO_BSRR) = BIT(high ? pin : pin + 16);
}

/* timers.c */

void stm32f4_start_timer(void);
static inline uint32_t stm32f4_ticks(void) { return REG(TIM2_BASE, TIM2_CNT); } /* at timer_hz */
void stm32f4_sleep(uint32_t microseconds); /* at least 20; other interrupts end it early */
void stm32f4_start_watchdog(uint32_t milliseconds); /* up to 8,190 */
void stm32f4_feed_watchdog(void);

/* uart.c; the caller gives the pins their function, which is 7 */

/* A stream's registers are those of stream 0, from this base. */
#define STM32F4_STREAM(dma, stream) ((dma) + (stream) * (DMA_S1CR - DMA_S0CR))

/* Clears the flags that would keep a stream from starting again. */
void stm32f4_clear_stream(uint32_t dma, uint32_t stream);

typedef struct {
    uint32_t base, irq, enable_offset, enable_bit;
    uint32_t dma, receive_stream, send_stream;
} stm32f4_usart;

extern const stm32f4_usart stm32f4_usart1, stm32f4_usart2, stm32f4_usart3;

typedef struct {
    const stm32f4_usart *usart;
    uint8_t *ring;
    uint32_t ring_bytes, head, overruns;
    bool has_dma;
} stm32f4_uart;

/* These are as board.h describes for the link's UART. */
void stm32f4_uart_start(stm32f4_uart *uart, const stm32f4_usart *usart, uint32_t baud,
                        uint8_t *ring, uint32_t ring_bytes);
uint32_t stm32f4_uart_ring_head(stm32f4_uart *uart);
void stm32f4_uart_send(const stm32f4_uart *uart, const uint8_t *bytes, uint32_t count);
bool stm32f4_uart_sending(const stm32f4_uart *uart);

#endif
