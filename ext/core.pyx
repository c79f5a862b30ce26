# cython: boundscheck=False, wraparound=False, cdivision=True
"""Marshalling between Python and the C core."""

cimport cython
cimport numpy as cnp
from libc.math cimport fabs, lround
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memcpy, memset

from darter_c cimport *

from collections import namedtuple

import numpy as np

from darter import layout
from darter.errors import InputError

cnp.import_array()

cdef double MAX_RATE = 100.0  # rad/s, beyond any MEMS gyro
cdef double MAX_INTERVAL = 3600.0  # s, within 32 bits of microseconds

Shape = namedtuple(
    "Shape", "width height interval_us input_bytes output_bytes state_bytes learned_bytes steers"
)

_FAULTS = {
    "foreign": "this is not a darter table block",
    "wrong_length": "the tables are damaged: their length is not the one in their header",
    "damaged": "the tables are damaged: their CRC does not match",
    "unknown_version": "the tables come from a newer darter: upgrade to open them",
    "unknown_brain": "the tables are for a brain that this darter does not have",
    "out_of_range": "the tables are damaged: they hold values outside the brain's limits",
}


cdef int write_sense(darter_sense *sense, gyro, dt) except -1:
    cdef double rates[3]
    cdef double interval
    cdef int axis
    memset(sense, 0, sizeof(darter_sense))
    if gyro is not None:
        try:
            rates[0], rates[1], rates[2] = gyro
        except (TypeError, ValueError):
            raise InputError(f"gyro must be three rates (x, y, z) in rad/s, not {gyro!r}") from None
        for axis in range(3):
            if not fabs(rates[axis]) <= MAX_RATE:
                raise InputError(
                    f"gyro must be finite and within ±{MAX_RATE:g} rad/s, not {rates[axis]:g}"
                )
            sense.gyro[axis] = <int32_t>lround(rates[axis] * DARTER_RATE_ONE)
        sense.flags = DARTER_SENSE_GYRO
    if dt is not None:
        try:
            interval = dt
        except TypeError:
            raise InputError(f"dt must be a number of seconds, not {dt!r}") from None
        if not 0 < interval <= MAX_INTERVAL:
            raise InputError(f"dt must be above 0 and at most {MAX_INTERVAL:g} s, not {interval:g}")
        sense.dt_us = <uint32_t>max(1.0, interval * 1e6 + 0.5)
    return 0


def encode_sense(gyro=None, dt=None):
    """The bytes of a darter_sense, from a gyro reading in rad/s and an interval in seconds."""
    cdef darter_sense sense
    write_sense(&sense, gyro, dt)
    return (<char *>&sense)[:sizeof(darter_sense)]


@cython.final
@cython.freelist(8)
cdef class Command:
    """What a steering brain decided on one frame."""

    cdef darter_command raw

    @property
    def yaw_rate(self):
        return self.raw.yaw_rate / <double>DARTER_RATE_ONE

    @property
    def pitch_rate(self):
        return self.raw.pitch_rate / <double>DARTER_RATE_ONE

    @property
    def tracking(self):
        return self.raw.tracking != 0

    @property
    def prey(self):
        return self.point(self.raw.prey_x, self.raw.prey_y)

    @property
    def fovea(self):
        return self.point(self.raw.fovea_x, self.raw.fovea_y)

    @property
    def prey_radius(self):
        return self.raw.prey_radius / <double>DARTER_PIXEL_ONE

    cdef point(self, double x, double y):
        return (x / DARTER_PIXEL_ONE, y / DARTER_PIXEL_ONE) if self.raw.tracking else None

    def __bytes__(self):
        return (<char *>&self.raw)[:sizeof(darter_command)]

    def __eq__(self, other):
        return isinstance(other, Command) and bytes(self) == bytes(other)

    def __reduce__(self):
        return decode_command, (bytes(self),)

    def __repr__(self):
        return (
            f"Command(yaw_rate={self.yaw_rate:.4f}, pitch_rate={self.pitch_rate:.4f}, "
            f"tracking={self.tracking}, prey={self.prey})"
        )


def decode_command(bytes output not None):
    """A Command from the bytes of a darter_command."""
    if len(output) != sizeof(darter_command):
        raise InputError(f"a command has {sizeof(darter_command)} bytes, not {len(output)}")
    cdef Command command = Command.__new__(Command)
    memcpy(&command.raw, <const char *>output, sizeof(darter_command))
    return command


