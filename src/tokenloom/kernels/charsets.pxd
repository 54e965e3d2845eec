from tokenloom.kernels.base cimport u8, u32

cdef enum:
    CODE_POINTS = 0x110000


cdef class CharSet:
    # Ascending u32: the set is [bounds[0], bounds[1]), [bounds[2], bounds[3]) and so on.
    cdef readonly bytes bounds
    cdef const u32* edges
    cdef size_t edge_count

    cdef bint has(self, u32 code) noexcept nogil
