/* The image sensor: its master clock on PC8, and its registers over I2C2 on PB10 and PB11. */
#include "px4flow/sensors.h"

#define ADDRESS 0xB8u
#define VERSION 0x1324u
#define LOW_BYTE 0xF0u /* the register that holds the rest of a byte-wise read */
#define BUS_HZ 100000u
#define PATIENCE 20000 /* reads of a register: several bytes' time */
#define PWM_MODE 6

#define WINDOW_WIDTH (4 * SENSOR_COLUMNS)
#define WINDOW_HEIGHT (4 * SENSOR_ROWS)
#define FRAME_ROWS (SENSOR_ROWS + SENSOR_BLANK_ROWS)
/* A longer exposure would stretch the frame, or blur prey for over 4 ms. */
#define EXPOSURE_ROWS (FRAME_ROWS - 2 < 108 ? FRAME_ROWS - 2 : 108)

static const struct {
    uint8_t address;
    uint16_t value;
} settings[] = {
    {0x07, 0x0188}, /* free-running, parallel output, exposing during read-out */
    /* The values that the data sheet recommends for reserved registers. */
    {0x13, 0x2D2E},
    {0x20, 0x03C7},
    {0x24, 0x001B},
    {0x2B, 0x0003},
    {0x2F, 0x0003},
    {0x01, 1 + (752 - WINDOW_WIDTH) / 2},
    {0x02, 4 + (480 - WINDOW_HEIGHT) / 2},
    {0x03, WINDOW_HEIGHT},
    {0x04, WINDOW_WIDTH},
    {0x05, SENSOR_ROW_CLOCKS - WINDOW_WIDTH},
    {0x06, SENSOR_BLANK_ROWS},
    {0x0D, 0x030A}, /* rows and columns binned by 4 */
    {0x0B, EXPOSURE_ROWS},
    {0xAD, EXPOSURE_ROWS},
    {0xA5, 32},     /* automatic exposure aims at mid grey */
    {0xAF, 0x0003}, /* and has the gain too */
    {0xB0, SENSOR_COLUMNS * SENSOR_ROWS},
    {0x70, 0x0101}, /* row noise correction */
    {0x0C, 0x0001}, /* abandons the frame under way */
};

static void start_master_clock(void)
{
    stm32f4_enable(RCC_APB1ENR, RCC_APB1ENR_TIM3EN);
    stm32f4_pin_function(GPIOC_BASE, 8, 2);
    REG(TIM3_BASE, TIM3_ARR) = 3; /* 21 MHz */
    REG(TIM3_BASE, TIM3_CCR3) = 2;
    REG(TIM3_BASE, TIM3_CCMR2_Output) = PUT(TIM3_CCMR2_Output_OC3M, PWM_MODE);
    REG(TIM3_BASE, TIM3_CCER) = TIM3_CCER_CC3E;
    REG(TIM3_BASE, TIM3_CR1) = TIM3_CR1_CEN;
}

static void start_bus(void)
{
    uint32_t clock_mhz = stm32f4_clock.apb1_hz / 1000000;
    stm32f4_enable(RCC_AHB1ENR, RCC_AHB1ENR_GPIOBEN);
    REG(GPIOB_BASE, GPIO_OTYPER) |= BIT(10) | BIT(11);
    stm32f4_pin_function(GPIOB_BASE, 10, 4);
    stm32f4_pin_function(GPIOB_BASE, 11, 4);
    stm32f4_enable(RCC_APB1ENR, RCC_APB1ENR_I2C2EN);
    REG(I2C2_BASE, I2C2_CR2) = clock_mhz;
    REG(I2C2_BASE, I2C2_CCR) = stm32f4_clock.apb1_hz / (2 * BUS_HZ);
    REG(I2C2_BASE, I2C2_TRISE) = clock_mhz + 1;
    REG(I2C2_BASE, I2C2_CR1) = I2C2_CR1_PE;
}

static bool becomes(uint32_t offset, uint32_t flag, bool set)
{
    for (int tries = 0; tries < PATIENCE; tries++) {
        if (((REG(I2C2_BASE, offset) & flag) != 0) == set) {
            return true;
        }
    }
    return false;
}

static bool put(uint32_t byte, uint32_t flag)
{
    REG(I2C2_BASE, I2C2_DR) = byte & 0xFFu;
    return becomes(I2C2_SR1, flag, true);
}

static bool begin(uint32_t address)
{
    REG(I2C2_BASE, I2C2_CR1) = I2C2_CR1_PE | I2C2_CR1_START;
    bool answered = becomes(I2C2_SR1, I2C2_SR1_SB, true) && put(address, I2C2_SR1_ADDR);
    (void)REG(I2C2_BASE, I2C2_SR2); /* lets the transfer go on */
    return answered;
}

static bool end(void)
{
    REG(I2C2_BASE, I2C2_CR1) = I2C2_CR1_PE | I2C2_CR1_STOP;
    return becomes(I2C2_CR1, I2C2_CR1_STOP, false);
}

static bool holds(uint32_t address, uint32_t byte)
{
    return begin(ADDRESS) && put(address, I2C2_SR1_BTF) && begin(ADDRESS | 1u) && end() &&
           becomes(I2C2_SR1, I2C2_SR1_RxNE, true) && REG(I2C2_BASE, I2C2_DR) == byte;
}

static bool set(uint32_t address, uint32_t value)
{
    return begin(ADDRESS) && put(address, I2C2_SR1_BTF) && put(value >> 8, I2C2_SR1_BTF) &&
           put(value, I2C2_SR1_BTF) && end();
}

bool mt9v034_start(void)
{
    stm32f4_pin_output(GPIOA_BASE, 2); /* EXPOSURE and STANDBY, both held low */
    stm32f4_pin_output(GPIOA_BASE, 3);
    start_master_clock();
    start_bus();
    stm32f4_sleep(10000);
    bool sound = holds(0x00, VERSION >> 8) && holds(LOW_BYTE, VERSION & 0xFFu);
    for (size_t i = 0; sound && i < sizeof settings / sizeof *settings; i++) {
        sound = set(settings[i].address, settings[i].value);
    }
    return sound;
}
