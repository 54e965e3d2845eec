from tokenloom.kernels.base cimport Buffer
from tokenloom.kernels.decoding.decoder cimport Cursor, Decoder


cdef class Stream:
    cdef readonly Decoder _decoder
    cdef Cursor cursor
    cdef Buffer ids
    cdef Buffer pending  # the end of the text, of which the first `sent` bytes are out already
    cdef size_t sent
    cdef size_t position
    cdef bint holds_all
    cdef public bint _sifts

    cdef int count_from_here(self) except -1
    cdef object take_ids(self, object ids)
    cdef str take_settled(self)
