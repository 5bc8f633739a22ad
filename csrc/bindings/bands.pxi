# A walk's energy images against people's.

cdef gd_bands _bands(const float[:, :, ::1] people, const float[:, ::1] probe) except *:
    if probe.shape[0] != people.shape[0] or probe.shape[1] != people.shape[2]:
        raise ValueError("the probe does not fit the people")
    return gd_bands(people.shape[0], people.shape[1], people.shape[2], &people[0, 0, 0])


def soft_excess(const float[:, ::1] values, float level, float softness):
    excess = np.empty((values.shape[0], values.shape[1]), np.float32)
    cdef float[:, ::1] out = excess
    _kernels(0).soft_excess(&values[0, 0], out.shape[0] * out.shape[1], level, softness, &out[0, 0])
    return excess


def band_likeness(
    size_t kernel,
    const float[:, :, ::1] people,
    const float[:, ::1] probe,
    float level,
    float softness,
):
    """(bands, people): the soft excess of each product with the probe."""
    cdef const gd_kernels *kernels = _kernels(kernel)
    cdef gd_bands bands = _bands(people, probe)
    likeness = np.empty((bands.bands, bands.count), np.float32)
    cdef float[:, ::1] out = likeness
    with nogil:
        kernels.compare_bands(&bands, &probe[0, 0], False, &out[0, 0])
        kernels.soft_excess(&out[0, 0], bands.bands * bands.count, level, softness, &out[0, 0])
    return likeness


def band_nearness(
    size_t kernel,
    const float[:, :, ::1] people,
    const float[:, ::1] probe,
    const float[:, ::1] spreads,
    const float[::1] noise,
    float tiny,
):
    """(bands, people): the logarithm of spread and noise over the squared distance."""
    cdef const gd_kernels *kernels = _kernels(kernel)
    cdef gd_bands bands = _bands(people, probe)
    if (spreads.shape[0], noise.shape[0], spreads.shape[1]) != (bands.bands, bands.bands, bands.count):
        raise ValueError("the spreads do not fit the people")
    nearness = np.empty((bands.bands, bands.count), np.float32)
    cdef float[:, ::1] out = nearness
    cdef size_t band, k
    with nogil:
        kernels.compare_bands(&bands, &probe[0, 0], True, &out[0, 0])
        for band in range(bands.bands):
            for k in range(bands.count):
                out[band, k] = logf((spreads[band, k] + noise[band] + tiny) / max(out[band, k], tiny))
    return nearness
