# What the normalizer and split kernels share: text that can remember where it came from.

from tokenloom.kernels.base cimport Buffer, Span, Status, Text, u32

ctypedef struct Strand:
    Buffer text
    Buffer origins  # if tracked, a Span of the raw input for each byte of `text`
ctypedef Strand* StrandRef

cdef enum:
    STEP_SCRATCH_BUFFERS = 4

# One thread's state while it runs steps.
ctypedef struct StepRun:
    bint tracks_origins
    bint origins_lag  # set by a step whose origins are shifted up to the segment's end
    void* errors  # a borrowed list: a step that returns RAISED has appended its exception
    Buffer scratch[STEP_SCRATCH_BUFFERS]  # any step may use these until it returns
ctypedef StepRun* StepRunRef


cdef class Rewriter:
    # The edges (SEGMENT_START, SEGMENT_END) that can change the output.
    cdef readonly u32 edges_used

    # True if `rewrite` would change nothing. False is always allowed.
    cdef bint keeps(self, Text text, size_t size, u32 edges) noexcept nogil

    # Append the rewritten text to `out`. `text` is valid UTF-8 with PADDING after it, and is not
    # in `out`. `origins` has a Span for each of its bytes if origins are tracked.
    cdef Status rewrite(self, Text text, size_t size, Span* origins, u32 edges, Strand* out, StepRun* run) noexcept nogil
