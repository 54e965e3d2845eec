# SentencePiece's precompiled character map: a Darts double array whose values index replacements.

from tokenloom.kernels.base cimport Text, u32
from tokenloom.kernels.charsets cimport CharSet
from tokenloom.kernels.normalizers.tables cimport Images

cdef enum:
    HAS_VALUE = 0x100

ctypedef struct Darts:
    const u32* units
    size_t count
    Text replacements  # each ends with a NUL, and PADDING follows the last
ctypedef const Darts* DartsRef


cdef class Charsmap:
    cdef Darts darts
    cdef bytes units
    cdef bytes replacements
    # The keys of one character.
    cdef readonly Images singles
    # Of the longer keys: the characters that come first, not first, and not last.
    cdef readonly CharSet heads
    cdef readonly CharSet followers
    cdef readonly CharSet leaders
    # What their replacements start with, for keys that start in ASCII and for all, and end with.
    cdef readonly CharSet ascii_openers
    cdef readonly CharSet openers
    cdef readonly CharSet closers
    cdef readonly bint deletes  # one of those replacements is empty


cdef inline size_t base_of(u32 unit, size_t at) noexcept nogil:
    """The value of the unit at `at` is at this place, and a child at this XOR its label."""
    return at ^ (unit >> 10) << ((unit & 0x200) >> 6)


cdef inline size_t match_key(DartsRef darts, Text text, size_t size, bint shortest, Text* replacement) noexcept nogil:
    """The size of the longest or the shortest key that `text` starts with, or 0."""
    cdef size_t base = base_of(darts.units[0], 0), found = 0, at
    cdef u32 unit
    for at in range(size):
        base ^= text[at]
        if not text[at] or base >= darts.count or darts.units[base] & 0x800000FFU != text[at]:
            break
        unit = darts.units[base]
        base = base_of(unit, base)
        if unit & HAS_VALUE:
            found = at + 1
            replacement[0] = darts.replacements + (darts.units[base] & 0x7FFFFFFF)
            if shortest:
                break
    return found
