/* A host in plain C: the temperature of a room after a system has run its heater for some minutes. */
#include <Python.h>

#include <fastfuzzy.h>

static PyObject *simulate(PyObject *module, PyObject *arguments)
{
    PyObject *system;
    const ff_system *thermostat;
    double temperature, power = 0;
    int minutes, status = 0;

    if (!PyArg_ParseTuple(arguments, "Odi", &system, &temperature, &minutes)) return NULL;
    if ((thermostat = ff_system_from(system)) == NULL) return NULL;
    if (thermostat->n_inputs != 1 || thermostat->n_outputs != 1) {
        return PyErr_Format(PyExc_ValueError, "a thermostat has one input and one output");
    }
    Py_BEGIN_ALLOW_THREADS
    for (; minutes > 0 && status == 0; minutes--) {
        status = ff_row(thermostat, &temperature, &power);
        temperature += power - 0.05 * (temperature - 10);
    }
    Py_END_ALLOW_THREADS
    return status ? PyErr_NoMemory() : PyFloat_FromDouble(temperature);
}

static PyMethodDef methods[] = {{"simulate", simulate, METH_VARARGS, NULL}, {NULL, NULL, 0, NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "host_in_c", NULL, 0, methods};

PyMODINIT_FUNC PyInit_host_in_c(void) { return PyModuleDef_Init(&definition); }
