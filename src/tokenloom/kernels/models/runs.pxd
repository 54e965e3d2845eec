from tokenloom.kernels.base cimport Buffer, Piece, Text

cdef enum:
    MARGIN = 4096   # bytes that are kept at each end of a run
    STRIDE = 26880  # 2**8 * 3 * 5 * 7: the tokens of a run are likely to repeat within a divisor
    SHORTEST_RUN = 0x10000

# How many bytes after the first MARGIN can be left out of a piece that is nearly all one run, or 0.
cdef size_t surplus_of(Text text, size_t size) noexcept nogil
# `merged` has the Pieces of the text without its surplus. Append the ids of the whole text.
# False, with nothing appended, if the tokens do not repeat as they must or memory ran out.
cdef bint restore_surplus(Buffer* merged, size_t surplus, Buffer* ids) noexcept nogil
