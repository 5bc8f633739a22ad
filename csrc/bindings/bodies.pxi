# From masks to normalized frames.

cdef extern from "silhouettes.h" nogil:
    const size_t GD_FRAME

    ctypedef struct gd_box:
        int32_t left, top, right, bottom

    ctypedef struct gd_run:
        gd_box box

    ctypedef struct gd_body:
        gd_box box
        int32_t area
        double centre_x

    size_t gd_find_runs(const uint8_t *, size_t, size_t, gd_run *, size_t)
    size_t gd_find_bodies(gd_run *, size_t, size_t, gd_body *, uint8_t *)

cdef enum:
    MOST_BODIES = 128


cdef _check_frames(size_t height, size_t width, size_t first_row, size_t end_row):
    if not (height == width == GD_FRAME and first_row <= end_row <= GD_FRAME):
        raise ValueError("frames have the wrong size")


def find_bodies(const uint8_t[:, :, ::1] masks):
    """Each body's frame, and a row of: its mask, rank, left, top, right, bottom, centre_x, area."""
    cdef size_t height = masks.shape[1], width = masks.shape[2], room = 0, total = 0, count, k
    if height * width >= 2**31:
        raise ValueError("the masks are too large")
    cdef gd_body bodies[MOST_BODIES]
    cdef gd_body body
    cdef gd_run *runs = NULL
    cdef double[::1] space
    cdef uint8_t[:, :, ::1] drawn = np.empty((MOST_BODIES, GD_FRAME, GD_FRAME), np.uint8)
    frames = np.empty((masks.shape[0], GD_FRAME, GD_FRAME), np.uint8)
    rows = np.empty((masks.shape[0], 8))
    cdef uint8_t[:, :, ::1] frames_view = frames
    cdef double[:, ::1] out = rows
    cdef Py_ssize_t i
    with nogil:
        for i in range(masks.shape[0]):
            count = gd_find_runs(&masks[i, 0, 0], height, width, runs, room)
            if count > room:
                room = count + 1000
                with gil:
                    space = np.empty(room * sizeof(gd_run) // sizeof(double) + 1)
                runs = <gd_run *>&space[0]
                gd_find_runs(&masks[i, 0, 0], height, width, runs, room)
            count = gd_find_bodies(runs, count, MOST_BODIES, bodies, &drawn[0, 0, 0])
            if total + count > <size_t>out.shape[0]:
                with gil:
                    frames_view = frames = np.resize(frames, (2 * total + count, GD_FRAME, GD_FRAME))
                    out = rows = np.resize(rows, (len(frames), 8))
            memcpy(&frames_view[total, 0, 0], &drawn[0, 0, 0], count * GD_FRAME * GD_FRAME)
            for k in range(count):
                body = bodies[k]
                out[total, 0], out[total, 1] = i, k
                out[total, 2], out[total, 3] = body.box.left, body.box.top
                out[total, 4], out[total, 5] = body.box.right, body.box.bottom
                out[total, 6], out[total, 7] = body.centre_x, body.area
                total += 1
    return frames if total == <size_t>len(frames) else frames[:total].copy(), rows[:total]
