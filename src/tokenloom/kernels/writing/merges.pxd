from tokenloom.kernels.base cimport U32s
from tokenloom.kernels.tokens cimport Tokens, TokenTableRef


cdef class MergeList:
    cdef Tokens tokens
    cdef TokenTableRef table
    cdef bytearray storage
    cdef U32s triples
    cdef readonly size_t count
