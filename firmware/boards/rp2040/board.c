/* The Raspberry Pi Pico: the link on GP0 (TX) and GP1 (RX), and the marker on GP2. */
#include "common/board.h"
#include "rp2040/registers.h"

#define CRYSTAL_HZ 12000000u
#define CORE_HZ 125000000u
#define TICK_HZ 1000000u
#define MARKER_PIN 2

/* DMA wraps only at powers of two. So when the ring is full, the receiving channel starts another,
 * which gives it the ring's address again. A channel chained to itself starts none. */
enum { RECEIVING, REWINDING, SENDING };
#define CHANNEL(index) (DMA_BASE + (index) * (DMA_CH1_READ_ADDR - DMA_CH0_READ_ADDR))
#define CONTROL(request, then) \
    (DMA_CH0_CTRL_TRIG_EN | PUT(DMA_CH0_CTRL_TRIG_TREQ_SEL, request) | PUT(DMA_CH0_CTRL_TRIG_CHAIN_TO, then))

static volatile uint32_t ring_address;
static uint32_t ring_length, overruns;

/* A software reset restarts only the core, so each block is reset here before it is used. */
static void reset_blocks(uint32_t blocks)
{
    REG(RESETS_BASE, RESETS_RESET) |= blocks;
    REG(RESETS_BASE, RESETS_RESET) &= ~blocks;
    while ((REG(RESETS_BASE, RESETS_RESET_DONE) & blocks) != blocks) {
    }
}

static void wait_for(uint32_t base, uint32_t offset, uint32_t bit)
{
    while (!(REG(base, offset) & bit)) {
    }
}

static void start_pll(void)
{
    /* 12 MHz × 125 / 6 / 2 */
    reset_blocks(RESETS_RESET_PLL_SYS);
    REG(PLL_SYS_BASE, PLL_SYS_CS) = PUT(PLL_SYS_CS_REFDIV, 1);
    REG(PLL_SYS_BASE, PLL_SYS_FBDIV_INT) = 125;
    REG(PLL_SYS_BASE, PLL_SYS_PWR) &= ~(PLL_SYS_PWR_PD | PLL_SYS_PWR_VCOPD);
    wait_for(PLL_SYS_BASE, PLL_SYS_CS, PLL_SYS_CS_LOCK);
    REG(PLL_SYS_BASE, PLL_SYS_PRIM) = PUT(PLL_SYS_PRIM_POSTDIV1, 6) | PUT(PLL_SYS_PRIM_POSTDIV2, 2);
    REG(PLL_SYS_BASE, PLL_SYS_PWR) &= ~PLL_SYS_PWR_POSTDIVPD;
}

static void start_clocks(void)
{
    REG(XOSC_BASE, XOSC_STARTUP) = CRYSTAL_HZ / 256 / 100; /* 10 ms, for a slow crystal */
    REG(XOSC_BASE, XOSC_CTRL) = PUT(XOSC_CTRL_FREQ_RANGE, XOSC_CTRL_FREQ_RANGE_1_15MHZ) |
                                PUT(XOSC_CTRL_ENABLE, XOSC_CTRL_ENABLE_ENABLE);
    wait_for(XOSC_BASE, XOSC_STATUS, XOSC_STATUS_STABLE);
    REG(CLOCKS_BASE, CLOCKS_CLK_REF_CTRL) =
        PUT(CLOCKS_CLK_REF_CTRL_SRC, CLOCKS_CLK_REF_CTRL_SRC_XOSC_CLKSRC);
    wait_for(CLOCKS_BASE, CLOCKS_CLK_REF_SELECTED, BIT(CLOCKS_CLK_REF_CTRL_SRC_XOSC_CLKSRC));

    /* The core must be off the PLL while that is reset. */
    REG(CLOCKS_BASE, CLOCKS_CLK_SYS_CTRL) &= ~CLOCKS_CLK_SYS_CTRL_SRC;
    wait_for(CLOCKS_BASE, CLOCKS_CLK_SYS_SELECTED, BIT(0));
    start_pll();
    REG(CLOCKS_BASE, CLOCKS_CLK_SYS_CTRL) =
        PUT(CLOCKS_CLK_SYS_CTRL_AUXSRC, CLOCKS_CLK_SYS_CTRL_AUXSRC_CLKSRC_PLL_SYS);
    REG(CLOCKS_BASE, CLOCKS_CLK_SYS_CTRL) |= CLOCKS_CLK_SYS_CTRL_SRC;
    wait_for(CLOCKS_BASE, CLOCKS_CLK_SYS_SELECTED, BIT(1));
    REG(CLOCKS_BASE, CLOCKS_CLK_PERI_CTRL) = CLOCKS_CLK_PERI_CTRL_ENABLE;
}

