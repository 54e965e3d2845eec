# Everything that decides a segment's ids, and so everything that one cache is valid for.

from tokenloom.kernels.base cimport Buffer, Status, Text, u8, u16, u32
from tokenloom.kernels.base cimport NO_MEMORY, OK, reserve
from tokenloom.kernels.fragments cimport Fragmenter
from tokenloom.kernels.model cimport Model
from tokenloom.kernels.pipeline cimport Pipeline
from tokenloom.kernels.plain cimport PlainChunks
from tokenloom.kernels.scan cimport Cuts
from tokenloom.kernels.workspace cimport Workspace

cdef enum:
    # A shorter piece is merged whole: cutting it would cost more than it saves.
    SHORTEST_TO_CUT = 16
    SHORTEST_TO_CUT_BEYOND_ASCII = 6


cdef class Program:
    cdef readonly Pipeline pipeline
    cdef readonly Model model
    cdef readonly Cuts cuts
    cdef Fragmenter fragmenter  # None if pieces must stay whole
    cdef PlainChunks plain      # or None
    cdef readonly size_t width  # of an id in the output, in bytes
    cdef size_t cached_width
    cdef bint scored            # Unigram: cached ids hold only up to some running score
    cdef readonly bint carries_score  # and that score runs on through the whole segment
    cdef u32 edges_used
    cdef u8 end_matters[256]    # by a chunk's last byte: whether SEGMENT_END can change its ids
    cdef list idle

    cdef Workspace acquire(self)
    cdef int release(self, Workspace work) except -1
    # The text is not empty, and has PADDING after it.
    cdef Status encode_segment(self, Text text, size_t size, u32 edges, Workspace work, Buffer* out) noexcept nogil
    cdef Status encode_misses(self, Workspace work) noexcept nogil
    cdef Status encode_fragments(self, Workspace work) noexcept nogil
    cdef Status encode_uncached(self, size_t chunk, Workspace work, Buffer* out) noexcept nogil
    cdef Status settle(self, Workspace work, Buffer* out) noexcept nogil


cdef inline Status append_ids(Buffer* out, const u32* ids, size_t count, size_t width) noexcept nogil:
    if not reserve(out, 4 * count):
        return NO_MEMORY
    cdef u8* end = out.data + out.size
    cdef size_t i
    if width == 2:
        for i in range(count):
            (<u16*>end)[i] = ids[i]
    else:
        for i in range(count):
            (<u32*>end)[i] = ids[i]
    out.size += width * count
    return OK
