# All distinct words end to end, a symbol in each cell.

from tokenloom.kernels.base cimport u32, u64

cdef enum:
    # Stands between words, and for a letter that has no symbol.
    GAP = 0
    # Words that share a block of 1 << WEIGHT_SHIFT cells have the same count.
    WEIGHT_SHIFT = 5


cdef class Cells:
    cdef u32* symbols  # starts and ends with a GAP
    cdef u64* weights
    cdef readonly size_t size
    cdef readonly u64 total  # letters in the corpus, repeats included


cdef inline u64 weight_at(const u64* weights, size_t position) noexcept nogil:
    return weights[position >> WEIGHT_SHIFT]
