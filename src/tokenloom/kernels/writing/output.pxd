# A file's bytes, as they are made.

from tokenloom.kernels.base cimport Buffer, U8s, u64
from tokenloom.kernels.cpu cimport lowest_bit, store64


cdef class Output:
    cdef Buffer buffer

    cdef int make_room(self, size_t size) except -1


cdef inline U8s room(Output out, size_t size) except NULL:
    """Where to write up to `size` bytes, and PADDING more that will not be kept."""
    if out.buffer.size + size >= out.buffer.capacity:
        out.make_room(size)
    return out.buffer.data + out.buffer.size


cdef inline void keep(Output out, U8s end) noexcept:
    out.buffer.size = end - out.buffer.data


cdef inline u64 eight_digits(u64 number) noexcept nogil:
    """A byte for each digit of a number below 10**8, the first digit lowest."""
    cdef u64 fours = number // 10000 | number % 10000 << 32
    cdef u64 high = (fours * 10486 >> 20) & 0x7F0000007FULL
    cdef u64 twos = high | (fours - 100 * high) << 16
    high = (twos * 103 >> 10) & 0x0F000F000F000FULL
    return high | (twos - 10 * high) << 8


cdef inline U8s put_number(U8s at, u64 number) noexcept nogil:
    """Write it in decimal, and return the end."""
    cdef u64 digits = eight_digits(number % 100000000)
    cdef int zeros = 0
    if number >= 100000000:
        at = put_number(at, number // 100000000)
    else:
        zeros = lowest_bit(digits | 1ULL << 56) >> 3
    store64(at, (digits | 0x3030303030303030ULL) >> 8 * zeros)
    return at + 8 - zeros
