/* The main loop of every board that takes its inputs over the serial link. */
#include "common/board.h"
#include "common/embedded.h"
#include "fixed.h"
#include "node.h"

/* The ring holds a whole request, so that the next can arrive during a step. */
#define REQUEST_BYTES DARTER_PACKET_BYTES(DARTER_REQUEST_BYTES(DARTER_INPUT_BYTES))
#define RING_BYTES (REQUEST_BYTES < 32768 ? DARTER_WORDS(REQUEST_BYTES + 1) : 32768)

/* While bytes flow, short sleeps let decoding keep pace, so that a step starts soon after its last
 * byte. A long sleep, on a quiet line, is still over before a frame has half arrived. */
#define SHORT_SLEEP_US 50
#define HALF_RING_US ((uint32_t)(RING_BYTES * 5000000ull / DARTER_BAUD))
#define LONG_SLEEP_US (HALF_RING_US < 1000 ? HALF_RING_US : 1000)
#define SHORT_SLEEPS_BEFORE_LONG 4

extern uint8_t image_ram_end[];

static uint8_t ring[RING_BYTES];
static uint8_t outgoing[DARTER_PACKET_BYTES(DARTER_ANSWER_BYTES(0))];
static darter_node node;

/* The node has the rest of RAM too, for tables that come over the link. */
__attribute__((section(".open_ended"))) static uint32_t
    memory[DARTER_NODE_MEMORY(DARTER_INPUT_BYTES, DARTER_OUTPUT_BYTES, DARTER_STATE_BYTES) / 4];

static void send(void *context, const uint8_t *packet, uint32_t bytes)
{
    (void)context;
    while (bytes) {
        uint32_t piece = bytes < sizeof outgoing ? bytes : sizeof outgoing;
        while (board_sending()) {
        }
        darter_copy(outgoing, packet, piece);
        cortex_m_barrier();
        board_send(outgoing, piece);
        board_feed_watchdog();
        packet += piece;
        bytes -= piece;
    }
}

static uint32_t ticks(void *context)
{
    (void)context;
    return board_ticks();
}

static void mark(void *context, bool active)
{
    (void)context;
    board_mark(active);
}

static void describe(void *context, darter_board_facts *facts)
{
    (void)context;
    darter_copy(facts->name, DARTER_BOARD_NAME, sizeof DARTER_BOARD_NAME);
    facts->baud = DARTER_BAUD;
    facts->peak_stack_bytes = cortex_m_peak_stack();
    board_describe(facts);
    cortex_m_fault fault = cortex_m_last_fault();
    if (fault.happened) {
        facts->boot_cause = DARTER_BOOT_HARD_FAULT;
        facts->fault_address = fault.address;
        facts->fault_status = fault.status;
    }
}

int main(void)
{
    static const darter_board board = {send, ticks, mark, describe, NULL};
    board_start(ring, sizeof ring);
    darter_node_start(&node, &board, darter_embedded_tables, sizeof darter_embedded_tables, memory,
                      (uintptr_t)image_ram_end - (uintptr_t)memory);
    uint32_t tail = 0, short_sleeps_left = 0;
    for (;;) {
        board_feed_watchdog();
        uint32_t head = board_ring_head();
        cortex_m_barrier();
        if (head < tail) {
            darter_node_receive(&node, ring + tail, sizeof ring - tail);
            tail = 0;
            short_sleeps_left = SHORT_SLEEPS_BEFORE_LONG;
        }
        if (head > tail) {
            darter_node_receive(&node, ring + tail, head - tail);
            tail = head;
            short_sleeps_left = SHORT_SLEEPS_BEFORE_LONG;
        }
        board_sleep(short_sleeps_left ? SHORT_SLEEP_US : LONG_SLEEP_US);
        short_sleeps_left -= short_sleeps_left > 0;
    }
}
