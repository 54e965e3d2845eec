from libc.stdint cimport int64_t

from tokenloom.kernels.inputs.aligner cimport Aligned, Aligner
from tokenloom.kernels.base cimport Buffer, Text
from tokenloom.kernels.encoding.encoder cimport Encoder

ctypedef int64_t i64
ctypedef int64_t* I64s


cdef class Column(Aligned):
    cdef object held
    cdef Buffer bounds
    cdef Text data
    cdef I64s starts  # count + 1 of them, in items
    cdef size_t item_size, count


# With an aligner the items are Tokens, and with a limit a long text may then have only about so
# many of its first or last ones.
cpdef Column encode_column(Encoder encoder, Aligner aligner, list texts, size_t limit, bint from_end)
# Each text is a list of words.
cdef Column encode_words(Encoder encoder, Aligner aligner, list texts)


cdef inline size_t length_of(Column column, size_t i) noexcept nogil:
    return 0 if column is None else column.starts[i + 1] - column.starts[i]
