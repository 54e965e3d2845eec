# Finds where in a text each of its tokens came from.

cimport cython

from tokenloom.kernels.base cimport Buffer, Piece, Span, Status, Text, u32
from tokenloom.kernels.charsets cimport CharSet
from tokenloom.kernels.encoder cimport Encoder
from tokenloom.kernels.source cimport Source
from tokenloom.kernels.tokens cimport TokenTable
from tokenloom.kernels.workspace cimport Workspace

cdef enum:
    NO_WORD = 0x7FFFFFFF

ctypedef struct Token:
    u32 id
    Span span       # before trimming
    u32 word
    u32 slot        # its item of the template
    u32 spelling    # if its piece is the text that it matched: 1 + where that is in `spellings`
    u32 leading     # how many spaces its piece starts with, if offsets are trimmed
    u32 trailing
ctypedef Token* TokenRef

# The walk over one part of a text.
ctypedef struct Walk:
    Buffer* tokens
    Buffer* spellings  # each is its size, as a u32, and then its text
    Text ids           # those that the encoder gave for the part
    size_t id_count
    size_t next_id
    size_t width
    u32 base           # where the segment starts in the part
    u32 words          # how many have begun
    u32 opening        # where in the piece the last one began
ctypedef Walk* WalkRef


cdef class Aligned:
    cdef Buffer tokens, spellings


@cython.final
cdef class Aligner:
    cdef const TokenTable* table
    cdef object owner, map_back
    cdef CharSet spaces
    cdef bytearray known_storage
    cdef Text known  # NULL unless unknown tokens are runs
    cdef u32 unknown, prefix_size, suffix_size
    cdef bint byte_level, plain_bytes, spells_unknown, one_piece, marks_words, trims, may_lag

    # Append the tokens of one text. With a limit, it may leave out any past the first so many or,
    # if `from_end`, before the last so many.
    cdef int align(self, Encoder encoder, object text, bint in_bytes, size_t limit, bint from_end, Aligned out) except -1
    cdef Status align_source(self, Encoder encoder, const Source* source, bint in_bytes, size_t limit, bint from_end, Workspace work, Aligned out) noexcept nogil
    cdef Status align_parts(self, Encoder encoder, const Source* source, size_t start, bint in_bytes, size_t limit, Workspace work, Aligned out) noexcept nogil
    cdef Status align_part(self, Encoder encoder, const Source* part, u32 edges, Workspace work, Walk* walk) noexcept nogil
    cdef Status align_segment(self, Encoder encoder, Piece segment, u32 edges, double score, Workspace work, Walk* walk) noexcept nogil
    cdef bint follow(self, Text text, Span* origins, Piece piece, Walk* walk) noexcept nogil
    cdef u32 spelled_size(self, u32 token, Text text, u32 room, bint is_first) noexcept nogil
    cdef u32 unknown_run(self, Text text, u32 room, Walk* walk, size_t next_id) noexcept nogil
    cdef Status ask_model(self, Encoder encoder, Piece piece, Workspace work, Walk* walk) noexcept nogil
    cdef Status add_spelled(self, u32 token, Span span, Text text, u32 size, Walk* walk) noexcept nogil
    cdef void count_spaces(self, Token* token, Text text, size_t size, bint raw) noexcept nogil


cdef inline Span trimmed(const Token* token, bint is_first, bint keeps_prefix_space) noexcept nogil:
    cdef Span span = token.span
    if token.leading > (keeps_prefix_space and (is_first or span.start == 0)):
        span.start = min(span.start + token.leading, span.end)
    if token.trailing and span.end >= token.trailing:
        span.end = max(span.end - token.trailing, span.start)
    return span
