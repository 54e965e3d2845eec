# What the training kernels share. They raise where the encoding kernels return a status.

from cpython.exc cimport PyErr_CheckSignals
from libc.stdlib cimport calloc

from tokenloom.kernels.cpu cimport want_huge_pages

cdef enum:
    # A long loop calls `breathe` when its counter has none of these bits.
    BREATH_MASK = 0xFFFFF


cdef inline int breathe() except -1:
    """Let other threads run, and raise on Ctrl-C."""
    with nogil:
        pass
    return PyErr_CheckSignals()


cdef inline void* zeroed(size_t count, size_t item_size) except NULL nogil:
    cdef void* memory = calloc(count + 1, item_size)
    if memory == NULL:
        with gil:
            raise MemoryError
    # Large arrays are read at random, so small pages would thrash the TLB.
    if count * item_size >= 1 << 26:
        want_huge_pages(memory, count * item_size)
    return memory
