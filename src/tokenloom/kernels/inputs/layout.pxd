from tokenloom.kernels.base cimport Buffer, Text
from tokenloom.kernels.inputs.columns cimport Column, i64

ctypedef size_t Two[2]  # one for a text and one for its pair

# One row of the output: which input it is from, and which tokens of that text and of its pair.
ctypedef struct Row:
    size_t sample
    size_t size  # with the template's tokens, and without padding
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

# What can be given beside the ids.
cdef enum:
    TYPES = 1
    ATTENTION = 2
    SPECIALS = 4
    OFFSETS = 8

# How rows are written out.
ctypedef struct Shape:
    int extras
    size_t least_width
    size_t multiple
    i64 pad_id  # -1 if there is none
    i64 pad_type
    bint pads_left
ctypedef const Shape* ShapeRef


cdef class Plan:
    cdef tuple options  # those that it was last made or found for
    cdef bytes storage
    cdef Items items
    cdef size_t item_count, leading_text, stride
    cdef bint keeps_prefix_space
    cdef Shape shape
    cdef readonly size_t room
    cdef readonly int only
    cdef readonly bint from_end, overflow


cdef class Layout:
    cdef Plan plan
    cdef Column first, second
    cdef Buffer rows
    cdef size_t count, shortest, longest

    cdef int add_rows(self) except -1
    cdef int add_overflowing(self, Row row) except -1
    cdef int add(self, Row row, size_t first_window, size_t second_window) except -1


# `second` is None unless the plan is for pairs. For offsets, the columns hold Tokens.
cdef Layout lay_out(Plan plan, Column first, Column second)


cdef inline Row* row_at(Layout layout, size_t i) noexcept nogil:
    return <Row*>layout.rows.data + i


cdef inline Text items_in(Layout layout, const Row* row, size_t text) noexcept nogil:
    """The first item that the row has of a text."""
    cdef size_t at = row.starts[text]
    if text:
        return layout.second.data + (layout.second.starts[row.sample] + at) * layout.second.item_size
    return layout.first.data + (layout.first.starts[row.sample] + at) * layout.first.item_size


cdef inline i64 type_of(const Row* row, Item item) noexcept nogil:
    """tokenizers gives the template's type only to a text's first window."""
    return item.text if item.text != TEMPLATE_TOKEN and row.windows[item.text] else item.type_id


cdef inline size_t rounded_up(size_t width, size_t multiple) noexcept nogil:
    return width if multiple == 1 else width + (multiple - width % multiple) % multiple
