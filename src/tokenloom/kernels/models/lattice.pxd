# Every token that occurs in a stretch of text: the edges among which Unigram chooses.

from tokenloom.kernels.base cimport Text, u8, u32, u64
from tokenloom.kernels.models.model cimport ModelRun
from tokenloom.kernels.trie cimport Trie

cdef enum:
    WINDOW = 1024  # edges are found for so many bytes at a time
    STOP = 0xFF    # a byte that no token crosses
    # What each of a ModelRun's scratch buffers holds.
    COPY = 0
    UNSORTED = 1
    EDGES = 2
    CELLS = 3

# From the low bits: a token (24), where it starts in the window (16), and where it ends.
ctypedef u64 Edge
ctypedef Edge* Edges

# Arrays with an item for each byte of a window.
ctypedef u8 WindowBytes[WINDOW + 32]
ctypedef u32 WindowWords[WINDOW + 1]
ctypedef Edge WindowEdges[WINDOW]


cdef class Lattice:
    cdef Trie trie
    cdef u32* after_char  # for each code point, the slot that it leads to from the root, less one
    cdef u32 longest
    cdef u32 unknown      # the token of a character that has none: one past the last id

    # Fill scratch[EDGES] with the edges that start in text[:size], by start and then by end, for
    # a size of at most WINDOW. A STOP must follow somewhere. False if memory ran out.
    cdef bint find_edges(self, Text text, u32 size, ModelRun* run) noexcept nogil

    # The same for the first window of any text. Returns its size, or 0 if memory ran out.
    cdef u32 find_window(self, Text text, u32 size, ModelRun* run) noexcept nogil


cdef inline Edge make_edge(u32 token, u64 start, u64 end) noexcept nogil:
    return token | start << 24 | end << 40


cdef inline u32 edge_token(Edge edge) noexcept nogil:
    return edge & 0xFFFFFF


cdef inline u32 edge_start(Edge edge) noexcept nogil:
    return edge >> 24 & 0xFFFF


cdef inline u32 edge_end(Edge edge) noexcept nogil:
    return edge >> 40
