# BPE's merge loop, on symbols.

from tokenloom.kernels.base cimport u32, u64
from tokenloom.kernels.models.pairs cimport MergeTable, PairBucket

cdef enum:
    LANES = 64
    LONGEST_WORD = 62

# Symbols stand at 1 to n, between two that merge with nothing. `keys[i]` is the priority of the
# pair that starts at i, above i, so the least key is the next merge. Nine cache lines.
ctypedef struct Word:
    u32 keys[LANES]
    u32 symbols[LANES]
    u64 alive  # a bit for each position that still holds a symbol
    u32 best
    u32 before
    u32 tags[2]
    PairBucket* buckets[2]
    u64 unused[3]
ctypedef Word* Words
ctypedef Word** WordList


# Merge the words in `active`, which is left in disorder. Their keys past `lanes` are not read.
cdef void merge_words(MergeTable* shared, Word** active, size_t count, size_t lanes) noexcept nogil


cdef inline void close_word(const MergeTable* table, Word* word, size_t count) noexcept nogil:
    word.symbols[0] = word.symbols[count + 1] = table.no_symbol
    word.alive = (<u64>4 << count) - 1
