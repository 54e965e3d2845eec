"""The base of the kernels that rewrite text, and running several of them in turn."""

from collections.abc import Sequence

import cython
from cython import address, cast, size_t
from cython.cimports.libc.string import memset
from cython.cimports.tokenloom.kernels.base import (
    ALL_EDGES,
    MAX_UNCUT_BYTES,
    NO_MEMORY,
    OK,
    PADDING,
    RAISED,
    TOO_LONG,
    Span,
    Spans,
    Status,
    Text,
    append,
    release,
    u32,
)
from cython.cimports.tokenloom.kernels.normalizers.step import (
    STEP_SCRATCH_BUFFERS,
    StepRun,
    StepRunRef,
    Strand,
    StrandRef,
)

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


@cython.final
@cython.cclass
class Chain(Rewriter):
    """Several rewriters as one. It allocates on each call, so it is for paths that are not hot."""

    first: Rewriter
    second: Rewriter

    def __init__(self, rewriters: Sequence[Rewriter]) -> None:
        half = len(rewriters) // 2
        self.first, self.second = [
            Chain(part) if len(part) > 1 else part[0] if part else Rewriter()
            for part in (rewriters[:half], rewriters[half:])
        ]
        self.edges_used = self.first.edges_used | self.second.edges_used

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keeps(self, text: Text, size: size_t, edges: u32) -> cython.bint:
        return self.first.keeps(text, size, edges) and self.second.keeps(text, size, edges)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rewrite(
        self, text: Text, size: size_t, origins: Spans, edges: u32, out: StrandRef, run: StepRunRef
    ) -> Status:
        between = cython.declare(Strand)
        memset(address(between), 0, cython.sizeof(Strand))
        status: Status = OK
        if not self.first.keeps(text, size, edges):
            status = self.first.rewrite(text, size, origins, edges, address(between), run)
            text, size = between.text.data, between.text.size
            origins = cast(Spans, between.origins.data)
        if status == OK and self.second.keeps(text, size, edges):
            status = Rewriter.rewrite(self, text, size, origins, edges, out, run)
        elif status == OK:
            status = self.second.rewrite(text, size, origins, edges, out, run)
        _release_strand(address(between))
        return status


def normalize(rewriters: Sequence[Rewriter], text: str, edges: u32 = ALL_EDGES) -> str:
    """Run `rewriters` on one chunk, which by default is a whole text."""
    chain: Chain = Chain(rewriters)
    padded: bytes = text.encode() + bytes(PADDING)
    size: size_t = len(padded) - PADDING
    errors: list[BaseException] = []
    run = cython.declare(StepRun)
    out = cython.declare(Strand)
    memset(address(run), 0, cython.sizeof(StepRun))
    memset(address(out), 0, cython.sizeof(Strand))
    run.errors = cast(cython.p_void, errors)
    try:
        status: Status = TOO_LONG
        if size <= MAX_UNCUT_BYTES:
            status = chain.rewrite(padded, size, cython.NULL, edges, address(out), address(run))
        if status == RAISED:
            raise errors[0]
        if status == TOO_LONG:
            raise LimitError(f"the normalized text is over {limits.MAX_UNCUT_BYTES:,} bytes")
        if status != OK:
            raise MemoryError
        return cast(cython.p_char, out.text.data)[: out.text.size].decode() if out.text.size else ""
    finally:
        for i in range(STEP_SCRATCH_BUFFERS):
            release(address(run.scratch[i]))
        _release_strand(address(out))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _release_strand(strand: StrandRef) -> cython.void:
    release(address(strand.text))
    release(address(strand.origins))
