#include "stm32f4/stm32f4.h"

#define WATCHDOG_START 0xCCCCu
#define WATCHDOG_UNLOCK 0x5555u
#define WATCHDOG_RELOAD 0xAAAAu
#define WATCHDOG_DIVIDE_BY_64 4 /* of about 32 kHz: 2 ms a count */

void stm32f4_start_timer(void)
{
    stm32f4_enable(RCC_APB1ENR, RCC_APB1ENR_TIM2EN);
    REG(TIM2_BASE, TIM2_ARR) = UINT32_MAX;
    REG(TIM2_BASE, TIM2_DIER) = TIM2_DIER_CC1IE;
    REG(TIM2_BASE, TIM2_CR1) = TIM2_CR1_CEN;
    cortex_m_wake_on(TIM2_IRQ);
}

void stm32f4_sleep(uint32_t microseconds)
{
    REG(TIM2_BASE, TIM2_SR) = 0;
    REG(TIM2_BASE, TIM2_CCR1) = stm32f4_ticks() + stm32f4_clock.timer_hz / 1000000 * microseconds;
    cortex_m_dismiss(TIM2_IRQ);
    cortex_m_sleep();
}

void stm32f4_start_watchdog(uint32_t milliseconds)
{
    REG(IWDG_BASE, IWDG_KR) = WATCHDOG_START;
    REG(IWDG_BASE, IWDG_KR) = WATCHDOG_UNLOCK;
    REG(IWDG_BASE, IWDG_PR) = WATCHDOG_DIVIDE_BY_64;
    REG(IWDG_BASE, IWDG_RLR) = milliseconds / 2;
    stm32f4_feed_watchdog();
}

void stm32f4_feed_watchdog(void) { REG(IWDG_BASE, IWDG_KR) = WATCHDOG_RELOAD; }
