from tokenloom.kernels.base cimport Buffer, Status, u32
from tokenloom.kernels.encoding.encoder cimport Encoder
from tokenloom.kernels.encoding.program cimport Program
from tokenloom.kernels.encoding.rows cimport Job
from tokenloom.kernels.encoding.workspace cimport Workspace

cdef enum:
    LONGEST_SHORT = 256  # units, so that even its bytes are no more than one window holds
    MOST_JOINED = 512    # rows
    FEWEST_SHARED = 4    # jobs: for fewer, making a ShortRows costs more than it saves

ctypedef const u32* CutCursor
ctypedef CutCursor* CutCursorSlot
ctypedef Status* StatusSlot


cdef class ShortRows:
    cdef Encoder encoder
    cdef Program program
    cdef size_t limit
    cdef Buffer joined, checked, cut_kinds, cuts, spans
    cdef u32 starts[MOST_JOINED + 1]  # of each row in `joined`
    cdef u32 chunk_ends[MOST_JOINED]  # how many chunks the window has up to each row's end
    cdef size_t declined              # so many more rows go one by one

    # Append the ids of the short rows with which `jobs` begins, set their `id_count`, and return
    # how many those are. May stop sooner, leaving the rest to `Encoder.encode`.
    cdef size_t encode(self, Job* jobs, size_t count, Workspace work, Buffer* out, Status* status) noexcept nogil

    cdef size_t join(self, Job* jobs, size_t count, Workspace work) noexcept nogil
    cdef size_t fill(self, size_t row, size_t count, CutCursorSlot cursor, Workspace work) noexcept nogil
    cdef Status finish(self, Job* jobs, size_t row, size_t stop, Workspace work, Buffer* out) noexcept nogil
    cdef inline Status take(self, size_t chunk, size_t end, Workspace work, Buffer* out) noexcept nogil
