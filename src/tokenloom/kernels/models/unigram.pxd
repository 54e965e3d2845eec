# Unigram. `encode` runs the origin's own arithmetic from `run.score`, and fuses unknown runs.
#
# In the tokenizers dialect, the unknown token's own text, if it can match, fuses with unknown
# neighbours: for cutting, its first and last characters count as unknown ones.

from tokenloom.kernels.base cimport Status, Text, u32
from tokenloom.kernels.models.lattice cimport Lattice
from tokenloom.kernels.models.model cimport Model, ModelRun

cdef enum:
    TRAILER = 0x800000
    REBASE_AT = 100000


cdef class UnigramModel(Model):
    # For each id, what it adds to the running score where `margins` emits it. The bytes of a
    # character add the unknown score once, on the first. One more score follows, which is 0.
    cdef const double* scores
    cdef bint single_precision
    cdef u32 unknown_id  # NO_TOKEN if there is none

    cdef Lattice lattice
    cdef const double* edge_scores  # by an edge's token
    cdef double largest_score       # in magnitude
    cdef bint byte_fallback
    cdef bint plain_unknowns        # an unknown character is spelled alike in any company
    cdef u32 byte_ids[256]
    cdef bytearray score_storage

    # Append the ids of a path over text[start:end]. Its edges' tokens are the last `count` of the
    # `end - start` slots that follow `run.ids`, reserved with `reserve_tokens`.
    cdef Status spell(self, Text text, u32 start, u32 end, u32 count, ModelRun* run) noexcept nogil
    # The same, where each slot holds the token that ends with its byte.
    cdef Status spell_back(self, Text text, u32 start, u32 end, ModelRun* run) noexcept nogil

    cdef double read_scores(self) except *
    cdef Status spell_unknown(self, Text text, u32 start, u32 end, ModelRun* run) noexcept nogil
    cdef Status relax(self, Text text, u32 size, u32* last_tokens, ModelRun* run) noexcept nogil


cdef inline double rounded(double value, bint single_precision) noexcept nogil:
    """A float64 sum of two float32 values, rounded to float32, is their float32 sum."""
    return <float>value if single_precision else value
