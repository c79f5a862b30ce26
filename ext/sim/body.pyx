# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""A point that flies along its nose, and turns late, slowly and only so fast."""

from libc.math cimport cos, exp, hypot, sin, sqrt
from libc.string cimport memcpy

import numpy as np


cdef class Body:
    cdef readonly object pose  # three rows of the body-to-world rotation, then the position
    cdef double[:, ::1] axes
    cdef double[::1] location
    cdef double previous[3]
    cdef double turn[3]  # mean body rate over the last step, rad/s
    cdef double yaw_rate, pitch_rate
    cdef double speed, interval, delay_steps, lag, turn_limit
    cdef double[:, ::1] commands
    cdef Py_ssize_t steps

    def __init__(self, double speed, double interval, double delay, double lag, double turn_limit):
        self.speed, self.interval, self.lag, self.turn_limit = speed, interval, lag, turn_limit
        self.delay_steps = delay / interval
        self.commands = np.zeros((int(self.delay_steps) + 2, 2))
        self.pose = np.eye(4, 3)
        self.axes, self.location = self.pose[:3], self.pose[3]

    @property
    def rate(self):
        return self.turn[0], self.turn[1], self.turn[2]

    def place(self, position, rotation, rate):
        """Takes its next pose from outside."""
        self.remember_place()
        self.pose[:3], self.pose[3] = rotation, position
        self.turn = list(rate)

    cpdef void advance(self, double yaw_rate, double pitch_rate, bint held):
        """Flies one step. While held it stays still, though commands still queue up."""
        cdef Py_ssize_t slots = self.commands.shape[0], whole = <Py_ssize_t>self.delay_steps
        cdef double excess = max(1.0, hypot(yaw_rate, pitch_rate) / self.turn_limit)
        self.commands[self.steps % slots, 0] = yaw_rate / excess
        self.commands[self.steps % slots, 1] = pitch_rate / excess
        cdef double *newer = &self.commands[(self.steps - whole + slots) % slots, 0]
        cdef double *older = &self.commands[(self.steps - whole - 1 + slots) % slots, 0]
        self.steps += 1
        self.remember_place()
        if held:
            return

        cdef double late = self.delay_steps - whole
        cdef double yaw_wanted = newer[0] + late * (older[0] - newer[0])
        cdef double pitch_wanted = newer[1] + late * (older[1] - newer[1])
        # Of a first-order lag's error, what remains at the step's end and on average over it.
        cdef double remains = exp(-self.interval / self.lag) if self.lag else 0.0
        cdef double mean = (1 - remains) * self.lag / self.interval
        self.turn[1] = pitch_wanted + mean * (self.pitch_rate - pitch_wanted)
        self.turn[2] = yaw_wanted + mean * (self.yaw_rate - yaw_wanted)
        self.pitch_rate = pitch_wanted + remains * (self.pitch_rate - pitch_wanted)
        self.yaw_rate = yaw_wanted + remains * (self.yaw_rate - yaw_wanted)
        self.travel(self.speed * self.interval / 2)
        self.rotate(self.turn[1] * self.interval, self.turn[2] * self.interval)
        self.travel(self.speed * self.interval / 2)

    def trace(self, const double[:, ::1] rates):
        """Flies through rows of yaw and pitch rates, giving its place before each."""
        places = np.empty((rates.shape[0], 3))
        cdef double[:, ::1] rows = places
        cdef Py_ssize_t step
        for step in range(rates.shape[0]):
            memcpy(&rows[step, 0], &self.location[0], sizeof(self.previous))
            self.advance(rates[step, 0], rates[step, 1], False)
        return places

    def approach(self, const double[:, :, ::1] spheres, Py_ssize_t step, double[::1] closest,
                 double near):
        """Lowers each sphere's closest distance by the step just flown. Gives a flag for each
        sphere, lowest bit first, that is receding after a `near` miss or from behind the body."""
        cdef double before, after, along, length, start, ahead, share
        cdef Py_ssize_t sphere, axis
        cdef unsigned long long passed = 0
        for sphere in range(closest.shape[0]):
            along = length = start = ahead = 0
            for axis in range(3):
                before = spheres[step - 1, sphere, axis] - self.previous[axis]
                after = spheres[step, sphere, axis] - self.location[axis]
                start += before * before
                along += before * (after - before)
                length += (after - before) ** 2
                ahead += after * self.axes[axis, 0]
            share = min(1.0, max(0.0, -along / length)) if length else 0.0
            closest[sphere] = min(
                closest[sphere], sqrt(max(0.0, start + share * (2 * along + share * length)))
            )
            if along > 0 and (ahead < 0 or closest[sphere] < near):
                passed |= 1ULL << sphere
        return passed

    cdef void remember_place(self) noexcept:
        memcpy(self.previous, &self.location[0], sizeof(self.previous))

    cdef void travel(self, double distance) noexcept:
        cdef int axis
        for axis in range(3):
            self.location[axis] += distance * self.axes[axis, 0]

    cdef void rotate(self, double pitch, double yaw) noexcept:
        cdef double angle = hypot(pitch, yaw)
        if not angle:
            return
        cdef double s = sin(angle), c = cos(angle), ky = pitch / angle, kz = yaw / angle
        cdef double x, y, z, axial
        cdef int row
        for row in range(3):
            x, y, z = self.axes[row, 0], self.axes[row, 1], self.axes[row, 2]
            axial = (1 - c) * (y * ky + z * kz)
            self.axes[row, 0] = c * x + s * (y * kz - z * ky)
            self.axes[row, 1] = c * y - s * x * kz + axial * ky
            self.axes[row, 2] = c * z + s * x * ky + axial * kz
