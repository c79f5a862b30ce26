# cython: boundscheck=False, wraparound=False
"""Unicorn's callbacks as native code, which keeps Python out of the path of every block."""

cimport cython
from libc.stdint cimport uint16_t, uint32_t, uint64_t, uintptr_t
from libc.stdlib cimport calloc, free

ctypedef int (*Stop)(void *engine) noexcept nogil

cdef struct Block:
    uint16_t size, instructions
    uint32_t cycles
    uint64_t visits

cdef struct Counters:
    Block *blocks  # one for each halfword of code
    uint64_t origin, size
    uint64_t instructions, cycles, deadline, jump_cycles
    uint64_t next_in_line
    void *owner


@cython.final
cdef class Hooks:
    """Counts the instructions and cycles of one region of code, and passes on register accesses."""

    cdef Counters counters
    cdef Stop stop
    cdef object measure, on_unknown
    cdef readonly dict readers, writers
    cdef public object error

    def __cinit__(self, uintptr_t stop, uint64_t origin, uint64_t size, uint64_t jump_cycles,
                  measure, on_unknown):
        self.counters = Counters(<Block *>calloc(size // 2 + 1, sizeof(Block)), origin, size,
                                 0, 0, <uint64_t>-1, jump_cycles, 0, <void *>self)
        if not self.counters.blocks:
            raise MemoryError
        self.stop = <Stop>stop
        self.measure, self.on_unknown = measure, on_unknown
        self.readers, self.writers = {}, {}

    def __dealloc__(self):
        free(self.counters.blocks)

    @property
    def addresses(self):
        """Of the callbacks for a block, a read and a write, and of the context that all take."""
        return <uintptr_t>on_block, <uintptr_t>on_read, <uintptr_t>on_write, <uintptr_t>&self.counters

    @property
    def instructions(self):
        return self.counters.instructions

    @property
    def cycles(self):
        return self.counters.cycles

    @property
    def deadline(self):
        """The count of cycles at which the engine is stopped."""
        return self.counters.deadline

    @deadline.setter
    def deadline(self, uint64_t cycles):
        self.counters.deadline = cycles

    def by_block(self):
        """The instructions run so far, by the address at which their block starts."""
        cdef Block *blocks = self.counters.blocks
        cdef uint64_t index
        return {
            self.counters.origin + 2 * index: blocks[index].visits * blocks[index].instructions
            for index in range(self.counters.size // 2)
            if blocks[index].visits
        }

    cdef void fail(self, void *engine, error) noexcept:
        if self.error is None:
            self.error = error
        self.stop(engine)


cdef void learn_block(void *engine, Counters *counters, Block *block, uint64_t address,
                      uint32_t size) noexcept with gil:
    cdef Hooks hooks = <Hooks>counters.owner
    try:
        block.instructions, block.cycles = hooks.measure(address, size)
        block.size = size
    except BaseException as error:
        hooks.fail(engine, error)


cdef void on_block(void *engine, uint64_t address, uint32_t size, Counters *counters) noexcept nogil:
    cdef uint64_t offset = address - counters.origin
    cdef Block *block
    if offset < counters.size:
        block = &counters.blocks[offset >> 1]
        if block.size != size:
            learn_block(engine, counters, block, address, size)
        block.visits += 1
        counters.instructions += block.instructions
        counters.cycles += block.cycles + (address != counters.next_in_line) * counters.jump_cycles
    counters.next_in_line = address + size
    if counters.cycles >= counters.deadline:
        (<Hooks>counters.owner).stop(engine)


# The two below are mapped from this address on, and Unicorn gives them offsets from it.
cdef uint64_t REGISTERS = 0x40000000
REGISTERS_ORIGIN = REGISTERS


cdef uint64_t on_read(void *engine, uint64_t offset, unsigned size,
                      Counters *counters) noexcept with gil:
    cdef Hooks hooks = <Hooks>counters.owner
    address = REGISTERS + offset
    try:
        reader = hooks.readers.get(address)
        return hooks.on_unknown(address) if reader is None else reader()
    except BaseException as error:
        hooks.fail(engine, error)
        return 0


cdef void on_write(void *engine, uint64_t offset, unsigned size, uint64_t value,
                   Counters *counters) noexcept with gil:
    cdef Hooks hooks = <Hooks>counters.owner
    address = REGISTERS + offset
    try:
        writer = hooks.writers.get(address)
        hooks.on_unknown(address) if writer is None else writer(value)
    except BaseException as error:
        hooks.fail(engine, error)
