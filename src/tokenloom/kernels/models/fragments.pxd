# Cuts a piece between characters that no token spans.

from tokenloom.kernels.base cimport Buffer, Piece, Status, Text, u8, u32, u64
from tokenloom.kernels.cpu cimport load32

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


cdef inline size_t span_bit(u64 left, u64 right) noexcept nogil:
    return (left << 29 ^ right) * 0x9E3779B97F4A7C15ULL >> (64 - SPAN_BITS)


cdef inline u32 has_span(Text bits, u32 left, u32 right) noexcept nogil:
    cdef size_t bit = span_bit(left, right)
    return load32(bits + bit // 32 * 4) >> bit % 32 & 1


cdef inline u32 is_spanned(Text bits, bint has_partial, u32 left, u32 last_byte, u32 right) noexcept nogil:
    """1 if a token may span two characters, each given as its bytes."""
    cdef u32 spanned = has_span(bits, left, right)
    if has_partial:
        spanned |= has_span(bits, left, right & 0xFF) | has_span(bits, last_byte, right & 0xFFFF)
    return spanned
