# Tokens that know where they came from.

cimport cython

from tokenloom.kernels.base cimport Buffer, Piece, Span, Status, Text, U16s, U32s, append, u32
from tokenloom.kernels.charsets cimport CharSet
from tokenloom.kernels.encoding.encoder cimport Encoder
from tokenloom.kernels.tokens cimport TokenTable
from tokenloom.kernels.utf8 cimport char_size, read_char
from tokenloom.kernels.encoding.workspace cimport Workspace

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
    bint in_piece      # the last thing was a piece of text, and not an added token
ctypedef Walk* WalkRef


@cython.final
cdef class Walker:
    cdef const TokenTable* table
    cdef object owner
    cdef CharSet spaces
    cdef bytearray known_storage
    cdef Text known  # NULL unless unknown tokens are runs
    cdef u32 unknown, prefix_size, suffix_size
    cdef bint byte_level, plain_bytes, slides, spells_unknown, one_piece, marks_words, trims

    cdef Status add_segment(self, Encoder encoder, Piece segment, u32 edges, double score, Workspace work, Walk* walk) noexcept nogil
    cdef bint follow(self, Text text, Span* origins, Piece piece, Walk* walk) noexcept nogil
    cdef u32 unknown_run(self, Text text, u32 room, Walk* walk, size_t next_id) noexcept nogil
    cdef Status ask_model(self, Encoder encoder, Piece piece, Workspace work, Walk* walk) noexcept nogil
    cdef Status add_spelled(self, u32 token, Span span, Text text, u32 size, Walk* walk) noexcept nogil
    cdef void count_spaces(self, Token* token, Text text, size_t size, bint raw) noexcept nogil


cdef inline u32 id_at(const Walk* walk, size_t at) noexcept nogil:
    return (<U16s>walk.ids)[at] if walk.width == 2 else (<U32s>walk.ids)[at]


cdef inline Span source_of(const Span* origins, u32 start, u32 end, const Walk* walk) noexcept nogil:
    """Where in the part a stretch of the pipeline's output came from."""
    return Span(walk.base + origins[start].start, walk.base + origins[end - 1].end)


cdef inline Span trimmed(const Token* token, bint is_first, bint keeps_prefix_space) noexcept nogil:
    cdef Span span = token.span
    if token.leading > (keeps_prefix_space and (is_first or span.start == 0)):
        span.start = min(span.start + token.leading, span.end)
    if token.trailing and span.end >= token.trailing:
        span.end = max(span.end - token.trailing, span.start)
    return span


cdef inline u32 keep_spelling(Buffer* spellings, Text text, u32 size) noexcept nogil:
    """Keep the text, and return a `Token.spelling` for it. 0 if memory ran out."""
    cdef size_t start = spellings.size
    return start + 1 if append(spellings, &size, 4) and append(spellings, text, size) else 0


cdef inline bint starts_known(Text known, Text text) noexcept nogil:
    """`known` is what `single_characters` gave."""
    cdef u32 code = read_char(text)
    return known[code >> 3] >> (code & 7) & 1


cdef inline size_t unknown_size(Text known, Text text, size_t room) noexcept nogil:
    """How far it is to the first character that `starts_known`."""
    cdef size_t size = 0
    cdef u32 code
    while size < room:
        # Runs are mostly CJK, and a branch lets the next character be read before this one.
        if text[size] >> 4 == 0xE:
            code = (text[size] & 15) << 12 | (text[size + 1] & 63) << 6 | text[size + 2] & 63
            if known[code >> 3] >> (code & 7) & 1:
                break
            size += 3
        elif starts_known(known, text + size):
            break
        else:
            size += char_size(text[size])
    return min(size, room)


cdef inline u32 named_byte(Text name) noexcept nogil:
    """`<0x4A>` is 0x4A."""
    return ((name[3] & 15) + 9 * (name[3] >> 6)) << 4 | (name[4] & 15) + 9 * (name[4] >> 6)