static void start_timers(void)
{
    REG(WATCHDOG_BASE, WATCHDOG_TICK) =
        PUT(WATCHDOG_TICK_CYCLES, CRYSTAL_HZ / TICK_HZ) | WATCHDOG_TICK_ENABLE;
    REG(TIMER_BASE, TIMER_DBGPAUSE) = 0; /* or a probe that holds core 1 would stop it */
    REG(TIMER_BASE, TIMER_INTE) = TIMER_INTE_ALARM_0;
    cortex_m_wake_on(TIMER_IRQ_0_IRQ);

    uint32_t everything = 2 * PSM_WDSEL_PROC1 - 1;
    REG(PSM_BASE, PSM_WDSEL) = everything & ~(PSM_WDSEL_ROSC | PSM_WDSEL_XOSC);
    board_feed_watchdog();
    REG(WATCHDOG_BASE, WATCHDOG_CTRL) |= WATCHDOG_CTRL_ENABLE;
}

static void start_receiving(uint8_t *ring, uint32_t ring_bytes)
{
    ring_address = (uintptr_t)ring;
    ring_length = ring_bytes;
    REG(CHANNEL(REWINDING), DMA_CH0_READ_ADDR) = (uintptr_t)&ring_address;
    REG(CHANNEL(REWINDING), DMA_CH0_WRITE_ADDR) = CHANNEL(RECEIVING) + DMA_CH0_AL2_WRITE_ADDR_TRIG;
    REG(CHANNEL(REWINDING), DMA_CH0_TRANS_COUNT) = 1;
    REG(CHANNEL(REWINDING), DMA_CH0_AL1_CTRL) =
        CONTROL(DMA_CH0_CTRL_TRIG_TREQ_SEL_PERMANENT, REWINDING) |
        PUT(DMA_CH0_CTRL_TRIG_DATA_SIZE, DMA_CH0_CTRL_TRIG_DATA_SIZE_SIZE_WORD);

    REG(CHANNEL(RECEIVING), DMA_CH0_READ_ADDR) = UART0_BASE + UART0_UARTDR;
    REG(CHANNEL(RECEIVING), DMA_CH0_WRITE_ADDR) = ring_address;
    REG(CHANNEL(RECEIVING), DMA_CH0_TRANS_COUNT) = ring_bytes;
    REG(CHANNEL(RECEIVING), DMA_CH0_CTRL_TRIG) =
        CONTROL(DMA_CH0_CTRL_TRIG_TREQ_SEL_UART0_RX, REWINDING) | DMA_CH0_CTRL_TRIG_INCR_WRITE;
}

static void start_uart(void)
{
    uint32_t divisor = (4 * CORE_HZ + DARTER_BAUD / 2) / DARTER_BAUD; /* in 64ths */
    REG(UART0_BASE, UART0_UARTIBRD) = divisor / 64;
    REG(UART0_BASE, UART0_UARTFBRD) = divisor % 64;
    REG(UART0_BASE, UART0_UARTLCR_H) = PUT(UART0_UARTLCR_H_WLEN, 8 - 5) | UART0_UARTLCR_H_FEN;
    REG(UART0_BASE, UART0_UARTDMACR) = UART0_UARTDMACR_RXDMAE | UART0_UARTDMACR_TXDMAE;
    REG(PADS_BANK0_BASE, PADS_BANK0_GPIO1) =
        PADS_BANK0_GPIO1_IE | PADS_BANK0_GPIO1_PUE | PADS_BANK0_GPIO1_SCHMITT;
    REG(IO_BANK0_BASE, IO_BANK0_GPIO0_CTRL) = IO_BANK0_GPIO0_CTRL_FUNCSEL_UART0_TX;
    REG(IO_BANK0_BASE, IO_BANK0_GPIO1_CTRL) = IO_BANK0_GPIO1_CTRL_FUNCSEL_UART0_RX;
    REG(UART0_BASE, UART0_UARTCR) = UART0_UARTCR_UARTEN | UART0_UARTCR_TXE | UART0_UARTCR_RXE;
}

