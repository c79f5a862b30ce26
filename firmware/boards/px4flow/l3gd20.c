/* The gyro, on SPI2 (PB13 to PB15) and selected by PB12. Its FIFO holds 42 ms of samples. */
#include "fixed.h"
#include "px4flow/sensors.h"

#define SELECT_PIN 12
#define SPI_FUNCTION 5
#define DIVIDE_BY_8 2 /* 5.25 MHz */

enum { WHO_AM_I = 0x0F, CTRL1 = 0x20, CTRL4 = 0x23, CTRL5 = 0x24, OUT_X = 0x28 };
enum { FIFO_CTRL = 0x2E, FIFO_SRC = 0x2F, READ = 0x80, INCREMENT = 0x40 };
enum { L3GD20 = 0xD4, L3GD20H = 0xD7, FIFO_LEVEL = 0x1F };

#define RATE_PER_COUNT 20497 /* 70 m°/s in DARTER_RATE_ONE, times 256 */
#define STILL_SAMPLES 768
#define STILL_COUNTS 40 /* 2.8°/s: well above the noise, and below a hand's tremor */

static struct {
    int32_t first[3], sum[3];
    int samples;
} bias;

static uint8_t exchange(uint8_t byte)
{
    REG(SPI2_BASE, SPI2_DR) = byte;
    while (!(REG(SPI2_BASE, SPI2_SR) & SPI2_SR_RXNE)) {
    }
    return (uint8_t)REG(SPI2_BASE, SPI2_DR);
}

static void transfer(uint8_t command, uint8_t *bytes, int count)
{
    stm32f4_pin_set(GPIOB_BASE, SELECT_PIN, false);
    exchange(command);
    for (int i = 0; i < count; i++) {
        bytes[i] = exchange(bytes[i]);
    }
    stm32f4_pin_set(GPIOB_BASE, SELECT_PIN, true);
}

static uint8_t access(uint8_t command, uint8_t value)
{
    transfer(command, &value, 1);
    return value;
}

void l3gd20_start(void)
{
    stm32f4_pin_output(GPIOB_BASE, SELECT_PIN);
    stm32f4_pin_set(GPIOB_BASE, SELECT_PIN, true);
    for (uint32_t pin = 13; pin <= 15; pin++) {
        stm32f4_pin_function(GPIOB_BASE, pin, SPI_FUNCTION);
    }
    stm32f4_enable(RCC_APB1ENR, RCC_APB1ENR_SPI2EN);
    REG(SPI2_BASE, SPI2_CR1) = SPI2_CR1_CPHA | SPI2_CR1_CPOL | SPI2_CR1_MSTR | SPI2_CR1_SSM |
                               SPI2_CR1_SSI | PUT(SPI2_CR1_BR, DIVIDE_BY_8);
    REG(SPI2_BASE, SPI2_CR1) |= SPI2_CR1_SPE;
    access(CTRL4, 0x20);     /* ±2,000°/s */
    access(CTRL5, 0x40);     /* FIFO on */
    access(FIFO_CTRL, 0x40); /* and streaming */
    access(CTRL1, 0xFF);     /* 760 Hz, 100 Hz wide, all axes */
}

static void learn_bias(const int32_t counts[3])
{
    for (int axis = 0; axis < 3; axis++) {
        if (darter_abs(counts[axis] - bias.first[axis]) > STILL_COUNTS) {
            darter_fill(&bias, 0, sizeof bias);
            darter_copy(bias.first, counts, sizeof bias.first);
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        bias.sum[axis] += counts[axis];
    }
    bias.samples++;
}

static void read_sample(int32_t counts[3])
{
    uint8_t bytes[6] = {0};
    transfer(READ | INCREMENT | OUT_X, bytes, sizeof bytes);
    for (int axis = 0; axis < 3; axis++) {
        counts[axis] = (int16_t)(bytes[2 * axis] | bytes[2 * axis + 1] << 8);
    }
}

bool l3gd20_read(int32_t rate[3])
{
    uint8_t identity = access(READ | WHO_AM_I, 0); /* a dead chip's FIFO would read as full */
    if (identity != L3GD20 && identity != L3GD20H) {
        return false;
    }
    int32_t counts[3], sum[3] = {0, 0, 0}, used = 0;
    for (int waiting = access(READ | FIFO_SRC, 0) & FIFO_LEVEL; waiting; waiting--) {
        read_sample(counts);
        if (bias.samples < STILL_SAMPLES) {
            learn_bias(counts);
            continue;
        }
        for (int axis = 0; axis < 3; axis++) {
            sum[axis] += counts[axis] * 256 - bias.sum[axis] / (STILL_SAMPLES / 256);
        }
        used++;
    }
    if (!used) {
        return false;
    }
    /* The chip's z is along the lens, its y to the picture's right and its x to the top. */
    rate[0] = darter_mul(sum[2] / used, RATE_PER_COUNT, 16);
    rate[1] = darter_mul(sum[1] / used, RATE_PER_COUNT, 16);
    rate[2] = -darter_mul(sum[0] / used, RATE_PER_COUNT, 16);
    return true;
}
