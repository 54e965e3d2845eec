# The candidate pieces of a Unigram model, and where each stands in the words.

from tokenloom.kernels.base cimport Buffer, u32, u64
from tokenloom.kernels.train.cells cimport Cells

cdef enum:
    MAX_PIECE_LENGTH = 255

ctypedef struct Candidate:
    u32 length
    u32 shorter   # its longest prefix that is a candidate, or 0
    u32 position  # of one occurrence
    u32 given     # 1 if it is a whole word of count 0
ctypedef Candidate* Candidates

# The share of a position's probability that leaves it by one piece.
ctypedef struct Edge:
    double share
    u32 piece
    u32 length
ctypedef Edge* Edges


cdef class Lattice:
    cdef Cells cells
    cdef Buffer candidates  # 0 is none, and each comes after its prefixes
    cdef u32* longest       # for each cell, the longest candidate that starts there
    cdef u32 reach          # the length of the longest candidate of all
