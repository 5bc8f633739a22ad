# cython: boundscheck=False, wraparound=False
"""The one door to C: checks that sizes agree, then drops the GIL."""

from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t

import os

import numpy as np


cdef extern from "gaitdyn.h" nogil:
    const size_t GD_PAD, GD_SKETCH_BANDS, GD_SKETCH_AXES, GD_FRAME

    ctypedef struct gd_box:
        int32_t left, top, right, bottom

    ctypedef struct gd_run:
        gd_box box

    ctypedef struct gd_body:
        gd_box box
        int32_t area
        double centre_x

    ctypedef struct gd_trajectory:
        size_t samples, axes, padded_axes
        const float *states
        const float *steps
        const uint8_t *restarts

    ctypedef struct gd_bank:
        size_t networks
        const int64_t *offsets
        const float *centres
        const float *biases
        const float *weights
        float sharpness

    ctypedef struct gd_byte_bank:
        size_t networks, units
        const int8_t *bytes
        const float *floats
        float sharpness

    ctypedef struct gd_patches:
        size_t rows, depth
        const float *values
        const int64_t *starts
        const int64_t *offsets

    ctypedef struct gd_law:
        float pole, gain, leak
        size_t replays

    ctypedef struct gd_kernels:
        const char *name
        void (*bank_errors)(
            const gd_bank *, const gd_trajectory *, float, float *, float *, float *
        ) noexcept nogil
        void (*learn)(
            const gd_bank *, const gd_trajectory *, const gd_law *, float *, float *
        ) noexcept nogil
        void (*byte_bank_errors)(
            const gd_byte_bank *, const gd_trajectory *, float, float *, float *
        ) noexcept nogil
        void (*sketch_scores)(
            const int8_t *, size_t, const int8_t *, int32_t, int32_t *
        ) noexcept nogil
        void (*patch_product)(const gd_patches *, const float *, size_t, float *) noexcept nogil

    const gd_kernels *gd_available_kernels(size_t index)
    size_t gd_bank_scratch_size(const gd_bank *, const gd_trajectory *)
    size_t gd_byte_bank_scratch_size(const gd_byte_bank *, const gd_trajectory *)
    size_t gd_learn_scratch_size(const gd_bank *, const gd_trajectory *)
    void gd_row_profiles(const uint8_t *, size_t, size_t, float *, float *, float *)
    void gd_running_median(const double *, const double *, size_t, double, double *, double *)
    int32_t gd_rightward_overlap(const uint8_t *, const uint8_t *, size_t)
    int64_t gd_pixel_sum(const uint8_t *, size_t)
    int32_t gd_clear_changes(const uint8_t *, const uint8_t *, size_t)
    size_t gd_find_runs(const uint8_t *, size_t, size_t, gd_run *, size_t)
    size_t gd_find_bodies(gd_run *, size_t, size_t, gd_body *, uint8_t *)
    void gd_centre_ends(const uint8_t *, size_t, size_t, float *)
    void gd_compact(const float *, size_t, float *)
    void gd_add_frame(const float *, const float *, size_t, float *)
    void gd_stretch_row(const float *, float, float, float *)
    void gd_coat_side(const float *, size_t, int, float, const float *, float *)

cdef enum:
    MOST_BODIES = 128


PAD, SKETCH_BANDS, SKETCH_AXES = GD_PAD, GD_SKETCH_BANDS, GD_SKETCH_AXES


cdef list _all_kernel_names():
    names = []
    while gd_available_kernels(len(names)) != NULL:
        names.append(gd_available_kernels(len(names)).name.decode("ascii"))
    return names


cdef size_t _fastest_allowed() except? 0:
    names = _all_kernel_names()
    if (wanted := os.environ.get("GAITDYN_KERNEL") or names[0]) not in names:
        raise ValueError(f"GAITDYN_KERNEL is {wanted!r}, but this CPU has {', '.join(names)}.")
    return names.index(wanted)


