/* A board's side of the link: it turns the bytes that arrive into steps of any brain, and sends
 * the answers. The board's main loop is then:
 *
 *     darter_node_start(&node, &board, tables, sizeof tables, memory, sizeof memory);
 *     for (;;) { feed the watchdog; darter_node_receive(&node, new_bytes, count), or sleep; }
 */
#ifndef DARTER_NODE_H
#define DARTER_NODE_H

#include "link.h"
#include "tables.h"

/* What a board supplies. Each function gets the context, and none may be NULL. */
typedef struct {
    /* One whole packet. It must be sent or copied by the time that this returns. */
    void (*send)(void *context, const uint8_t *packet, uint32_t bytes);
    uint32_t (*ticks)(void *context);         /* counts up at tick_hz, wrapping at 2^32 */
    void (*mark)(void *context, bool active); /* the power meter's pin, active during a step */
    void (*describe)(void *context, darter_board_facts *facts); /* which come zeroed */
    void *context;
} darter_board;

#define DARTER_WORDS(bytes) (((bytes) + 3u) / 4u * 4u)
#define DARTER_LARGER(a, b) ((a) > (b) ? (a) : (b))
#define DARTER_REQUEST_BYTES(input)                                      \
    (sizeof(darter_envelope) + DARTER_LARGER(sizeof(darter_sense) + (input), \
                                             sizeof(darter_span) + DARTER_CHUNK_BYTES))
#define DARTER_ANSWER_BYTES(output) \
    (sizeof(darter_envelope) +      \
     DARTER_LARGER(sizeof(darter_step_record) + (output), DARTER_CHUNK_BYTES))
#define DARTER_ANSWER_AREA(output) DARTER_WORDS(DARTER_ANSWER_BYTES(output) + DARTER_CRC_BYTES)
/* An answer's packet is written over its request, which is finished with by then. */
#define DARTER_WIRE_AREA(input, output)                                     \
    DARTER_WORDS(DARTER_LARGER(DARTER_REQUEST_BYTES(input) + DARTER_CRC_BYTES, \
                               DARTER_PACKET_BYTES(DARTER_ANSWER_BYTES(output))))

/* The memory needed for the input_bytes, output_bytes and state_bytes of a darter_shape. It is a
 * multiple of 4 and includes the brain's state. Any more is room for tables sent over the link. */
#define DARTER_NODE_MEMORY(input, output, state) \
    (DARTER_ANSWER_AREA(output) + DARTER_WIRE_AREA(input, output) + DARTER_WORDS(state))

/* Its memory holds, in order: the last answer, the request, the brain's state, room in which to
 * stage tables, and the tables in force if they came over the link. */
typedef struct {
    const darter_board *board;
    darter_model model;
    darter_receiver receiver;
    uint8_t *memory, *state, *room, *room_end, *memory_end;
    uint32_t answer_bytes;
    uint32_t history, stage_start_tick;
    uint32_t refused, repeated;
    bool was_reset;
} darter_node;

/* The board, the table block and the memory must outlive the node; the last two are 4-byte
 * aligned. The memory need not be zeroed, and has at least DARTER_NODE_MEMORY(0, 0, 0) bytes.
 * Returns false if the block is bad or its brain does not fit. The node then still answers, says
 * that it has no tables, and can be sent some. */
bool darter_node_start(darter_node *node, const darter_board *board, const void *block,
                       size_t block_bytes, void *memory, size_t memory_bytes);

/* Takes any number of bytes, and obeys and answers each request that they complete. Not for an
 * interrupt handler: it runs the brain. Longer pieces cost less for each byte. */
void darter_node_receive(darter_node *node, const uint8_t *bytes, size_t count);

#endif
