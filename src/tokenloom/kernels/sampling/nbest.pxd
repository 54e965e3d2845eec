from tokenloom.kernels.base cimport Buffer, Status, u32
from tokenloom.kernels.sampling.paths cimport PathSampler
from tokenloom.kernels.sampling.sampler cimport Request
from tokenloom.kernels.encoding.workspace cimport Workspace

# SentencePiece's bounds on its search. They decide what it finds in a long text.
cdef enum:
    LARGEST_AGENDA = 10000
    KEPT_AGENDA = 512
    TAILS_A_ROUND = 100000
    MOST_TAILS = 500000
    MOST_ROUNDS = 10

# An edge of the whole text's lattice. Positions run on through the pieces, and an added token
# takes one. Arc 0 leads into the text and the last arc out of it.
ctypedef struct Arc:
    double score
    double best  # of the paths that end with it
    u32 token
    u32 start
    u32 sibling  # the next arc with this end, or NO_TOKEN
ctypedef Arc* Arcs

ctypedef struct Position:
    double best
    u32 first  # arcs that end here
    u32 last
ctypedef Position* Positions

# The end of a path, from one arc on.
ctypedef struct Tail:
    double score
    u32 arc
    u32 rest
ctypedef Tail* Tails

# A tail, and the score of the best path that has it.
ctypedef struct Lead:
    double score
    size_t tail
ctypedef Lead* Leads

ctypedef struct Search:
    Buffer* arcs
    Buffer* positions
    Buffer* tails
    Buffer* agenda  # a heap of leads
    Buffer* found   # the leads of whole paths, best first
    bint single_precision
ctypedef Search* SearchRef


cdef class NBestSampler(PathSampler):
    cdef Status find_arcs(self, Search* search, Workspace work) noexcept nogil
    cdef Status add_row(self, Search* search, Lead lead, Workspace work) noexcept nogil
