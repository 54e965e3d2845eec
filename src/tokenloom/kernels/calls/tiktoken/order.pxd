from tokenloom.kernels.base cimport Span, Text, u32, u64
from tokenloom.kernels.tokens cimport Tokens

ctypedef struct Entry:
    u64 head  # the first eight bytes, as a number that sorts as they do
    Text text
    u32 size
    u32 id
ctypedef Entry* Entries
ctypedef const void* Compared


cdef class SortedTokens:
    cdef Tokens tokens
    cdef Entries entries
    cdef u32 count

    # The places in `entries` of the tokens that start with the text.
    cdef Span starting_with(self, Text text, size_t size) noexcept