void board_start(uint8_t *ring, uint32_t ring_bytes)
{
    start_clocks();
    reset_blocks(RESETS_RESET_DMA | RESETS_RESET_IO_BANK0 | RESETS_RESET_PADS_BANK0 |
                 RESETS_RESET_TIMER | RESETS_RESET_UART0);
    start_timers();
    board_mark(false);
    REG(SIO_BASE, SIO_GPIO_OE_SET) = BIT(MARKER_PIN);
    REG(IO_BANK0_BASE, IO_BANK0_GPIO2_CTRL) = IO_BANK0_GPIO2_CTRL_FUNCSEL_SIO_2;
    start_receiving(ring, ring_bytes);
    start_uart();
}

/* The chip keeps no record of a reset of the core alone, so that shows as the reset before it. */
static darter_boot_cause boot_cause(void)
{
    uint32_t watchdog = REG(WATCHDOG_BASE, WATCHDOG_REASON);
    uint32_t chip = REG(VREG_AND_CHIP_RESET_BASE, VREG_AND_CHIP_RESET_CHIP_RESET);
    return watchdog & WATCHDOG_REASON_TIMER                ? DARTER_BOOT_WATCHDOG
           : watchdog & WATCHDOG_REASON_FORCE              ? DARTER_BOOT_SOFTWARE
           : chip & VREG_AND_CHIP_RESET_CHIP_RESET_HAD_RUN ? DARTER_BOOT_RESET_PIN
           : chip & VREG_AND_CHIP_RESET_CHIP_RESET_HAD_POR ? DARTER_BOOT_POWER_ON
                                                           : DARTER_BOOT_UNKNOWN;
}

void board_describe(darter_board_facts *facts)
{
    overruns += (REG(UART0_BASE, UART0_UARTRSR) & UART0_UARTRSR_OE) != 0;
    REG(UART0_BASE, UART0_UARTRSR) = UART0_UARTRSR_OE;
    facts->clock_hz = CORE_HZ;
    facts->tick_hz = TICK_HZ;
    facts->boot_cause = boot_cause();
    facts->uart_overruns = overruns;
}

uint32_t board_ring_head(void)
{
    /* The count falls as each write completes, whereas the address may run ahead (RP2040-E12). */
    uint32_t left = REG(CHANNEL(RECEIVING), DMA_CH0_TRANS_COUNT);
    return left ? ring_length - left : 0;
}

void board_send(const uint8_t *bytes, uint32_t count)
{
    REG(CHANNEL(SENDING), DMA_CH0_READ_ADDR) = (uintptr_t)bytes;
    REG(CHANNEL(SENDING), DMA_CH0_WRITE_ADDR) = UART0_BASE + UART0_UARTDR;
    REG(CHANNEL(SENDING), DMA_CH0_TRANS_COUNT) = count;
    REG(CHANNEL(SENDING), DMA_CH0_CTRL_TRIG) =
        CONTROL(DMA_CH0_CTRL_TRIG_TREQ_SEL_UART0_TX, SENDING) | DMA_CH0_CTRL_TRIG_INCR_READ;
}

bool board_sending(void) { return REG(CHANNEL(SENDING), DMA_CH0_CTRL_TRIG) & DMA_CH0_CTRL_TRIG_BUSY; }
uint32_t board_ticks(void) { return REG(TIMER_BASE, TIMER_TIMERAWL); }

void board_mark(bool active)
{
    REG(SIO_BASE, active ? SIO_GPIO_OUT_SET : SIO_GPIO_OUT_CLR) = BIT(MARKER_PIN);
}

/* It counts down twice for each microsecond (RP2040-E1). */
void board_feed_watchdog(void) { REG(WATCHDOG_BASE, WATCHDOG_LOAD) = 2000 * BOARD_WATCHDOG_MS; }

void board_sleep(uint32_t microseconds)
{
    REG(TIMER_BASE, TIMER_INTR) = TIMER_INTR_ALARM_0;
    REG(TIMER_BASE, TIMER_ALARM0) = board_ticks() + microseconds;
    cortex_m_dismiss(TIMER_IRQ_0_IRQ);
    cortex_m_sleep();
}
