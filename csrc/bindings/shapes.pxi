# A walk in a shape space.

cdef extern from "shapes.h" nogil:
    ctypedef struct gd_space:
        size_t bands, axes, padded_axes
        const int64_t *ends
        const int64_t *pixels
        const float *rows
        const float *means

    ctypedef struct gd_pixels:
        size_t count, runs
        const float *frames
        const int64_t *starts
        const int64_t *run_ends
        const double *phase
        const float *shares

    ctypedef struct gd_shape:
        float *states
        float *offsets
        float *units
        float *noise

    size_t gd_shape_scratch_size(const gd_space *, const gd_pixels *)
    void gd_shape_of(const gd_kernels *, const gd_space *, const gd_pixels *, float *, gd_shape *)
    void gd_frame_deviations(const gd_pixels *, const float *, size_t, float *)
    void gd_steps(const float *, size_t, size_t, size_t, float *, float *)


cdef _check_ends(const int64_t[::1] ends, Py_ssize_t last):
    cdef Py_ssize_t i
    for i in range(ends.shape[0]):
        if ends[i] < (ends[i - 1] if i else 0):
            raise ValueError("the ends are out of order")
    if not ends.shape[0] or ends[ends.shape[0] - 1] != last:
        raise ValueError("the ends do not fit")


cdef gd_pixels _pixels(
    const uint8_t[:, :, ::1] frames, const int64_t[::1] run_ends, const double[::1] phase
) except *:
    """Without the frames, which `_compact` adds."""
    _check_frames(frames.shape[1], frames.shape[2], 0, GD_FRAME)
    if not 0 < phase.shape[0] == frames.shape[0]:
        raise ValueError("frames and phases differ in length")
    _check_ends(run_ends, frames.shape[0])
    return gd_pixels(frames.shape[0], run_ends.shape[0], NULL, NULL, &run_ends[0], &phase[0], NULL)


cdef void _compact(const uint8_t *frames, float *room, gd_pixels *walk) noexcept nogil:
    cdef size_t i
    for i in range(walk.count):
        gd_compact_frame(frames + i * GD_FRAME * GD_FRAME, room + i * GD_FRAME * GD_COLUMNS)
    walk.frames = room


cdef class Space:
    """A `gd_space`, checked once."""

    cdef gd_space c
    cdef object arrays

    def __cinit__(
        self,
        const int64_t[::1] ends,
        const int64_t[::1] pixels,
        const float[:, ::1] rows,
        const float[:, :, ::1] means,
    ):
        cdef Py_ssize_t i
        _check_ends(ends, pixels.shape[0])
        for i in range(pixels.shape[0]):
            if not 0 <= pixels[i] < <int64_t>(GD_FRAME * GD_COLUMNS):
                raise ValueError("a pixel lies outside the frame")
        if rows.shape[0] != pixels.shape[0] or rows.shape[1] % GD_PAD or not means.shape[2]:
            raise ValueError("the rows do not fit")
        if (means.shape[0], means.shape[1]) != (ends.shape[0], LEG_STATES):
            raise ValueError("the means do not fit")
        if means.shape[2] > rows.shape[1]:
            raise ValueError("the means do not fit")
        self.arrays = ends, pixels, rows, means
        self.c.bands, self.c.axes, self.c.padded_axes = ends.shape[0], means.shape[2], rows.shape[1]
        self.c.ends, self.c.pixels = &ends[0], &pixels[0]
        self.c.rows, self.c.means = &rows[0, 0], &means[0, 0, 0]

    def __reduce__(self):
        return Space, tuple(map(np.asarray, self.arrays))

    def shape_of(
        self,
        const uint8_t[:, :, ::1] frames,
        const int64_t[::1] run_ends,
        const double[::1] phase,
        const float[:, ::1] shares,
    ):
        """The fields of a `gd_shape`."""
        cdef const gd_kernels *kernels = _kernels(0)
        cdef gd_pixels walk = _pixels(frames, run_ends, phase)
        if shares.shape[0] != <Py_ssize_t>GD_LEG_STATES or shares.shape[1] != frames.shape[0]:
            raise ValueError("the shares do not fit")
        cdef const int64_t[::1] starts = _multiples(walk.count, GD_FRAME * GD_COLUMNS)
        walk.starts, walk.shares = &starts[0], &shares[0, 0]

        states = np.empty((walk.count, self.c.bands, self.c.axes), np.float32)
        images = np.empty((2, self.c.bands, GD_LEG_STATES, self.c.axes), np.float32)
        noise = np.empty(self.c.bands, np.float32)
        cdef float[:, :, ::1] states_view = states
        cdef float[:, :, :, ::1] images_view = images
        cdef float[::1] noise_view = noise
        cdef gd_shape out = gd_shape(
            &states_view[0, 0, 0], &images_view[0, 0, 0, 0], &images_view[1, 0, 0, 0], &noise_view[0]
        )
        cdef float[::1] scratch = np.empty(gd_shape_scratch_size(&self.c, &walk), np.float32)
        cdef float[::1] room = np.empty(walk.count * GD_FRAME * GD_COLUMNS, np.float32)
        with nogil:
            _compact(&frames[0, 0, 0], &room[0], &walk)
            gd_shape_of(kernels, &self.c, &walk, &scratch[0], &out)
        return states, images[0], images[1], noise


