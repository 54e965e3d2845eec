# A memoryview of uint16 or uint32, whose items are about to index a table.

from cpython.exc cimport PyErr_CheckSignals
from cpython.memoryview cimport PyMemoryView_GET_BUFFER
from libc.stdint cimport int64_t

from tokenloom.kernels.base cimport U16s, U32s

ctypedef const int64_t* Starts

ctypedef struct Numbers:
    const void* data
    bint is_narrow
    Py_ssize_t count
    Py_ssize_t table_size


cdef inline Numbers numbers_of(view, Py_ssize_t table_size):
    return Numbers(PyMemoryView_GET_BUFFER(view).buf, view.itemsize == 2, len(view), table_size)


cdef inline Py_ssize_t number_at(Numbers numbers, Py_ssize_t at) except -1:
    """Now and then it also looks for Ctrl-C."""
    cdef Py_ssize_t number
    if not at & 0xFFFFF:
        PyErr_CheckSignals()
    if 0 <= at < numbers.count:
        number = (<U16s>numbers.data)[at] if numbers.is_narrow else (<U32s>numbers.data)[at]
        if number < numbers.table_size:
            return number
    raise IndexError("a number lies outside its table")
