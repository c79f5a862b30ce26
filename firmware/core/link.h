/* Messages on a byte stream. A packet is a zero, the message and its CRC-32 in COBS (which holds
 * no zeros), and another zero. Whatever happened before it, an intact packet is received.
 *
 * COBS cuts the data at each zero, or after 254 other bytes, and puts the length of each run plus
 * one before it. So the worst case is within a byte in 254 of the best. */
#ifndef DARTER_LINK_H
#define DARTER_LINK_H

#include "messages.h"

#define DARTER_CRC_BYTES 4

/* The most bytes that a message of this length takes on the wire. */
#define DARTER_PACKET_BYTES(message) \
    ((message) + DARTER_CRC_BYTES + ((message) + DARTER_CRC_BYTES) / 254 + 3)

/* Zero it, then set buffer and capacity, which must hold the longest message and its CRC. */
typedef struct {
    uint8_t *buffer;
    uint32_t capacity;
    darter_link_faults faults;
    uint32_t filled;
    uint8_t run;   /* bytes still to come before the next length */
    bool zero_due; /* the run ends in a zero, unless the packet ends first */
    bool skipping; /* the packet outgrew the buffer */
} darter_receiver;

/* Takes bytes from *next up to end, stopping after the first intact message, and moves *next past
 * them. Returns the length of that message, which is in the buffer until the next call, or 0. */
uint32_t darter_link_receive(darter_receiver *receiver, const uint8_t **next, const uint8_t *end);

/* Writes the packet for a message and returns its length, at most DARTER_PACKET_BYTES(bytes).
 * Appends the CRC to the message, which needs room for it. The two must not overlap. */
uint32_t darter_link_pack(uint8_t *packet, uint8_t *message, uint32_t bytes);

#endif
