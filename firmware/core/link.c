#include "link.h"

#include "crc.h"
#include "fixed.h"

#define LONGEST_RUN 254
#define CRC_RESIDUE 0x2144DF1Cu /* the CRC of any data followed by its own CRC */

/* Copies up to `most` bytes, stopping before a zero, and returns how many. */
static inline uint32_t copy_run(uint8_t *to, const uint8_t *from, uint32_t most)
{
    const uint8_t *next = from, *end = from + most;
#if !defined(__arm__) || defined(__ARM_FEATURE_UNALIGNED)
    for (const uint8_t *words_end = from + (most & ~3u); next != words_end; next += 4, to += 4) {
        uint32_t word;
        darter_copy(&word, next, sizeof word);
        if ((word - 0x01010101u) & ~word & 0x80808080u) { /* one of the four is zero */
            break;
        }
        darter_copy(to, &word, sizeof word);
    }
#endif
    while (next != end && *next) {
        *to++ = *next++;
    }
    return (uint32_t)(next - from);
}

/* Judges the packet that a zero has just ended, and gets ready for the next. */
static uint32_t end_packet(darter_receiver *receiver)
{
    uint32_t bytes = 0;
    if (receiver->skipping) {
        receiver->faults.too_long++;
    } else if (receiver->run || receiver->filled <= DARTER_CRC_BYTES) {
        /* Two zeros in a row are only the gap between packets. */
        receiver->faults.cut_short += receiver->run || receiver->filled || receiver->zero_due;
    } else if (darter_crc32(0, receiver->buffer, receiver->filled) != CRC_RESIDUE) {
        receiver->faults.bad_crc++;
    } else {
        bytes = receiver->filled - DARTER_CRC_BYTES;
    }
    receiver->filled = receiver->run = 0;
    receiver->zero_due = receiver->skipping = false;
    return bytes;
}

/* Decodes up to the next zero, or to the end of the bytes or of the buffer. */
static const uint8_t *decode(darter_receiver *receiver, const uint8_t *next, const uint8_t *end)
{
    uint8_t *to = receiver->buffer + receiver->filled;
    const uint8_t *full = receiver->buffer + receiver->capacity;
    uint32_t run = receiver->run;
    bool zero_due = receiver->zero_due;
    while (next != end && *next) {
        if (run) {
            size_t arrived = (size_t)(end - next);
            uint32_t copied = copy_run(to, next, arrived < run ? (uint32_t)arrived : run);
            to += copied;
            next += copied;
            run -= copied;
            continue;
        }
        run = *next++ - 1u;
        if (run + zero_due > (size_t)(full - to)) {
            receiver->skipping = true;
            break;
        }
        if (zero_due) {
            *to++ = 0;
        }
        zero_due = run != LONGEST_RUN;
    }
    receiver->filled = (uint32_t)(to - receiver->buffer);
    receiver->run = (uint8_t)run;
    receiver->zero_due = zero_due;
    return next;
}

uint32_t darter_link_receive(darter_receiver *receiver, const uint8_t **next, const uint8_t *end)
{
    uint32_t bytes = 0;
    const uint8_t *at = *next;
    while (at != end && !bytes) {
        if (!*at) {
            at++;
            bytes = end_packet(receiver);
        } else if (receiver->skipping) {
            at++;
        } else {
            at = decode(receiver, at, end);
        }
    }
    *next = at;
    return bytes;
}

uint32_t darter_link_pack(uint8_t *packet, uint8_t *message, uint32_t bytes)
{
    uint32_t crc = darter_crc32(0, message, bytes);
    darter_copy(message + bytes, &crc, DARTER_CRC_BYTES);
    const uint8_t *next = message, *end = message + bytes + DARTER_CRC_BYTES;
    uint8_t *length = packet + 1, *to = packet + 2;
    packet[0] = 0;
    while (next != end) {
        uint8_t byte = *next++;
        if (byte) {
            *to++ = byte;
        }
        if (!byte || to - length > LONGEST_RUN) {
            *length = (uint8_t)(to - length);
            length = to++;
        }
    }
    *length = (uint8_t)(to - length);
    *to++ = 0;
    return (uint32_t)(to - packet);
}
