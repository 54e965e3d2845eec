from tokenloom.kernels.calls.transformers.state cimport State
from tokenloom.kernels.inputs.layout cimport Layout, Shape, rounded_up

cdef enum Padding:
    UNPADDED, TO_LONGEST, TO_LENGTH, UNKNOWN_PADDING


cdef class Request:
    cdef State state
    cdef list texts, pairs  # `pairs` is None if there are none
    cdef bint alone, in_words, with_template, overflow, with_length
    cdef bint is_flat  # the result is one row, with no list around it
    cdef object max_length, stride, tensors, verbose
    cdef str strategy, cut_side  # None unless rows are cut
    cdef Padding padding
    cdef Shape shape
    cdef object pad_token

    cdef tuple plan_options(self)


# The options are those of `_encode_plus` if `resolved`, and else those of `__call__`.
# None for a call that is to be handed back.
cdef Request read_request(object tokenizer, State state, object text, object pair, dict options, bint resolved)


cdef inline size_t width_of(Request asked, Layout layout) noexcept:
    """What shorter rows are padded to."""
    if not asked.padding:
        return 0
    return rounded_up(asked.shape.least_width or layout.longest, asked.shape.multiple)
