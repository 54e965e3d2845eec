# Everything that decides a segment's ids, and so everything that one cache is valid for.

from tokenloom.kernels.base cimport Buffer, Status, Text, u8, u32
from tokenloom.kernels.encoding.misses cimport Misses
from tokenloom.kernels.models.model cimport Model
from tokenloom.kernels.splitting.pipeline cimport Pipeline
from tokenloom.kernels.encoding.scan cimport Cuts
from tokenloom.kernels.encoding.workspace cimport Workspace


cdef class Program:
    cdef readonly Pipeline pipeline
    cdef readonly Model model
    cdef readonly Cuts cuts
    cdef Misses misses
    cdef readonly size_t width  # of an id in the output, in bytes
    cdef bint scored            # Unigram: cached ids hold only up to some running score
    cdef readonly bint carries_score  # and that score runs on through the whole segment
    cdef u32 edges_used
    cdef u8 end_matters[256]    # by a chunk's last byte: whether SEGMENT_END can change its ids
    cdef Workspace idle         # the first of a chain, or None

    cdef Workspace acquire(self)
    cdef int release(self, Workspace work) except -1
    # The text is not empty, and has PADDING after it.
    cdef Status encode_segment(self, Text text, size_t size, u32 edges, Workspace work, Buffer* out) noexcept nogil
    # Find the ids of every chunk in `work.chunks`.
    cdef Status fill_window(self, Workspace work) noexcept nogil
    # The same, and put them in `work.staged`, with where each chunk's end in `work.ends`.
    cdef Status stage_window(self, Workspace work) noexcept nogil
    cdef Status encode_uncached(self, size_t chunk, Workspace work, Buffer* out) noexcept nogil
    # Unigram: append the staged ids that hold for the running score, and encode the rest anew.
    cdef Status settle(self, size_t chunk, size_t end, Workspace work, Buffer* out) noexcept nogil
