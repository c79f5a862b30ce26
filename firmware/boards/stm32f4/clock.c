#include "stm32f4/stm32f4.h"

#define INTERNAL_HZ 16000000u
#define PLL_INPUT_HZ 2000000u
#define CORE_HZ 168000000u
#define WAIT_STATES 5 /* at 168 MHz and 2.7 to 3.6 V */
#define SOURCE_PLL 2
#define DIVIDE_BY_2 4
#define DIVIDE_BY_4 5
#define PATIENCE 100000 /* reads of a register: over 20 ms, where a crystal needs about 2 */

stm32f4_clocks stm32f4_clock;

static bool becomes(uint32_t offset, uint32_t field, uint32_t value)
{
    for (int tries = 0; tries < PATIENCE; tries++) {
        if ((REG(RCC_BASE, offset) & field) == PUT(field, value)) {
            return true;
        }
    }
    return false;
}

static bool lock_pll(void)
{
    uint32_t source = PUT(RCC_PLLCFGR_PLLM, INTERNAL_HZ / PLL_INPUT_HZ);
#ifdef STM32F4_CRYSTAL_HZ
    REG(RCC_BASE, RCC_CR) |= RCC_CR_HSEON;
    if (becomes(RCC_CR, RCC_CR_HSERDY, 1)) {
        source = RCC_PLLCFGR_PLLSRC | PUT(RCC_PLLCFGR_PLLM, STM32F4_CRYSTAL_HZ / PLL_INPUT_HZ);
    }
#endif
    /* The oscillator runs at 336 MHz. P = 0 halves that for the core, and Q = 7 gives 48 MHz. */
    uint32_t fields = RCC_PLLCFGR_PLLM | RCC_PLLCFGR_PLLN | RCC_PLLCFGR_PLLP | RCC_PLLCFGR_PLLSRC |
                      RCC_PLLCFGR_PLLQ;
    REG(RCC_BASE, RCC_PLLCFGR) = (REG(RCC_BASE, RCC_PLLCFGR) & ~fields) | source |
                                 PUT(RCC_PLLCFGR_PLLN, 2 * CORE_HZ / PLL_INPUT_HZ) |
                                 PUT(RCC_PLLCFGR_PLLQ, 7);
    REG(RCC_BASE, RCC_CR) |= RCC_CR_PLLON;
    return becomes(RCC_CR, RCC_CR_PLLRDY, 1);
}

void stm32f4_start_clocks(void)
{
    /* A bootloader may have left the PLL running, and it cannot be set while it runs. */
    REG(RCC_BASE, RCC_CFGR) &= ~RCC_CFGR_SW;
    becomes(RCC_CFGR, RCC_CFGR_SWS, 0);
    REG(RCC_BASE, RCC_CFGR) = 0;
    REG(RCC_BASE, RCC_CR) &= ~RCC_CR_PLLON;
    becomes(RCC_CR, RCC_CR_PLLRDY, 0);

    stm32f4_clock = (stm32f4_clocks){INTERNAL_HZ, INTERNAL_HZ, INTERNAL_HZ, INTERNAL_HZ};
    if (!lock_pll()) {
        return;
    }
    REG(FLASH_BASE, FLASH_ACR) =
        PUT(FLASH_ACR_LATENCY, WAIT_STATES) | FLASH_ACR_PRFTEN | FLASH_ACR_ICEN | FLASH_ACR_DCEN;
    (void)REG(FLASH_BASE, FLASH_ACR); /* in force before the clock rises */
    REG(RCC_BASE, RCC_CFGR) = PUT(RCC_CFGR_PPRE1, DIVIDE_BY_4) | PUT(RCC_CFGR_PPRE2, DIVIDE_BY_2);
    REG(RCC_BASE, RCC_CFGR) |= PUT(RCC_CFGR_SW, SOURCE_PLL);
    becomes(RCC_CFGR, RCC_CFGR_SWS, SOURCE_PLL);
    /* Timers on a divided bus run at twice its rate. */
    stm32f4_clock = (stm32f4_clocks){CORE_HZ, CORE_HZ / 4, CORE_HZ / 2, CORE_HZ / 2};
}

void stm32f4_enable(uint32_t offset, uint32_t bits)
{
    REG(RCC_BASE, offset) |= bits;
    (void)REG(RCC_BASE, offset); /* the clock takes two bus cycles to arrive */
}

darter_boot_cause stm32f4_take_boot_cause(void)
{
    uint32_t flags = REG(RCC_BASE, RCC_CSR);
    REG(RCC_BASE, RCC_CSR) = flags | RCC_CSR_RMVF;
    /* Every reset also pulses the pin, and power-on also looks like a brownout. */
    return flags & RCC_CSR_WDGRSTF   ? DARTER_BOOT_WATCHDOG
           : flags & RCC_CSR_SFTRSTF ? DARTER_BOOT_SOFTWARE
           : flags & RCC_CSR_PORRSTF ? DARTER_BOOT_POWER_ON
           : flags & RCC_CSR_BORRSTF ? DARTER_BOOT_BROWNOUT
           : flags & RCC_CSR_PADRSTF ? DARTER_BOOT_RESET_PIN
                                     : DARTER_BOOT_UNKNOWN;
}
