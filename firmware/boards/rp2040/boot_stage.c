/* The first 256 bytes of flash. The ROM checks their CRC, which the build fills in, and runs them
 * from RAM. So this calls nothing, and holds no address of its own.
 *
 * It copies the code into RAM: the cache before the flash holds only 16 KB, and a miss costs
 * hundreds of cycles. */
#include "rp2040/registers.h"

#define READ_COMMAND 0x03 /* the one that every flash chip knows */
#define CLOCK_DIVISOR 4   /* 31 MHz once the core is at 125 */
#define ADDRESS_NIBBLES 6

extern uint32_t image_code_start[], image_code_end[];
extern const uint32_t image_code_source[];

__attribute__((section(".boot_stage"), used, noreturn)) static void boot_stage(void)
{
    REG(SSI_BASE, SSI_SSIENR) = 0;
    REG(SSI_BASE, SSI_BAUDR) = CLOCK_DIVISOR;
    REG(SSI_BASE, SSI_CTRLR0) =
        PUT(SSI_CTRLR0_DFS_32, 32 - 1) | PUT(SSI_CTRLR0_TMOD, SSI_CTRLR0_TMOD_EEPROM_READ);
    REG(SSI_BASE, SSI_SPI_CTRLR0) = PUT(SSI_SPI_CTRLR0_XIP_CMD, READ_COMMAND) |
                                    PUT(SSI_SPI_CTRLR0_INST_L, SSI_SPI_CTRLR0_INST_L_8B) |
                                    PUT(SSI_SPI_CTRLR0_ADDR_L, ADDRESS_NIBBLES);
    REG(SSI_BASE, SSI_CTRLR1) = 0; /* a word for each read */
    REG(SSI_BASE, SSI_SSIENR) = 1;

    const volatile uint32_t *source = image_code_source;
    for (uint32_t *word = image_code_start; (uintptr_t)word < (uintptr_t)image_code_end; word++) {
        *word = *source++;
    }
    const uint32_t *vectors = image_code_source;
    __asm__ volatile("dsb\n isb\n msr msp, %0\n bx %1" ::"r"(vectors[0]), "r"(vectors[1]) : "memory");
    __builtin_unreachable();
}
