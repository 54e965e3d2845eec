from tokenloom.kernels.base cimport NO_MEMORY, OK, Buffer, Piece, Status, Text, reserve, u8, u16, u32
from tokenloom.kernels.models.fragments cimport Fragmenter
from tokenloom.kernels.models.model cimport Model
from tokenloom.kernels.splitting.pipeline cimport Pipeline
from tokenloom.kernels.encoding.plain cimport PlainChunks
from tokenloom.kernels.encoding.workspace cimport Workspace

cdef enum:
    # A shorter piece is merged whole: cutting it would cost more than it saves.
    SHORTEST_TO_CUT = 16
    SHORTEST_TO_CUT_BEYOND_ASCII = 6


cdef class Misses:
    cdef Pipeline pipeline
    cdef Model model
    cdef Fragmenter fragmenter  # None if pieces must stay whole
    cdef PlainChunks plain      # or None
    cdef size_t width           # of an id in the cache, in bytes

    # Put the ids of the chunks that missed in `work.results`, and where they are in the window's.
    # Chunks that hold an added token are only listed, in `work.token_chunks`.
    cdef Status encode(self, Workspace work) noexcept nogil

    cdef Status divide(self, size_t miss, Workspace work) noexcept nogil
    cdef Status add_fragments(self, Text text, Piece piece, Buffer* out) noexcept nogil
    cdef Status run_window(self, size_t first, size_t count, size_t direct, Workspace work) noexcept nogil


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
