# cython: boundscheck=False, wraparound=False
"""The link's framing, and the firmware's node running on the desktop."""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport strcpy

from time import perf_counter_ns


cdef extern from "node.h":
    ctypedef bint c_bool "bool"

    enum:
        DARTER_CRC_BYTES

    size_t DARTER_PACKET_BYTES(size_t message)
    size_t DARTER_NODE_MEMORY(size_t input, size_t output, size_t state)

    ctypedef struct darter_link_faults:
        uint32_t bad_crc, cut_short, too_long

    ctypedef struct darter_receiver:
        uint8_t *buffer
        uint32_t capacity
        darter_link_faults faults

    ctypedef struct darter_board_facts:
        char name[16]
        uint32_t tick_hz

    ctypedef struct darter_board:
        void (*send)(void *context, const uint8_t *packet, uint32_t size) noexcept
        uint32_t (*ticks)(void *context) noexcept
        void (*mark)(void *context, c_bool active) noexcept
        void (*describe)(void *context, darter_board_facts *facts) noexcept
        void *context

    ctypedef struct darter_node:
        pass

    uint32_t darter_link_receive(darter_receiver *receiver, const uint8_t **next, const uint8_t *end)
    uint32_t darter_link_pack(uint8_t *packet, uint8_t *message, uint32_t size)
    c_bool darter_node_start(darter_node *node, const darter_board *board, const void *block,
                             size_t block_bytes, void *memory, size_t memory_bytes)
    void darter_node_receive(darter_node *node, const uint8_t *data, size_t count)


def packet_bytes(size_t message_bytes):
    """The most bytes that a message takes on the wire."""
    return DARTER_PACKET_BYTES(message_bytes)


def node_memory(shape):
    """The least memory in which a node runs a brain of this shape."""
    return DARTER_NODE_MEMORY(shape.input_bytes, shape.output_bytes, shape.state_bytes)


def pack(bytes message not None):
    """The packet that carries a message."""
    cdef bytearray source = bytearray(message + bytes(DARTER_CRC_BYTES))
    cdef size_t size = len(message)
    cdef bytearray packet = bytearray(DARTER_PACKET_BYTES(size))
    cdef uint8_t *start = packet
    return start[:darter_link_pack(start, source, size)]


cdef class Receiver:
    """Finds the intact messages in a byte stream."""

    cdef darter_receiver receiver
    cdef bytearray buffer

    def __cinit__(self, size_t longest_message):
        self.buffer = bytearray(longest_message + DARTER_CRC_BYTES)
        self.receiver.buffer = self.buffer
        self.receiver.capacity = len(self.buffer)

    @property
    def faults(self):
        return self.receiver.faults

    def feed(self, bytes data not None):
        cdef const uint8_t *next = data
        cdef const uint8_t *end = next + len(data)
        cdef uint32_t size
        messages = []
        while next != end:
            size = darter_link_receive(&self.receiver, &next, end)
            if size:
                messages.append(self.receiver.buffer[:size])
        return messages


cdef void send(void *context, const uint8_t *packet, uint32_t size) noexcept:
    (<DesktopBoard>context).outbox.extend(packet[:size])


cdef uint32_t ticks(void *context) noexcept:
    return <uint32_t><unsigned long long>perf_counter_ns()


cdef void mark(void *context, c_bool active) noexcept:
    pass


cdef void describe(void *context, darter_board_facts *facts) noexcept:
    strcpy(facts.name, b"desktop")
    facts.tick_hz = 1_000_000_000


cdef class DesktopBoard:
    """A node behind a serial port's methods. It answers as it is written to."""

    cdef darter_node node
    cdef darter_board board
    cdef bytes block
    cdef bytearray memory, outbox
    cdef public object timeout

    def __cinit__(self, bytes block not None, size_t memory_bytes):
        self.block = block
        self.memory = bytearray(max(memory_bytes, DARTER_NODE_MEMORY(0, 0, 0)))
        self.outbox = bytearray()
        self.board = darter_board(send, ticks, mark, describe, <void *>self)
        darter_node_start(&self.node, &self.board, <const char *>block, len(block),
                          <char *>self.memory, len(self.memory))

    def write(self, bytes data not None):
        darter_node_receive(&self.node, data, len(data))
        return len(data)

    def read(self, Py_ssize_t size):
        data = bytes(self.outbox[:size])
        del self.outbox[:size]
        return data

    @property
    def in_waiting(self):
        return len(self.outbox)

    def close(self):
        pass
