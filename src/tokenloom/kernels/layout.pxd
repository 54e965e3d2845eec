from libc.stdint cimport int64_t

from tokenloom.kernels.base cimport Span, u32

ctypedef int64_t i64
ctypedef int64_t* I64s
ctypedef size_t Two[2]  # one for a text and one for its pair

# One row of the output: which input it is from, and which tokens of that text and of its pair.
ctypedef struct Row:
    size_t sample
    Two starts
    Two sizes
ctypedef Row* RowRef

# An item of the template. `text` is 0 or 1, or else TEMPLATE_TOKEN and `token` is the id.
cdef enum:
    TEMPLATE_TOKEN = 2

ctypedef struct Item:
    i64 text
    i64 token
    i64 type_id
ctypedef Item* Items

# Where the next row goes in each array. All but `ids` and `attention` may be NULL.
ctypedef struct Cells:
    I64s ids
    I64s attention
    I64s types
    I64s specials
    I64s offsets
ctypedef Cells* CellsRef