cdef size_t _FIRST = _fastest_allowed()


def kernel_names():
    return tuple(_all_kernel_names()[_FIRST:])


cdef const gd_kernels *_kernels(size_t index) except NULL:
    if gd_available_kernels(_FIRST + index) == NULL:
        raise ValueError("no such kernel")
    return gd_available_kernels(_FIRST + index)


cdef gd_trajectory _trajectory(
    const float[:, ::1] states, const float[:, ::1] steps, const uint8_t[::1] restarts
) except *:
    if not states.shape[0] == steps.shape[0] == restarts.shape[0]:
        raise ValueError("states, steps and restarts differ in length")
    if steps.shape[1] % GD_PAD or steps.shape[1] < states.shape[1]:
        raise ValueError("steps are not padded")
    return gd_trajectory(
        states.shape[0], states.shape[1], steps.shape[1], &states[0, 0], &steps[0, 0], &restarts[0]
    )


cdef gd_bank _bank(
    const int64_t[::1] offsets,
    const float[::1] centres,
    const float[::1] biases,
    float sharpness,
    Py_ssize_t axes,
) except *:
    cdef Py_ssize_t k, networks = offsets.shape[0] - 1
    if networks < 0 or offsets[0] < 0 or offsets[networks] > biases.shape[0]:
        raise ValueError("offsets point outside the bank")
    for k in range(networks):
        if offsets[k + 1] < offsets[k] or (offsets[k + 1] - offsets[k]) % GD_PAD:
            raise ValueError("networks are not padded")
    if centres.shape[0] != biases.shape[0] * axes:
        raise ValueError("centres and states differ in their axes")
    return gd_bank(networks, &offsets[0], &centres[0], &biases[0], NULL, sharpness)


def bank_errors(
    size_t kernel,
    const int64_t[::1] offsets,
    const float[::1] centres,
    const float[::1] biases,
    const float[:, ::1] weights,
    float sharpness,
    const float[:, ::1] states,
    const float[:, ::1] steps,
    const uint8_t[::1] restarts,
    float pole,
    bint per_sample,
):
    cdef const gd_kernels *kernels = _kernels(kernel)
    cdef gd_trajectory walk = _trajectory(states, steps, restarts)
    cdef gd_bank bank = _bank(offsets, centres, biases, sharpness, states.shape[1])
    if weights.shape[0] != biases.shape[0] or weights.shape[1] != steps.shape[1]:
        raise ValueError("weights do not fit the centres and steps")
    bank.weights = &weights[0, 0]

    errors = np.empty(bank.networks, np.float32)
    traces = np.empty((bank.networks, walk.samples if per_sample else 0), np.float32)
    cdef float[::1] errors_view = errors
    cdef float[:, ::1] traces_view = traces
    cdef float[::1] scratch = np.empty(gd_bank_scratch_size(&bank, &walk), np.float32)
    cdef float *traces_out = &traces_view[0, 0] if per_sample else NULL
    with nogil:
        kernels.bank_errors(&bank, &walk, pole, &scratch[0], &errors_view[0], traces_out)
    return traces if per_sample else errors


def byte_bank_errors(
    size_t kernel,
    const int8_t[:, ::1] networks,
    const float[:, ::1] floats,
    float sharpness,
    const float[:, ::1] states,
    const float[:, ::1] steps,
    const uint8_t[::1] restarts,
    float pole,
):
    cdef const gd_kernels *kernels = _kernels(kernel)
    cdef gd_trajectory walk = _trajectory(states, steps, restarts)
    cdef Py_ssize_t units = floats.shape[1] - 2
    if units < 0 or units % GD_PAD or walk.axes != walk.padded_axes:
        raise ValueError("units and axes are not padded")
    if networks.shape[0] != floats.shape[0] or networks.shape[1] != 2 * units * states.shape[1]:
        raise ValueError("networks do not fit their floats and the states")
    cdef gd_byte_bank bank = gd_byte_bank(
        networks.shape[0], units, &networks[0, 0], &floats[0, 0], sharpness
    )

    errors = np.empty(bank.networks, np.float32)
    cdef float[::1] errors_view = errors
    cdef float[::1] scratch = np.empty(gd_byte_bank_scratch_size(&bank, &walk), np.float32)
    with nogil:
        kernels.byte_bank_errors(&bank, &walk, pole, &scratch[0], &errors_view[0])
    return errors


