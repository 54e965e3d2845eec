# Finds added tokens in text, by the rules of tokenizers.

from tokenloom.kernels.base cimport SEGMENT_END, SEGMENT_START, Buffer, Piece, Status, Text, u8, u32
from tokenloom.kernels.charsets cimport CharSet
from tokenloom.kernels.trie cimport Trie

cdef enum:
    MAX_PROBES = 4
    BLOCK = 64

ctypedef u8 BlockFlags[BLOCK]

# Ranges for a token's first two bytes. Every token meets some probe.
ctypedef struct Probe:
    u8 first
    u8 first_span
    u8 second
    u8 second_span

ctypedef struct Entry:
    u32 token  # NO_TOKEN if it stays text
    u32 lstrip
    u32 rstrip
    u32 single_word
ctypedef const Entry* Entries

# How far `split` has come.
ctypedef struct Progress:
    size_t emitted     # where the last piece ended
    size_t spaces_end  # of the whitespace that `rstrip` last crossed
ctypedef Progress* ProgressRef


cdef class AddedTokens:
    cdef Trie trie  # to an index of `entries`
    cdef bytes entries
    cdef Entries entry
    cdef Probe probes[MAX_PROBES]
    cdef size_t probe_count
    cdef CharSet spaces, word

    # Append a Piece, counted from `text`, for each token found (with the whitespace that it
    # absorbs) and for each non-empty stretch between them. The text has PADDING after it.
    cdef Status split(self, Text text, size_t size, Buffer* pieces) noexcept nogil

    cdef bint accept(self, Text text, size_t size, size_t start, size_t end, Entry entry, Progress* progress, Buffer* pieces) noexcept nogil


cdef inline u32 edges_of(Piece segment, size_t size, u32 edges) noexcept nogil:
    """The real ends of a segment of a text that has `size` bytes and these `edges`."""
    cdef u32 start = SEGMENT_START if segment.start else edges & ~SEGMENT_END
    return start | (SEGMENT_END if segment.end < size else edges & SEGMENT_END)
