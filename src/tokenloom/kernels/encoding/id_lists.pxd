from cpython.object cimport PyObject, PyTypeObject

from tokenloom.kernels.base cimport Text

ctypedef PyObject** Objects

cdef extern from "Python.h":
    Objects items_of "PySequence_Fast_ITEMS"(object sequence)
    void keep "Py_INCREF"(PyObject* item)
    PyObject* new_int "PyLong_FromLong"(long value) except NULL
    PyObject* start_object "PyObject_Init"(PyObject* room, PyTypeObject* kind)
    PyTypeObject PyLong_Type
    ctypedef struct PyLongObject:
        pass
    ctypedef unsigned int digit

ctypedef PyLongObject* Ints
ctypedef PyObject* Object
ctypedef digit* Digits

cdef enum:
    SMALL_INTS = 257
    KEPT_INTS = 0x48000  # the largest vocabularies in common use; an id past these gets a new int

# The ids have `width` bytes each: 2 or 4.
cdef list list_of_ids(Text ids, size_t count, size_t width)
