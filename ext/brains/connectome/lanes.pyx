# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The float network and its gradient, on sixteen drives at once: a neuron's sixteen activities
fill one cache line, so that an edge costs one vector multiply-add."""

from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

import numpy as np

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__)
    #define WIDE_VOID __attribute__((target_clones("avx512f", "fma", "default"))) void
    #else
    #define WIDE_VOID void
    #endif
    #if defined(__GNUC__) && !defined(__clang__)
    #pragma GCC optimize("no-loop-unroll-and-jam") /* it turns the loop over lanes scalar */
    #endif
    #define UNALIASED float *__restrict
    """
    ctypedef void wide "WIDE_VOID"  # compiled for each vector width, and chosen at load
    ctypedef float *unaliased "UNALIASED"

cdef extern from "brains/connectome/connectome.h":
    enum:
        UPDATES "DARTER_CONNECTOME_UPDATES"

cdef enum:
    L = 16
    GROUP = 4  # rows are padded to whole groups of edges
    CHUNK = 64  # edges whose lanes are summed together

LANES = L


cdef struct Sparse:
    Py_ssize_t rows
    const int32_t *starts
    const int32_t *offsets  # of each edge's other end, in floats
    const float *weights


cdef class Rows:
    """Edges grouped by one of their ends."""

    cdef Sparse sparse
    cdef int32_t[::1] starts, offsets, slots
    cdef float[::1] weights
    cdef Py_ssize_t longest

    def __init__(self, Py_ssize_t neurons, own_ends, other_ends):
        counts = np.bincount(own_ends, minlength=neurons)
        padding = -counts % GROUP
        order = np.argsort(own_ends, kind="stable")
        slots = np.empty(len(order), np.int32)
        slots[order] = np.arange(len(order)) + np.repeat(np.cumsum(padding) - padding, counts)
        self.starts = np.append(0, np.cumsum(counts + padding)).astype(np.int32)
        offsets = np.zeros(self.starts[neurons], np.int32)
        offsets[slots] = other_ends * L
        self.offsets, self.slots, self.weights = offsets, slots, np.zeros(len(offsets), np.float32)
        self.longest = (counts + padding).max()
        self.sparse = Sparse(neurons, &self.starts[0], &self.offsets[0], &self.weights[0])

    cdef void weigh(self, const float[::1] weights) noexcept:
        cdef Py_ssize_t edge
        for edge in range(self.slots.shape[0]):
            self.weights[self.slots[edge]] = weights[edge]


def aligned_zeros(*shape):
    spare = np.zeros(np.prod(shape) + L, np.float32)
    first = -spare.ctypes.data % (4 * L) // 4
    return spare[first:first + np.prod(shape)].reshape(shape)


cdef inline float tanh(float x) noexcept nogil:
    """Lambert's fraction, exact in float32 up to the 1.95 that a neuron's input can reach."""
    cdef float s = x * x
    return (x * (<float>135135 + s * (<float>17325 + s * (<float>378 + s)))
            / (<float>135135 + s * (<float>62370 + s * (<float>3150 + s * <float>28))))


cdef wide gather(Sparse into, unaliased sums, unaliased values) noexcept nogil:
    """Adds each row's weighted values to its sums."""
    cdef Py_ssize_t row, edge
    cdef float total[L]
    cdef const float *w
    cdef const int32_t *at
    for row in range(into.rows):
        memcpy(total, sums + row * L, sizeof(total))
        for edge from into.starts[row] <= edge < into.starts[row + 1] by GROUP:
            w, at = into.weights + edge, into.offsets + edge
            add_group(total, w, values + at[0], values + at[1], values + at[2], values + at[3])
        memcpy(sums + row * L, total, sizeof(total))


cdef inline void add_group(unaliased total, const float *w, const float *a, const float *b,
                           const float *c, const float *d) noexcept nogil:
    cdef Py_ssize_t lane
    for lane in range(L):
        total[lane] += w[0] * a[lane] + w[1] * b[lane] + w[2] * c[lane] + w[3] * d[lane]


cdef wide relax(Py_ssize_t neurons, unaliased sums, unaliased before,
                const float *leaks) noexcept nogil:
    """Turns summed inputs into the next activities, in place."""
    cdef Py_ssize_t neuron
    for neuron in range(neurons):
        relax_one(sums + neuron * L, before + neuron * L, leaks[neuron])


cdef inline void relax_one(unaliased sums, unaliased before, float leak) noexcept nogil:
    cdef Py_ssize_t lane
    for lane in range(L):
        sums[lane] = before[lane] + leak * (tanh(sums[lane]) - before[lane])


cdef wide relax_back(Py_ssize_t neurons, unaliased d_state, unaliased d_sums, unaliased d_leaks,
                     const float *before, const float *after, const float *leaks) noexcept nogil:
    """Splits the gradient of the new activities. The tanh is recovered from their change."""
    cdef Py_ssize_t neuron, lane, i
    cdef float leak, per_leak, pull, target
    for neuron in range(neurons):
        leak = leaks[neuron]
        per_leak = <float>1 / leak
        for lane in range(L):
            i = neuron * L + lane
            pull = (after[i] - before[i]) * per_leak
            target = before[i] + pull
            d_leaks[i] += d_state[i] * pull
            d_sums[i] = d_state[i] * leak * (<float>1 - target * target)
            d_state[i] *= <float>1 - leak


