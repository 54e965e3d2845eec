# Everything between a raw chunk and the model: normalizers, normalized added tokens, split steps.

from tokenloom.kernels.encoding.added cimport AddedTokens
from tokenloom.kernels.base cimport Buffer, Span, Status, Text, u32
from tokenloom.kernels.normalizers.step cimport StepRun, Strand

# One thread's output and scratch. All zeros, but for `steps.errors`, is a fresh one.
ctypedef struct PipelineRun:
    Strand out     # the text that pieces index, with PADDING after it
    Buffer pieces  # Piece
    StepRun steps
    # The rest is the pipeline's own.
    Buffer levels  # Strand: two for the normalizers, one for the added tokens, one for each stage
    bint keeps_origins
ctypedef PipelineRun* PipelineRunRef

cdef void release_pipeline_run(PipelineRun* run) noexcept nogil

# What a stage does to each piece. `engine.splitting.stages.Action` has the same order.
cdef enum:
    KEEP_MATCHES, KEEP_GAPS, ISOLATE, ISOLATE_RUNS, CUT_BEFORE, CUT_AFTER, REWRITE, REWRITE_FIRST

cdef enum:
    ADDED_LEVEL = 2
    FIRST_STAGE_LEVEL = 3

ctypedef struct Stage:
    void* kernel  # a borrowed Matcher or Rewriter
    u32 action
ctypedef const Stage* Stages

# Some text and, if they are tracked, its origins.
ctypedef struct View:
    Text text
    Span* origins
    size_t size
ctypedef View* ViewRef


cdef class Pipeline:
    # The edges that can change the output: only these need be in a cache key.
    cdef readonly u32 edges_used

    cdef object owned
    cdef Stages normalizers
    cdef size_t normalizer_count
    cdef AddedTokens added
    cdef Stages stages
    cdef size_t stage_count
    cdef u32 edges_needing_origins

    # Append one chunk's text to `run.out` and its pieces, none empty, to `run.pieces`. `raw` is
    # valid UTF-8 with PADDING after it. Origins are byte offsets from `raw`.
    cdef Status prepare(self, Text raw, size_t size, u32 edges, PipelineRun* run) noexcept nogil

    cdef Status _normalize(self, View* view, u32 edges, PipelineRun* run) noexcept nogil
    cdef Status _split_added(self, View view, u32 edges, PipelineRun* run) noexcept nogil
