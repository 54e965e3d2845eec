cimport cython

from tokenloom.kernels.base cimport Piece, Text, u32
from tokenloom.kernels.charsets cimport CharSet
from tokenloom.kernels.encoding.workspace cimport Workspace
from tokenloom.kernels.inputs.walker cimport Walk
from tokenloom.kernels.splitting.pipeline cimport Pipeline
from tokenloom.kernels.tokens cimport Tokens


@cython.final
cdef class UnsplitWalker:
    cdef Tokens tokens
    cdef Pipeline normalizer
    cdef u32 unknown
    cdef CharSet marks

    # As `Walker.add_segment`. False if the ids do not spell the segment, and then it takes none.
    cdef bint add_segment(self, Piece segment, u32 edges, Workspace work, Walk* walk) noexcept nogil
    cdef u32 word_size(self, Text text, u32 room) noexcept nogil
