# Finds added tokens in text, by the rules of tokenizers.

from tokenloom.kernels.base cimport Buffer, Status, Text


cdef class AddedTokens:
    # Append a Piece, counted from `text`, for each token found (with the whitespace that it
    # absorbs) and for each non-empty stretch between them. The text has PADDING after it.
    cdef Status split(self, Text text, size_t size, Buffer* pieces) noexcept nogil
