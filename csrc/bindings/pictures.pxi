# Work on every frame, for both segmenters.

cdef extern from "pictures.h" nogil:
    const int GD_CLOTHES_BANDS

    ctypedef struct gd_size:
        size_t height, width

    ctypedef struct gd_exposures:
        gd_size size
        size_t channels, stride
        const uint8_t *wanted
        const uint8_t *given
        const uint8_t *covered

    ctypedef struct gd_placing:
        double centre_x, top, step_x, step_y

    void gd_shrink(const uint8_t *, gd_size, gd_size, size_t *, uint8_t *, uint8_t *)
    void gd_box_blur(const uint8_t *, gd_size, uint16_t *, uint8_t *)
    void gd_soften(const uint8_t *, gd_size, uint16_t *, uint8_t *)
    void gd_edge_levels(const uint8_t *, gd_size, double, double, uint16_t *, uint8_t *)
    void gd_mostly_above(const uint8_t *, const uint8_t *, gd_size, uint16_t *, uint8_t *)
    void gd_gains(const gd_exposures *, float *, double *)
    void gd_clothes(const uint8_t *, gd_placing, const uint8_t *, gd_size, double *)


cdef gd_size _plane_size(const uint8_t[:, ::1] plane) except *:
    if not (plane.shape[0] and plane.shape[1]):
        raise ValueError("the plane is empty")
    return gd_size(plane.shape[0], plane.shape[1])


cdef gd_size _picture_size(const uint8_t[:, :, ::1] picture) except *:
    if not (picture.shape[0] and picture.shape[1]) or picture.shape[2] != 3:
        raise ValueError("the picture is empty, or has no three channels")
    return gd_size(picture.shape[0], picture.shape[1])


cdef _check_plane(const uint8_t[:, ::1] plane, gd_size size):
    if <size_t>plane.shape[0] != size.height or <size_t>plane.shape[1] != size.width:
        raise ValueError("a plane does not fit")


cdef uint16_t[::1] _line_for(gd_size size):
    return np.empty(3 * (size.width + 2), np.uint16)


def shrink(const uint8_t[:, :, ::1] image, size_t width, size_t height):
    cdef gd_size size = _picture_size(image)
    if not (0 < height < size.height and 0 < width < size.width):
        raise ValueError("the image is no larger")
    cdef size_t[::1] columns = np.empty(width, np.uintp)
    cdef uint8_t[::1] line = np.empty(3 * size.width, np.uint8)
    result = np.empty((height, width, 3), np.uint8)
    cdef uint8_t[:, :, ::1] out = result
    cdef gd_size small = gd_size(height, width)
    with nogil:
        gd_shrink(&image[0, 0, 0], size, small, &columns[0], &line[0], &out[0, 0, 0])
    return result


def box_blur(const uint8_t[:, ::1] plane):
    cdef gd_size size = _plane_size(plane)
    cdef uint16_t[::1] line = _line_for(size)
    result = np.empty((size.height, size.width), np.uint8)
    cdef uint8_t[:, ::1] out = result
    gd_box_blur(&plane[0, 0], size, &line[0], &out[0, 0])
    return result


def soften(const uint8_t[:, :, ::1] picture):
    cdef gd_size size = _picture_size(picture)
    cdef uint16_t[::1] line = _line_for(size)
    result = np.empty((size.height, size.width, 3), np.uint8)
    cdef uint8_t[:, :, ::1] out = result
    with nogil:
        gd_soften(&picture[0, 0, 0], size, &line[0], &out[0, 0, 0])
    return result


def edge_levels(const uint8_t[:, ::1] plane, double share, double floor):
    cdef gd_size size = _plane_size(plane)
    if not (0 <= share < 1 and floor >= 0):
        raise ValueError("the share or the floor is out of range")
    cdef uint16_t[::1] line = _line_for(size)
    result = np.empty((size.height, size.width), np.uint8)
    cdef uint8_t[:, ::1] out = result
    gd_edge_levels(&plane[0, 0], size, share, min(floor, 255), &line[0], &out[0, 0])
    return result


def mostly_above(const uint8_t[:, ::1] plane, const uint8_t[:, ::1] levels):
    cdef gd_size size = _plane_size(plane)
    _check_plane(levels, size)
    cdef uint16_t[::1] line = _line_for(size)
    result = np.empty((size.height, size.width), np.uint8)
    cdef uint8_t[:, ::1] out = result
    gd_mostly_above(&plane[0, 0], &levels[0, 0], size, &line[0], &out[0, 0])
    return result


def gains(
    const uint8_t[:, :, ::1] wanted,
    const uint8_t[:, :, ::1] given,
    size_t stride,
    const uint8_t[:, ::1] covered=None,
):
    cdef Py_ssize_t height = wanted.shape[0], width = wanted.shape[1], channels = wanted.shape[2]
    if (height, width, channels) != (given.shape[0], given.shape[1], given.shape[2]):
        raise ValueError("the pictures differ in shape")
    if not (height and width and 0 < channels <= 3 and 0 < stride < 2**30):
        raise ValueError("there is nothing to sample")
    cdef gd_exposures pair
    pair.size, pair.channels, pair.stride = gd_size(height, width), channels, stride
    pair.wanted, pair.given = &wanted[0, 0, 0], &given[0, 0, 0]
    pair.covered = NULL
    if covered is not None:
        _check_plane(covered, pair.size)
        pair.covered = &covered[0, 0]
    cdef float[::1] scratch = np.empty((height // stride + 1) * (width // stride + 1), np.float32)
    cdef double found[3]
    gd_gains(&pair, &scratch[0], found)
    return [found[c] for c in range(channels)]


def clothes(
    const uint8_t[:, ::1] frame,
    const uint8_t[:, :, ::1] picture,
    double centre_x,
    double top,
    double step_x,
    double step_y,
):
    cdef gd_size size = _picture_size(picture)
    _check_frames(frame.shape[0], frame.shape[1], 0, 0)
    cdef gd_placing placing = gd_placing(centre_x, top, step_x, step_y)
    colours = np.empty((GD_CLOTHES_BANDS, 3))
    cdef double[:, ::1] out = colours
    gd_clothes(&frame[0, 0], placing, &picture[0, 0, 0], size, &out[0, 0])
    return colours
