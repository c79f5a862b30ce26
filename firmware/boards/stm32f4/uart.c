#include "stm32f4/stm32f4.h"

#define CHANNEL 4 /* on which each of these streams hears its USART */
#define TO_PERIPHERAL 1
#define STREAM_FLAGS 0x3Du

const stm32f4_usart stm32f4_usart1 = {
    USART1_BASE, USART1_IRQ, RCC_APB2ENR, RCC_APB2ENR_USART1EN, DMA2_BASE, 2, 7};
const stm32f4_usart stm32f4_usart2 = {
    USART2_BASE, USART2_IRQ, RCC_APB1ENR, RCC_APB1ENR_USART2EN, DMA1_BASE, 5, 6};
const stm32f4_usart stm32f4_usart3 = {
    USART3_BASE, USART3_IRQ, RCC_APB1ENR, RCC_APB1ENR_USART3EN, DMA1_BASE, 1, 3};

void stm32f4_clear_stream(uint32_t dma, uint32_t stream)
{
    uint32_t shift = stream % 2 * 6 + stream / 2 % 2 * 16;
    REG(dma, stream < 4 ? DMA_LIFCR : DMA_HIFCR) = STREAM_FLAGS << shift;
}

static void start_stream(const stm32f4_usart *usart, uint32_t index, const uint8_t *memory,
                         uint32_t bytes, uint32_t mode)
{
    uint32_t stream = STM32F4_STREAM(usart->dma, index);
    stm32f4_clear_stream(usart->dma, index);
    REG(stream, DMA_S0PAR) = usart->base + USART_DR;
    REG(stream, DMA_S0M0AR) = (uintptr_t)memory;
    REG(stream, DMA_S0NDTR) = bytes;
    REG(stream, DMA_S0CR) = PUT(DMA_S0CR_CHSEL, CHANNEL) | DMA_S0CR_MINC | mode | DMA_S0CR_EN;
}

void stm32f4_uart_start(stm32f4_uart *uart, const stm32f4_usart *usart, uint32_t baud,
                        uint8_t *ring, uint32_t ring_bytes)
{
    stm32f4_enable(usart->enable_offset, usart->enable_bit);
    stm32f4_enable(RCC_AHB1ENR, usart->dma == DMA1_BASE ? RCC_AHB1ENR_DMA1EN : RCC_AHB1ENR_DMA2EN);
    start_stream(usart, usart->receive_stream, ring, ring_bytes, DMA_S0CR_CIRC);
    /* QEMU models no DMA, and reads zero here. There the core moves each byte itself. */
    bool has_dma = REG(STM32F4_STREAM(usart->dma, usart->receive_stream), DMA_S0NDTR) != 0;
    *uart = (stm32f4_uart){.usart = usart, .ring = ring, .ring_bytes = ring_bytes, .has_dma = has_dma};

    uint32_t control = USART_CR1_UE | USART_CR1_TE | USART_CR1_RE;
    uint32_t bus_hz = usart->base == USART1_BASE ? stm32f4_clock.apb2_hz : stm32f4_clock.apb1_hz;
    uint32_t divisor = (bus_hz + baud / 2) / baud;
    if (divisor < 16) {
        control |= USART_CR1_OVER8;
        divisor = divisor / 8 * 16 + divisor % 8;
    }
    if (has_dma) {
        REG(usart->base, USART_CR3) = USART_CR3_DMAR | USART_CR3_DMAT;
    } else {
        control |= USART_CR1_RXNEIE;
        cortex_m_wake_on(usart->irq);
    }
    REG(usart->base, USART_BRR) = divisor;
    REG(usart->base, USART_CR1) = control;
}

uint32_t stm32f4_uart_ring_head(stm32f4_uart *uart)
{
    const stm32f4_usart *usart = uart->usart;
    uint32_t status = REG(usart->base, USART_SR); /* the next read of DR then clears ORE */
    if (uart->has_dma) {
        uint32_t left = REG(STM32F4_STREAM(usart->dma, usart->receive_stream), DMA_S0NDTR);
        uint32_t head = left ? uart->ring_bytes - left : 0;
        uart->overruns += (status & USART_SR_ORE) && head != uart->head;
        uart->head = head;
    } else if (status & USART_SR_RXNE) {
        uart->ring[uart->head] = (uint8_t)REG(usart->base, USART_DR);
        uart->head = (uart->head + 1) % uart->ring_bytes;
    } else {
        cortex_m_dismiss(usart->irq); /* only now, so that no sleep begins while a byte waits */
    }
    return uart->head;
}

void stm32f4_uart_send(const stm32f4_uart *uart, const uint8_t *bytes, uint32_t count)
{
    const stm32f4_usart *usart = uart->usart;
    if (uart->has_dma) {
        start_stream(usart, usart->send_stream, bytes, count, PUT(DMA_S0CR_DIR, TO_PERIPHERAL));
        return;
    }
    while (count--) {
        while (!(REG(usart->base, USART_SR) & USART_SR_TXE)) {
        }
        REG(usart->base, USART_DR) = *bytes++;
    }
}

bool stm32f4_uart_sending(const stm32f4_uart *uart)
{
    return REG(STM32F4_STREAM(uart->usart->dma, uart->usart->send_stream), DMA_S0CR) & DMA_S0CR_EN;
}
