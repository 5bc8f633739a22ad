# RBF networks: their centres, the identifier and the estimator banks.

cdef extern from "gaitdyn.h" nogil:
    size_t gd_cluster_scratch_size(const gd_patches *, size_t)
    void gd_cluster(const gd_kernels *, const gd_patches *, size_t, size_t, float *, int64_t *)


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
    const int64_t[::1] places,
    float sharpness,
    const float[:, ::1] states,
    const float[:, ::1] steps,
    const uint8_t[::1] restarts,
    float pole,
):
    """Of the networks at some places."""
    cdef const gd_kernels *kernels = _kernels(kernel)
    cdef gd_trajectory walk = _trajectory(states, steps, restarts)
    cdef Py_ssize_t i, units = floats.shape[1] - 2
    if units < 1 or units % GD_PAD or not 0 < walk.axes == walk.padded_axes:
        raise ValueError("units and axes are not padded")
    if networks.shape[0] != floats.shape[0] or networks.shape[1] != 2 * units * states.shape[1]:
        raise ValueError("networks do not fit their floats and the states")
    for i in range(places.shape[0]):
        if not 0 <= places[i] < networks.shape[0]:
            raise ValueError("a place lies outside the bank")
    cdef gd_byte_bank bank = gd_byte_bank(
        places.shape[0], units, &networks[0, 0], &floats[0, 0], &places[0], sharpness
    )

    errors = np.empty(bank.networks, np.float32)
    cdef float[::1] errors_view = errors
    cdef float[::1] scratch = np.empty(gd_byte_bank_scratch_size(&bank, &walk), np.float32)
    with nogil:
        kernels.byte_bank_errors(&bank, &walk, pole, &scratch[0], &errors_view[0])
    return errors


def idle_error(
    const float[:, ::1] states, const float[:, ::1] steps, const uint8_t[::1] restarts, float pole
):
    """Of a network without units."""
    cdef gd_trajectory walk = _trajectory(states, steps, restarts)
    cdef int64_t[2] offsets = [0, 0]
    cdef float error, nothing = 0
    cdef gd_bank bank = gd_bank(1, &offsets[0], &nothing, &nothing, &nothing, 1)
    cdef float[::1] scratch = np.empty(gd_bank_scratch_size(&bank, &walk), np.float32)
    _kernels(0).bank_errors(&bank, &walk, pole, &scratch[0], &error, NULL)
    return error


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


def clusters(const float[:, ::1] states, size_t count, size_t rounds):
    """The number of each state's cluster."""
    if not (0 < count <= <size_t>states.shape[0] and states.shape[1] and rounds):
        raise ValueError("the states do not make so many clusters")
    cdef const gd_kernels *kernels = _kernels(0)
    cdef const int64_t[::1] starts = _multiples(states.shape[0], states.shape[1])
    cdef const int64_t[::1] offsets = _multiples(states.shape[1], 1)
    cdef gd_patches rows = gd_patches(
        states.shape[0], states.shape[1], &states[0, 0], &starts[0], &offsets[0]
    )
    nearest = np.empty(rows.rows, np.int64)
    cdef int64_t[::1] out = nearest
    cdef float[::1] scratch = np.empty(gd_cluster_scratch_size(&rows, count), np.float32)
    with nogil:
        gd_cluster(kernels, &rows, count, rounds, &scratch[0], &out[0])
    return nearest
