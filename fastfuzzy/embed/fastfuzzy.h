/* The C interface of fastfuzzy. There is no library to link: a handle carries the addresses of its functions.
 *
 * A handle is read-only and valid for as long as its System lives. Any number of threads may use it at once,
 * without the GIL. Include Python.h first to get ff_system_from.
 */
#ifndef FASTFUZZY_H
#define FASTFUZZY_H

#include <stddef.h>

/* The number changes whenever ff_system does, so a module built for another layout gets an error. */
#define FF_CAPSULE_NAME "fastfuzzy.system.1"

typedef struct ff_system ff_system;

struct ff_system {
    int (*row)(const ff_system *, const double *, double *);
    int (*batch)(const ff_system *, const double *, size_t, double *, double *);
    int n_inputs;
    int n_outputs;
};

/* One row, as system(*inputs) gives it. Returns 0, or -1 if memory runs out. */
static inline int ff_row(const ff_system *system, const double *inputs, double *outputs)
{
    return system->row(system, inputs, outputs);
}

/* Many rows, as system.evaluate gives them, on the calling thread. Returns 0, or -1 if memory runs out.
 *
 * inputs is n_rows by n_inputs and outputs is n_rows by n_outputs. Both are row-major, and they must not
 * overlap. held continues a stream across calls, for outputs that hold: n_outputs numbers that start as NaN
 * and that each call updates. With NULL, the call is a stream of its own.
 */
static inline int ff_batch(
    const ff_system *system, const double *inputs, size_t n_rows, double *outputs, double *held)
{
    return system->batch(system, inputs, n_rows, outputs, held);
}

#ifdef Py_PYTHON_H
/* The handle of a fastfuzzy.System, or NULL with an exception set. It needs the GIL. Keep a reference to the
 * System for as long as you use the handle.
 */
static inline const ff_system *ff_system_from(PyObject *system)
{
    const ff_system *handle;
    PyObject *capsule, *module = PyImport_ImportModule("fastfuzzy.embed");
    if (module == NULL) return NULL;
    capsule = PyObject_CallMethod(module, "to_capsule", "(O)", system);
    Py_DECREF(module);
    if (capsule == NULL) return NULL;
    handle = (const ff_system *) PyCapsule_GetPointer(capsule, FF_CAPSULE_NAME);
    Py_DECREF(capsule);
    if (handle == NULL) {
        PyErr_SetString(PyExc_ImportError, "this module was built for another version of fastfuzzy; rebuild it");
    }
    return handle;
}
#endif

#endif
