# What the Cython modules use of firmware/core.
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t


cdef extern from "tables.h" nogil:
    enum:
        DARTER_RATE_ONE
        DARTER_PIXEL_ONE
        DARTER_SENSE_GYRO

    ctypedef struct darter_sense:
        int32_t gyro[3]
        uint32_t dt_us
        uint16_t flags

    ctypedef struct darter_command:
        int32_t yaw_rate, pitch_rate, prey_x, prey_y, fovea_x, fovea_y
        uint16_t prey_radius, tracking

    ctypedef struct darter_shape:
        uint16_t width, height
        uint32_t interval_us, input_bytes, output_bytes, state_bytes, learned_bytes, steers

    ctypedef struct darter_probe:
        pass

    ctypedef struct darter_brain:
        void (*reset)(const void *tables, void *state) noexcept nogil
        void (*step)(const void *tables, void *state, const darter_sense *sense,
                     const uint8_t *input, void *output, const darter_probe *probe) noexcept nogil

    ctypedef struct darter_model:
        const darter_brain *brain
        const void *tables
        uint32_t hash
        darter_shape shape

    int darter_tables_load(darter_model *model, const void *block, size_t size)
