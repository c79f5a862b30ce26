/* What startup.c gives every board. It prepares memory and calls `int main(void)`.
 *
 * Interrupts stay masked for good: a pending one ends a sleep, but no handler runs. DMA does the
 * work that cannot wait. So a step is never preempted, and the stack has a static bound. */
#ifndef DARTER_CORTEX_M_H
#define DARTER_CORTEX_M_H

#include <stdbool.h>

#include "common/registers.h"

typedef struct {
    bool happened;
    uint32_t address; /* of the instruction; 0 if the stack had overflowed */
    uint32_t status;  /* CFSR, where there is one */
} cortex_m_fault;

/* A fault restarts the chip. This is the one that caused the last restart, if one did. */
cortex_m_fault cortex_m_last_fault(void);

/* The most bytes of stack in use at any time since the start. */
uint32_t cortex_m_peak_stack(void);

static inline void cortex_m_wake_on(uint32_t irq)
{
    REG(PPB_BASE, PPB_NVIC_ISER + irq / 32 * 4) = BIT(irq % 32);
}

/* Forgets an interrupt. Clear its cause first, or it is pending again at once. */
static inline void cortex_m_dismiss(uint32_t irq)
{
    REG(PPB_BASE, PPB_NVIC_ICPR + irq / 32 * 4) = BIT(irq % 32);
}

/* Stops the core's clock until an interrupt named to cortex_m_wake_on is pending. */
static inline void cortex_m_sleep(void) { __asm__ volatile("dsb\n wfi" ::: "memory"); }

/* Orders accesses to memory that is shared with DMA against accesses to its registers. */
static inline void cortex_m_barrier(void) { __asm__ volatile("dmb" ::: "memory"); }

#endif
