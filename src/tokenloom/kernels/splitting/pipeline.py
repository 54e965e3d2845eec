"""Take a raw chunk through the normalizers, the normalized added tokens and the split stages."""

from collections.abc import Sequence

import cython
from cython import address, cast, size_t, sizeof
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.libc.string import memset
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
from cython.cimports.tokenloom.kernels.splitting.stages import (
    ADDED_LEVEL,
    FIRST_STAGE_LEVEL,
    REWRITE,
    REWRITE_FIRST,
    PipelineRun,
    PipelineRunRef,
    Stage,
    Stages,
    View,
    ViewRef,
    emit_piece,
    level_of,
    part_of,
    rewrite_view,
    run_stages,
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
                status = run_stages(self.stages, self.stage_count, view, edges, run)
            else:
                status = self._split_added(view, edges, run)
        run.steps.tracks_origins = run.keeps_origins
        return status

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _normalize(self, view: ViewRef, edges: u32, run: PipelineRunRef) -> Status:
        if run.steps.tracks_origins and not _start_origins(view, level_of(run, 0)):
            return NO_MEMORY
        spare: size_t = 1
        i: size_t
        for i in range(self.normalizer_count):
            text: Text = view.text
            status: Status = rewrite_view(
                self.normalizers + i, view, edges, level_of(run, spare), run
            )
            if status != OK:
                return status
            spare ^= view.text != text
        return OK

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _split_added(self, view: View, edges: u32, run: PipelineRunRef) -> Status:
        found: BufferRef = address(level_of(run, ADDED_LEVEL).text)
        found.size = 0
        status: Status = cast(AddedTokens, self.added).split(view.text, view.size, found)
        i: size_t
        for i in range(found.size // sizeof(Piece)):
            if status != OK:
                break
            piece: Piece = cast(Pieces, found.data)[i]
            part: View = part_of(view, piece.start, piece.end)
            if piece.token != NO_TOKEN:
                status = emit_piece(part, piece.token, run)
                continue
            real: u32 = edges | (SEGMENT_START if i else 0)
            real |= SEGMENT_END if piece.end < view.size else 0
            status = run_stages(self.stages, self.stage_count, part, real, run)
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
        release(address(level_of(run, i).text))
        release(address(level_of(run, i).origins))
    for i in range(STEP_SCRATCH_BUFFERS):
        release(address(run.steps.scratch[i]))
    release(address(run.levels))
    release(address(run.pieces))
    release(address(run.out.text))
    release(address(run.out.origins))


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
