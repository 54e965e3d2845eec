# One thread's cache and scratch.

from tokenloom.kernels.base cimport Buffer, Piece, Span, u8, u16, u32
from tokenloom.kernels.cache cimport WINDOW, Cache, Window
from tokenloom.kernels.model cimport ModelRun
from tokenloom.kernels.pipeline cimport PipelineRun


cdef class Workspace:
    cdef Cache cache
    cdef Window chunks, fragments
    cdef PipelineRun pipeline
    cdef ModelRun model
    cdef list errors

    cdef Buffer text, segments, kinds, cuts  # of the part being encoded
    cdef Buffer fragment_list, fragment_ends  # Piece, and where its ids end in `results`
    cdef Buffer results  # the ids of the chunks that missed
    cdef Buffer staged   # Unigram: ids that have yet to be checked against the running score
    cdef Buffer ids      # the output of a call for one text
    cdef u8 is_plain[WINDOW]      # by miss
    cdef Piece direct[WINDOW]     # pieces that go straight to the model
    cdef u16 direct_misses[WINDOW]
    cdef Piece missed[WINDOW]     # fragments that go to the model
    cdef u32 ends[WINDOW]
    cdef double score     # Unigram's running score
    cdef size_t counted   # ids that were counted and not kept

    cdef void shrink(self) noexcept nogil
