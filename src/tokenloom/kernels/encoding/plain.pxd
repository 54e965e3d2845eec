# Recognises, without a branch, a short chunk that the pipeline would hand on as one piece.

from tokenloom.kernels.base cimport Text, u8, u16, u32

cdef enum:
    ROW = 256
    PLAIN_START = ROW


cdef class PlainChunks:
    cdef bytes storage
    # A state is the offset of its row, and a column is a byte of a cache key. Column 0 is padding.
    # Column 1, which no key holds, says whether the text so far is one piece.
    cdef const u16* moves
    cdef bint drops_space  # a space that starts the chunk is no part of the piece
    cdef bint lowers


cdef inline bint is_plain(const u16* moves, Text key) noexcept nogil:
    cdef u32 state = PLAIN_START, i
    for i in range(15):
        state = moves[state + key[i]]
    return moves[state + 1] != 0


cdef inline void lower_ascii(u8* text, size_t size) noexcept nogil:
    cdef size_t i
    for i in range(size):
        text[i] |= (<u8>(text[i] - 0x41) < 26) << 5
