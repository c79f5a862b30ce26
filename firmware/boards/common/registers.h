/* How a chip's registers.h is written. Names are those of the vendor's SVD file, against which the
 * tests check every line, and the emulated chips read the same lines. */
#ifndef DARTER_REGISTERS_H
#define DARTER_REGISTERS_H

#include <stdint.h>

#define BASE(address) ((uint32_t)(address))               /* PERIPHERAL_BASE */
#define IRQ(number) ((uint32_t)(number))                  /* INTERRUPT_IRQ */
#define OFFSET(bytes) ((uint32_t)(bytes))                 /* PERIPHERAL_REGISTER */
#define BIT(index) (1u << (index))                        /* PERIPHERAL_REGISTER_FIELD */
#define BITS(low, width) (((1u << (width)) - 1u) << (low)) /* likewise */
#define CHOICE(value) ((uint32_t)(value))                 /* PERIPHERAL_REGISTER_FIELD_CHOICE */

#define REG(base, offset) (*(volatile uint32_t *)((base) + (offset)))

/* A value, moved to the place of a field. */
#define PUT(field, value) ((uint32_t)(value) * ((field) & (0u - (field))))

/* What every Cortex-M has. */
#define PPB_BASE BASE(0xE0000000)
#define PPB_NVIC_ISER OFFSET(0xE100)
#define PPB_NVIC_ICPR OFFSET(0xE280)
#define PPB_VTOR OFFSET(0xED08)
#define PPB_AIRCR OFFSET(0xED0C)
#define PPB_AIRCR_SYSRESETREQ BIT(2)
#define PPB_AIRCR_VECTKEY BITS(16, 16)
#define PPB_CFSR OFFSET(0xED28) /* not on the M0+ */
#define PPB_CPACR OFFSET(0xED88)
#define PPB_CPACR_CP10 BITS(20, 2)
#define PPB_CPACR_CP11 BITS(22, 2)

#endif