cdef class Core:
    """One brain and its state, running on a table block."""

    cdef darter_model model
    cdef bytes block
    cdef readonly cnp.ndarray state
    cdef readonly object shape

    def __init__(self, block):
        self.block = bytes(block)
        status = darter_tables_load(&self.model, <const char *>self.block, len(self.block))
        if status:
            raise InputError(_FAULTS[layout.enum("darter_tables_status")[status]])
        self.shape = Shape(**<dict>self.model.shape)
        self.state = np.zeros(self.model.shape.state_bytes, np.uint8)
        self.reset()

    def reset(self):
        """Forgets everything seen so far."""
        self.model.brain.reset(self.model.tables, cnp.PyArray_DATA(self.state))

    @property
    def learned(self):
        """A writable view of what the brain has learned."""
        return self.state[:self.model.shape.learned_bytes]

    def step(self, frame, gyro=None, dt=None):
        """Steers by one grey frame, with the body's rate (rad/s) over the interval dt (s)."""
        cdef darter_sense sense
        cdef cnp.ndarray pixels = self.checked_frames(frame, 2)
        cdef Command command = Command.__new__(Command)
        write_sense(&sense, gyro, dt)
        self.model.brain.step(self.model.tables, cnp.PyArray_DATA(self.state), &sense,
                              <uint8_t *>cnp.PyArray_DATA(pixels), &command.raw, NULL)
        return command

    def run(self, frames, gyro=None, dt=None):
        """Steps through a stack of frames. gyro has a row a frame; dt is one value or one a frame."""
        cdef cnp.ndarray pixels = self.checked_frames(frames, 3)
        cdef Py_ssize_t i, count = len(pixels)
        rates = [None] * count if gyro is None else np.asarray(gyro, object).tolist()
        intervals = [dt] * count if np.ndim(dt) == 0 else dt
        if not isinstance(rates, list) or len(rates) != count or len(intervals) != count:
            raise InputError(f"gyro and dt need one entry for each of the {count} frames")
        cdef cnp.ndarray senses = np.empty((count, sizeof(darter_sense)), np.uint8)
        for i in range(count):
            write_sense(<darter_sense *>cnp.PyArray_DATA(senses) + i, rates[i], intervals[i])
        outputs = self.run_raw(senses, pixels.reshape(count, self.model.shape.input_bytes))
        return [decode_command(output.tobytes()) for output in outputs]

    def run_raw(self, const uint8_t[:, ::1] senses not None, const uint8_t[:, ::1] inputs not None):
        """Steps any brain through rows of encoded senses and inputs, giving a row of bytes each."""
        cdef Py_ssize_t i, count = inputs.shape[0]
        if senses.shape[0] != count or senses.shape[1] != sizeof(darter_sense):
            raise InputError("each input needs one encoded sense")
        if inputs.shape[1] != self.model.shape.input_bytes:
            raise InputError(
                f"the brain takes {self.model.shape.input_bytes} bytes, not {inputs.shape[1]}"
            )
        cdef cnp.ndarray aligned = np.array(senses)
        cdef darter_sense *sense = <darter_sense *>cnp.PyArray_DATA(aligned)
        cdef void *state = cnp.PyArray_DATA(self.state)
        outputs = np.zeros((count, (self.model.shape.output_bytes + 3) // 4 * 4), np.uint8)
        cdef uint8_t[:, ::1] rows = outputs
        with nogil:
            for i in range(count):
                self.model.brain.step(self.model.tables, state, sense + i, &inputs[i, 0],
                                      &rows[i, 0], NULL)
        return np.ascontiguousarray(outputs[:, :self.model.shape.output_bytes])

    cdef cnp.ndarray checked_frames(self, frames, int dimensions):
        cdef darter_shape *shape = &self.model.shape
        if not shape.steers:
            raise InputError("this brain does not turn frames into steering commands")
        if not isinstance(frames, cnp.ndarray):
            frames = np.asarray(frames)
        cdef cnp.ndarray array = <cnp.ndarray>frames
        if cnp.PyArray_TYPE(array) != cnp.NPY_UINT8:
            raise InputError(f"frames must be uint8 grey levels, not {frames.dtype}")
        if (
            cnp.PyArray_NDIM(array) != dimensions
            or cnp.PyArray_DIM(array, dimensions - 2) != shape.height
            or cnp.PyArray_DIM(array, dimensions - 1) != shape.width
        ):
            stack = "n, " if dimensions == 3 else ""
            raise InputError(
                f"expected shape ({stack}{shape.height}, {shape.width}), "
                f"the camera's height and width, not {frames.shape}"
            )
        return cnp.PyArray_GETCONTIGUOUS(array)
