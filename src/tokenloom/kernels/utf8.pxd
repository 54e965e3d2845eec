# Characters in text that is known to be valid UTF-8.

from tokenloom.kernels.base cimport Text, u8, u32


cdef inline bint continues(u8 byte) noexcept nogil:
    return (byte & 0xC0) == 0x80


cdef inline u32 char_size(u8 lead) noexcept nogil:
    return 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)


cdef inline u32 read_char(Text at) noexcept nogil:
    cdef u32 lead = at[0]
    if lead < 0x80:
        return lead
    if lead < 0xE0:
        return (lead & 0x1F) << 6 | at[1] & 0x3F
    if lead < 0xF0:
        return (lead & 0x0F) << 12 | (at[1] & 0x3F) << 6 | at[2] & 0x3F
    return (lead & 0x07) << 18 | (at[1] & 0x3F) << 12 | (at[2] & 0x3F) << 6 | at[3] & 0x3F


cdef inline u32 write_char(u8* at, u32 code) noexcept nogil:
    """Return how many bytes were written."""
    if code < 0x80:
        at[0] = code
        return 1
    cdef u32 size = 2 + (code >= 0x800) + (code >= 0x10000), i
    for i in range(size - 1, 0, -1):
        at[i] = 0x80 | code & 0x3F
        code >>= 6
    at[0] = (0xF00 >> size) | code
    return size
