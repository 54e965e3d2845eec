# The bytes that each id decodes to.

from tokenloom.kernels.base cimport Buffer, Text, u8, u32

cdef enum:
    ENTRY_BYTES = 16

# A surface of 1 to 15 bytes is the entry itself, with its size in the low half of `tag`. Any other
# lives in the arena. The high half has the flags of engine.decoding.pieces.Skip. All zeros is a gap.
ctypedef struct Entry:
    u32 start
    u32 size
    u8 present
    u8 unused[6]
    u8 tag
ctypedef Entry* Entries


cdef class Surfaces:
    cdef Entry* entries  # count + 1 of them: the last is a gap, and stands for every bad id
    cdef readonly u32 count
    cdef Buffer arena
    cdef bint skips_end_runs  # a skipped id still parts the byte tokens on its two sides

    cdef int store(self, u32 token, Text text, size_t size, u8 flags) except -1


cdef inline size_t inline_size(Entry* entry) noexcept nogil:
    return entry.tag & 15


cdef inline bint is_gap(Entry* entry) noexcept nogil:
    return not entry.tag and not entry.present


cdef inline bint is_skipped(Entry* entry, u8 skip) noexcept nogil:
    return entry.tag >> 4 & skip


cdef inline size_t surface_size(Entry* entry) noexcept nogil:
    return inline_size(entry) or entry.size


cdef inline Text surface_text(Entry* entry, Buffer* arena) noexcept nogil:
    return <Text>entry if inline_size(entry) else <Text>arena.data + entry.start
