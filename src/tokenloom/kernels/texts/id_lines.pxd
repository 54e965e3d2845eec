from libc.stdint cimport int64_t
from libc.string cimport memcpy

from tokenloom.kernels.base cimport PADDING, Text, u8, u32, u64

cdef enum:
    TILE = 1024  # bytes or ids: what is worked on at once stays in the nearest cache

ctypedef const int64_t* Offsets
ctypedef u8 Tile8[TILE + PADDING]
ctypedef u64 Tile64[TILE]
ctypedef u32 Tile32[TILE + PADDING]


cdef class IdLines:
    cdef u64 opening, separator, closing
    cdef size_t opening_size, closing_size
    cdef u8 numbers[8 * TILE + PADDING]
    cdef Tile32 places  # where each id starts in `numbers`

    cdef inline u8* copy(self, u8* at, size_t start, size_t end) noexcept nogil
    cdef void spell(self, Text ids, size_t width, size_t count) noexcept nogil


cdef inline void copy_padded(u8* out, Text data, size_t size) noexcept nogil:
    """Both have PADDING. Most rows fit in it, and so take one fixed move."""
    memcpy(out, data, PADDING)
    if size > PADDING:
        memcpy(out, data, size)
