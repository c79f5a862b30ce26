#include "node.h"

#include "fixed.h"

_Static_assert(sizeof(darter_identity) <= DARTER_CHUNK_BYTES, "an identity must fit an answer");

typedef struct {
    const uint8_t *data; /* 4-byte aligned */
    uint32_t bytes;
} request_body;

static void *answer_body(const darter_node *node)
{
    return node->memory + sizeof(darter_envelope);
}

static uint32_t room_bytes(const darter_node *node)
{
    return (uint32_t)(node->room_end - node->room);
}

/* Each part is bounded first, so that their sum cannot wrap. */
static bool fits(const darter_shape *shape, size_t bytes)
{
    return (shape->input_bytes | shape->output_bytes | shape->state_bytes) < 1u << 29 &&
           DARTER_NODE_MEMORY(shape->input_bytes, shape->output_bytes, shape->state_bytes) <= bytes;
}

/* Divides the memory for the model in force. */
static void lay_out(darter_node *node)
{
    const darter_shape *shape = &node->model.shape;
    node->receiver.buffer = node->memory + DARTER_ANSWER_AREA(shape->output_bytes);
    node->receiver.capacity = (uint32_t)DARTER_WIRE_AREA(shape->input_bytes, shape->output_bytes);
    node->state = node->receiver.buffer + node->receiver.capacity;
    node->room = node->state + DARTER_WORDS(shape->state_bytes);
    node->was_reset = false;
}

static darter_verdict hello(darter_node *node)
{
    darter_identity *identity = answer_body(node);
    darter_fill(identity, 0, sizeof *identity);
    identity->protocol = DARTER_PROTOCOL;
    identity->hash = node->model.hash;
    if (node->model.brain) {
        const darter_tables_header *header = (const darter_tables_header *)node->model.tables - 1;
        darter_copy(identity->brain, header->brain, sizeof identity->brain);
    }
    identity->shape = node->model.shape;
    identity->room_bytes = room_bytes(node);
    node->board->describe(node->board->context, &identity->board);
    identity->faults = node->receiver.faults;
    identity->refused = node->refused;
    identity->repeated = node->repeated;
    node->answer_bytes += (uint32_t)sizeof *identity;
    return DARTER_VERDICT_DONE;
}

static darter_verdict reset(darter_node *node, request_body body)
{
    const darter_reset *request = (const void *)body.data;
    if (body.bytes != sizeof *request) {
        return DARTER_VERDICT_MALFORMED;
    }
    if (!node->model.brain || request->hash != node->model.hash) {
        return DARTER_VERDICT_OTHER_TABLES;
    }
    darter_fill(node->state, 0, node->model.shape.state_bytes);
    node->model.brain->reset(node->model.tables, node->state);
    node->was_reset = true;
    return DARTER_VERDICT_DONE;
}

static void stage_ended(void *context, unsigned stage)
{
    darter_node *node = context;
    darter_step_record *record = answer_body(node);
    uint32_t now = node->board->ticks(node->board->context);
    record->stage_ticks[stage] += now - node->stage_start_tick;
    node->stage_start_tick = now;
}

static darter_verdict step(darter_node *node, request_body body)
{
    const darter_board *board = node->board;
    const darter_model *model = &node->model;
    const darter_sense *sense = (const void *)body.data;
    if (!node->was_reset) {
        return DARTER_VERDICT_NOT_RESET;
    }
    if (body.bytes != sizeof *sense + model->shape.input_bytes) {
        return DARTER_VERDICT_MALFORMED;
    }
    darter_step_record *record = answer_body(node);
    uint32_t bytes = (uint32_t)sizeof *record + model->shape.output_bytes;
    darter_probe probe = {stage_ended, node};
    darter_fill(record, 0, bytes);
    node->answer_bytes += bytes;
    node->history |= 1;
    record->history = node->history;

    board->mark(board->context, true);
    record->start_tick = node->stage_start_tick = board->ticks(board->context);
    model->brain->step(model->tables, node->state, sense, body.data + sizeof *sense, record + 1,
                       &probe);
    record->step_ticks = board->ticks(board->context) - record->start_tick;
    board->mark(board->context, false);
    return DARTER_VERDICT_DONE;
}

/* The span that a body starts with, or NULL unless its data follows exactly when it should. */
static const darter_span *span_of(request_body body, bool with_data)
{
    const darter_span *span = (const void *)body.data;
    if (body.bytes < sizeof *span || body.bytes - sizeof *span != (with_data ? span->bytes : 0)) {
        return NULL;
    }
    return span;
}

static bool within(const darter_span *span, uint32_t bytes)
{
    return span->offset <= bytes && span->bytes <= bytes - span->offset;
}

static darter_verdict stage_tables(darter_node *node, request_body body)
{
    const darter_span *span = span_of(body, true);
    if (!span) {
        return DARTER_VERDICT_MALFORMED;
    }
    if (!within(span, room_bytes(node))) {
        return DARTER_VERDICT_NO_ROOM;
    }
    darter_copy(node->room + span->offset, span + 1, span->bytes);
    return DARTER_VERDICT_DONE;
}

