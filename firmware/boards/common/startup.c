#include "common/cortex_m.h"

#define UNUSED_STACK 0x5AFE57ACu
#define FAULT_RECORDED 0xFA017ED5u
#define AIRCR_KEY 0x05FAu
#define STACKED_PC 6 /* of the 8 words that the core pushes on a fault */

extern uint32_t image_stack_limit[], image_stack_top[], image_data_start[], image_data_end[],
    image_bss_end[];
extern const uint32_t image_data_source[];

int main(void);
void cortex_m_start(void);
void cortex_m_record_fault(const uint32_t *frame);

static volatile struct {
    uint32_t mark, address, status;
} record __attribute__((section(".kept")));

static cortex_m_fault last_fault;

cortex_m_fault cortex_m_last_fault(void) { return last_fault; }

uint32_t cortex_m_peak_stack(void)
{
    const uint32_t *word = image_stack_limit;
    while (*word == UNUSED_STACK) {
        word++;
    }
    return (uintptr_t)image_stack_top - (uintptr_t)word;
}

__attribute__((noreturn)) static void restart(void)
{
    cortex_m_barrier();
    REG(PPB_BASE, PPB_AIRCR) = PUT(PPB_AIRCR_VECTKEY, AIRCR_KEY) | PPB_AIRCR_SYSRESETREQ;
    for (;;) {
        cortex_m_sleep();
    }
}

__attribute__((used, noreturn)) void cortex_m_record_fault(const uint32_t *frame)
{
    record.address = (uintptr_t)frame >= (uintptr_t)image_stack_limit ? frame[STACKED_PC] : 0;
#if __ARM_ARCH >= 7
    record.status = REG(PPB_BASE, PPB_CFSR);
#else
    record.status = 0;
#endif
    record.mark = FAULT_RECORDED;
    restart();
}

/* The stack may be what failed, so it is begun afresh. */
__attribute__((naked)) static void on_fault(void)
{
    __asm__("mov r0, sp\n"
            "ldr r1, =image_stack_top\n"
            "mov sp, r1\n"
            "bl cortex_m_record_fault\n"
            ".ltorg");
}

typedef struct {
    uint32_t *stack_top;
    void (*handlers[3])(void); /* reset, NMI and hard fault: nothing else can be taken */
} vector_table;

__attribute__((section(".vectors"), used)) static const vector_table vectors = {
    image_stack_top, {cortex_m_start, on_fault, on_fault}};

static void prepare_memory(void)
{
    uintptr_t in_use;
    __asm__ volatile("mov %0, sp" : "=r"(in_use));
    for (volatile uint32_t *word = image_stack_limit; (uintptr_t)word < in_use; word++) {
        *word = UNUSED_STACK;
    }
    const uint32_t *source = image_data_source;
    for (uint32_t *word = image_data_start; (uintptr_t)word < (uintptr_t)image_bss_end; word++) {
        *word = (uintptr_t)word < (uintptr_t)image_data_end ? *source++ : 0;
    }
    cortex_m_barrier();
}

void cortex_m_start(void)
{
    __asm__ volatile("cpsid i");
    REG(PPB_BASE, PPB_VTOR) = (uintptr_t)&vectors;
#ifdef __ARM_FP
    REG(PPB_BASE, PPB_CPACR) = PPB_CPACR_CP10 | PPB_CPACR_CP11;
    __asm__ volatile("dsb\n isb" ::: "memory");
#endif
    prepare_memory();
    if (record.mark == FAULT_RECORDED) {
        last_fault = (cortex_m_fault){true, record.address, record.status};
    }
    record.mark = 0;
    main();
    restart();
}
