# cython: boundscheck=False, wraparound=False
"""A host that runs systems without the GIL."""

from fastfuzzy.embed cimport ff_batch, ff_row, ff_system, ff_system_from


cdef class Controller:
    cdef object system  # The handle is valid while this lives.
    cdef const ff_system* handle

    def __cinit__(self, system):
        self.system, self.handle = system, ff_system_from(system)

    def row_by_row(self, const double[:, ::1] X, double[:, ::1] out):
        cdef Py_ssize_t row
        self.check(X, out)
        with nogil:
            for row in range(X.shape[0]):
                if ff_row(self.handle, &X[row, 0], &out[row, 0]):
                    raise MemoryError

    def at_once(self, const double[:, ::1] X, double[:, ::1] out, double[::1] held=None):
        cdef double* state = NULL
        self.check(X, out)
        if held is not None:
            if len(held) != self.handle.n_outputs:
                raise ValueError("held must have a number for each output")
            state = &held[0]
        with nogil:
            if ff_batch(self.handle, &X[0, 0], X.shape[0], &out[0, 0], state):
                raise MemoryError

    cdef check(self, const double[:, ::1] X, double[:, ::1] out):
        if (X.shape[1], out.shape[0], out.shape[1]) != (self.handle.n_inputs, X.shape[0], self.handle.n_outputs):
            raise ValueError("the arrays do not fit the system")
