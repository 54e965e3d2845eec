# The bytes that each id decodes to.

from tokenloom.kernels.base cimport Buffer, Text, u8, u32

cdef enum:
    ENTRY_BYTES = 16
    PRESENT = 128  # above the flags of engine.decoding.pieces.Skip

# A short surface that is never skipped is the entry itself: up to 15 bytes, then `inline_size`.
# Any other has an `inline_size` of 0 and lives in the arena. All zeros is a gap in the ids.
ctypedef struct Entry:
    u32 start
    u32 size
    u8 flags
    u8 unused[6]
    u8 inline_size
ctypedef Entry* Entries


cdef class Surfaces:
    cdef Entry* entries  # count + 1 of them: the last is a gap, and stands for every bad id
    cdef readonly u32 count
    cdef Buffer arena
    cdef bint skips_end_runs  # a skipped id still parts the byte tokens on its two sides

    cdef int store(self, u32 token, Text text, size_t size, u8 flags) except -1


cdef inline bint is_gap(Entry* entry) noexcept nogil:
    return not entry.inline_size and not entry.flags


cdef inline bint is_skipped(Entry* entry, u8 skip) noexcept nogil:
    return not entry.inline_size and entry.flags & skip


cdef inline size_t surface_size(Entry* entry) noexcept nogil:
    return entry.inline_size or entry.size


cdef inline Text surface_text(Entry* entry, Buffer* arena) noexcept nogil:
    return <Text>entry if entry.inline_size else <Text>arena.data + entry.start
