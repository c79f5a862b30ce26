/* Fuzzes the framing, the node, and every brain's check and step. fuzz_parsers.py builds it under
 * ASan and UBSan. Each buffer is allocated at its exact size, so one byte too far is a finding.
 *
 *     fuzz_parsers link|mavlink|node|tables RUNS SEED [TABLE_FILE...]
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "crc.h"
#include "node.h"

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define LARGEST_PART (1u << 20) /* a brain that asks for more is checked, but not stepped */

typedef struct {
    uint8_t *data;
    uint32_t bytes;
} blob;

static uint64_t random_state, run, reached;
static blob seeds[32];
static uint32_t seed_count;

static void fail(const char *condition)
{
    fprintf(stderr, "run %llu: failed: %s\n", (unsigned long long)run, condition);
    abort();
}

static uint32_t random_word(void)
{
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(random_state >> 32);
}

static uint32_t below(uint32_t limit) { return (uint32_t)((uint64_t)random_word() * limit >> 32); }
static bool one_in(uint32_t chances) { return !below(chances); }

/* Faults gather at small numbers, powers of two and their neighbours, of either sign. */
static uint32_t awkward_word(void)
{
    uint32_t word = one_in(3) ? below(300) : (1u << below(32)) + below(3) - 1;
    return one_in(8) ? random_word() >> below(32) : one_in(4) ? 0u - word : word;
}

static void fill(uint8_t *data, uint32_t bytes)
{
    uint32_t style = below(5), i = 0;
    memset(data, style == 0 ? 0 : style == 1 ? 255 : (int)below(256), bytes);
    for (; style == 2 && i + 4 <= bytes; i += 4) {
        uint32_t word = random_word();
        memcpy(data + i, &word, 4);
    }
    for (i = 0; style == 3 && bytes && i < 8; i++) {
        data[below(bytes)] = one_in(2) ? 0 : (uint8_t)random_word();
    }
}

/* Sizes and limits sit near the start of tables and of messages, so most changes go there. */
static void mutate(uint8_t *data, uint32_t bytes)
{
    do {
        uint32_t width = 1u << below(3), reach = one_in(4) ? bytes : 32u << below(4);
        uint32_t at = below(reach < bytes ? reach : bytes) / width * width, word = 0;
        if (at + width > bytes) {
            return;
        }
        memcpy(&word, data + at, width);
        word = one_in(3) ? word + below(9) - 4 : one_in(4) ? word ^ 1u << below(32) : awkward_word();
        memcpy(data + at, &word, width);
        for (uint32_t more = one_in(16) ? below(400) : 0; more && at + 2 * width <= bytes; more--) {
            memcpy(data + (at += width), &word, width); /* a whole row of extreme weights */
        }
    } while (one_in(2));
}

static blob mutated_tables(void)
{
    const blob *seed = &seeds[below(seed_count)];
    uint32_t header_bytes = sizeof(darter_tables_header);
    uint32_t bytes = one_in(16) ? below(one_in(2) ? 200 : seed->bytes + 64) : seed->bytes;
    blob block = {calloc(bytes, 1), bytes};
    memcpy(block.data, seed->data, bytes < seed->bytes ? bytes : seed->bytes);
    if (bytes >= header_bytes) {
        darter_tables_header *header = (void *)block.data;
        uint32_t start = one_in(32) ? 0 : header_bytes, unchecked = 8;
        header->bytes = bytes;
        mutate(block.data + start, bytes - start);
        header->crc = darter_crc32(0, block.data + unchecked, bytes - unchecked) + one_in(256);
    }
    return block;
}

static darter_sense awkward_sense(bool wild)
{
    darter_sense sense = {.flags = (uint16_t)below(4), .label = (uint16_t)below(12)};
    if (wild) {
        sense.dt_us = awkward_word();
        sense.label = (uint16_t)awkward_word();
        for (int axis = 0; axis < 3; axis++) {
            sense.gyro[axis] = (int32_t)awkward_word();
        }
    }
    return sense;
}

/* A dark speck crossing a plain sky, which takes a brain that sees into its tracking code. */
static void draw_prey(uint8_t *frame, const darter_shape *shape, uint32_t place, uint32_t time)
{
    uint32_t x = ((place & 255) + time / 2) % shape->width, y = (place >> 8) % shape->height;
    memset(frame, 200, shape->input_bytes);
    frame[y * shape->width + x] = 0;
    frame[y * shape->width + (x + 1) % shape->width] = 40;
}

