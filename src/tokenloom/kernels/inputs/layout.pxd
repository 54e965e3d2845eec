from cpython.object cimport PyObject

from tokenloom.kernels.inputs.columns cimport Column, I64s, i64

ctypedef size_t Two[2]  # one for a text and one for its pair

# One row of the output: which input it is from, and which tokens of that text and of its pair.
ctypedef struct Row:
    size_t sample
    Two starts
    Two sizes
    Two windows  # which of each text's windows these are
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

# How an array starts in numpy's ABI. The buffer protocol costs more than filling a short row.
ctypedef struct Array:
    PyObject head
    I64s data
ctypedef Array* ArrayRef


cdef class Plan:
    cdef tuple options  # those that it was last made or found for
    cdef bytes storage
    cdef Items items
    cdef size_t item_count, leading_text, stride, least_width, multiple
    cdef bint types, specials, keeps_prefix_space, pads_left
    cdef i64 pad_id     # -1 if there is none
    cdef readonly size_t room
    cdef readonly int only
    cdef readonly bint from_end, overflow, offsets


# `second` is None unless the plan is for pairs. For offsets, the columns hold Tokens.
cdef dict lay_out(Plan plan, Column first, Column second)
