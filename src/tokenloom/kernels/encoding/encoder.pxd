# Encodes whole texts, for one choice of the special tokens that may match.

from tokenloom.kernels.encoding.added cimport AddedTokens
from tokenloom.kernels.base cimport Buffer, Status, u32
from tokenloom.kernels.normalizers.cleanup cimport Cleanup
from tokenloom.kernels.encoding.program cimport Program
from tokenloom.kernels.encoding.scan cimport Cuts
from tokenloom.kernels.encoding.source cimport Source
from tokenloom.kernels.encoding.workspace cimport Workspace

cdef enum:
    PART = 0x8000  # a long text is read in parts of about so many units
    LONGEST_WITH_GIL = 2048
    # Beside the edges: add the template's tokens at the edges; count the ids and drop them.
    WITH_TEMPLATE = 8
    ONLY_COUNT = 16

cdef extern from "<stdint.h>":
    const size_t NO_LIMIT "SIZE_MAX"


cdef class Encoder:
    cdef readonly Program program
    cdef readonly AddedTokens added  # those found in raw text, or None
    cdef readonly Cuts part_cuts     # safe for `added` as well
    cdef readonly Cleanup cleanup    # or None
    cdef bytes template              # its ids, as u32
    cdef const u32* opening
    cdef const u32* closing
    cdef readonly size_t opening_count, closing_count

    # Point `source` at a str or at bytes. Returns the object that must outlive it.
    cdef object view(self, object text, Source* source)
    # Append the ids of a text, or of a stretch between `part_cuts`. May stop once there are over
    # `limit`, and then leaves out the template's closing tokens.
    cdef Status encode(self, const Source* source, u32 flags, size_t limit, Workspace work, Buffer* out) noexcept nogil
    cdef Status encode_part(self, const Source* source, u32 edges, Workspace work, Buffer* out) noexcept nogil
    # Replace the content of `work.ids` by the ids of one whole text, or raise.
    cdef int encode_text(self, object text, u32 flags, size_t limit, Workspace work) except -1
    cpdef list to_list(self, object text, bint with_template, size_t limit=*)
    cpdef size_t count(self, object text, bint with_template, size_t limit=*) except? 0


cdef int raise_for(Status status, Workspace work, const Source* source, str where) except -1