def sketch_scores(size_t kernel, const int8_t[:, ::1] sketches, const int8_t[::1] probe, int floor):
    cdef const gd_kernels *kernels = _kernels(kernel)
    if not sketches.shape[1] == probe.shape[0] == SKETCH_BANDS * SKETCH_AXES:
        raise ValueError("sketches have the wrong size")
    scores = np.empty(sketches.shape[0], np.int32)
    cdef int32_t[::1] out = scores
    with nogil:
        kernels.sketch_scores(&sketches[0, 0], sketches.shape[0], &probe[0], floor, &out[0])
    return scores


def learn(
    size_t kernel,
    const float[::1] centres,
    const float[::1] biases,
    float sharpness,
    const float[:, ::1] states,
    const float[:, ::1] steps,
    const uint8_t[::1] restarts,
    float pole,
    float gain,
    float leak,
    size_t replays,
):
    cdef const gd_kernels *kernels = _kernels(kernel)
    cdef const int64_t[::1] offsets = np.array([0, biases.shape[0]], np.int64)
    cdef gd_trajectory walk = _trajectory(states, steps, restarts)
    cdef gd_bank bank = _bank(offsets, centres, biases, sharpness, states.shape[1])
    cdef gd_law law = gd_law(pole, gain, leak, replays)

    weights = np.empty((biases.shape[0], walk.padded_axes), np.float32)
    cdef float[:, ::1] weights_view = weights
    cdef float[::1] scratch = np.empty(gd_learn_scratch_size(&bank, &walk), np.float32)
    with nogil:
        kernels.learn(&bank, &walk, &law, &scratch[0], &weights_view[0, 0])
    return weights


def row_profiles(const uint8_t[:, ::1] rows):
    profiles = np.empty((3, rows.shape[0]), np.float32)
    cdef float[:, ::1] out = profiles
    with nogil:
        gd_row_profiles(
            &rows[0, 0], rows.shape[0], rows.shape[1], &out[0, 0], &out[1, 0], &out[2, 0]
        )
    return profiles


def running_median(const double[::1] values, const double[::1] times, double radius):
    if values.shape[0] != times.shape[0]:
        raise ValueError("values and times differ in length")
    both = np.empty((2, values.shape[0]))
    cdef double[:, ::1] out = both
    with nogil:
        gd_running_median(&values[0], &times[0], values.shape[0], radius, &out[1, 0], &out[0, 0])
    return both[0]


def rightward_overlaps(const uint8_t[:, :, ::1] frames, size_t first_row):
    """For each frame but the last, over the rows from `first_row`."""
    if not (frames.shape[1] == frames.shape[2] == <Py_ssize_t>GD_FRAME and first_row < GD_FRAME):
        raise ValueError("frames have the wrong size")
    overlaps = np.empty(frames.shape[0] - 1, np.int32)
    cdef int32_t[::1] out = overlaps
    cdef size_t count = (GD_FRAME - first_row) * GD_FRAME
    cdef Py_ssize_t i
    with nogil:
        for i in range(out.shape[0]):
            out[i] = gd_rightward_overlap(
                &frames[i, first_row, 0], &frames[i + 1, first_row, 0], count
            )
    return overlaps


def pixel_sums(const uint8_t[:, ::1] rows):
    sums = np.empty(rows.shape[0], np.int64)
    cdef int64_t[::1] out = sums
    cdef Py_ssize_t i
    with nogil:
        for i in range(rows.shape[0]):
            out[i] = gd_pixel_sum(&rows[i, 0], rows.shape[1])
    return sums


