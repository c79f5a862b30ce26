/* The nRF52840 DK: the link on P0.06 (TX) and P0.08 (RX), which its USB port bridges, and the
 * marker on P0.03. */
#include "common/board.h"
#include "nrf52840/registers.h"

#define CORE_HZ 64000000u
#define TICK_HZ 16000000u
#define WATCHDOG_HZ 32768u
#define SEND_PIN 6
#define RECEIVE_PIN 8
#define MARKER_PIN 3
#define PATIENCE 100000 /* reads of a register: over 10 ms, where the crystal needs under 2 */

/* The UARTE tells how much it has received only once its buffer is full. So a second timer, wired
 * to it through the PPI, counts the bytes. */
#define CLOCK TIMER0_BASE
#define BYTE_COUNTER TIMER1_BASE

#if DARTER_BAUD == 1000000
#define BAUD_CHOICE UARTE0_BAUDRATE_BAUDRATE_BAUD1M
#else
#define PASTE(a, b) a##b
#define CHOICE_FOR(baud) PASTE(UARTE0_BAUDRATE_BAUDRATE_BAUD, baud)
#define BAUD_CHOICE CHOICE_FOR(DARTER_BAUD)
#endif

static struct {
    uint32_t ring_bytes, head, counted, overruns;
    bool has_sent;
} uart;

static darter_boot_cause boot_cause;

static darter_boot_cause take_boot_cause(void)
{
    uint32_t flags = REG(POWER_BASE, POWER_RESETREAS);
    REG(POWER_BASE, POWER_RESETREAS) = flags;
    return flags & POWER_RESETREAS_RESETPIN ? DARTER_BOOT_RESET_PIN
           : flags & POWER_RESETREAS_DOG    ? DARTER_BOOT_WATCHDOG
           : flags & POWER_RESETREAS_SREQ   ? DARTER_BOOT_SOFTWARE
           : flags & POWER_RESETREAS_LOCKUP ? DARTER_BOOT_HARD_FAULT
           : flags                          ? DARTER_BOOT_UNKNOWN
                                            : DARTER_BOOT_POWER_ON; /* or a brownout */
}

/* Later revisions of the chip lock out probes at each reset, unless both the UICR and the firmware
 * say otherwise. A locked chip must be erased before it can be flashed again. */
static void stay_open_to_probes(void)
{
    if ((REG(UICR_BASE, UICR_APPROTECT) & UICR_APPROTECT_PALL) == UICR_APPROTECT_PALL_HWDISABLED) {
        REG(APPROTECT_BASE, APPROTECT_DISABLE) = APPROTECT_DISABLE_DISABLE_SWDISABLE;
    }
}

static uint32_t capture(uint32_t timer)
{
    REG(timer, TIMER_TASKS_CAPTURE0) = 1;
    return REG(timer, TIMER_CC0);
}

static void start_clocks(void)
{
    REG(NVMC_BASE, NVMC_ICACHECNF) = NVMC_ICACHECNF_CACHEEN;
    /* The internal oscillator is too rough for a UART. */
    REG(CLOCK_BASE, CLOCK_TASKS_HFCLKSTART) = 1;
    for (int tries = 0; tries < PATIENCE && !REG(CLOCK_BASE, CLOCK_EVENTS_HFCLKSTARTED); tries++) {
    }
    REG(CLOCK, TIMER_BITMODE) = TIMER_BITMODE_BITMODE_32BIT;
    REG(CLOCK, TIMER_PRESCALER) = 0;
    REG(CLOCK, TIMER_INTENSET) = TIMER_INTENSET_COMPARE1;
    REG(CLOCK, TIMER_TASKS_START) = 1;
    cortex_m_wake_on(TIMER0_IRQ);
}

