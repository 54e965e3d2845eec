# What the encoder asks of a model.

from tokenloom.kernels.base cimport Buffer, Piece, Status, Text, release, u8, u32
from tokenloom.kernels.signals cimport Watch
from tokenloom.kernels.tokens cimport Tokens

cdef enum:
    SCRATCH_BUFFERS = 4
    FEW = 8  # so few words cannot hide each other's waits for memory

# Which ends of its piece a fragment has.
cdef enum:
    STARTS_PIECE = 1
    ENDS_PIECE = 2
    WHOLE_PIECE = 3

# One thread's output and scratch. Ids are appended, as u32.
ctypedef struct ModelRun:
    Buffer ids
    Buffer spans   # if `wants_spans`, a Span for each id, in the coordinates of `text`
    bint wants_spans
    double score   # Unigram: the score that `encode` starts from, and then ends with
    Buffer scratch[SCRATCH_BUFFERS]
    Watch watch
ctypedef ModelRun* ModelRunRef


cdef class Model:
    cdef readonly Tokens tokens
    # A byte for each id: 1 if text must not match it.
    cdef readonly bytes hidden
    # Those of STARTS_PIECE and ENDS_PIECE that can change a fragment's ids.
    cdef readonly u32 ends_used
    # Whether fewer than FEW pieces are first looked up among the tokens, as they stand in the text.
    cdef bint looks_up_few

    # Encode one whole piece, exactly. Its text is not empty, and has PADDING after it.
    cdef Status encode(self, Text text, u32 start, u32 end, ModelRun* run) noexcept nogil

    # Encode pieces or fragments for the cache, each on its own, and set `ends[i]` to the number of
    # ids in `run.ids` after the i-th. Their `token` fields hold STARTS_PIECE and ENDS_PIECE.
    cdef Status encode_many(self, Text text, Piece* pieces, size_t count, u32* ends, ModelRun* run) noexcept nogil

    # Whether the piece is a long run that is quicker to encode whole than in fragments.
    cdef bint takes_run(self, Text text, Piece piece) noexcept nogil


cdef inline void release_model_run(ModelRun* run) noexcept nogil:
    release(&run.ids)
    release(&run.spans)
    cdef int i
    for i in range(SCRATCH_BUFFERS):
        release(&run.scratch[i])
