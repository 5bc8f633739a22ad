# The bank for networks on one lattice.

cdef extern from "gaitdyn.h" nogil:
    const size_t GD_LATTICE_AXES

    ctypedef struct gd_lattice:
        size_t networks, count
        const float *centres
        const int64_t *starts
        const int32_t *owners
        const float *weights
        float sharpness

    void gd_lattice_errors(const gd_lattice *, const gd_trajectory *, float, float *, double *)


LATTICE_AXES = GD_LATTICE_AXES


cdef class Lattice:
    """A `gd_lattice`, checked once."""

    cdef gd_lattice c
    cdef object given

    def __cinit__(
        self,
        Py_ssize_t networks,
        const float[:, ::1] centres,
        const int64_t[::1] starts,
        const int32_t[::1] owners,
        const float[:, ::1] weights,
        float sharpness,
    ):
        cdef Py_ssize_t i, count = centres.shape[1]
        if not centres.shape[0] == weights.shape[1] == LATTICE_AXES or count % GD_PAD:
            raise ValueError("the centres or weights have the wrong size")
        if starts.shape[0] != count + 1 or owners.shape[0] != weights.shape[0] or networks < 0:
            raise ValueError("the units do not fit the centres")
        _check_ends(starts, owners.shape[0])
        for i in range(owners.shape[0]):
            if not 0 <= owners[i] < networks:
                raise ValueError("a unit has no network")
        self.given = networks, *map(np.asarray, (centres, starts, owners, weights)), sharpness
        self.c = gd_lattice(
            networks, count, &centres[0, 0], &starts[0], &owners[0], &weights[0, 0], sharpness
        )

    def __reduce__(self):
        return Lattice, self.given

    def errors(
        self,
        const float[:, ::1] states,
        const float[:, ::1] steps,
        const uint8_t[::1] restarts,
        float pole,
    ):
        cdef gd_trajectory walk = _trajectory(states, steps, restarts)
        if walk.axes != GD_LATTICE_AXES:
            raise ValueError("centres and states differ in their axes")
        errors = np.empty(self.c.networks)
        cdef double[::1] out = errors
        cdef float[::1] misfits = np.empty(self.c.networks * GD_LATTICE_AXES, np.float32)
        with nogil:
            gd_lattice_errors(&self.c, &walk, pole, &misfits[0], &out[0])
        return errors
