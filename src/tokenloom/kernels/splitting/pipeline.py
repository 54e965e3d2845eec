"""Take a raw chunk through the normalizers, the normalized added tokens and the split stages."""

from collections.abc import Sequence

import cython
from cython import address, cast, size_t, sizeof
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.tokenloom.kernels.base import (
    ALL_EDGES,
    MAX_UNCUT_BYTES,
    NO_MEMORY,
    NO_TOKEN,
    OK,
    PADDING,
    SEGMENT_END,
    SEGMENT_START,
    TEXT_START,
    TOO_LONG,
    BufferRef,
    Piece,
    Pieces,
    Span,
    Spans,
    Status,
    Text,
    U8s,
    U32s,
    append,
    push32,
    release,
    reserve,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.cpu import load64, rarely
from cython.cimports.tokenloom.kernels.encoding.added import AddedTokens
from cython.cimports.tokenloom.kernels.normalizers.step import (
    STEP_SCRATCH_BUFFERS,
    Rewriter,
    Strand,
    StrandRef,
)
from cython.cimports.tokenloom.kernels.splitting.matcher import Matcher
from cython.cimports.tokenloom.kernels.splitting.pipeline import (
    ADDED_LEVEL,
    CUT_AFTER,
    CUT_BEFORE,
    FIRST_STAGE_LEVEL,
    ISOLATE_RUNS,
    KEEP_GAPS,
    KEEP_MATCHES,
    REWRITE,
    REWRITE_FIRST,
    PipelineRun,
    PipelineRunRef,
    Stage,
    Stages,
    View,
    ViewRef,
)
from cython.cimports.tokenloom.kernels.utf8 import char_size

from tokenloom.errors import LimitError


@cython.final
@cython.cclass
class Pipeline:
    """`engine.splitting.build_pipeline` makes one. A stage is an action and its kernel."""

    def __init__(
        self,
        normalizers: Sequence[Rewriter],
        added: AddedTokens | None,
        stages: Sequence[tuple[int, object]],
        *,
        sees_end: bool,
    ) -> None:
        steps = [(REWRITE, normalizer) for normalizer in normalizers] + list(stages)
        table: bytes = b"".join([_pack(action, kernel) for action, kernel in steps])
        self.owned = (steps, table)
        self.normalizers = cast(Stages, cast(Text, table))
        self.normalizer_count = len(normalizers)
        self.added = added
        self.stages = self.normalizers + self.normalizer_count
        self.stage_count = len(stages)
        self.edges_used = SEGMENT_END if sees_end else 0
        whole = True  # Until a stage splits, the edges of a piece are those of the chunk.
        for number, (action, kernel) in enumerate(steps):
            whole = whole and action >= REWRITE
            if action == REWRITE_FIRST:
                self.edges_used |= TEXT_START
                if number or added is not None:
                    self.edges_needing_origins = TEXT_START
            elif whole:
                self.edges_used |= kernel.edges_used

    def split(
        self, text: str, edges: int = ALL_EDGES, *, origins: bool = False
    ) -> list[tuple[str | int, tuple[int, int] | None]]:
        """Each piece, or the id of an added token, and if asked for its span of `text` in bytes."""
        errors: list[BaseException] = []
        run = cython.declare(PipelineRun)
        memset(address(run), 0, sizeof(PipelineRun))
        run.steps.errors = cast(cython.p_void, errors)
        run.steps.tracks_origins = origins
        raw: bytes = text.encode() + bytes(PADDING)
        try:
            status: Status = self.prepare(raw, len(raw) - PADDING, edges, address(run))
            if status == TOO_LONG:
                raise LimitError(f"a text to split has over {MAX_UNCUT_BYTES:,} bytes")
            if status != OK:
                raise errors[0] if errors else MemoryError
            count: size_t = run.pieces.size // sizeof(Piece)
            return [_describe(address(run), i) for i in range(count)]
        finally:
            release_pipeline_run(address(run))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def prepare(self, raw: Text, size: size_t, edges: u32, run: PipelineRunRef) -> Status:
        if rarely(size > MAX_UNCUT_BYTES):
            return TOO_LONG
        missing: cython.Py_ssize_t = (FIRST_STAGE_LEVEL + self.stage_count) * sizeof(Strand)
        missing -= run.levels.size
        if rarely(missing > 0):
            if not reserve(address(run.levels), missing):
                return NO_MEMORY
            memset(run.levels.data + run.levels.size, 0, missing)
            run.levels.size += missing
        run.keeps_origins = run.steps.tracks_origins
        run.steps.tracks_origins |= (edges & self.edges_needing_origins) != 0
        view: View = View(raw, cython.NULL, size)
        status: Status = OK
        if self.normalizer_count or run.steps.tracks_origins:
            status = self._normalize(address(view), edges, run)
        if status == OK and view.size:
            if self.added is None:
                status = _feed(self.stages, self.stage_count, view, edges, run)
            else:
                status = self._split_added(view, edges, run)
        run.steps.tracks_origins = run.keeps_origins
        return status

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _normalize(self, view: ViewRef, edges: u32, run: PipelineRunRef) -> Status:
        if run.steps.tracks_origins and not _start_origins(view, _level(run, 0)):
            return NO_MEMORY
        spare: size_t = 1
        i: size_t
        for i in range(self.normalizer_count):
            text: Text = view.text
            status: Status = _rewrite(self.normalizers + i, view, edges, _level(run, spare), run)
            if status != OK:
                return status
            spare ^= view.text != text
        return OK

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _split_added(self, view: View, edges: u32, run: PipelineRunRef) -> Status:
        found: BufferRef = address(_level(run, ADDED_LEVEL).text)
        found.size = 0
        status: Status = cast(AddedTokens, self.added).split(view.text, view.size, found)
        i: size_t
        for i in range(found.size // sizeof(Piece)):
            if status != OK:
                break
            piece: Piece = cast(Pieces, found.data)[i]
            part: View = _part(view, piece.start, piece.end)
            if piece.token != NO_TOKEN:
                status = _emit(part, piece.token, run)
                continue
            real: u32 = edges | (SEGMENT_START if i else 0)
            real |= SEGMENT_END if piece.end < view.size else 0
            status = _feed(self.stages, self.stage_count, part, real, run)
        return status


@cython.cfunc
def _pack(action: u32, kernel: object) -> bytes:
    if not isinstance(kernel, Rewriter if action >= REWRITE else Matcher):
        raise TypeError(f"action {action} cannot run {kernel!r}")
    stage: Stage = Stage(cast(cython.p_void, kernel), action)
    return PyBytes_FromStringAndSize(cast(cython.p_char, address(stage)), sizeof(Stage))


@cython.cfunc
def _describe(run: PipelineRunRef, index: size_t) -> tuple[str | int, tuple[int, int] | None]:
    piece: Piece = cast(Pieces, run.pieces.data)[index]
    origins: Spans = cast(Spans, run.out.origins.data)
    text = cast(cython.p_char, run.out.text.data)[piece.start : piece.end].decode("utf-8")
    span = (origins[piece.start].start, origins[piece.end - 1].end) if origins else None
    return text if piece.token == NO_TOKEN else piece.token, span


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def release_pipeline_run(run: PipelineRunRef) -> cython.void:
    i: size_t
    for i in range(run.levels.size // sizeof(Strand)):
        release(address(_level(run, i).text))
        release(address(_level(run, i).origins))
    for i in range(STEP_SCRATCH_BUFFERS):
        release(address(run.steps.scratch[i]))
    release(address(run.levels))
    release(address(run.pieces))
    release(address(run.out.text))
    release(address(run.out.origins))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _level(run: PipelineRunRef, number: size_t) -> StrandRef:
    return cast(StrandRef, run.levels.data) + number


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _part(view: View, start: size_t, end: size_t) -> View:
    view.text += start
    view.origins += start if view.origins else 0
    view.size = end - start
    return view


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _start_origins(view: ViewRef, room: StrandRef) -> cython.bint:
    """Give each byte the span of its character. False if memory ran out."""
    room.origins.size = 0
    if not reserve(address(room.origins), view.size * sizeof(Span)):
        return False
    view.origins = cast(Spans, room.origins.data)
    text: Text = view.text
    origins: Spans = view.origins
    size: u32 = view.size
    at: u32 = 0
    i: u32
    # Both have padding, so a step may write past its own characters.
    while at < size:
        spans: Spans = origins + at
        if not load64(text + at) & cast(u64, 0x8080808080808080):
            for i in range(8):
                spans[i] = Span(at + i, at + i + 1)
            at += 8
        elif text[at] >> 4 == 0xE:
            spans[0] = spans[1] = spans[2] = Span(at, at + 3)
            at += 3
        else:
            spans[0] = spans[1] = spans[2] = spans[3] = Span(at, at + char_size(text[at]))
            at += char_size(text[at])
    return True


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _rewrite(
    stage: Stages, view: ViewRef, edges: u32, room: StrandRef, run: PipelineRunRef
) -> Status:
    """Move `view` to `room`, unless the stage keeps it as it is."""
    if cast(Rewriter, stage.kernel).keeps(view.text, view.size, edges):
        return OK
    room.text.size = room.origins.size = 0
    if not reserve(address(room.text), 0):
        return NO_MEMORY
    status: Status = cast(Rewriter, stage.kernel).rewrite(
        view.text, view.size, view.origins, edges, room, address(run.steps)
    )
    view.text, view.size = room.text.data, room.text.size
    view.origins = cast(Spans, room.origins.data) if run.steps.tracks_origins else cython.NULL
    return TOO_LONG if view.size > MAX_UNCUT_BYTES else status


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _emit(view: View, token: u32, run: PipelineRunRef) -> Status:
    start: size_t = run.out.text.size
    if rarely(start + view.size > ~cast(u32, 0)):
        return TOO_LONG
    if not (reserve(address(run.out.text), view.size) and reserve(address(run.pieces), 12)):
        return NO_MEMORY
    # Both sides have padding, and a copy of fixed size needs no call and no guess.
    copy: U8s = run.out.text.data + start
    memcpy(copy, view.text, 32)
    if view.size > 32:
        memcpy(copy, view.text, view.size)
    run.out.text.size += view.size
    push32(address(run.pieces), start)
    push32(address(run.pieces), start + view.size)
    push32(address(run.pieces), token)
    if run.keeps_origins and not append(
        address(run.out.origins), view.origins, view.size * sizeof(Span)
    ):
        return NO_MEMORY
    return OK


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _feed(stage: Stages, count: size_t, view: View, edges: u32, run: PipelineRunRef) -> Status:
    """Take a piece that is not empty through `count` stages."""
    return _run_stage(stage, count, view, edges, run) if count else _emit(view, NO_TOKEN, run)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _run_stage(stage: Stages, count: size_t, view: View, edges: u32, run: PipelineRunRef) -> Status:
    room: StrandRef = _level(run, ADDED_LEVEL + count)
    action: u32 = stage.action
    status: Status
    if action >= REWRITE:
        real: u32 = edges
        if action == REWRITE_FIRST:
            first: cython.bint = edges & TEXT_START and not (view.origins and view.origins[0].start)
            real = SEGMENT_START if first else 0
        status = _rewrite(stage, address(view), real, room, run)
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
            status = _feed(stage + 1, count - 1, _part(view, start, end), edges, run)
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
