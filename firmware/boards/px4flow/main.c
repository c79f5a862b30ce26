/* A stand-alone companion: the board's own camera and gyro in, and MAVLink on USART3 out. */
#include "common/embedded.h"
#include "flight/companion.h"
#include "px4flow/sensors.h"

#define WATCHDOG_MS 100
#define LONGEST_STEP_US 10000 /* without a frame */
#define SLEEP_US 2000         /* a frame's end cuts it short */
#define USART_FUNCTION 7
#define LED_PIN 3 /* of port E; lit, by a low level, while the guard is armed */

static const darter_plan plan = FLIGHT_PLAN;

static darter_model model;
static darter_companion companion;
static stm32f4_uart uart;
static uint32_t brain_state[(DARTER_STATE_BYTES + 3) / 4];
static uint8_t frame[DARTER_INPUT_BYTES], incoming[4096], outgoing[DARTER_COMPANION_OUTPUT_BYTES];

static uint32_t now_us(void)
{
    static uint32_t counted_ticks, counted_us;
    uint32_t ticks_per_us = stm32f4_clock.timer_hz / 1000000;
    uint32_t passed_us = (stm32f4_ticks() - counted_ticks) / ticks_per_us;
    counted_ticks += passed_us * ticks_per_us;
    return counted_us += passed_us;
}

static void start(void)
{
    stm32f4_start_watchdog(WATCHDOG_MS);
    stm32f4_start_clocks();
    stm32f4_start_timer();
    stm32f4_pin_output(GPIOE_BASE, LED_PIN);
    stm32f4_pin_function(GPIOD_BASE, 8, USART_FUNCTION);
    stm32f4_pin_function(GPIOD_BASE, 9, USART_FUNCTION);
    stm32f4_uart_start(&uart, &stm32f4_usart3, DARTER_BAUD, incoming, sizeof incoming);
    darter_companion_start(&companion, &plan);
    l3gd20_start();
    /* Without tables or a camera there are no frames, and the guard reports that. */
    if (!darter_tables_load(&model, darter_embedded_tables, sizeof darter_embedded_tables) &&
        mt9v034_start()) {
        model.brain->reset(model.tables, brain_state);
        capture_start();
    } else {
        model.brain = NULL;
    }
}

static void see(const uint8_t *picture)
{
    static uint32_t last_us;
    uint32_t time_us = now_us();
    darter_sense sense = {.dt_us = time_us - last_us};
    last_us = time_us;
    sense.flags = l3gd20_read(sense.gyro) ? DARTER_SENSE_GYRO : 0;
    shrink(picture, frame);
    darter_flight_see(&companion.inputs, &model, brain_state, &sense, frame);
}

static void converse(void)
{
    static uint32_t tail;
    uint32_t head = stm32f4_uart_ring_head(&uart);
    cortex_m_barrier();
    for (; tail != head; tail = (tail + 1) % sizeof incoming) {
        darter_companion_receive(&companion, &incoming[tail], 1);
    }
    while (stm32f4_uart_sending(&uart)) {
    }
    size_t bytes = darter_companion_step(&companion, now_us(), outgoing);
    if (bytes) {
        cortex_m_barrier();
        stm32f4_uart_send(&uart, outgoing, bytes);
    }
    stm32f4_pin_set(GPIOE_BASE, LED_PIN, !darter_is_armed(&companion.reported));
}

int main(void)
{
    start();
    for (;;) {
        const uint8_t *picture = model.brain ? capture_take() : NULL;
        if (picture) {
            see(picture);
        }
        if (picture || now_us() - companion.inputs.time_us >= LONGEST_STEP_US) {
            converse();
            stm32f4_feed_watchdog();
        }
        stm32f4_sleep(SLEEP_US);
    }
}