/* Nothing that the old tables use is touched until the new ones have passed every check. */
static darter_verdict adopt_tables(darter_node *node, request_body body)
{
    const darter_span *span = span_of(body, false);
    if (!span || span->offset) {
        return DARTER_VERDICT_MALFORMED;
    }
    if (!within(span, room_bytes(node))) {
        return DARTER_VERDICT_NO_ROOM;
    }
    darter_model model;
    darter_tables_status status = darter_tables_load(&model, node->room, span->bytes);
    if (status != DARTER_TABLES_OK) {
        node->memory[node->answer_bytes++] = (uint8_t)status;
        return DARTER_VERDICT_BAD_TABLES;
    }
    uint8_t *block = node->memory_end - DARTER_WORDS(span->bytes);
    if (!fits(&model.shape, (size_t)(block - node->memory))) {
        return DARTER_VERDICT_NO_ROOM;
    }
    for (uint32_t i = span->bytes; i--;) { /* backwards, since the two may overlap */
        block[i] = node->room[i];
    }
    model.tables = block + sizeof(darter_tables_header);
    node->model = model;
    node->room_end = block;
    lay_out(node);
    return DARTER_VERDICT_DONE;
}

static darter_verdict move_learned(darter_node *node, request_body body, bool writing)
{
    const darter_span *span = span_of(body, writing);
    if (!node->was_reset) {
        return DARTER_VERDICT_NOT_RESET;
    }
    if (!span || span->bytes > DARTER_CHUNK_BYTES ||
        !within(span, node->model.shape.learned_bytes)) {
        return DARTER_VERDICT_MALFORMED;
    }
    if (writing) {
        darter_copy(node->state + span->offset, span + 1, span->bytes);
    } else {
        darter_copy(answer_body(node), node->state + span->offset, span->bytes);
        node->answer_bytes += span->bytes;
    }
    return DARTER_VERDICT_DONE;
}

static darter_verdict obey(darter_node *node, uint8_t kind, request_body body)
{
    switch (kind) {
    case DARTER_KIND_STEP:
        return step(node, body);
    case DARTER_KIND_HELLO:
        return hello(node);
    case DARTER_KIND_RESET:
        return reset(node, body);
    case DARTER_KIND_STAGE_TABLES:
        return stage_tables(node, body);
    case DARTER_KIND_ADOPT_TABLES:
        return adopt_tables(node, body);
    case DARTER_KIND_READ_LEARNED:
    case DARTER_KIND_WRITE_LEARNED:
        return move_learned(node, body, kind == DARTER_KIND_WRITE_LEARNED);
    default:
        return DARTER_VERDICT_UNKNOWN_KIND;
    }
}

static void answer(darter_node *node, uint32_t request_bytes)
{
    const darter_envelope *request = (const void *)node->receiver.buffer;
    darter_envelope *last = (void *)node->memory;
    /* Answering an answer would never end on a line that echoes. */
    if (request_bytes < sizeof *request || request->verdict != DARTER_VERDICT_NONE) {
        node->refused++;
        return;
    }
    uint16_t gap = (uint16_t)(request->sequence - last->sequence);
    if (node->answer_bytes && !gap && request->kind == last->kind &&
        request->time_us == last->time_us) {
        node->repeated++;
    } else {
        request_body body = {(const uint8_t *)(request + 1),
                             request_bytes - (uint32_t)sizeof *request};
        node->history = gap < DARTER_HISTORY ? node->history << gap : 0;
        node->answer_bytes = sizeof *last;
        *last = *request;
        last->verdict = (uint8_t)obey(node, request->kind, body);
        node->refused += last->verdict != DARTER_VERDICT_DONE;
    }
    uint8_t *packet = node->receiver.buffer;
    uint32_t bytes = darter_link_pack(packet, node->memory, node->answer_bytes);
    node->board->send(node->board->context, packet, bytes);
}

bool darter_node_start(darter_node *node, const darter_board *board, const void *block,
                       size_t block_bytes, void *memory, size_t memory_bytes)
{
    size_t usable = memory_bytes / 4 * 4;
    darter_fill(node, 0, sizeof *node);
    darter_fill(memory, 0, sizeof(darter_envelope));
    node->board = board;
    node->memory = memory;
    node->memory_end = node->room_end = node->memory + usable;
    darter_model model;
    bool ready = darter_tables_load(&model, block, block_bytes) == DARTER_TABLES_OK &&
                 fits(&model.shape, usable);
    if (ready) {
        node->model = model;
    }
    lay_out(node);
    return ready;
}

void darter_node_receive(darter_node *node, const uint8_t *bytes, size_t count)
{
    for (const uint8_t *end = bytes + count; bytes != end;) {
        uint32_t request_bytes = darter_link_receive(&node->receiver, &bytes, end);
        if (request_bytes) {
            answer(node, request_bytes);
        }
    }
}
