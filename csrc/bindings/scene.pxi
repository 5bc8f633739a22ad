# The scene model's work on every frame.

cdef extern from "scene.h" nogil:
    const size_t GD_MOST_REACH, GD_BORDER
    const int GD_BODY

    ctypedef struct gd_size:
        size_t height, width

    ctypedef struct gd_edges:
        size_t count, reach
        const float *taps
        const float *pixels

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

    void gd_fit_pose(const gd_edges *, const uint8_t *, const uint8_t *, gd_size, double *)
    void gd_colour_distance(const uint8_t *, const uint8_t *, size_t, uint8_t *)
    void gd_sow(const gd_patch *, float *, gd_run *, gd_seeds *)
    size_t gd_seeds_scratch_size(gd_size)
    void gd_stand_ins(const uint8_t *, const uint8_t *, gd_size, int64_t *)
    void gd_spread(const uint8_t *, gd_size, const int64_t *, size_t, int, uint64_t *, uint8_t *)
    size_t gd_spread_scratch_size(gd_size)


BORDER, BODY = GD_BORDER, GD_BODY


cdef gd_size _size_of_both(const uint8_t[:, :, ::1] one, const uint8_t[:, :, ::1] other) except *:
    if (one.shape[0], one.shape[1], 3, 3) != (other.shape[0], other.shape[1], one.shape[2], other.shape[2]):
        raise ValueError("the pictures differ in size, or have no three channels")
    return gd_size(one.shape[0], one.shape[1])


def fit_pose(
    const float[:, ::1] pixels,
    const float[::1] taps,
    const uint8_t[::1] free,
    const uint8_t[:, ::1] bordered,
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
        gd_fit_pose(&edges, &free[0], &bordered[0, 0], size, &out[0, 0])
    return fitted


def colour_distance(const uint8_t[:, :, ::1] one, const uint8_t[:, :, ::1] other):
    cdef gd_size size = _size_of_both(one, other)
    distance = np.empty((size.height, size.width), np.uint8)
    cdef uint8_t[:, ::1] out = distance
    gd_colour_distance(&one[0, 0, 0], &other[0, 0, 0], size.height * size.width, &out[0, 0])
    return distance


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