static void fuzz_tables(void)
{
    blob block = mutated_tables();
    darter_model model;
    if (darter_tables_load(&model, block.data, block.bytes) == DARTER_TABLES_OK) {
        const darter_shape *shape = &model.shape;
        REQUIRE(shape->learned_bytes <= shape->state_bytes);
        REQUIRE(!shape->steers || shape->output_bytes == sizeof(darter_command));
        if ((shape->input_bytes | shape->output_bytes | shape->state_bytes) < LARGEST_PART) {
            uint8_t *state = calloc(shape->state_bytes, 1), *input = malloc(shape->input_bytes + 1);
            void *output = malloc(shape->output_bytes);
            bool sees = shape->width && shape->width * shape->height == (int)shape->input_bytes;
            uint32_t steps = one_in(64) ? 24 : 1, place = random_word();
            model.brain->reset(model.tables, state);
            if (one_in(4)) {
                fill(state, shape->learned_bytes); /* a host may write anything there */
            }
            for (uint32_t time = 0; time < steps; time++) {
                bool wild = one_in(steps == 1 ? 2 : 8);
                darter_sense sense = awkward_sense(wild);
                if (sees && !(wild && one_in(2))) {
                    draw_prey(input + 1, shape, place, time);
                } else {
                    fill(input + 1, shape->input_bytes);
                }
                model.brain->step(model.tables, state, &sense, input + 1, output, NULL);
            }
            reached++;
            free(state);
            free(input);
            free(output);
        }
    }
    free(block.data);
}

static blob packed(const uint8_t *message, uint32_t bytes)
{
    uint8_t *copy = malloc(bytes + DARTER_CRC_BYTES);
    blob packet = {malloc(DARTER_PACKET_BYTES(bytes)), 0};
    memcpy(copy, message, bytes);
    packet.bytes = darter_link_pack(packet.data, copy, bytes);
    free(copy);
    return packet;
}

/* Feeds bytes in pieces of any size, and counts the messages, each of which must be `expected`. */
static uint32_t receive(darter_receiver *receiver, blob wire, blob expected)
{
    uint32_t found = 0;
    for (const uint8_t *next = wire.data, *end = next + wire.bytes; next != end;) {
        const uint8_t *stop = one_in(2) ? end : next + below((uint32_t)(end - next) + 1);
        uint32_t bytes = darter_link_receive(receiver, &next, stop);
        bool right = bytes == expected.bytes && !memcmp(receiver->buffer, expected.data, bytes);
        /* The CRC-32 of four 0xFF bytes is four more, so a run of them can make a true packet.
         * No request or answer starts with 0xFF, and neither side acts on one that does. */
        REQUIRE(!bytes || right || !memcmp(receiver->buffer, "\xff\xff", 2));
        found += right;
    }
    return found;
}

/* No damaged packet gives a wrong message, and the intact one after it always arrives. */
static void fuzz_link(void)
{
    uint8_t data[600];
    blob message = {data, 1 + below(one_in(8) ? sizeof data : 40)};
    fill(data, message.bytes);
    uint32_t needed = message.bytes + DARTER_CRC_BYTES;
    uint32_t capacity = one_in(2) ? needed : below(needed + 8);
    darter_receiver receiver = {.buffer = malloc(capacity), .capacity = capacity};
    blob packet = packed(data, message.bytes), damaged = {malloc(packet.bytes), packet.bytes};
    memcpy(damaged.data, packet.data, packet.bytes);
    mutate(damaged.data, damaged.bytes);
    damaged.bytes -= one_in(4) ? below(damaged.bytes) : 0;
    receive(&receiver, damaged, message);
    uint32_t found = receive(&receiver, packet, message);
    REQUIRE((found > 0) == (capacity >= needed));
    reached += found > 0;
    free(receiver.buffer);
    free(packet.data);
    free(damaged.data);
}

static darter_node node;
static uint8_t verdict;

/* Whatever the node sends must be one intact answer. */
static void board_send(void *context, const uint8_t *packet, uint32_t bytes)
{
    static uint8_t answer[LARGEST_PART];
    darter_receiver receiver = {.buffer = answer, .capacity = sizeof answer};
    const uint8_t *end = packet + bytes;
    REQUIRE(darter_link_receive(&receiver, &packet, end) >= sizeof(darter_envelope));
    REQUIRE(packet == end && !context && bytes <= node.receiver.capacity);
    verdict = answer[offsetof(darter_envelope, verdict)];
    REQUIRE(verdict != DARTER_VERDICT_NONE);
}

static uint32_t board_ticks(void *context) { return (void)context, random_word(); }
static void board_mark(void *context, bool active) { (void)context, (void)active; }
static void board_describe(void *context, darter_board_facts *facts) { (void)context, (void)facts; }
static const darter_board board = {board_send, board_ticks, board_mark, board_describe, NULL};

