from tokenloom.kernels.base cimport Text, u8, u32
from tokenloom.kernels.models.model cimport Model

ctypedef struct Match:
    double score
    u32 first  # in characters
    u32 token
ctypedef Match* Matches
ctypedef const void* Item

# Arrays have an entry for each character.
ctypedef struct Word:
    Text text
    u32 count
    u32* offsets  # in `text`, and last where the word ends
    u32* tokens   # the token taken from here, or NO_TOKEN
    u8* taken
ctypedef Word* WordRef


cdef class LongestMatchModel(Model):
    cdef u32 unknown
    cdef bytes lengths
    cdef Text has_length
    cdef Text is_hidden

    cdef void take(self, Word* word, u32 length, Match* matches) noexcept nogil
