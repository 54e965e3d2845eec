from libc.stdint cimport int64_t
from libc.string cimport memcpy

from tokenloom.kernels.base cimport PADDING, Buffer, Text, u8, u32, u64

ctypedef const int64_t* Offsets


cdef class IdLines:
    cdef u64 opening, closing
    cdef size_t opening_size, closing_size
    cdef bytearray words  # a u64 for each id up to `last`: its digits and the separator
    cdef u32 last
    cdef Buffer numbers   # the words of all ids, end to end
    cdef Buffer places    # u64: where each starts in `numbers`
    cdef bytearray room

    cdef int write_numbers(self, memoryview ids) except -1


cdef inline void copy_padded(u8* out, Text data, size_t size) noexcept nogil:
    """Both have PADDING. Most rows fit in it, and so take one fixed move."""
    memcpy(out, data, PADDING)
    if size > PADDING:
        memcpy(out, data, size)
