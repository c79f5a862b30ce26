/* Pictures from the camera interface. Each is a snapshot of its own, asked for while the sensor
 * is blanking. Being late then costs a whole frame, and can never shift one against its buffer. */
#include "px4flow/sensors.h"

#define STREAM_INDEX 1
#define STREAM STM32F4_STREAM(DMA2_BASE, STREAM_INDEX)
#define CHANNEL 1
#define WORDS 2
#define CAMERA_FUNCTION 13
#define PICTURE_WORDS (SENSOR_COLUMNS * SENSOR_ROWS / 4)

static const struct {
    uint32_t port, pins;
} wiring[] = {
    {GPIOA_BASE, BIT(4) | BIT(6)},                            /* line valid, pixel clock */
    {GPIOB_BASE, BIT(6) | BIT(7)},                            /* D5, frame valid */
    {GPIOC_BASE, BIT(6) | BIT(7)},                            /* D0, D1 */
    {GPIOE_BASE, BIT(0) | BIT(1) | BIT(4) | BIT(5) | BIT(6)}, /* D2, D3, D4, D6, D7 */
};

static uint32_t pictures[2][PICTURE_WORDS];
static unsigned filling;

static void ask_for_picture(void)
{
    REG(STREAM, DMA_S0CR) = 0;
    while (REG(STREAM, DMA_S0CR) & DMA_S0CR_EN) {
    }
    stm32f4_clear_stream(DMA2_BASE, STREAM_INDEX);
    REG(STREAM, DMA_S0PAR) = DCMI_BASE + DCMI_DR;
    REG(STREAM, DMA_S0M0AR) = (uintptr_t)pictures[filling];
    REG(STREAM, DMA_S0NDTR) = PICTURE_WORDS;
    REG(STREAM, DMA_S0CR) = PUT(DMA_S0CR_CHSEL, CHANNEL) | PUT(DMA_S0CR_PSIZE, WORDS) |
                            PUT(DMA_S0CR_MSIZE, WORDS) | DMA_S0CR_MINC | DMA_S0CR_EN;
    REG(DCMI_BASE, DCMI_ICR) = DCMI_RIS_FRAME_RIS | DCMI_RIS_OVR_RIS;
    cortex_m_dismiss(DCMI_IRQ);
    /* Eight bits on the falling edge, while both valid signals are high. */
    REG(DCMI_BASE, DCMI_CR) = DCMI_CR_CM;
    REG(DCMI_BASE, DCMI_CR) = DCMI_CR_CM | DCMI_CR_ENABLE;
    REG(DCMI_BASE, DCMI_CR) = DCMI_CR_CM | DCMI_CR_ENABLE | DCMI_CR_CAPTURE;
}

void capture_start(void)
{
    for (size_t i = 0; i < sizeof wiring / sizeof *wiring; i++) {
        for (uint32_t pin = 0; pin < 16; pin++) {
            if (wiring[i].pins & BIT(pin)) {
                stm32f4_pin_function(wiring[i].port, pin, CAMERA_FUNCTION);
            }
        }
    }
    stm32f4_enable(RCC_AHB1ENR, RCC_AHB1ENR_DMA2EN);
    stm32f4_enable(RCC_AHB2ENR, RCC_AHB2ENR_DCMIEN);
    REG(DCMI_BASE, DCMI_IER) = DCMI_RIS_FRAME_RIS;
    cortex_m_wake_on(DCMI_IRQ);
    ask_for_picture();
}

const uint8_t *capture_take(void)
{
    uint32_t flags = REG(DCMI_BASE, DCMI_RIS);
    if (!(flags & (DCMI_RIS_FRAME_RIS | DCMI_RIS_OVR_RIS))) {
        return NULL;
    }
    bool whole = !(flags & DCMI_RIS_OVR_RIS) && REG(STREAM, DMA_S0NDTR) == 0;
    const uint8_t *picture = (const uint8_t *)pictures[filling];
    filling ^= 1;
    ask_for_picture();
    cortex_m_barrier();
    return whole ? picture : NULL;
}
