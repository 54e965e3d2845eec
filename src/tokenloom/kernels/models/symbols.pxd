# How BPE starts: a piece becomes one symbol for each byte or character.

from tokenloom.kernels.base cimport Buffer, Status, Text, u8, u32
from tokenloom.kernels.tokens cimport Tokens, TokenTable
from tokenloom.kernels.trie cimport Trie

# A symbol is a token's id or, above those, a private number for a character that has no token
# but may still merge, or last of all `missing`.
cdef class Symbols:
    cdef readonly Tokens tokens
    cdef readonly bytes usable  # for each id, 1 if text may match it
    cdef readonly u32 missing
    cdef readonly bint byte_level, falls_back_late, byte_fallback, fuse_unknown
    cdef readonly bytes prefix, suffix
    cdef Text is_usable, prefix_text, suffix_text  # the three above, for use without the GIL
    cdef size_t prefix_size, suffix_size
    cdef bint must_spell
    cdef u32 unknown_id
    cdef u32 byte_tokens[256]
    cdef u32* by_code           # the symbol plus one of each bare byte or character, or 0
    cdef u32 plain[256]         # the symbol of a byte that is one by itself, or `missing`
    cdef u32 final[256]         # the same with the suffix
    cdef u8 starts_whole[256]   # 1 for the first bytes of user-defined tokens
    cdef Trie whole             # the user-defined tokens, once they apply

    cdef u32 find(self, Text text, size_t size) noexcept nogil
    # Replace the content of `out` by the symbols, and of `offsets` by where each starts and the
    # last ends. `ends` says which ends of its piece the text has.
    cdef Status start(self, Text text, u32 size, u32 ends, Buffer* out, Buffer* offsets) noexcept nogil
    # The same with no offsets, and quicker. False unless every byte is a token by itself.
    cdef bint start_plainly(self, Text text, u32 size, u32 ends, Buffer* out) noexcept nogil
    cdef bint has_bytes(self, Text text, size_t size) noexcept nogil
