# A checked Vocabulary, with a hash index from a token's bytes to its id.

from tokenloom.kernels.base cimport Text, u8, u32, u64

# definition.TokenKind
cdef enum:
    ABSENT, NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE, LITERAL

cdef enum:
    MILE = 32

ctypedef struct TokenTable:
    Text data             # followed by PADDING readable bytes
    const u32* starts     # count + 1 of them
    const u8* kinds
    const double* scores  # NULL if there are none
    u32 count
    u32 longest           # in bytes
    u32* slots
    u32 slot_shift
    u32* milestones       # the start of every MILE-th token, and twice the end
ctypedef const TokenTable* TokenTableRef


cdef class Tokens:
    cdef TokenTable table
    cdef readonly object vocabulary
    cdef bytes padded
    cdef bytearray milestones
    cdef void* block


# The highest id of any kind but ABSENT and LITERAL with these bytes, or NO_TOKEN.
# May read 16 bytes past the text.
cdef u32 find_token(TokenTableRef table, Text text, size_t size) noexcept nogil
# Start to fetch what `find_token` will read first.
cdef void expect_token(TokenTableRef table, Text text, size_t size) noexcept nogil


cdef inline Text token_text(TokenTableRef table, u32 token) noexcept nogil:
    return table.data + table.starts[token]


cdef inline u32 token_size(TokenTableRef table, u32 token) noexcept nogil:
    return table.starts[token + 1] - table.starts[token]
