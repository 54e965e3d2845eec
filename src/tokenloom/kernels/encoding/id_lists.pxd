from cpython.object cimport PyObject

from tokenloom.kernels.base cimport Text

ctypedef PyObject** Objects

cdef extern from "Python.h":
    Objects items_of "PySequence_Fast_ITEMS"(object sequence)
    void keep "Py_INCREF"(PyObject* item)
    PyObject* new_int "PyLong_FromLong"(long value) except NULL

# The ids have `width` bytes each: 2 or 4.
cdef list list_of_ids(Text ids, size_t count, size_t width)
