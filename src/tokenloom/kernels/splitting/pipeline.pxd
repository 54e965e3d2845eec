# Everything between a raw chunk and the model: normalizers, normalized added tokens, split steps.

from tokenloom.kernels.base cimport Status, Text, u32
from tokenloom.kernels.encoding.added cimport AddedTokens
from tokenloom.kernels.splitting.stages cimport PipelineRun, PipelineRunRef, Stages, View

cdef void release_pipeline_run(PipelineRun* run) noexcept nogil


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
