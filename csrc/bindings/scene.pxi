# The scene model's work on every frame.

cdef extern from "scene.h" nogil:
    const size_t GD_MOST_REACH, GD_BORDER
    const int GD_BODY

    ctypedef struct gd_edges:
        size_t count, reach
        const float *taps
        const float *pixels

    ctypedef struct gd_lesson:
        const uint8_t *frame
        const uint8_t *distance
        const uint8_t *threshold
        const uint8_t *covered
        float rate

    ctypedef struct gd_patch:
        gd_size size
        const uint8_t *frame
        const uint8_t *scene
        const uint8_t *threshold
        const uint8_t *region

    ctypedef struct gd_seeds:
        uint8_t *seeds
        uint8_t *relief
        uint8_t *darkened
        float *light

    void gd_fit_pose(const gd_edges *, const uint8_t *, const uint8_t *, gd_size, float, double *)
    void gd_steepest(const float *, gd_size, size_t, float *, float *)
    void gd_move_back(const uint8_t *, gd_size, const double *, const double *, uint16_t *, uint8_t *)
    void gd_colour_distance(const uint8_t *, const uint8_t *, size_t, uint8_t *)
    void gd_learn_scene(const gd_lesson *, size_t, float *, float *)
    void gd_flood_plain(const uint8_t *, const uint8_t *, gd_size, uint16_t *, int32_t *, uint8_t *)
    void gd_sow(const gd_patch *, float *, gd_run *, gd_seeds *)
    size_t gd_seeds_scratch_size(gd_size)
    void gd_stand_ins(const uint8_t *, const uint8_t *, gd_size, int64_t *)
    void gd_spread(const uint8_t *, gd_size, const int64_t *, size_t, int, uint64_t *, uint8_t *)
    size_t gd_spread_scratch_size(gd_size)


BORDER, BODY, MOST_REACH = GD_BORDER, GD_BODY, GD_MOST_REACH


cdef gd_size _size_of_both(const uint8_t[:, :, ::1] one, const uint8_t[:, :, ::1] other) except *:
    if (one.shape[0], one.shape[1], 3, 3) != (other.shape[0], other.shape[1], one.shape[2], other.shape[2]):
        raise ValueError("the pictures differ in size, or have no three channels")
    return gd_size(one.shape[0], one.shape[1])


def steepest(const float[:, ::1] blurred, size_t side):
    """The pixels of a `gd_edges`, as (rows, columns, 5)."""
    cdef gd_size size = gd_size(blurred.shape[0], blurred.shape[1])
    if not 0 < side < 2**30 or min(size.height, size.width) < 2 * GD_MOST_REACH + side:
        raise ValueError("no square fits")
    shape = (size.height - 2 * GD_MOST_REACH) // side, (size.width - 2 * GD_MOST_REACH) // side
    pixels = np.empty((*shape, 5), np.float32)
    cdef float[:, :, ::1] out = pixels
    cdef float[::1] line = np.empty(size.width, np.float32)
    with nogil:
        gd_steepest(&blurred[0, 0], size, side, &line[0], &out[0, 0, 0])
    return pixels


def fit_pose(
    const float[:, ::1] pixels,
    const float[::1] taps,
    const uint8_t[::1] free,
    const uint8_t[:, ::1] bordered,
    float gain,
    const double[:, ::1] pose,
):
    cdef size_t reach = taps.shape[0] // 2
    if pixels.shape[1] != 5 or free.shape[0] != pixels.shape[0]:
        raise ValueError("the edges do not fit")
    if reach > GD_MOST_REACH or taps.shape[0] % 2 == 0 or (pose.shape[0], pose.shape[1]) != (2, 3):
        raise ValueError("the taps or the pose have the wrong size")
    if min(bordered.shape[0], bordered.shape[1]) <= 2 * BORDER:
        raise ValueError("the frame has no border")
    cdef gd_edges edges = gd_edges(pixels.shape[0], reach, &taps[0], &pixels[0, 0])
    cdef gd_size size = gd_size(bordered.shape[0] - 2 * GD_BORDER, bordered.shape[1] - 2 * GD_BORDER)
    fitted = np.array(pose)
    cdef double[:, ::1] out = fitted
    with nogil:
        gd_fit_pose(&edges, &free[0], &bordered[0, 0], size, gain, &out[0, 0])
    return fitted


