# The C interface, for `from fastfuzzy.embed cimport ...`. fastfuzzy.h describes each function.

cdef extern from "fastfuzzy.h":
    const char* FF_CAPSULE_NAME

    ctypedef struct ff_system:
        int (*row)(const ff_system*, const double*, double*) noexcept nogil
        int (*batch)(const ff_system*, const double*, size_t, double*, double*) noexcept nogil
        int n_inputs
        int n_outputs

    const ff_system* ff_system_from(object system) except NULL
    int ff_row(const ff_system* system, const double* inputs, double* outputs) noexcept nogil
    int ff_batch(
        const ff_system* system, const double* inputs, size_t n_rows, double* outputs, double* held
    ) noexcept nogil
