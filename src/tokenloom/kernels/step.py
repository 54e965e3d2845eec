"""The base of the kernels that rewrite text."""

from collections.abc import Sequence

import cython
from cython import address, cast, size_t
from cython.cimports.libc.string import memset
from cython.cimports.tokenloom.kernels.base import (
    ALL_EDGES,
    MAX_UNCUT_BYTES,
    NO_MEMORY,
    OK,
    RAISED,
    TOO_LONG,
    BufferRef,
    Span,
    Spans,
    Status,
    Text,
    append,
    release,
    u32,
)
from cython.cimports.tokenloom.kernels.step import (
    STEP_SCRATCH_BUFFERS,
    StepRun,
    StepRunRef,
    Strand,
    StrandRef,
)
from cython.cimports.tokenloom.kernels.utf8 import char_size, continues

from tokenloom import limits
from tokenloom.errors import LimitError


@cython.cclass
class Rewriter:
    """One normalizing step. This base copies its input."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keeps(self, text: Text, size: size_t, edges: u32) -> cython.bint:
        return False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rewrite(
        self, text: Text, size: size_t, origins: Spans, edges: u32, out: StrandRef, run: StepRunRef
    ) -> Status:
        if not append(address(out.text), text, size):
            return NO_MEMORY
        spans: size_t = size * cython.sizeof(Span) if run.tracks_origins else 0
        return OK if append(address(out.origins), origins, spans) else NO_MEMORY


def normalize(rewriters: Sequence[Rewriter], text: str, edges: u32 = ALL_EDGES) -> str:
    """Run `rewriters` on one chunk, which by default is a whole text."""
    return _run(rewriters, text.encode(), edges, False)[0].decode()


def normalize_with_origins(
    rewriters: Sequence[Rewriter], text: str
) -> tuple[str, list[tuple[int, int]]]:
    """Also return, for each byte of the result, the bytes of `text` that it came from."""
    normalized, origins = _run(rewriters, text.encode(), ALL_EDGES, True)
    bounds = memoryview(origins).cast("I")
    return normalized.decode(), list(zip(bounds[::2], bounds[1::2], strict=True))


def _run(
    rewriters: Sequence[Rewriter], raw: bytes, edges: u32, tracks_origins: cython.bint
) -> tuple[bytes, bytes]:
    errors: list[BaseException] = []
    run = cython.declare(StepRun)
    now = cython.declare(Strand)
    spare = cython.declare(Strand)
    memset(address(run), 0, cython.sizeof(StepRun))
    memset(address(now), 0, cython.sizeof(Strand))
    spare = now
    run.tracks_origins = tracks_origins
    run.errors = cast(cython.p_void, errors)
    rewriter: Rewriter
    try:
        status: Status = _start(address(now), raw, len(raw), tracks_origins)
        for rewriter in rewriters:
            if status == OK and not rewriter.keeps(now.text.data, now.text.size, edges):
                spare.text.size = spare.origins.size = 0
                origins: Spans = cast(Spans, now.origins.data)
                status = rewriter.rewrite(
                    now.text.data, now.text.size, origins, edges, address(spare), address(run)
                )
                now, spare = spare, now
        if status == RAISED:
            raise errors[0]
        if status == TOO_LONG:
            raise LimitError(f"the normalized text is over {limits.MAX_UNCUT_BYTES:,} bytes")
        if status != OK:
            raise MemoryError
        return _bytes_of(address(now.text)), _bytes_of(address(now.origins))
    finally:
        for i in range(STEP_SCRATCH_BUFFERS):
            release(address(run.scratch[i]))
        release(address(now.text))
        release(address(now.origins))
        release(address(spare.text))
        release(address(spare.origins))


@cython.cfunc
def _start(strand: StrandRef, text: Text, size: size_t, tracks_origins: cython.bint) -> Status:
    if size > MAX_UNCUT_BYTES:
        return TOO_LONG
    if not append(address(strand.text), text, size):
        return NO_MEMORY
    span = cython.declare(Span)
    at: size_t
    for at in range(size if tracks_origins else 0):
        if not continues(text[at]):
            span.start, span.end = at, at + char_size(text[at])
        if not append(address(strand.origins), address(span), cython.sizeof(Span)):
            return NO_MEMORY
    return OK


@cython.cfunc
def _bytes_of(buffer: BufferRef) -> bytes:
    return cast(cython.p_char, buffer.data)[: buffer.size] if buffer.size else b""
