# Aligned tokens as Python lists.

from tokenloom.kernels.base cimport u32
from tokenloom.kernels.decoding.names cimport Names
from tokenloom.kernels.inputs.aligner cimport Aligned
from tokenloom.kernels.inputs.walker cimport Token

cdef extern from "Python.h":
    void untrack "PyObject_GC_UnTrack"(void* item)

# The offsets' tuple for a short token near the start of a text is made once. All take 5 MB.
cdef enum:
    SHARED_STARTS = 4096
    SHARED_SIZES = 16
    NO_PLACE = SHARED_STARTS * SHARED_SIZES  # where the table stays empty

cdef list ids_of(Aligned aligned)
cdef list pieces_of(Aligned aligned, Names names)
# These take a stretch of the tokens.
cdef list pieces_among(Aligned aligned, Token* tokens, size_t count, Names names)
cdef list offsets_of(Token* tokens, size_t count, bint keeps_prefix_space)
cdef list word_ids_of(Token* tokens, size_t count)