static void request(uint32_t kind, const void *head, uint32_t head_bytes, const uint8_t *data,
                    uint32_t data_bytes, bool damaged)
{
    static uint16_t sequence;
    darter_envelope envelope = {.kind = (uint8_t)kind, .sequence = ++sequence};
    uint32_t bytes = (uint32_t)sizeof envelope + head_bytes + data_bytes;
    uint8_t *message = malloc(bytes);
    memcpy(message, &envelope, sizeof envelope);
    memcpy(message + sizeof envelope, head, head_bytes);
    memcpy(message + sizeof envelope + head_bytes, data, data_bytes);
    if (damaged) {
        bytes -= one_in(4) ? below(bytes) : 0;
        mutate(message, bytes);
    }
    blob packet = packed(message, bytes); /* with a good CRC, whatever was done to it */
    if (damaged && one_in(8)) {
        mutate(packet.data, packet.bytes);
    }
    uint32_t cut = below(packet.bytes);
    darter_node_receive(&node, packet.data, cut);
    darter_node_receive(&node, packet.data + cut, packet.bytes - cut);
    if (damaged && one_in(8)) {
        darter_node_receive(&node, packet.data, packet.bytes);
    }
    free(message);
    free(packet.data);
}

static void send_tables(void)
{
    blob block = mutated_tables();
    darter_span span = {0, 0};
    for (; span.offset < block.bytes; span.offset += span.bytes) {
        uint32_t rest = block.bytes - span.offset;
        span.bytes = rest < DARTER_CHUNK_BYTES ? rest : DARTER_CHUNK_BYTES;
        request(DARTER_KIND_STAGE_TABLES, &span, sizeof span, block.data + span.offset, span.bytes,
                false);
    }
    span = (darter_span){0, block.bytes};
    request(DARTER_KIND_ADOPT_TABLES, &span, sizeof span, block.data, 0, false);
    free(block.data);
}

static void boot_node(void)
{
    static uint8_t *memory;
    const blob *seed = &seeds[below(seed_count)];
    darter_model model;
    REQUIRE(darter_tables_load(&model, seed->data, seed->bytes) == DARTER_TABLES_OK);
    darter_shape shape = model.shape;
    size_t needed = DARTER_NODE_MEMORY(shape.input_bytes, shape.output_bytes, shape.state_bytes);
    size_t bytes = one_in(16) ? DARTER_NODE_MEMORY(0, 0, 0) : needed + below(4) * below(20000);
    free(memory);
    memory = malloc(bytes);
    bool whole = !one_in(16);
    bool ready = darter_node_start(&node, &board, seed->data, seed->bytes - !whole, memory, bytes);
    REQUIRE(ready == (whole && bytes >= needed));
}

static void fuzz_node(void)
{
    static uint8_t data[LARGEST_PART];
    if (run % 512 == 0) {
        boot_node();
    } else if (one_in(256)) {
        send_tables();
    }
    uint32_t kind = below(DARTER_KIND_WRITE_LEARNED + 2), hash = node.model.hash;
    bool damaged = one_in(2);
    verdict = DARTER_VERDICT_NONE;
    if (kind == DARTER_KIND_STEP) {
        darter_sense sense = awkward_sense(one_in(2));
        fill(data, node.model.shape.input_bytes);
        request(kind, &sense, sizeof sense, data, node.model.shape.input_bytes, damaged);
    } else if (kind <= DARTER_KIND_RESET) {
        request(kind, &hash, kind == DARTER_KIND_RESET ? sizeof hash : 0, data, 0, damaged);
    } else {
        bool with_data = kind == DARTER_KIND_STAGE_TABLES || kind == DARTER_KIND_WRITE_LEARNED;
        darter_span span = {one_in(2) ? 0 : awkward_word(), below(DARTER_CHUNK_BYTES + 20)};
        fill(data, span.bytes);
        request(kind, &span, sizeof span, data, with_data ? span.bytes : 0, damaged);
    }
    REQUIRE(damaged || verdict != DARTER_VERDICT_NONE || kind > DARTER_KIND_STEP);
    reached += verdict == DARTER_VERDICT_DONE;
    /* The node's parts share one allocation, so ASan cannot see one spill into the tables. */
    if (node.model.brain && one_in(128)) {
        const darter_tables_header *header = (const darter_tables_header *)node.model.tables - 1;
        darter_model model;
        REQUIRE(darter_tables_load(&model, header, header->bytes) == DARTER_TABLES_OK);
    }
}

#include "fuzz_mavlink.h"

static blob read_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    REQUIRE(file);
    blob contents = {malloc(LARGEST_PART), 0};
    contents.bytes = (uint32_t)fread(contents.data, 1, LARGEST_PART, file);
    fclose(file);
    return contents;
}

int main(int argc, char **argv)
{
    REQUIRE(argc >= 4 && argc - 4 <= (int)COUNT(seeds));
    void (*fuzz)(void) = !strcmp(argv[1], "link")      ? fuzz_link
                         : !strcmp(argv[1], "mavlink") ? fuzz_mavlink
                         : !strcmp(argv[1], "node")    ? fuzz_node
                                                       : fuzz_tables;
    uint64_t runs = strtoull(argv[2], NULL, 10);
    random_state = strtoull(argv[3], NULL, 10);
    for (int i = 4; i < argc; i++) {
        seeds[seed_count++] = read_file(argv[i]);
    }
    for (run = 0; run < runs; run++) {
        fuzz();
    }
    printf("%llu\n", (unsigned long long)reached);
    return 0;
}
