# The one hash of byte strings. Whoever uses it also compares the bytes.

from tokenloom.kernels.base cimport Text, u64
from tokenloom.kernels.cpu cimport load64


cdef inline u64 mix(u64 state, u64 word) noexcept nogil:
    state = (state ^ word) * 0x9E3779B97F4A7C15ULL
    return state ^ state >> 32


cdef inline u64 low_bytes(u64 word, size_t count) noexcept nogil:
    """The first `count` bytes, for a count of at most 8."""
    return word & (((<u64>1 << 4 * count) << 4 * count) - 1)


cdef inline u64 hash_text(Text text, size_t size) noexcept nogil:
    """The high bits are the best. May read 16 bytes past the text."""
    cdef u64 state = size * 0xC2B2AE3D27D4EB4FULL
    while size > 16:
        state = mix(mix(state, load64(text)), load64(text + 8))
        text += 16
        size -= 16
    cdef size_t first = min(size, <size_t>8)
    state = mix(state, low_bytes(load64(text), first))
    return (state ^ low_bytes(load64(text + 8), size - first)) * 0xD6E8FEB86659FD93ULL


cdef inline bint same_text(Text left, Text right, size_t size) noexcept nogil:
    """May read 16 bytes past both."""
    cdef u64 differ = 0
    while size > 16:
        differ |= (load64(left) ^ load64(right)) | (load64(left + 8) ^ load64(right + 8))
        left += 16
        right += 16
        size -= 16
    cdef size_t first = min(size, <size_t>8)
    differ |= low_bytes(load64(left) ^ load64(right), first)
    return (differ | low_bytes(load64(left + 8) ^ load64(right + 8), size - first)) == 0
