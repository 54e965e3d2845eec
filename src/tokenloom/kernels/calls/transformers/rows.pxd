from tokenloom.kernels.calls.transformers.request cimport Request
from tokenloom.kernels.inputs.layout cimport Layout

# What stands for the `tokenizers.Encoding`s of a result with so many rows.
cdef object rows_of(Request asked, Py_ssize_t count)
# On one thread, and never from the middle of a text, so that word ids are right.
cdef Layout lay_whole(Request asked, bint with_offsets)