def frame_deviations(
    const uint8_t[:, :, ::1] frames,
    const int64_t[::1] run_ends,
    const double[::1] phase,
    const float[:, :, ::1] images,
    Py_ssize_t stride,
):
    cdef gd_pixels walk = _pixels(frames, run_ends, phase)
    if (images.shape[0], images.shape[1], images.shape[2]) != (LEG_STATES, GD_FRAME, COLUMNS):
        raise ValueError("the images do not fit")
    if stride < 1:
        raise ValueError("the stride must be positive")
    cdef Py_ssize_t i, count = 0
    for i in range(run_ends.shape[0]):
        count += (run_ends[i] - (run_ends[i - 1] if i else 0) + stride - 1) // stride
    deviations = np.empty((count, GD_FRAME, GD_COLUMNS), np.float32)
    cdef float[:, :, ::1] out = deviations
    cdef float[::1] room = np.empty(walk.count * GD_FRAME * GD_COLUMNS, np.float32)
    with nogil:
        _compact(&frames[0, 0, 0], &room[0], &walk)
        gd_frame_deviations(&walk, &images[0, 0, 0], stride, &out[0, 0, 0])
    return deviations


def reduced_trajectory(
    const float[:, ::1] states,
    const int64_t[::1] run_ends,
    Py_ssize_t first_axis,
    const float[:, ::1] reduction,
    Py_ssize_t axes,
):
    """States, steps and restarts, of the states from `first_axis` on times a padded matrix."""
    cdef const gd_kernels *kernels = _kernels(0)
    cdef Py_ssize_t depth = reduction.shape[0], width = reduction.shape[1]
    if not 0 <= first_axis < first_axis + depth <= states.shape[1]:
        raise ValueError("the factors do not fit")
    if width % GD_PAD or not 0 < axes <= width:
        raise ValueError("the reduction is not padded")
    _check_ends(run_ends, states.shape[0])
    cdef const int64_t[::1] starts = _multiples(states.shape[0], states.shape[1])
    cdef const int64_t[::1] offsets = _multiples(depth, 1)
    cdef gd_patches left = gd_patches(
        states.shape[0], depth, &states[0, first_axis], &starts[0], &offsets[0]
    )
    both, restarts = np.empty((2, left.rows, axes), np.float32), np.zeros(left.rows, np.uint8)
    cdef float[:, ::1] reduced = np.empty((left.rows, width), np.float32)
    cdef float[:, :, ::1] out = both
    cdef uint8_t[::1] restarts_view = restarts
    cdef Py_ssize_t i, start = 0, count = 0, steps
    with nogil:
        kernels.patch_product(&left, &reduction[0, 0], width, &reduced[0, 0])
        for i in range(run_ends.shape[0]):
            steps = run_ends[i] - start - 1
            if steps > 0:
                gd_steps(&reduced[start, 0], steps, width, axes, &out[0, count, 0], &out[1, count, 0])
                restarts_view[count] = 1
                count += steps
            start = run_ends[i]
    return both[0, :count], both[1, :count], restarts[:count].view(bool)