def clear_changes(const uint8_t[:, ::1] rows, const int64_t[::1] others):
    """Between each row and the one whose number `others` gives."""
    if others.shape[0] != rows.shape[0] or rows.shape[1] >= 2**16:
        raise ValueError("the rows do not fit")
    changes = np.empty(rows.shape[0], np.int32)
    cdef int32_t[::1] out = changes
    cdef Py_ssize_t i
    for i in range(rows.shape[0]):
        if not 0 <= others[i] < rows.shape[0]:
            raise ValueError("no such row")
        out[i] = gd_clear_changes(&rows[i, 0], &rows[others[i], 0], rows.shape[1])
    return changes


def find_bodies(const uint8_t[:, :, ::1] masks):
    """For each mask, a list of (frame, left, top, right, bottom, centre_x, area)."""
    cdef size_t height = masks.shape[1], width = masks.shape[2], room = 0, count, found, k
    if height * width >= 2**31:
        raise ValueError("the masks are too large")
    cdef gd_body bodies[MOST_BODIES]
    cdef gd_run *runs = NULL
    cdef double[::1] space
    frames = np.empty((MOST_BODIES, GD_FRAME, GD_FRAME), np.uint8)
    cdef uint8_t[:, :, ::1] frames_view = frames
    cdef Py_ssize_t i
    each_mask = []
    for i in range(masks.shape[0]):
        with nogil:
            count = gd_find_runs(&masks[i, 0, 0], height, width, runs, room)
        if count > room:
            room = count + 1000
            space = np.empty(room * sizeof(gd_run) // sizeof(double) + 1)
            runs = <gd_run *>&space[0]
            gd_find_runs(&masks[i, 0, 0], height, width, runs, room)
        with nogil:
            found = gd_find_bodies(runs, count, MOST_BODIES, bodies, &frames_view[0, 0, 0])
        own = []
        for k in range(found):
            box = bodies[k].box
            edges = box.left, box.top, box.right, box.bottom
            own.append((frames[k].copy(), *edges, bodies[k].centre_x, bodies[k].area))
        each_mask.append(own)
    return each_mask


def centred_pixels(
    const uint8_t[:, :, ::1] frames,
    size_t head_end,
    size_t shins_start,
    size_t columns,
    const float[:, ::1] shares,
):
    """With head and shins centred: the compact frames, and their sums by each column of shares."""
    if not (frames.shape[1] == frames.shape[2] == <Py_ssize_t>GD_FRAME) or columns > GD_FRAME // 2:
        raise ValueError("frames have the wrong size")
    if not head_end <= shins_start <= GD_FRAME or shares.shape[0] != frames.shape[0]:
        raise ValueError("the rows are out of order, or the shares do not fit")
    compacted = np.empty((frames.shape[0], GD_FRAME, columns), np.float32)
    images = np.zeros((shares.shape[1] + 1, GD_FRAME, GD_FRAME), np.float32)
    cdef float[:, :, ::1] out = compacted, sums = images
    cdef float *centred = &sums[shares.shape[1], 0, 0]
    cdef Py_ssize_t i
    with nogil:
        for i in range(frames.shape[0]):
            gd_centre_ends(&frames[i, 0, 0], head_end, shins_start, centred)
            gd_compact(centred, columns, &out[i, 0, 0])
            gd_add_frame(centred, &shares[i, 0], shares.shape[1], &sums[0, 0, 0])
    return compacted, images[:shares.shape[1]]


def compact(const float[:, :, ::1] frames, size_t columns):
    if not (frames.shape[1] == frames.shape[2] == <Py_ssize_t>GD_FRAME) or columns > GD_FRAME // 2:
        raise ValueError("frames have the wrong size")
    compacted = np.empty((frames.shape[0], GD_FRAME, columns), np.float32)
    cdef float[:, :, ::1] out = compacted
    cdef Py_ssize_t i
    with nogil:
        for i in range(frames.shape[0]):
            gd_compact(&frames[i, 0, 0], columns, &out[i, 0, 0])
    return compacted


def coat_side(const float[:, :, ::1] frames, bint from_right, float hang, const float[::1] thickness):
    cdef Py_ssize_t i, rows = thickness.shape[0]
    if frames.shape[1] < rows or frames.shape[2] != <Py_ssize_t>GD_FRAME:
        raise ValueError("frames have the wrong size")
    for i in range(rows):
        if not 0 <= thickness[i] <= GD_FRAME:
            raise ValueError("a thickness is out of range")
    side = np.empty((frames.shape[0], rows, GD_FRAME), np.float32)
    cdef float[:, :, ::1] out = side
    with nogil:
        for i in range(frames.shape[0]):
            gd_coat_side(&frames[i, 0, 0], rows, from_right, hang, &thickness[0], &out[i, 0, 0])
    return side


def patch_product(
    size_t kernel,
    const float[::1] values,
    const int64_t[::1] starts,
    const int64_t[::1] offsets,
    const float[:, ::1] right,
):
    cdef const gd_kernels *kernels = _kernels(kernel)
    if offsets.shape[0] != right.shape[0] or right.shape[1] % GD_PAD or not right.shape[1]:
        raise ValueError("the factors do not fit")
    places = np.asarray(starts), np.asarray(offsets)
    reach = sum(int(each.max()) for each in places)
    if min(each.min() for each in places) < 0 or reach >= values.shape[0]:
        raise ValueError("a patch lies outside the values")
    cdef gd_patches left = gd_patches(
        starts.shape[0], offsets.shape[0], &values[0], &starts[0], &offsets[0]
    )
    product = np.empty((starts.shape[0], right.shape[1]), np.float32)
    cdef float[:, ::1] out = product
    with nogil:
        kernels.patch_product(&left, &right[0, 0], right.shape[1], &out[0, 0])
    return product


def band_products(const float[:, ::1] rows, Py_ssize_t step, const float[:, :, ::1] matrices):
    """Each matrix's product with its own columns of `rows`, which start `step` after the last's."""
    cdef const gd_kernels *kernels = _kernels(0)
    cdef Py_ssize_t band, bands = matrices.shape[0], depth = matrices.shape[1]
    if step < 0 or (bands - 1) * step + depth > rows.shape[1] or matrices.shape[2] % GD_PAD:
        raise ValueError("the factors do not fit")
    cdef const int64_t[::1] starts = np.arange(rows.shape[0], dtype=np.int64) * rows.shape[1]
    cdef const int64_t[::1] offsets = np.arange(depth, dtype=np.int64)
    cdef gd_patches left = gd_patches(rows.shape[0], depth, NULL, &starts[0], &offsets[0])
    products = np.zeros((bands, rows.shape[0], matrices.shape[2]), np.float32)
    cdef float[:, :, ::1] out = products
    with nogil:
        for band in range(bands):
            left.values = &rows[0, band * step]
            kernels.patch_product(&left, &matrices[band, 0, 0], out.shape[2], &out[band, 0, 0])
    return products


def stretched_rows(const float[:, ::1] rows, const float[::1] firsts, const float[::1] steps):
    if not rows.shape[0] == firsts.shape[0] == steps.shape[0] or rows.shape[1] != <Py_ssize_t>GD_FRAME:
        raise ValueError("the rows do not fit")
    stretched = np.empty((rows.shape[0], GD_FRAME), np.float32)
    cdef float[:, ::1] out = stretched
    cdef Py_ssize_t i
    with nogil:
        for i in range(rows.shape[0]):
            gd_stretch_row(&rows[i, 0], firsts[i], steps[i], &out[i, 0])
    return stretched
