from tokenloom.kernels.base cimport Buffer, Status, u32
from tokenloom.kernels.models.pairs cimport MergeTable
from tokenloom.kernels.sampling.chance cimport Dropout
from tokenloom.kernels.signals cimport Watch

cdef enum:
    # Longer sequences are merged a block at a time, and the ends of a block are not trusted.
    BLOCK_SYMBOLS = 2048
    BLOCK_MARGIN = 512

# Replace the content of `merged` by a Piece for each symbol that is left, with the range of
# start symbols that it covers.
cdef Status merge_sequence(MergeTable* table, u32* symbols, size_t count, Buffer* merged, Buffer* scratch, Watch* watch) noexcept nogil
# The same, passing over merges at random.
cdef Status merge_with_dropout(MergeTable* table, u32* symbols, size_t count, Dropout* dropout, Buffer* merged, Buffer* scratch, Watch* watch) noexcept nogil
