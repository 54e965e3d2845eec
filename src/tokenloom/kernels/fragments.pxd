# Cuts a piece between characters that no token spans.

from tokenloom.kernels.base cimport Buffer, Piece, Status, Text, u8, u32

cdef enum:
    SPAN_BITS = 20
    PLANE = 0x10000


cdef class Fragmenter:
    cdef bytearray storage
    cdef const u8* spanned   # a bit for the hash of each pair of neighbours in a token
    cdef bint has_partial    # some token spans a boundary with only part of a character
    cdef bytes known_table
    cdef const u8* known     # by code point below PLANE: 1 if the character is a token
    cdef u32 known_needed    # how many of the two characters at a cut must be

    # Append a Piece for each fragment, whose `token` says which ends of the piece it has.
    cdef Status cut(self, Text text, Piece piece, Buffer* out) noexcept nogil
