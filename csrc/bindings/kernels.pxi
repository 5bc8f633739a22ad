# Chooses an instruction set's kernels, and runs those that know nothing of RBF networks.

cdef extern from "gaitdyn.h" nogil:
    const size_t GD_PAD, GD_SKETCH_BANDS, GD_SKETCH_AXES
    const size_t GD_HEAD_BLOCKS, GD_HEAD_CHANNELS, GD_HEAD_FILTER, GD_HEAD_WEIGHTS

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
        const int64_t *places
        float sharpness

    ctypedef struct gd_patches:
        size_t rows, depth
        const float *values
        const int64_t *starts
        const int64_t *offsets

    ctypedef struct gd_bands:
        size_t bands, count, size
        const float *vectors

    ctypedef struct gd_mask_head:
        size_t height, width
        const float *features
        const float *blocks
        const float *last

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
        void (*compare_bands)(const gd_bands *, const float *, int, float *) noexcept nogil
        void (*soft_excess)(const float *, size_t, float, float, float *) noexcept nogil
        void (*mask_logits)(const gd_mask_head *, float *, float *) noexcept nogil

    const gd_kernels *gd_available_kernels(size_t index)
    size_t gd_bank_scratch_size(const gd_bank *, const gd_trajectory *)
    size_t gd_byte_bank_scratch_size(const gd_byte_bank *, const gd_trajectory *)
    size_t gd_learn_scratch_size(const gd_bank *, const gd_trajectory *)
    size_t gd_mask_scratch_size(const gd_mask_head *)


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


def sketch_scores(size_t kernel, const int8_t[:, ::1] sketches, const int8_t[::1] probe, int floor):
    cdef const gd_kernels *kernels = _kernels(kernel)
    if not sketches.shape[1] == probe.shape[0] == SKETCH_BANDS * SKETCH_AXES:
        raise ValueError("sketches have the wrong size")
    scores = np.empty(sketches.shape[0], np.int32)
    cdef int32_t[::1] out = scores
    with nogil:
        kernels.sketch_scores(&sketches[0, 0], sketches.shape[0], &probe[0], floor, &out[0])
    return scores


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


cdef int64_t[::1] _multiples(Py_ssize_t count, int64_t step):
    """Starts or offsets, for a matrix whose rows or columns are evenly spaced."""
    cdef int64_t[::1] out = np.empty(count, np.int64)
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = i * step
    return out
