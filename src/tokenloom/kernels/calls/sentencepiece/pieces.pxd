from tokenloom.kernels.base cimport u32
from tokenloom.kernels.decoding.names cimport Names

cdef enum:
    BLOCK = 32  # pieces

ctypedef size_t Starts[BLOCK + 1]

# The id of each piece of a list or a tuple. One that is not in the vocabulary gets `missing` or,
# if that is NO_TOKEN, makes the result None.
cdef list ids_of_pieces(Names names, object pieces, u32 missing)
