"""Marshalling between Python and the course and guard of firmware/core/flight."""

cimport cython
from libc.math cimport fabs, llround, lround
from libc.stdint cimport int32_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from darter_c cimport darter_command

from collections import namedtuple

from darter import layout
from darter.errors import InputError


cdef extern from "flight/flight.h":
    enum:
        DARTER_FLIGHT_ONE
        DARTER_GOT_FRAME
        DARTER_GOT_GYRO
        DARTER_GOT_POSITION
        DARTER_GOT_ATTITUDE
        DARTER_GOT_ENABLE
        DARTER_GOT_STICKS
        DARTER_GOT_RELEASE
        DARTER_GOT_FOLLOWING

    ctypedef enum darter_role:
        DARTER_ROLE_COPILOT
        DARTER_ROLE_SOLE

    ctypedef struct darter_plan:
        pass

    ctypedef struct darter_flight:
        pass

    ctypedef struct darter_inputs:
        uint32_t time_us, got
        darter_command command
        int32_t position[3]
        int32_t attitude[3]
        int32_t sticks[4]

    ctypedef struct darter_movement:
        int32_t velocity[3]
        int32_t yaw_rate

    ctypedef struct darter_setpoint:
        darter_movement motion
        uint16_t state, reason

    bint darter_is_armed(const darter_setpoint *setpoint)
    bint darter_flight_start(darter_flight *flight, const darter_plan *plan, darter_role role)
    const darter_setpoint *darter_flight_step(darter_flight *flight, darter_inputs *inputs)


Setpoint = namedtuple("Setpoint", "velocity yaw_rate state reason armed")

cdef dict STATES = layout.enum("darter_state"), REASONS = layout.enum("darter_reason")
cdef double ONE = DARTER_FLIGHT_ONE


cdef bint read(int32_t *fixed, values, int count) except -1:
    """Whether there are values, all of them finite and in range. Others count as not arrived."""
    cdef double value
    if values is None:
        return False
    if len(values) != count:
        raise InputError(f"expected {count} values, not {values!r}")
    for i in range(count):
        value = values[i]
        if not fabs(value) < 32767:
            return False
        fixed[i] = <int32_t>lround(value * ONE)
    return True


@cython.final
cdef class Flight:
    """Turns a brain's commands into a vehicle's setpoints, under the guard."""

    cdef darter_flight flight

    def __init__(self, bytes plan not None, *, bint sole=False):
        cdef darter_plan aligned
        if len(plan) != sizeof(darter_plan):
            raise InputError(f"a flight plan has {sizeof(darter_plan)} bytes, not {len(plan)}")
        memcpy(&aligned, <const char *>plan, sizeof(darter_plan))
        if not darter_flight_start(
            &self.flight, &aligned, DARTER_ROLE_SOLE if sole else DARTER_ROLE_COPILOT
        ):
            raise InputError("this flight plan is beyond the guard's limits")

    def step(self, double time_s, *, command=None, bint gyro=False, position=None, attitude=None,
             enable=None, sticks=None, bint following=False):
        """Takes what has arrived since the last step. None means nothing has."""
        cdef darter_inputs inputs
        cdef bytes output
        memset(&inputs, 0, sizeof(darter_inputs))
        inputs.time_us = <uint32_t>llround(time_s * 1e6)
        if command is not None:
            output = bytes(command)
            if len(output) != sizeof(darter_command):
                raise InputError(f"expected a steering command, not {command!r}")
            memcpy(&inputs.command, <const char *>output, sizeof(darter_command))
            inputs.got |= DARTER_GOT_FRAME
        if enable is not None:
            inputs.got |= DARTER_GOT_ENABLE if enable else DARTER_GOT_RELEASE
        inputs.got |= (
            gyro * DARTER_GOT_GYRO
            | following * DARTER_GOT_FOLLOWING
            | read(inputs.position, position, 3) * DARTER_GOT_POSITION
            | read(inputs.attitude, attitude, 3) * DARTER_GOT_ATTITUDE
            | read(inputs.sticks, sticks, 4) * DARTER_GOT_STICKS
        )
        cdef const darter_setpoint *setpoint = darter_flight_step(&self.flight, &inputs)
        cdef const int32_t *velocity = &setpoint.motion.velocity[0]
        return Setpoint(
            (velocity[0] / ONE, velocity[1] / ONE, velocity[2] / ONE),
            setpoint.motion.yaw_rate / ONE,
            STATES[setpoint.state],
            REASONS[setpoint.reason],
            darter_is_armed(setpoint),
        )
