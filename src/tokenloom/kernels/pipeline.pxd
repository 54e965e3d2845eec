# Everything between a raw chunk and the model: normalizers, normalized added tokens, split steps.

from tokenloom.kernels.base cimport Buffer, Status, Text, u32
from tokenloom.kernels.step cimport StepRun, Strand

# One thread's output and scratch. All zeros, but for `steps.errors`, is a fresh one.
ctypedef struct PipelineRun:
    Strand out     # the text that pieces index, with PADDING after it
    Buffer pieces  # Piece
    StepRun steps
ctypedef PipelineRun* PipelineRunRef

cdef void release_pipeline_run(PipelineRun* run) noexcept nogil


cdef class Pipeline:
    # The edges that can change the output: only these need be in a cache key.
    cdef readonly u32 edges_used

    # Append one chunk's text to `run.out` and its pieces, none empty, to `run.pieces`. `raw` is
    # valid UTF-8 with PADDING after it. Origins are byte offsets from `raw`.
    cdef Status prepare(self, Text raw, size_t size, u32 edges, PipelineRun* run) noexcept nogil
