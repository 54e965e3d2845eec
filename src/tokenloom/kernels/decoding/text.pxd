from tokenloom.kernels.base cimport Text, U8s, u8, u16, u32

cdef enum:
    BLOCK = 64
    SHORT = 48  # up to here, a character at a time is faster than a block
ctypedef u32 ShortCodes[SHORT]
ctypedef u8 Bytes[BLOCK + 2]
ctypedef u16 Codes[BLOCK]

# Read UTF-8 that has PADDING after it. What is broken becomes U+FFFD: one for each byte if
# `per_byte`, and otherwise one for each sequence, as in Python.
cdef str make_str(U8s text, size_t size, bint per_byte)

# How many bytes at the end, at most three, could still become a character.
cdef size_t unfinished_size(Text text, size_t size) noexcept nogil
