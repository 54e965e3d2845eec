from libc.stdint cimport int64_t

ctypedef const int64_t* Offsets


cdef class IdLines:
    cdef bytes opening, closing
    cdef char separator
    cdef bytearray room
