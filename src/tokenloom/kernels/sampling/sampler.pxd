from tokenloom.kernels.base cimport Piece, Status, Text, u32, u64
from tokenloom.kernels.encoding.encoder cimport Encoder
from tokenloom.kernels.models.model cimport ModelRun
from tokenloom.kernels.encoding.source cimport Source
from tokenloom.kernels.encoding.workspace cimport Workspace

cdef enum:
    PART = 0x100000  # a long text is normalized and split about so many bytes at a time

ctypedef struct Request:
    double amount  # BPE's dropout rate, or Unigram's alpha
    u32 best       # only the best so many encodings count or, with 0, all
    bint draws     # one of them is wanted, at random
    u64 state      # of the random numbers
ctypedef Request* RequestRef

# One encoding: a range of the model's ids.
ctypedef struct Row:
    size_t start
    size_t end
    double score
ctypedef Row* Rows


cdef class Sampler:
    cdef Encoder encoder
    cdef public u32 unknown  # the id that a path spells as its text

    # Encode `work.pipeline.pieces` into `work.model`, with a Row for each way in `work.results`.
    cdef Status search(self, Request* request, Workspace work) noexcept nogil
    # Append a random encoding of one piece.
    cdef Status draw(self, Text text, Piece piece, Request* request, ModelRun* run) noexcept nogil

    cdef list run(self, object text, Request request, bint with_template, bint with_spans)
    cdef Status answer(self, const Source* source, Request* request, Workspace work) noexcept nogil
    cdef Status prepare(self, Workspace work) noexcept nogil
    cdef Status prepare_part(self, Text text, size_t size, u32 edges, Workspace work) noexcept nogil
    cdef list ids_of(self, Row row, bint with_template, Workspace work)