static void start_uart(uint8_t *ring, uint32_t ring_bytes)
{
    REG(BYTE_COUNTER, TIMER_MODE) = TIMER_MODE_MODE_LOWPOWERCOUNTER;
    REG(BYTE_COUNTER, TIMER_BITMODE) = TIMER_BITMODE_BITMODE_32BIT;
    REG(BYTE_COUNTER, TIMER_TASKS_START) = 1;
    REG(PPI_BASE, PPI_CH0_EEP) = UARTE0_BASE + UARTE0_EVENTS_RXDRDY;
    REG(PPI_BASE, PPI_CH0_TEP) = BYTE_COUNTER + TIMER_TASKS_COUNT;
    REG(PPI_BASE, PPI_CHENSET) = PPI_CHENSET_CH0;

    REG(P0_BASE, P0_OUTSET) = BIT(SEND_PIN);
    REG(P0_BASE, P0_DIRSET) = BIT(SEND_PIN);
    REG(P0_BASE, P0_PIN_CNF8) = PUT(P0_PIN_CNF8_PULL, P0_PIN_CNF8_PULL_PULLUP);
    REG(UARTE0_BASE, UARTE0_PSEL_TXD) = SEND_PIN;
    REG(UARTE0_BASE, UARTE0_PSEL_RXD) = RECEIVE_PIN;
    REG(UARTE0_BASE, UARTE0_BAUDRATE) = BAUD_CHOICE;
    REG(UARTE0_BASE, UARTE0_RXD_PTR) = (uintptr_t)ring;
    REG(UARTE0_BASE, UARTE0_RXD_MAXCNT) = uart.ring_bytes = ring_bytes;
    REG(UARTE0_BASE, UARTE0_SHORTS) = UARTE0_SHORTS_ENDRX_STARTRX;
    REG(UARTE0_BASE, UARTE0_ENABLE) = UARTE0_ENABLE_ENABLE_ENABLED;
    REG(UARTE0_BASE, UARTE0_TASKS_STARTRX) = 1;
}

void board_start(uint8_t *ring, uint32_t ring_bytes)
{
    stay_open_to_probes();
    boot_cause = take_boot_cause();
    /* After a software reset it is running still, and ignores all but the feeding. */
    REG(WDT_BASE, WDT_CRV) = BOARD_WATCHDOG_MS * WATCHDOG_HZ / 1000;
    REG(WDT_BASE, WDT_TASKS_START) = 1;
    board_feed_watchdog();
    start_clocks();
    REG(P0_BASE, P0_DIRSET) = BIT(MARKER_PIN);
    start_uart(ring, ring_bytes);
}

void board_describe(darter_board_facts *facts)
{
    uint32_t errors = REG(UARTE0_BASE, UARTE0_ERRORSRC);
    REG(UARTE0_BASE, UARTE0_ERRORSRC) = errors;
    uart.overruns += errors & UARTE0_ERRORSRC_OVERRUN;
    facts->clock_hz = CORE_HZ;
    facts->tick_hz = TICK_HZ;
    facts->boot_cause = boot_cause;
    facts->uart_overruns = uart.overruns;
}

uint32_t board_ring_head(void)
{
    uint32_t counted = capture(BYTE_COUNTER);
    if (counted != uart.counted) {
        uart.head = (uart.head + (counted - uart.counted)) % uart.ring_bytes;
        uart.counted = counted;
        /* A byte is counted a moment before DMA stores it. This takes about 2 microseconds. */
        for (int turns = 0; turns < 16; turns++) {
            cortex_m_barrier();
            __asm__ volatile("nop\n nop\n nop\n nop\n nop\n nop");
        }
    }
    return uart.head;
}

void board_send(const uint8_t *bytes, uint32_t count)
{
    REG(UARTE0_BASE, UARTE0_EVENTS_ENDTX) = 0;
    REG(UARTE0_BASE, UARTE0_TXD_PTR) = (uintptr_t)bytes;
    REG(UARTE0_BASE, UARTE0_TXD_MAXCNT) = count;
    REG(UARTE0_BASE, UARTE0_TASKS_STARTTX) = 1;
    uart.has_sent = true;
}

bool board_sending(void) { return uart.has_sent && !REG(UARTE0_BASE, UARTE0_EVENTS_ENDTX); }
uint32_t board_ticks(void) { return capture(CLOCK); }
void board_mark(bool active) { REG(P0_BASE, active ? P0_OUTSET : P0_OUTCLR) = BIT(MARKER_PIN); }
void board_feed_watchdog(void) { REG(WDT_BASE, WDT_RR0) = WDT_RR0_RR_RELOAD; }

void board_sleep(uint32_t microseconds)
{
    REG(CLOCK, TIMER_EVENTS_COMPARE1) = 0;
    REG(CLOCK, TIMER_CC1) = board_ticks() + TICK_HZ / 1000000 * microseconds;
    cortex_m_dismiss(TIMER0_IRQ);
    cortex_m_sleep();
}
