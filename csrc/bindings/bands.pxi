# A walk's energy images against people's.

cdef extern from "shapes.h" nogil:
    void gd_direction(const float *, const float *, size_t, float, float *)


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


def band_directions(const float[:, :, ::1] rows, const float[:, :, ::1] matrices, float length):
    """Each of (bands, count, axes) times its band's square matrix, and scaled to a length."""
    if rows.shape[0] != matrices.shape[0] or not rows.shape[2] == matrices.shape[1] == matrices.shape[2]:
        raise ValueError("the factors do not fit")
    directions = np.empty((rows.shape[0], rows.shape[1], rows.shape[2]), np.float32)
    cdef float[:, :, ::1] out = directions
    cdef Py_ssize_t band, k
    for band in range(rows.shape[0]):
        for k in range(rows.shape[1]):
            gd_direction(&rows[band, k, 0], &matrices[band, 0, 0], rows.shape[2], length, &out[band, k, 0])
    return directions


def spread_terms(
    size_t kernel,
    const float[:, :, ::1] means,
    const float[:, :, ::1] directions,
    const float[:, ::1] errors,
    const float[:, ::1] noise_roots,
    const int64_t[::1] rows,
    const float[:, ::1] offsets,
    const float[:, ::1] direction,
    const float[::1] noise_root,
    const float[::1] shares,
    (float, float) chance,
    (float, float) far,
    float tiny,
):
    """(3, rows): see `Spreads._likeness`."""
    cdef const gd_kernels *kernels = _kernels(kernel)
    cdef gd_bands places = _bands(means, offsets), ways = _bands(directions, direction)
    cdef size_t band, k, row, bands = places.bands, looks = places.count, count = rows.shape[0]
    if (ways.bands, errors.shape[0], noise_roots.shape[0], noise_root.shape[0], shares.shape[0]) != (bands,) * 5:
        raise ValueError("the bands differ in number")
    if (ways.count, errors.shape[1], noise_roots.shape[1]) != (looks,) * 3:
        raise ValueError("the looks differ in number")
    for k in range(count):
        if <size_t>rows[k] >= looks:
            raise ValueError("no such row")
    cdef float noise, distance
    terms = np.zeros((3, count), np.float32)
    cdef float[:, ::1] out = terms
    cdef float[:, :, ::1] each = np.empty((3, bands, count), np.float32)
    cdef float[:, ::1] nearness = each[0], excess = each[1], alike = each[2]
    places.bands = places.count = ways.bands = ways.count = 1
    with nogil:
        for band in range(bands):
            for k in range(count):
                row = rows[k]
                places.vectors, ways.vectors = &means[band, row, 0], &directions[band, row, 0]
                kernels.compare_bands(&ways, &direction[band, 0], False, &alike[band, k])
                kernels.compare_bands(&places, &offsets[band, 0], True, &distance)
                noise = errors[band, row] + noise_roots[band, row] * noise_root[band] + tiny
                nearness[band, k] = logf(noise / max(distance / GD_LEG_STATES, tiny))
        kernels.soft_excess(&alike[0, 0], bands * count, chance[0], chance[1], &alike[0, 0])
        kernels.soft_excess(&nearness[0, 0], bands * count, far[0], far[1], &excess[0, 0])
        for band in range(bands):
            for k in range(count):
                out[0, k] += shares[band] * excess[band, k]
                out[1, k] += shares[band] * alike[band, k]
                out[2, k] += shares[band] * alike[band, k] * nearness[band, k]
    return terms
