from tokenloom.kernels.base cimport Buffer
from tokenloom.kernels.decoding.decoder cimport Cursor, Decoder


cdef class StreamDecoder:
    cdef Decoder decoder
    cdef Cursor cursor
    cdef Buffer ids
    cdef Buffer pending  # the end of the text, of which the first `sent` bytes are out already
    cdef size_t sent
    cdef size_t position
    # An `engine.decoding.sieve.Sieve`, for as long as settled text needs one, or else None.
    cdef object sieve
    cdef bint holds_all  # the plan's `finish` needs the whole text, so none is settled before the end

    cdef int open(self, Decoder decoder, object prompt_ids, object skip, object stop) except -1
    cdef int count_from_here(self) except -1
    cdef object take_ids(self, object ids)
    cdef str take_settled(self)
    cdef str ending(self)
