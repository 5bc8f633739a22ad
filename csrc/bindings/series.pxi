# Measures over the frames of a walk. Most keep the GIL: passing it on would take longer than they do.

cdef extern from "silhouettes.h" nogil:
    ctypedef struct gd_walk:
        size_t count
        const uint8_t *frames
        const double *boxes
        const int64_t *ticks

    void gd_row_profiles(const uint8_t *, size_t, size_t, float *, float *, float *)
    void gd_running_median(const double *, const double *, size_t, double, double *, double *)
    int32_t gd_rightward_overlap(const uint8_t *, const uint8_t *, size_t)
    int64_t gd_pixel_sum(const uint8_t *, size_t)
    int32_t gd_clear_changes(const uint8_t *, const uint8_t *, size_t)
    int32_t gd_squared_distance(const uint8_t *, const uint8_t *, size_t)
    void gd_mean_frame(const uint8_t *, size_t, float *)
    size_t gd_rhythm_scratch_size(const gd_walk *)
    double gd_step_rhythm(const gd_walk *, double, double *, double *, double *, double *)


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
    gd_running_median(&values[0], &times[0], values.shape[0], radius, &out[1, 0], &out[0, 0])
    return both[0]


def rightward_overlaps(const uint8_t[:, :, ::1] frames, size_t first_row):
    """For each frame but the last, over the rows from `first_row`."""
    _check_frames(frames.shape[1], frames.shape[2], first_row, GD_FRAME)
    overlaps = np.empty(frames.shape[0] - 1, np.int32)
    cdef int32_t[::1] out = overlaps
    cdef size_t count = (GD_FRAME - first_row) * GD_FRAME
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        out[i] = gd_rightward_overlap(&frames[i, first_row, 0], &frames[i + 1, first_row, 0], count)
    return overlaps


def pixel_sums(const uint8_t[:, :, ::1] images, size_t first_row, size_t end_row):
    if not first_row <= end_row <= <size_t>images.shape[1]:
        raise ValueError("no such rows")
    sums = np.empty(images.shape[0], np.int64)
    cdef int64_t[::1] out = sums
    cdef Py_ssize_t i
    for i in range(images.shape[0]):
        out[i] = gd_pixel_sum(&images[i, first_row, 0], (end_row - first_row) * images.shape[2])
    return sums


def clear_changes(const uint8_t[:, :, ::1] frames, size_t first_row, const int64_t[::1] others):
    """From `first_row` down, between each frame and the one whose number `others` gives."""
    _check_frames(frames.shape[1], frames.shape[2], first_row, GD_FRAME)
    if others.shape[0] != frames.shape[0]:
        raise ValueError("the frames do not fit")
    changes = np.empty(frames.shape[0], np.int32)
    cdef int32_t[::1] out = changes
    cdef size_t count = (GD_FRAME - first_row) * GD_FRAME
    cdef Py_ssize_t i
    for i in range(frames.shape[0]):
        if not 0 <= others[i] < frames.shape[0]:
            raise ValueError("no such frame")
        out[i] = gd_clear_changes(&frames[i, first_row, 0], &frames[others[i], first_row, 0], count)
    return changes


def mean_frame(const uint8_t[:, :, ::1] frames):
    _check_frames(frames.shape[1], frames.shape[2], 0, GD_FRAME)
    mean = np.empty((GD_FRAME, GD_FRAME), np.float32)
    cdef float[:, ::1] out = mean
    gd_mean_frame(&frames[0, 0, 0], frames.shape[0], &out[0, 0])
    return mean


def nearest_distances(const uint8_t[::1] first, const uint8_t[:, :, ::1] others, size_t start):
    """To the nearest row of each of `others`: the root-mean-square difference from `start` on."""
    if not (start < <size_t>first.shape[0] == <size_t>others.shape[2] < 2**15 and others.shape[1]):
        raise ValueError("the rows do not fit")
    distances = np.empty(others.shape[0], np.float32)
    cdef float[::1] out = distances
    cdef size_t count = first.shape[0] - start
    cdef int32_t least
    cdef Py_ssize_t i, k
    for i in range(others.shape[0]):
        least = INT32_MAX
        for k in range(others.shape[1]):
            least = min(least, gd_squared_distance(&first[start], &others[i, k, start], count))
        out[i] = sqrt(<double>least / count)
    return distances


def step_rhythm(
    const uint8_t[:, :, ::1] frames,
    const double[:, ::1] boxes,
    const int64_t[::1] ticks,
    double rate_hz,
):
    """The cadence, and for every tick: the legs, the bob and the stride."""
    _check_frames(frames.shape[1], frames.shape[2], 0, GD_FRAME)
    cdef Py_ssize_t i, count = frames.shape[0]
    if not (0 < count == boxes.shape[0] == ticks.shape[0] and boxes.shape[1] == 4):
        raise ValueError("frames, boxes and ticks do not fit")
    for i in range(count):
        if ticks[i] < (ticks[i - 1] if i else 0):
            raise ValueError("the ticks are out of order")
    if not 1 <= rate_hz <= 100:
        raise ValueError("the rate is out of range")
    cdef gd_walk walk = gd_walk(count, &frames[0, 0, 0], &boxes[0, 0], &ticks[0])
    turning, bob = np.empty((2, ticks[count - 1] + 1, 2)), np.empty(ticks[count - 1] + 1)
    cdef double[:, :, ::1] out = turning
    cdef double[::1] bob_view = bob, scratch = np.empty(gd_rhythm_scratch_size(&walk))
    cadence_hz = gd_step_rhythm(
        &walk, rate_hz, &scratch[0], &out[0, 0, 0], &bob_view[0], &out[1, 0, 0]
    )
    legs, stride = turning.view(complex)[..., 0]
    return cadence_hz, legs, bob, stride
