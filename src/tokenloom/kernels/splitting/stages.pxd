# The stages of a pipeline, and the buffers that text passes through on its way.

from libc.string cimport memcpy

from tokenloom.kernels.base cimport (
    MAX_UNCUT_BYTES, NO_MEMORY, NO_TOKEN, OK, TOO_LONG, Buffer, Span, Status, Text, append, push32,
    reserve, u8, u32,
)
from tokenloom.kernels.cpu cimport rarely
from tokenloom.kernels.normalizers.step cimport Rewriter, StepRun, Strand

# One thread's output and scratch. All zeros, but for `steps.errors`, is a fresh one.
ctypedef struct PipelineRun:
    Strand out     # the text that pieces index, with PADDING after it
    Buffer pieces  # Piece
    StepRun steps
    # The rest is the pipeline's own.
    Buffer levels  # Strand: two for the normalizers, one for the added tokens, one for each stage
    bint keeps_origins
ctypedef PipelineRun* PipelineRunRef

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


# Take a piece that is not empty through `count` stages, and emit what comes of it.
cdef Status run_stages(Stages stage, size_t count, View view, u32 edges, PipelineRun* run) noexcept nogil


cdef inline Strand* level_of(PipelineRun* run, size_t number) noexcept nogil:
    return <Strand*>run.levels.data + number


cdef inline View part_of(View view, size_t start, size_t end) noexcept nogil:
    view.text += start
    view.origins += start if view.origins else 0
    view.size = end - start
    return view


cdef inline Status rewrite_view(Stages stage, View* view, u32 edges, Strand* room, PipelineRun* run) noexcept nogil:
    """Move `view` to `room`, unless the stage keeps it as it is."""
    if (<Rewriter>stage.kernel).keeps(view.text, view.size, edges):
        return OK
    room.text.size = room.origins.size = 0
    if not reserve(&room.text, 0):
        return NO_MEMORY
    cdef Status status = (<Rewriter>stage.kernel).rewrite(view.text, view.size, view.origins, edges, room, &run.steps)
    view.text, view.size = room.text.data, room.text.size
    view.origins = <Span*>room.origins.data if run.steps.tracks_origins else NULL
    return TOO_LONG if view.size > MAX_UNCUT_BYTES else status


cdef inline Status emit_piece(View view, u32 token, PipelineRun* run) noexcept nogil:
    cdef size_t start = run.out.text.size
    if rarely(start + view.size > ~<u32>0):
        return TOO_LONG
    if not (reserve(&run.out.text, view.size) and reserve(&run.pieces, 12)):
        return NO_MEMORY
    # Both sides have padding, and a copy of fixed size needs no call and no guess.
    cdef u8* copy = run.out.text.data + start
    memcpy(copy, view.text, 32)
    if view.size > 32:
        memcpy(copy, view.text, view.size)
    run.out.text.size += view.size
    push32(&run.pieces, start)
    push32(&run.pieces, start + view.size)
    push32(&run.pieces, token)
    if run.keeps_origins and not append(&run.out.origins, view.origins, view.size * sizeof(Span)):
        return NO_MEMORY
    return OK
