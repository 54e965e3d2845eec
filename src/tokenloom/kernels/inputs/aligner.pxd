# Finds where in a text each of its tokens came from.

from tokenloom.kernels.base cimport Buffer, Status, Text, u32
from tokenloom.kernels.cpu cimport load32
from tokenloom.kernels.encoding.encoder cimport Encoder
from tokenloom.kernels.encoding.source cimport Source
from tokenloom.kernels.inputs.unsplit cimport UnsplitWalker
from tokenloom.kernels.inputs.walker cimport Token, Walk, Walker
from tokenloom.kernels.encoding.workspace cimport Workspace


cdef class Aligned:
    cdef Buffer tokens, spellings


cdef class Aligner:
    cdef Walker walker
    cdef UnsplitWalker unsplit  # tried first, unless it is None
    cdef object map_back
    cdef bint may_lag

    # Append the tokens of one text. With a limit, it may leave out any past the first so many or,
    # if `from_end`, before the last so many.
    cdef int align(self, Encoder encoder, object text, bint in_bytes, size_t limit, bint from_end, Aligned out) except -1
    # The same for a text that is a list or a tuple of words, which give the word ids.
    cdef int align_words(self, Encoder encoder, object words, bint in_bytes, Aligned out) except -1
    cdef Status align_source(self, Encoder encoder, const Source* source, bint in_bytes, size_t limit, bint from_end, Workspace work, Aligned out) noexcept nogil
    cdef Status align_parts(self, Encoder encoder, const Source* source, size_t start, bint in_bytes, size_t limit, Workspace work, Aligned out) noexcept nogil
    cdef Status align_part(self, Encoder encoder, const Source* part, u32 edges, Workspace work, Walk* walk) noexcept nogil
    cdef Status walk_part(self, Encoder encoder, u32 edges, double score, Workspace work, Walk* walk) noexcept nogil


cdef inline Token* tokens_of(Aligned aligned) noexcept nogil:
    return <Token*>aligned.tokens.data


cdef inline size_t count_of(Aligned aligned) noexcept nogil:
    return aligned.tokens.size // sizeof(Token)


cdef inline u32 spelling_size(Aligned aligned, const Token* token) noexcept nogil:
    return load32(aligned.spellings.data + token.spelling - 1)


cdef inline Text spelling_text(Aligned aligned, const Token* token) noexcept nogil:
    return aligned.spellings.data + token.spelling + 3
