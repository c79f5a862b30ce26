# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""A pinhole camera. It draws the scene at twice its resolution, then blurs it and adds noise."""

cimport numpy as cnp
from libc.math cimport M_PI, ceil, cos, floor, hypot, sin, sqrt
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcmp, memcpy

import numpy as np

cnp.import_array()

cdef extern from "<math.h>" nogil:
    float fabsf(float)
    float copysignf(float, float)

cdef enum:
    SPLATS = 12  # points that stand for a sphere too small to outline


cdef class Camera:
    cdef int width, height, margin, columns, rows, side
    cdef float focal  # in fine samples
    cdef float walls
    cdef const uint8_t[:, ::1] surroundings
    cdef const float[::1] taps, noise
    cdef float[:, ::1] backdrop, scene
    cdef float[::1] line, blurred
    cdef int32_t[::1] texels
    cdef double orientation[3][3]
    cdef double drawn_pose[12]

    def __init__(self, int width, int height, double focal_px, double blur_px, surroundings,
                 orientation, double walls_m, noise):
        """`surroundings` is an octahedral map, turned by `orientation` (world to map) and painted
        on a cube `walls_m` from the origin, or at infinity for 0. `noise` is a stock of samples."""
        self.width, self.height, self.focal, self.walls = width, height, 2 * focal_px, walls_m
        self.surroundings, self.side, self.noise = surroundings, len(surroundings), noise
        self.orientation = np.asarray(orientation).tolist()
        sigma = hypot(2 * blur_px, 0.5)  # the lens, then the pixel's own width
        self.margin = <int>ceil(2.6 * sigma - 0.5) - 1
        taps = np.exp(-0.5 * ((np.arange(2 * self.margin + 2) - self.margin - 0.5) / sigma) ** 2)
        self.taps = (taps / taps.sum()).astype(np.float32)
        self.columns, self.rows = 2 * (width + self.margin), 2 * (height + self.margin)
        self.backdrop = np.empty((self.rows, self.columns), np.float32)
        self.scene = np.empty((self.rows, self.columns), np.float32)
        self.line = np.empty(self.columns, np.float32)
        self.blurred = np.empty(width, np.float32)
        self.texels = np.empty(self.columns, np.int32)

    def render(self, const double[:, ::1] body, const double[:, ::1] spheres, float exposure,
               Py_ssize_t noise_start):
        """The frame seen from a body's pose. A sphere is x, y, z, radius and grey level."""
        cdef cnp.npy_intp[2] shape = [self.height, self.width]
        cdef cnp.ndarray frame = cnp.PyArray_EMPTY(2, shape, cnp.NPY_UINT8, 0)
        cdef Py_ssize_t sphere
        self.draw_backdrop(&body[0, 0])
        memcpy(&self.scene[0, 0], &self.backdrop[0, 0], self.rows * self.columns * sizeof(float))
        for sphere in range(spheres.shape[0]):
            self.draw_sphere(&body[0, 0], &spheres[sphere, 0])
        noise_start %= self.noise.shape[0] - self.width * self.height
        self.expose(<uint8_t *>cnp.PyArray_DATA(frame), exposure, &self.noise[noise_start])
        return frame

    cdef void draw_backdrop(self, const double *body) noexcept:
        cdef double pose[12]  # the body's axes, then its place, in the map's axes
        cdef int row, column, k
        for row in range(3):
            pose[9 + row] = 0
            for column in range(3):
                pose[3 * row + column] = 0
                for k in range(3):
                    pose[3 * row + column] += self.orientation[row][k] * body[3 * k + column]
                if self.walls:
                    pose[9 + row] += self.orientation[row][column] * body[9 + column]
            pose[9 + row] = min(0.98 * self.walls, max(-0.98 * self.walls, pose[9 + row]))
        if not memcmp(pose, self.drawn_pose, sizeof(pose)):
            return
        self.drawn_pose = pose

        cdef const uint8_t *grey = &self.surroundings[0, 0]
        cdef int32_t *texels = &self.texels[0]
        cdef float *out
        cdef int columns = self.columns
        for row in range(self.rows):
            self.cast_row(pose, row)
            out = &self.backdrop[row, 0]
            for column in range(columns):
                out[column] = grey[texels[column]]

    cdef void cast_row(self, const double *pose, int row) noexcept:
        cdef float left = (1 - self.columns) / 2.0, down = row + (1 - self.rows) / 2.0
        cdef float x0 = pose[0] * self.focal + pose[1] * left + pose[2] * down, dx = pose[1]
        cdef float y0 = pose[3] * self.focal + pose[4] * left + pose[5] * down, dy = pose[4]
        cdef float z0 = pose[6] * self.focal + pose[7] * left + pose[8] * down, dz = pose[7]
        cdef float px = pose[9], py = pose[10], pz = pose[11], walls = self.walls
        cdef float x, y, z, nearness
        cdef int column, columns = self.columns, side = self.side
        cdef int32_t *texels = &self.texels[0]
        if not walls:
            for column in range(columns):
                texels[column] = texel(x0 + column * dx, y0 + column * dy, z0 + column * dz, side)
            return
        for column in range(columns):
            x, y, z = x0 + column * dx, y0 + column * dy, z0 + column * dz
            nearness = max(x / (copysignf(walls, x) - px), y / (copysignf(walls, y) - py),
                           z / (copysignf(walls, z) - pz))
            texels[column] = texel(x + nearness * px, y + nearness * py, z + nearness * pz, side)

    cdef void draw_sphere(self, const double *body, const double *sphere) noexcept:
        cdef double seen[3]
        cdef int axis, k
        for axis in range(3):
            seen[axis] = 0
            for k in range(3):
                seen[axis] += body[3 * k + axis] * (sphere[k] - body[9 + k])
        cdef double radius = sphere[3], aside = hypot(seen[1], seen[2])
        cdef double depth = seen[0] * seen[0] - radius * radius
        if radius <= 0 or seen[0] <= 1.01 * radius:
            return
        # A sphere's image is an ellipse whose long axis points at the image's centre.
        cdef double x = self.focal * seen[0] * seen[1] / depth + (self.columns - 1) / 2.0
        cdef double y = self.focal * seen[0] * seen[2] / depth + (self.rows - 1) / 2.0
        cdef double minor = self.focal * radius / sqrt(depth)
        cdef double major = self.focal * radius * sqrt(depth + aside * aside) / depth
        cdef double ux = seen[1] / aside if aside else 1.0, uy = seen[2] / aside if aside else 0.0
        if not (-major - 1 < x < self.columns + major and -major - 1 < y < self.rows + major):
            return
        if minor < 1.2:
            self.splat(x, y, major, minor, ux, uy, sphere[4])
        else:
            self.outline(x, y, major, minor, ux, uy, sphere[4])

    cdef void splat(self, double x, double y, double major, double minor, double ux, double uy,
                    double grey) noexcept:
        cdef double share = M_PI * major * minor / SPLATS, along, across, sx, sy, cover
        cdef int point, column, row
        for point in range(SPLATS):
            # A ring at 0.707 of the radius has the second moment of the whole disc.
            along = 0.707 * major * cos(2 * M_PI * point / SPLATS)
            across = 0.707 * minor * sin(2 * M_PI * point / SPLATS)
            sx, sy = x + along * ux - across * uy, y + along * uy + across * ux
            for row in range(max(0, <int>floor(sy)), min(self.rows, <int>floor(sy) + 2)):
                for column in range(max(0, <int>floor(sx)), min(self.columns, <int>floor(sx) + 2)):
                    cover = share * (1 - abs(column - sx)) * (1 - abs(row - sy))
                    self.scene[row, column] += cover * (grey - self.backdrop[row, column])

    cdef void outline(self, double x, double y, double major, double minor, double ux, double uy,
                      double grey) noexcept:
        cdef double along, across, cover
        cdef int column, row
        for row in range(max(0, <int>(y - major)), min(self.rows, <int>(y + major) + 2)):
            for column in range(max(0, <int>(x - major)), min(self.columns, <int>(x + major) + 2)):
                along = ((column - x) * ux + (row - y) * uy) * minor / major
                across = (row - y) * ux - (column - x) * uy
                cover = min(1.0, max(0.0, 0.5 + minor - sqrt(along * along + across * across)))
                self.scene[row, column] += cover * (grey - self.scene[row, column])

    cdef void expose(self, uint8_t *frame, float exposure, const float *noise) noexcept:
        cdef float *line = &self.line[0]
        cdef float *blurred = &self.blurred[0]
        cdef const float *upper
        cdef const float *lower
        cdef float weight, level
        cdef int row, column, tap, width = self.width, columns = self.columns
        cdef int last = self.taps.shape[0] - 1
        for row in range(self.height):
            for column in range(columns):
                line[column] = 0
            for tap in range(self.margin + 1):
                upper, lower = &self.scene[2 * row + tap, 0], &self.scene[2 * row + last - tap, 0]
                weight = self.taps[tap]
                for column in range(columns):
                    line[column] += weight * (upper[column] + lower[column])
            for column in range(width):
                blurred[column] = noise[row * width + column] + <float>0.5
            for tap in range(self.margin + 1):
                upper = line + 2 * tap
                weight, level = exposure * self.taps[2 * tap], exposure * self.taps[2 * tap + 1]
                for column in range(width):
                    blurred[column] += weight * upper[2 * column] + level * upper[2 * column + 1]
            for column in range(width):
                level = min(<float>255, max(<float>0, blurred[column]))
                frame[row * width + column] = <uint8_t><int>level


cdef inline int32_t texel(float x, float y, float z, int side) noexcept nogil:
    """Where a direction falls on the octahedral map: up is the middle, down the corners."""
    cdef float half = <float>0.4999 * side, one = 1
    cdef float scale = one / (fabsf(x) + fabsf(y) + fabsf(z))
    cdef float fold = max(z, <float>0)
    cdef float u = (x + copysignf(fold, x)) * scale, v = (y + copysignf(fold, y)) * scale
    return <int32_t>((v + one) * half) * side + <int32_t>((u + one) * half)
