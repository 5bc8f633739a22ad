# The pixels of the shape space, and the coats, bags and strides that are drawn on them.

cdef extern from "shapes.h" nogil:
    const size_t GD_COLUMNS, GD_LEG_STATES, GD_FRAMES_AT_ONCE

    ctypedef struct gd_outfit:
        float is_coat

    void gd_leg_state_shares(const double *, const double *, size_t, float *)
    void gd_compact_frame(const uint8_t *, float *)
    void gd_energy_images(const uint8_t *, size_t, const float *, float *, float *)
    void gd_compact(const float *, float *)
    void gd_stretch_row(const float *, float, float, float *)
    void gd_wear(const gd_outfit *, float *, size_t)
    float gd_mass_offset(const float *, size_t)
    void gd_move_trunk(float *, float)
    void gd_change_stride(float, float *, size_t)


COLUMNS, LEG_STATES = GD_COLUMNS, GD_LEG_STATES


def leg_state_shares(const double[::1] phase, const double[::1] weights):
    if phase.shape[0] != weights.shape[0]:
        raise ValueError("phases and weights differ in length")
    shares = np.empty((GD_LEG_STATES, phase.shape[0]), np.float32)
    cdef float[:, ::1] out = shares
    gd_leg_state_shares(&phase[0], &weights[0], phase.shape[0], &out[0, 0])
    return shares


def compact_frames(const uint8_t[:, :, ::1] frames):
    _check_frames(frames.shape[1], frames.shape[2], 0, GD_FRAME)
    compacted = np.empty((frames.shape[0], GD_FRAME, GD_COLUMNS), np.float32)
    cdef float[:, :, ::1] out = compacted
    cdef Py_ssize_t i
    with nogil:
        for i in range(frames.shape[0]):
            gd_compact_frame(&frames[i, 0, 0], &out[i, 0, 0])
    return compacted


def summed_frames(const uint8_t[:, :, ::1] frames, const float[:, ::1] shares):
    _check_frames(frames.shape[1], frames.shape[2], 0, GD_FRAME)
    if shares.shape[0] != <Py_ssize_t>GD_LEG_STATES or shares.shape[1] != frames.shape[0]:
        raise ValueError("the shares do not fit")
    images = np.empty((GD_LEG_STATES, GD_FRAME, GD_FRAME), np.float32)
    cdef float[:, :, ::1] out = images
    cdef float[::1] scratch = np.empty(GD_FRAMES_AT_ONCE * GD_FRAME * GD_FRAME, np.float32)
    with nogil:
        gd_energy_images(&frames[0, 0, 0], frames.shape[0], &shares[0, 0], &scratch[0], &out[0, 0, 0])
    return images


def compact(const float[:, :, ::1] images):
    _check_frames(images.shape[1], images.shape[2], 0, GD_FRAME)
    compacted = np.empty((images.shape[0], GD_FRAME, GD_COLUMNS), np.float32)
    cdef float[:, :, ::1] out = compacted
    cdef Py_ssize_t i
    for i in range(images.shape[0]):
        gd_compact(&images[i, 0, 0], &out[i, 0, 0])
    return compacted


def centred_rows(const float[:, :, ::1] images, size_t first_row):
    """Images (count, rows, 64), each moved so that its mass from `first_row` down is centred."""
    cdef size_t row, rows = images.shape[1]
    _check_frames(GD_FRAME, images.shape[2], first_row, rows)
    centred = np.empty((images.shape[0], rows, GD_FRAME), np.float32)
    cdef float[:, :, ::1] out = centred
    cdef float offset
    cdef Py_ssize_t i
    with nogil:
        for i in range(images.shape[0]):
            offset = gd_mass_offset(&images[i, first_row, 0], rows - first_row)
            for row in range(rows):
                gd_stretch_row(&images[i, row, 0], offset, 1, &out[i, row, 0])
    return centred


def redrawn(
    const float[:, :, ::1] images,
    const float[:, ::1] outfits,
    const float[::1] stride_changes,
    bint recentre,
):
    """A copy of one walk's images for each change of stride, in the outfit of its number if any."""
    _check_frames(images.shape[1], images.shape[2], 0, GD_FRAME)
    if outfits.shape[1] * sizeof(float) != sizeof(gd_outfit):
        raise ValueError("outfits have the wrong size")
    cdef size_t state, count = images.shape[0], size = count * GD_FRAME * GD_FRAME
    copies = np.empty((stride_changes.shape[0], count, GD_FRAME, GD_FRAME), np.float32)
    cdef float[:, :, :, ::1] out = copies
    cdef float[::1] before = np.empty(count, np.float32)
    cdef float *own
    cdef Py_ssize_t i
    with nogil:
        for state in range(count):
            before[state] = gd_mass_offset(&images[state, 0, 0], GD_FRAME)
        for i in range(out.shape[0]):
            memcpy(&out[i, 0, 0, 0], &images[0, 0, 0], size * sizeof(float))
            if i < outfits.shape[0]:
                gd_wear(<const gd_outfit *>&outfits[i, 0], &out[i, 0, 0, 0], count)
            for state in range(count if recentre else 0):
                own = &out[i, state, 0, 0]
                gd_move_trunk(own, gd_mass_offset(own, GD_FRAME) - before[state])
            if stride_changes[i]:
                gd_change_stride(stride_changes[i], &out[i, 0, 0, 0], count)
    return copies
