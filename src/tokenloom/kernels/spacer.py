"""The rewriting that `PrefixSpace` and `Metaspace` do."""

import cython
from cython import address, cast, size_t
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    OK,
    SEGMENT_START,
    Span,
    Spans,
    Status,
    Text,
    U8s,
    reserve,
    u32,
)
from cython.cimports.tokenloom.kernels.cpu import store32
from cython.cimports.tokenloom.kernels.step import Rewriter, StepRunRef, StrandRef
from cython.cimports.tokenloom.kernels.utf8 import read_char


@cython.final
@cython.cclass
class Spacer(Rewriter):
    """Writes each space as `mark`. At SEGMENT_START, may put one before text that lacks it."""

    code: u32
    spelling: u32
    width: u32

    def __init__(self, mark: str, *, prepends: bool) -> None:
        self.code = ord(mark)
        self.spelling = int.from_bytes(mark.encode(), "little")
        self.width = len(mark.encode())
        self.edges_used = SEGMENT_START if prepends else 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _prepends(self, text: Text, size: size_t, edges: u32) -> cython.bint:
        wanted: cython.bint = edges & self.edges_used and size
        return wanted and text[0] != 0x20 and read_char(text) != self.code

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keeps(self, text: Text, size: size_t, edges: u32) -> cython.bint:
        return self.code == 0x20 and not self._prepends(text, size, edges)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rewrite(
        self, text: Text, size: size_t, origins: Spans, edges: u32, out: StrandRef, run: StepRunRef
    ) -> Status:
        if not reserve(address(out.text), (size + 1) * self.width):
            return NO_MEMORY
        spelling: u32 = self.spelling
        width: size_t = self.width
        prefix: size_t = width if self._prepends(text, size, edges) else 0
        written: U8s = out.text.data + out.text.size
        store32(written, spelling)
        count: size_t = prefix
        i: size_t
        for i in range(size):
            byte: u32 = text[i]
            store32(written + count, spelling if byte == 0x20 else byte)
            count += width if byte == 0x20 else 1
        out.text.size += count
        if not run.tracks_origins:
            return OK
        if not reserve(address(out.origins), count * cython.sizeof(Span)):
            return NO_MEMORY
        spans: Spans = cast(Spans, out.origins.data + out.origins.size)
        out.origins.size += count * cython.sizeof(Span)
        for i in range(size):
            for _ in range((width if text[i] == 0x20 else 1) + (0 if i else prefix)):
                spans[0] = origins[i]
                spans += 1
        return OK