def move_back(const uint8_t[:, :, ::1] frame, const double[:, ::1] pose, colour_gains):
    cdef gd_size size = _picture_size(frame)
    if min(size.height, size.width) < 3 or size.width >= 2**16:
        raise ValueError("the frame is too small or too wide")
    if (pose.shape[0], pose.shape[1]) != (2, 3):
        raise ValueError("the pose has the wrong size")
    cdef size_t i
    for i in range(6):
        if not abs(pose[i // 3, i % 3]) < 2**16:
            raise ValueError("the pose is out of range")
    cdef double factors[3]
    for i in range(3):
        factors[i] = colour_gains[i]
        if not factors[i] >= 0:
            raise ValueError("a gain is negative")
    cdef uint16_t[::1] scratch = np.empty(6 * size.width, np.uint16)
    result = np.empty((size.height, size.width, 3), np.uint8)
    cdef uint8_t[:, :, ::1] out = result
    with nogil:
        gd_move_back(&frame[0, 0, 0], size, &pose[0, 0], factors, &scratch[0], &out[0, 0, 0])
    return result


def colour_distance(const uint8_t[:, :, ::1] one, const uint8_t[:, :, ::1] other):
    cdef gd_size size = _size_of_both(one, other)
    distance = np.empty((size.height, size.width), np.uint8)
    cdef uint8_t[:, ::1] out = distance
    gd_colour_distance(&one[0, 0, 0], &other[0, 0, 0], size.height * size.width, &out[0, 0])
    return distance


def learn_scene(
    float[:, :, ::1] mean,
    float[:, ::1] variance,
    const uint8_t[:, :, ::1] frame,
    const uint8_t[:, ::1] distance,
    const uint8_t[:, ::1] threshold,
    const uint8_t[:, ::1] covered,
    float rate,
):
    """Changes `mean` and `variance` in place."""
    cdef gd_size size = _picture_size(frame)
    _check_plane(distance, size)
    _check_plane(threshold, size)
    _check_plane(covered, size)
    if (mean.shape[0], mean.shape[1], mean.shape[2]) != (size.height, size.width, 3):
        raise ValueError("the mean does not fit")
    if (variance.shape[0], variance.shape[1]) != (size.height, size.width):
        raise ValueError("the variance does not fit")
    cdef gd_lesson lesson
    lesson.frame, lesson.distance, lesson.rate = &frame[0, 0, 0], &distance[0, 0], rate
    lesson.threshold, lesson.covered = &threshold[0, 0], &covered[0, 0]
    with nogil:
        gd_learn_scene(&lesson, size.height * size.width, &mean[0, 0, 0], &variance[0, 0])


def seeds(
    const uint8_t[:, :, ::1] frame,
    const uint8_t[:, :, ::1] scene,
    const uint8_t[:, ::1] threshold,
    const uint8_t[:, ::1] region,
):
    """The fields of a `gd_seeds`."""
    cdef gd_size size = _size_of_both(frame, scene)
    shape = size.height, size.width
    if not shape == (threshold.shape[0], threshold.shape[1]) == (region.shape[0], region.shape[1]):
        raise ValueError("the threshold or the region does not fit")
    if not 0 < size.height * size.width < 2**31:
        raise ValueError("the patch is empty or too large")
    planes, relief = np.empty((2, *shape), np.uint8), np.empty((*shape, 3), np.uint8)
    light = np.empty(shape, np.float32)
    cdef uint8_t[:, :, ::1] planes_view = planes, relief_view = relief
    cdef float[:, ::1] light_view = light
    cdef float[::1] scratch = np.empty(gd_seeds_scratch_size(size), np.float32)
    cdef size_t runs = size.height * (size.width // 2 + 1)
    cdef double[::1] space = np.empty(runs * sizeof(gd_run) // sizeof(double) + 1)
    cdef gd_patch patch
    patch.size, patch.frame, patch.scene = size, &frame[0, 0, 0], &scene[0, 0, 0]
    patch.threshold, patch.region = &threshold[0, 0], &region[0, 0]
    cdef gd_seeds out = gd_seeds(
        &planes_view[0, 0, 0], &relief_view[0, 0, 0], &planes_view[1, 0, 0], &light_view[0, 0]
    )
    with nogil:
        gd_sow(&patch, &scratch[0], <gd_run *>&space[0], &out)
    return planes[0], relief, planes[1], light


def flood_plain(const uint8_t[:, ::1] seeds, const uint8_t[:, :, ::1] relief):
    """Labels and heights for a watershed."""
    cdef gd_size size = _picture_size(relief)
    _check_plane(seeds, size)
    shape = 2 * size.height + 2, 2 * size.width + 2
    labels, heights = np.empty(shape, np.int32), np.empty((*shape, 3), np.uint8)
    cdef int32_t[:, ::1] labels_view = labels
    cdef uint8_t[:, :, ::1] heights_view = heights
    cdef uint16_t[::1] line = np.zeros(6 * (size.width + 2), np.uint16)
    gd_flood_plain(
        &seeds[0, 0], &relief[0, 0, 0], size, &line[0], &labels_view[0, 0], &heights_view[0, 0, 0]
    )
    return labels, heights


def stand_ins(const uint8_t[:, ::1] veil, const uint8_t[:, ::1] change):
    cdef gd_size size = gd_size(veil.shape[0], veil.shape[1])
    if (veil.shape[0], veil.shape[1]) != (change.shape[0], change.shape[1]):
        raise ValueError("the veil does not fit")
    if not 0 < size.height * size.width < 2**30:
        raise ValueError("the patch is empty or too large")
    places = np.empty((size.height, size.width), np.int64)
    cdef int64_t[:, ::1] out = places
    with nogil:
        gd_stand_ins(&veil[0, 0], &change[0, 0], size, &out[0, 0])
    return places


def spread(const uint8_t[:, ::1] mask, const int64_t[::1] reaches, bint inverse):
    cdef Py_ssize_t i
    for i in range(reaches.shape[0]):
        if not 0 <= reaches[i] < 2**15:
            raise ValueError("a reach is out of range")
    cdef gd_size size = gd_size(mask.shape[0], mask.shape[1])
    result = np.empty((size.height, size.width), np.uint8)
    cdef uint8_t[:, ::1] out = result
    cdef uint64_t[::1] scratch = np.empty(gd_spread_scratch_size(size), np.uint64)
    gd_spread(&mask[0, 0], size, &reaches[0], reaches.shape[0], inverse, &scratch[0], &out[0, 0])
    return result
