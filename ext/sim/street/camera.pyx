# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The street camera: a ray a pixel. It is level and boxes are upright, so the rays of a column
share one line on the ground, and each box is intersected once a column."""

from libc.math cimport ceilf, cosf, fabsf, sinf
from libc.stdint cimport uint8_t

import numpy as np

cdef enum:
    COLUMNS = 64
    ROWS = 32
    FIRST_GROUND_ROW = 10
    SAMPLES_PER_METRE = 2

cdef float FOCAL = 36  # px, for 83° across
cdef float HORIZON = 9.74  # row
cdef float EYE_HEIGHT = 1.35  # m; below every box's top, so no top is ever seen
cdef float NEAR = 0.05, FAR = 120  # m, for boxes
cdef float HAZE_DEPTH = 160, HAZE_GREY = 0.62

WIDTH, HEIGHT = COLUMNS, ROWS
MAP_STEP = 1.0 / SAMPLES_PER_METRE


cdef struct Road:
    float centre, cos, sin

cdef struct View:
    float x, y, cos, sin
    const Road *map
    int map_samples
    float depth[COLUMNS][ROWS]
    float grey[COLUMNS][ROWS]


cdef inline Road road_at(const View *view, float x) noexcept nogil:
    cdef float place = min(max(x * SAMPLES_PER_METRE, <float>0), <float>(view.map_samples - 2))
    cdef int sample = <int>place
    cdef Road road = view.map[sample]
    road.centre += (place - sample) * (view.map[sample + 1].centre - road.centre)
    return road


cdef inline float ray_slope(int column) noexcept nogil:
    return (column - <float>0.5 * (COLUMNS - 1)) / FOCAL


cdef inline float ground_grey(float x, float aside) noexcept nogil:
    if aside < <float>0.12:
        return 0.85 if <int>(x / 3) % 2 == 0 else 0.22  # the dashed centre line
    if aside < <float>3.25:
        return 0.22  # asphalt
    if aside < <float>3.32:
        return 0.8  # edge line
    if aside < <float>3.68:
        return 0.65  # kerb
    return 0.5 if aside < <float>5.6 else 0.32  # pavement, then grass


cdef void draw_ground(View *view) noexcept nogil:
    cdef int row, column
    cdef float depth, slope, x, y
    cdef Road road
    for row in range(ROWS):
        depth = EYE_HEIGHT * FOCAL / (row - HORIZON) if row >= FIRST_GROUND_ROW else HAZE_DEPTH
        for column in range(COLUMNS):
            slope = ray_slope(column)
            x = view.x + depth * (view.cos - slope * view.sin)
            y = view.y + depth * (view.sin + slope * view.cos)
            view.depth[column][row] = depth
            view.grey[column][row] = HAZE_GREY
            if depth < HAZE_DEPTH:
                road = road_at(view, x)
                view.grey[column][row] = ground_grey(x, fabsf((y - road.centre) * road.cos))


cdef void draw_box(View *view, const double *box) noexcept nogil:
    """Takes the fields of scene.Box."""
    cdef float half_length = box[2], half_width = box[3], bottom = box[4], top = box[5]
    cdef float dx = view.x - <float>box[0]
    if not -FAR < dx < half_length + half_width + 10:
        return
    cdef Road road = road_at(view, box[0])
    cdef float dy = view.y - road.centre - <float>box[1] / road.cos
    # The eye and its direction, in the box's own axes.
    cdef float along = dx * road.cos + dy * road.sin, across = dy * road.cos - dx * road.sin
    cdef float cos = view.cos * road.cos + view.sin * road.sin
    cdef float sin = view.sin * road.cos - view.cos * road.sin
    cdef float depths[COLUMNS]
    cdef float shades[COLUMNS]
    cdef float per_along, per_across, end, side, leave, depth
    cdef int row, column, first, last
    for column in range(COLUMNS):
        per_along = <float>1 / (cos - ray_slope(column) * sin)
        per_across = <float>1 / (sin + ray_slope(column) * cos)
        end = -along * per_along - half_length * fabsf(per_along)
        side = -across * per_across - half_width * fabsf(per_across)
        leave = min(end + 2 * half_length * fabsf(per_along),
                    side + 2 * half_width * fabsf(per_across))
        depth = max(end, side, NEAR)
        depths[column] = depth if depth < leave else HAZE_DEPTH
        shades[column] = <float>0.95 if end > side else <float>0.7
    for column in range(COLUMNS):
        depth = depths[column]
        if depth < HAZE_DEPTH:
            first = max(<int>ceilf(HORIZON + (EYE_HEIGHT - top) * FOCAL / depth), 0)
            last = min(<int>ceilf(HORIZON + (EYE_HEIGHT - bottom) * FOCAL / depth), <int>ROWS)
            for row in range(first, last):
                if depth < view.depth[column][row]:
                    view.depth[column][row] = depth
                    view.grey[column][row] = shades[column] * <float>box[6]


cdef void draw_obstacle(View *view, const double *box) noexcept nogil:
    """The box, and on a car a darker cabin."""
    cdef double[7] cabin = [box[0], box[1], 0.9, 0.75, box[5], box[5] + 0.6, 0.25]
    draw_box(view, box)
    if box[2] > cabin[2]:
        draw_box(view, cabin)


cdef void expose(const View *view, uint8_t *frame) noexcept nogil:
    cdef int row, column
    cdef float haze, grey
    for column in range(COLUMNS):
        for row in range(ROWS):
            haze, grey = view.depth[column][row] / HAZE_DEPTH, view.grey[column][row]
            grey += haze * (HAZE_GREY - grey)
            frame[row * COLUMNS + column] = <uint8_t>(255 * grey + <float>0.5)


def render(const double[:, ::1] poses, const float[:, :, ::1] maps,
           const double[:, :, ::1] scenery, const double[:, :, ::1] obstacles,
           const uint8_t[::1] wanted):
    """A frame a street. Poses are x, y, heading; a map has centre, cos and sin every MAP_STEP."""
    frames = np.zeros((poses.shape[0], ROWS, COLUMNS), np.uint8)
    cdef uint8_t[:, :, ::1] pixels = frames
    cdef View view
    cdef Py_ssize_t street, i
    with nogil:
        for street in range(poses.shape[0]):
            if not wanted[street]:
                continue
            view.x, view.y = poses[street, 0], poses[street, 1]
            view.cos, view.sin = cosf(poses[street, 2]), sinf(poses[street, 2])
            view.map, view.map_samples = <const Road *>&maps[street, 0, 0], maps.shape[1]
            draw_ground(&view)
            for i in range(scenery.shape[1]):
                draw_box(&view, &scenery[street, i, 0])
            for i in range(obstacles.shape[1]):
                draw_obstacle(&view, &obstacles[street, i, 0])
            expose(&view, &pixels[street, 0, 0])
    return frames
