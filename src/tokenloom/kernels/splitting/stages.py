"""Take a piece through the split stages, each of which rewrites it or divides it."""

import cython
from cython import address, cast, size_t
from cython.cimports.tokenloom.kernels.base import (
    NO_TOKEN,
    OK,
    SEGMENT_END,
    SEGMENT_START,
    TEXT_START,
    Status,
    U32s,
    u32,
)
from cython.cimports.tokenloom.kernels.normalizers.step import StrandRef
from cython.cimports.tokenloom.kernels.splitting.matcher import Matcher
from cython.cimports.tokenloom.kernels.splitting.stages import (
    ADDED_LEVEL,
    CUT_AFTER,
    CUT_BEFORE,
    ISOLATE_RUNS,
    KEEP_GAPS,
    KEEP_MATCHES,
    REWRITE,
    REWRITE_FIRST,
    PipelineRunRef,
    Stages,
    View,
    emit_piece,
    level_of,
    part_of,
    rewrite_view,
)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def run_stages(stage: Stages, count: size_t, view: View, edges: u32, run: PipelineRunRef) -> Status:
    if not count:
        return emit_piece(view, NO_TOKEN, run)
    room: StrandRef = level_of(run, ADDED_LEVEL + count)
    action: u32 = stage.action
    status: Status
    if action >= REWRITE:
        real: u32 = edges
        if action == REWRITE_FIRST:
            first: cython.bint = edges & TEXT_START and not (view.origins and view.origins[0].start)
            real = SEGMENT_START if first else 0
        status = rewrite_view(stage, address(view), real, room, run)
        return status or _feed(stage + 1, count - 1, view, edges, run)
    room.text.size = 0
    status = cast(Matcher, stage.kernel).find_all(
        view.text, view.size, (edges & SEGMENT_END) != 0, address(room.text), address(run.steps)
    )
    edges |= SEGMENT_START | SEGMENT_END
    # The start and the end of each match in turn. Each may end the piece that began at `start`.
    bounds: U32s = cast(U32s, room.text.data)
    total: size_t = room.text.size // 4
    start: size_t = 0
    i: size_t
    for i in range(total + 1):
        if status != OK:
            break
        end: size_t = bounds[i] if i < total else view.size
        if i < total and _joins(action, bounds, i, total):
            continue
        if end > start and action != (KEEP_GAPS if i & 1 else KEEP_MATCHES):
            status = _feed(stage + 1, count - 1, part_of(view, start, end), edges, run)
        start = end
    return status


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _joins(action: u32, bounds: U32s, i: size_t, total: size_t) -> cython.bint:
    """Whether the text on both sides of `bounds[i]` stays in one piece."""
    if action == ISOLATE_RUNS:
        return 0 < i < total - 1 and bounds[i] == bounds[i + 1 if i & 1 else i - 1]
    return action == (CUT_BEFORE if i & 1 else CUT_AFTER)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _feed(stage: Stages, count: size_t, view: View, edges: u32, run: PipelineRunRef) -> Status:
    """The last stage emits its pieces without a further call."""
    return run_stages(stage, count, view, edges, run) if count else emit_piece(view, NO_TOKEN, run)
