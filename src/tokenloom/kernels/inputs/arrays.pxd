from cpython.object cimport PyObject

from tokenloom.kernels.inputs.columns cimport I64s
from tokenloom.kernels.inputs.layout cimport Layout, Shape

ctypedef Py_ssize_t Sizes[3]

# Where the next row goes in each array. All but `ids` may be NULL.
ctypedef struct Cells:
    I64s ids
    I64s attention
    I64s types
    I64s specials
    I64s offsets
ctypedef Cells* CellsRef

# How an array starts in numpy's ABI. The buffer protocol costs more than filling a short row.
ctypedef struct Array:
    PyObject head
    I64s data
ctypedef Array* ArrayRef

# PyArray_Empty, and its fixed place in the table of numpy's C API. It takes over `kind`'s reference.
ctypedef object (*Empty)(int dimensions, Sizes sizes, PyObject* kind, int fortran_order)
cdef enum:
    EMPTY = 184

# Every row is padded to the longest, at least.
cdef dict arrays_of(Layout layout, const Shape* shape)
# For each row, the index of its text.
cdef list samples_of(Layout layout)
