from tokenloom.kernels.base cimport Buffer, Text, U8s
from tokenloom.kernels.tokens cimport Tokens


cdef class Merges:
    cdef Tokens tokens
    cdef size_t prefix_size, most
    cdef Buffer room, triples
    cdef U8s text

    cdef int push(self, Text text, size_t size, size_t position) except -1
    cdef int add(self, size_t left_size, U8s right, size_t right_size, size_t position) except -1
    cdef int add_line(self, size_t size, size_t position) except -1
    cdef bytes result(self)
