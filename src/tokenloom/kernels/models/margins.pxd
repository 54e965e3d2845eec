# `encode_many` serves the cache. For each fragment it emits the best path from 0, with one unknown
# id a character, and then TRAILER | limit: the path is the origin's whenever the outgoing score's
# magnitude is under that limit. With a limit of 0 the ids mean nothing, and `encode` must be used.

from tokenloom.kernels.base cimport Piece, Status, Text, u32
from tokenloom.kernels.models.lattice cimport Edge
from tokenloom.kernels.models.model cimport ModelRun
from tokenloom.kernels.models.unigram cimport UnigramModel

# The best and the second best candidate for a position, and the best one's last edge.
ctypedef struct Cell:
    double best
    double runner_up
    Edge edge
ctypedef Cell* Cells


cdef class CachingUnigram(UnigramModel):
    cdef Status encode_group(self, Text text, Piece* pieces, size_t count, u32* ends, ModelRun* run) noexcept nogil
    cdef u32* trace(self, Text text, Cell* cells, u32 start, u32 end, u32* out) noexcept nogil
