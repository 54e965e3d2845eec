# One thread's cache and scratch.

from tokenloom.kernels.base cimport Buffer, Piece, u16, u32
from tokenloom.kernels.encoding.cache cimport WINDOW, Cache, Window
from tokenloom.kernels.models.model cimport ModelRun
from tokenloom.kernels.splitting.pipeline cimport PipelineRun


cdef class Workspace:
    cdef Cache cache
    cdef Window chunks, fragments
    cdef PipelineRun pipeline
    cdef ModelRun model
    cdef list errors
    cdef Workspace next_idle

    cdef Buffer text, segments, kinds, cuts  # of the part being encoded
    cdef Buffer fragment_list, fragment_ends  # Piece, and where its ids end in `results`
    cdef Buffer results  # the ids of the chunks that missed
    cdef Buffer staged   # Unigram: ids that have yet to be checked against the running score
    cdef Buffer ids      # the output of a call for one text
    # For the model: fragments that missed, which end at WINDOW, and from there the direct chunks.
    cdef Piece queue[2 * WINDOW]
    cdef u32 ends[2 * WINDOW]
    cdef u16 direct_misses[WINDOW]
    cdef u16 divided[WINDOW]       # misses that go through the pipeline
    cdef u16 token_chunks[WINDOW]  # misses that hold an added token
    cdef size_t direct_count, token_chunk_count
    cdef double score     # Unigram's running score
    cdef size_t counted   # ids that were counted and not kept

    cdef void shrink(self) noexcept nogil
