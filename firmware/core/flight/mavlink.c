#include "mavlink.h"

#include "../fixed.h"

#define START_V1 0xFEu
#define START_V2 0xFDu
#define SIGNED 1u
#define SIGNATURE_BYTES 13u

typedef struct {
    uint8_t id, length, seed; /* the seed, CRC_EXTRA, is a hash of the message's definition */
} message_kind;

static const message_kind kinds[] = {
    {DARTER_MAV_HEARTBEAT, 9, 50},
    {DARTER_MAV_SYS_STATUS, 31, 124},
    {DARTER_MAV_ATTITUDE, 28, 39},
    {DARTER_MAV_LOCAL_POSITION_NED, 28, 185},
    {DARTER_MAV_RC_CHANNELS, 42, 118},
    {DARTER_MAV_COMMAND_LONG, 33, 152},
    {DARTER_MAV_SET_POSITION_TARGET_LOCAL_NED, 53, 143},
    {DARTER_MAV_STATUSTEXT, 51, 83},
};

static const message_kind *kind_of(uint8_t id)
{
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (kinds[i].id == id) {
            return &kinds[i];
        }
    }
    return NULL;
}

/* CRC-16/MCRF4XX, which starts from 0xFFFF. */
static uint16_t with_byte(uint16_t crc, uint8_t byte)
{
    crc ^= byte;
    for (int bit = 0; bit < 8; bit++) {
        crc = (uint16_t)(crc >> 1 ^ (crc & 1u ? 0x8408u : 0u));
    }
    return crc;
}

/* Fills in the message from a whole header, and gives its kind if that is one of ours. */
static const message_kind *addressed(darter_mav_parser *parser)
{
    bool second = parser->header[0] == START_V2;
    const uint8_t *fields = parser->header + (second ? 4 : 2);
    parser->message.sequence = fields[0];
    parser->message.system = fields[1];
    parser->message.component = fields[2];
    parser->message.id = fields[3];
    return second && (fields[4] | fields[5]) ? NULL : kind_of(fields[3]);
}

static void take_header(darter_mav_parser *parser, uint8_t byte)
{
    bool unknown_flags = parser->taken == 2 && parser->header[0] == START_V2 && byte > SIGNED;
    if (parser->taken == 0 || unknown_flags) {
        darter_fill(&parser->message.payload, 0, sizeof parser->message.payload);
        parser->header[0] = byte;
        parser->crc = 0xFFFF;
        parser->taken = byte == START_V1 || byte == START_V2;
    } else {
        parser->header[parser->taken++] = byte;
        parser->crc = with_byte(parser->crc, byte);
    }
}

const darter_mav_message *darter_mav_parse(darter_mav_parser *parser, uint8_t byte)
{
    bool second = parser->header[0] == START_V2;
    unsigned header_bytes = second ? 10 : 6, length = parser->header[1];
    if (parser->taken < header_bytes) {
        take_header(parser, byte);
        return NULL;
    }
    unsigned at = parser->taken++ - header_bytes;
    if (at < length && at < DARTER_MAV_PAYLOAD_BYTES) {
        parser->message.payload.bytes[at] = byte;
    } else if (at == length) {
        const message_kind *kind = addressed(parser);
        parser->crc = with_byte(parser->crc, kind ? kind->seed : 0);
    }
    /* Run over a sound frame's own checksum, the CRC comes to zero. */
    if (at < length + 2) {
        parser->crc = with_byte(parser->crc, byte);
    }
    if (at < length + 1 + (second && parser->header[2] ? SIGNATURE_BYTES : 0)) {
        return NULL;
    }
    parser->taken = 0;
    if (!addressed(parser)) {
        return NULL;
    }
    parser->damaged += parser->crc != 0;
    return parser->crc ? NULL : &parser->message;
}

size_t darter_mav_write(uint8_t *frame, const darter_mav_message *message)
{
    const message_kind *kind = kind_of(message->id);
    uint8_t length = kind->length;
    while (length > 1 && !message->payload.bytes[length - 1]) {
        length--;
    }
    const uint8_t header[] = {
        START_V2, length, 0, 0, message->sequence, message->system, message->component,
        message->id, 0, 0,
    };
    darter_copy(frame, header, sizeof header);
    darter_copy(frame + sizeof header, message->payload.bytes, length);
    size_t end = sizeof header + length;
    uint16_t crc = 0xFFFF;
    for (size_t i = 1; i < end; i++) {
        crc = with_byte(crc, frame[i]);
    }
    crc = with_byte(crc, kind->seed);
    frame[end] = (uint8_t)crc;
    frame[end + 1] = (uint8_t)(crc >> 8);
    return end + 2;
}

uint32_t darter_to_float(int32_t value, int shift)
{
    if (!value) {
        return 0;
    }
    uint32_t digits = value < 0 ? 0u - (uint32_t)value : (uint32_t)value;
    int exponent = 127 + 31 - shift;
    for (; !(digits >> 31); digits <<= 1) {
        exponent--;
    }
    return (uint32_t)(value < 0) << 31 | (uint32_t)exponent << 23 | (digits >> 8 & 0x7FFFFFu);
}

bool darter_from_float(uint32_t bits, int32_t *value)
{
    int shift = 127 + 15 - (int)(bits >> 23 & 0xFFu);
    if (shift < 1) {
        return false;
    }
    int32_t size = shift < 32 ? (int32_t)((bits << 8 | 1u << 31) >> shift) : 0;
    *value = bits >> 31 ? -size : size;
    return true;
}
