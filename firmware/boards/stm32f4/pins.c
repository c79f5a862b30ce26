#include "stm32f4/stm32f4.h"

#define MODE_OUTPUT 1
#define MODE_FUNCTION 2
#define SPEED_FAST 2
#define PULL_UP 1

static void enable_port(uint32_t port)
{
    uint32_t index = (port - GPIOA_BASE) / (GPIOB_BASE - GPIOA_BASE);
    stm32f4_enable(RCC_AHB1ENR, RCC_AHB1ENR_GPIOAEN << index);
}

static void set_field(uint32_t port, uint32_t offset, uint32_t field, uint32_t value)
{
    REG(port, offset) = (REG(port, offset) & ~field) | PUT(field, value);
}

void stm32f4_pin_output(uint32_t port, uint32_t pin)
{
    enable_port(port);
    set_field(port, GPIO_MODER, BITS(2 * pin, 2), MODE_OUTPUT);
}

void stm32f4_pin_function(uint32_t port, uint32_t pin, uint32_t function)
{
    enable_port(port);
    set_field(port, pin < 8 ? GPIO_AFRL : GPIO_AFRH, BITS(pin % 8 * 4, 4), function);
    set_field(port, GPIO_OSPEEDR, BITS(2 * pin, 2), SPEED_FAST);
    set_field(port, GPIO_PUPDR, BITS(2 * pin, 2), PULL_UP);
    set_field(port, GPIO_MODER, BITS(2 * pin, 2), MODE_FUNCTION);
}
