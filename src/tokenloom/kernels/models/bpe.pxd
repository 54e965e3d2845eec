from tokenloom.kernels.base cimport Piece, Status, Text, u8, u32
from tokenloom.kernels.models.merging cimport Word
from tokenloom.kernels.models.model cimport Model, ModelRun
from tokenloom.kernels.models.pairs cimport MergeTable
from tokenloom.kernels.models.symbols cimport Symbols

cdef enum:
    GROUP = 64  # words merged side by side

ctypedef struct WordGroup:
    Word words[GROUP + 1]  # one to spare, for aligning them
    Word* narrow[GROUP]
    Word* wide[GROUP]

# What each of ModelRun.scratch holds.
cdef enum:
    SYMBOLS, OFFSETS, MERGED, WORK


# kernels/models/merges.py fills the tables.
cdef class BpeModel(Model):
    cdef readonly Symbols symbols
    cdef MergeTable table
    cdef u32* first_pairs  # the priority of two plain bytes, by their little-endian value
    cdef u32* parts        # if any token is UNUSED, the two symbols that each token is made of
    cdef u8* made_whole    # for each id, 1 if merging its own text gives just that token
    cdef bytearray made_whole_storage
    cdef bint whole_words
    cdef bint keeps_symbols  # while merges are derived: emit symbols as they are
    # Whether every merge joins the texts of its two sides, so that tokens show what can be spanned.
    cdef readonly bint joins_text

    cdef Status encode_part(self, Text text, Piece part, ModelRun* run) noexcept nogil
    # False, with nothing appended, unless the text is a long run.
    cdef bint encode_run(self, Text text, size_t size, u32 ends, ModelRun* run) noexcept nogil
    # From scratch[SYMBOLS] to scratch[MERGED].
    cdef Status merge(self, ModelRun* run) noexcept nogil
    # Append the ids for the merged symbols in scratch[MERGED], given scratch[OFFSETS].
    cdef Status finish(self, Text text, Piece part, ModelRun* run) noexcept nogil
    cdef size_t load_word(self, Word* word, Text text, size_t size, u32 ends) noexcept nogil
    cdef Status emit(self, Text text, Piece symbol, size_t first_id, ModelRun* run) noexcept nogil