cdef inline void multiply(unaliased product, const float *a, const float *b,
                          Py_ssize_t stride) noexcept nogil:
    cdef Py_ssize_t lane, update
    cdef float total
    for lane in range(L):
        total = a[lane] * b[lane]
        for update in range(1, UPDATES):
            total += a[update * stride + lane] * b[update * stride + lane]
        product[lane] = total


cdef inline void add_pairs(unaliased sums, unaliased terms, Py_ssize_t blocks) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(blocks * L):
        sums[i] = terms[2 * i] + terms[2 * i + 1]


cdef wide correlate(Sparse out_of, unaliased d_weights, unaliased d_sums, unaliased states,
                    unaliased scratch) noexcept nogil:
    """Adds to each edge its source's activity times its target's gradient, over the lanes and a
    decision's updates. Lanes are summed by halving, a chunk at a time, which vectorizes."""
    cdef Py_ssize_t size = out_of.rows * L, row = 0, chunk, edge, i
    cdef float *halves = scratch + CHUNK * L
    for chunk from 0 <= chunk < out_of.starts[out_of.rows] by CHUNK:
        for edge in range(chunk, min(chunk + CHUNK, out_of.starts[out_of.rows])):
            while edge >= out_of.starts[row + 1]:
                row += 1
            multiply(scratch + (edge - chunk) * L, states + row * L,
                     d_sums + out_of.offsets[edge], size)
        add_pairs(halves, scratch, CHUNK // 2)
        add_pairs(scratch, halves, CHUNK // 4)
        add_pairs(halves, scratch, CHUNK // 8)
        add_pairs(scratch, halves, CHUNK // 16)
        for i in range(CHUNK):
            d_weights[chunk + i] += scratch[i]


cdef class Lanes:
    """A graph's network. Arrays are float32 and end in the lane axis."""

    cdef Rows into, out_of
    cdef Py_ssize_t neurons
    cdef const int32_t[::1] inputs, outputs
    cdef float[::1] leaks
    cdef float[:, :, :, ::1] tape  # decision, update, neuron, lane
    cdef Py_ssize_t decisions
    cdef bint carry

    def __init__(self, neurons, sources, targets, inputs, outputs, carry):
        self.into, self.out_of = Rows(neurons, targets, sources), Rows(neurons, sources, targets)
        self.neurons, self.inputs, self.outputs, self.carry = neurons, inputs, outputs, carry
        self.tape = aligned_zeros(1, UPDATES + 1, neurons, L)

    def set(self, const float[::1] weights, leaks):
        self.into.weigh(weights)
        self.out_of.weigh(weights)
        self.leaks = np.array(leaks, np.float32)

    def forward(self, const float[:, ::1] state, const float[:, :, ::1] drives):
        """The output neurons' activity after each decision, and the last state."""
        cdef Py_ssize_t decision, update, i, size = self.neurons * L * sizeof(float)
        cdef const float *last = &state[0, 0]
        cdef float[:, :, ::1] states
        self.decisions = drives.shape[0]
        if self.decisions > self.tape.shape[0]:
            self.tape = aligned_zeros(self.decisions, UPDATES + 1, self.neurons, L)
        for decision in range(self.decisions):
            states = self.tape[decision]
            if self.carry:
                memcpy(&states[0, 0, 0], last, size)
            for update in range(1, UPDATES + 1):
                memset(&states[update, 0, 0], 0, size)
                for i in range(self.inputs.shape[0]):
                    memcpy(&states[update, self.inputs[i], 0], &drives[decision, i, 0],
                           L * sizeof(float))
                gather(self.into.sparse, &states[update, 0, 0], &states[update - 1, 0, 0])
                relax(self.neurons, &states[update, 0, 0], &states[update - 1, 0, 0],
                      &self.leaks[0])
            last = &states[UPDATES, 0, 0]
        ends = np.asarray(self.tape)[:self.decisions, UPDATES]
        return ends.take(self.outputs, axis=1), ends[self.decisions - 1].copy()

    def backward(self, const float[:, :, ::1] d_outputs):
        """The gradients of the weights and leaks, from those of the last `forward`'s outputs."""
        cdef Py_ssize_t decision, update, i, lane
        cdef float[:, ::1] d_state = aligned_zeros(self.neurons, L)
        cdef float[:, ::1] d_leaks = aligned_zeros(self.neurons, L)
        cdef float[:, :, ::1] d_sums = aligned_zeros(UPDATES, self.neurons, L)
        cdef float[::1] d_weights = aligned_zeros(self.out_of.weights.shape[0] + CHUNK)
        cdef float[::1] scratch = aligned_zeros(2 * CHUNK * L)
        cdef float[:, :, ::1] states
        for decision in reversed(range(self.decisions)):
            states = self.tape[decision]
            if not self.carry:
                d_state[:, :] = 0
            for i in range(self.outputs.shape[0]):
                for lane in range(L):
                    d_state[self.outputs[i], lane] += d_outputs[decision, i, lane]
            for update in reversed(range(UPDATES)):
                relax_back(self.neurons, &d_state[0, 0], &d_sums[update, 0, 0], &d_leaks[0, 0],
                           &states[update, 0, 0], &states[update + 1, 0, 0], &self.leaks[0])
                gather(self.out_of.sparse, &d_state[0, 0], &d_sums[update, 0, 0])
            correlate(self.out_of.sparse, &d_weights[0], &d_sums[0, 0, 0], &states[0, 0, 0],
                      &scratch[0])
        return np.asarray(d_weights)[np.asarray(self.out_of.slots)], np.sum(d_leaks, axis=1)
