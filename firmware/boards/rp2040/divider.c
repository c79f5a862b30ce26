/* The M0+ cannot divide, and the compiler's routine takes some 200 instructions. These replace it
 * with the RP2040's divider. No handler ever interrupts them, so its state needs no saving. */
#include "rp2040/registers.h"

/* Arm's run-time ABI returns the quotient in r0 and the remainder in r1. */
static inline uint64_t result(void)
{
    __asm__ volatile("b 1f\n1: b 1f\n1: b 1f\n1: b 1f\n1:"); /* the 8 cycles that it takes */
    uint64_t remainder = REG(SIO_BASE, SIO_DIV_REMAINDER);
    return remainder << 32 | REG(SIO_BASE, SIO_DIV_QUOTIENT);
}

uint64_t __aeabi_uidivmod(uint32_t dividend, uint32_t divisor)
{
    REG(SIO_BASE, SIO_DIV_UDIVIDEND) = dividend;
    REG(SIO_BASE, SIO_DIV_UDIVISOR) = divisor;
    return result();
}

uint64_t __aeabi_idivmod(uint32_t dividend, uint32_t divisor)
{
    REG(SIO_BASE, SIO_DIV_SDIVIDEND) = dividend;
    REG(SIO_BASE, SIO_DIV_SDIVISOR) = divisor;
    return result();
}

uint64_t __aeabi_uidiv(uint32_t, uint32_t) __attribute__((alias("__aeabi_uidivmod")));
uint64_t __aeabi_idiv(uint32_t, uint32_t) __attribute__((alias("__aeabi_idivmod")));
